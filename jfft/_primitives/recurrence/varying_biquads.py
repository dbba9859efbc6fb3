"""A cascade of biquads in transposed direct form II, with coefficients for each sample.

`sos` is (..., T, sections, 6), and a state is (..., sections, 2). A section is A y = B x + z, where
A and B have three bands and z is the state. With two more rows, what remains of B x + z - A y past
the end of the signal is the final state. So the tangent of y is the same section's output, with
dz + dB x - dA y in place of z.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jfft._kernels.loader import declare_handler
from jfft._primitives.arrays import pad_last
from jfft._primitives.define import unify_varying_axes
from jfft._primitives.quotient import divide_rows
from jfft._primitives.recurrence import varying_loops
from jfft._primitives.recurrence.varying import shifted, solve
from jfft._primitives.recurrence.varying_filter import Form, define_varying_filter


def _by_section(sos: jax.Array) -> jax.Array:
    """Divide by a0, and return the sections in the shape (sections, 2, 3, ..., T)."""
    lead = sos[..., 3:4]
    a = jnp.concatenate([jnp.ones_like(lead), divide_rows(sos[..., 4:], lead)], -1)
    sections = jnp.stack([divide_rows(sos[..., :3], lead), a], -2)
    return jnp.moveaxis(sections, (-3, -2, -1), (0, 1, 2))


def _delayed_terms(taps: jax.Array, x: jax.Array) -> jax.Array:
    """Return what the delayed taps add to later samples, and past the end to the state."""
    return pad_last(taps[1] * x, 1, 1) + pad_last(taps[2] * x, 2, 0)


def _apply(section: jax.Array, x: jax.Array, added: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Return the output and the final state of one section, with `added` in place of z."""
    (b, a), length = section, x.shape[-1]
    sums = _delayed_terms(b, x) + added
    y = solve(jnp.stack([shifted(a[1], 1), shifted(a[2], 2)], -1), b[0] * x + sums[..., :length])
    return y, (sums - _delayed_terms(a, y))[..., length:]


def _steps(x: jax.Array, sos: jax.Array, state: jax.Array, *, keeps: bool) -> list[jax.Array]:
    def one(x: jax.Array, step: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, Any]:
        y, final = _apply(step[0], x, pad_last(step[1], 0, x.shape[-1]))
        return y, (y if keeps else None, final)

    x, sos, state = unify_varying_axes(x, sos, state)
    y, (every, final) = lax.scan(one, x, (_by_section(sos), jnp.moveaxis(state, -2, 0)))
    return [jnp.moveaxis(every if keeps else y[None], 0, -2), jnp.moveaxis(final, 0, -2)]


def _tangents(operands: Sequence[jax.Array], tangents: dict[int, jax.Array]) -> list[jax.Array]:
    x, sos, _, outputs = operands
    dx, d_state = (tangents.get(i, jnp.zeros_like(operands[i])) for i in (0, 2))
    if 1 not in tangents:
        dy, d_final = _steps(dx, sos, d_state, keeps=False)
        return [dy[..., 0, :], d_final]

    def one(dx: jax.Array, step: Sequence[jax.Array]) -> tuple[jax.Array, jax.Array]:
        section, (db, da), dz, x, y = step
        added = pad_last(db[0] * x, 0, 2) + _delayed_terms(db, x) - _delayed_terms(da, y)
        return _apply(section, dx, added + pad_last(dz, 0, x.shape[-1]))

    inputs = jnp.concatenate([x[..., None, :], outputs[..., :-1, :]], -2)
    signals = (jnp.moveaxis(values, -2, 0) for values in (d_state, inputs, outputs))
    dy, d_final = lax.scan(one, dx, (*jax.jvp(_by_section, [sos], [tangents[1]]), *signals))
    return [dy, jnp.moveaxis(d_final, 0, -2)]


filter_varying_biquads = define_varying_filter(
    Form(
        "jfft_varying_biquads",
        rank=3,
        steps=_steps,
        tangents=_tangents,
        loops=varying_loops.biquads,
        pullback_loops=varying_loops.pull_biquads,
        handler=declare_handler("jfft_varying_biquads_v1"),
        pullback_handler=declare_handler("jfft_varying_biquads_pullback_v1"),
    )
)

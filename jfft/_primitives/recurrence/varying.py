"""The recurrence y[t] = x[t] - sum_k a[t, k] y[t - 1 - k], from rest.

That is A y = x with A banded, so dy = A^-1 (dx - dA y). The transpose of A has the same bands, each
moved along by its lag, and is solved backwards in time.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.interpreters import ad

from jfft._kernels.call import call_kernel
from jfft._kernels.loader import declare_handler
from jfft._primitives.arrays import by_parts, pad_last, reversed_if
from jfft._primitives.batches import align_batches, batch_aligned, zeros_last
from jfft._primitives.define import Target, bind, define_recurrence
from jfft._primitives.recurrence.by_chunks import filter_by_chunks

HANDLER = declare_handler("jfft_all_pole_v1")


def solve(a: jax.Array, x: jax.Array) -> jax.Array:
    """Run the recurrence for a of shape (..., T, order) and x of shape (..., T).

    Batch axes broadcast, and both arrays have one precision.
    """
    x, a = align_batches((x, 1), (a, 2))
    if jnp.iscomplexobj(a):
        return _solve(a, x.astype(a.dtype), False)
    return by_parts(lambda x: _solve(a, x, False), x)


def shifted(x: jax.Array, steps: int) -> jax.Array:
    """Delay x by that many samples, filling with zeros."""
    return pad_last(x, steps, -steps)


def fed_back(a: jax.Array, y: jax.Array, is_backwards: bool = False) -> jax.Array:
    """Return the sum of a[t, k] y[t - 1 - k] over k."""
    bands, direction = enumerate(jnp.unstack(a, axis=-1), 1), -1 if is_backwards else 1
    first, *others = (band * shifted(y, direction * lag) for lag, band in bands)
    return sum(others, first)


def _solve(a: jax.Array, x: jax.Array, is_backwards: bool) -> jax.Array:
    return bind(varying_p, x, a, is_backwards=is_backwards)


def _by_source(a: jax.Array, is_backwards: bool) -> list[jax.Array]:
    """Return each band, indexed by the sample that it reads and not the one that it writes."""
    direction = 1 if is_backwards else -1
    return [shifted(band, direction * lag) for lag, band in enumerate(jnp.unstack(a, axis=-1), 1)]


def _jvp(
    x: jax.Array, a: jax.Array, dx: Any, da: jax.Array, *, is_backwards: bool
) -> tuple[jax.Array, jax.Array]:
    y = _solve(a, x, is_backwards)
    drive = -fed_back(da, y, is_backwards)
    return y, _solve(a, drive if isinstance(dx, ad.Zero) else dx + drive, is_backwards)


def _transpose(cotangent: jax.Array, a: jax.Array, *, is_backwards: bool) -> jax.Array:
    return _solve(jnp.stack(_by_source(a, is_backwards), -1), cotangent, not is_backwards)


def _portable(target: Target, x: jax.Array, a: jax.Array, *, is_backwards: bool) -> jax.Array:
    if 0 in x.shape:
        return x
    feedback = jnp.stack([jnp.ones_like(x), *_by_source(a, is_backwards)])
    unit = jnp.concatenate([jnp.ones_like(feedback[:1]), jnp.zeros_like(feedback[1:])])[..., :1]
    in_order = functools.partial(reversed_if, is_backwards)
    unit, feedback = lax.optimization_barrier((unit, in_order(feedback)))
    return in_order(filter_by_chunks(target, unit, feedback, in_order(x)))


def _step_by_step(target: Target, x: jax.Array, a: jax.Array, *, is_backwards: bool) -> jax.Array:
    """Loop over the samples. On a CPU a step is cheap, and chunks cost the square of the order."""
    wide = np.promote_types(x.dtype, np.float64)

    def step(past: jax.Array, inputs: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        value, feedback = (part.astype(wide) for part in inputs)
        y = value - (feedback * past).sum(-1)
        return jnp.concatenate([y[..., None], past[..., :-1]], -1), y.astype(x.dtype)

    if 0 in x.shape:
        return x
    rest = jnp.zeros_like(a[..., 0, :], wide)
    inputs = jnp.moveaxis(x, -1, 0), jnp.moveaxis(a, -2, 0)
    return jnp.moveaxis(lax.scan(step, rest, inputs, reverse=is_backwards)[1], 0, -1)


def _native(target: Target, x: jax.Array, a: jax.Array, *, is_backwards: bool) -> jax.Array:
    if jnp.iscomplexobj(x):
        return _step_by_step(target, x, a, is_backwards=is_backwards)
    x, a = reversed_if(is_backwards, x), jnp.flip(a, -2) if is_backwards else a
    rest = zeros_last(x, a.shape[-1])
    results = [x[..., None, :], rest]
    y, _ = call_kernel(HANDLER, results, x, a, rest, batch_rank=x.ndim - 1, attributes={})
    return reversed_if(is_backwards, y[..., 0, :])


varying_p: Any = define_recurrence(
    "jfft_varying_recurrence",
    jvp=_jvp,
    transpose=_transpose,
    batch=batch_aligned(lambda: varying_p, (1, 2)),
    portable=_portable,
    cpu=_step_by_step,
    native=_native,
)

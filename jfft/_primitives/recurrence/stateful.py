"""The cascade of `fixed.py`, from a given state, which has the precision of the sections."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.interpreters import ad

from jfft._core.dtypes import to_complex, to_precision
from jfft._primitives.arrays import pad_last
from jfft._primitives.batches import align_batches
from jfft._primitives.convolution.fir import apply_fir
from jfft._primitives.define import Target, bind, define, jvp_in, nonzero, unify_varying_axes
from jfft._primitives.recurrence.biquads import filter_biquads
from jfft._primitives.recurrence.derivative import are_real_biquads, define_derivative
from jfft._primitives.recurrence.fixed import apply_cascade, feedback_only, run_kernel
from jfft._primitives.recurrence.sharing import are_shared, batch_cascade, distinct
from jfft._primitives.tie import instantiate_tangents


def from_state(
    sections: jax.Array, x: jax.Array, state: jax.Array, is_shared: bool = False
) -> list[jax.Array]:
    """Return the output and the final state. A state is SciPy's: (..., sections, order)."""
    params = {"is_shared": is_shared or are_shared(sections)}
    x, sections, state = align_batches((x, 1), (sections, 3), (state, 2))
    if jnp.iscomplexobj(sections):
        return _steps(to_complex(x), sections, state.astype(sections.dtype), **params)
    real: Any = bind(stateful_p, x.real, sections, state.real, **params)
    if not (jnp.iscomplexobj(x) or jnp.iscomplexobj(state)):
        return real
    return list(map(lax.complex, real, bind(stateful_p, x.imag, sections, state.imag, **params)))


def overhang(taps: jax.Array, x: jax.Array, count: int) -> jax.Array:
    """Return the first `count` samples of a convolution that lie past the end of x."""
    tail = x[..., max(x.shape[-1] - count, 0) :]
    return apply_fir(taps, tail, count, offset=tail.shape[-1])


def _steps(
    signal: jax.Array, sections: jax.Array, state: jax.Array, **params: Any
) -> list[jax.Array]:
    """Filter from a state, using only filters that start at rest.

    The state acts as an input to the feedback alone. What remains past the end of the signal is the
    final state.
    """
    length, order = signal.shape[-1], state.shape[-1]

    def one(x: jax.Array, step: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        section, z = step
        b, a = section[..., 0, :], section[..., 1, :]
        y = apply_cascade(section[..., None, :, :], x, **params)
        y += apply_cascade(feedback_only(a), pad_last(z, 0, length - order), **params)
        return y, overhang(b, x, order) - overhang(a, y, order) + pad_last(z, -length, length)

    x, sections, state = unify_varying_axes(to_precision(signal, sections), sections, state)
    y, final = lax.scan(one, x, (jnp.moveaxis(sections, -3, 0), jnp.moveaxis(state, -2, 0)))
    return [y.astype(signal.dtype), jnp.moveaxis(final, 0, -2)]


def _portable(
    target: Target, x: jax.Array, sections: jax.Array, state: jax.Array, *, is_shared: bool
) -> list[jax.Array]:
    order = state.shape[-1]
    if order > 2 or 0 in x.shape:
        return _steps(x, sections, state, is_shared=is_shared)
    sections = pad_last(distinct(target, sections, is_shared), 0, 2 - order)
    y, final = filter_biquads(target, sections, x, pad_last(state, 0, 2 - order))
    return [y.astype(x.dtype), final[..., :order]]


def _tangents(
    operands: Sequence[jax.Array], tangents: dict[int, jax.Array], **params: Any
) -> list[jax.Array]:
    return jvp_in(functools.partial(_steps, **params), operands, tangents)[1]


def _jvp(primals: Sequence[Any], tangents: Sequence[Any], **params: Any) -> tuple[Any, Any]:
    moving = nonzero(tangents)
    if not are_real_biquads(primals[1]):
        return jvp_in(functools.partial(_steps, **params), primals, moving)
    if 1 in moving:
        return bind(stateful_p, *primals, **params), _derivative(primals, moving, **params)
    # The filter is linear in the signal and the state together, so neither has to be kept.
    dx, d_state = instantiate_tangents(tangents[0], tangents[2])
    return bind(stateful_p, *primals, **params), bind(stateful_p, dx, primals[1], d_state, **params)


def _transpose(cotangents: Sequence[Any], *operands: Any, **params: Any) -> list[Any]:
    """Transpose the derivative at zero, which equals the filter because the filter is linear."""
    at = [
        ad.instantiate_zeros(ad.Zero(x.aval)) if ad.is_undefined_primal(x) else x for x in operands
    ]
    linear = {i: at[i] for i in (0, 2) if ad.is_undefined_primal(operands[i])}
    derivative = _derivative if are_real_biquads(at[1]) else _tangents
    transposed = jax.linear_transpose(lambda tangents: derivative(at, tangents, **params), linear)
    (pulled,) = transposed(list(map(ad.instantiate_zeros, cotangents)))
    return [pulled.get(i) for i in range(len(operands))]


stateful_p: Any = define(
    "jfft_recurrence_with_state",
    portable=_portable,
    result=lambda x, _, state, **params: [x.update(weak_type=False), state.update(weak_type=False)],
    batch=batch_cascade(lambda: stateful_p, (1, 3, 2)),
    native=run_kernel,
    several=True,
    uses_doubles=True,
)
ad.primitive_jvps[stateful_p] = _jvp
ad.primitive_transposes[stateful_p] = _transpose

_derivative = define_derivative(stateful_p.name, 3, _tangents)

"""A cascade of recursive filters with fixed coefficients.

`sections` is (..., sections, 2, order + 1): each b, then each a, whose first entry is 1. One
section is A y = B x, with A and B lower triangular Toeplitz matrices. So

    dy = A^-1 (B dx + dB x - dA y),

which needs only x and y, and the transpose in x is the same filter run backwards in time. For real
biquads that derivative is a primitive too, and so is its transpose: the backward pass then keeps
only the cascade's input, and a kernel runs all of it at once.
"""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.interpreters import ad

from jfft._kernels.call import call_kernel
from jfft._primitives.arrays import by_parts, pad_last
from jfft._primitives.batches import align_batches, batch_aligned, zeros_last
from jfft._primitives.define import Target, bind, define_fused, define_recurrence, vary_alike
from jfft._primitives.fir import apply_fir
from jfft._primitives.recurrence.by_blocks import filter_by_blocks
from jfft._primitives.recurrence.by_chunks import filter_by_chunks


def from_rest(sections: jax.Array, x: jax.Array) -> jax.Array:
    """Filter the last axis of x. Batch axes broadcast, and the precisions agree."""
    x, sections = align_batches((x, 1), (sections, 3))
    if jnp.iscomplexobj(sections):
        return _filter(sections, x.astype(sections.dtype))
    return by_parts(functools.partial(_filter, sections), x)


def from_state(sections: jax.Array, x: jax.Array, state: jax.Array) -> list[jax.Array]:
    """The result and the final state, which is SciPy's, of shape (..., sections, order)."""
    x, sections, state = align_batches((x, 1), (sections, 3), (state, 2))
    if jnp.iscomplexobj(sections):
        return _steps(x.astype(sections.dtype), sections, state.astype(sections.dtype))
    real: Any = bind(stateful_p, x.real, sections, state.real)
    if not (jnp.iscomplexobj(x) or jnp.iscomplexobj(state)):
        return real
    return list(map(lax.complex, real, bind(stateful_p, x.imag, sections, state.imag)))


def feedback_only(a: jax.Array) -> jax.Array:
    """The section 1 / a, from a of shape (..., order + 1)."""
    unit = pad_last(jnp.ones_like(a[..., :1]), 0, a.shape[-1] - 1)
    return jnp.stack([unit, a], -2)[..., None, :, :]


def overhang(taps: jax.Array, x: jax.Array, count: int) -> jax.Array:
    """The samples of a convolution that lie past the end of x."""
    tail = x[..., max(x.shape[-1] - count, 0) :]
    return apply_fir(taps, tail, count, offset=tail.shape[-1])


def _filter(sections: jax.Array, x: jax.Array, is_backwards: bool = False) -> jax.Array:
    return bind(recurrence_p, x, sections, is_backwards=is_backwards)


def _steps(x: jax.Array, sections: jax.Array, state: jax.Array) -> list[jax.Array]:
    """A state acts as an input to the feedback alone, and what is left over is the next state."""
    length, order = x.shape[-1], state.shape[-1]

    def one(x: jax.Array, step: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        section, z = step
        b, a = section[..., 0, :], section[..., 1, :]
        y = _filter(section[..., None, :, :], x)
        y += _filter(feedback_only(a), pad_last(z, 0, length - order))
        return y, overhang(b, x, order) - overhang(a, y, order) + pad_last(z, -length, length)

    x, sections, state = vary_alike(x, sections, state)
    y, final = lax.scan(one, x, (jnp.moveaxis(sections, -3, 0), jnp.moveaxis(state, -2, 0)))
    return [y, jnp.moveaxis(final, 0, -2)]


def _jvp(
    x: jax.Array, sections: jax.Array, dx: Any, d_sections: jax.Array, *, is_backwards: bool
) -> tuple[jax.Array, jax.Array]:
    moved = [] if isinstance(dx, ad.Zero) else [dx]
    if sections.shape[-1] != 3 or jnp.iscomplexobj(x):
        return _by_sections(x, sections, d_sections, *moved, is_backwards=is_backwards)
    dy = bind(_tangent_p, x, sections, d_sections, *moved, is_backwards=is_backwards)
    return _filter(sections, x, is_backwards), dy


def _by_sections(
    x: jax.Array, sections: jax.Array, d_sections: jax.Array, dx: Any = None, *, is_backwards: bool
) -> tuple[jax.Array, jax.Array]:
    """The result and its tangent."""

    def convolve(taps: jax.Array, x: jax.Array) -> jax.Array:
        if is_backwards:
            return apply_fir(taps[..., ::-1], x, x.shape[-1], offset=taps.shape[-1] - 1)
        return apply_fir(taps, x, x.shape[-1])

    def one(carry: tuple[jax.Array, Any], step: Sequence[jax.Array]) -> tuple[Any, None]:
        (x, dx), (section, change) = carry, step
        db, da = jnp.unstack(change, axis=-2)
        y = _filter(section[..., None, :, :], x, is_backwards)
        # The leading 1 of a is not a variable.
        drive = convolve(db, x) + convolve(-pad_last(da[..., 1:], 1, 0), y)
        dy = _filter(feedback_only(section[..., 1, :]), drive, is_backwards)
        passed = [] if dx is None else [_filter(section[..., None, :, :], dx, is_backwards)]
        return (y, sum(passed, dy)), None

    steps = [jnp.moveaxis(values, -3, 0) for values in (sections, d_sections)]
    if sections.shape[-3] == 1:
        return one((x, dx), [values[0] for values in steps])[0]
    # As a loop, the program and its compile time do not grow with the order.
    return lax.scan(one, (x, zeros_last(x, x.shape[-1]) if dx is None else dx), steps)[0]


def _pull(
    cotangent: jax.Array, x: jax.Array, sections: jax.Array, **params: Any
) -> list[jax.Array]:
    def tangent(dx: jax.Array, d_sections: jax.Array) -> jax.Array:
        return _by_sections(x, sections, d_sections, dx, **params)[1]

    return list(jax.linear_transpose(tangent, x, sections)(cotangent))


def _pull_native(target: Target, *operands: jax.Array, is_backwards: bool) -> list[jax.Array]:
    return call_kernel(
        "pullback",
        list(operands[1:]),
        *operands,
        batch_rank=operands[0].ndim - 1 if target.is_partitioned else None,
        attributes={"is_backwards": is_backwards},
    )


def _batch_tangent(operands: Sequence[Any], axes: Sequence[Any], **params: Any) -> Any:
    cores = (1, 3, 3, 1)[: len(operands)]  # The signal's tangent is left out if it is zero.
    return batch_aligned(lambda: _tangent_p, cores)(operands, axes, **params)


def _transpose_tangent(cotangent: Any, x: Any, sections: Any, *moved: Any, **params: Any) -> Any:
    if isinstance(cotangent, ad.Zero):
        return [None] * (2 + len(moved))
    pairs = zip(bind(_pull_p, cotangent, x, sections, **params)[::-1], moved, strict=False)
    return [None, None, *(pulled if ad.is_undefined_primal(d) else None for pulled, d in pairs)]


def _transpose_pull(
    cotangents: Any, _: Any, x: jax.Array, sections: jax.Array, **params: Any
) -> Any:
    dx, d_sections = map(ad.instantiate_zeros, cotangents)
    return [bind(_tangent_p, x, sections, d_sections, dx, **params), None, None]


def _transpose(cotangent: jax.Array, sections: jax.Array, *, is_backwards: bool) -> jax.Array:
    return _filter(jnp.flip(sections, -3), cotangent, not is_backwards)


def _portable(
    target: Target, x: jax.Array, sections: jax.Array, *, is_backwards: bool
) -> jax.Array:
    if 0 in x.shape:
        return x
    # If the compiler knew the coefficients, it would simplify the rounding errors away.
    sections = lax.optimization_barrier(sections)
    x = x[..., ::-1] if is_backwards else x
    if sections.shape[-1] <= 3 and not jnp.iscomplexobj(x):
        y = filter_by_blocks(pad_last(sections, 0, 3 - sections.shape[-1]), x)
    else:
        steps = jnp.moveaxis(sections, (-3, -2, -1), (0, 1, 2))[..., None]
        y, _ = lax.scan(
            lambda x, section: (filter_by_chunks(section[0], section[1], x), None), x, steps
        )
    return y[..., ::-1] if is_backwards else y


def _native(target: Target, *operands: jax.Array, is_backwards: bool = False) -> Any:
    x, sections, *state = operands
    if jnp.iscomplexobj(x):
        return _portable(target, x, sections, is_backwards=is_backwards)
    return call_kernel(
        "cascade",
        [x, *state] if state else x,
        *operands,
        batch_rank=x.ndim - 1 if target.is_partitioned else None,
        attributes={"is_backwards": is_backwards},
    )


def _transpose_stateful(cotangents: Sequence[Any], x: Any, sections: Any, state: Any) -> list[Any]:
    """For `jax.linear_transpose`. The filter is linear in the signal and the state together."""
    is_linear = [ad.is_undefined_primal(operand) for operand in (x, state)]
    at = (
        ad.instantiate_zeros(ad.Zero(operand.aval)) if linear else operand
        for operand, linear in zip((x, state), is_linear, strict=True)
    )
    _, pullback = jax.vjp(lambda x, state: _steps(x, sections, state), *at)
    dx, d_state = pullback(list(map(ad.instantiate_zeros, cotangents)))
    return [dx if is_linear[0] else None, None, d_state if is_linear[1] else None]


recurrence_p: Any = define_recurrence(
    "jfft_recurrence",
    jvp=_jvp,
    transpose=_transpose,
    batch=batch_aligned(lambda: recurrence_p, (1, 3)),
    portable=_portable,
    native=_native,
)

stateful_p: Any = define_fused(
    "jfft_recurrence_with_state",
    steps=_steps,
    result=lambda x, sections, state: [x.update(weak_type=False), state.update(weak_type=False)],
    batch=batch_aligned(lambda: stateful_p, (1, 3, 2)),
    native=_native,
    several=True,
)
ad.primitive_transposes[stateful_p] = _transpose_stateful

_tangent_p: Any = define_fused(
    "jfft_recurrence_tangent",
    steps=lambda *operands, **params: _by_sections(*operands, **params)[1],
    result=lambda x, *others, **params: x.update(weak_type=False),
    batch=_batch_tangent,
)
ad.primitive_transposes[_tangent_p] = _transpose_tangent

_pull_p: Any = define_fused(
    "jfft_recurrence_pullback",
    steps=_pull,
    result=lambda _, *operands, **params: [x.update(weak_type=False) for x in operands],
    batch=batch_aligned(lambda: _pull_p, (1, 1, 3)),
    native=_pull_native,
    several=True,
)
ad.primitive_transposes[_pull_p] = _transpose_pull

"""A cascade of recursive filters with fixed coefficients, from rest.

`sections` is (..., sections, 2, order + 1): each b, then each a, whose first entry is 1. One
section is A y = B x, with A and B lower triangular Toeplitz matrices. So

    dy = A^-1 (B dx + dB x - dA y),

which needs only x and y, and the transpose in x is the same filter run backwards in time.

The sections may be in double precision with a signal in single, whose precision the result keeps.
"""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core.dtypes import to_complex, to_precision
from jfft._kernels.call import call_kernel
from jfft._kernels.loader import declare_handler
from jfft._primitives.arrays import by_parts, pad_last, reversed_if
from jfft._primitives.batches import align_batches, zeros_last
from jfft._primitives.convolution.fir import apply_fir
from jfft._primitives.define import Target, bind, define_recurrence, nonzero
from jfft._primitives.recurrence.biquads import filter_biquads
from jfft._primitives.recurrence.by_chunks import filter_by_chunks
from jfft._primitives.recurrence.derivative import are_real_biquads, define_derivative
from jfft._primitives.recurrence.sharing import are_shared, batch_cascade, distinct

_HANDLER = declare_handler("jfft_cascade_v2")


def from_rest(sections: jax.Array, x: jax.Array) -> jax.Array:
    """Filter the last axis of x. Batch axes broadcast."""
    is_shared = are_shared(sections)
    x, sections = align_batches((x, 1), (sections, 3))
    filtered = functools.partial(apply_cascade, sections, is_shared=is_shared)
    return filtered(to_complex(x)) if jnp.iscomplexobj(sections) else by_parts(filtered, x)


def feedback_only(a: jax.Array) -> jax.Array:
    """Return the section 1 / a, for a of shape (..., order + 1)."""
    unit = pad_last(jnp.ones_like(a[..., :1]), 0, a.shape[-1] - 1)
    return jnp.stack([unit, a], -2)[..., None, :, :]


def apply_cascade(
    sections: jax.Array, x: jax.Array, *, is_shared: bool, is_backwards: bool = False
) -> jax.Array:
    return bind(recurrence_p, x, sections, is_shared=is_shared, is_backwards=is_backwards)


def _jvp(x: jax.Array, sections: jax.Array, *tangents: Any, **params: Any) -> tuple[Any, Any]:
    if not are_real_biquads(sections):
        return _by_sections((x, sections), nonzero(tangents), **params)
    (dy,) = _derivative((x, sections), nonzero(tangents), **params)
    return apply_cascade(sections, x, **params), dy


def _by_sections(
    operands: Sequence[jax.Array], tangents: dict[int, jax.Array], **params: bool
) -> tuple[jax.Array, jax.Array]:
    """Return the result and its tangent, computed one section at a time."""
    (signal, sections), d_sections = operands, tangents[1]
    x, dx = jax.tree.map(lambda x: to_precision(x, sections), (signal, tangents.get(0)))

    def convolve(taps: jax.Array, x: jax.Array) -> jax.Array:
        if params["is_backwards"]:
            return apply_fir(taps[..., ::-1], x, x.shape[-1], offset=taps.shape[-1] - 1)
        return apply_fir(taps, x, x.shape[-1])

    def one(carry: tuple[jax.Array, Any], step: Sequence[jax.Array]) -> tuple[Any, None]:
        (x, dx), (section, change) = carry, step
        db, da = jnp.unstack(change, axis=-2)
        y = apply_cascade(section[..., None, :, :], x, **params)
        # The leading 1 of a is not a variable.
        drive = convolve(db, x) + convolve(-pad_last(da[..., 1:], 1, 0), y)
        dy = apply_cascade(feedback_only(section[..., 1, :]), drive, **params)
        passed = [] if dx is None else [apply_cascade(section[..., None, :, :], dx, **params)]
        return (y, sum(passed, dy)), None

    steps = [jnp.moveaxis(values, -3, 0) for values in (sections, d_sections)]
    if sections.shape[-3] == 1:
        (y, dy), _ = one((x, dx), [values[0] for values in steps])
    else:  # As a loop, the program and its compile time do not grow with the order.
        (y, dy), _ = lax.scan(one, (x, zeros_last(x, x.shape[-1]) if dx is None else dx), steps)
    return y.astype(signal.dtype), dy.astype(signal.dtype)


def _transpose(cotangent: jax.Array, sections: jax.Array, **params: bool) -> jax.Array:
    params["is_backwards"] = not params["is_backwards"]
    return apply_cascade(jnp.flip(sections, -3), cotangent, **params)


def _portable(
    target: Target, signal: jax.Array, sections: jax.Array, *, is_shared: bool, is_backwards: bool
) -> jax.Array:
    if 0 in signal.shape:
        return signal
    sections, x = distinct(target, sections, is_shared), reversed_if(is_backwards, signal)
    if sections.shape[-1] <= 3:
        y, _ = filter_biquads(target, pad_last(sections, 0, 3 - sections.shape[-1]), x)
    else:
        y, _ = lax.scan(
            lambda x, section: (filter_by_chunks(target, section[0], section[1], x), None),
            x.astype(sections.dtype),
            jnp.moveaxis(sections, (-3, -2, -1), (0, 1, 2))[..., None],
        )
    return reversed_if(is_backwards, y).astype(signal.dtype)


def run_kernel(
    target: Target, x: jax.Array, *others: jax.Array, is_shared: bool, is_backwards: bool = False
) -> Any:
    """Run the kernel on x, the sections and an optional state. It takes the last two as doubles."""
    if jnp.iscomplexobj(x):
        return _portable(target, x, others[0], is_shared=is_shared, is_backwards=is_backwards)
    sections, *state = (values.astype(float) for values in others)
    y, *final = call_kernel(
        _HANDLER,
        [x, *state],
        *(x, sections, *state),
        batch_rank=x.ndim - 1,
        attributes={"is_backwards": is_backwards},
    )
    return [y, final[0].astype(others[1].dtype)] if final else y


recurrence_p: Any = define_recurrence(
    "jfft_recurrence",
    jvp=_jvp,
    transpose=_transpose,
    batch=batch_cascade(lambda: recurrence_p, (1, 3)),
    portable=_portable,
    native=run_kernel,
)

_derivative = define_derivative(
    recurrence_p.name, 2, lambda *args, **params: [_by_sections(*args, **params)[1]]
)

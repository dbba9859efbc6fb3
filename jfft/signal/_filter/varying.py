"""Recursive filters whose coefficients change at every sample."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.dtypes import like_signal, promote, to_coefficients, to_precision
from jfft._core.errors import value_error
from jfft._core.host import concrete_or_none
from jfft._core.public import public
from jfft._ops.doubles import as_unrounded, run_unrounded
from jfft._ops.signals import signal_last
from jfft._primitives.arrays import pad_last
from jfft._primitives.batches import align_batches
from jfft._primitives.define import vary_alike
from jfft._primitives.recurrence.varying import shifted, solve
from jfft._sharded.gather import gather_axes
from jfft.signal._filter.coefficients import are_concrete, as_sections, as_sos, on_host, widest
from jfft.signal._filter.states import check_batches, checked_state, run_with_state


@public
def allpole(a: ArrayLike, x: ArrayLike, zi: ArrayLike | None = None) -> Any:
    """The filter `y[t] = x[t] - sum(a[t, k] * y[t - 1 - k])`, as in linear prediction.

    Args:
        a: of shape (..., T, order), without the leading 1. Differentiable.
        x: the signal, of shape (..., T). Leading axes broadcast. Differentiable.
        zi: the outputs before the first, latest first, of shape (..., order). Differentiable. With
            it, the result is `(y, final_state)`.

    Examples:
        >>> jfft.signal.allpole(jnp.array([[0.0], [-0.5], [-2.0]]), jnp.array([8.0, 0.0, 0.0]))
        Array([8., 4., 8.], dtype=float32)
    """
    a, x = as_unrounded("a", a), as_signal("x", x)
    if len(shape := shape_of(a)) < 2 or shape[-1] == 0:
        raise value_error(f"a has shape {shape}. Pass an array of shape (..., time, order).")
    if zi is None:
        return run_unrounded(_allpole, [a], x)
    return run_with_state(_allpole, [a], lambda: _last_poles(a), x, zi)


@public
def sosfilt_varying(sos: ArrayLike, x: ArrayLike, zi: ArrayLike | None = None) -> Any:
    """`sosfilt` with a set of sections for each sample.

    Each section is in transposed direct form II, as in SciPy, and row t does the whole of step t:

        y = b0 * x + z0;  z0 = b1 * x - a1 * y + z1;  z1 = b2 * x - a2 * y

    Args:
        sos: of shape (..., T, sections, 6). Differentiable.
        x: the signal, of shape (..., T). Leading axes broadcast. Differentiable.
        zi: the state to start from, of shape (sections, ..., 2) as for `sosfilt`. Differentiable.
            With it, the result is `(y, final_state)`.

    Examples:
        >>> sweep = jfft.signal.biquad("lowpass", jnp.linspace(200, 2000, 500), 4, fs=8000)
        >>> jfft.signal.sosfilt_varying(sweep[:, None], jnp.ones((3, 500))).shape
        (3, 500)
    """
    sos, x = as_sos(sos, least_rank=3), as_signal("x", x)
    if zi is None:
        return run_unrounded(_sections, [sos], x)
    return run_with_state(_sections, [sos], lambda: _last_sections(sos), x, zi)


def _last_poles(a: Any) -> np.ndarray | None:
    """Return the filter of the last step as sections, since it is the one that gets the state."""
    if (known := concrete_or_none(a)) is None:
        return None
    last = np.insert(known[..., -1:, None, :], 0, 1, axis=-1)
    return np.stack([np.zeros_like(last) + np.eye(1, last.shape[-1]), last], -2)


def _last_sections(sos: Any) -> np.ndarray | None:
    return on_host(sos[..., -1:, :, :]) if are_concrete(sos) else None


def _batch_of(name: str, shape: tuple[int, ...], x: jax.Array) -> tuple[int, ...]:
    """`shape` is that of the coefficients, up to their time axis."""
    if shape[-1] != x.shape[-1]:
        raise value_error(
            f"{name} has {shape[-1]} steps, but x has {x.shape[-1]} samples. "
            f"Pass one set of coefficients for each sample."
        )
    return check_batches(**{name: shape[:-1], "x": x.shape[:-1]})


def _widened_signal(signal: jax.Array, filter_: jax.Array) -> jax.Array:
    """These filters compute wholly in double precision if their coefficients are doubles."""
    x = signal_last("x", signal, -1)
    return to_precision(x, widest(x, filter_))


def _allpole(a: jax.Array, signal: jax.Array, zi: Any = None) -> Any:
    x = _widened_signal(signal, a)
    batch, (length, order) = _batch_of("a", a.shape[:-1], x), a.shape[-2:]
    a = to_coefficients("a", gather_axes(a, [a.ndim - 2, a.ndim - 1]), x)
    if zi is None:
        return like_signal(solve(a, x), signal)
    # The earlier outputs go in front, as samples with no feedback.
    past = signal_last("zi", checked_state(zi, x, (*batch, order), -1), -1)[..., ::-1]
    x = jnp.concatenate(align_batches(*((part, 1) for part in promote(past, x))), -1)
    y = solve(pad_last(a.mT, order, 0).mT, x)
    return like_signal(y[..., order:], signal), y[..., length:][..., ::-1]


def _sections(sos: jax.Array, signal: jax.Array, zi: Any = None) -> Any:
    x = _widened_signal(signal, sos)
    batch, length = _batch_of("sos", sos.shape[:-2], x), x.shape[-1]
    sections = as_sections(gather_axes(sos, [sos.ndim - 3]), x)
    shape = (sos.shape[-2], *batch, 2)
    state = (
        jnp.zeros((shape[0], 2), x.dtype)
        if zi is None
        else jnp.moveaxis(checked_state(zi, x, shape, -1, -len(shape)), 0, -2)
    )
    arrays = align_batches((x, 1), (sections, 4), (state, 2))
    dtype = promote(*arrays)[0].dtype
    x, sections, state = vary_alike(*(array.astype(dtype) for array in arrays))

    def one(x: jax.Array, step: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        (b, a), z = step

        def spread(taps: jax.Array, x: jax.Array) -> jax.Array:
            """What steps add to later samples, and past the end to the final state."""
            return pad_last(taps[1] * x, 1, 1) + pad_last(taps[2] * x, 2, 0)

        sums = spread(b, x) + pad_last(z, 0, length)
        y = solve(
            jnp.stack([shifted(a[1], 1), shifted(a[2], 2)], -1), b[0] * x + sums[..., :length]
        )
        return y, (sums - spread(a, y))[..., length:]

    steps = jnp.moveaxis(sections, (-3, -2, -1), (0, 1, 2)), jnp.moveaxis(state, -2, 0)
    y, final = lax.scan(one, x, steps)
    return like_signal(y, signal) if zi is None else (like_signal(y, signal), final)

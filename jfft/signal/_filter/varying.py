"""Recursive filters whose coefficients change at every sample."""

from __future__ import annotations

from typing import Any, overload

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
from jfft._primitives.define import unify_varying_axes
from jfft._primitives.recurrence.varying import shifted, solve
from jfft._sharded.gather import gather_axes
from jfft.signal._filter.coefficients import (
    are_concrete,
    as_sections,
    as_sos,
    concrete_sections,
    widest,
)
from jfft.signal._filter.states import check_batches, checked_state, run_with_state


@overload
def allpole(a: ArrayLike, x: ArrayLike, zi: None = ...) -> jax.Array: ...
@overload
def allpole(a: ArrayLike, x: ArrayLike, zi: ArrayLike = ...) -> tuple[jax.Array, jax.Array]: ...
@public
def allpole(
    a: ArrayLike, x: ArrayLike, zi: ArrayLike | None = None
) -> jax.Array | tuple[jax.Array, jax.Array]:
    """Apply an all-pole filter whose coefficients change at each sample, as in linear prediction.

    It computes `y[t] = x[t] - sum(a[t, k] * y[t - 1 - k])`, where the sum is over `k`.

    The final state is rounded like the signal, unless the coefficients are concrete doubles and
    rounding it would change the output by over 0.1%. Then a float64 `zi` gives a float64 state,
    which with `jax_enable_x64` off is a NumPy array and is possible only outside `jax.jit`. If such
    a state has to be rounded, there is a warning.

    Args:
        a: The denominator for each sample, without its leading 1, of shape (..., T, order).
            Differentiable.
        x: The signal, a real or complex array of shape (..., T). Its leading axes broadcast with
            those of `a`. Differentiable.
        zi: The outputs before the first sample, latest first, of shape (..., order). None starts
            from rest. Differentiable.

    Returns:
        The filtered signal `y`, of shape (..., T) and with the precision of `x`. If `zi` is given,
        the pair `(y, final_state)`, whose state is the `zi` for the next chunk.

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


@overload
def sosfilt_varying(sos: ArrayLike, x: ArrayLike, zi: None = ...) -> jax.Array: ...
@overload
def sosfilt_varying(
    sos: ArrayLike, x: ArrayLike, zi: ArrayLike = ...
) -> tuple[jax.Array, jax.Array]: ...
@public
def sosfilt_varying(
    sos: ArrayLike, x: ArrayLike, zi: ArrayLike | None = None
) -> jax.Array | tuple[jax.Array, jax.Array]:
    """Apply a cascade of second-order sections whose coefficients change at each sample.

    Each section is in transposed direct form II, as in `scipy.signal.sosfilt`. The coefficients of
    time t give output t and then update the state `(z0, z1)`:

        y = b0 * x + z0;  z0 = b1 * x - a1 * y + z1;  z1 = b2 * x - a2 * y

    The final state is rounded like the signal, unless the coefficients are concrete doubles and
    rounding it would change the output by over 0.1%. Then a float64 `zi` gives a float64 state,
    which with `jax_enable_x64` off is a NumPy array and is possible only outside `jax.jit`. If such
    a state has to be rounded, there is a warning.

    Args:
        sos: Rows of `b0, b1, b2, a0, a1, a2` for each sample, of shape (..., T, sections, 6). Each
            row is divided by its `a0`. Differentiable.
        x: The signal, a real or complex array of shape (..., T). Its leading axes broadcast with
            those of `sos`. Differentiable.
        zi: The state to start from, of shape (sections, ..., 2). None starts from rest.
            Differentiable.

    Returns:
        The filtered signal `y`, of shape (..., T) and with the precision of `x`. If `zi` is given,
        the pair `(y, final_state)`, whose state is the `zi` for the next chunk.

    Examples:
        >>> sweep = jfft.signal.biquad("lowpass", jnp.linspace(200, 2000, 500), 4, fs=8000)
        >>> jfft.signal.sosfilt_varying(sweep[:, None], jnp.ones((3, 500))).shape
        (3, 500)
    """
    sos, x = as_sos(sos, least_rank=3), as_signal("x", x)
    if zi is None:
        return run_unrounded(_sosfilt_varying, [sos], x)
    return run_with_state(_sosfilt_varying, [sos], lambda: _last_sections(sos), x, zi)


def _last_poles(a: Any) -> np.ndarray | None:
    """Return the filter of the last step as sections, since it is the one that gets the state."""
    if (concrete := concrete_or_none(a)) is None:
        return None
    last = np.insert(concrete[..., -1:, None, :], 0, 1, axis=-1)
    return np.stack([np.zeros_like(last) + np.eye(1, last.shape[-1]), last], -2)


def _last_sections(sos: Any) -> np.ndarray | None:
    return concrete_sections(sos[..., -1:, :, :]) if are_concrete(sos) else None


def _checked_batch(name: str, shape: tuple[int, ...], x: jax.Array) -> tuple[int, ...]:
    """Check that there are coefficients for each sample, and return the broadcast batch shape.

    `shape` is the shape of the coefficients, up to and including their time axis.
    """
    if shape[-1] != x.shape[-1]:
        raise value_error(
            f"{name} has {shape[-1]} steps, but x has {x.shape[-1]} samples. "
            f"Pass one set of coefficients for each sample."
        )
    return check_batches(**{name: shape[:-1], "x": x.shape[:-1]})


def _widened_signal(signal: jax.Array, filter_: jax.Array) -> jax.Array:
    """Convert the signal to floats, in double precision if the coefficients are doubles."""
    x = signal_last("x", signal, -1)
    return to_precision(x, widest(x, filter_))


def _allpole(a: jax.Array, signal: jax.Array, zi: jax.Array | None = None) -> Any:
    x = _widened_signal(signal, a)
    batch, (length, order) = _checked_batch("a", a.shape[:-1], x), a.shape[-2:]
    a = to_coefficients("a", gather_axes(a, [a.ndim - 2, a.ndim - 1]), x)
    if zi is None:
        return like_signal(solve(a, x), signal)
    # The earlier outputs go in front, as samples with no feedback.
    past = signal_last("zi", checked_state(zi, x, (*batch, order), -1), -1)[..., ::-1]
    x = jnp.concatenate(align_batches(*((part, 1) for part in promote(past, x))), -1)
    y = solve(pad_last(a.mT, order, 0).mT, x)
    return like_signal(y[..., order:], signal), y[..., length:][..., ::-1]


def _sosfilt_varying(sos: jax.Array, signal: jax.Array, zi: jax.Array | None = None) -> Any:
    x = _widened_signal(signal, sos)
    batch, length = _checked_batch("sos", sos.shape[:-2], x), x.shape[-1]
    sections = as_sections(gather_axes(sos, [sos.ndim - 3]), x)
    shape = (sos.shape[-2], *batch, 2)
    state = (
        jnp.zeros((shape[0], 2), x.dtype)
        if zi is None
        else jnp.moveaxis(checked_state(zi, x, shape, -1, -len(shape)), 0, -2)
    )
    arrays = align_batches((x, 1), (sections, 4), (state, 2))
    dtype = promote(*arrays)[0].dtype
    x, sections, state = unify_varying_axes(*(array.astype(dtype) for array in arrays))

    def apply_section(
        x: jax.Array, step: tuple[jax.Array, jax.Array]
    ) -> tuple[jax.Array, jax.Array]:
        (b, a), z = step

        def delayed_terms(taps: jax.Array, x: jax.Array) -> jax.Array:
            """Return what the delayed taps add to later samples, and past the end to the state."""
            return pad_last(taps[1] * x, 1, 1) + pad_last(taps[2] * x, 2, 0)

        sums = delayed_terms(b, x) + pad_last(z, 0, length)
        y = solve(
            jnp.stack([shifted(a[1], 1), shifted(a[2], 2)], -1), b[0] * x + sums[..., :length]
        )
        return y, (sums - delayed_terms(a, y))[..., length:]

    steps = jnp.moveaxis(sections, (-3, -2, -1), (0, 1, 2)), jnp.moveaxis(state, -2, 0)
    y, final = lax.scan(apply_section, x, steps)
    return like_signal(y, signal) if zi is None else (like_signal(y, signal), final)

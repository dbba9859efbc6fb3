"""Recursive filters whose coefficients change at every sample."""

from __future__ import annotations

from typing import Any, overload

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.dtypes import like_signal, to_coefficients, to_precision
from jfft._core.errors import value_error
from jfft._core.host import are_concrete, concrete_or_none
from jfft._core.public import public
from jfft._ops.doubles import as_unrounded, run_unrounded
from jfft._ops.signals import signal_last
from jfft._primitives.recurrence.all_pole import filter_all_pole
from jfft._primitives.recurrence.varying_biquads import filter_varying_biquads
from jfft._sharded.gather import gather_axes
from jfft.signal._filter.coefficients import (
    as_sos,
    check_batches,
    concrete_sections,
    widest,
)
from jfft.signal._filter.states import checked_state, run_with_state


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
    return run_with_state(_allpole, [a], x, zi, sections_of=_last_poles)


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

    That state belongs to the coefficients that made it, so a fast change gives a loud transient: a
    low-pass that jumps from 8 kHz to 100 Hz can peak at 27 times its input. `svf` does not.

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
    return run_with_state(_sosfilt_varying, [sos], x, zi, sections_of=_last_sections)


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
    batch, order = _checked_batch("a", a.shape[:-1], x), a.shape[-1]
    a = to_coefficients("a", gather_axes(a, [a.ndim - 2, a.ndim - 1]), x)
    if zi is None:
        y, _ = filter_all_pole(x, a, jnp.zeros(order, x.dtype), is_from_rest=True)
        return like_signal(y, signal)
    state = signal_last("zi", checked_state(zi, x, (*batch, order), -1), -1)
    y, final = filter_all_pole(x, a, state, is_from_rest=False)
    return like_signal(y, signal), final


def _sosfilt_varying(sos: jax.Array, signal: jax.Array, zi: jax.Array | None = None) -> Any:
    x = _widened_signal(signal, sos)
    shape = (sos.shape[-2], *_checked_batch("sos", sos.shape[:-2], x), 2)
    sos = to_coefficients("sos", gather_axes(sos, range(sos.ndim - 3, sos.ndim)), x)
    if zi is None:
        y, _ = filter_varying_biquads(x, sos, jnp.zeros((shape[0], 2), x.dtype))
        return like_signal(y, signal)
    state = jnp.moveaxis(checked_state(zi, x, shape, -1, -len(shape)), 0, -2)
    y, final = filter_varying_biquads(x, sos, state)
    return like_signal(y, signal), jnp.moveaxis(final, -2, 0)

"""The first steps of a traced program: its arrays become floats, with their axes in place."""

import jax
import jax.numpy as jnp

from jfft._core.axes import broadcast_shapes, negative_axis, resolve_axes, resolve_axis
from jfft._core.dtypes import to_coefficients, to_complex, to_inexact, to_real
from jfft._sharded.gather import gather_axes


def signal_last(name: str, x: jax.Array, axis: int) -> jax.Array:
    """Convert a signal to floats, with its time axis whole on each device and moved to the end."""
    x = to_inexact(name, x)
    axis = resolve_axis(axis, x.shape)
    return jnp.moveaxis(gather_axes(x, [axis]), axis, -1)


def all_last(axis: int, **arrays: jax.Array) -> list[jax.Array]:
    """Apply `signal_last` to a real signal and to the real parameters that broadcast with it.

    The signal is the first array. All the results have its precision, and one rank.
    """
    rank = len(broadcast_shapes(**{name: x for name, x in arrays.items() if x.ndim}))
    signal = to_real(*next(iter(arrays.items())))
    axis = negative_axis(axis, signal)
    return [
        signal_last(name, jax.lax.broadcast_to_rank(to_real(name, x, like=signal), rank), axis)
        for name, x in arrays.items()
    ]


def spectra_last(name: str, x: jax.Array, axes: tuple[int, int]) -> jax.Array:
    """Convert spectra to complex, with their frequency and time axes whole and moved to the end."""
    x = to_complex(to_inexact(name, x))
    resolved = resolve_axes(axes, x.shape)
    return jnp.moveaxis(gather_axes(x, resolved), resolved, (-2, -1))


def to_weights(name: str, values: jax.Array, signal: jax.Array) -> jax.Array:
    """Convert a window or taps to the signal's precision, whole on each device."""
    return to_coefficients(name, gather_axes(values, [values.ndim - 1]), signal)


def peak_or_one(x: jax.Array, axes: tuple[int, ...]) -> jax.Array:
    """Return the largest magnitude, or 1 for silence, as a constant to divide by."""
    peak = jnp.abs(jax.lax.stop_gradient(x)).max(axes, keepdims=True)
    return jnp.where(peak > jnp.finfo(x.dtype).tiny, peak, 1)


def in_units_of(x: jax.Array, level: jax.Array) -> jax.Array:
    """Divide by a level, as by a constant, for a result that does not depend on the scale of x.

    A level of zero stands for 1. Close to zero the result has no derivative, which could overflow.
    """
    level, tiny = jax.lax.stop_gradient(level), jnp.finfo(x.dtype).tiny
    scaled = x / jnp.where(level < tiny, 1, level)
    return jnp.where(level < tiny**0.5, jax.lax.stop_gradient(scaled), scaled)

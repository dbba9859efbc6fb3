"""The first steps of a traced program: its arrays become floats, with their axes in place."""

import jax
import jax.numpy as jnp

from jfft._core.axes import resolve_axes, resolve_axis
from jfft._core.dtypes import to_coefficients, to_complex, to_inexact
from jfft._sharded.gather import gather_axes


def signal_last(name: str, x: jax.Array, axis: int) -> jax.Array:
    """Convert a signal to floats, with its time axis whole on each device and moved to the end."""
    x = to_inexact(name, x)
    axis = resolve_axis(axis, x.shape)
    return jnp.moveaxis(gather_axes(x, [axis]), axis, -1)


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

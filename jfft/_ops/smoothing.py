"""Linear filters along one axis that keep its length."""

import jax
import jax.numpy as jnp

from jfft._core.dtypes import to_coefficients, to_complex
from jfft._ops.convolution import along_last
from jfft._ops.padding import extend
from jfft._ops.signals import signal_last, to_weights
from jfft._primitives.convolution.fir import apply_fir

# The direct sum keeps zeros exact and positive data positive, which an FFT's rounding does not.
_MOST_DIRECT_TAPS = 512


def convolve_along(
    x: jax.Array, taps: jax.Array, axis: int, before: int, mode: str, fill: jax.Array | None = None
) -> jax.Array:
    """Convolve an array of floats along an axis, and keep its length.

    Args:
        x, taps, axis: the array, one filter, and the axis to apply it along.
        before: how many samples each output reads before its own place.
        mode, fill: how `extend` continues x past its ends. Without `fill`, a constant is zero.
    """
    x = signal_last("input", x, axis)
    taps, length = to_weights("weights", taps, x), x.shape[-1]
    after = len(taps) - 1 - before
    if length == 0:
        return jnp.moveaxis(to_complex(x) if jnp.iscomplexobj(taps) else x, -1, axis)
    if mode == "constant" and fill is None:
        start = after
    else:
        fill = None if fill is None else to_coefficients("cval", fill, x)
        x = to_complex(x) if fill is not None and jnp.iscomplexobj(fill) else x
        x, start = extend(x, before, after, mode, fill), len(taps) - 1
    return jnp.moveaxis(_convolve(x, taps, start, length), -1, axis)


def extended_differences(
    x: jax.Array, lost: jax.Array, taps: int, before: int, mode: str, fill: jax.Array
) -> jax.Array:
    """Return the steps between the samples that a filter reads along the last axis.

    A filter whose taps add up to zero is their running sum applied to these. An offset then cancels
    exactly, where the rounding of the taps would let a part of it through.

    Args:
        x, lost: the signal, and what `lost_on_entry` returned for it.
        taps: the length of the filter.
        before, mode, fill: as for `convolve_along`.
    """
    widths = before, taps - 1 - before
    steps = jnp.diff(extend(x, *widths, mode, to_coefficients("cval", fill, x)))
    return steps + jnp.diff(extend(lost, *widths, mode)) if lost.ndim else steps


def convolve_differences(steps: jax.Array, taps: jax.Array) -> jax.Array:
    """Apply real taps that add up to zero, given the result of `extended_differences`."""
    sums, length = jnp.cumsum(taps[:-1]), steps.shape[-1] + 2 - len(taps)
    return _convolve(steps, sums, len(sums) - 1, length)


def _convolve(x: jax.Array, taps: jax.Array, start: int, length: int) -> jax.Array:
    if len(taps) <= _MOST_DIRECT_TAPS:
        return apply_fir(taps, x, length, start)
    return along_last(x, taps, start, length)

"""Conversion between sampling rates, at a quality that suits audio."""

from __future__ import annotations

import math

import jax
import numpy as np

from jfft._core.arguments import static_int
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import length_along
from jfft._core.public import public
from jfft._ops.lowpass import windowed_lowpass
from jfft._ops.polyphase import lowest_terms, resample_with

# The passband ends at this fraction of the lower Nyquist frequency. The stopband starts at 1.
_PASSBAND = 0.9
_ATTENUATION_DB = 106  # The aim is 100 dB, but Kaiser's formulas can miss by a few decibels.


@public
def resample(y: ArrayLike, *, orig_sr: float, target_sr: float, axis: int = -1) -> jax.Array:
    """Convert a signal to another sampling rate, as `librosa.resample`.

    The polyphase filter is flat up to 90% of the lower Nyquist frequency, and rejects everything
    above that Nyquist frequency by at least 100 dB. librosa uses another filter, so its values
    differ.

    Args:
        y: A real or complex array. Differentiable.
        orig_sr: The sampling rate of `y`, a whole number.
        target_sr: The sampling rate of the result, a whole number.
        axis: The time axis.

    Returns:
        An array with the shape of `y`, except that the n samples along `axis` become
        `ceil(n * target_sr / orig_sr)`. It has the dtype of `y`, or JAX's default float for
        integers.

    Examples:
        >>> jfft.audio.resample(jnp.zeros((2, 44100)), orig_sr=44100, target_sr=16000).shape
        (2, 16000)
    """
    up, down = lowest_terms(target_sr=target_sr, orig_sr=orig_sr)
    length_along("y", as_signal("y", y), static_int("axis", axis))
    rate = max(up, down)
    half = math.ceil((_ATTENUATION_DB - 7.95) / (2.285 * math.pi * (1 - _PASSBAND) / rate) / 2)
    window = ("kaiser", 0.1102 * (_ATTENUATION_DB - 8.7))
    taps = (
        windowed_lowpass(2 * half + 1, (1 + _PASSBAND) / 2 / rate, window)
        if rate > 1
        else np.ones(1)
    )
    return resample_with(taps, y, up, down, axis)

"""Conversion between sampling rates, at a quality that suits audio."""

from __future__ import annotations

import jax

from jfft._core.arguments import static_int
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import length_along
from jfft._core.public import public
from jfft._ops.lowpass import audio_lowpass
from jfft._ops.polyphase import lowest_terms, resample_with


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
    y = as_signal("y", y)
    length_along("y", y, static_int("axis", axis))
    return resample_with(audio_lowpass(max(up, down)), y, up, down, axis)

"""Designs of one second-order section: equaliser bands, notches and peaks."""

from __future__ import annotations

from typing import Any

import jax
import numpy as np

from jfft._core.arguments import one_of, positive_scalar
from jfft._core.arrays import ArrayLike
from jfft._core.axes import broadcast_shapes
from jfft._core.parameters import check_frequencies, positive_parameter, real_parameter
from jfft._core.public import public
from jfft.signal._design.precision import evaluate_design

_KINDS = ("lowpass", "highpass", "bandpass", "notch", "allpass", "peaking", "lowshelf", "highshelf")


@public
def biquad(
    kind: str, frequency: ArrayLike, q: ArrayLike, gain_db: ArrayLike = 0, *, fs: ArrayLike
) -> jax.Array:
    """Design a filter of Robert Bristow-Johnson's Audio EQ Cookbook, as a row for `sosfilt`.

    `frequency`, `q` and `gain_db` broadcast. `sosfilt` takes several rows as one cascade; pass it
    `rows[:, None]` to give each example its own filter.

    Traced parameters are not checked, and one that is out of range can give an unstable filter.

    Args:
        kind: One of "lowpass", "highpass", "bandpass" (with a peak of 0 dB), "notch", "allpass",
            "peaking", "lowshelf" and "highshelf".
        frequency: The corner or centre frequency, above 0 and below `fs / 2`. Differentiable.
        q: The quality factor, above 0. `1 / sqrt(2)` gives the sharpest corner or shelf that has no
            overshoot. Differentiable.
        gain_db: The gain of the peak or the shelf, in decibels. The other kinds ignore it.
            Differentiable.
        fs: The sampling rate, a scalar in the unit of `frequency`. Differentiable.

    Returns:
        Rows of `b0, b1, b2, a0, a1, a2` with `a0 = 1`, of shape (..., 6), where the leading axes
        are those of the broadcast parameters. It is a JAX array, with one exception: if
        `jax_enable_x64` is off, no parameter is traced, and float32 cannot hold the response of
        every row to 0.1%, it is a float64 NumPy array, with a warning.

    Examples:
        >>> bands = jfft.signal.biquad("peaking", jnp.array([100, 1000]), 2, 6, fs=48000)
        >>> _, response = jfft.signal.freqz_sos(bands, [1000.0], fs=48000)
        >>> (20 * jnp.log10(abs(response))).round()
        Array([6.], dtype=float32)
    """
    named = {"frequency": frequency, "q": q, "gain_db": gain_db, "fs": fs}
    arrays = {name: real_parameter(name, value) for name, value in named.items()}
    broadcast_shapes(**arrays)
    check_frequencies("frequency", arrays["frequency"], positive_scalar("fs", fs))
    positive_parameter("q", arrays["q"])
    kind = one_of("kind", kind, _KINDS)
    return evaluate_design(_cookbook, "biquads", *arrays.values(), kind=kind)


@public
def iirnotch(w0: ArrayLike, Q: ArrayLike, fs: ArrayLike = 2.0) -> tuple[jax.Array, jax.Array]:
    """Design a second-order filter that removes one frequency, as `scipy.signal.iirnotch`.

    `w0` and `Q` may be arrays, which broadcast and give a batch of filters.

    Traced parameters are not checked, and one that is out of range can give an unstable filter.

    Args:
        w0: The frequency to remove, above 0 and below `fs / 2`. Unlike in SciPy, it cannot be
            either of those ends. Differentiable.
        Q: The quality factor, above 0. The notch is `w0 / Q` wide at -3 dB. Differentiable.
        fs: The sampling rate, in the unit of `w0`. The default makes `w0` a fraction of the Nyquist
            frequency. Differentiable.

    Returns:
        The numerator and the denominator `(b, a)`, each of shape (..., 3), where the leading axes
        are those of the broadcast parameters. They are JAX arrays, with one exception: if
        `jax_enable_x64` is off, no parameter is traced, and float32 cannot hold every filter's
        response to 0.1%, they are NumPy arrays in double precision, with a warning.

    Examples:
        >>> b, a = jfft.signal.iirnotch(50, 30, fs=1000)
        >>> abs(jfft.signal.freqz(b, a, [50.0, 100.0], fs=1000)[1]).round()
        Array([0., 1.], dtype=float32)
    """
    return _design_notch_or_peak(w0, Q, fs, is_notch=True)


@public
def iirpeak(w0: ArrayLike, Q: ArrayLike, fs: ArrayLike = 2.0) -> tuple[jax.Array, jax.Array]:
    """Design a second-order filter that keeps only one frequency, as `scipy.signal.iirpeak`.

    `w0` and `Q` may be arrays, which broadcast and give a batch of filters.

    Traced parameters are not checked, and one that is out of range can give an unstable filter.

    Args:
        w0: The frequency to keep, above 0 and below `fs / 2`. Unlike in SciPy, it cannot be
            either of those ends. Differentiable.
        Q: The quality factor, above 0. The peak is `w0 / Q` wide at -3 dB. Differentiable.
        fs: The sampling rate, in the unit of `w0`. The default makes `w0` a fraction of the Nyquist
            frequency. Differentiable.

    Returns:
        The numerator and the denominator `(b, a)`, each of shape (..., 3), where the leading axes
        are those of the broadcast parameters. They are JAX arrays, with one exception: if
        `jax_enable_x64` is off, no parameter is traced, and float32 cannot hold every filter's
        response to 0.1%, they are NumPy arrays in double precision, with a warning.

    Examples:
        >>> b, a = jfft.signal.iirpeak(50, 30, fs=1000)
        >>> abs(jfft.signal.freqz(b, a, [50.0, 100.0], fs=1000)[1]).round()
        Array([1., 0.], dtype=float32)
    """
    return _design_notch_or_peak(w0, Q, fs, is_notch=False)


def _design_notch_or_peak(w0: Any, quality: Any, fs: Any, *, is_notch: bool) -> Any:
    w0, fs = real_parameter("w0", w0), positive_scalar("fs", fs)
    check_frequencies("w0", w0, fs)
    quality = positive_parameter("Q", quality)
    broadcast_shapes(w0=w0, Q=quality)
    return evaluate_design(_notch_or_peak, "ba", w0, quality, fs, is_notch=is_notch)


def _notch_or_peak(numpy: Any, w0: Any, quality: Any, fs: Any, *, is_notch: bool) -> Any:
    angle = 2 * np.pi * w0 / fs
    width, cos = numpy.tan(angle / quality / 2), numpy.cos(angle)
    b = (1, -2 * cos, 1) if is_notch else (width, 0, -width)
    row = _normalized_row(numpy, b, (1 + width, -2 * cos, 1 - width))
    return row[..., :3], row[..., 3:]


def _cookbook(numpy: Any, frequency: Any, q: Any, gain_db: Any, fs: Any, *, kind: str) -> Any:
    frequency, q, gain_db = numpy.broadcast_arrays(frequency, q, gain_db)
    half = np.pi * frequency / fs
    sin, cos, gain = numpy.sin(half), numpy.cos(half), 10 ** (gain_db / 40)

    def section(constant: Any, linear: Any, square: Any) -> tuple[Any, ...]:
        """Return the bilinear transform of constant + linear s / q + square s^2.

        The frequency is warped so that the corner is at s = i.
        """
        low, middle, high = constant * sin**2, linear * sin * cos / q, square * cos**2
        return low + high + middle, 2 * (low - high), low + high - middle

    root = numpy.sqrt(gain)
    numerator, denominator = {
        "lowpass": ((1, 0, 0), (1, 1, 1)),
        "highpass": ((0, 0, 1), (1, 1, 1)),
        "bandpass": ((0, 1, 0), (1, 1, 1)),
        "notch": ((1, 0, 1), (1, 1, 1)),
        "allpass": ((1, -1, 1), (1, 1, 1)),
        "peaking": ((1, gain, 1), (1, 1 / gain, 1)),
        "lowshelf": ((gain**2, gain * root, gain), (1, root, gain)),
        "highshelf": ((gain, gain * root, gain**2), (gain, root, 1)),
    }[kind]
    return _normalized_row(numpy, section(*numerator), section(*denominator))


def _normalized_row(numpy: Any, b: tuple[Any, ...], a: tuple[Any, ...]) -> Any:
    """Stack the two polynomials into rows of shape (..., 6), divided by a[0]."""
    lead = a[0]
    return numpy.stack(
        [*(c / lead for c in b), numpy.ones_like(lead), a[1] / lead, a[2] / lead], -1
    )

"""Single second-order filters."""

from __future__ import annotations

from typing import Any

import numpy as np

from jfft._core.arguments import one_of, positive_scalar, real_scalar
from jfft._core.arrays import ArrayLike
from jfft._core.axes import broadcast_shapes
from jfft._core.errors import value_error
from jfft._core.host import concrete_or_none
from jfft._core.parameters import all_concrete, check_frequencies, real_parameter
from jfft._core.public import public
from jfft._ops.formulas import evaluate
from jfft.signal._filter.rounding import as_design

_KINDS = ("lowpass", "highpass", "bandpass", "notch", "allpass", "peaking", "lowshelf", "highshelf")


@public
def biquad(
    kind: str, frequency: ArrayLike, q: ArrayLike, gain_db: ArrayLike = 0, *, fs: ArrayLike
) -> Any:
    """A filter of Robert Bristow-Johnson's Audio EQ Cookbook, as a row for `sosfilt`.

    The parameters broadcast, and the result has shape (..., 6). All are differentiable. To
    `sosfilt`, several rows are one cascade; `rows[:, None]` gives each example its own filter.

    Args:
        kind: "lowpass", "highpass", "bandpass" (with a peak of 0 dB), "notch", "allpass",
            "peaking", "lowshelf" or "highshelf".
        frequency: of the corner or the centre.
        q: the quality factor. 1 / sqrt(2) is the sharpest corner or shelf with no overshoot.
        gain_db: of the peak or the shelf. The other kinds ignore it.
        fs: the sampling rate.

    Returns:
        A JAX array. With x64 off, if float32 cannot hold the response of every row to 0.1% and no
        parameter is traced, it is a float64 NumPy array, with a warning.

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
    if (known := concrete_or_none(arrays["q"])) is not None and not (known > 0).all():
        raise value_error(f"q is {known}. Pass values above zero.")
    kind = one_of("kind", kind, _KINDS)
    if (values := all_concrete(*arrays.values())) is not None:
        return as_design(_cookbook(np, *values, kind=kind), "biquads")
    return evaluate(_cookbook, *arrays.values(), kind=kind)


@public
def iirnotch(w0: ArrayLike, Q: ArrayLike, fs: ArrayLike = 2.0) -> tuple[Any, Any]:
    """The `(b, a)` that removes the frequency `w0`, as `scipy.signal.iirnotch`.

    The band is `w0 / Q` wide at -3 dB. Differentiable in all three. With x64 off, a notch too
    sharp for float32 comes as float64 NumPy arrays, with a warning.

    Examples:
        >>> b, a = jfft.signal.iirnotch(50, 30, fs=1000)
        >>> abs(jfft.signal.freqz(b, a, [50.0, 100.0], fs=1000)[1]).round()
        Array([0., 1.], dtype=float32)
    """
    return _resonator(w0, Q, fs, is_notch=True)


@public
def iirpeak(w0: ArrayLike, Q: ArrayLike, fs: ArrayLike = 2.0) -> tuple[Any, Any]:
    """The `(b, a)` that keeps only the frequency `w0`, as `scipy.signal.iirpeak`. See `iirnotch`.

    Examples:
        >>> b, a = jfft.signal.iirpeak(50, 30, fs=1000)
        >>> abs(jfft.signal.freqz(b, a, [50.0, 100.0], fs=1000)[1]).round()
        Array([1., 0.], dtype=float32)
    """
    return _resonator(w0, Q, fs, is_notch=False)


def _resonator(w0: Any, quality: Any, fs: Any, *, is_notch: bool) -> Any:
    w0, fs = real_scalar("w0", w0), positive_scalar("fs", fs)
    check_frequencies("w0", w0, fs)
    quality = positive_scalar("Q", quality)
    if (values := all_concrete(w0, quality, fs)) is not None:
        return as_design(_notch_or_peak(np, *values, is_notch=is_notch), "ba")
    return evaluate(_notch_or_peak, w0, quality, fs, is_notch=is_notch)


def _notch_or_peak(numpy: Any, w0: Any, quality: Any, fs: Any, *, is_notch: bool) -> Any:
    angle = 2 * np.pi * w0 / fs
    width, cos = numpy.tan(angle / quality / 2), numpy.cos(angle)
    b = (1, -2 * cos, 1) if is_notch else (width, 0, -width)
    row = _row(numpy, b, (1 + width, -2 * cos, 1 - width))
    return row[:3], row[3:]


def _cookbook(numpy: Any, frequency: Any, q: Any, gain_db: Any, fs: Any, *, kind: str) -> Any:
    frequency, q, gain_db = numpy.broadcast_arrays(frequency, q, gain_db)
    half = np.pi * frequency / fs
    sin, cos, gain = numpy.sin(half), numpy.cos(half), 10 ** (gain_db / 40)

    def section(constant: Any, linear: Any, square: Any) -> tuple[Any, ...]:
        """The bilinear transform of constant + linear s / q + square s^2, for a corner at s = i."""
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
    return _row(numpy, section(*numerator), section(*denominator))


def _row(numpy: Any, b: tuple[Any, ...], a: tuple[Any, ...]) -> Any:
    lead = a[0]
    return numpy.stack(
        [*(c / lead for c in b), numpy.ones_like(lead), a[1] / lead, a[2] / lead], -1
    )

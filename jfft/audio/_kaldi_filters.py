"""Kaldi's windows and mel filters, which differ from librosa's."""

from typing import Any

import numpy as np

from jfft._core.arguments import one_of, real_scalar, static_float, static_length
from jfft._core.errors import value_error, warn
from jfft._core.parameters import all_concrete
from jfft._ops.formulas import evaluate
from jfft._ops.mel import evenly_spaced, to_mels, triangles


def kaldi_window(name: str, size: int, blackman_coeff: float) -> np.ndarray:
    angles, c = np.linspace(0, 2 * np.pi, size), static_float("blackman_coeff", blackman_coeff)
    hann = 0.5 - 0.5 * np.cos(angles)
    windows = {
        "povey": hann**0.85,
        "hanning": hann,
        "hamming": 0.08 + 0.92 * hann,
        "blackman": c - 0.5 * np.cos(angles) + (0.5 - c) * np.cos(2 * angles),
        "sine": np.sin(angles / 2),
        "rectangular": np.ones(size),
    }
    return windows[one_of("window_type", name, windows)]


def kaldi_filters(sr: float, n_fft: int, count: int, **settings: Any) -> Any:
    """Return filters of shape (count, bins). The settings are in the order of `_triangles`."""
    values = [real_scalar(name, value) for name, value in settings.items()]
    options: dict[str, Any] = {
        "sr": sr,
        "n_fft": n_fft,
        "count": static_length("num_mel_bins", count),
    }
    if (concrete := all_concrete(*values)) is None:
        return evaluate(_triangles, *values, **options)

    low, high, vtln_low, vtln_high, warp = map(float, concrete)
    high, vtln_high = (_below_nyquist(np, hz, sr) for hz in (high, vtln_high))
    if not 0 <= low < high <= sr / 2:
        raise value_error(
            f"low_freq and high_freq span {low} to {high} Hz. Pass a range within 0 to {sr / 2}."
        )
    if warp != 1 and not (warp > 0 and low < vtln_low < vtln_high < high):
        raise value_error(
            f"vtln_warp is {warp}, and vtln_low and vtln_high span {vtln_low} to {vtln_high} Hz. "
            f"Pass a warp above zero, and a range inside {low} to {high}."
        )
    filters = _triangles(np, *concrete, **options)
    if empty := np.count_nonzero(~filters.any(axis=1)):
        warn(f"{empty} of the {count} mel filters hold no bin. Pass a smaller num_mel_bins.")
    return filters


def _below_nyquist(numpy: Any, hz: Any, sr: float) -> Any:
    """Kaldi counts a frequency that is not positive down from the Nyquist frequency."""
    return numpy.where(hz > 0, hz, hz + sr / 2)


def _triangles(
    numpy: Any,
    low_freq: Any,
    high_freq: Any,
    vtln_low: Any,
    vtln_high: Any,
    vtln_warp: Any,
    *,
    sr: float,
    n_fft: int,
    count: int,
) -> Any:
    """Return triangles that are straight on the mel scale. As in Kaldi, the last bin gets none."""
    high_freq, vtln_high = (_below_nyquist(numpy, hz, sr) for hz in (high_freq, vtln_high))
    corners = evenly_spaced(numpy, low_freq, high_freq, count=count + 2, htk=True)
    # The warp divides the frequencies between two knees, and keeps both ends in place.
    knees = vtln_low * numpy.maximum(1, vtln_warp), vtln_high * numpy.minimum(1, vtln_warp)
    before = numpy.stack([low_freq, *knees, high_freq])
    after = numpy.stack([low_freq, *(knee / vtln_warp for knee in knees), high_freq])
    corners = to_mels(numpy, numpy.interp(corners, before, after), htk=True)

    mels = to_mels(numpy, numpy.arange(n_fft // 2, dtype=corners.dtype) * (sr / n_fft), htk=True)
    return numpy.pad(triangles(numpy, mels, corners), [(0, 0), (0, 1)])

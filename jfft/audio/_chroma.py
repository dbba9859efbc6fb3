"""Chromagrams, which fold a spectrum into the pitch classes of one octave."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import (
    check_static,
    real_scalar,
    static_flag,
    static_float,
    static_length,
    static_positive,
)
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.dtypes import precision_of
from jfft._core.errors import value_error
from jfft._core.host import past_guard
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.short_time.grid import WindowOrFunction
from jfft._ops.signals import in_units_of
from jfft._ops.windows import window_values
from jfft._primitives.polar import radius_of
from jfft._primitives.roots import raised
from jfft._primitives.short_time.spectrogram import apply_filters
from jfft.audio._cqt import Cqt
from jfft.audio._cqt_filters import C1_HZ, Design
from jfft.audio._source import Arrays, Source, as_levels, check_has_input, whole_levels
from jfft.audio._tuning import tuning_of_levels

_A0_HZ = 27.5


@public
def chroma_stft(
    y: ArrayLike | None = None,
    *,
    sr: float = 22050,
    S: ArrayLike | None = None,
    norm: float | None = np.inf,
    n_fft: int = 2048,
    hop_length: int | None = 512,
    win_length: int | None = None,
    window: WindowOrFunction = "hann",
    center: bool = True,
    pad_mode: str = "constant",
    tuning: ArrayLike | None = None,
    n_chroma: int = 12,
    ctroct: float = 5.0,
    octwidth: float | None = 2,
    base_c: bool = True,
) -> jax.Array:
    """Compute a chromagram from a power spectrogram, as `librosa.feature.chroma_stft`.

    Args:
        y: A real signal, with time on the last axis, or None if `S` is given. Differentiable.
        sr: The sampling rate, in hertz.
        S: Powers of shape (..., bins, frames) to use in place of `y`, or None. Differentiable.
        norm: A number p, for frames with a p-norm of 1, or None to leave them as they are. A frame
            of zeros stays so. A nearly silent one is scaled up, and its gradient with it.
        n_fft: The number of samples in a frame, which is the length of its FFT. If it does not give
            as many bins as `S` has, `2 * (bins - 1)` is used.
        hop_length: The number of samples from one frame to the next. None means `win_length // 4`.
        win_length: The length of the window, which is centred in the frame. None means `n_fft`.
        window: A window name such as "hann", a tuple of a name and its parameters, a real array of
            length `win_length`, or a function that makes one from its length. Differentiable.
        center: Whether frame t is centred on sample `t * hop_length`. Otherwise it starts there.
        pad_mode: The mode of `jnp.pad` that extends the signal if `center` is True.
        tuning: The offset from A440, as a fraction of a pitch class. None estimates one offset from
            the whole batch, or under `vmap` from each example. Differentiable.
        n_chroma: The number of pitch classes.
        ctroct: The octave that is weighted most, counted from A0 at 27.5 Hz.
        octwidth: The standard deviation of that weighting, in octaves. None weights all equally.
        base_c: Whether the first class is C. Otherwise it is A.

    Returns:
        A real array of shape (..., n_chroma, frames), in the precision of `y` or `S`.

    Examples:
        >>> a440 = jnp.sin(2 * jnp.pi * 440 * jnp.arange(22050) / 22050)
        >>> int(jfft.audio.chroma_stft(a440)[:, 20].argmax())  # 9 semitones above C
        9
    """
    source, arrays = Source.of(y, S, n_fft, hop_length, win_length, window, center, pad_mode)
    source.check_has_frequencies()
    bank = _FftBank(
        static_positive("sr", sr) / source.n_fft,
        source.n_fft // 2 + 1,
        static_length("n_chroma", n_chroma),
        static_float("ctroct", ctroct),
        None if octwidth is None else static_positive("octwidth", octwidth),
        static_flag("base_c", base_c),
    )
    tuning = None if tuning is None else real_scalar("tuning", tuning)
    return run(_of_stft, arrays, tuning, source=source, bank=bank, norm=_as_norm(norm))


@public
def chroma_cqt(
    y: ArrayLike | None = None,
    *,
    sr: float = 22050,
    C: ArrayLike | None = None,
    hop_length: int = 512,
    fmin: float | None = None,
    norm: float | None = np.inf,
    threshold: ArrayLike | None = 0.0,
    tuning: ArrayLike | None = None,
    n_chroma: int = 12,
    n_octaves: int = 7,
    window: ArrayLike | None = None,
    bins_per_octave: int | None = 36,
) -> jax.Array:
    """Compute a chromagram from a constant-Q transform, as `librosa.feature.chroma_cqt`.

    Args:
        y: A real signal, with time on the last axis, or None if `C` is given. Differentiable.
        sr: The sampling rate, in hertz.
        C: Constant-Q magnitudes of shape (..., bins, frames) to use in place of `y`, or None.
            Differentiable.
        hop_length: The number of samples from one frame to the next.
        fmin: The lowest frequency, in hertz. None means the note C1, 32.7 Hz.
        norm: A number p, for frames with a p-norm of 1, or None to leave them as they are. A frame
            of zeros stays so. A nearly silent one is scaled up, and its gradient with it.
        threshold: Classes below this become zero before a frame is normalised. None keeps all.
        tuning: The offset from A440, in constant-Q bins. It may be traced, and is then from -1
            to 1. None estimates one offset from the whole batch, or under `vmap` from each example.
        n_chroma: The number of pitch classes.
        n_octaves: The number of octaves to analyse, from `fmin` up.
        window: Weights that spread each class over neighbouring constant-Q bins, or None.
        bins_per_octave: The number of constant-Q bins in an octave, a multiple of `n_chroma`. None
            means `n_chroma`.

    Returns:
        A real array of shape (..., n_chroma, frames), whose first class is C.

    Examples:
        >>> a440 = jnp.sin(2 * jnp.pi * 440 * jnp.arange(22050) / 22050)
        >>> int(jfft.audio.chroma_cqt(a440, tuning=0)[:, 20].argmax())  # 9 semitones above C
        9
    """
    check_has_input(y, C, "C")
    classes = static_length("n_chroma", n_chroma)
    steps = (
        classes if bins_per_octave is None else static_length("bins_per_octave", bins_per_octave)
    )
    if steps % classes:
        raise value_error(f"bins_per_octave is {steps}. Pass a multiple of n_chroma, {classes}.")
    if C is None:
        data, bins = as_signal("y", y), static_length("n_octaves", n_octaves) * steps  # type: ignore[arg-type]
        design = Design.of(sr, fmin, bins, steps)
        transform, operand = Cqt.of(data, design, sr, hop_length, tuning, "constant")
    else:
        data, transform, operand = as_levels("C", C), None, None
        bins = data.shape[-2]
    lowest = C1_HZ if fmin is None else static_positive("fmin", fmin)
    fold = past_guard(_folding(bins, steps, classes, lowest, window))
    floor = None if threshold is None else real_scalar("threshold", threshold)
    return run(_of_cqt, data, operand, fold, floor, transform=transform, norm=_as_norm(norm))


class _FftBank(NamedTuple):
    """Filters that give each FFT bin to the classes near it, by a Gaussian as wide as the bin."""

    bin_hz: float
    bins: int
    classes: int
    centre: float  # Of the weighting by octave, in octaves above A0.
    width: float | None  # Of that weighting, in octaves.
    starts_at_c: bool

    def filters(self, tuning: jax.Array) -> jax.Array:
        n, dtype = self.classes, tuning.dtype
        steps = n * np.log2(np.arange(1, self.bins + 1) * self.bin_hz / _A0_HZ)
        steps = np.insert(steps, 0, steps[0] - 1.5 * n)  # Zero hertz has no pitch of its own.
        steps, widths = steps[None, :-1], np.maximum(np.diff(steps), 1)[None]
        classes = (np.arange(n)[:, None] + 3 * (n // 12) * self.starts_at_c) % n
        half = round(n / 2)
        distances = (jnp.asarray((steps - classes + half) % n, dtype) - tuning) % n - half
        filters = jnp.exp(-2 * (distances / widths.astype(dtype)) ** 2)
        filters /= jnp.linalg.norm(filters, axis=0, keepdims=True)
        if self.width is None:
            return filters
        octaves = jnp.asarray(steps / n - self.centre, dtype) - tuning / n
        return filters * jnp.exp(-((octaves / self.width) ** 2) / 2)


def _folding(bins: int, steps: int, classes: int, fmin: float, window: Any) -> np.ndarray:
    """Return the matrix that adds each constant-Q bin to its nearest class."""
    merged, first = steps // classes, round(math.log2(fmin / C1_HZ) % 1 * classes)
    fold = np.eye(classes)[:, ((np.arange(bins) + merged // 2) // merged + first) % classes]
    if window is None:
        return fold
    check_static("window", window)
    weights = np.asarray(window_values(window))
    start = (len(weights) - 1) // 2
    return np.apply_along_axis(np.convolve, 1, fold, weights)[:, start : start + bins]


def _as_norm(norm: float | None) -> float | None:
    return None if norm is None else static_positive("norm", norm)


def _normalized(chroma: jax.Array, norm: float | None) -> jax.Array:
    if norm is None:
        return chroma
    # A frame that is below the rounding error of its example's loudest one is only noise. Scaling
    # it up would give it a huge derivative, so it gets none.
    peaks = abs(chroma).max(-2, keepdims=True)
    is_noise = peaks < jnp.finfo(chroma.dtype).eps * peaks.max(-1, keepdims=True)
    chroma = in_units_of(jnp.where(is_noise, jax.lax.stop_gradient(chroma), chroma), peaks)
    if norm == np.inf:
        length = abs(chroma).max(-2, keepdims=True)
    else:
        length = raised(raised(abs(chroma), norm).sum(-2, keepdims=True), 1 / norm)
    return chroma / jnp.where(length > 0, length, 1)


def _of_stft(
    arrays: Arrays, tuning: jax.Array | None, *, source: Source, bank: _FftBank, norm: float | None
) -> jax.Array:
    if tuning is not None:
        filters = bank.filters(tuning.astype(precision_of(arrays[0])))
        return _normalized(source.levels(arrays, filters, exponent=2), norm)
    powers = source.levels(arrays, exponent=2)
    filters = bank.filters(tuning_of_levels(powers, bank.bin_hz, bank.classes))
    return _normalized(apply_filters(powers, filters), norm)


def _of_cqt(
    data: jax.Array,
    operand: Any,
    fold: jax.Array,
    floor: jax.Array | None,
    *,
    transform: Cqt | None,
    norm: float | None,
) -> jax.Array:
    levels = whole_levels("C", data) if transform is None else radius_of(transform(data, operand))
    chroma = apply_filters(levels, fold.astype(levels.dtype))
    if floor is not None:
        chroma = jnp.where(chroma < floor.astype(chroma.dtype), 0, chroma)
    return _normalized(chroma, norm)

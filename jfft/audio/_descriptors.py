"""Descriptors that sum up the shape of each frame's spectrum in one number."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import int_if_whole, positive_scalar, static_flag, static_positive
from jfft._core.arrays import ArrayLike, shape_of
from jfft._core.axes import broadcast_shapes
from jfft._core.dtypes import to_real
from jfft._core.errors import value_error
from jfft._core.parameters import bounded_parameter, real_parameter
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.short_time.grid import WindowOrFunction
from jfft._ops.signals import in_units_of, peak_or_one
from jfft._primitives.roots import raised
from jfft.audio._mel_filters import rfft_frequencies
from jfft.audio._source import Arrays, Source


@public
def spectral_centroid(
    y: ArrayLike | None = None,
    *,
    sr: ArrayLike = 22050,
    S: ArrayLike | None = None,
    n_fft: int = 2048,
    hop_length: int | None = 512,
    win_length: int | None = None,
    window: WindowOrFunction = "hann",
    center: bool = True,
    pad_mode: str = "constant",
    freq: ArrayLike | None = None,
) -> jax.Array:
    """Compute each frame's mean frequency, as `librosa.feature.spectral_centroid`.

    The frequencies are weighted by their magnitudes. A silent frame gives zero.

    Args:
        y: A real signal, with time on the last axis, or None if `S` is given. Differentiable.
        sr: The sampling rate, in hertz. Differentiable.
        S: Magnitudes of shape (..., bins, frames) to use in place of `y`, or None. Differentiable.
        n_fft: The number of samples in a frame, which is the length of its FFT. If it does not give
            as many bins as `S` has, `2 * (bins - 1)` is used.
        hop_length: The number of samples from one frame to the next. None means `win_length // 4`.
        win_length: The length of the window, which is centred in the frame. None means `n_fft`.
        window: A window name such as "hann", a tuple of a name and its parameters, a real array of
            length `win_length`, or a function that makes one from its length. Differentiable.
        center: Whether frame t is centred on sample `t * hop_length`. Otherwise it starts there.
        pad_mode: The mode of `jnp.pad` that extends the signal if `center` is True.
        freq: The frequency of each bin, of shape (bins,) or with the shape of the spectrogram. None
            means `fft_frequencies`. Differentiable.

    Returns:
        The centroids in hertz, of shape (..., 1, frames).

    Examples:
        >>> tone = jnp.sin(2 * jnp.pi * (jnp.arange(8000) % 8) / 8)
        >>> jfft.audio.spectral_centroid(tone, sr=8000)[0, 8].round(-1)
        Array(1000., dtype=float32)
    """
    source, arrays = Source.of(y, S, n_fft, hop_length, win_length, window, center, pad_mode)
    return run(_centroid, arrays, *_as_sr_and_freq(sr, freq), source=source)


@public
def spectral_bandwidth(
    y: ArrayLike | None = None,
    *,
    sr: ArrayLike = 22050,
    S: ArrayLike | None = None,
    n_fft: int = 2048,
    hop_length: int | None = 512,
    win_length: int | None = None,
    window: WindowOrFunction = "hann",
    center: bool = True,
    pad_mode: str = "constant",
    freq: ArrayLike | None = None,
    centroid: ArrayLike | None = None,
    norm: bool = True,
    p: float = 2,
) -> jax.Array:
    """Compute each frame's spread about its centroid, as `librosa.feature.spectral_bandwidth`.

    It is `sum(S * abs(freq - centroid) ** p) ** (1 / p)`. A silent frame gives zero.

    Args:
        y: A real signal, with time on the last axis, or None if `S` is given. Differentiable.
        sr: The sampling rate, in hertz. Differentiable.
        S: Magnitudes of shape (..., bins, frames) to use in place of `y`, or None. Differentiable.
        n_fft: The number of samples in a frame, which is the length of its FFT. If it does not give
            as many bins as `S` has, `2 * (bins - 1)` is used.
        hop_length: The number of samples from one frame to the next. None means `win_length // 4`.
        win_length: The length of the window, which is centred in the frame. None means `n_fft`.
        window: A window name such as "hann", a tuple of a name and its parameters, a real array of
            length `win_length`, or a function that makes one from its length. Differentiable.
        center: Whether frame t is centred on sample `t * hop_length`. Otherwise it starts there.
        pad_mode: The mode of `jnp.pad` that extends the signal if `center` is True.
        freq: The frequency of each bin, of shape (bins,) or with the shape of the spectrogram. None
            means `fft_frequencies`. Differentiable.
        centroid: The centre of each frame in hertz, of shape (..., 1, frames). None means
            `spectral_centroid`. Differentiable.
        norm: Whether each frame's magnitudes are first divided by their sum.
        p: The exponent, above zero.

    Returns:
        The bandwidths, of shape (..., 1, frames). With `norm`, they are in hertz.

    Examples:
        >>> jfft.audio.spectral_bandwidth(S=jnp.array([[1.0], [0.0], [1.0]]), sr=8000).round()
        Array([[2000.]], dtype=float32)
    """
    source, arrays = Source.of(y, S, n_fft, hop_length, win_length, window, center, pad_mode)
    return run(
        _bandwidth,
        arrays,
        *_as_sr_and_freq(sr, freq),
        None if centroid is None else real_parameter("centroid", centroid),
        source=source,
        is_normalized=static_flag("norm", norm),
        p=_as_exponent("p", p),
    )


@public
def spectral_rolloff(
    y: ArrayLike | None = None,
    *,
    sr: ArrayLike = 22050,
    S: ArrayLike | None = None,
    n_fft: int = 2048,
    hop_length: int | None = 512,
    win_length: int | None = None,
    window: WindowOrFunction = "hann",
    center: bool = True,
    pad_mode: str = "constant",
    freq: ArrayLike | None = None,
    roll_percent: ArrayLike = 0.85,
) -> jax.Array:
    """Find the frequency below which most of a frame lies, as `librosa.feature.spectral_rolloff`.

    The result is the frequency of a bin, so its derivative in the signal is zero.

    Args:
        y: A real signal, with time on the last axis, or None if `S` is given. Differentiable.
        sr: The sampling rate, in hertz. Differentiable.
        S: Magnitudes of shape (..., bins, frames) to use in place of `y`, or None. Differentiable.
        n_fft: The number of samples in a frame, which is the length of its FFT. If it does not give
            as many bins as `S` has, `2 * (bins - 1)` is used.
        hop_length: The number of samples from one frame to the next. None means `win_length // 4`.
        win_length: The length of the window, which is centred in the frame. None means `n_fft`.
        window: A window name such as "hann", a tuple of a name and its parameters, a real array of
            length `win_length`, or a function that makes one from its length. Differentiable.
        center: Whether frame t is centred on sample `t * hop_length`. Otherwise it starts there.
        pad_mode: The mode of `jnp.pad` that extends the signal if `center` is True.
        freq: The frequency of each bin, of shape (bins,) or with the shape of the spectrogram. None
            means `fft_frequencies`. Differentiable.
        roll_percent: The part of the sum of the magnitudes to reach, between 0 and 1.

    Returns:
        The lowest frequency that reaches it, in hertz, of shape (..., 1, frames).

    Examples:
        >>> jfft.audio.spectral_rolloff(S=jnp.array([[5.0], [4.0], [1.0]]), sr=8000)
        Array([[2000.]], dtype=float32)
    """
    source, arrays = Source.of(y, S, n_fft, hop_length, win_length, window, center, pad_mode)
    part = bounded_parameter("roll_percent", positive_scalar("roll_percent", roll_percent), 0, 1)
    return run(_rolloff, arrays, *_as_sr_and_freq(sr, freq), part, source=source)


@public
def spectral_flatness(
    y: ArrayLike | None = None,
    *,
    S: ArrayLike | None = None,
    n_fft: int = 2048,
    hop_length: int | None = 512,
    win_length: int | None = None,
    window: WindowOrFunction = "hann",
    center: bool = True,
    pad_mode: str = "constant",
    amin: ArrayLike = 1e-10,
    power: float = 2.0,
) -> jax.Array:
    """Measure how much each frame is like noise, as `librosa.feature.spectral_flatness`.

    It is the geometric mean of the powers over their arithmetic mean: near 0 for a tone, and 1 for
    a flat spectrum or for silence.

    Args:
        y: A real signal, with time on the last axis, or None if `S` is given. Differentiable.
        S: Magnitudes of shape (..., bins, frames) to use in place of `y`, or None. Differentiable.
        n_fft: The number of samples in a frame, which is the length of its FFT. If it does not give
            as many bins as `S` has, `2 * (bins - 1)` is used.
        hop_length: The number of samples from one frame to the next. None means `win_length // 4`.
        win_length: The length of the window, which is centred in the frame. None means `n_fft`.
        window: A window name such as "hann", a tuple of a name and its parameters, a real array of
            length `win_length`, or a function that makes one from its length. Differentiable.
        center: Whether frame t is centred on sample `t * hop_length`. Otherwise it starts there.
        pad_mode: The mode of `jnp.pad` that extends the signal if `center` is True.
        amin: The floor of each bin's power.
        power: The exponent that turns magnitudes into those powers, above zero.

    Returns:
        The flatness, of shape (..., 1, frames).

    Examples:
        >>> jfft.audio.spectral_flatness(S=jnp.array([[1.0], [2.0]])).round(2)
        Array([[0.79...]], dtype=float32)
    """
    source, arrays = Source.of(y, S, n_fft, hop_length, win_length, window, center, pad_mode)
    floor, exponent = positive_scalar("amin", amin), _as_exponent("power", power)
    return run(_flatness, arrays, floor, source=source, power=exponent)


def _as_sr_and_freq(sr: ArrayLike, freq: ArrayLike | None) -> tuple[Any, Any]:
    return positive_scalar("sr", sr), None if freq is None else real_parameter("freq", freq)


def _as_exponent(name: str, value: float) -> float:
    """Check an exponent. A whole one becomes an integer, which XLA raises to by multiplying."""
    return int_if_whole(static_positive(name, value))


def _frequencies(
    levels: jax.Array, sr: jax.Array, freq: jax.Array | None, source: Source
) -> jax.Array:
    """Return each bin's frequency, with the rank of the spectrogram."""
    if freq is None:
        source.check_has_frequencies()
        freq = rfft_frequencies(jnp, to_real("sr", sr, like=levels), n_fft=source.n_fft)
    hertz = to_real("freq", freq[:, None] if freq.ndim == 1 else freq, like=levels)
    if hertz.ndim < 2 or hertz.shape[-2] != levels.shape[-2]:
        raise value_error(
            f"freq has shape {shape_of(freq)}, but the spectrogram has shape {levels.shape}. Pass "
            f"one frequency for each of its {levels.shape[-2]} bins."
        )
    return _with_rank_of(levels, "freq", hertz)


def _with_rank_of(levels: jax.Array, name: str, values: Any) -> jax.Array:
    broadcast_shapes(**{name: values, "the spectrogram": levels})
    return lax.broadcast_to_rank(to_real(name, values, like=levels), levels.ndim)


def _shares(levels: jax.Array) -> jax.Array:
    """Divide each frame by its sum. A silent frame stays zero."""
    levels = in_units_of(levels, levels.max(-2, keepdims=True))
    total = levels.sum(-2, keepdims=True)
    return levels / jnp.where(total > 0, total, 1)


def _centroid(
    arrays: Arrays, sr: jax.Array, freq: jax.Array | None, *, source: Source
) -> jax.Array:
    levels = source.levels(arrays)
    return (_shares(levels) * _frequencies(levels, sr, freq, source)).sum(-2, keepdims=True)


def _bandwidth(
    arrays: Arrays,
    sr: jax.Array,
    freq: jax.Array | None,
    centroid: jax.Array | None,
    *,
    source: Source,
    is_normalized: bool,
    p: float,
) -> jax.Array:
    levels = source.levels(arrays)
    shares, hertz = _shares(levels), _frequencies(levels, sr, freq, source)
    if centroid is None:
        centroid = (shares * hertz).sum(-2, keepdims=True)
    # In hertz, a high power of the distances would overflow.
    unit = peak_or_one(hertz, (-2,))
    distances = abs(hertz - _with_rank_of(levels, "centroid", centroid)) / unit
    terms = (shares if is_normalized else levels) * raised(distances, p)
    return raised(terms.sum(-2, keepdims=True), 1 / p) * unit


def _rolloff(
    arrays: Arrays, sr: jax.Array, freq: jax.Array | None, part: jax.Array, *, source: Source
) -> jax.Array:
    levels = lax.stop_gradient(source.levels(arrays))
    sums = lax.cumsum(levels, levels.ndim - 2)
    goal = part.astype(sums.dtype) * sums[..., -1:, :]
    reached = jnp.where(sums >= goal, _frequencies(levels, sr, freq, source), np.inf)
    return jnp.where(jnp.isnan(goal), goal, reached.min(-2, keepdims=True))


def _flatness(arrays: Arrays, amin: jax.Array, *, source: Source, power: float) -> jax.Array:
    levels = source.levels(arrays)
    floor = jnp.maximum(amin.astype(levels.dtype) ** (1 / power), jnp.finfo(levels.dtype).tiny)
    levels = jnp.maximum(levels, floor)
    levels = in_units_of(levels, levels.max(-2, keepdims=True))
    geometric = jnp.exp(power * jnp.log(levels).mean(-2, keepdims=True))
    return geometric / (levels**power).mean(-2, keepdims=True)

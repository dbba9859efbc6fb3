"""The frequencies of FFT bins and of the mel scale, and the filters that join the two."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike

from jfft._core.arguments import positive_scalar, real_scalar, static_flag, static_length
from jfft._core.arrays import ArrayLike
from jfft._core.dtypes import optional_dtype, to_real
from jfft._core.parameters import real_parameter
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.formulas import evaluate
from jfft._ops.mel import evenly_spaced, filter_bank, to_hertz, to_mels


@public
def mel_filters(
    *,
    sr: ArrayLike,
    n_fft: int,
    n_mels: int = 128,
    fmin: ArrayLike = 0.0,
    fmax: ArrayLike | None = None,
    htk: bool = False,
    norm: str | float | None = "slaney",
    dtype: DTypeLike = np.float32,
) -> jax.Array:
    """Make the matrix that turns FFT bins into mel bands, as `librosa.filters.mel`.

    A filter that covers no bin is all zero, and gets a warning unless a frequency is traced.

    Args:
        sr: The sampling rate, in hertz. Differentiable.
        n_fft: The length of the FFT.
        n_mels: The number of mel bands.
        fmin: The frequency at which the first filter starts, in hertz. Differentiable.
        fmax: The frequency at which the last filter ends, in hertz. None means `sr / 2`.
            Differentiable.
        htk: Whether to use HTK's mel scale. Otherwise it is Slaney's.
        norm: How to scale each triangular filter: "slaney" for an area of 1 in hertz, a number p
            for a p-norm of 1, or None for a peak of 1.
        dtype: The real dtype of the result.

    Returns:
        An array of shape (n_mels, 1 + n_fft // 2), with one triangular filter in each row.

    Examples:
        >>> jfft.audio.mel_filters(sr=16000, n_fft=400, n_mels=80).shape
        (80, 201)
    """
    filters = filter_bank(sr, n_fft, n_mels, fmin, fmax, htk, norm)
    return jnp.array(filters, optional_dtype(dtype, np.floating))


@public
def fft_frequencies(*, sr: ArrayLike = 22050, n_fft: int = 2048) -> jax.Array:
    """Compute the frequency of each bin of `stft`, as `librosa.fft_frequencies`.

    Args:
        sr: The sampling rate, in hertz. Differentiable.
        n_fft: The length of the FFT.

    Returns:
        The frequencies in hertz, of shape (1 + n_fft // 2,).

    Examples:
        >>> jfft.audio.fft_frequencies(sr=16000, n_fft=4).tolist()
        [0.0, 4000.0, 8000.0]
    """
    return evaluate(
        rfft_frequencies, positive_scalar("sr", sr), n_fft=static_length("n_fft", n_fft)
    )


@public
def mel_frequencies(
    n_mels: int = 128, *, fmin: ArrayLike = 0.0, fmax: ArrayLike = 11025.0, htk: bool = False
) -> jax.Array:
    """Compute frequencies that are evenly spaced in mels, as `librosa.mel_frequencies`.

    The peaks of n mel filters are `mel_frequencies(n + 2, ...)[1:-1]`.

    Args:
        n_mels: The number of frequencies.
        fmin: The first frequency, in hertz. Differentiable.
        fmax: The last frequency, in hertz. Differentiable.
        htk: Whether to use HTK's mel scale. Otherwise it is Slaney's.

    Returns:
        The frequencies in hertz, of shape (n_mels,).

    Examples:
        >>> jfft.audio.mel_frequencies(4, fmax=8000).round().tolist()
        [0.0, 1006.0, 2836.0, 8000.0]
    """
    ends = real_scalar("fmin", fmin), real_scalar("fmax", fmax)
    count = static_length("n_mels", n_mels)
    return evaluate(evenly_spaced, *ends, count=count, htk=static_flag("htk", htk))


@public
def hz_to_mel(frequencies: ArrayLike, *, htk: bool = False) -> jax.Array:
    """Convert hertz to mels, as `librosa.hz_to_mel`.

    Args:
        frequencies: A real array of frequencies, in hertz. Differentiable.
        htk: Whether to use HTK's mel scale. Otherwise it is Slaney's.

    Returns:
        The mels, with the shape of `frequencies`.

    Examples:
        >>> jfft.audio.hz_to_mel([1000, 6400]).round().tolist()
        [15.0, 42.0]
    """
    frequencies = real_parameter("frequencies", frequencies)
    return run(_convert, frequencies, formula=to_mels, htk=static_flag("htk", htk))


@public
def mel_to_hz(mels: ArrayLike, *, htk: bool = False) -> jax.Array:
    """Convert mels to hertz, as `librosa.mel_to_hz`.

    Args:
        mels: A real array of mels. Differentiable.
        htk: Whether to use HTK's mel scale. Otherwise it is Slaney's.

    Returns:
        The frequencies in hertz, with the shape of `mels`.

    Examples:
        >>> jfft.audio.mel_to_hz([15, 42]).round().tolist()
        [1000.0, 6400.0]
    """
    return run(
        _convert, real_parameter("mels", mels), formula=to_hertz, htk=static_flag("htk", htk)
    )


def rfft_frequencies(numpy: Any, sr: Any, *, n_fft: int) -> Any:
    return numpy.arange(n_fft // 2 + 1, dtype=sr.dtype) * (sr / n_fft)


def _convert(values: jax.Array, *, formula: Any, htk: bool) -> jax.Array:
    return formula(jnp, to_real("the argument", values), htk)

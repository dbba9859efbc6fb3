"""The short-time Fourier transform in the convention of librosa and PyTorch."""

from __future__ import annotations

import jax
import numpy as np
from jax.typing import DTypeLike

from jfft._core.arrays import ArrayLike, Out, as_signal, shape_of
from jfft._core.dtypes import optional_dtype, to_real
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.short_time.grid import Grid, WindowOrFunction, grid_of_spectra
from jfft._ops.short_time.inversion import invert
from jfft._ops.signals import signal_last, spectra_last
from jfft.audio._lengths import analyze_each, as_lengths


@public
def stft(
    y: ArrayLike,
    *,
    n_fft: int = 2048,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: WindowOrFunction = "hann",
    center: bool = True,
    dtype: DTypeLike | None = None,
    pad_mode: str = "constant",
    lengths: ArrayLike | None = None,
    out: Out = None,
) -> jax.Array:
    """Compute the unscaled short-time Fourier transform, as `librosa.stft`.

    A signal shorter than `n_fft` gets a warning, or an error if `center` is False.

    Args:
        y: A real signal, with time on the last axis. Differentiable.
        n_fft: The number of samples in a frame, which is the length of its FFT.
        hop_length: The number of samples from one frame to the next. None means `win_length // 4`.
        win_length: The length of the window, which is centred in the frame and padded with zeros.
            None means `n_fft`.
        window: A window name such as "hann", a tuple of a name and its parameters such as
            `("kaiser", 8)`, a number for the beta of a Kaiser window, a real array of length
            `win_length`, or a function that makes such an array from its length. A named window is
            periodic unless its name ends in "_symmetric". An array, or a shape parameter such as
            Kaiser's beta, may be traced. Differentiable.
        center: Whether frame t is centred on sample `t * hop_length`. Otherwise it starts there.
        dtype: The complex dtype of the result. None means the one with the precision of `y`.
        pad_mode: How to extend the signal past its ends if `center` is True. It is a mode of
            `jnp.pad`: "constant" for zeros, "reflect", "edge", "symmetric", "linear_ramp" or
            "wrap".
        lengths: The number of samples in each example of a padded batch, as integers with the
            shape of `y` less its last axis. Each example then has the frames that it would have
            alone, followed by zeros, and its padding is ignored. None means whole rows.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        A complex array of shape (..., 1 + n_fft // 2, frames). With `center` and an even `n_fft`, n
        samples give `1 + n // hop_length` frames. Without `center` they give
        `1 + (n - n_fft) // hop_length`.

    Examples:
        >>> jfft.audio.stft(jnp.zeros((2, 16000)), n_fft=400, hop_length=160).shape
        (2, 201, 101)
    """
    y = as_signal("y", y)
    grid = Grid.of(n_fft, hop_length, win_length, center, pad_mode)
    grid.check_signal("y", y)
    dtype = optional_dtype(dtype, np.complexfloating)
    operands = y, grid.window(window), as_lengths(lengths, shape_of(y))
    return run(_analyze, *operands, out=out, grid=grid, dtype=dtype)


@public
def istft(
    stft_matrix: ArrayLike,
    *,
    hop_length: int | None = None,
    win_length: int | None = None,
    n_fft: int | None = None,
    window: WindowOrFunction = "hann",
    center: bool = True,
    dtype: DTypeLike | None = None,
    length: int | None = None,
    out: Out = None,
) -> jax.Array:
    """Invert the short-time Fourier transform, as `librosa.istft`.

    The result is the signal whose `stft` is closest to the spectra in the least-squares sense. Pass
    the settings that they were made with. Samples that no frame's window covers come back as zeros,
    with a warning unless the window is traced.

    Args:
        stft_matrix: The spectra, of shape (..., bins, frames). Differentiable.
        hop_length: The number of samples from one frame to the next. None means `win_length // 4`.
        win_length: The length of the window, which is centred in the frame and padded with zeros.
            None means `n_fft`.
        n_fft: The number of samples in a frame, which is the length of its FFT. None means
            `2 * (bins - 1)`.
        window: A window name such as "hann", a tuple of a name and its parameters such as
            `("kaiser", 8)`, a number for the beta of a Kaiser window, a real array of length
            `win_length`, or a function that makes such an array from its length. A named window is
            periodic unless its name ends in "_symmetric". An array, or a shape parameter such as
            Kaiser's beta, may be traced. Differentiable.
        center: Whether frame t is centred on sample `t * hop_length`. Otherwise it starts there.
        dtype: The real dtype of the result. None means the one with the precision of the spectra.
        length: The number of samples in the result, which is cropped or padded with zeros to it.
            None means `(frames - 1) * hop_length + n_fft`, less `n_fft // 2` at each end if
            `center` is True.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        A real array of shape (..., length).

    Examples:
        >>> y = jnp.arange(61.0)
        >>> restored = jfft.audio.istft(jfft.audio.stft(y, n_fft=16), length=61)
        >>> bool(jnp.allclose(restored, y, atol=1e-4))
        True
    """
    spectra = as_signal("stft_matrix", stft_matrix)
    options = hop_length, win_length, center
    grid, length = grid_of_spectra("stft_matrix", spectra, n_fft, length, *options)
    window = grid.window(window)
    grid.check_invertible(window, spectra, length)
    dtype = optional_dtype(dtype, np.floating)
    return run(_invert, spectra, window, out=out, grid=grid, length=length, dtype=dtype)


def _analyze(
    y: jax.Array,
    window: jax.Array,
    lengths: jax.Array | None,
    *,
    grid: Grid,
    dtype: np.dtype | None,
) -> jax.Array:
    y = signal_last("y", to_real("y", y), -1)
    spectra = analyze_each(lambda stft, y: stft.spectra(y, window), grid, y, lengths)
    return spectra.astype(dtype or spectra.dtype)


def _invert(
    spectra: jax.Array, window: jax.Array, *, grid: Grid, length: int, dtype: np.dtype | None
) -> jax.Array:
    spectra = spectra_last("the spectrogram", spectra, (-2, -1))
    y = invert(grid.stft(length, spectra.shape[-1]), spectra, window)
    return y.astype(dtype or y.dtype)

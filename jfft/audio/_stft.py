"""The short-time Fourier transform in the convention of librosa and PyTorch."""

from __future__ import annotations

import jax
import numpy as np
from jax.typing import DTypeLike

from jfft._core.arrays import ArrayLike, Out, as_signal
from jfft._core.dtypes import optional_dtype, to_real
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.short_time.grid import Grid, WindowOrFunction, of_spectra
from jfft._ops.short_time.inversion import invert
from jfft._ops.signals import signal_last, spectra_last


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
    out: Out = None,
) -> jax.Array:
    """The unscaled spectra, of shape (..., 1 + n_fft // 2, frames), as `librosa.stft`.

    Args:
        y: a real signal, with time last. Differentiable.
        n_fft: the samples in a frame.
        hop_length: the samples from one frame to the next; by default `win_length // 4`.
        win_length: the length of the window, which is centred in the frame; by default `n_fft`.
        window: as for `jfft.signal.get_window`, an array, or a function of the length.
            Differentiable.
        center: whether frame t is centred on sample `t * hop_length`, and does not start there.
        dtype: a complex dtype for the result; by default that of `y`'s precision.
        pad_mode: how a centred signal goes on past its ends, as in `jnp.pad`: "constant",
            "reflect", "edge", "symmetric", "linear_ramp" or "wrap".
        out: a buffer for the result, as in `jfft.into`.

    Examples:
        >>> jfft.audio.stft(jnp.zeros((2, 16000)), n_fft=400, hop_length=160).shape
        (2, 201, 101)
    """
    y = as_signal("y", y)
    grid = Grid.of(n_fft, hop_length, win_length, center, pad_mode)
    grid.check_signal("y", y)
    dtype = optional_dtype(dtype, np.complexfloating)
    return run(_analyze, y, grid.window(window), out=out, grid=grid, dtype=dtype)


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
    """The signal whose `stft` is closest to the given spectra, as `librosa.istft`.

    The arguments not listed are those of `stft`. A window that loses samples gets a warning.

    Args:
        stft_matrix: spectra of shape (..., bins, frames). Differentiable.
        n_fft: by default the even length that gives that many bins.
        dtype: a real dtype for the result; by default that of the spectra's precision.
        length: of the result, which is cropped or padded with zeros to it.

    Examples:
        >>> y = jnp.arange(61.0)
        >>> restored = jfft.audio.istft(jfft.audio.stft(y, n_fft=16), length=61)
        >>> bool(jnp.allclose(restored, y, atol=1e-4))
        True
    """
    spectra = as_signal("stft_matrix", stft_matrix)
    options = hop_length, win_length, center
    grid, length = of_spectra("stft_matrix", spectra, n_fft, length, *options)
    window = grid.window(window)
    grid.check_invertible(window, spectra, length)
    dtype = optional_dtype(dtype, np.floating)
    return run(_invert, spectra, window, out=out, grid=grid, length=length, dtype=dtype)


def _analyze(y: jax.Array, window: jax.Array, *, grid: Grid, dtype: np.dtype | None) -> jax.Array:
    y = signal_last("y", to_real("y", y), -1)
    spectra = grid.stft(y.shape[-1]).spectra(y, window)
    return spectra.astype(dtype or spectra.dtype)


def _invert(
    spectra: jax.Array, window: jax.Array, *, grid: Grid, length: int, dtype: np.dtype | None
) -> jax.Array:
    spectra = spectra_last("the spectrogram", spectra, (-2, -1))
    y = invert(grid.stft(length, spectra.shape[-1]), spectra, window)
    return y.astype(dtype or y.dtype)

"""Checks of the arguments that SciPy's short-time transforms and spectra have in common."""

from typing import Any

import jax
import jax.numpy as jnp

from jfft._core.arguments import int_if_whole, static_int, static_length
from jfft._core.dtypes import to_real
from jfft._core.errors import value_error, warn
from jfft._ops.short_time.detrending import Detrend, as_trend
from jfft._ops.short_time.stft import Stft
from jfft._ops.signals import to_weights
from jfft._ops.windows import Window, as_window, is_named, window_values
from jfft._primitives.short_time.transform import Framing, ShortTime

_DEFAULT_SIZE = 256


def choose_window(window: Window, nperseg: int | None, length: int) -> Any:
    """Return the window's values. A named window is shortened to fit a shorter signal."""
    if nperseg is None:
        nperseg = _DEFAULT_SIZE if is_named(window) else window_values(window).shape[0]
    size = static_length("nperseg", int_if_whole(nperseg))
    if size > length and is_named(window):
        warn(f"nperseg is {size}, but the signal has {length} samples. Using {length}.")
        size = length
    array = as_window(window, size, "nperseg")
    if size > length:
        raise value_error(
            f"window has length {size}, but the signal has {length} samples. "
            f"Pass a shorter window, or pad the signal."
        )
    return array


def hop_of(size: int, noverlap: int) -> int:
    """Check `noverlap`, and return the number of samples from one frame to the next."""
    noverlap = static_int("noverlap", int_if_whole(noverlap))
    if noverlap >= size:
        raise value_error(
            f"noverlap is {noverlap}, but nperseg is {size}. Pass a smaller noverlap."
        )
    return size - noverlap


def fft_length(name: str, n: int | None, size: int) -> int:
    """Check the length `n` of the FFT of a frame of `size` samples. None means `size`."""
    n = size if n is None else static_int(name, int_if_whole(n))
    if n < size:
        raise value_error(f"{name} is {n}, but the window has length {size}. Pass at least {size}.")
    return n


def stft_of(framing: Framing, nfft: int | None, detrend: Detrend, is_onesided: bool) -> Stft:
    """Check `nfft` and `detrend`, and return the transform of the frames in `framing`."""
    terms, detrender = as_trend("detrend", detrend)
    core = ShortTime(framing, fft_length("nfft", nfft, framing.size), trend_terms=terms)
    return Stft(core, is_onesided, detrender=detrender)


def scaled_window(window: jax.Array, fs: jax.Array, x: jax.Array, is_density: bool) -> jax.Array:
    """Scale the window for amplitudes or for a spectral density, in the precision of x."""
    window, fs = to_weights("window", window, x), to_real("fs", fs, like=x)
    return window / (jnp.sqrt(fs * (window**2).sum()) if is_density else jnp.abs(window.sum()))

"""The arguments that `stft`, `spectrogram` and `welch` have in common."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp

from jfft._core.arguments import int_if_whole, static_int, static_length
from jfft._core.dtypes import to_real
from jfft._core.errors import value_error, warn
from jfft._ops.short_time.analysis import analyze, as_trend
from jfft._ops.short_time.detrending import Detrender, run_with_detrender
from jfft._ops.windows import Window, as_window, is_named, window_values
from jfft._primitives.polar import radius_of
from jfft._primitives.short_time import Framing, ShortTime
from jfft._primitives.spectrogram import Spectrogram, weigh_interior
from jfft._sharded.gather import gather_axes

_DEFAULT_SIZE = 256


def choose_window(window: Window, nperseg: int | None, length: int) -> Any:
    """The window for a signal of that length. One that is named shrinks to fit."""
    if nperseg is None:
        nperseg = _DEFAULT_SIZE if is_named(window) else window_values(window).shape[0]
    size = static_length("nperseg", int_if_whole(nperseg))
    if size > length and is_named(window):
        message = f"nperseg is {size}, but the signal has {length} samples. Using {length}."
        warn(message)
        size = length
    array = as_window(window, size, "nperseg")
    if size > length:
        raise value_error(
            f"window has length {size}, but the signal has {length} samples. "
            f"Pass a shorter window, or pad the signal."
        )
    return array


def hop_of(size: int, noverlap: int) -> int:
    noverlap = static_int("noverlap", int_if_whole(noverlap))
    if noverlap >= size:
        raise value_error(
            f"noverlap is {noverlap}, but nperseg is {size}. Pass a smaller noverlap."
        )
    return size - noverlap


def fft_length(name: str, n: int | None, size: int) -> int:
    n = size if n is None else static_int(name, int_if_whole(n))
    if n < size:
        raise value_error(f"{name} is {n}, but the window has length {size}. Pass at least {size}.")
    return n


def divisor(window: jax.Array, fs: jax.Array, is_density: bool) -> jax.Array:
    """What an amplitude is divided by, for a spectrum or for a spectral density."""
    return jnp.sqrt(fs * (window**2).sum()) if is_density else jnp.abs(window.sum())


class Segments(NamedTuple):
    """Everything static about an analysis."""

    transform: ShortTime
    detrender: Detrender | None
    is_onesided: bool
    is_density: bool

    @classmethod
    def of(
        cls,
        framing: Framing,
        nfft: int | None,
        detrend: Any,
        is_onesided: bool,
        is_density: bool,
    ) -> Self:
        terms, detrender = as_trend("detrend", detrend)
        n = fft_length("nfft", nfft, framing.size)
        return cls(ShortTime(framing, n, trend_terms=terms), detrender, is_onesided, is_density)

    @property
    def is_fused(self) -> bool:
        """Whether levels can be found with no complex spectrogram in between."""
        return self.is_onesided and self.detrender is None

    def run(self, function: Callable[..., Any], *operands: Any, **options: Hashable) -> Any:
        """Like `run`, for a function that takes these segments as an option."""
        options |= {"analysis": function, "segments": self._replace(detrender=None)}
        return run_with_detrender(_apply, *operands, detrender=self.detrender, **options)

    def scaled(self, x: jax.Array, window: jax.Array, fs: jax.Array) -> jax.Array:
        """The window with the scaling in it, in the precision of x."""
        window = to_real("window", gather_axes(window, [0]), like=x)
        fs = to_real("fs", fs, like=x)
        return window / divisor(window, fs, self.is_density)

    def spectra(self, x: jax.Array, window: jax.Array) -> jax.Array:
        return analyze(
            self.transform, x, window, is_onesided=self.is_onesided, detrender=self.detrender
        )

    def fold(self, power: jax.Array) -> jax.Array:
        """A one-sided power also counts that of the negative frequencies."""
        return weigh_interior(power, self.transform.n, 2) if self.is_onesided else power

    def levels(self, x: jax.Array, window: jax.Array, exponent: int) -> jax.Array:
        """The magnitudes or the folded powers of each frame."""
        if self.is_fused:
            gain = 2 if exponent == 2 else 1
            return Spectrogram(self.transform, exponent, gain)(x, window)
        spectra = self.spectra(x, window)
        return self.fold(spectra.real**2 + spectra.imag**2) if exponent == 2 else radius_of(spectra)


def _apply(
    *operands: jax.Array,
    analysis: Callable[..., Any],
    segments: Segments,
    detrender: Detrender | None,
    **options: Any,
) -> Any:
    return analysis(*operands, segments=segments._replace(detrender=detrender), **options)

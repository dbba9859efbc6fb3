"""The short-time transform that all three conventions run, once they have placed their frames."""

import dataclasses
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import jax

from jfft._core.dtypes import to_complex, to_precision
from jfft._ops.padding import extend
from jfft._ops.short_time.detrending import Detrender, run_with_detrender
from jfft._ops.signals import to_weights
from jfft._primitives.fourier.dft import Kind
from jfft._primitives.polar import radius_of
from jfft._primitives.short_time.distance import Distance, Signal, Sums
from jfft._primitives.short_time.spectrogram import Spectrogram, apply_filters, weigh_interior
from jfft._primitives.short_time.transform import Framing, ShortTime, windowed


class Stft(NamedTuple):
    """Everything static about a short-time transform.

    Signals have shape (..., length) and spectra (..., bins, frames), as `signal_last` and
    `spectra_last` return them. A window is converted to their precision.
    """

    core: ShortTime
    is_onesided: bool = True
    padding: str = "constant"  # The mode of `extend`, for frames that reach past the ends.
    margin: int | None = None  # If set, the padding has this width, and zeros lie beyond it.
    detrender: Detrender | None = None

    @property
    def framing(self) -> Framing:
        return self.core.framing

    @property
    def bins(self) -> int:
        return self.core.n // 2 + 1 if self.is_onesided else self.core.n

    @property
    def is_fused(self) -> bool:
        """Whether one primitive goes from the signal to its spectra, with no frames in memory."""
        return self.is_onesided and self.detrender is None

    def run(self, program: Callable[..., Any], *operands: Any, **options: Hashable) -> Any:
        """Like `run`, for a program that takes this transform as its option `stft`."""
        options |= {"inner": program, "stft": self._replace(detrender=None)}
        return run_with_detrender(_with_detrender, *operands, detrender=self.detrender, **options)

    def spectra(self, x: jax.Array, window: jax.Array) -> jax.Array:
        """Return the complex spectrum of each frame."""
        (core, x), window = self.padded(x), to_weights("window", window, x)
        if self.is_fused:
            return core.analyze(x, window)
        frames = core.segments(x)
        if self.detrender is not None:
            frames = to_precision(self.detrender(frames), x)
        if self.is_onesided:
            return core.spectra_of(windowed(frames, window))
        return core.spectra_of(windowed(to_complex(frames), window), Kind.COMPLEX)

    def levels(
        self, x: jax.Array, window: jax.Array, *filters: jax.Array, exponent: int, gain: int = 1
    ) -> jax.Array:
        """Return the magnitudes for an exponent of 1, or the powers for 2.

        The bins that stand for two frequencies are multiplied by `gain`. Filters of shape
        (bands, bins) then combine the bins, if they are given.
        """
        if self.is_fused:
            (core, x), window = self.padded(x), to_weights("window", window, x)
            return Spectrogram(core, exponent, gain)(x, window, *filters)
        spectra = self.spectra(x, window)
        levels = spectra.real**2 + spectra.imag**2 if exponent == 2 else radius_of(spectra)
        levels = self.weigh_interior(levels, gain)
        return apply_filters(levels, *filters) if filters else levels

    def compare(
        self,
        prediction: Signal,
        target: Signal,
        window: jax.Array,
        eps: jax.Array,
        frames: jax.Array,
        needs_absolute: bool,
    ) -> Sums:
        """Return the sums that compare two signals' magnitudes. The transform has to be fused."""
        window = to_weights("window", window, prediction.samples)
        is_one_image = self.margin is None and max(self.framing.margins) < self.framing.length
        if self.padding == "reflect" and is_one_image:
            return Distance(self.core, True, needs_absolute)(
                prediction, target, window, eps, frames
            )
        (core, x), (_, y) = self.padded(prediction.samples), self.padded(target.samples)
        signals = Signal(x, prediction.gain), Signal(y, target.gain)
        return Distance(core, False, needs_absolute)(*signals, window, eps, frames)

    def weigh_interior(self, spectra: jax.Array, gain: float) -> jax.Array:
        """Scale the bins that stand for two frequencies. A two-sided spectrum has none."""
        return weigh_interior(spectra, self.core.n, gain) if self.is_onesided else spectra

    def synthesize(self, spectra: jax.Array, window: jax.Array) -> jax.Array:
        """Return the inverse DFT of each frame, times the window, overlapped and added."""
        weight = 2 if self.is_onesided else 1
        inverse = dataclasses.replace(self.core, sign=+1, interior_weight=weight)
        window = to_weights("window", window, spectra) / inverse.n
        if self.is_onesided:
            return inverse.synthesize(spectra, window)
        return inverse.framing.add(windowed(inverse.segments_of(spectra, Kind.COMPLEX), window))

    def padded(self, x: jax.Array) -> tuple[ShortTime, jax.Array]:
        """Extend the signal, and move the frames with it. The primitive supplies zeros itself."""
        if self.padding == "constant":
            return self.core, x
        before, after = self.framing.margins if self.margin is None else [self.margin] * 2
        return self.core.after_padding(before, after), extend(x, before, after, self.padding)


def _with_detrender(
    *operands: Any,
    inner: Callable[..., Any],
    stft: Stft,
    detrender: Detrender | None,
    **options: Any,
) -> Any:
    return inner(*operands, stft=stft._replace(detrender=detrender), **options)

"""Low-pass filters for changes of rate, by the window method."""

import functools
import math
from typing import Any, NamedTuple, Self

import jax
import numpy as np

from jfft._core.arrays import as_signal, shape_of
from jfft._core.dtypes import precision_of
from jfft._core.errors import value_error
from jfft._ops.formulas import evaluate
from jfft._ops.windows import is_named, named_window

# For audio, the passband ends at this fraction of the lower Nyquist frequency, and the stopband
# starts at 1.
_AUDIO_PASSBAND = 0.9
_AUDIO_ATTENUATION_DB = 106  # The aim is 100 dB, but Kaiser's formulas can miss by a few decibels.


class Kaiser(NamedTuple):
    """A low-pass filter: a sinc under a Kaiser window that reaches `half` samples to each side."""

    half: int
    cutoff: float  # As a fraction of the Nyquist frequency.
    beta: float

    @classmethod
    def for_audio(cls, rate: float) -> Self:
        """Design the filter that rejects everything above `1 / rate` of the Nyquist frequency."""
        return cls.between(_AUDIO_PASSBAND / rate, 1 / rate)

    @classmethod
    def between(cls, passband: float, stopband: float) -> Self:
        """Design a filter by Kaiser's formulas, for edges that are fractions of Nyquist."""
        order = (_AUDIO_ATTENUATION_DB - 7.95) / (2.285 * math.pi * (stopband - passband))
        beta = 0.1102 * (_AUDIO_ATTENUATION_DB - 8.7)
        return cls(math.ceil(order / 2), (passband + stopband) / 2, beta)

    @property
    def taps(self) -> np.ndarray:
        return windowed_lowpass(2 * self.half + 1, self.cutoff, ("kaiser", self.beta))

    def at(self, times: np.ndarray) -> np.ndarray:
        """Evaluate the impulse response at any times within `half` samples of its centre."""
        window = np.i0(self.beta * np.sqrt(1 - (times / self.half) ** 2)) / np.i0(self.beta)
        return self.cutoff * np.sinc(self.cutoff * times) * window


def audio_lowpass(rate: int) -> np.ndarray:
    """Return the taps that resample audio, where `rate` is the larger of the two factors."""
    return Kaiser.for_audio(rate).taps if rate > 1 else np.ones(1)


def windowed_sinc(
    numpy: Any, cutoff: Any, fs: Any, window: Any, *, passes_zero: bool, is_scaled: bool
) -> Any:
    """Return the taps of `firwin`. Any axes of `cutoff` before its last are a batch."""
    edges = 2 * numpy.atleast_1d(cutoff)[..., None] / fs
    count = edges.shape[-2]
    times = numpy.arange(len(window), dtype=window.dtype) - (len(window) - 1) / 2
    # Each edge adds the low-pass that ends there, or takes it away.
    signs = numpy.asarray((-1) ** (np.arange(count) + (not passes_zero)), window.dtype)
    taps = (signs[:, None] * edges * numpy.sinc(edges * times)).sum(-2)
    if passes_zero == (count % 2 == 0):
        taps = taps + (times == 0)
    taps = taps * window
    if not is_scaled:
        return taps
    middle = 0 if passes_zero else 1 if count == 1 else edges[..., :2, :].mean(-2)
    return taps / (taps * numpy.cos(np.pi * middle * times)).sum(-1, keepdims=True)


def as_taps(name: str, taps: Any) -> Any:
    array = as_signal(name, taps)
    if len(shape := shape_of(array)) != 1 or 0 in shape:
        raise value_error(f"{name} has shape {shape}. Pass taps along one axis.")
    return array


def lowpass(window: Any, up: int, down: int) -> Any:
    """Return the taps of `resample_poly`, with a gain of 1. An array as `window` is those taps."""
    if up == down:
        return np.ones(1)
    if not is_named(window):
        return as_taps("window", window)
    rate = max(up, down)
    if all(isinstance(part, str | int | float) for part in jax.tree.leaves(window)):
        return windowed_lowpass(20 * rate + 1, 1 / rate, _frozen(window))
    values = named_window(window, 20 * rate + 1, is_periodic=False)
    return evaluate(windowed_sinc, 1 / rate, 2.0, values, passes_zero=True, is_scaled=True)


def _frozen(window: Any) -> Any:
    return tuple(map(_frozen, window)) if isinstance(window, list | tuple) else window


def windowed_lowpass(taps: int, cutoff: float, window: Any) -> np.ndarray:
    """Return the taps of `firwin`, for a cut-off that is a fraction of the Nyquist frequency.

    The window is a concrete, hashable name. The taps are on the host, in JAX's default float.
    """
    return _cached_lowpass(taps, cutoff, window, precision_of(1.0))


@functools.lru_cache(maxsize=8)
def _cached_lowpass(taps: int, cutoff: float, window: Any, precision: Any) -> np.ndarray:
    weights = named_window(window, taps, is_periodic=False).astype(float)
    values = windowed_sinc(np, cutoff, 2.0, weights, passes_zero=True, is_scaled=True)
    values = values.astype(precision)
    values.flags.writeable = False
    return values

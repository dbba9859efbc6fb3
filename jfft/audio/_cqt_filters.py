"""The filters of a constant-Q transform, and the rate at which each octave is computed.

Both are librosa's, so that the values and phases are too. A filter is a windowed complex tone, less
its negative frequencies and the weakest part of its spectrum. An octave at half the rate has the
same filters as the one above it, so most transforms need only one or two banks.
"""

import functools
import math
from typing import Any, NamedTuple, Self

import jax
import numpy as np

from jfft._core.arguments import static_flag, static_float, static_length, static_positive
from jfft._core.arrays import as_array
from jfft._core.errors import type_error, value_error
from jfft._ops.windows import checked_name, named_window, traced_among

C1_HZ = 440 * 2 ** (-45 / 12)

_WINDOW_POINTS = 4096  # Windows of any length are interpolated from one of this length.
_MOST_TRACED_TUNING = 1


class Octave(NamedTuple):
    halvings: int  # How many times the rate has been halved.
    bank: int  # Its filters are those of the top octave at the full rate, this many octaves down.
    rows: int  # Its number of bins. The lowest octave may be incomplete.


class Design(NamedTuple):
    """The static settings of the filters. `tuned` applies a concrete tuning to them."""

    lowest: float  # In cycles per sample.
    bins: int
    bins_per_octave: int
    q: float  # The number of cycles in a filter.
    window: Any
    norm: float | None
    sparsity: float
    is_scaled: bool

    @classmethod
    def of(
        cls,
        sr: float,
        fmin: float | None,
        n_bins: int,
        bins_per_octave: int,
        filter_scale: float = 1,
        window: Any = "hann",
        norm: float | None = 1,
        sparsity: float = 0.01,
        scale: bool = True,
    ) -> Self:
        steps = static_length("bins_per_octave", bins_per_octave)
        if not 0 <= (sparsity := static_float("sparsity", sparsity)) < 1:
            raise value_error(f"sparsity is {sparsity}. Pass a fraction from 0 to below 1.")
        if traced_among(checked_name(window)):
            raise type_error("window has a traced parameter. Pass a concrete one.")
        window = _as_hashable(window)
        _window_table(window)  # This checks the window.
        return cls(
            static_positive("fmin", C1_HZ if fmin is None else fmin) / static_positive("sr", sr),
            static_length("n_bins", n_bins),
            steps,
            static_positive("filter_scale", filter_scale) / math.tanh(math.log(2) / steps),
            window,
            None if norm is None else static_positive("norm", norm),
            sparsity,
            static_flag("scale", scale),
        )

    def tuned(self, tuning: float) -> Self:
        return self._replace(lowest=self.lowest * 2 ** (tuning / self.bins_per_octave))

    @property
    def highest(self) -> float:
        return self.lowest * 2 ** ((self.bins - 1) / self.bins_per_octave)

    @property
    def reach(self) -> float:
        """The top of the highest filter's band, in cycles per sample."""
        table = _window_table(self.window)
        return self.highest * (1 + np.mean(table**2) / np.mean(table) ** 2 / (2 * self.q))

    def octaves(self, hop: int) -> tuple[Octave, ...]:
        """List the octaves from the top. The rate is halved only while the hop stays whole."""
        count, most = -(-self.bins // self.bins_per_octave), (hop & -hop).bit_length() - 1
        halvings = max(min(math.ceil(math.log2(0.5 / self.reach)) - 2, most - count + 1), 0)
        found = []
        for index in range(count):
            top = self.highest / 2**index
            if index and halvings < most and top * 2**halvings <= 1 / 5:
                halvings += 1
            rows = min(self.bins - index * self.bins_per_octave, self.bins_per_octave)
            found.append(Octave(halvings, index - halvings, rows))
        return tuple(found)

    def bank(self, numpy: Any, octaves_down: int, tuning: Any = None) -> Any:
        """Return one octave's filters as (taps, 2, rows), with the real and imaginary parts apart.

        A tuning is given only if it is traced. The result is NaN if it is too large for the taps.
        """
        steps = np.arange(1 - min(self.bins, self.bins_per_octave), 1) / self.bins_per_octave
        frequencies = self.highest * 2.0 ** (steps[:, None] - octaves_down)
        longest = self.q / frequencies.min()
        if tuning is not None:
            longest *= 2 ** (_MOST_TRACED_TUNING / self.bins_per_octave)
            tuning = numpy.where(abs(tuning) <= _MOST_TRACED_TUNING, tuning, np.nan)
            frequencies = frequencies.astype(tuning.dtype) * 2 ** (tuning / self.bins_per_octave)
        n, lengths = max(2 ** math.ceil(math.log2(longest)), 2), self.q / frequencies

        times = numpy.arange(-n // 2, n // 2, dtype=lengths.dtype)
        before, after = numpy.ceil(lengths / 2), numpy.floor(lengths / 2)
        table = _window_table(self.window).astype(lengths.dtype)
        places = (times + before) / (before + after)
        windows = numpy.interp(places, np.linspace(0, 1, len(table), dtype=table.dtype), table)
        windows = numpy.where((places >= 0) & (times < after), windows, 0)
        if self.norm is not None:
            windows = windows / numpy.linalg.norm(windows, self.norm, -1, keepdims=True)
        gains = lengths ** (0.5 if self.is_scaled else 1) / n
        tones = gains * windows * numpy.exp(2j * np.pi * frequencies * times)
        filters = numpy.fft.fft(self._sparse(numpy, numpy.fft.fft(tones)[:, : n // 2 + 1]), n)
        return numpy.stack([filters.real.T, filters.imag.T], 1)

    def _sparse(self, numpy: Any, spectra: Any) -> Any:
        """Clear the weakest bins of each row, up to `sparsity` of the sum of its magnitudes."""
        magnitudes = abs(spectra)
        rising = numpy.sort(magnitudes)
        sums = rising.cumsum(-1)
        is_kept = sums >= self.sparsity * sums[:, -1:]
        least = numpy.where(is_kept, rising, np.inf).min(-1, keepdims=True)
        return numpy.where(magnitudes < least, 0, spectra)


@functools.lru_cache(maxsize=32)
def concrete_bank(design: Design, octaves_down: int, dtype: np.dtype) -> np.ndarray:
    bank = design.bank(np, octaves_down).astype(dtype)
    bank.flags.writeable = False
    return bank


def _as_hashable(window: Any) -> Any:
    """Turn the arrays and lists among a window's parameters into numbers and tuples."""
    if isinstance(window, jax.Array | np.ndarray):
        window = as_array("window", window).tolist()
    return tuple(map(_as_hashable, window)) if isinstance(window, tuple | list) else window


@functools.lru_cache(maxsize=8)
def _window_table(window: Any) -> np.ndarray:
    with jax.enable_x64(True):
        table, short = (named_window(window, n + 1, False) for n in (_WINDOW_POINTS, 256))
    if not np.allclose(table[:: _WINDOW_POINTS // 256], short, atol=0.01):
        raise value_error(
            f"window is {window!r}, whose shape depends on its length. Pass one that stretches, "
            f'such as "hann" or ("kaiser", 8).'
        )
    return table

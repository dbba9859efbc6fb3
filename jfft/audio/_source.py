"""The input of a feature: a signal with the settings of its frames, or else a spectrogram."""

from typing import Any, NamedTuple, Self

import jax

from jfft._core.arguments import check_static
from jfft._core.arrays import as_signal
from jfft._core.axes import length_along
from jfft._core.dtypes import to_real
from jfft._core.errors import type_error, value_error
from jfft._core.host import concrete_or_none
from jfft._ops.short_time.grid import Grid, WindowOrFunction, check_bins_axis
from jfft._ops.signals import signal_last
from jfft._primitives.short_time.spectrogram import apply_filters
from jfft._sharded.gather import gather_axes

_DEFAULT_N_FFT = 2048

# A signal and its window, or a spectrogram and None.
Arrays = tuple[Any, Any]


class Source(NamedTuple):
    """The static part of a feature's input."""

    n_fft: int
    grid: Grid | None = None  # There is none for a spectrogram.

    @classmethod
    def of(
        cls,
        y: Any,
        S: Any,
        n_fft: int,
        hop_length: int | None,
        win_length: int | None,
        window: WindowOrFunction,
        center: bool,
        pad_mode: str,
    ) -> tuple[Self, Arrays]:
        check_has_input(y, S)
        if S is not None:
            S = as_levels("S", S)
            return cls(length_of_fft(S, n_fft)), (S, None)
        y, grid = as_signal("y", y), Grid.of(n_fft, hop_length, win_length, center, pad_mode)
        grid.check_signal("y", y)
        return cls(grid.n_fft, grid), (y, grid.window(window))

    def check_has_frequencies(self) -> None:
        """Check that the spacing of the bins is defined. One bin of S implies an n_fft of 0."""
        if self.n_fft == 0:
            raise value_error(
                "S has only one bin. Pass a spectrogram of shape (..., bins, frames)."
            )

    def levels(self, arrays: Arrays, *filters: jax.Array, exponent: int = 1) -> jax.Array:
        """Return the given spectrogram, or the signal's magnitudes or powers, times any filters."""
        data, window = arrays
        if self.grid is None:
            levels = whole_levels("S", data)
            return apply_filters(levels, filters[0].astype(levels.dtype)) if filters else levels
        y = signal_last("y", to_real("y", data), -1)
        weights = (bank.astype(y.dtype) for bank in filters)
        return self.grid.stft(y.shape[-1]).levels(y, window, *weights, exponent=exponent)


def check_has_input(y: Any, spectrogram: Any, name: str = "S") -> None:
    if y is None and spectrogram is None:
        raise type_error(f"y and {name} are both None. Pass a signal, or a spectrogram as {name}.")


def as_levels(name: str, value: Any) -> Any:
    """Check a spectrogram of magnitudes or powers."""
    levels = as_signal(name, value)
    length_along(name, levels, -2)
    check_not_decibels(name, levels)
    return levels


def check_not_decibels(name: str, levels: Any) -> None:
    values = concrete_or_none(levels)
    if values is not None and values.dtype.kind != "c" and (values < 0).any():
        raise value_error(f"{name} has negative values. Pass magnitudes or powers, not decibels.")


def length_of_fft(S: Any, n_fft: int | None) -> int:
    """Return `n_fft` if it gives as many bins as S has, or else the even length that does."""
    bins = length_along("S", S, -2)
    check_static("n_fft", n_fft)
    if n_fft is not None and n_fft != _DEFAULT_N_FFT:  # A default says nothing about S.
        check_bins_axis("S", S, n_fft)
    return n_fft if n_fft is not None and n_fft // 2 + 1 == bins else 2 * (bins - 1)


def whole_levels(name: str, levels: jax.Array) -> jax.Array:
    """Convert a spectrogram to real floats, with all its bins on each device."""
    return gather_axes(to_real(name, levels), [levels.ndim - 2])

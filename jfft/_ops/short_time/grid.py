"""librosa's arguments for a short-time transform, checked and turned into an `Stft`."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeAlias

from jfft._core.arguments import one_of, static_flag, static_length
from jfft._core.arrays import shape_of
from jfft._core.axes import length_along, resolve_axes, time_axis_hint
from jfft._core.errors import value_error, warn
from jfft._ops.short_time import inversion
from jfft._ops.short_time.stft import Stft
from jfft._ops.windows import Window, as_window
from jfft._primitives.short_time.transform import Framing, ShortTime

WindowOrFunction: TypeAlias = Window | Callable[[int], Any]

PAD_MODES = ("constant", "reflect", "edge", "symmetric", "linear_ramp", "wrap")


class Grid(NamedTuple):
    """Frames of `n_fft` samples, with the window in the middle of each."""

    n_fft: int
    hop: int
    size: int  # Of the window.
    is_centred: bool
    pad_mode: str = "constant"

    @classmethod
    def of(
        cls,
        n_fft: int,
        hop_length: int | None,
        win_length: int | None,
        center: bool,
        pad_mode: str = "constant",
    ) -> Self:
        n_fft = static_length("n_fft", n_fft)
        size = n_fft if win_length is None else win_length
        size = static_length("win_length", size)
        if size > n_fft:
            raise value_error(f"win_length is {size}, but n_fft is {n_fft}. Pass at most {n_fft}.")
        return cls(
            n_fft,
            static_length("hop_length", size // 4 if hop_length is None else hop_length),
            size,
            static_flag("center", center),
            one_of("pad_mode", pad_mode, PAD_MODES),
        )

    def window(self, window: WindowOrFunction) -> Any:
        window = window(self.size) if callable(window) else window
        return as_window(window, self.size, "win_length")

    @property
    def margin(self) -> int:
        return self.n_fft // 2 if self.is_centred else 0

    def frames_in(self, length: Any) -> Any:
        return (length + 2 * self.margin - self.n_fft) // self.hop + 1

    def length_of(self, frames: int) -> int:
        return (frames - 1) * self.hop + self.n_fft - 2 * self.margin

    def stft(self, length: int, frames: int | None = None) -> Stft:
        """Return the transform of that many samples, by default with all the frames that fit."""
        frames = self.frames_in(length) if frames is None else frames
        shift = (self.n_fft - self.size) // 2
        framing = Framing(length, self.size, self.hop, frames, shift - self.margin)
        # A ramp depends on its width, which in librosa is the margin even for a shorter window.
        margin = self.margin if self.pad_mode == "linear_ramp" else None
        return Stft(ShortTime(framing, self.n_fft, shift), padding=self.pad_mode, margin=margin)

    def check_signal(self, name: str, y: Any, size_name: str = "n_fft") -> None:
        length = length_along(name, y, -1)
        if length >= self.n_fft:
            return
        problem = f"{size_name} is {self.n_fft}, but {name} has {length} samples."
        hint = time_axis_hint(name, y)
        if not self.is_centred:
            raise value_error(f"{problem} Pass center=True, or a smaller {size_name}.{hint}")
        warn(f"{problem} Every frame holds padding.{hint}")

    def check_invertible(self, window: Any, spectra: Any, length: int) -> None:
        frames = spectra.shape[-1]
        # A length that these frames cannot have come from asks for zeros at the end.
        if self.frames_in(length) != frames:
            length = min(length, self.length_of(frames))
        remedy = "Use center=True, and a hop_length of at most a quarter of win_length."
        framing = self.stft(length, frames).framing
        inversion.check_invertible(window, framing, spectra, remedy)


def check_bins_axis(name: str, spectra: Any, n_fft: int) -> None:
    """Warn if a spectrogram has the bins of `n_fft` on its last axis, where the frames belong."""
    bins = n_fft // 2 + 1
    if spectra.shape[-1] == bins != spectra.shape[-2]:
        warn(
            f"{name} has shape {spectra.shape}, but the {bins} bins of n_fft={n_fft} belong on "
            f"axis -2 and the frames on axis -1. If they are the other way round, pass {name}.mT."
        )


def grid_of_spectra(
    name: str, spectra: Any, n_fft: int | None, length: int | None, *options: Any
) -> tuple[Grid, int]:
    """Return the grid and the signal's length, with defaults from the spectrogram's shape."""
    resolve_axes((-2, -1), shape_of(spectra))
    bins, frames = (length_along(name, spectra, axis) for axis in (-2, -1))
    grid = Grid.of(2 * (bins - 1) if n_fft is None else n_fft, *options)
    check_bins_axis(name, spectra, grid.n_fft)
    if length is None:
        return grid, grid.length_of(frames)
    return grid, static_length("length", length)

"""What the losses share: two signals of one shape, which are compared at several resolutions."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core.arguments import static_ints
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import broadcast_shapes, length_along, time_axis_hint
from jfft._core.dtypes import to_real
from jfft._core.errors import value_error, warn
from jfft._ops.short_time.grid import Grid
from jfft._ops.short_time.stft import Stft
from jfft._ops.signals import signal_last
from jfft.audio._lengths import after_extension, as_lengths, count_frames, extend_each


def as_grids(
    n_ffts: Sequence[int], hop_lengths: Sequence[int] | None, win_lengths: Sequence[int] | None
) -> tuple[Grid, ...]:
    """Check the resolutions. None stands for the defaults of `stft` at each of them."""
    sizes = static_ints("n_ffts", n_ffts)
    hops, windows = (
        (None,) * len(sizes) if value is None else static_ints(name, value)
        for name, value in [("hop_lengths", hop_lengths), ("win_lengths", win_lengths)]
    )
    if not len(sizes) == len(hops) == len(windows) > 0:
        raise value_error(
            f"n_ffts, hop_lengths and win_lengths are {sizes}, {hops}, {windows}. Pass the same "
            f"number of each, and at least one. None makes hops or windows follow from n_ffts."
        )
    if any(window and window > size for window, size in zip(windows, sizes, strict=True)):
        raise value_error(
            f"win_lengths is {windows}, but n_ffts is {sizes}. Pass windows no longer than "
            f"their FFTs, or win_lengths=None and hop_lengths=None to follow from n_ffts."
        )
    return tuple(
        Grid.of(*settings, center=True, pad_mode="reflect")
        for settings in zip(sizes, hops, windows, strict=True)
    )


def as_signals(
    prediction: ArrayLike, target: ArrayLike, lengths: ArrayLike | None, grids: Sequence[Grid]
) -> tuple[Any, Any, Any]:
    """Check the two signals and their lengths."""
    signals = {
        "prediction": as_signal("prediction", prediction),
        "target": as_signal("target", target),
    }
    counts = [length_along(name, x, -1) for name, x in signals.items()]
    if counts[0] != counts[1]:
        raise value_error(
            f"prediction has {counts[0]} samples, but target has {counts[1]}. "
            f"Crop or pad one of them."
        )
    _check_layout(signals, max(grid.margin for grid in grids))
    return (
        signals["prediction"],
        signals["target"],
        as_lengths(lengths, broadcast_shapes(**signals)),
    )


class Comparison(NamedTuple):
    """Two real signals of one rank and precision, inside a program."""

    prediction: jax.Array
    target: jax.Array
    length: int
    lengths: jax.Array | None = None
    margin: int = 0  # With lengths, the signals are extended once for all the resolutions.

    @classmethod
    def of(
        cls,
        prediction: jax.Array,
        target: jax.Array,
        lengths: jax.Array | None,
        grids: Sequence[Grid],
    ) -> Self:
        prediction = signal_last("prediction", to_real("prediction", prediction), -1)
        target = signal_last("target", to_real("target", target, like=prediction), -1)
        rank, length = max(prediction.ndim, target.ndim), target.shape[-1]
        prediction, target = (lax.broadcast_to_rank(y, rank) for y in (prediction, target))
        if lengths is None:
            return cls(prediction, target, length)
        margin = max(grid.margin for grid in grids)
        prediction, target = (
            extend_each(y, lengths, margin, "reflect") for y in (prediction, target)
        )
        return cls(prediction, target, length, lengths, margin)

    def stft(self, grid: Grid) -> Stft:
        stft = grid.stft(self.length)
        return stft if self.lengths is None else after_extension(stft, self.margin)

    def frames(self, grid: Grid) -> jax.Array:
        """Return how many frames each example has, with the rank of the batch."""
        lengths = jnp.asarray(self.length) if self.lengths is None else self.lengths
        return lax.broadcast_to_rank(count_frames(grid, lengths, self.length), self.target.ndim - 1)


def _check_layout(signals: dict[str, Any], margin: int) -> None:
    """Warn if time seems not to be the last axis, or if only one signal has a channel axis."""
    for name, x in signals.items():
        if x.shape[-1] <= margin and (hint := time_axis_hint(name, x)):
            warn(f"{name} has {x.shape[-1]} samples, so the frames are mostly padding.{hint}")
            return

    shape = broadcast_shapes(**signals)
    (short_name, short), (name, x) = sorted(signals.items(), key=lambda item: item[1].ndim)
    stretched = [axis for axis in range(x.ndim) if x.shape[axis] != shape[axis]]
    if short.ndim < x.ndim and stretched and any(n != 1 for n in x.shape[: -short.ndim]):
        warn(
            f"{name} has shape {x.shape} and {short_name} has shape {short.shape}, so axis "
            f"{stretched[0]} of {name} is broadcast, and each example is compared with every "
            f"other. Pass {name}.squeeze({stretched[0]}), or give both as many axes if that is "
            f"intended."
        )

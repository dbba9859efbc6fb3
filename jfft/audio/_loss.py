"""The multi-resolution STFT loss, which is used to train neural vocoders."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core.arguments import real_scalar, static_ints
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import broadcast_shapes, length_along
from jfft._core.dtypes import to_real
from jfft._core.errors import value_error, warn
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.short_time.grid import Grid, time_axis_hint
from jfft._ops.signals import signal_last
from jfft._primitives.distance import Signal
from jfft._primitives.scaling import finite_peak, safe_gain
from jfft._primitives.spectrogram import root
from jfft.audio._decibels import as_floor


@public
def multi_resolution_stft_loss(
    prediction: ArrayLike,
    target: ArrayLike,
    *,
    n_ffts: Sequence[int] = (1024, 2048, 512),
    hop_lengths: Sequence[int] = (120, 240, 50),
    win_lengths: Sequence[int] = (600, 1200, 240),
    convergence_weight: ArrayLike = 1.0,
    log_weight: ArrayLike = 1.0,
    eps: ArrayLike = 1e-7,
) -> jax.Array:
    """Compute the distance between two signals' magnitude spectrograms, at several resolutions.

    Let P and T be the magnitudes of `stft(..., pad_mode="reflect")` at one resolution. The loss is
    `convergence_weight * norm(T - P) / norm(T) + log_weight * mean(abs(log T - log P))`, averaged
    over the resolutions. Gradients are finite on silence and where the signals are equal.

    Shapes that suggest a mistake get a warning: time on another axis than the last, or a channel
    axis that only one signal has.

    Args:
        prediction: A real signal, with time on the last axis. Differentiable.
        target: A real signal of the same length. Its other axes broadcast with those of
            `prediction`. Differentiable.
        n_ffts: The length of the FFT at each resolution.
        hop_lengths: The number of samples from one frame to the next at each resolution.
        win_lengths: The length of the Hann window at each resolution.
        convergence_weight: The weight of the first term, the spectral convergence. Differentiable.
        log_weight: The weight of the second term, the distance of the logarithms. Differentiable.
        eps: The floor of each bin's power. A lower power is raised to it.

    Returns:
        One loss for each example: a real array in the precision of `prediction`, with the signals'
        broadcast shape without the time axis.

    Examples:
        >>> target = jax.random.normal(jax.random.key(0), (2, 8000))
        >>> jfft.audio.multi_resolution_stft_loss(target / 2, target)  # 1/2 + log 2
        Array([1.19..., 1.19...], dtype=float32)
    """
    settings = {"n_ffts": n_ffts, "hop_lengths": hop_lengths, "win_lengths": win_lengths}
    columns = [static_ints(name, value) for name, value in settings.items()]
    if len({*map(len, columns)}) > 1 or not columns[0]:
        raise value_error(
            f"n_ffts, hop_lengths and win_lengths are {', '.join(map(str, columns))}. "
            f"Pass the same number of each, and at least one."
        )
    signals = {"prediction": prediction, "target": target}
    signals = {name: as_signal(name, x) for name, x in signals.items()}
    lengths = [length_along(name, x, -1) for name, x in signals.items()]
    if lengths[0] != lengths[1]:
        raise value_error(
            f"prediction has {lengths[0]} samples, but target has {lengths[1]}. "
            f"Crop or pad one of them."
        )
    grids = tuple(
        Grid.of(n_fft, hop, size, center=True, pad_mode="reflect")
        for n_fft, hop, size in zip(*columns, strict=True)
    )
    _check_layout(signals, max(grid.margin for grid in grids))
    return run(
        _loss,
        *signals.values(),
        real_scalar("convergence_weight", convergence_weight),
        real_scalar("log_weight", log_weight),
        as_floor("eps", eps, signals["prediction"]),
        grids=grids,
    )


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


def _loss(
    prediction: jax.Array, target: jax.Array, *scalars: jax.Array, grids: tuple[Grid, ...]
) -> jax.Array:
    prediction = to_real("prediction", prediction)
    target = to_real("target", target, like=prediction)
    rank = len(broadcast_shapes(prediction=prediction, target=target))
    convergence_weight, log_weight, eps = (value.astype(prediction.dtype) for value in scalars)

    def with_gain(name: str, y: jax.Array) -> Signal:
        """Find the gain that keeps the signal's powers within range."""
        y = lax.broadcast_to_rank(signal_last(name, y, -1), rank)
        return Signal(y, safe_gain(jnp.maximum(finite_peak(y), jnp.sqrt(eps))))

    predicted, wanted = with_gain("prediction", prediction), with_gain("target", target)
    # The error has the gain of the louder signal, and the energy that of the target.
    error_scale = jnp.maximum(wanted.gain / predicted.gain, 1)[..., 0]

    def loss_at(grid: Grid) -> jax.Array:
        stft = grid.stft(prediction.shape[-1])
        sums = stft.compare(predicted, wanted, jnp.asarray(grid.window("hann")), eps)
        convergence = root(sums.squared_error) / jnp.sqrt(sums.energy) * error_scale
        distance = sums.log_distance / float(stft.bins * stft.framing.frames)
        return convergence_weight * convergence + log_weight * distance

    return jnp.stack([loss_at(grid) for grid in grids]).mean(0)

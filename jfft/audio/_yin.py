"""The YIN estimate of a fundamental frequency (de Cheveigné and Kawahara, 2002)."""

from __future__ import annotations

import dataclasses
import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import real_scalar, static_float, static_length, static_positive
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.dtypes import to_real
from jfft._core.errors import value_error, warn
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.short_time.grid import Grid
from jfft._ops.short_time.stft import Stft
from jfft._ops.signals import in_units_of, signal_last
from jfft._primitives.arrays import pad_last
from jfft._primitives.scaling import finite_peak, safe_gain
from jfft._transforms.cosine import dct
from jfft._transforms.lengths import next_fast_len


@public
def yin(
    y: ArrayLike,
    *,
    fmin: float,
    fmax: float,
    sr: float = 22050,
    frame_length: int = 2048,
    hop_length: int | None = None,
    trough_threshold: ArrayLike = 0.1,
    center: bool = True,
    pad_mode: str = "constant",
) -> jax.Array:
    """Estimate the fundamental frequency of each frame, as `librosa.yin`.

    The period is the first lag at which a frame nearly repeats, refined by a parabola. The
    derivative is that of the refinement. Every frame gets an estimate, voiced or not: a silent one
    gets the highest, with a gradient of zero.

    Args:
        y: A real signal, with time on the last axis. Differentiable.
        fmin: The lowest frequency to consider, in hertz. Two of its periods should fit in a frame.
        fmax: The highest frequency to consider, in hertz, at most `sr / 2`.
        sr: The sampling rate, in hertz.
        frame_length: The number of samples in a frame.
        hop_length: The number of samples from one frame to the next. None means
            `frame_length // 4`.
        trough_threshold: How small the normalised difference has to be for a repeat. If no lag
            reaches it, the best one is taken.
        center: Whether frame t is centred on sample `t * hop_length`. Otherwise it starts there.
        pad_mode: The mode of `jnp.pad` that extends the signal if `center` is True.

    Returns:
        The frequencies in hertz, of shape (..., frames) and in the precision of `y`.

    Examples:
        >>> tone = jnp.sin(2 * jnp.pi * 220 * jnp.arange(8000) / 22050)
        >>> jfft.audio.yin(tone, fmin=65, fmax=2000)[8].round()
        Array(220., dtype=float32)
    """
    y, size = as_signal("y", y), static_length("frame_length", frame_length)
    grid = Grid.of(size, hop_length, None, center, pad_mode)
    grid.check_signal("y", y, "frame_length")
    sr = static_positive("sr", sr)
    periods = _periods(sr, static_float("fmin", fmin), static_float("fmax", fmax), size)
    threshold = real_scalar("trough_threshold", trough_threshold)
    return run(_estimate, y, threshold, grid=grid, sr=sr, periods=periods)


def _periods(sr: float, fmin: float, fmax: float, size: int) -> tuple[int, int]:
    """Return the shortest and the longest lag to try."""
    if not 0 < fmin < fmax <= sr / 2:
        raise value_error(
            f"fmin is {fmin} and fmax is {fmax}. Pass 0 < fmin < fmax <= sr / 2, which is {sr / 2}."
        )
    longest = math.ceil(sr / fmin)
    problem = f"a period of fmin={fmin} has {longest} samples, and frame_length is {size}."
    remedy = f"Pass a higher fmin, or a frame_length above {2 * longest + 1}."
    if sr / fmin >= size - 1:
        raise value_error(f"{problem} {remedy}")
    if sr / fmin >= size // 2:
        warn(f"{problem} Estimates from under two periods are poor. {remedy}")
    return math.floor(sr / fmax), longest


def _estimate(
    y: jax.Array, threshold: jax.Array, *, grid: Grid, sr: float, periods: tuple[int, int]
) -> jax.Array:
    y, (shortest, longest) = signal_last("y", to_real("y", y), -1), periods
    differences = _differences(y * safe_gain(finite_peak(y)), grid, longest)
    lags = lax.broadcast_to_rank(jnp.arange(1, longest + 1, dtype=y.dtype), differences.ndim)
    means = lax.cumsum(differences, differences.ndim - 1) / lags
    is_zero = means < jnp.finfo(y.dtype).eps ** 2
    curve = jnp.where(is_zero, 0, differences / jnp.where(is_zero, 1, means))[..., shortest - 1 :]
    return sr / (shortest + _first_trough(curve, threshold.astype(y.dtype)))


def _differences(y: jax.Array, grid: Grid, longest: int) -> jax.Array:
    """Return how much each frame differs from itself at lags from 1, as (..., frames, lags).

    With zeros after the frame, that is twice the fall of its autocorrelation, less the energy of
    the samples before the lag. It is in units of the frame's energy.
    """
    core, y = grid.stft(y.shape[-1]).padded(y)
    n = 2 * next_fast_len((grid.size + longest + 1) // 2, real=True)
    padded = Stft(dataclasses.replace(core, n=n))
    powers = padded.levels(y, jnp.ones(grid.size, y.dtype), exponent=2)
    # The powers are real and even, so their inverse DFT is a cosine transform.
    correlations = dct(powers, 1, axis=-2)[..., : longest + 1, :].mT / n
    heads = dataclasses.replace(core.framing, size=longest).cut(lax.square(y))
    # At a lag of 1, librosa leaves the first sample's energy in.
    before = pad_last(lax.cumsum(heads, heads.ndim - 1)[..., 1:], 1, 0)
    energy = correlations[..., :1]
    return in_units_of(2 * (energy - correlations[..., 1:]) - before, energy)


def _first_trough(curve: jax.Array, threshold: jax.Array) -> jax.Array:
    """Return the place of the first minimum below the threshold, or else of the least value."""
    values, last = lax.stop_gradient(curve), curve.shape[-1] - 1
    # That trough is the first place below the threshold at which the curve stops falling.
    stops_falling = ~pad_last(values[..., :-1] > values[..., 1:], 0, 1)
    places = lax.broadcast_to_rank(lax.iota(np.int32, last + 1), curve.ndim)
    first = jnp.where(stops_falling & (values < threshold), places, last + 1).min(-1, keepdims=True)
    least = jnp.where(values == values.min(-1, keepdims=True), places, last).min(-1, keepdims=True)
    place = jnp.where(first <= last, first, least)

    around = jnp.clip(jnp.concatenate([place - 1, place, place + 1], -1), 0, last)
    left, middle, right = jnp.unstack(
        jnp.take_along_axis(curve, around, -1, mode="promise_in_bounds"), axis=-1
    )
    slope, bend, place = (right - left) / 2, left + right - 2 * middle, place[..., 0]
    is_refined = (abs(slope) < abs(bend)) & (place > 0) & (place < last)
    shift = jnp.where(is_refined, -slope / jnp.where(is_refined, bend, 1), 0)
    return jnp.where(jnp.isnan(middle), middle, place.astype(curve.dtype) + shift)

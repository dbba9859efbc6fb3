"""Estimates how far a recording is tuned from A440, as `librosa.estimate_tuning` does."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._ops.short_time.grid import Grid
from jfft._ops.windows import named_window
from jfft._primitives.batches import zeros_last

_LOWEST_HZ, _HIGHEST_HZ = 150, 4000
_LEAST_PEAK = 0.1  # As a part of its frame's highest level.
_CANDIDATES = 100
_GRID = Grid(n_fft=2048, hop=512, size=2048, is_centred=True)


def tuning_of_signal(y: jax.Array, sr: float, bins_per_octave: int) -> jax.Array:
    window = jnp.asarray(named_window("hann", _GRID.size))
    levels = _GRID.stft(y.shape[-1]).levels(lax.stop_gradient(y), window, exponent=1)
    return tuning_of_levels(levels, sr / _GRID.n_fft, bins_per_octave)


def tuning_of_levels(levels: jax.Array, bin_hz: float, bins_per_octave: int) -> jax.Array:
    """Return the commonest offset of the stronger half of the peaks, as a fraction of a step.

    The levels have the shape (..., bins, frames), and the whole batch gets one estimate.
    """
    levels = lax.stop_gradient(levels)
    first = max(math.ceil(_LOWEST_HZ / bin_hz), 1)
    stop = min(math.ceil(_HIGHEST_HZ / bin_hz), levels.shape[-2] - 1)
    if stop <= first:
        return jnp.zeros((), levels.dtype)
    below, level, above = (levels[..., first + i : stop + i, :] for i in (-1, 0, 1))
    floor = _LEAST_PEAK * levels.max(-2, keepdims=True)
    is_peak = (level > below) & (level >= above) & (level > floor)

    slope = (above - below) / 2
    shift = jnp.where(is_peak, slope / (2 * level - below - above), 0)
    heights = jnp.where(is_peak, level + slope * shift / 2, 0)
    bins = lax.broadcast_to_rank(jnp.arange(first, stop, dtype=shift.dtype)[:, None], shift.ndim)
    steps = bins_per_octave * jnp.log2((bins + shift) * (bin_hz / 440))
    offsets = ((steps + 0.5) % 1 * _CANDIDATES).astype(np.int32)

    votes = _count(offsets, is_peak & _is_in_upper_half(heights))
    return jnp.where(votes.any(), votes.argmax().astype(shift.dtype) / _CANDIDATES - 0.5, 0)


def _is_in_upper_half(values: jax.Array) -> jax.Array:
    """Return which values reach the median of those above zero.

    It is found bit by bit, with no sort, since positive floats are ordered as their bits are.
    """
    bits = lax.bitcast_convert_type(values.astype(np.float32), np.int32)
    half = ((bits > 0).sum() + 1) // 2

    def try_bit(found: jax.Array, bit: Any) -> tuple[jax.Array, None]:
        return jnp.where((bits >= found + bit).sum() >= half, found + bit, found), None

    start = jnp.zeros_like(half, np.int32)
    found, _ = lax.scan(try_bit, start, 1 << np.arange(30, -1, -1, dtype=np.int32))
    return bits >= found


def _count(offsets: jax.Array, is_counted: jax.Array) -> jax.Array:
    """Count each offset. Every example is counted apart first, so that it stays on its device."""
    places = lax.collapse(offsets, -2)[..., None]
    votes = lax.collapse(is_counted, -2).astype(np.int32)
    batch = tuple(range(votes.ndim - 1))
    axes = lax.ScatterDimensionNumbers((), (len(batch),), (len(batch),), batch, batch)
    return lax.scatter_add(zeros_last(votes, _CANDIDATES), places, votes, axes).sum(batch)

"""The bases of peaks and the samples where they cross a level, and the measures that follow.

Searches give indices, and have no derivative. Measures are formulas in the samples at those
indices, and are computed in double precision. A pair of values, one for each side of a peak, has a
leading axis of length 2.
"""

import jax
import jax.numpy as jnp
import numpy as np

from jfft.signal._peaks.indices import take, whole_samples
from jfft.signal._peaks.tree import Tree

_OUTWARDS = np.array([[-1], [1]], np.int32)
_BOUNDING_LEVELS = (3, 5, 7, 9)


def samples(x: jax.Array, indices: jax.Array) -> jax.Array:
    return take(x, indices).astype(np.float64)


def bound_prominences(x: jax.Array, tree: Tree, peaks: jax.Array) -> jax.Array:
    """Return a cheap upper bound on each prominence, which rules out most peaks of noise.

    If a block around a peak has a higher sample, one base of the peak is in that block.
    """
    heights, floors = samples(x, peaks), jnp.full_like(peaks, -np.inf, np.float64)
    for level in _BOUNDING_LEVELS:
        least, greatest = (y.astype(np.float64) for y in tree.block_around(peaks, level))
        floors = jnp.where(greatest > heights, jnp.maximum(floors, least), floors)
    return heights - floors


def find_floors(x: jax.Array, tree: Tree, peaks: jax.Array, wlen: jax.Array) -> jax.Array:
    """Return the least sample on each side, before a higher one, a NaN or the window's end."""
    starts, heights = _both(peaks), take(x, peaks)[None]
    limits = jnp.clip(starts + _OUTWARDS * (whole_samples(wlen, 2 * len(x)) // 2), 0, len(x) - 1)
    return tree.walk(starts, limits, _OUTWARDS, lambda _, greatest: greatest <= heights)[1]


def find_bases(x: jax.Array, tree: Tree, peaks: jax.Array, floors: jax.Array) -> jax.Array:
    """Return the nearest index on each side that has the value of its floor."""
    starts = _both(peaks)
    ends = jnp.clip(starts + _OUTWARDS * len(x), 0, len(x) - 1)
    return find_crossings(tree, peaks, ends, floors)


def find_crossings(tree: Tree, peaks: jax.Array, bases: jax.Array, levels: jax.Array) -> jax.Array:
    """Return the nearest index on each side that is not above the level, or else the base."""
    levels = jnp.atleast_2d(levels)
    stops, _ = tree.walk(
        _both(peaks), bases, _OUTWARDS, lambda least, _: least.astype(levels.dtype) > levels
    )
    return jnp.clip(stops, bases[:1], bases[1:])


def prominences_over(x: jax.Array, peaks: jax.Array, floors: jax.Array) -> jax.Array:
    # Between equal floors, `max` shares the derivative.
    return samples(x, peaks) - jnp.maximum(*floors.astype(np.float64))


def width_levels(
    x: jax.Array, peaks: jax.Array, prominences: jax.Array, rel_height: jax.Array
) -> jax.Array:
    """Return the heights at which the widths are measured."""
    depths = prominences * rel_height.astype(np.float64)
    # The selection keeps the product from fusing with the difference. With one rounding fewer, a
    # level that should equal a stretch of quantised samples can fall just below it.
    return samples(x, peaks) - jnp.where(jnp.isnan(depths), np.nan, depths)


def intersections(
    x: jax.Array, peaks: jax.Array, crossings: jax.Array, levels: jax.Array
) -> jax.Array:
    """Return where the line from each crossing to the sample inside it meets the level."""
    outer, inner, levels = samples(x, crossings), samples(x, crossings - _OUTWARDS), levels[None]
    meets = (outer <= levels) & (crossings != peaks[None]) & jnp.isfinite(levels)
    fractions = jnp.where(meets, levels - outer, 0) / jnp.where(meets, inner - outer, 1)
    return crossings.astype(np.float64) - _OUTWARDS.astype(np.float64) * fractions


def _both(peaks: jax.Array) -> jax.Array:
    return jnp.stack([peaks, peaks])

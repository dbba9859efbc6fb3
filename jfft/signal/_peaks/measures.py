"""The programs that measure peaks at given indices.

Padding gets zeros. A traced index cannot be checked, so one that is out of range gets NaN.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft.signal._peaks import contour
from jfft.signal._peaks.indices import PADDING, count_to, take
from jfft.signal._peaks.precision import call_in_double
from jfft.signal._peaks.table import Columns, Table, with_chunk_size
from jfft.signal._peaks.tree import Tree


def prominences(x: Any, peaks: jax.Array, wlen: Any) -> tuple[jax.Array, ...]:
    """Return the prominences, the left bases and the right bases."""
    bases = call_in_double(_find_bases, *lax.stop_gradient((x, peaks, wlen)))
    return call_in_double(_measure_prominences, x, peaks, bases), *bases.astype(int)


def widths(x: Any, peaks: jax.Array, rel_height: Any, wlen: Any) -> tuple[jax.Array, ...]:
    """Return the widths, their heights, and their left and right ends."""
    bases = call_in_double(_find_bases, *lax.stop_gradient((x, peaks, wlen)))
    return widths_between(x, peaks, rel_height, None, *bases)


def widths_between(
    x: Any, peaks: jax.Array, rel_height: Any, given: Any, left: jax.Array, right: jax.Array
) -> tuple[jax.Array, ...]:
    """Return what `widths` does, from the bases and perhaps the `given` prominences."""
    bases = jnp.stack([left.astype(int), right.astype(int)])
    operands = x, peaks.astype(int), bases, given, rel_height
    crossings = call_in_double(_find_crossings, *lax.stop_gradient(operands))
    return call_in_double(_measure_widths, *operands, crossings)


def _find_bases(x: jax.Array, peaks: jax.Array, wlen: jax.Array) -> jax.Array:
    tree, (indices, is_valid) = Tree.of(x), _checked(x, peaks)

    def bases_of(rows: jax.Array) -> jax.Array:
        chunk = take(indices, rows)
        return contour.find_bases(x, tree, chunk, contour.find_floors(x, tree, chunk, wlen))

    return jnp.where(is_valid[None], _search_each(bases_of, is_valid), PADDING)


def _measure_prominences(x: jax.Array, peaks: jax.Array, bases: jax.Array) -> jax.Array:
    indices, is_valid = _checked(x, peaks)
    return _filled(contour.prominences_over(x, indices, take(x, bases)), peaks, is_valid)


def _find_crossings(
    x: jax.Array, peaks: jax.Array, bases: jax.Array, given: Any, rel_height: jax.Array
) -> jax.Array:
    tree, (indices, is_valid) = Tree.of(x), _checked(x, peaks, bases)
    levels = _levels(x, indices, is_valid, bases, given, rel_height)
    limits = jnp.where(is_valid[None], bases, 0).astype(np.int32)

    def crossings_of(rows: jax.Array) -> jax.Array:
        chunk_limits = jnp.stack([take(side, rows) for side in limits])
        return contour.find_crossings(tree, take(indices, rows), chunk_limits, take(levels, rows))

    return jnp.where(is_valid[None], _search_each(crossings_of, is_valid), 0)


def _measure_widths(
    x: jax.Array,
    peaks: jax.Array,
    bases: jax.Array,
    given: Any,
    rel_height: jax.Array,
    crossings: jax.Array,
) -> tuple[jax.Array, ...]:
    indices, is_valid = _checked(x, peaks, bases)
    levels = _levels(x, indices, is_valid, bases, given, rel_height)
    left, right = contour.intersections(x, indices, crossings, levels)
    return tuple(_filled(y, peaks, is_valid) for y in (right - left, levels, left, right))


def _levels(
    x: jax.Array,
    peaks: jax.Array,
    is_valid: jax.Array,
    bases: jax.Array,
    given: Any,
    rel_height: jax.Array,
) -> jax.Array:
    prominences = contour.prominences_over(x, peaks, take(x, bases))
    if given is not None:
        # Prominences that were only rounded get their digits back. Otherwise a level that should
        # equal a base could fall below it, and miss the equal samples on the other side.
        wide = given.astype(np.float64)
        is_rounded = (given.dtype == np.float32) & (prominences.astype(given.dtype) == given)
        lost = jnp.where(is_rounded & jnp.isfinite(wide), prominences - wide, 0)
        prominences = wide + lax.stop_gradient(lost)
    return contour.width_levels(x, peaks, jnp.where(is_valid, prominences, 0), rel_height)


def _checked(
    x: jax.Array, peaks: jax.Array, bases: jax.Array | None = None
) -> tuple[jax.Array, jax.Array]:
    """Return the peaks with 0 for each that is not valid, and which are valid."""
    peaks = peaks.astype(np.int64)
    left, right = (peaks, peaks) if bases is None else bases.astype(np.int64)
    is_valid = (left >= 0) & (left <= peaks) & (peaks <= right) & (right < len(x))
    return jnp.where(is_valid, peaks, 0).astype(np.int32), is_valid


def _filled(values: jax.Array, peaks: jax.Array, is_valid: jax.Array) -> jax.Array:
    return jnp.where(is_valid, values, jnp.where(peaks.astype(np.int64) == PADDING, 0, np.nan))


def _search_each(search: Callable[[jax.Array], jax.Array], is_valid: jax.Array) -> jax.Array:
    """Return the pair of indices `search(rows)` for all the rows up to the last valid one."""
    size = len(is_valid)
    length = jnp.where(is_valid, count_to(size) + 1, 0).max()

    def step(columns: Columns) -> tuple[Columns, jax.Array]:
        left, right = search(columns["rows"])
        return {"left": left, "right": right}, jnp.ones_like(left, bool)

    def search_all(chunk: int) -> jax.Array:
        found = Table(lambda rows: {"rows": rows}, length, size, chunk).where(step).head(size)
        return jnp.stack([found["left"], found["right"]])

    return with_chunk_size(search_all, size)

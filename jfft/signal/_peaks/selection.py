"""The program of `find_peaks`: it searches for the peaks, and then measures those that it kept."""

import functools
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft.signal._peaks import contour
from jfft.signal._peaks.distance import thinned
from jfft.signal._peaks.indices import PADDING, BitSet, count_to, take, whole_samples
from jfft.signal._peaks.precision import call_in_double
from jfft.signal._peaks.table import Columns, Table, with_chunk_size
from jfft.signal._peaks.tree import Tree

# The least and the greatest value allowed. Each is None, a scalar, or has an entry for each sample.
Interval: TypeAlias = tuple[Any, Any]

_SIDES = ("left", "right")


class Conditions(NamedTuple):
    """The arguments of `find_peaks`. One that was not given, or is not needed, is None."""

    plateau_size: Interval | None
    height: Interval | None
    threshold: Interval | None
    distance: Any
    prominence: Interval | None
    width: Interval | None
    wlen: Any
    rel_height: Any

    @property
    def has_prominences(self) -> bool:
        return bool(self.prominence or self.width)

    @property
    def has_measures(self) -> bool:
        """Whether any of the properties are floats."""
        return bool(self.height or self.threshold or self.has_prominences)


def find(x: Any, conditions: Conditions, *, size: int) -> Columns:
    """Return the "peaks" and their properties, padded to `size`, and their "count"."""
    return describe(x, conditions, *search(x, conditions, size=size), size=size)


def search(x: Any, conditions: Conditions, *, size: int) -> tuple[Columns, jax.Array]:
    """Return the indices that describe each of the first `size` peaks, and the count of all."""
    return call_in_double(
        functools.partial(_search, size=size), *lax.stop_gradient((x, conditions))
    )


def describe(
    x: Any, conditions: Conditions, found: Columns, count: jax.Array, *, size: int
) -> Columns:
    """Return what `find` does, from the result of a search for at least `size` peaks."""
    is_peak = count_to(size) < count
    found = {name: jnp.where(is_peak, column[:size], PADDING) for name, column in found.items()}
    columns = {name: c.astype(int) for name, c in found.items() if not name.endswith("crossings")}
    if conditions.plateau_size:
        sizes = columns["right_edges"] - columns["left_edges"] + 1
        columns["plateau_sizes"] = jnp.where(is_peak, sizes, 0)
    if conditions.has_measures:
        columns |= call_in_double(_measure, x, conditions, found)
    return columns | {"count": count.astype(int)}


def _search(x: jax.Array, conditions: Conditions, *, size: int) -> tuple[Columns, jax.Array]:
    capacity = len(x) // 2
    # A top is a run of equal samples that starts with a rise. It is a peak if it ends with a fall.
    inner = x[1:-1]
    is_top = (x[:-2] < inner) & (inner >= x[2:])
    if conditions.height and (least := conditions.height[0]) is not None and not least.ndim:
        is_top &= inner.astype(np.float64) >= least.astype(np.float64)  # This only saves time.
    tops, ends = BitSet.of(is_top), BitSet.of(jnp.pad(x[:-1] != x[1:], (0, 1), constant_values=1))
    tree = Tree.of(x) if conditions.has_prominences else None

    def top_at(ranks: jax.Array) -> Columns:
        left = jnp.minimum(tops.nth(ranks) + 1, len(x) - 1)
        return {"left_edges": left, "right_edges": ends.first_from(left)}

    def select(chunk: int) -> tuple[Columns, jax.Array]:
        table = Table(top_at, tops.total, capacity, chunk)
        table = table.where(functools.partial(_keep_by_neighbours, x, conditions))
        if conditions.distance is not None:
            table = thinned(table, x, whole_samples(conditions.distance, len(x)))
        if tree is not None:
            if conditions.prominence and conditions.prominence[0] is not None:
                table = table.where(functools.partial(_keep_by_bound, x, tree, conditions))
            table = table.where(functools.partial(_keep_by_prominence, x, tree, conditions))
            table = table.where(functools.partial(_keep_by_width, x, tree, conditions))
        return table.head(size), table.length

    return with_chunk_size(select, capacity)


def _keep_by_neighbours(
    x: jax.Array, conditions: Conditions, edges: Columns
) -> tuple[Columns, jax.Array]:
    left, right = _pair(edges, "edges")
    peaks = left + (right - left) // 2
    keep = take(x, right + 1) < take(x, right)
    keep &= _within(conditions.plateau_size, right - left + 1, peaks)
    keep &= _within(conditions.height, take(x, peaks), peaks)
    for drops in _thresholds(x, peaks):
        keep &= _within(conditions.threshold, drops, peaks)
    return {"peaks": peaks} | (edges if conditions.plateau_size else {}), keep


def _keep_by_bound(
    x: jax.Array, tree: Tree, conditions: Conditions, columns: Columns
) -> tuple[Columns, jax.Array]:
    assert conditions.prominence
    peaks, least = columns["peaks"], conditions.prominence[0]
    return columns, _within((least, None), contour.bound_prominences(x, tree, peaks), peaks)


def _keep_by_prominence(
    x: jax.Array, tree: Tree, conditions: Conditions, columns: Columns
) -> tuple[Columns, jax.Array]:
    peaks = columns["peaks"]
    floors = contour.find_floors(x, tree, peaks, conditions.wlen)
    keep = _within(conditions.prominence, contour.prominences_over(x, peaks, floors), peaks)
    return columns | _named(floors, "floors"), keep


def _keep_by_width(
    x: jax.Array, tree: Tree, conditions: Conditions, columns: Columns
) -> tuple[Columns, jax.Array]:
    """Replace the floors by the bases, and apply the condition on the width if there is one."""
    peaks, floors = columns["peaks"], _pair(columns, "floors")
    bases = contour.find_bases(x, tree, peaks, floors)
    columns = {name: c for name, c in columns.items() if not name.endswith("floors")}
    columns |= _named(bases, "bases")
    if not conditions.width:
        return columns, jnp.ones_like(peaks, bool)
    prominences = contour.prominences_over(x, peaks, floors)
    levels = contour.width_levels(x, peaks, prominences, conditions.rel_height)
    crossings = contour.find_crossings(tree, peaks, bases, levels)
    left, right = contour.intersections(x, peaks, crossings, levels)
    return columns | _named(crossings, "crossings"), _within(conditions.width, right - left, peaks)


def _measure(x: jax.Array, conditions: Conditions, found: Columns) -> Columns:
    """Return the properties that are floats, with zeros for the padding."""
    peaks, measures = found["peaks"], {}
    is_peak = peaks != PADDING
    if conditions.height:
        measures["peak_heights"] = contour.samples(x, peaks)
    if conditions.threshold:
        measures |= _named(_thresholds(x, peaks), "thresholds")
    if conditions.has_prominences:
        floors = take(x, _pair(found, "bases"))
        measures["prominences"] = contour.prominences_over(x, peaks, floors)
    if conditions.width:
        prominences = jnp.where(is_peak, measures["prominences"], 0)
        levels = contour.width_levels(x, peaks, prominences, conditions.rel_height)
        ips = contour.intersections(x, peaks, _pair(found, "crossings"), levels)
        measures |= {"widths": ips[1] - ips[0], "width_heights": levels} | _named(ips, "ips")
    return {name: jnp.where(is_peak, values, 0) for name, values in measures.items()}


def _thresholds(x: jax.Array, peaks: jax.Array) -> jax.Array:
    neighbours = jnp.stack([peaks - 1, peaks + 1])
    return contour.samples(x, peaks)[None] - contour.samples(x, neighbours)


def _within(interval: Interval | None, values: jax.Array, peaks: jax.Array) -> jax.Array:
    keep = jnp.ones_like(peaks, bool)
    for bound, holds in zip(interval or (), (jnp.greater_equal, jnp.less_equal), strict=False):
        if bound is not None:
            at_peaks = take(bound, peaks) if bound.ndim else bound
            keep &= holds(values.astype(np.float64), at_peaks.astype(np.float64))
    return keep


def _pair(columns: Columns, name: str) -> jax.Array:
    return jnp.stack([columns[f"{side}_{name}"] for side in _SIDES])


def _named(pair: jax.Array, name: str) -> Columns:
    return {f"{side}_{name}": column for side, column in zip(_SIDES, pair, strict=True)}

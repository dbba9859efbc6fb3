"""Reads and writes a view along one axis with slices, pads and reshapes: no index table.

A view is a nest of framings. The dimension with the longest stride cuts the axis into frames, each
as long as the other dimensions reach; the next cuts each of those, and so on.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._primitives.arrays import pad_axis
from jfft._primitives.strided.view import View, extent_of

# Up to this many shifted copies are written out as slices, which run fastest. More would make the
# program grow with the data.
_MOST_SLICES = 16

# How much larger than the view or its extent an intermediate array may be.
_MOST_WASTE = 2

# A write that spans at most this fraction of the base works on a copy of that part.
_LARGEST_COPY = 0.25


class _Framing(NamedTuple):
    """Keep every `skip`-th element, then cut `frames` of `length`, `hop` apart."""

    skip: int
    frames: int
    hop: int
    length: int


def _framings(view: View) -> list[_Framing]:
    framings, dimensions, unit = [], view.dimensions, 1
    while dimensions:
        previous, unit = unit, math.gcd(*(d.stride for d in dimensions))
        outer = dimensions.pop(0)
        length = (extent_of(dimensions) - 1) // unit + 1
        framings.append(_Framing(unit // previous, outer.size, outer.stride // unit, length))
    return framings


def is_regular(view: View) -> bool:
    """Return whether slices can read the view without much waste.

    They can for boxes and sliding windows. With strides such as (1001, 1000), the frames would be
    mostly gaps.
    """
    frames, largest = 1, 1
    for framing in _framings(view):
        frames *= framing.frames
        largest = max(largest, frames * framing.length)
    return len(view.axes) == 1 and largest <= _MOST_WASTE * max(frames, extent_of(view.dimensions))


def read(x: jax.Array, view: View) -> jax.Array:
    (axis,), (offset,) = view.axes, view.offsets
    span = _stretch(x, axis, offset, extent_of(view.dimensions))
    return _from_sorted(_frame(span, axis, view), view, x.shape)


def write(base: jax.Array, src: jax.Array, view: View, *, keep_base: bool) -> jax.Array:
    """Write `src` to the view, summing the entries that share a place.

    If `keep_base` is true, the sums are added to the base. Otherwise they replace it.
    """
    (axis,), (offset,) = view.axes, view.offsets
    src = _to_sorted(src, view)
    length = base.shape[axis]
    if not keep_base and (radices := as_box(view, length)):
        starts = [0 * offset] * base.ndim
        starts[axis : axis + 1] = _corner(offset, radices)
        grid = lax.dynamic_update_slice(_split(base, axis, radices), src, starts)
        return grid.reshape(base.shape)

    # XLA updates a whole array in place, but copies a part that it both reads and writes.
    extent = extent_of(view.dimensions)
    is_whole = isinstance(offset, int) and extent > _LARGEST_COPY * length
    start, size = (0, length) if is_whole else (offset, extent)
    margins = (offset, length - offset - extent) if is_whole else (0, 0)
    sums = pad_axis(_overlap_add(src, axis, view), axis, *margins)
    old = _stretch(base, axis, start, size)
    new = old + sums if keep_base else sums
    if size > extent or any(f.skip > 1 or f.hop > f.length for f in _framings(view)):
        sizes = [dimension.size for dimension in view.dimensions]
        is_covered = pad_axis(_overlap_add(jnp.ones((*sizes, 1), bool), 0, view), 0, *margins)
        new = lax.select(lax.broadcast_in_dim(is_covered, new.shape, (axis,)), new, old)
    return new if size == length else lax.dynamic_update_slice_in_dim(base, new, start, axis)


def as_box(view: View, length: int) -> list[int] | None:
    """Return a shape into which the axis can be split so that the view is a box, or None."""
    bounds = [length, *(dimension.stride for dimension in view.dimensions), 1]
    if not view.may_be_box or any(outer % inner for outer, inner in itertools.pairwise(bounds)):
        return None
    radices = [outer // inner for outer, inner in itertools.pairwise(bounds)]
    if not isinstance(view.offsets[0], int):
        return radices
    corner = _corner(view.offsets[0], radices)
    sizes = [*(dimension.size for dimension in view.dimensions), 1]
    fits = all(start + size <= n for start, size, n in zip(corner, sizes, radices, strict=True))
    return radices if fits else None


def _corner(offset: Any, radices: Sequence[int]) -> list[Any]:
    """Compute `np.unravel_index` for an offset that may be traced."""
    return [offset // math.prod(radices[i + 1 :]) % radix for i, radix in enumerate(radices)]


def _stretch(x: jax.Array, axis: int, start: Any, size: int) -> jax.Array:
    if isinstance(start, int):
        return lax.slice_in_dim(x, start, start + size, axis=axis)
    return lax.dynamic_slice_in_dim(x, start, size, axis)


# In the "sorted" layout the view's dimensions are `view.dimensions`, then one of size 1.


def _from_sorted(x: jax.Array, view: View, base_shape: tuple[int, ...]) -> jax.Array:
    axis, positions = view.axes[0], [dimension.position for dimension in view.dimensions]
    x = lax.squeeze(x, [axis + len(positions)])
    shape = view.arrange(base_shape, view.shape)
    targets = [
        *range(axis),
        *(axis + p for p in positions),
        *range(axis + len(view.shape), len(shape)),
    ]
    return lax.broadcast_in_dim(
        lax.transpose(x, np.argsort(targets).tolist()), shape, sorted(targets)
    )


def _to_sorted(src: jax.Array, view: View) -> jax.Array:
    axis = view.axes[0]
    moving = [axis + dimension.position for dimension in view.dimensions]
    still = tuple(sorted(set(range(axis, axis + len(view.shape))) - set(moving)))
    if any(src.shape[position] > 1 for position in still):
        src = src.sum(still, dtype=src.dtype, keepdims=True)
    src = jnp.moveaxis(src, moving, range(axis, axis + len(moving)))
    return src.reshape(*src.shape[: axis + len(moving)], 1, *src.shape[axis + len(view.shape) :])


def _frame(x: jax.Array, axis: int, view: View) -> jax.Array:
    """Cut the stretch of the axis that the view spans into the sorted layout."""
    for skip, frames, hop, length in _framings(view):
        # A frame is `blocks` consecutive blocks of `hop` elements, cropped.
        blocks = -(-length // hop)
        x = _every(x, axis, skip)
        x = _split(_resize(x, axis, (frames + blocks - 1) * hop), axis, (frames + blocks - 1, hop))
        x = _merge(_hankel(x, axis, frames, blocks), axis + 1)
        axis += 1
        x = _resize(x, axis, length)
    return x


def _overlap_add(frames: jax.Array, axis: int, view: View) -> jax.Array:
    """Apply the adjoint of `_frame`."""
    if frames.dtype == bool:
        return _overlap_add(frames.astype(np.int32), axis, view) > 0
    trailing = frames.shape[axis + len(view.dimensions) + 1 :]
    shape = (*frames.shape[:axis], extent_of(view.dimensions), *trailing)
    span = jnp.zeros_like(frames, shape=shape)
    return jax.linear_transpose(lambda x: _frame(x, axis, view), span)(frames)[0]


def _hankel(x: jax.Array, axis: int, rows: int, columns: int) -> jax.Array:
    """Return y with y[i, j] = x[i + j], on two axes in place of `axis`."""
    if rows < columns:
        return jnp.swapaxes(_hankel(x, axis, columns, rows), axis, axis + 1)
    if columns <= _MOST_SLICES:
        shifted = [lax.slice_in_dim(x, j, j + rows, axis=axis) for j in range(columns)]
        return jnp.stack(shifted, axis + 1)
    # Copies of x laid end to end, and cut into pieces that are one longer, each start one later.
    n = x.shape[axis]
    copies = jnp.broadcast_to(jnp.expand_dims(x, axis), (*x.shape[:axis], columns, *x.shape[axis:]))
    pieces = _split(_resize(_merge(copies, axis), axis, columns * (n + 1)), axis, (columns, n + 1))
    return jnp.swapaxes(_resize(pieces, axis + 1, rows), axis, axis + 1)


def _every(x: jax.Array, axis: int, step: int) -> jax.Array:
    """Return x[::step], without a strided slice.

    A strided slice transposes to interior padding, which XLA partitions wrongly.
    """
    if step == 1:
        return x
    count = -(-x.shape[axis] // step)
    groups = _split(_resize(x, axis, count * step), axis, (count, step))
    return lax.index_in_dim(groups, 0, axis + 1, keepdims=False)


def _resize(x: jax.Array, axis: int, length: int) -> jax.Array:
    if length <= x.shape[axis]:
        return lax.slice_in_dim(x, 0, length, axis=axis)
    return pad_axis(x, axis, 0, length - x.shape[axis])


def _split(x: jax.Array, axis: int, sizes: Sequence[int]) -> jax.Array:
    return x.reshape(*x.shape[:axis], *sizes, *x.shape[axis + 1 :])


def _merge(x: jax.Array, axis: int) -> jax.Array:
    return lax.collapse(x, axis, axis + 2)

"""Reads and writes a view by its indices: a diagonal, an irregular view, or a traced position."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from jfft._primitives.strided.view import View


class _Table(NamedTuple):
    """The indices, and what gather and scatter need to be told about them."""

    indices: jax.Array
    windows: tuple[int, ...]  # Axes of what is read that share their indices.
    base_batches: tuple[int, ...]  # Axes of the base whose examples have indices of their own.
    index_batches: tuple[int, ...]


def _table(view: View, rank: int, position: jax.Array | None) -> _Table:
    if position is None:
        moves = view.displacements()
        indices = jnp.stack([moves + offset for offset in view.offsets], axis=-1)
        is_window = view.arrange([True] * rank, [False] * len(view.shape))
        return _Table(indices, tuple(i for i, yes in enumerate(is_window) if yes), (), ())
    shared = tuple(i for i, size in enumerate(position.shape) if size == 1)
    own = tuple(axis for i, axis in enumerate(view.batches(range(rank))) if i not in shared)
    return _Table(lax.squeeze(position, shared)[..., None], shared, own, tuple(range(len(own))))


def read(x: jax.Array, view: View, position: jax.Array | None) -> jax.Array:
    """Read the view. A position that is out of range reads zeros."""
    if position is not None and _is_shared(position):
        (axis,), position = view.axes, position.reshape(())
        found = lax.dynamic_index_in_dim(x, position, axis, keepdims=False)
        return lax.select(_is_inside(position, x.shape[axis]), found, jnp.zeros_like(found))

    indices, windows, own, index_batches = _table(view, x.ndim, position)
    numbers = lax.GatherDimensionNumbers(windows, view.axes, view.axes, own, index_batches)
    sizes = [1 if axis in view.axes + own else size for axis, size in enumerate(x.shape)]
    if position is None:
        return lax.gather(x, indices, numbers, sizes, mode="promise_in_bounds")
    return lax.gather(x, indices, numbers, sizes, mode="fill", fill_value=0)


def write(
    base: jax.Array, src: jax.Array, view: View, position: jax.Array | None, *, keep_base: bool
) -> jax.Array:
    """Write the view as `by_slices.write` does. A position that is out of range writes nothing."""
    if position is not None and _is_shared(position):
        (axis,), position = view.axes, position.reshape(())
        old = lax.dynamic_index_in_dim(base, position, axis, keepdims=False)
        new = lax.select(
            _is_inside(position, base.shape[axis]), old + src if keep_base else src, old
        )
        return lax.dynamic_update_index_in_dim(base, new, position, axis)

    indices, windows, own, index_batches = _table(view, base.ndim, position)
    numbers = lax.ScatterDimensionNumbers(windows, view.axes, view.axes, own, index_batches)
    options: dict[str, Any] = {
        "mode": "promise_in_bounds" if position is None else "drop",
        "unique_indices": position is None and not view.may_overlap,
    }
    if not keep_base:
        if not view.may_overlap:
            return lax.scatter(base, indices, src, numbers, **options)
        base = lax.scatter(base, indices, jnp.zeros_like(src), numbers, **options)
    accumulate = lax.scatter_max if base.dtype == bool else lax.scatter_add
    return accumulate(base, indices, src, numbers, **options)


def _is_shared(position: jax.Array) -> bool:
    return all(size == 1 for size in position.shape)


def _is_inside(position: jax.Array, length: int) -> jax.Array:
    return (position >= 0) & (position < length)

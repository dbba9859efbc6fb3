"""Copies of an array with a slice, an index or a diagonal replaced."""

from __future__ import annotations

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core import compat
from jfft._core.arguments import static_int
from jfft._core.arrays import ArrayLike, Out, is_ref, shape_of
from jfft._core.axes import resolve_axes, resolve_axis
from jfft._core.errors import type_error, value_error, with_name
from jfft._core.host import past_guard
from jfft._core.public import public
from jfft._primitives.strided.view import View
from jfft._views.embed import as_operands, checked_src, embed, run_scatter, split_offsets


@public
def slice_scatter(
    base: ArrayLike,
    src: ArrayLike,
    axis: int = 0,
    start: int | None = None,
    stop: int | None = None,
    step: int = 1,
    *,
    out: Out = None,
) -> jax.Array:
    """Replace the slice `start:stop:step` of an axis with `src`, as `torch.slice_scatter`.

    PyTorch's `dim` and `end` are called `axis` and `stop` here. As in a Python slice, a negative
    end counts from the back, and both ends are clipped to the axis.

    Args:
        base: The array to update, of any numeric dtype. Differentiable.
        src: The new values, in the shape of the slice. They are converted to the dtype of `base`,
            but a complex `src` for a real `base`, or a float one for an integer `base`, is a
            `TypeError`. Differentiable.
        axis: The axis to slice.
        start: The first index of the slice. None means the first of the axis, or the last if `step`
            is negative.
        stop: The index at which the slice stops, which it does not include. None means to go on as
            far as the axis does.
        step: The distance between indices, which is not zero. Unlike in PyTorch, it may be
            negative.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=base` the
            update is in place.

    Returns:
        An array with the shape, dtype and sharding of `base`, and with its values outside the
        slice.

    Examples:
        >>> jfft.slice_scatter(jnp.zeros(5), jnp.array([1.0, 2.0]), start=1, step=2)
        Array([0., 1., 0., 2., 0.], dtype=float32)
    """
    bounds = tuple(
        None if value is None else static_int(name, value)
        for name, value in (("start", start), ("stop", stop), ("step", step))
    )
    if bounds[2] == 0:
        raise value_error("step is 0. Pass a step that is not zero.")
    operands = as_operands(base, src)
    shape = shape_of(operands[0])
    axis = resolve_axis(static_int("axis", axis), shape)
    length = static_int(f"axis {axis} of base", shape[axis])
    places = range(length)[slice(*bounds)]
    ascending = places if places.step > 0 else places[::-1]
    view = View((axis,), (ascending.start,), (len(places),), (ascending.step,))
    view, offsets = split_offsets(view, length, *operands)
    return run_scatter(
        _slice_scatter, *operands, *offsets, out=out, view=view, is_reversed=places.step < 0
    )


@public
def select_scatter(
    base: ArrayLike, src: ArrayLike, axis: int, index: int | jax.Array, *, out: Out = None
) -> jax.Array:
    """Replace one index along an axis with `src`, as `torch.select_scatter`.

    Args:
        base: The array to update, of any numeric dtype. Differentiable.
        src: The new values, in the shape of `base` without `axis`. They are converted to the dtype
            of `base`, but a complex `src` for a real `base`, or a float one for an integer `base`,
            is a `TypeError`. Differentiable.
        axis: The axis to index, which PyTorch calls `dim`.
        index: An integer, which counts from the end if it is negative. It may be traced. Out of
            range, a Python or NumPy integer is an `IndexError`, and a JAX array changes nothing.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=base` the
            update is in place.

    Returns:
        An array with the shape, dtype and sharding of `base`, and with its values outside that
        index.

    Examples:
        >>> set_row = jax.vmap(jfft.select_scatter, in_axes=(None, None, None, 0))
        >>> set_row(jnp.zeros(3), 1.0, 0, jnp.array([0, -1, 7]))
        Array([[1., 0., 0.],
               [0., 0., 1.],
               [0., 0., 0.]], dtype=float32)
    """
    operands = as_operands(base, src)
    shape = shape_of(operands[0])
    axis = resolve_axis(static_int("axis", axis), shape)
    if not isinstance(index, jax.Array) and not is_ref(index):
        index, length = static_int("index", index), shape[axis]
        if not -length <= index < length:
            raise IndexError(
                with_name(
                    f"index is {index}, but axis {axis} of base has length {length}. "
                    f"Pass an index of at least {-length} and below {length}."
                )
            )
        if not compat.runs_eagerly(operands):
            return run_scatter(_select_static, *operands, out=out, axis=axis, index=index % length)
        index = past_guard(index)
    # In eager code even a concrete index is an operand, so that a loop over indices compiles once.
    return run_scatter(_select_scatter, *operands, index, out=out, axis=axis)


@public
def diagonal_scatter(
    base: ArrayLike,
    src: ArrayLike,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    *,
    out: Out = None,
) -> jax.Array:
    """Replace a diagonal with `src`, as `torch.diagonal_scatter`.

    Args:
        base: The array to update, of any numeric dtype. Differentiable.
        src: The new values, in the shape of `jnp.diagonal(base, offset, axis1, axis2)`, which has
            the diagonal last. They are converted to the dtype of `base`, but a complex `src` for a
            real `base`, or a float one for an integer `base`, is a `TypeError`. Differentiable.
        offset: How far the diagonal is above the main one, or below it if negative.
        axis1: The axis that indexes the rows, which PyTorch calls `dim1`.
        axis2: The axis that indexes the columns, which PyTorch calls `dim2`.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=base` the
            update is in place.

    Returns:
        An array with the shape, dtype and sharding of `base`, and with its values outside the
        diagonal.

    Examples:
        >>> jfft.diagonal_scatter(jnp.zeros((2, 3), int), jnp.array([1, 2]), offset=1)
        Array([[0, 1, 0],
               [0, 0, 2]], dtype=int32)
    """
    operands = as_operands(base, src)
    offset = static_int("offset", offset)
    axes = static_int("axis1", axis1), static_int("axis2", axis2)
    shape = shape_of(operands[0])
    rows, columns = resolve_axes(axes, shape)
    starts = dict(sorted({rows: max(-offset, 0), columns: max(offset, 0)}.items()))
    sizes = [static_int(f"axis {a} of base", shape[a]) for a in starts]
    length = max(0, min(size - start for size, start in zip(sizes, starts.values(), strict=True)))
    view = View(tuple(starts), tuple(starts.values()), (length,), (1,))
    view, offsets = split_offsets(view, sizes[0], *operands)
    return run_scatter(_diagonal_scatter, *operands, *offsets, out=out, view=view)


def _slice_scatter(
    base: jax.Array, src: jax.Array, *offsets: jax.Array, view: View, is_reversed: bool
) -> jax.Array:
    src = checked_src(src, view.arrange(base.shape, view.shape), base.dtype)
    return embed(base, jnp.flip(src, view.axes) if is_reversed else src, view, *offsets)


def _select_static(base: jax.Array, src: jax.Array, *, axis: int, index: int) -> jax.Array:
    view = View((axis,), (index,))
    return embed(base, checked_src(src, view.batches(base.shape), base.dtype), view)


def _select_scatter(base: jax.Array, src: jax.Array, index: jax.Array, *, axis: int) -> jax.Array:
    if index.ndim or not jnp.issubdtype(index.dtype, np.integer):
        raise type_error(
            f"index has shape {index.shape} and dtype {index.dtype}. "
            f"Pass one integer; jax.vmap maps over several."
        )
    view = View((axis,), (0,))
    src = checked_src(src, view.batches(base.shape), base.dtype)
    position = index.astype(int)
    # Only a signed index counts from the end. A huge unsigned one turns negative in the cast above,
    # and has to stay out of range.
    if jnp.issubdtype(index.dtype, np.signedinteger):
        position = jnp.where(position < 0, position + base.shape[axis], position)
    return embed(base, src, view, position)


def _diagonal_scatter(
    base: jax.Array, src: jax.Array, *offsets: jax.Array, view: View
) -> jax.Array:
    src = checked_src(src, (*view.batches(base.shape), *view.shape), base.dtype)
    return embed(base, jnp.moveaxis(src, -1, view.axes[0]), view, *offsets)

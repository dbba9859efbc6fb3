"""Views with arbitrary strides into an array's elements in row-major order."""

from __future__ import annotations

import math
from typing import Any, get_args

import jax

from jfft._core.arguments import Integers, one_of, static_int, static_ints
from jfft._core.arrays import ArrayLike, Out, as_exact, shape_of
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._primitives.strided import pair
from jfft._primitives.strided.view import View, extent_of
from jfft._sharded.gather import gather_axes, reshard_like
from jfft._views.embed import as_operands, checked_src, embed, run_scatter, split_offsets


@public
def as_strided(x: ArrayLike, shape: Integers, strides: Integers, offset: int = 0) -> jax.Array:
    """Read a view with arbitrary strides from an array, as `torch.as_strided`.

    Element `i` of the view is `x.ravel()[offset + sum(i * strides)]`, so unlike in PyTorch, strides
    count elements in row-major order and not in storage. Under `vmap` they refer to one example. A
    view that reaches beyond `x` is a `ValueError`.

    Args:
        x: An array of any numeric dtype. Differentiable.
        shape: The shape of the view, which PyTorch calls `size`.
        strides: The step through `x.ravel()` for each axis of the view, in elements. No stride may
            be negative.
        offset: The index in `x.ravel()` of the view's first element.

    Returns:
        An array of shape `shape`, with the dtype of `x`. It shares no memory with `x`;
        `jfft.as_strided_scatter` writes it back.

    Examples:
        >>> jfft.as_strided(jnp.arange(5), shape=(3, 3), strides=(1, 1))
        Array([[0, 1, 2],
               [1, 2, 3],
               [2, 3, 4]], dtype=int32)
    """
    view = _flat_view(shape, strides, offset)
    x = as_exact("x", x)
    view, offsets = split_offsets(view, _checked_size("x", x, view), x)
    return run(_read, x, *offsets, view=view)


@public
def as_strided_scatter(
    base: ArrayLike,
    src: ArrayLike,
    shape: Integers,
    strides: Integers,
    offset: int = 0,
    *,
    mode: pair.Mode = "set",
    out: Out = None,
) -> jax.Array:
    """Write `src` into a view with arbitrary strides, as `torch.as_strided_scatter`.

    Element `i` of the view is `base.ravel()[offset + sum(i * strides)]`, so unlike in PyTorch,
    strides count elements in row-major order and not in storage. Under `vmap` they refer to one
    example. A view that reaches beyond `base` is a `ValueError`.

    Args:
        base: The array to update, of any numeric dtype. Differentiable.
        src: The new values, of shape `shape`. They are converted to the dtype of `base`, but a
            complex `src` for a real `base`, or a float one for an integer `base`, is a `TypeError`.
            Differentiable.
        shape: The shape of the view, which PyTorch calls `size`.
        strides: The step through `base.ravel()` for each axis of the view, in elements. No stride
            may be negative.
        offset: The index in `base.ravel()` of the view's first element.
        mode: How to write. With "set", `src` replaces the values of `base`, and where elements of
            the view overlap, the last in row-major order wins. With "add", all of them are added to
            `base`.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=base` the
            update is in place.

    Returns:
        An array with the shape, dtype and sharding of `base`, and with its values outside the view.

    Examples:
        >>> src = jnp.array([[1, 2], [3, 4]])
        >>> jfft.as_strided_scatter(jnp.zeros(4, int), src, (2, 2), (1, 1))
        Array([1, 3, 4, 0], dtype=int32)
        >>> jfft.as_strided_scatter(jnp.zeros(4, int), src, (2, 2), (1, 1), mode="add")
        Array([1, 5, 4, 0], dtype=int32)
    """
    mode = one_of("mode", mode, get_args(pair.Mode))
    view = _flat_view(shape, strides, offset)
    operands = as_operands(base, src)
    view, offsets = split_offsets(view, _checked_size("base", operands[0], view), *operands)
    return run_scatter(_write, *operands, *offsets, out=out, view=view, mode=mode)


def _flat_view(shape: Integers, strides: Integers, offset: int) -> View:
    shape = static_ints("shape", shape)
    strides = static_ints("strides", strides)
    offset = static_int("offset", offset)
    if len(shape) != len(strides):
        raise value_error(
            f"shape is {shape}, but strides is {strides}. Pass one stride for each axis."
        )
    if min(offset, *shape, *strides, 0) < 0:
        raise value_error(
            f"shape is {shape}, strides is {strides} and offset is {offset}. "
            f"None may be negative; jnp.flip reverses an axis."
        )
    return View((0,), (offset,), shape, strides)


def _checked_size(name: str, x: Any, view: View) -> int:
    """Return the size of `x`, which the view has to lie within."""
    size = static_int(f"the size of {name}", math.prod(shape_of(x)))
    last = view.offsets[0] + extent_of(view.dimensions) - 1
    if last >= size and 0 not in view.shape:
        raise value_error(
            f"shape {view.shape}, strides {view.strides} and offset {view.offsets[0]} "
            f"reach element {last}, which is out of bounds: {name} has {size}. Pass a smaller view."
        )
    return size


def _flattened(x: jax.Array) -> jax.Array:
    return gather_axes(x, range(x.ndim)).ravel()


def _read(x: jax.Array, *offsets: jax.Array, view: View) -> jax.Array:
    return pair.read(_flattened(x), view, *offsets)


def _write(
    base: jax.Array, src: jax.Array, *offsets: jax.Array, view: View, mode: pair.Mode
) -> jax.Array:
    src = checked_src(src, view.shape, base.dtype)
    written = embed(_flattened(base), src, view, *offsets, mode=mode)
    return reshard_like(written.reshape(base.shape), base)

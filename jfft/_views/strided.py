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
from jfft._views.embed import as_operands, detached, embed, fitted, scatter


@public
def as_strided(x: ArrayLike, shape: Integers, strides: Integers, offset: int = 0) -> jax.Array:
    """The array whose element `i` is `x.ravel()[offset + sum(i * strides)]`, as `torch.as_strided`.

    The result is a value and shares no memory with `x`; `as_strided_scatter` writes it back.

    Args:
        x: an array. Differentiable. Under `vmap`, strides and offset refer to one example.
        shape: of the result.
        strides: one for each of its axes, in elements. None may be negative.
        offset: the place of its first element.

    Examples:
        >>> jfft.as_strided(jnp.arange(5), shape=(3, 3), strides=(1, 1))
        Array([[0, 1, 2],
               [1, 2, 3],
               [2, 3, 4]], dtype=int32)
    """
    view = _flat_view(shape, strides, offset)
    x = as_exact("x", x)
    view, offsets = detached(view, _checked_size("x", x, view), x)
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
    """`base` with the view of `as_strided` replaced by `src`, as `torch.as_strided_scatter`.

    Args:
        base: the array whose shape, dtype and sharding the result has. Differentiable.
        src: the new values, of shape `shape`. Differentiable.
        shape, strides, offset: the view, as in `as_strided`.
        mode: with "set", where elements of the view share a place, the last in row-major order
            wins. With "add", all of them are added to what `base` has there.
        out: a buffer for the result, as in `jfft.into`. With `out=base` the update is in place.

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
    view, offsets = detached(view, _checked_size("base", operands[0], view), *operands)
    return scatter(_write, *operands, *offsets, out=out, view=view, mode=mode)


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
    src = fitted(src, view.shape, base.dtype)
    written = embed(_flattened(base), src, view, *offsets, mode=mode)
    return reshard_like(written.reshape(base.shape), base)

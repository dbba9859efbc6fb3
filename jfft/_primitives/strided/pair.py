"""The primitives that read and write a strided view, and their rules.

With R the matrix that picks a view's elements from the base, and L the mask that keeps the last of
the elements that share a place,

    read    R x
    add     base + R^T src
    set     (1 - R^T L R) base + R^T L src

so each transposes into the others, and none needs a residual.

A view with no dimensions may take a traced `position` along its axis. That has an axis for each
batch axis of the base, of size 1 where the examples share it. A view with dimensions may
take one for each of its axes, which all examples share. These stand for its offsets, which are then
zero, and they have to keep it within the base.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import jax
import jax.numpy as jnp
from jax import lax
from jax.interpreters import ad

from jfft._core import compat
from jfft._primitives.define import Target, bind, define_linear
from jfft._primitives.strided import by_index, by_slices
from jfft._primitives.strided.view import View

Mode: TypeAlias = Literal["set", "add"]


def read(x: jax.Array, view: View, *position: jax.Array) -> jax.Array:
    """Return the elements of the view, which must lie within x, on axes that are not sharded."""
    return bind(read_p, x, *_follow_batches(position, view, x), view=view)


def write(
    base: jax.Array, src: jax.Array, view: View, *position: jax.Array, mode: Mode
) -> jax.Array:
    """Return the base with `src` written to the view.

    `src` has the dtype of the base, and the shape that `read` returns.
    """
    src = _resharded(src, compat.partitions(_read_result(jax.typeof(base), view=view)), base)
    return bind(write_p, base, src, *_follow_batches(position, view, base), view=view, mode=mode)


def _follow_batches(positions: Sequence[jax.Array], view: View, base: jax.Array) -> list[jax.Array]:
    parts = view.batches(compat.partitions(base))
    return [
        _resharded(
            x, [None if n == 1 else p for n, p in zip(jnp.shape(x), parts, strict=True)], base
        )
        for x in positions
    ]


def _resharded(x: jax.Array, parts: Any, like: jax.Array) -> jax.Array:
    """Reshard x as `parts` says, over the explicit mesh that x or `like` is on."""
    if compat.partitions(x) == tuple(parts):
        return x
    own, other = (jax.typeof(array).sharding.mesh for array in (x, like))
    mesh = other if own.empty else own
    return jax.reshard(x, jax.NamedSharding(mesh, jax.P(*parts)))


def _read_result(x: compat.Aval, *position: compat.Aval, view: View) -> compat.Aval:
    parts = view.arrange(compat.partitions(x), [None] * len(view.shape))
    sharding = compat.with_partitions(x.sharding, parts)
    return x.update(shape=view.arrange(x.shape, view.shape), sharding=sharding)


def _write_result(base: compat.Aval, *others: compat.Aval, view: View, mode: Mode) -> compat.Aval:
    return base


def _read_transpose(cotangent: jax.Array, x: Any, *position: jax.Array, view: View) -> list[Any]:
    return [write(ad.instantiate_zeros(ad.Zero(x.aval)), cotangent, view, *position, mode="add")]


def _write_transpose(
    cotangent: jax.Array, base: Any, src: Any, *position: jax.Array, view: View, mode: Mode
) -> list[Any]:
    picked = read(cotangent, view, *position)
    if mode == "add":
        return [cotangent, picked]
    cleared = write(cotangent, jnp.zeros_like(picked), view, *position, mode="set")
    return [cleared, _last_visits(picked, view)]


def _last_visits(src: jax.Array, view: View) -> jax.Array:
    """Zero each element of `src` that a later one overwrites."""
    if not view.may_overlap:
        return src
    batches = [axis for axis in range(src.ndim) if not 0 <= axis - view.axes[0] < len(view.shape)]
    return jnp.where(lax.expand_dims(view.is_last_visit(), batches), src, jnp.zeros((), src.dtype))


# A batch axis stays where it is in the base, which may be large and donated. The other operands
# are brought in line with it.


def _read_batch(
    operands: Sequence[jax.Array], axes: Sequence[int | None], *, view: View
) -> tuple[jax.Array, int]:
    x, view, axis = _batch_base(operands, axes, view)
    position = _batch_position(operands[1:], axes[1:], view.batches(range(x.ndim)).index(axis))
    return read(x, view, *position), _axis_in_view(axis, view, x.ndim)


def _write_batch(
    operands: Sequence[jax.Array], axes: Sequence[int | None], *, view: View, mode: Mode
) -> tuple[jax.Array, int]:
    base, view, axis = _batch_base(operands, axes, view)
    src = _with_axis(operands[1], axes[1], _axis_in_view(axis, view, base.ndim))
    if axes[1] is None:
        src = jnp.broadcast_to(src, view.arrange(base.shape, view.shape))
    position = _batch_position(operands[2:], axes[2:], view.batches(range(base.ndim)).index(axis))
    return write(base, src, view, *position, mode=mode), axis


def _batch_base(
    operands: Sequence[jax.Array], axes: Sequence[int | None], view: View
) -> tuple[jax.Array, View, int]:
    base, axis = operands[0], axes[0]
    if axis is None:
        batched, at = next((x, a) for x, a in zip(operands, axes, strict=True) if a is not None)
        parts = compat.partitions(batched)[at], *compat.partitions(base)
        base, axis = _resharded(lax.broadcast(base, (batched.shape[at],)), parts, batched), 0
    shifted = tuple(old + (old >= axis) for old in view.axes)
    return base, dataclasses.replace(view, axes=shifted), axis


def _batch_position(
    positions: Sequence[jax.Array], axes: Sequence[int | None], target: int
) -> list[jax.Array]:
    return [_with_axis(x, axis, target) for x, axis in zip(positions, axes, strict=True)]


def _with_axis(x: jax.Array, axis: int | None, target: int) -> jax.Array:
    return jnp.expand_dims(x, target) if axis is None else jnp.moveaxis(x, axis, target)


def _axis_in_view(axis: int, view: View, rank: int) -> int:
    return view.arrange(range(rank), [-1] * len(view.shape)).index(axis)


def _read_portable(target: Target, x: jax.Array, *positions: jax.Array, view: View) -> jax.Array:
    if 0 in x.shape or 0 in view.shape:
        return jnp.zeros_like(x, shape=view.arrange(x.shape, view.shape))
    view, position = _placed(view, positions)
    if position is None and by_slices.is_regular(view):
        return by_slices.read(x, view)
    return by_index.read(x, view, position)


def _write_portable(
    target: Target, base: jax.Array, src: jax.Array, *positions: jax.Array, view: View, mode: Mode
) -> jax.Array:
    if 0 in base.shape or 0 in view.shape:
        return base
    src = _last_visits(src, view) if mode == "set" else src
    view, position = _placed(view, positions)
    if position is None and by_slices.is_regular(view):
        return by_slices.write(base, src, view, keep_base=mode == "add")
    return by_index.write(base, src, view, position, keep_base=mode == "add")


def _placed(view: View, positions: Sequence[jax.Array]) -> tuple[View, jax.Array | None]:
    """Return the view with any traced offsets in it, and the position of one with no dimensions."""
    if not positions or not view.shape:
        return view, next(iter(positions), None)
    offsets: Any = tuple(position.reshape(()) for position in positions)
    return dataclasses.replace(view, offsets=offsets), None


read_p = define_linear(
    "jfft_strided_read",
    result=_read_result,
    transpose=_read_transpose,
    batch=_read_batch,
    portable=_read_portable,
)
write_p = define_linear(
    "jfft_strided_write",
    linear_operands=2,
    result=_write_result,
    transpose=_write_transpose,
    batch=_write_batch,
    portable=_write_portable,
)

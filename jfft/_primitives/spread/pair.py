"""Spreading and interpolation, which are each other's transposes.

A point is given on each axis by the first cell that its bump covers and by its offset, the variable
of `bump.polynomials`. Neither is differentiated here. Operands have these shapes:

    cells, offsets   (*sets, rank, points)
    order            (*sets, 1, points), if the points are sorted: each one's place in the values
    values           (*sets, *shared, points)
    grid             (*sets, *shared, *shape)
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core import compat
from jfft._core.twofloat import TwoFloat
from jfft._kernels.call import call_kernel
from jfft._kernels.loader import declare_handler
from jfft._primitives import phases
from jfft._primitives.batches import align_batches, mapped_to_front, with_core
from jfft._primitives.define import Target, bind, define_linear
from jfft._primitives.spread import portable
from jfft._primitives.spread.bump import Bump, polynomials

_HANDLER = declare_handler("jfft_spread_v2")


class Grid(NamedTuple):
    shape: tuple[int, ...]  # No length is less than twice the width.
    bump: Bump

    def locate(self, turns: TwoFloat, dtype: Any) -> tuple[jax.Array, jax.Array]:
        """Return the cells and offsets of points, whose positions are given in periods.

        A position that is not finite gets a NaN offset.
        """
        sizes = lax.optimization_barrier(jnp.array(self.shape))[:, None]
        position = phases.fraction(turns).times(phases.whole(sizes, turns.high.dtype))
        whole = jnp.floor(position.high)
        rest = (position.high - whole) + position.low - self.bump.width % 2 / 2
        carry = jnp.floor(rest)
        first = whole.astype(sizes.dtype) + carry.astype(sizes.dtype) + 1 - self.bump.width // 2
        # It is within a period of the grid, so no division is needed to wrap it.
        cells = jnp.clip(jnp.where(first < 0, first + sizes, first), 0, sizes - 1)
        return cells.astype(jnp.int32), (2 * (rest - carry) - 1).astype(dtype)

    def spread(self, values: jax.Array, *points: jax.Array) -> jax.Array:
        return bind(_pair_p, values, *points, grid=self, is_spread=True)

    def interpolate(self, grid: jax.Array, *points: jax.Array) -> jax.Array:
        return bind(_pair_p, grid, *points, grid=self, is_spread=False)


def _result(x: compat.Aval, cells: Any, *others: Any, grid: Grid, is_spread: bool) -> Any:
    if is_spread:
        return with_core(x, 1, grid.shape, x.dtype)
    return with_core(x, len(grid.shape), cells.shape[-1:], x.dtype)


def _transpose(cotangent: jax.Array, x: Any, *points: Any, grid: Grid, is_spread: bool) -> Any:
    return [bind(_pair_p, cotangent, *points, grid=grid, is_spread=not is_spread)]


def _batch(operands: Sequence[Any], axes: Sequence[Any], **params: Any) -> tuple[jax.Array, int]:
    x, *points = operands
    if all(axis is None for axis in axes[1:]):
        shared = points[0].ndim - 2
        return bind(_pair_p, jnp.moveaxis(x, axes[0], shared), *points, **params), shared
    x, *points = mapped_to_front(operands, axes)
    cores = (x, x.ndim - points[0].ndim + 2), *((y, 2) for y in points)
    return bind(_pair_p, *align_batches(*cores, keeps_cores=True), **params), 0


def _portable(target: Target, *operands: jax.Array, grid: Grid, is_spread: bool) -> jax.Array:
    sets, rank = operands[1].shape[:-2], len(grid.shape)
    shared = operands[0].shape[len(sets) : -1 if is_spread else -rank]
    chunking = portable.chunking_for(target, is_spread, sets, shared, rank, grid.bump.width)
    options: dict[str, Any] = {"chunking": chunking, **grid._asdict()}

    def one_set(x: jax.Array, cells: jax.Array, offsets: jax.Array, order: Any = None) -> jax.Array:
        if is_spread:
            x = x if order is None else x.at[..., order[0]].get(mode="promise_in_bounds")
            return portable.spread(x, cells, offsets, **options)
        y = portable.interpolate(x, cells, offsets, **options)
        return y if order is None else y.at[..., order[0]].set(y, unique_indices=True)

    return functools.reduce(lambda function, _: jax.vmap(function), sets, one_set)(*operands)


def _native(
    target: Target, x: jax.Array, *points: jax.Array, grid: Grid, is_spread: bool
) -> jax.Array:
    result = _result(jax.typeof(x), *points, grid=grid, is_spread=is_spread)
    batch = x.shape[: -1 if is_spread else -len(grid.shape)]
    table = polynomials(grid.bump).astype(points[1].dtype)
    points = points if len(points) == 3 else (*points, points[0][..., :0, :])  # An empty order.
    if target.is_partitioned:  # The partitioner needs every operand to have every batch axis.
        axes = (*range(points[0].ndim - 2), len(batch), len(batch) + 1)
        points = tuple(lax.broadcast_in_dim(y, (*batch, *y.shape[-2:]), axes) for y in points)
    return call_kernel(
        _HANDLER,
        jax.ShapeDtypeStruct(result.shape, result.dtype),
        *(x, *points, lax.broadcast(table, batch if target.is_partitioned else ())),
        batch_rank=len(batch),
        attributes={"is_spread": is_spread},
    )


_pair_p = define_linear(
    "jfft_spread",
    result=_result,
    transpose=_transpose,
    batch=_batch,
    portable=_portable,
    native=_native,
)

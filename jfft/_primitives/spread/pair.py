"""Spreading and interpolation, which are each other's transposes.

A point is given on each axis by the first cell that its bump covers and by its offset, the variable
of `bump.polynomials`. Neither is differentiated here. Operands have these shapes:

    cells, offsets   (*sets, rank, points)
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
from jfft._primitives.batches import align_batches, with_core
from jfft._primitives.define import Target, bind, define_linear
from jfft._primitives.spread import portable
from jfft._primitives.spread.bump import polynomials

_HANDLER = declare_handler("jfft_spread_v1")


class Grid(NamedTuple):
    shape: tuple[int, ...]  # No length is less than twice the width.
    width: int

    def locate(self, turns: TwoFloat, dtype: Any) -> tuple[jax.Array, jax.Array]:
        """Return the cells and offsets of points, whose positions are given in periods.

        A position that is not finite gets a NaN offset.
        """
        sizes = lax.optimization_barrier(jnp.array(self.shape))[:, None]
        position = phases.fraction(turns).times(phases.whole(sizes, turns.high.dtype))
        whole = jnp.floor(position.high)
        rest = (position.high - whole) + position.low - self.width % 2 / 2
        carry = jnp.floor(rest)
        first = whole.astype(sizes.dtype) + carry.astype(sizes.dtype) + 1 - self.width // 2
        return (first % sizes).astype(jnp.int32), (2 * (rest - carry) - 1).astype(dtype)

    def spread(self, values: jax.Array, *points: jax.Array) -> jax.Array:
        return bind(_pair_p, values, *points, grid=self, is_spread=True)

    def interpolate(self, grid: jax.Array, *points: jax.Array) -> jax.Array:
        return bind(_pair_p, grid, *points, grid=self, is_spread=False)


def _result(x: compat.Aval, cells: Any, offsets: Any, *, grid: Grid, is_spread: bool) -> Any:
    if is_spread:
        return with_core(x, 1, grid.shape, x.dtype)
    return with_core(x, len(grid.shape), cells.shape[-1:], x.dtype)


def _transpose(cotangent: jax.Array, x: Any, *points: Any, grid: Grid, is_spread: bool) -> Any:
    return [bind(_pair_p, cotangent, *points, grid=grid, is_spread=not is_spread)]


def _batch(operands: Sequence[Any], axes: Sequence[Any], **params: Any) -> tuple[jax.Array, int]:
    x, cells, offsets = operands
    if axes[1] is None and axes[2] is None:
        shared = cells.ndim - 2
        return bind(_pair_p, jnp.moveaxis(x, axes[0], shared), cells, offsets, **params), shared
    pairs = zip(operands, axes, strict=True)
    x, cells, offsets = (y[None] if axis is None else jnp.moveaxis(y, axis, 0) for y, axis in pairs)
    aligned = align_batches(
        (x, x.ndim - cells.ndim + 2), (cells, 2), (offsets, 2), keeps_cores=True
    )
    return bind(_pair_p, *aligned, **params), 0


def _portable(target: Target, *operands: jax.Array, grid: Grid, is_spread: bool) -> jax.Array:
    one_set = portable.spread if is_spread else portable.interpolate
    sets, rank = operands[1].shape[:-2], len(grid.shape)
    shared = operands[0].shape[len(sets) : -1 if is_spread else -rank]
    chunking = portable.chunking_for(target, is_spread, sets, shared, rank, grid.width)
    function: Any = functools.partial(one_set, chunking=chunking, **grid._asdict())
    for _ in sets:
        function = jax.vmap(function)
    return function(*operands)


def _native(
    target: Target, x: jax.Array, *points: jax.Array, grid: Grid, is_spread: bool
) -> jax.Array:
    result = _result(jax.typeof(x), *points, grid=grid, is_spread=is_spread)
    batch = x.shape[: -1 if is_spread else -len(grid.shape)]
    table = polynomials(grid.width).astype(points[1].dtype)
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

"""Spreading as a scatter of windows, and interpolation as a gather of them, a chunk at a time.

The grid gets a margin that stands for its wrapped start, so each point is one index and one window.
Real and imaginary parts lie on a last axis: a GPU has atomic sums for reals only.
"""

import functools
import math
import os
import re
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._primitives.arrays import pad_last
from jfft._primitives.define import Target, unify_varying_axes
from jfft._primitives.spread.bump import Bump, polynomials
from jfft._primitives.stored import stored

_NUMBERS_PER_CHUNK = 2**22
_WEIGHTS_PER_FUSED_CHUNK = 2**26
_FEWEST_POINTS_PER_CHUNK = 256
_ADDITIONS_PER_CELL = 32
_DETERMINISTIC = re.compile(r"xla_gpu_(deterministic|exclude_nondeterministic)_ops(?!=[fF0])")
_IN_BOUNDS = lax.GatherScatterMode.PROMISE_IN_BOUNDS


class Chunking(NamedTuple):
    points: int  # The most points of each set in one chunk.
    is_fused: bool  # XLA computes the windows inside the scatter or the sum, and stores none.


def chunking_for(
    target: Target,
    is_spread: bool,
    sets: tuple[int, ...],
    shared: tuple[int, ...],
    rank: int,
    width: int,
) -> Chunking:
    """Size the chunks by what is stored for each point, given the batch shapes."""
    # A GPU that has to scatter in a fixed order stores the windows, to sort them.
    is_sorted = is_spread and _DETERMINISTIC.search(os.environ.get("XLA_FLAGS", ""))
    is_fused = target.platform == "gpu" and not is_sorted
    if is_fused:
        points = _WEIGHTS_PER_FUSED_CHUNK // (rank * width * _size(sets))
    else:
        points = _NUMBERS_PER_CHUNK // (2 * width**rank * _size(shared))
    return Chunking(max(points, _FEWEST_POINTS_PER_CHUNK), is_fused)


def spread(
    values: jax.Array,
    cells: jax.Array,
    offsets: jax.Array,
    *,
    shape: tuple[int, ...],
    bump: Bump,
    chunking: Chunking,
) -> jax.Array:
    """Spread one set of points, whose `cells` and `offsets` have shape (rank, points)."""
    batch, rank, width = values.shape[:-1], len(shape), bump.width
    axes = tuple(range(len(batch), len(batch) + rank))
    padded = (*batch, *(n + width - 1 for n in shape), 2)
    # Crowded cells would lose digits in one running sum, and on a GPU wait for each other.
    additions = cells.shape[1] * width**rank // math.prod(shape)
    copies = max(min(additions // _ADDITIONS_PER_CELL, _NUMBERS_PER_CHUNK // _size(padded)), 1)
    numbers = lax.ScatterDimensionNumbers(
        tuple(range(1, len(padded) + 1)), (len(padded),), (*axes, len(padded))
    )

    def add(grid: jax.Array, chunk: Any) -> tuple[jax.Array, None]:
        cells, offsets, values = chunk
        parts = lax.expand_dims(_parts(jnp.moveaxis(values, -1, 0)), [axis + 1 for axis in axes])
        windows = _weighted(parts, offsets, bump, chunking.is_fused)
        places = jnp.stack([*cells, jnp.arange(cells.shape[1], dtype=cells.dtype) % copies], -1)
        return lax.scatter_add(grid, places, windows, numbers, mode=_IN_BOUNDS), None

    zeros = unify_varying_axes(jnp.zeros((*padded, copies), offsets.dtype), values)[0]
    grid = lax.scan(add, zeros, _chunks(chunking.points, cells, offsets, values))[0].sum(-1)
    for axis, n in zip(axes, shape, strict=True):
        start, margin = (lax.slice_in_dim(grid, i, i + width - 1, axis=axis) for i in (0, n))
        grid = lax.dynamic_update_slice_in_dim(grid, start + margin, 0, axis)
    grid = grid[(..., *map(slice, shape), slice(None))]
    return lax.complex(grid[..., 0], grid[..., 1])


def interpolate(
    grid: jax.Array,
    cells: jax.Array,
    offsets: jax.Array,
    *,
    shape: tuple[int, ...],
    bump: Bump,
    chunking: Chunking,
) -> jax.Array:
    (rank, count), width = cells.shape, bump.width
    batch = grid.shape[:-rank]
    axes = tuple(range(len(batch), grid.ndim))
    grid = jnp.pad(_parts(grid), [(0, 0)] * len(batch) + [(0, width - 1)] * rank + [(0, 0)], "wrap")
    numbers = lax.GatherDimensionNumbers(tuple(range(1, grid.ndim + 1)), (), axes)

    def read(chunk: Any) -> jax.Array:
        cells, offsets = chunk
        windows = lax.gather(grid, cells.T, numbers, (*batch, *[width] * rank, 2), mode=_IN_BOUNDS)
        sums = _weighted(windows, offsets, bump, chunking.is_fused).sum([axis + 1 for axis in axes])
        return lax.complex(sums[..., 0], sums[..., 1])

    values = lax.collapse(lax.map(read, _chunks(chunking.points, cells, offsets)), 0, 2)
    return jnp.moveaxis(values[:count], 0, -1)


def _parts(z: jax.Array) -> jax.Array:
    return jnp.stack([z.real, z.imag], -1)


def _size(shape: tuple[int, ...]) -> int:
    """Return the product of the sizes, in which a symbolic or zero size counts as 1."""
    return math.prod(max(n, 1) for n in shape if isinstance(n, int))


def _chunks(most: int, *arrays: jax.Array) -> list[jax.Array]:
    """Cut the last axis of each array into equal chunks of at most that many points."""
    points = arrays[0].shape[-1]
    count = max(-(-points // most), 1)
    size = max(-(-points // count), 1)
    padded = (pad_last(x, 0, count * size - points) for x in arrays)
    return [jnp.moveaxis(x.reshape(*x.shape[:-1], count, size), -2, 0) for x in padded]


def _weighted(x: jax.Array, offsets: jax.Array, bump: Bump, is_fused: bool) -> jax.Array:
    """Multiply x by the weight of each cell that each point covers.

    It broadcasts to the shape (points, *batch, width for each axis of the grid, 2).
    """
    (rank, points), width = offsets.shape, bump.width
    highest, *others = polynomials(bump).astype(offsets.dtype)[:, None, None]
    lines = jnp.broadcast_to(highest, (rank, points, width))
    for coefficient in others:
        lines = lines * offsets[..., None] + coefficient
    shapes = np.where(np.eye(rank), width, 1).tolist()
    tables = map(stored, lines) if is_fused else stored(lines)
    factors = (
        line.reshape(points, *[1] * (x.ndim - rank - 2), *shape, 1)
        for line, shape in zip(tables, shapes, strict=True)
    )
    if not is_fused:
        return x * functools.reduce(jnp.multiply, factors)
    # XLA would store a product of the weights alone, since a batch shares it.
    whole = jnp.broadcast_to(x, (*x.shape[: -rank - 1], *[width] * rank, 2))
    return functools.reduce(jnp.multiply, factors, whole)

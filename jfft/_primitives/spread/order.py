"""Sorts points by their tiles of the grid, as the spreading kernel otherwise does each time."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._kernels.call import call_kernel
from jfft._kernels.loader import declare_handler
from jfft._primitives.batches import batch_aligned
from jfft._primitives.define import Target, bind, define

_HANDLER = declare_handler("jfft_counting_sort_v1")

# The side of a tile in one, two and three dimensions, as in the kernel's `tiles.h`.
_TILE_SIDES = {1: 4096, 2: 32, 3: 16}


def sort_by_tile(
    shape: tuple[int, ...], cells: jax.Array, offsets: jax.Array
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """Return the cells and the offsets of shape (rank, points) in order, and then that order."""
    side = _TILE_SIDES[len(shape)]
    counts = [max(n // side, 1) for n in shape]  # The last tile on an axis takes what is left over.
    tiles = jnp.zeros_like(cells[0])
    for line, count in zip(cells, counts, strict=True):
        tiles = tiles * count + jnp.minimum(lax.div(line, np.int32(side)), count - 1)
    order = bind(_order_p, tiles, count=math.prod(counts))
    cells, offsets = (x.at[:, order].get(mode="promise_in_bounds") for x in (cells, offsets))
    return cells, offsets, order[None]


def _portable(target: Target, keys: jax.Array, *, count: int) -> jax.Array:
    return lax.sort_key_val(keys, lax.broadcasted_iota(np.int32, keys.shape, keys.ndim - 1))[1]


def _native(target: Target, keys: jax.Array, *, count: int) -> jax.Array:
    return call_kernel(_HANDLER, keys, keys, batch_rank=keys.ndim - 1, attributes={"count": count})


# A stable argsort of the last axis, for 32-bit keys from 0 to below `count`.
_order_p: Any = define(
    "jfft_order",
    result=lambda keys, count: keys,
    batch=batch_aligned(lambda: _order_p, (1,)),
    portable=_portable,
    native=_native,
)

"""Takes a batch through a costly step a group at a time, to bound the memory of that step."""

import math
from collections.abc import Callable

import jax
from jax import lax

_BYTES_PER_GROUP = 2**28


def in_groups(
    function: Callable[[jax.Array], jax.Array], x: jax.Array, core: int, cells: int
) -> jax.Array:
    """Return `function(x)`, which takes all but the last `core` axes as a batch.

    Each example needs a workspace of `cells` elements, in the dtype of x. On a mesh, a loop would
    gather a sharded batch, so there the batch is split into groups only inside `shard_map`.
    """
    batch, mesh = x.shape[: x.ndim - core], jax.typeof(x).sharding.mesh
    is_on_mesh = any(n > 1 for name, n in mesh.shape.items() if name not in mesh.manual_axes)
    if is_on_mesh or not all(isinstance(n, int) for n in batch):
        return function(x)
    count, most = math.prod(batch), max(_BYTES_PER_GROUP // (cells * x.dtype.itemsize), 1)
    if count <= most:
        return function(x)
    size = max(n for n in range(1, most + 1) if count % n == 0)
    results = lax.map(function, x.reshape(count // size, size, *x.shape[len(batch) :]))
    return results.reshape(*batch, *results.shape[2:])

"""Makes axes whole on every device."""

from collections.abc import Collection

import jax


def gather_axes(x: jax.Array, axes: Collection[int]) -> jax.Array:
    """x with none of the axes split over an explicit mesh. An automatic mesh needs no help."""
    sharding = jax.typeof(x).sharding
    if all(sharding.spec[axis] is None for axis in axes):
        return x
    parts = [None if axis in axes else part for axis, part in enumerate(sharding.spec)]
    return jax.reshard(x, sharding.update(spec=sharding.spec.update(partitions=parts)))


def reshard_like(x: jax.Array, model: jax.Array) -> jax.Array:
    sharding = jax.typeof(model).sharding
    return x if jax.typeof(x).sharding == sharding else jax.reshard(x, sharding)

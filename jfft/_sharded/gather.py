"""Gathers the sharded axes of an array onto every device."""

from collections.abc import Collection

import jax

from jfft._core import compat


def gather_axes(x: jax.Array, axes: Collection[int]) -> jax.Array:
    """Gather those axes of x on an explicit mesh. On an automatic mesh, the compiler does it."""
    sharding = jax.typeof(x).sharding
    parts = compat.partitions(x)
    whole = tuple(None if axis in axes else part for axis, part in enumerate(parts))
    # XLA's FFT also refuses an array that is marked as a partial sum, or as the adjoint of one.
    if whole == parts and not (sharding.spec.unreduced or sharding.spec.reduced):
        return x
    return jax.reshard(x, jax.NamedSharding(sharding.mesh, jax.P(*whole)))


def reshard_like(x: jax.Array, model: jax.Array) -> jax.Array:
    if compat.partitions(x) == compat.partitions(model):
        return x
    return jax.reshard(x, jax.typeof(model).sharding)

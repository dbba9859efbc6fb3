"""Reads and sets the sharding that is part of an array's type."""

import contextlib
from collections.abc import Sequence
from typing import Any

import jax

from jfft._core.compat.tracing import is_transforming

Aval = jax.core.ShapedArray


def current_mesh() -> Any:
    """Return the mesh of `jax.set_mesh`, which may be empty.

    Under a transformation JAX gives only the abstract mesh, which has no devices.
    """
    return jax.sharding.get_abstract_mesh() if is_transforming() else jax.sharding.get_mesh()


def varying_axes(x: jax.Array) -> frozenset[str]:
    """Return the mesh axes over which x varies, inside `shard_map`."""
    return jax.typeof(x).manual_axis_type.varying


def partitions(x: Any) -> tuple[Any, ...]:
    """Return, for each axis of an array or aval, the explicit mesh axes that split it, or None."""
    aval = x if isinstance(x, Aval) else jax.typeof(x)
    return tuple(aval.sharding.spec.partitions)


def with_partitions(sharding: jax.NamedSharding, parts: Sequence[Any]) -> jax.NamedSharding:
    return sharding.update(spec=sharding.spec.update(partitions=tuple(parts)))


def broadcast(x: Any, shape: Sequence[int], sharding: jax.NamedSharding | None) -> jax.Array:
    """Broadcast x to a shape. The sharding is on an explicit mesh, or is None."""
    axes = tuple(range(len(shape) - x.ndim, len(shape)))
    if sharding is None or not any(sharding.spec.partitions):
        return jax.lax.broadcast_in_dim(x, shape, axes)
    # With no mesh set, JAX 0.12 ignores the sharding if x itself is on none.
    with jax.sharding.use_abstract_mesh(sharding.mesh.abstract_mesh):
        return jax.lax.broadcast_in_dim(x, shape, axes, out_sharding=sharding)


def on_mesh_of(x: jax.Array) -> contextlib.AbstractContextManager[Any]:
    """Return a context for slices, updates and gathers beside x, which may be on an explicit mesh.

    With no mesh set, JAX 0.11 leaves the zeros of their transposes unsharded, and then fails.
    """
    if not any(partitions(x)):
        return contextlib.nullcontext()
    return jax.sharding.use_abstract_mesh(jax.typeof(x).sharding.mesh)

"""Helpers for primitives whose operands have leading batch axes.

The trailing axes, on which the primitive acts, are called the core.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive

from jfft._core import compat
from jfft._primitives.define import Rule, bind, unify_varying_axes


def has_batch(x: jax.Array, rank: int) -> bool:
    """Return whether the axes before the last `rank` hold anything but exactly one example."""
    return math.prod(x.shape[: x.ndim - rank]) != 1


def mapped_to_front(operands: Sequence[jax.Array], axes: Sequence[int | None]) -> list[jax.Array]:
    """Move the axis that `vmap` maps to the front. An unmapped operand gets one of size 1."""
    pairs = zip(operands, axes, strict=True)
    return [x[None] if axis is None else jnp.moveaxis(x, axis, 0) for x, axis in pairs]


def batch_leading(primitive: Callable[[], Primitive], steps: Rule) -> Rule:
    """Make the batching rule of a primitive in which only the first operand has batch axes.

    If another operand is mapped, the rule maps `steps`, which computes the same in plain JAX.
    """

    def batch(
        operands: Sequence[Any], axes: Sequence[int | None], **params: Any
    ) -> tuple[Any, int]:
        if axes[0] is None or any(axis is not None for axis in axes[1:]):
            return jax.vmap(functools.partial(steps, **params), tuple(axes))(*operands), 0
        leading = jnp.moveaxis(operands[0], axes[0], 0)
        return bind(primitive(), leading, *operands[1:], **params), 0

    return batch


def align_batches(*pairs: tuple[jax.Array, int], keeps_cores: bool = False) -> list[jax.Array]:
    """Broadcast arrays to the same batch shape and sharding.

    Each pair is an array and the rank of its core. A sharded core is gathered, unless `keeps_cores`
    is true.
    """
    shape = jnp.broadcast_shapes(*(x.shape[: x.ndim - core] for x, core in pairs))
    parts, mesh = [None] * len(shape), None
    for x, core in pairs:
        for back, part in enumerate(reversed(compat.partitions(x)[: x.ndim - core]), 1):
            if part is not None and parts[-back] is None:
                parts[-back], mesh = part, jax.typeof(x).sharding.mesh

    def aligned(x: jax.Array, core: int) -> jax.Array:
        full = (*shape, *x.shape[x.ndim - core :])
        wanted = (
            *parts,
            *(compat.partitions(x)[x.ndim - core :] if keeps_cores else [None] * core),
        )
        on = jax.typeof(x).sharding.mesh if mesh is None else mesh
        sharding = jax.NamedSharding(on, jax.P(*wanted)) if any(wanted) else None
        if x.shape == full:
            is_placed = sharding is None or compat.partitions(x) == wanted
            return x if is_placed else jax.reshard(x, sharding)
        return compat.broadcast(x, full, sharding)

    return [aligned(x, core) for x, core in pairs]


def batch_aligned(primitive: Callable[[], Primitive], cores: Sequence[int]) -> Rule:
    """Make the batching rule for operands with equal batch axes, and cores of these ranks."""

    def batch(operands: Sequence[Any], axes: Sequence[Any], **params: Any) -> tuple[Any, Any]:
        leading = mapped_to_front(operands, axes)
        result = bind(primitive(), *align_batches(*zip(leading, cores, strict=True)), **params)
        return result, [0] * len(result) if primitive().multiple_results else 0

    return batch


def with_core(x: compat.Aval, rank: int, core: Sequence[int], dtype: Any) -> compat.Aval:
    """Return the type of x with its last `rank` axes, which are not sharded, replaced by `core`."""
    batch = x.ndim - rank
    parts = *compat.partitions(x)[:batch], *[None] * len(core)
    sharding = compat.with_partitions(x.sharding, parts)
    return x.update(
        shape=(*x.shape[:batch], *core), dtype=dtype, sharding=sharding, weak_type=False
    )


def zeros_last(like: jax.Array, length: int) -> jax.Array:
    """Return zeros with the dtype, batch axes and sharding of `like`, and a new last axis."""
    return zeros_core(like, 1, [length])


def zeros_core(like: jax.Array, rank: int, core: Sequence[int]) -> jax.Array:
    """Return zeros of the type of `like`, with its last `rank` axes replaced by `core`."""
    aval = with_core(jax.typeof(like), rank, core, like.dtype)
    zeros = compat.broadcast(np.zeros((), like.dtype), aval.shape, aval.sharding)
    return unify_varying_axes(zeros, like)[0]

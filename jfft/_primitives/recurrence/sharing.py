"""Remembers that all examples have the same filter, once it has been broadcast to each of them.

The primitives of a cascade take their sections second, and have a parameter `is_shared`. A portable
lowering then computes one set of tables, where it would otherwise compute one for each example.
"""

from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax import lax
from jax.extend.core import Primitive

from jfft._primitives.batches import batch_aligned
from jfft._primitives.define import Rule, Target


def are_shared(coefficients: jax.Array, rank: int = 3) -> bool:
    """Return whether all examples have the same coefficients, whose core has that rank."""
    return all(size == 1 for size in coefficients.shape[:-rank])


def batch_cascade(primitive: Callable[[], Primitive], cores: Sequence[int]) -> Rule:
    """Make the rule of `batch_aligned`, which also clears `is_shared` for mapped sections."""

    def batch(operands: Sequence[Any], axes: Sequence[Any], is_shared: bool, **params: Any) -> Any:
        rule = batch_aligned(primitive, cores)
        return rule(operands, axes, is_shared=is_shared and axes[1] is None, **params)

    return batch


def first_if_shared(target: Target, values: jax.Array, is_shared: bool, rank: int) -> jax.Array:
    """Return the coefficients, with batch axes of size 1 if they are shared."""
    # In a partitioned program, the first example may be on another device.
    if not is_shared or target.is_partitioned or 0 in values.shape:
        return values
    batch = [1] * (values.ndim - rank)
    return lax.slice(values, [0] * values.ndim, [*batch, *values.shape[-rank:]])


def distinct(target: Target, sections: jax.Array, is_shared: bool) -> jax.Array:
    """Return the sections for a portable lowering, with batch axes of size 1 if they are shared."""
    # If the compiler saw constant coefficients, it would simplify the rounding errors away.
    return lax.optimization_barrier(first_if_shared(target, sections, is_shared, 3))

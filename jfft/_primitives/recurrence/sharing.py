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


def are_shared(sections: jax.Array) -> bool:
    return all(size == 1 for size in sections.shape[:-3])


def batch_cascade(primitive: Callable[[], Primitive], cores: Sequence[int]) -> Rule:
    """Make the rule of `batch_aligned`, which also clears `is_shared` for mapped sections."""

    def batch(operands: Sequence[Any], axes: Sequence[Any], is_shared: bool, **params: Any) -> Any:
        rule = batch_aligned(primitive, cores)
        return rule(operands, axes, is_shared=is_shared and axes[1] is None, **params)

    return batch


def distinct(target: Target, sections: jax.Array, is_shared: bool) -> jax.Array:
    """Return the sections for a portable lowering, with batch axes of size 1 if they are shared."""
    if is_shared and not target.is_partitioned:  # The first example may be on another device.
        batch = sections.ndim - 3
        sections = lax.slice(sections, [0] * sections.ndim, [*[1] * batch, *sections.shape[-3:]])
    # If the compiler saw constant coefficients, it would simplify the rounding errors away.
    return lax.optimization_barrier(sections)

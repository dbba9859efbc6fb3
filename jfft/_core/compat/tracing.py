"""Tells traced values from concrete ones, and whether a transformation is running."""

from collections.abc import Sequence
from typing import Any, TypeGuard

import jax
from jax.extend.core import get_opaque_trace_state

# The value of jit's `inline` that merges the body into the caller's jaxpr while tracing.
INLINE: Any = jax.Inline.JAX_EARLY if hasattr(jax, "Inline") else True

outside_transformations = jax.core.eval_context

with outside_transformations():
    _EAGER = get_opaque_trace_state()


def is_transforming() -> bool:
    """Return whether jit, grad, vmap or the like is running, even if no argument is traced."""
    return get_opaque_trace_state() != _EAGER


def is_traced(value: object) -> bool:
    return isinstance(value, jax.core.Tracer)


def is_concrete(value: object) -> TypeGuard[jax.Array]:
    """Return whether the value is a JAX array that is not traced."""
    return isinstance(value, jax.Array) and not isinstance(value, jax.core.Tracer)


def concrete_value(tracer: Any) -> Any:
    """Return the concrete value of a tracer of an eager derivative, or else None."""
    return tracer.to_concrete_value()


def shapes_of(operands: Sequence[Any]) -> tuple[Any, ...]:
    """Return the shapes that a program is compiled for, which include the axes of an eager vmap."""
    return tuple([getattr(_unwrapped(x), "shape", ()) for x in operands])


def runs_eagerly(operands: Sequence[Any]) -> bool:
    """Return whether a call runs now: in eager code, or under a grad or vmap with no jit."""
    traced = [_unwrapped(x) for x in operands if is_traced(x)]
    return not any(map(is_traced, traced)) if traced else not is_transforming()


def _unwrapped(x: Any) -> Any:
    """Return the value inside any tracers of vmap and of derivatives."""
    while isinstance(x, jax.core.Tracer):
        if (inner := getattr(x, "val" if hasattr(x, "batch_dim") else "primal", None)) is None:
            break
        x = inner
    return x

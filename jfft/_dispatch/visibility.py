"""Finds how an array is sharded, where JAX shows that.

A concrete array says, and so does the type of one on an explicit mesh. On an automatic mesh,
tracing hides it, unless `into`, a plan or an eager derivative knows the array behind the tracer.
"""

import contextlib
import contextvars
from collections.abc import Iterator, Sequence
from typing import Any

import jax

from jfft._core import compat

_revealed: contextvars.ContextVar[tuple[tuple[Any, Any], ...]] = contextvars.ContextVar(
    "revealed", default=()
)


@contextlib.contextmanager
def revealing(tracers: Sequence[Any], shardings: Sequence[Any]) -> Iterator[None]:
    """Record, for the length of this context, the sharding of the array behind each tracer."""
    token = _revealed.set((*_revealed.get(), *zip(tracers, shardings, strict=True)))
    try:
        yield
    finally:
        _revealed.reset(token)


def visible_sharding(x: Any) -> jax.NamedSharding | None:
    """Return the sharding, or None on no mesh. If tracing hides it, only explicit axes show."""
    if compat.is_traced(x):
        sharding = _actual_sharding(x) or jax.typeof(x).sharding
    else:
        sharding = getattr(x, "sharding", None)
    return sharding if isinstance(sharding, jax.NamedSharding) and not sharding.mesh.empty else None


def is_hidden(x: Any) -> bool:
    """Return whether x may be split over automatic mesh axes in a way that tracing hides."""
    if not compat.is_traced(x) or _actual_sharding(x):
        return False
    mesh = jax.typeof(x).sharding.mesh
    return any(mesh.shape[name] > 1 for name in mesh.auto_axes)


def _actual_sharding(x: Any) -> Any:
    """Return the sharding of x, or of the array behind a tracer. None means that it is unknown."""
    if compat.is_traced(x):
        for tracer, sharding in _revealed.get():
            if tracer is x:
                return sharding
        x = compat.concrete_value(x)
    return getattr(x, "sharding", None)

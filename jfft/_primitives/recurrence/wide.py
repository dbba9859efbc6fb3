"""Arithmetic in about twice the precision of a filter's coefficients, for the portable lowerings.

Single precision widens to double, and double to a pair of doubles. A lowering may use doubles with
x64 off, and these two classes have the same methods, so each algorithm is written once.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.twofloat import TwoFloat

Wide = Any  # A `Double` or a `TwoFloat`. In both, `high` is the value in double precision.


class Double(NamedTuple):
    high: jax.Array

    def map(self, function: Callable[[jax.Array], Any]) -> "Double":
        return Double(function(self.high))

    def plus(self, other: "Double") -> "Double":
        return Double(self.high + other.high)

    def times(self, other: "Double") -> "Double":
        return Double(self.high * other.high)

    def sum(self, axis: int) -> "Double":
        return Double(self.high.sum(axis))


def widened(x: jax.Array) -> Wide:
    if jnp.finfo(x.dtype).bits == 64:
        return TwoFloat.of(x)
    return Double(x.astype(np.promote_types(x.dtype, np.float64)))


def matmul(a: Wide, b: Wide) -> Wide:
    """Multiply the matrices on the first two axes, so that the long axes stay innermost."""
    return a.map(lambda x: x[:, :, None]).times(b.map(lambda x: x[None])).sum(1)


def identity(size: int, like: jax.Array) -> Wide:
    """Return an identity matrix, on two new leading axes, for each entry of `like`."""
    blank = jnp.zeros_like(like)[None, None]
    eye = jax.lax.expand_dims(jnp.eye(size, dtype=like.dtype), range(2, blank.ndim))
    return widened(eye + blank)

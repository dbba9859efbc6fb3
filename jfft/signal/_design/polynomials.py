"""Products of polynomials, in NumPy or in JAX. Leading axes are a batch."""

import functools
from typing import Any

import numpy as np
from jax import lax


def multiply(numpy: Any, factors: Any) -> Any:
    """Multiply polynomials of shape (..., count, order + 1) into one of order `count * order`."""
    *batch, count, size = factors.shape

    def times(total: Any, factor: Any) -> Any:
        # The total ends in zeros, which make room for this factor and which `roll` brings round.
        return sum(factor[..., i, None] * numpy.roll(total, i, -1) for i in range(size))

    one = numpy.ones_like(factors.sum((-2, -1)))[..., None]  # It is sharded like the batch.
    one = numpy.pad(one, [(0, 0)] * len(batch) + [(0, count * (size - 1))])
    in_turn = numpy.moveaxis(factors, -2, 0)
    if numpy is np:
        return functools.reduce(times, in_turn, one)
    return lax.scan(lambda total, factor: (times(total, factor), None), one, in_turn)[0]


def from_roots(numpy: Any, roots: Any) -> Any:
    """Return the monic polynomial that has these roots, highest power first."""
    return multiply(numpy, numpy.stack([numpy.ones_like(roots), -roots], -1))

"""Points on the unit circle whose angle is many turns, to the last bit of their precision.

An angle of a million turns has no fractional digits left in float32. Here it is held in two floats,
and loses its whole turns after each product with an integer, which leaves the phasor as it is.
"""

import fractions

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft import _compat
from jfft._primitives.twofloat import TwoFloat


def constant(value: fractions.Fraction | float, dtype: np.dtype) -> TwoFloat:
    high = np.asarray(float(value), dtype)
    low = np.asarray(float(fractions.Fraction(value) - fractions.Fraction(float(high))), dtype)
    # XLA would fold (c + x) - c into x, and with it the rounding errors that these sums recover.
    return lax.optimization_barrier(TwoFloat(jnp.asarray(high), jnp.asarray(low)))


def multiple(turns: TwoFloat, count: jax.Array) -> TwoFloat:
    """`turns * count` modulo one, for integers that broadcast with it."""
    high = count.astype(turns.high.dtype)
    exact = TwoFloat(high, (count - high.astype(count.dtype)).astype(high.dtype))
    return fraction(turns.map(lambda x: lax.broadcast_to_rank(x, count.ndim)).times(exact))


def fraction(turns: TwoFloat) -> TwoFloat:
    """The same angle, within half a turn of zero."""
    return TwoFloat.of(turns.high - jnp.round(turns.high)).plus(TwoFloat.of(turns.low))


def phasor(turns: TwoFloat) -> jax.Array:
    """exp(2 pi i turns), for a `fraction`."""
    angle = 2 * np.pi * turns.high
    return _compat.stored(lax.complex(jnp.cos(angle), jnp.sin(angle)))

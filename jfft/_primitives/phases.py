"""Points on the unit circle whose angle is many turns, to the last bit of their precision.

An angle of a million turns has no fractional digits left in float32. Here it is held in two floats,
and loses its whole turns after each product with an integer, which leaves the phasor as it is.
"""

from fractions import Fraction

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.twofloat import TwoFloat, exact_sum
from jfft._primitives.stored import stored

# To 35 digits, as two doubles need.
TURNS_PER_RADIAN = Fraction("0.15915494309189533576888376337251436")


def split(value: Fraction, dtype: np.dtype) -> np.ndarray:
    """Split an exact value into a high and a low float, on the host."""
    high = float(dtype.type(value))
    return np.array([high, value - Fraction(high)], dtype)


def constant(value: Fraction, dtype: np.dtype) -> TwoFloat:
    # XLA would fold (c + x) - c into x, and with it the rounding errors that these sums recover.
    return lax.optimization_barrier(TwoFloat(*map(jnp.asarray, split(value, dtype))))


def in_turns(radians: TwoFloat) -> TwoFloat:
    return radians.times(constant(TURNS_PER_RADIAN, radians.high.dtype))


def whole(count: jax.Array, dtype: np.dtype) -> TwoFloat:
    """Convert integers to two floats, since one float32 is exact only up to 2^24."""
    high = count.astype(dtype)
    return TwoFloat(high, (count - high.astype(count.dtype)).astype(dtype))


def multiple(turns: TwoFloat, count: jax.Array) -> TwoFloat:
    """Return `turns * count` modulo one, where `count` holds integers that broadcast."""
    factor = whole(count, turns.high.dtype)
    # The product with each part is exact, so no digit is spent on whole turns.
    high, low = (TwoFloat.of(lax.broadcast_to_rank(x, count.ndim)).times(factor) for x in turns)
    return fraction(fraction(high).plus(fraction(low)))


def fraction(turns: TwoFloat) -> TwoFloat:
    """Remove the whole turns from an angle."""
    return exact_sum(*(part - jnp.round(part) for part in turns))


def phasor(turns: TwoFloat) -> jax.Array:
    """Return exp(2 pi i turns), for an angle that `fraction` has reduced."""
    angle = 2 * np.pi * turns.high
    return stored(lax.complex(jnp.cos(angle), jnp.sin(angle)))

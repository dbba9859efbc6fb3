"""Roots and powers of levels, with derivatives that stay finite in silence."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jfft._primitives.polar import is_zero


def root(power: jax.Array) -> jax.Array:
    """Return the square root, with a derivative of zero at zero."""
    at_zero = is_zero(power)
    return jnp.where(at_zero, 0, jnp.sqrt(jnp.where(at_zero, 1, power)))


def raised(levels: jax.Array, exponent: Any) -> jax.Array:
    """Raise levels to a positive power, with a derivative of zero at zero."""
    at_zero = is_zero(levels)
    return jnp.where(at_zero, 0, jnp.where(at_zero, 1, levels) ** exponent)


def inverse_root(power: jax.Array) -> jax.Array:
    """Return one over the square root, or zero where that would make a derivative overflow."""
    is_small = power < jnp.finfo(power.dtype).tiny ** 0.5
    return jnp.where(is_small, 0, lax.rsqrt(jnp.where(is_small, 1, power)))

"""Where a cascade settles on a constant input."""

import functools

import jax
import jax.numpy as jnp


def steady_state(sections: jax.Array) -> jax.Array:
    """Find the state, (..., sections, order), in which an input of 1 gives a constant output."""
    b, a = jnp.unstack(sections, axis=-2)
    gains = steady_gains(sections)[..., None]
    levels = jnp.concatenate([jnp.ones_like(gains[..., :1, :]), gains[..., :-1, :]], -2)
    return jnp.cumsum((b - a * gains)[..., :0:-1], -1)[..., ::-1] * jnp.cumprod(levels, -2)


def steady_gains(sections: jax.Array) -> jax.Array:
    """Find each section's gain at zero frequency."""
    # Summed in order, the terms of a narrow filter cancel exactly.
    sums = functools.reduce(jnp.add, jnp.unstack(sections, axis=-1))
    return sums[..., 0] / sums[..., 1]

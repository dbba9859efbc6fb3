"""Extends a signal past its ends, along its last axis."""

import jax
import jax.numpy as jnp


def extend(x: jax.Array, before: int, after: int, mode: str) -> jax.Array:
    """Pad the last axis in a mode of `jnp.pad`, or "odd" for a point reflection."""
    widths = [(0, 0)] * (x.ndim - 1) + [(before, after)]
    if mode == "odd":
        return jnp.pad(x, widths, "reflect", reflect_type="odd")
    return jnp.pad(x, widths, mode)

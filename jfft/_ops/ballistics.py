"""Attack and release: how fast a level follows its input up, and how fast down."""

from typing import Any

import jax
import jax.numpy as jnp

from jfft._core.arrays import ArrayLike, shape_of
from jfft._core.errors import value_error
from jfft._core.parameters import bounded_parameter
from jfft._primitives.recurrence.follower import follow

# A time constant of this many samples already follows at once, to double precision.
_INSTANT = 1 / 40


def as_time_constant(name: str, value: ArrayLike) -> Any:
    time = bounded_parameter(name, value, 0)
    if shape_of(time)[-1:] not in [(), (1,)]:
        raise value_error(
            f"{name} has shape {time.shape}, but it cannot change with time. Pass a scalar, or an "
            f"array whose last axis has length 1, such as {name}[:, None]."
        )
    return time


def follow_level(
    level: jax.Array, attack: jax.Array, release: jax.Array, start: jax.Array
) -> jax.Array:
    """Follow the last axis. The time constants are in samples, and have the shape (..., 1)."""
    rise, fall = (-jnp.expm1(-1 / jnp.maximum(time, _INSTANT)) for time in (attack, release))
    return follow(level, rise, fall, start)

"""The first steps of any function that works along one axis of a signal."""

import jax
import jax.numpy as jnp

from jfft._core.axes import resolve_axis
from jfft._core.dtypes import to_inexact
from jfft._sharded.gather import gather_axes


def signal_last(name: str, x: jax.Array, axis: int) -> jax.Array:
    """As floats, with the axis whole on each device and moved to the end."""
    x = to_inexact(name, x)
    axis = resolve_axis(axis, x.shape)
    return jnp.moveaxis(gather_axes(x, [axis]), axis, -1)

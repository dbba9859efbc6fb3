"""The first steps of any function that works along one axis of a signal."""

from typing import Any

import jax
import jax.numpy as jnp

from jfft import _arguments
from jfft._sharded.gather import gather_axes


def length_along(caller: str, name: str, x: Any, axis: int) -> int:
    """Of an argument that is not traced yet. It is at least 1."""
    shape = _arguments.shape_of(x)
    axis = _arguments.resolve_axis(caller, axis, shape)
    length = _arguments.static_int(caller, f"axis {axis} of {name}", shape[axis])
    if length == 0:
        raise ValueError(
            f"{caller}: {name} has shape {shape}, with length 0 on axis {axis}. Pass some samples."
        )
    return length


def signal_last(caller: str, name: str, x: jax.Array, axis: int) -> jax.Array:
    """As floats, with the axis whole on each device and moved to the end."""
    x = _arguments.to_inexact(caller, name, x)
    axis = _arguments.resolve_axis(caller, axis, x.shape)
    return jnp.moveaxis(gather_axes(x, [axis]), axis, -1)


def extend(x: jax.Array, before: int, after: int, mode: str) -> jax.Array:
    """Pad the last axis in a mode of `jnp.pad`, or "odd" for a point reflection."""
    widths = [(0, 0)] * (x.ndim - 1) + [(before, after)]
    if mode == "odd":
        return jnp.pad(x, widths, "reflect", reflect_type="odd")
    return jnp.pad(x, widths, mode)

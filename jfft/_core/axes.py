"""Checks of axes and shapes."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import static_int
from jfft._core.arrays import shape_of
from jfft._core.errors import value_error, with_name


def broadcast_shapes(**arrays: Any) -> tuple[int, ...]:
    return broadcast_named({name: shape_of(x) for name, x in arrays.items()})


def broadcast_named(shapes: dict[str, tuple[int, ...]]) -> tuple[int, ...]:
    """Return the shape to which the shapes broadcast. An error cites their names."""
    try:
        return jnp.broadcast_shapes(*shapes.values())
    except ValueError:
        given = " and ".join(f"{name} has shape {shape}" for name, shape in shapes.items())
        raise value_error(f"{given}. Pass shapes that broadcast together.") from None


def resolve_axes(axes: Sequence[int], shape: Sequence[int]) -> tuple[int, ...]:
    """Return the axes counted from the front, after checking that they are distinct and exist."""
    rank = len(shape)
    for axis in axes:
        if not -rank <= axis < rank:
            remedy = f"an axis from {-rank} to {rank - 1}" if rank else "an array, not a scalar"
            if rank and len(axes) > rank:
                remedy = f"an array with at least {len(axes)} axes"
            raise np.exceptions.AxisError(
                with_name(f"axis {axis} is out of range for shape {tuple(shape)}. Pass {remedy}.")
            )
    resolved = tuple(axis % rank for axis in axes)
    if len(set(resolved)) < len(resolved):
        raise value_error(
            f"axes is {tuple(axes)}, which repeats an axis of shape {tuple(shape)}. "
            f"Name each axis once."
        )
    return resolved


def resolve_axis(axis: int, shape: Sequence[int]) -> int:
    return resolve_axes([axis], shape)[0]


def length_along(name: str, x: Any, axis: int) -> int:
    """Return the length of an axis, after checking that it is static and at least 1."""
    shape = shape_of(x)
    axis = resolve_axis(axis, shape)
    length = static_int(f"axis {axis} of {name}", shape[axis])
    if length == 0:
        raise value_error(
            f"{name} has shape {shape}, with length 0 on axis {axis}. Pass some samples."
        )
    return length

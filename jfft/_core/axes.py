"""Checks of axes and shapes."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import static_int
from jfft._core.arrays import read_if_ref, shape_of
from jfft._core.errors import value_error, warn, with_name
from jfft._core.host import concrete_or_none

_T = TypeVar("_T")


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


def negative_axis(axis: int, x: Any) -> int:
    """Count the axis from the end, so that it stays right when batch axes are added in front."""
    return resolve_axis(axis, shape_of(x)) - len(shape_of(x))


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


def time_axis_hint(name: str, y: Any) -> str:
    """Return advice to append if a signal has an axis longer than its last, or else nothing."""
    lengths = [n if isinstance(n, int) else 0 for n in y.shape]  # Symbolic sizes are batches.
    if max(lengths) == lengths[-1]:
        return ""
    axis = lengths.index(max(lengths))
    return (
        f" Time is the last axis, and {name} has shape {y.shape}. "
        f"If its time is on axis {axis}, pass jnp.moveaxis({name}, {axis}, -1)."
    )


def check_time_last(name: str, y: Any) -> None:
    """Check that there are samples, and warn of a shape like a file's (time, channels)."""
    is_long = any(isinstance(n, int) and n > 256 for n in shape_of(y))
    if length_along(name, y, -1) <= 8 and is_long:
        warn(f"{name} has only {y.shape[-1]} samples.{time_axis_hint(name, y)}")


def for_each_axis(name: str, value: Any, count: int, check: Callable[[str, Any], _T]) -> list[_T]:
    """Check an argument that is one value for all the filtered axes, or a value for each."""
    value = read_if_ref(value)
    if isinstance(value, jax.Array) and (concrete := concrete_or_none(value)) is not None:
        value = concrete  # Under jit, the entries of a JAX array would be traced.
    if isinstance(value, str) or not (isinstance(value, Sequence) or np.ndim(value)):
        return [check(name, value)] * count
    if len(value) != count:
        raise value_error(
            f"{name} has {len(value)} entries, but {count} axes are filtered. Pass one value, or "
            f"one for each axis."
        )
    return [check(name, entry) for entry in value]

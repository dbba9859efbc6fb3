"""Checks of the axes, boundary modes and origins that the filters share."""

from typing import Any

import numpy as np

from jfft._core.arguments import Integers, one_of, static_int, static_ints
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.axes import resolve_axes
from jfft._core.errors import type_error, value_error

# SciPy's names for the modes of `extend`. Its "reflect" repeats the edge sample, unlike NumPy's.
_MODES = {
    "reflect": "symmetric",
    "constant": "constant",
    "nearest": "edge",
    "mirror": "reflect",
    "wrap": "wrap",
    "grid-mirror": "symmetric",
    "grid-constant": "constant",
    "grid-wrap": "wrap",
}


def boundary_mode(name: str, mode: str) -> str:
    return _MODES[one_of(name, mode, _MODES)]


def filtered_axes(x: Any, axes: Integers | None) -> tuple[int, ...]:
    shape = shape_of(x)
    return resolve_axes(range(len(shape)) if axes is None else static_ints("axes", axes), shape)


def checked_origin(origin: int, size: int) -> int:
    """Check that the output lies inside a filter of that size."""
    origin, first, last = static_int("origin", origin), -(size // 2), (size - 1) // 2
    if not first <= origin <= last:
        raise value_error(
            f"origin is {origin}, which is outside a filter of size {size}. "
            f"Pass a value from {first} to {last}."
        )
    return origin


def as_fill(cval: ArrayLike, x: Any) -> Any:
    """Check the value of the samples outside x."""
    fill = as_signal("cval", cval)
    if shape_of(fill):
        raise type_error(f"cval has shape {shape_of(fill)}. Pass one number.")
    if np.iscomplexobj(fill) and not np.iscomplexobj(x):
        raise value_error("cval is complex, but input is real. Pass a real cval.")
    return fill

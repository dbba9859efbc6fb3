"""Warns when `into` or a plan would round the double-precision coefficients of a filter."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import jax
import numpy as np

from jfft._core.errors import warn

_Function = TypeVar("_Function", bound=Callable[..., Any])

_POSITIONS: dict[Callable[..., Any], int] = {}


def has_poles_in_argument(position: int) -> Callable[[_Function], _Function]:
    """Mark a function whose positional argument there holds the poles of a recursive filter."""

    def mark(function: _Function) -> _Function:
        _POSITIONS[function] = position
        return function

    return mark


def warn_if_rounded(fn: Callable[..., Any], args: Sequence[Any]) -> None:
    """Warn if `fn` is marked, and tracing its arguments would round the poles."""
    if (position := _POSITIONS.get(fn)) is None or jax.enable_x64.value:
        return
    if any(map(_is_rounded, jax.tree.leaves(args[position : position + 1]))):
        warn(
            f"this rounds the coefficients of {fn.__name__} to float32, which moves its poles. "
            f"Close over them, as with functools.partial({fn.__name__}, ...)."
        )


def _is_rounded(values: Any) -> bool:
    """Return whether these are numbers on the host that single precision cannot hold exactly."""
    if not isinstance(values, float | complex | np.ndarray):
        return False
    with np.errstate(over="ignore"):
        return not np.array_equal(np.asarray(values, np.complex64).astype(complex), values)

"""Checks of sizes, flags, modes and single numbers. Each takes the name of the argument first."""

import operator
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core import compat
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.errors import type_error, value_error
from jfft._core.host import concrete_or_none

Integers: TypeAlias = int | Sequence[int]
_T = TypeVar("_T")


def check_static(name: str, value: object) -> None:
    if compat.is_traced(value):
        raise type_error(
            f"{name} is traced, but it must be known at compile time. Mark it static, "
            f"as in jax.jit(f, static_argnames=...), or close over it. "
            f"In a plan, pass it by keyword."
        )


def static_int(name: str, value: Any) -> int:
    if type(value) is int:
        return value
    check_static(name, value)
    if jax.export.is_symbolic_dim(value):
        raise type_error(f"{name} is the symbolic size {value}. Only batch axes may be symbolic.")
    try:
        return operator.index(value)
    except TypeError:
        raise type_error(f"{name} is {value!r}. Pass an integer.") from None


def static_ints(name: str, values: Integers) -> tuple[int, ...]:
    """Return a tuple, from one integer or from several."""
    if not isinstance(values, Iterable) or getattr(values, "ndim", None) == 0:
        return (static_int(name, values),)
    return tuple(static_int(f"an entry of {name}", value) for value in values)


def int_if_whole(value: Any) -> Any:
    """Convert a whole float such as `seconds * rate` to an int, and leave anything else alone."""
    return int(value) if isinstance(value, float | np.floating) and value.is_integer() else value


def static_length(name: str, value: Any) -> int:
    length = static_int(name, value)
    if length < 1:
        raise value_error(f"{name} is {length}. Pass a length of at least 1.")
    return length


def static_count(name: str, value: Any) -> int:
    count = static_int(name, value)
    if count < 0:
        raise value_error(f"{name} is {count}. Pass an integer that is not negative.")
    return count


def static_flag(name: str, value: object) -> bool:
    check_static(name, value)
    return bool(value)


def static_float(name: str, value: Any) -> float:
    check_static(name, value)
    if isinstance(value, str) or np.ndim(value) or not np.isrealobj(value) or value is None:
        raise type_error(f"{name} is {value!r}. Pass a real number.")
    return float(value)


def one_of(name: str, value: _T, choices: Collection[_T]) -> _T:
    if not isinstance(value, Hashable) or value not in choices:
        *others, last = map(repr, choices)
        raise value_error(f"{name} is {value!r}. Pass {', '.join(others)} or {last}.")
    return value


def real_scalar(name: str, value: ArrayLike) -> Any:
    """Check that the value is one real number. It may be traced."""
    number = as_signal(name, value)
    if shape_of(number) or jnp.issubdtype(jax.dtypes.result_type(number), np.complexfloating):
        raise type_error(f"{name} is {value!r}. Pass one real number.")
    return number


def positive_scalar(name: str, value: ArrayLike) -> Any:
    """Check that the value is one real number, and that it is above zero if it is concrete."""
    number = real_scalar(name, value)
    if (on_host := concrete_or_none(number)) is not None and not on_host > 0:
        raise value_error(f"{name} is {on_host}. Pass a number above zero.")
    return number


def static_positive(name: str, value: Any) -> float:
    return positive_scalar(name, static_float(name, value))

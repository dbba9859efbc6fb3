"""Converts what a user passed into arrays that JAX takes. Errors cite the argument's `name`."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.dtypes import check_numeric
from jfft._core.errors import type_error, value_error
from jfft._core.narrowing import (
    check_range,
    fits_in,
    is_wide_integer,
    to_floats,
    warn_of_rounding,
    would_wrap,
)

ArrayLike: TypeAlias = jax.typing.ArrayLike | jax.Ref | Sequence[Any]
Out: TypeAlias = jax.Array | jax.Ref | None

PLAIN_TYPES = (jax.Array, np.ndarray, int, float, complex)  # Neither Refs nor containers.


def is_ref(value: object) -> bool:
    # The test for a Ref is slow, so the usual types are ruled out first.
    return not isinstance(value, PLAIN_TYPES) and isinstance(value, jax.Ref)


def read_if_ref(value: Any) -> Any:
    return value[...] if is_ref(value) else value


def shape_of(array: Any) -> tuple[int, ...]:
    """Return the shape, or `()` for a Python scalar."""
    return tuple(getattr(array, "shape", ()))


def as_array(name: str, value: ArrayLike) -> Any:
    """Return a value that a jitted function accepts. Nothing is sent to a device yet."""
    if isinstance(value, jax.Array | int | float | complex) or is_ref(value):
        return value
    if value is None:
        raise type_error(f"{name} is None. Pass an array of numbers.")
    if hasattr(value, "__jax_array__"):
        return jnp.asarray(value)
    try:
        array = np.asarray(value)
    except jax.errors.TracerArrayConversionError:
        return jnp.asarray(value)
    except ValueError as error:
        raise value_error(f"{name} is not a rectangular array. {error}") from None
    check_numeric(name, array.dtype)
    if _has_masked_sample(value, array.ndim):
        raise value_error(
            f"{name} has masked samples, whose hidden values would be used. Replace them "
            f"first, as with numpy.ma.filled, or leave them out."
        )
    narrowed: dict[type, type] = {np.longdouble: np.float64, np.clongdouble: np.complex128}
    return array.astype(narrowed.get(array.dtype.type, array.dtype.type), copy=False)


def _has_masked_sample(value: Any, rank: int) -> bool:
    """`np.asarray` drops a mask, also from the rows of a list. It makes a masked scalar NaN."""
    if isinstance(value, list | tuple):
        return rank > 1 and any(_has_masked_sample(row, rank - 1) for row in value)
    # Only a subclass can have a mask, and NumPy imports `np.ma` on first use.
    return type(value) is not np.ndarray and bool(np.ma.is_masked(value))


def is_array_like(value: object) -> bool:
    """Return whether it is an array of any library, as opposed to a scalar or a setting."""
    protocols = ("__array__", "__array_interface__", "__jax_array__")
    return not isinstance(value, np.generic) and any(hasattr(type(value), p) for p in protocols)


def as_arrays(**values: ArrayLike) -> list[Any]:
    return [as_array(name, value) for name, value in values.items()]


def as_signal(name: str, value: ArrayLike) -> Any:
    """Convert data that will become floats, and warn if JAX's floats cannot hold its values."""
    if isinstance(value, jax.Array):
        return value
    array = as_array(name, value)
    # An integer that JAX's default type cannot hold would wrap, or be refused.
    if type(array) is int:
        array = float(array)
    elif is_wide_integer(array):
        return array.astype(float)
    check_range(name, array)
    return array


def as_operand(name: str, value: ArrayLike) -> Any:
    """Convert data whose integers stay integers, as long as int32 or uint32 can hold them."""
    if isinstance(value, jax.Array):
        return value
    array = as_array(name, value)
    check_range(name, array)
    if not would_wrap(array):
        return array
    return array.astype(np.uint32) if fits_in(array, np.uint32) else to_floats(name, array)


def as_exact(name: str, value: ArrayLike) -> Any:
    """Convert data for a function that promises to keep the dtype, and warn if it cannot."""
    if isinstance(value, jax.Array):
        return value
    array = as_array(name, value)
    if would_wrap(array):
        warn_of_rounding(name)
        return array.astype(float)
    check_range(name, array)
    return array

"""Converts what a user passed into arrays that JAX takes. Errors cite the argument's `name`."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.dtypes import (
    check_numeric,
)
from jfft._core.errors import type_error, value_error, warn

ArrayLike: TypeAlias = jax.typing.ArrayLike | jax.Ref | Sequence[Any]
Out: TypeAlias = jax.Array | jax.Ref | None


PLAIN_TYPES = (jax.Array, np.ndarray, int, float, complex)  # They are no Refs and no containers.

_SMALLEST_SINGLE = float(np.finfo(np.float32).tiny)  # XLA flushes smaller numbers to zero.
_LARGEST_SINGLE = float(np.finfo(np.float32).max)


def is_ref(value: object) -> bool:
    # The test for a Ref is slow, so the usual types are ruled out first.
    return not isinstance(value, PLAIN_TYPES) and isinstance(value, jax.Ref)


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
    elif _is_narrowed(array, "iu"):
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


def to_floats(name: str, integers: np.ndarray) -> np.ndarray:
    """Convert integers that are too wide for JAX, and warn if that changes a value."""
    floats = integers.astype(np.float32)
    with np.errstate(invalid="ignore"):  # The largest integers round up, out of their own range.
        if (floats.astype(integers.dtype) != integers).any():
            _warn_of_rounding(name)
    return floats


def as_exact(name: str, value: ArrayLike) -> Any:
    """Convert data for a function that promises to keep the dtype, and warn if it cannot."""
    if isinstance(value, jax.Array):
        return value
    array = as_array(name, value)
    if would_wrap(array):
        _warn_of_rounding(name)
        return array.astype(float)
    check_range(name, array)
    return array


def _warn_of_rounding(name: str) -> None:
    warn(
        f"{name} has integers that need more than 32 bits, so they are rounded to float32. "
        f"To keep them exact, set jax_enable_x64.",
    )


def is_wide_integer(array: Any) -> bool:
    """Return whether it is a NumPy array of 64-bit integers, which JAX takes in 32 bits."""
    return _is_narrowed(array, "iu")


def would_wrap(array: Any) -> bool:
    """Return whether NumPy integers change their values on the way into JAX."""
    return is_wide_integer(array) and not fits_in(array, array.dtype)


def fits_in(array: np.ndarray, dtype: Any) -> bool:
    """Return whether JAX's form of an integer dtype holds all of these values."""
    limits = jnp.iinfo(jax.dtypes.canonicalize_dtype(dtype))
    return not array.size or limits.min <= array.min().item() <= array.max().item() <= limits.max


def check_no_wrap(unwrapped: np.ndarray, dtype: np.dtype) -> None:
    """Warn if a result that NumPy would hold in 64 bits does not fit in its integer dtype."""
    if not fits_in(unwrapped, dtype):
        warn(
            f"the result has integers that {dtype} cannot hold, so they wrap. Pass floats, or set "
            f"jax_enable_x64.",
        )


def check_range(name: str, array: Any) -> None:
    """Warn if doubles on the host overflow, or all underflow, on the way into JAX."""
    if isinstance(array, float | complex):
        if array == 0 or _SMALLEST_SINGLE <= abs(array) <= _LARGEST_SINGLE:
            return
        array = np.asarray(array)
    if not _is_narrowed(array, "fc") or not array.size:
        return
    peak = _finite_peak(array)
    if peak > _LARGEST_SINGLE or 0 < peak < _SMALLEST_SINGLE:
        warn(
            f"the largest magnitude in {name} is {peak:.3g}, which "
            f"{'overflows' if peak > 1 else 'underflows'} in float32. Rescale it, or set "
            f"jax_enable_x64 to compute in double precision.",
        )


def _finite_peak(array: np.ndarray) -> float:
    """Return the largest finite magnitude of a real or an imaginary part."""
    if array.dtype.kind == "c":
        array = array.ravel("K").view(array.real.dtype)
    peak = max(array.max(), -array.min())  # Unlike `abs`, this needs no temporary.
    return float(peak if math.isfinite(peak) else abs(array[np.isfinite(array)]).max(initial=0))


def _is_narrowed(array: Any, kinds: str) -> bool:
    """Return whether it is a NumPy array of one of these kinds that JAX takes in fewer bits."""
    return (
        isinstance(array, np.ndarray)
        and array.dtype.kind in kinds
        and jax.dtypes.canonicalize_dtype(array.dtype) != array.dtype
    )

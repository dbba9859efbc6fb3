"""Checks of the arguments that the peak functions share."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core import compat
from jfft._core.arguments import static_int, static_length
from jfft._core.arrays import ArrayLike, as_array, read_if_ref, shape_of
from jfft._core.errors import type_error, value_error
from jfft._core.host import concrete_or_none
from jfft._ops.doubles import as_unrounded

# Twice an index, and an index plus a window, have to fit in 32 bits.
_LONGEST = 2**29


def as_real_array(name: str, value: ArrayLike) -> Any:
    """Convert to an array of real numbers, with the dtype that it has. A Ref is read."""
    array = as_array(name, value)
    array = read_if_ref(array)
    if np.iscomplexobj(array):
        raise type_error(f"{name} is complex. Pass real values, such as its magnitude.")
    return array if isinstance(array, jax.Array) else np.asarray(array)


def real_values(name: str, value: ArrayLike) -> Any:
    """Convert to an array of real numbers. Integers from the host become doubles."""
    return as_real_array(name, as_unrounded(name, value))


def vector(name: str, array: Any) -> Any:
    if array.ndim != 1:
        remedy = ", and use jax.vmap for a batch" if array.ndim else ""
        raise value_error(f"{name} has shape {array.shape}. Pass a 1-D array{remedy}.")
    if static_int(f"the length of {name}", array.shape[0]) > _LONGEST:
        raise value_error(f"{name} has length {len(array)}. Pass at most {_LONGEST} at a time.")
    return array


def index_vector(name: str, value: ArrayLike) -> Any:
    array = vector(name, as_real_array(name, value))
    if not array.size:
        return np.zeros(0, np.int32)
    if not jnp.issubdtype(array.dtype, np.integer):
        raise type_error(
            f"{name} has dtype {array.dtype}, and jfft cannot safely cast that to indices. "
            f"Pass integers."
        )
    return array


def checked_number(name: str, value: ArrayLike, least: int, *, is_strict: bool = False) -> Any:
    """Check one real number. If it is concrete, check that it is at least, or above, `least`."""
    number = real_values(name, value)
    if shape_of(number):
        raise type_error(f"{name} has shape {number.shape}. Pass one real number.")
    concrete = concrete_or_none(number)
    if concrete is not None and not (concrete > least if is_strict else concrete >= least):
        bound = "above" if is_strict else "of at least"
        raise value_error(f"{name} is {value}. Pass a number {bound} {least}.")
    return number


def window_length(wlen: ArrayLike | None) -> Any:
    return np.array(np.inf) if wlen is None else checked_number("wlen", wlen, 1, is_strict=True)


def is_any_traced(operands: Any) -> bool:
    return any(map(compat.is_traced, jax.tree.leaves(operands)))


def checked_size(size: int | None, operands: Any) -> int | None:
    """Check `size`, which may be None only if the number of results can be read at once."""
    if size is not None:
        return static_length("size", size)
    if is_any_traced(operands):
        raise type_error(
            "size is None, but an argument is traced, as under jit, vmap or grad, so the number "
            "of results is not known. Pass the most that you expect, as in size=100. Indices are "
            "then padded with -1."
        )
    return None

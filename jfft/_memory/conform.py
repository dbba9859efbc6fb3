"""Converts the arguments of a plan to the planned dtypes, where that loses nothing."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arrays import as_array, is_ref, shape_of
from jfft._core.errors import value_error
from jfft._core.narrowing import check_range, fits_in, is_wide_integer, to_floats, would_wrap


def convert_to_specs(operands: Sequence[Any], specs: Sequence[Any]) -> list[Any]:
    """Convert host arrays and scalars to the specs' dtypes. The plan refuses other mismatches."""
    results = []
    for position, (x, spec) in enumerate(zip(operands, specs, strict=True)):
        if not isinstance(x, jax.Array):
            x = _from_host(f"argument {position}", x, spec)
        elif x.dtype != spec.dtype and x.weak_type and _is_promotable_scalar(x, spec.dtype):
            x = x.astype(spec.dtype)
        results.append(x)
    return results


def _from_host(name: str, value: Any, spec: jax.ShapeDtypeStruct) -> Any:
    array = as_array(name, value)
    if jnp.issubdtype(spec.dtype, np.integer):
        is_unsigned = spec.dtype == np.uint32 and is_wide_integer(array)
        if is_unsigned and fits_in(array, np.uint32):
            return array.astype(np.uint32)
        if would_wrap(array):
            raise value_error(
                f"{name} has integers that {spec.dtype} cannot hold. Plan for floats and "
                f"pass it as floats, or set jax_enable_x64."
            )
        return array
    if would_wrap(array):
        array = to_floats(name, array)
    check_range(name, array)
    if is_ref(array) or not _is_promotable_scalar(array, spec.dtype):
        return array
    number = np.asarray(array, spec.dtype)
    return number.item() if spec.weak_type else number


def _is_promotable_scalar(x: Any, dtype: Any) -> bool:
    """Return whether `x` is a scalar that the float or complex `dtype` can represent."""
    if shape_of(x) or not jnp.issubdtype(dtype, np.inexact):
        return False
    return jnp.issubdtype(dtype, np.complexfloating) or not np.iscomplexobj(x)

"""Notices when a convolution overflows only because JAX narrows 64-bit integers to 32 bits."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from jfft._core.host import are_concrete


def may_overflow(operands: Sequence[Any]) -> bool:
    """Return whether the operands are concrete 64-bit integers whose result may overflow int32.

    The operands are the two inputs, and then the value that pads the first, if there is one.
    """
    dtype = np.result_type(*(getattr(x, "dtype", type(x)) for x in operands[:2]))
    if jax.dtypes.canonicalize_dtype(dtype) == dtype:
        return False
    if not all(map(_is_readable, operands)):
        return False
    x, h, *fill = (abs(np.asarray(x) * 1.0) for x in operands)
    x_peak, h_peak = x.max(initial=0), h.max(initial=0)
    bound = min(x_peak * h.sum(), h_peak * x.sum()) + sum(value.max() * h.sum() for value in fill)
    return bool(max(bound, x_peak, h_peak) > np.iinfo(np.int32).max)


def _is_readable(x: Any) -> bool:
    if not are_concrete(x):
        return False
    return not isinstance(x, jax.Array) or x.is_fully_addressable


def has_wrapped(exact: jax.Array, rounded: jax.Array) -> bool:
    """Return whether an integer result has wrapped, by comparing it with the result in floats."""
    return not (abs(np.asarray(exact, float) - np.asarray(rounded, float)) < 2**31).all()

"""Notices when NumPy's 64-bit values do not survive the way into JAX's 32 bits."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.errors import warn

_SMALLEST_SINGLE = float(np.finfo(np.float32).tiny)  # XLA flushes smaller numbers to zero.
_LARGEST_SINGLE = float(np.finfo(np.float32).max)


def _is_narrowed(array: Any, kinds: str) -> bool:
    """Return whether it is a NumPy array of one of these kinds that JAX takes in fewer bits."""
    return (
        isinstance(array, np.ndarray)
        and array.dtype.kind in kinds
        and jax.dtypes.canonicalize_dtype(array.dtype) != array.dtype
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


def to_floats(name: str, integers: np.ndarray) -> np.ndarray:
    """Convert integers that are too wide for JAX, and warn if that changes a value."""
    floats = integers.astype(np.float32)
    with np.errstate(invalid="ignore"):  # The largest integers round up, out of their own range.
        if (floats.astype(integers.dtype) != integers).any():
            warn_of_rounding(name)
    return floats


def warn_of_rounding(name: str) -> None:
    warn(
        f"{name} has integers that need more than 32 bits, so they are rounded to float32. "
        f"To keep them exact, set jax_enable_x64."
    )


def check_no_wrap(unwrapped: np.ndarray, dtype: np.dtype) -> None:
    """Warn if a result that NumPy would hold in 64 bits does not fit in its integer dtype."""
    if not fits_in(unwrapped, dtype):
        warn(
            f"the result has integers that {dtype} cannot hold, so they wrap. Pass floats, or set "
            f"jax_enable_x64."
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
            f"{'overflows' if peak > 1 else 'underflows'} in float32. Rescale it, or on a CPU or "
            f"GPU set jax_enable_x64 to compute in double precision."
        )


def _finite_peak(array: np.ndarray) -> float:
    """Return the largest finite magnitude of a real or an imaginary part."""
    if array.dtype.kind == "c":
        array = array.ravel("K").view(array.real.dtype)
    peak = max(array.max(), -array.min())  # Unlike `abs`, this needs no temporary.
    return float(peak if math.isfinite(peak) else abs(array[np.isfinite(array)]).max(initial=0))

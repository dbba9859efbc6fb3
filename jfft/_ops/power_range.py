"""The warning for a power that its dtype cannot hold, although the signal's samples fit.

A few samples of the input clear an ordinary call, which then does not wait for its result. Only a
signal that is silent, very small or very large has the result read back and examined.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core import compat
from jfft._core.arrays import is_ref, shape_of
from jfft._core.errors import warn

_SAMPLES = 32  # Of each row.


def check_power(
    power: jax.Array,
    power_axes: tuple[int, ...] | None,
    signals: Sequence[Any],
    axis: int | None,
    exponent: float = 2,
) -> None:
    """Warn if a concrete result has overflowed, or has lost values that matter to underflow.

    Args:
        power: the result, which grows as the signals do to the given `exponent`.
        power_axes: the axes of `power` that one row of a signal gives, or None for all.
        signals: the inputs, as `as_signal` returns them.
        axis: their time axis, or None to take each as a single row.
        exponent: 2 for a power.
    """
    if not compat.is_concrete(power) or power.size == 0:
        return
    if (on_host := _read_if_cheap(signals)) is None:
        return
    limits = jnp.finfo(power.dtype)
    rows = [_as_rows(x, axis) for x in on_host]
    low, high = (float(limit) ** (0.5 / exponent) for limit in (limits.tiny, limits.max))
    if all(_is_between(x, low, high) for x in rows):
        return

    levels = jax.device_get(power)
    levels = np.abs(levels) if np.iscomplexobj(levels) else levels
    peaks = levels.max(power_axes)
    is_too_large = ~np.isfinite(peaks)
    # A zero beside a larger peak than this stands for a value below the peak's own rounding.
    is_too_small = (peaks < limits.tiny / limits.eps) & (levels.min(power_axes) < limits.tiny)
    if not (is_too_large | is_too_small).any():
        return
    # With no small sample, a zero is exact, as when the only sound comes after the last frame.
    has_small_sample = [((x != 0) & (np.abs(x) <= low)).any(-1) for x in rows]
    is_too_small = is_too_small & functools.reduce(np.logical_or, has_small_sample)
    for x in rows:
        is_too_large = is_too_large & np.isfinite(x).all(-1)
        # Silence has no power to lose, and neither has a constant once its trend is removed.
        has_tiny_start = (x[..., 0] != 0) & (np.abs(x[..., 0]) < low**2)
        is_too_small = is_too_small & ((x != x[..., :1]).any(-1) | has_tiny_start)
    if is_too_large.any():
        _warn(f"above {limits.max:.0e}", limits.dtype, "are not finite")
    if is_too_small.any():
        _warn(f"below {limits.tiny:.0e}", limits.dtype, "come back as zeros")


def _read_if_cheap(signals: Sequence[Any]) -> list[np.ndarray] | None:
    """Return NumPy arrays, or None. A copy stalls a device, so one is made once for each shape."""
    if all(map(_is_on_host, signals)):
        return [np.asarray(x) for x in signals]
    if any(is_ref(x) or not getattr(x, "is_fully_addressable", True) for x in signals):
        return None
    is_first = next(_true_once(*map(shape_of, signals)), False)
    return jax.device_get(list(signals)) if is_first else None


def _is_on_host(x: Any) -> bool:
    if not isinstance(x, jax.Array):
        return not is_ref(x)
    devices: set[Any] = x.sharding.device_set
    return len(devices) == 1 and next(iter(devices)).platform == "cpu"


@functools.lru_cache(maxsize=1024)
def _true_once(*key: Any) -> Iterator[bool]:
    return iter([True])


def _as_rows(x: np.ndarray, axis: int | None) -> np.ndarray:
    if axis is None:
        return x.ravel("K")
    return x if axis in (-1, x.ndim - 1) else np.moveaxis(x, axis, -1)


def _is_between(rows: np.ndarray, low: float, high: float) -> bool:
    samples = rows[..., :: rows.shape[-1] // _SAMPLES | 1]
    peaks = np.abs(samples).max(-1)
    return low < float(peaks.min()) and float(peaks.max()) < high


def _warn(bound: str, dtype: np.dtype, outcome: str) -> None:
    wider = ", or on a CPU or GPU set jax_enable_x64 and pass it as float64"
    warn(
        f"the result has values {bound}, which do not fit in {dtype} and {outcome}. "
        f"Rescale the input{wider if dtype == np.float32 else ''}."
    )

"""`find_peaks`: its arguments, and its results with and without a fixed size."""

from __future__ import annotations

from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core import compat
from jfft._core.arrays import ArrayLike
from jfft._core.errors import value_error
from jfft._core.narrowing import check_range
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.doubles import pack_doubles
from jfft.signal._peaks import eager, selection
from jfft.signal._peaks.arguments import (
    checked_number,
    checked_size,
    real_values,
    vector,
    window_length,
)
from jfft.signal._peaks.selection import Conditions, Interval

Condition: TypeAlias = ArrayLike | tuple[ArrayLike | None, ArrayLike | None] | None

_PROPERTIES = (
    *("plateau_sizes", "left_edges", "right_edges", "peak_heights"),
    *("left_thresholds", "right_thresholds", "prominences", "left_bases", "right_bases"),
    *("widths", "width_heights", "left_ips", "right_ips", "count"),
)


@public
def find_peaks(
    x: ArrayLike,
    height: Condition = None,
    threshold: Condition = None,
    distance: ArrayLike | None = None,
    prominence: Condition = None,
    width: Condition = None,
    wlen: ArrayLike | None = None,
    rel_height: ArrayLike = 0.5,
    plateau_size: Condition = None,
    *,
    size: int | None = None,
) -> tuple[jax.Array, dict[str, jax.Array]]:
    """Find the local maxima of a signal that meet some conditions, as `scipy.signal.find_peaks`.

    A peak is a sample, or the middle of a run of equal samples, with a lower sample on each side.
    A condition is a least value, or a pair `(least, greatest)` in which either may be None. Each
    bound is a number, or an array with an entry for each sample. The conditions apply in this
    order: `plateau_size`, `height`, `threshold`, `distance`, `prominence`, `width`. Every argument
    but `size` may be traced.

    Args:
        x: A real 1-D array. The properties that are floats are differentiable in it. NumPy's
            doubles are compared unrounded, even with x64 off.
        height: The condition on a peak's value. It adds the property "peak_heights".
        threshold: The condition on the drop to each of the two neighbouring samples. It adds
            "left_thresholds" and "right_thresholds".
        distance: The least number of samples from one peak to the next, at least 1. Higher peaks
            are kept first, and the later of two equal ones.
        prominence: The condition on how far a peak stands above the higher of its two bases. A
            base is the lowest sample before the signal rises above the peak, or ends. It adds
            "prominences", "left_bases" and "right_bases".
        width: The condition on a peak's width in samples. It adds the properties of `prominence`,
            "widths", the "width_heights" at which those are measured, and the interpolated
            positions "left_ips" and "right_ips" where they end.
        wlen: The length, above 1, of a window centred on each peak to which its bases are limited.
        rel_height: How far below a peak its width is measured, as a fraction of its prominence.
            Differentiable.
        plateau_size: The condition on the number of equal samples at the top. It adds
            "plateau_sizes", "left_edges" and "right_edges".
        size: The static length of the results, which `jit`, `vmap` and `grad` need. They hold the
            first `size` peaks that meet all the conditions. After those, indices are -1 and other
            properties are 0. It adds the scalar "count", the number of peaks that meet all the
            conditions; if that is above `size`, some were left out.

    Returns:
        The indices of the peaks in increasing order, and a dictionary of their properties. Floats
        have the precision of `x`, and at least single.

    Examples:
        >>> x = jnp.array([0.0, 2.0, 1.0, 1.5, 0.0, 3.0, 0.0])
        >>> peaks, properties = jfft.signal.find_peaks(x, prominence=1)
        >>> peaks.tolist(), properties["prominences"].tolist()
        ([1, 5], [2.0, 3.0])
        >>> peaks, properties = jax.jit(lambda x: jfft.signal.find_peaks(x, size=4))(x)
        >>> peaks.tolist(), int(properties["count"])
        ([1, 3, 5, -1], 3)
    """
    x = vector("x", real_values("x", x))
    conditions = Conditions(
        plateau_size=_interval("plateau_size", plateau_size, len(x)),
        height=_interval("height", height, len(x)),
        threshold=_interval("threshold", threshold, len(x)),
        distance=None if distance is None else checked_number("distance", distance, 1),
        prominence=_interval("prominence", prominence, len(x)),
        width=_interval("width", width, len(x)),
        wlen=None if prominence is None and width is None else window_length(wlen),
        rel_height=None if width is None else checked_number("rel_height", rel_height, 0),
    )
    size = checked_size(size, (x, conditions))
    if conditions.has_measures:
        check_range("x", x)
    if len(x) < 3:  # It has no peaks, and nor has a longer one of zeros.
        x = np.zeros(3, x.dtype if jnp.issubdtype(x.dtype, np.floating) else float)
        conditions = jax.tree.map(lambda bound: np.zeros(()) if bound.ndim else bound, conditions)
    if size is None:
        with compat.outside_transformations():
            columns = _find_all(x, conditions)
    else:
        columns = run(selection.find, *pack_doubles((x, conditions)), size=size)
    return columns["peaks"], {name: columns[name] for name in _PROPERTIES if name in columns}


def _interval(name: str, condition: Any, length: int) -> Interval | None:
    """Split a condition into its two bounds. Anything of length 2 is a pair, as in SciPy."""
    if condition is None:
        return None
    if not isinstance(condition, list | tuple):
        is_optional_pair = isinstance(condition, np.ndarray) and condition.dtype == object
        condition = condition.tolist() if is_optional_pair else real_values(name, condition)
    is_pair = getattr(condition, "ndim", 1) and len(condition) == 2
    least, greatest = condition if is_pair else (condition, None)
    return _bound(name, least, length), _bound(name, greatest, length)


def _bound(name: str, value: Any, length: int) -> Any:
    if value is None:
        return None
    bound = real_values(name, value)
    if bound.shape not in ((), (1,), (length,)):
        raise value_error(
            f"{name} has a bound of shape {bound.shape}, but x has length {length}. Pass a "
            f"number, an array of that length, or a pair (least, greatest) of those."
        )
    return bound.reshape(()) if bound.shape == (1,) else bound


def _find_all(signal: Any, conditions: Conditions) -> dict[str, jax.Array]:
    x, conditions = jax.tree.map(eager.padded_to_shared_length, (signal, conditions))
    operands = pack_doubles((x, conditions))
    found, count = run(selection.search, *operands, size=len(x) // 2)
    length = int(eager.on_host(count))
    columns = run(selection.describe, *operands, found, count, size=eager.room_for(length, len(x)))
    trimmed = {name: eager.on_host(c)[:length] for name, c in columns.items() if name != "count"}
    for measure in ("prominence", "width"):
        if f"{measure}s" in trimmed:
            eager.warn_of_zeros(measure, trimmed[f"{measure}s"])
    return eager.to_device_of(signal, trimmed)

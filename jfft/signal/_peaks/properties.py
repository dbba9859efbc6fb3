"""`peak_prominences` and `peak_widths`, which measure peaks that were found before."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from jfft._core import compat
from jfft._core.arrays import ArrayLike
from jfft._core.dtypes import precision_of
from jfft._core.errors import type_error, value_error
from jfft._core.host import concrete_or_none
from jfft._core.narrowing import check_range
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.doubles import pack_doubles
from jfft.signal._peaks import eager, measures
from jfft.signal._peaks.arguments import (
    checked_number,
    index_vector,
    is_any_traced,
    real_values,
    vector,
    window_length,
)
from jfft.signal._peaks.indices import PADDING


@public
def peak_prominences(
    x: ArrayLike, peaks: ArrayLike, wlen: ArrayLike | None = None
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """Measure how far each peak stands out, as `scipy.signal.peak_prominences`.

    On each side of a peak, its base is the lowest sample before the signal rises above the peak,
    has a NaN, or ends. The prominence is the peak's height above the higher base. Every argument
    may be traced. If none is, a prominence of 0 gets a warning.

    Args:
        x: A real 1-D array. The prominences are differentiable in it. NumPy's doubles are compared
            unrounded, even with x64 off.
        peaks: The indices of the peaks. An entry of -1 is padding, which gets a prominence of 0
            and bases of -1. Any other index out of range is an error, or gets NaN if it is traced.
        wlen: The length, above 1, of a window centred on each peak to which its bases are limited.

    Returns:
        The prominences in the precision of `x`, the indices of the left bases, and those of the
        right bases. Each has the shape of `peaks`.

    Examples:
        >>> results = jfft.signal.peak_prominences([0.0, 2.0, 1.0, 4.0, 0.5], [1, 3, -1])
        >>> [result.tolist() for result in results]
        [[1.0, 3.5, 0.0], [0, 0, -1], [2, 4, -1]]
    """
    x, peaks = _signal_and_peaks(x, peaks)
    return _measure(measures.prominences, "prominence", x, peaks, window_length(wlen))


@public
def peak_widths(
    x: ArrayLike,
    peaks: ArrayLike,
    rel_height: ArrayLike = 0.5,
    prominence_data: Sequence[ArrayLike] | None = None,
    wlen: ArrayLike | None = None,
) -> tuple[jax.Array, jax.Array, jax.Array, jax.Array]:
    """Measure the width of each peak in samples, as `scipy.signal.peak_widths`.

    A horizontal line below each peak runs both ways until it meets the signal, which is
    interpolated linearly, or reaches a base of the peak. Every argument may be traced. If none is,
    a width of 0 gets a warning.

    Args:
        x: A real 1-D array. All results are differentiable in it. NumPy's doubles are compared
            unrounded, even with x64 off.
        peaks: The indices of the peaks. An entry of -1 is padding, whose results are 0. Any other
            index out of range is an error, or gets NaN if it is traced.
        rel_height: How far below the peak the line is, as a fraction of its prominence, at least
            0. Differentiable.
        prominence_data: The prominences, left bases and right bases that `peak_prominences`
            returns. By default they are computed. The prominences are differentiable.
        wlen: The length, above 1, of a window centred on each peak to which its bases are limited.
            It is ignored if `prominence_data` is given.

    Returns:
        The widths, the heights of the lines, and the positions of their left ends and of their
        right ends. Each has the shape of `peaks` and the precision of `x`.

    Examples:
        >>> results = jfft.signal.peak_widths([0.0, 1.0, 4.0, 2.0, 0.0], [2], rel_height=0.75)
        >>> [result.tolist() for result in results]
        [[2.5], [1.0], [1.0], [3.5]]
    """
    x, peaks = _signal_and_peaks(x, peaks)
    rel_height = checked_number("rel_height", rel_height, 0)
    if prominence_data is None:
        return _measure(measures.widths, "width", x, peaks, rel_height, window_length(wlen))
    data = _prominence_data(prominence_data, peaks, len(x))
    return _measure(measures.widths_between, "width", x, peaks, rel_height, *data)


def _signal_and_peaks(x: Any, peaks: Any) -> tuple[Any, Any]:
    x, peaks = vector("x", real_values("x", x)), index_vector("peaks", peaks)
    check_range("x", x)
    if (concrete := concrete_or_none(peaks)) is not None:
        concrete = concrete.astype(np.int64)
        if (wrong := concrete[(concrete < PADDING) | (concrete >= len(x))]).size:
            raise value_error(
                f"peak {wrong[0]} is not a valid index for x, which has length {len(x)}. Pass "
                f"indices below that length, counted from the start, or -1 for padding."
            )
    return x, peaks


def _prominence_data(data: Any, peaks: Any, length: int) -> tuple[Any, Any, Any]:
    if not isinstance(data, Sequence) or len(data) != 3:
        raise type_error(
            f"prominence_data is {data!r}. Pass the three arrays that peak_prominences returns."
        )
    prominences = real_values("prominence_data[0]", data[0])
    left, right = (index_vector(f"prominence_data[{i}]", data[i]) for i in (1, 2))
    if not prominences.shape == left.shape == right.shape == peaks.shape:
        raise value_error(
            f"the arrays in prominence_data have shapes {prominences.shape}, {left.shape} and "
            f"{right.shape}. Pass arrays with the shape of peaks, {peaks.shape}."
        )
    if not is_any_traced((peaks, left, right)):
        at, first, last = (eager.on_host(y).astype(np.int64) for y in (peaks, left, right))
        is_valid = (first >= 0) & (first <= at) & (at <= last) & (last < length)
        if (is_wrong := ~is_valid & (at != PADDING)).any():
            i = is_wrong.argmax()
            raise value_error(
                f"prominence data is invalid for peak {at[i]}: its bases are {first[i]} and "
                f"{last[i]}. Pass indices of x on its left and on its right."
            )
    return prominences, left, right


def _measure(program: Callable[..., Any], measure: str, x: Any, peaks: Any, *others: Any) -> Any:
    """Run `program(x, peaks, *others)`. Each of the others is a scalar, or as long as `peaks`."""
    if not len(x):
        x = np.full(1, np.nan, precision_of(x))
    if is_any_traced((x, peaks, others)):
        if len(peaks):
            return run(program, *pack_doubles((x, peaks, *others)))
        one_peak = [np.zeros(1, y.dtype) if y.ndim else y for y in (peaks, *others)]
        return tuple(y[:0] for y in run(program, *pack_doubles((x, *one_peak))))

    with compat.outside_transformations():
        signal, indices = eager.padded_to_shared_length(x), eager.on_host(peaks).astype(np.int32)
        room = eager.room_for(len(indices), len(signal))
        operands = [eager.padded(eager.on_host(y), room, 0) if y.ndim else y for y in others]
        results = run(
            program, *pack_doubles((signal, eager.padded(indices, room, PADDING), *operands))
        )
        trimmed = tuple(eager.on_host(y)[: len(indices)] for y in results)
        eager.warn_of_zeros(measure, trimmed[0][indices != PADDING])
        return eager.to_device_of(x, trimmed)

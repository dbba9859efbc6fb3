"""Checks the arguments of a convolution, and works out its axes and which outputs to keep."""

from __future__ import annotations

from typing import Any, NamedTuple

import jax

from jfft._core.arguments import Integers, one_of, static_int, static_ints
from jfft._core.arrays import ArrayLike, as_arrays, as_signal, shape_of
from jfft._core.axes import resolve_axes
from jfft._core.errors import value_error
from jfft._ops.convolution import Span, Spans

MODES = ("full", "same", "valid")


class Layout(NamedTuple):
    """A layout says how to convolve two checked arrays, and is static in the program."""

    rank: int
    axes: tuple[int, ...]  # These are convolved. The best one to cut into blocks is last.
    spans: Spans
    is_correlation: bool
    is_exact: bool  # Whether to compute in integers.


def span_of_mode(length: int, taps: int, mode: str, is_late: bool = False) -> Span:
    """Return the outputs that a mode keeps on one axis.

    With `is_late`, "same" centres a kernel of even length one sample later.
    """
    start, count = {
        "full": (0, length + taps - 1),
        "same": ((taps - 1 + is_late) // 2, length),
        "valid": (min(length, taps) - 1, abs(length - taps) + 1),
        "causal": (0, length),
    }[mode]
    return Span(length, taps, start, count)


def checked_operands(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str,
    axes: Integers | None,
    *,
    is_correlation: bool = False,
    is_late: bool = False,
    keeps_integers: bool = True,
) -> tuple[list[Any], Layout]:
    """Check the arguments, and return the two arrays with their layout."""
    one_of("mode", mode, MODES if is_correlation else (*MODES, "causal"))
    operands = as_arrays(in1=in1, in2=in2)
    is_exact = keeps_integers and all(jax.dtypes.result_type(x).kind in "biu" for x in operands)
    if not is_exact:
        operands = [as_signal("an input", x) for x in operands]
    given = [shape_of(x) for x in operands]
    shapes = f"in1 has shape {given[0]} and in2 has shape {given[1]}"
    rank = max(map(len, given))
    if axes is None and len(given[0]) != len(given[1]):
        raise value_error(f"{shapes}. Pass the same number of axes, or say which with axes=.")
    first, second = ((1,) * (rank - len(shape)) + shape for shape in given)

    chosen = range(rank) if axes is None else static_ints("axes", axes)
    chosen = resolve_axes(chosen, first)
    if rank and not chosen:
        raise value_error("axes is empty. Pass at least one axis, or None for all.")
    for axis, sizes in enumerate(zip(first, second, strict=True)):
        if axis in chosen and 0 in sizes:
            raise value_error(f"{shapes}. Pass at least one sample along axis {axis}.")
        if axis not in chosen and sizes[0] != sizes[1] and 1 not in sizes:
            raise value_error(f"{shapes}. Axis {axis} is a batch, so make it broadcast.")
    pairs = {
        axis: [static_int(f"axis {axis}", shape[axis]) for shape in (first, second)]
        for axis in chosen
    }
    if mode == "valid" and len({n > m for n, m in pairs.values() if n != m and min(n, m) > 1}) > 1:
        raise value_error(f'{shapes}. For "valid", one must be as large on every axis.')

    # Another axis replaces the last only if its ratio of signal to kernel is far higher.
    order = sorted(
        chosen, key=lambda a: max(pairs[a]) / min(pairs[a]) * (4 if a == max(chosen) else 1)
    )
    order = [*sorted(order[:-1]), *order[-1:]]
    spans = tuple(span_of_mode(pairs[axis][0], pairs[axis][1], mode, is_late) for axis in order)
    return operands, Layout(rank, tuple(order), spans, is_correlation, is_exact)

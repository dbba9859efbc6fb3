"""Convolution and correlation in any number of dimensions."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core import compat
from jfft._core.arguments import Integers, one_of, static_int, static_ints, static_length
from jfft._core.arrays import ArrayLike, as_array, as_arrays, as_signal, shape_of
from jfft._core.axes import resolve_axes
from jfft._core.dtypes import cast_to_input_dtype, promote, to_coefficients, to_complex, to_inexact
from jfft._core.errors import type_error, value_error, warn, with_name
from jfft._core.host import as_constants
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops import convolution
from jfft._ops.convolution import Span, Spans
from jfft._sharded.gather import gather_axes
from jfft.signal._filter.overflow import has_wrapped, may_overflow

_MODES = ("full", "same", "valid")
_METHODS = {"auto": ("direct", "fft", "block"), "direct": ("direct",), "fft": ("fft", "block")}
# SciPy's "auto" takes the direct sum only for a kernel this short, or for this few terms in all.
_MOST_LOCAL_TAPS, _MOST_LOCAL_TERMS = 1024, 2**24
_BOUNDARIES = {
    **dict.fromkeys(["fill", "pad"], "constant"),
    **dict.fromkeys(["wrap", "circular"], "wrap"),
    **dict.fromkeys(["symm", "symmetric"], "symmetric"),
}


@public
def convolve(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    method: str = "auto",
    *,
    axes: Integers | None = None,
) -> jax.Array:
    """The convolution of two arrays, as `scipy.signal.convolve`.

    Args:
        in1: the signal, which sets the precision. Differentiable.
        in2: the kernel. Differentiable. If both hold integers, the result is exact unless it
            overflows their dtype. Concrete 64-bit integers whose result overflows 32 bits while
            x64 is off give floats, and a warning.
        mode: "full"; "same" for the middle of that, as long as `in1`; "valid" for what needs no
            padding; or "causal" for the start, as long as `in1`.
        method: "direct", "fft", or "auto" for whichever should be faster. "fft" spreads a NaN,
            an infinity or the rounding error of a huge outlier further than the kernel reaches.
            "auto" does so only for kernels of over 1,024 samples, where SciPy's does too.
        axes: those to convolve over; by default all. The others are batches, and broadcast.

    Examples:
        >>> jfft.signal.convolve(jnp.array([[1, 2, 3], [0, 1, 0]]), [1, 1], "causal", axes=-1)
        Array([[1, 3, 5],
               [0, 1, 1]], dtype=int32)
    """
    methods = _METHODS[one_of("method", method, _METHODS)]
    return _call(in1, in2, mode, axes, methods)


@public
def correlate(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    method: str = "auto",
    *,
    axes: Integers | None = None,
) -> jax.Array:
    """`convolve` with `in2` reversed and conjugated, as `scipy.signal.correlate`.

    It has no "causal" mode. Differentiable in both arrays.

    Examples:
        >>> jfft.signal.correlate(jnp.array([1, 2, 4, 8]), jnp.array([-1, 1]), "valid")
        Array([1, 2, 4], dtype=int32)
    """
    methods = _METHODS[one_of("method", method, _METHODS)]
    return _call(in1, in2, mode, axes, methods, is_correlation=True)


@public
def fftconvolve(
    in1: ArrayLike, in2: ArrayLike, mode: str = "full", axes: Integers | None = None
) -> jax.Array:
    """`convolve` by one FFT of a fast length, as `scipy.signal.fftconvolve`.

    Integers become floats. Differentiable in both arrays.

    Examples:
        >>> jfft.signal.fftconvolve(jnp.ones((16, 1000)), jnp.ones((1, 10)), axes=-1).shape
        (16, 1009)
    """
    return _call(in1, in2, mode, axes, ("fft",), keeps_integers=False)


@public
def oaconvolve(
    in1: ArrayLike, in2: ArrayLike, mode: str = "full", axes: Integers | None = None
) -> jax.Array:
    """`convolve` by FFTs of blocks, for a long signal, as `scipy.signal.oaconvolve`.

    Integers become floats. Differentiable in both arrays.

    Examples:
        >>> jfft.signal.oaconvolve(jnp.ones(100_000), jnp.ones(300), "valid")[0].round()
        Array(300., dtype=float32)
    """
    return _call(in1, in2, mode, axes, ("block",), keeps_integers=False)


@public
def convolve2d(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    boundary: str = "fill",
    fillvalue: ArrayLike = 0,
) -> jax.Array:
    """`convolve` for two matrices, with a choice of boundary, as `scipy.signal.convolve2d`.

    Args:
        in1, in2, mode: as for `convolve`. At any size, a NaN, an infinity or a huge outlier spoils
            only the pixels that depend on it.
        boundary: how `in1` goes on past its edges: "fill", "wrap" or "symm".
        fillvalue: the value for "fill". Differentiable.

    Examples:
        >>> jfft.signal.convolve2d([[1, 2, 3]], [[1, 1, 1]], "same", "wrap")
        Array([[6, 6, 6]], dtype=int32)
    """
    return _call_2d(in1, in2, mode, boundary, fillvalue)


@public
def correlate2d(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    boundary: str = "fill",
    fillvalue: ArrayLike = 0,
) -> jax.Array:
    """`correlate` for two matrices, as `scipy.signal.correlate2d`. See `convolve2d`.

    Examples:
        >>> jfft.signal.correlate2d([[1, 2], [3, 5]], [[-1, 1]], "valid")
        Array([[1],
               [2]], dtype=int32)
    """
    # SciPy centres an even kernel one sample later here than in correlate.
    variant = {"is_correlation": True, "is_late": True}
    return _call_2d(in1, in2, mode, boundary, fillvalue, **variant)


@public
def correlation_lags(in1_len: int, in2_len: int, mode: str = "full") -> jax.Array:
    """The lag of each value of a one-dimensional `correlate`, as `scipy.signal.correlation_lags`.

    Examples:
        >>> jfft.signal.correlation_lags(3, 2)
        Array([-1,  0,  1,  2], dtype=int32)
    """
    length = static_length("in1_len", in1_len)
    taps = static_length("in2_len", in2_len)
    span = _span(length, taps, one_of("mode", mode, _MODES))
    return as_constants(np.arange(span.outputs) + (span.start - taps + 1))


@public
def choose_conv_method(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    measure: bool = False,
    *,
    axes: Integers | None = None,
) -> str:
    """The method that `convolve` would choose, as `scipy.signal.choose_conv_method`.

    That is "direct" or "fft", which includes FFTs of blocks. `measure=True` is not supported.

    Examples:
        >>> jfft.signal.choose_conv_method(jnp.ones(100_000), jnp.ones(5))
        'direct'
    """
    if measure:
        raise NotImplementedError(with_name("measure is True. Time the methods yourself, jitted."))
    operands, layout = _checked(in1, in2, mode, axes)
    x, h = jax.eval_shape(lambda x, h: _arranged(x, h, layout), *operands)
    spans, methods = layout.spans, _METHODS["auto"]
    if not spans or convolution.cheapest(x, h, spans, methods, _is_local(spans)) == "direct":
        return "direct"
    return "fft"


def _is_local(spans: Spans) -> bool:
    """Return whether the "auto" method promises to keep damage local at these sizes."""
    shapes = [s.length for s in spans], [s.taps for s in spans], [s.outputs for s in spans]
    smallest, middle, _ = sorted(map(math.prod, shapes))
    return smallest <= _MOST_LOCAL_TAPS or smallest * middle <= _MOST_LOCAL_TERMS


class _Layout(NamedTuple):
    rank: int
    axes: tuple[int, ...]  # The one that is best cut into blocks is last.
    spans: Spans
    is_correlation: bool
    is_exact: bool  # It is computed in integers.


def _span(length: int, taps: int, mode: str, is_late: bool = False) -> Span:
    start, count = {
        "full": (0, length + taps - 1),
        "same": ((taps - 1 + is_late) // 2, length),
        "valid": (min(length, taps) - 1, abs(length - taps) + 1),
        "causal": (0, length),
    }[mode]
    return Span(length, taps, start, count)


def _checked(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str,
    axes: Integers | None,
    *,
    is_correlation: bool = False,
    is_late: bool = False,
    keeps_integers: bool = True,
) -> tuple[list[Any], _Layout]:
    one_of("mode", mode, _MODES if is_correlation else (*_MODES, "causal"))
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

    # An axis only moves to the end if it is far longer, against its kernel, than the one there.
    order = sorted(
        chosen, key=lambda a: max(pairs[a]) / min(pairs[a]) * (4 if a == max(chosen) else 1)
    )
    order = [*sorted(order[:-1]), *order[-1:]]
    spans = tuple(_span(pairs[axis][0], pairs[axis][1], mode, is_late) for axis in order)
    return operands, _Layout(rank, tuple(order), spans, is_correlation, is_exact)


def _call(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str,
    axes: Integers | None,
    methods: Any,
    **variant: bool,
) -> jax.Array:
    operands, layout = _checked(in1, in2, mode, axes, **variant)
    is_local = methods == _METHODS["auto"] and _is_local(layout.spans)
    if layout.is_exact and methods == _METHODS["fft"]:
        methods = _METHODS["auto"]  # Every method gives the same integers.
    return _run(operands, layout, methods=methods, is_local=is_local)


def _call_2d(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str,
    boundary: str,
    fillvalue: ArrayLike,
    **variant: bool,
) -> jax.Array:
    operands = as_arrays(in1=in1, in2=in2)
    if (shapes := [shape_of(x) for x in operands]) and {*map(len, shapes)} != {2}:
        raise value_error(
            f"the inputs have shapes {shapes[0]} and {shapes[1]}. Pass two matrices; "
            f"jax.vmap maps over several."
        )
    operands, layout = _checked(operands[0], operands[1], mode, None, **variant)
    extension: str | None = _BOUNDARIES[one_of("boundary", boundary, _BOUNDARIES)]
    fill = as_array("fillvalue", fillvalue)
    if np.prod(shape_of(fill)) != 1:
        raise value_error(f"fillvalue has shape {fill.shape}. Pass one number.")
    if mode == "valid" or (extension == "constant" and isinstance(fill, int | float) and fill == 0):
        extension = None
    if not layout.is_exact:
        fill = as_signal("fillvalue", fill)
    options = {"methods": _METHODS["auto"], "is_local": True, "extension": extension}
    return _run([*operands, fill], layout, **options)


def _run(operands: list[Any], layout: _Layout, **options: Any) -> jax.Array:
    """Convolve, in floats if the integers that JAX narrows to 32 bits would overflow."""
    if not (layout.is_exact and may_overflow(operands)):
        return run(_convolve, *operands, layout=layout, **options)
    integers = [np.asarray(x) for x in operands]
    floats = [x.astype(float) for x in integers]
    with compat.outside_transformations():
        exact = run(_convolve, *integers, layout=layout, **options)
        rounded = run(_convolve, *floats, layout=layout._replace(is_exact=False), **options)
    if not has_wrapped(exact, rounded):
        return exact
    warn(
        f"the result does not fit in {exact.dtype}, so it is rounded to {rounded.dtype}. Set "
        f"jax_enable_x64 for exact 64-bit integers, or pass floats.",
    )
    return rounded


def _arranged(x: jax.Array, h: jax.Array, layout: _Layout) -> list[jax.Array]:
    """In the dtype to compute in, and with the convolved axes whole and last."""
    if layout.is_exact:
        dtype = _integer_dtype(x, h)
        x, h = (a.astype(np.int32 if dtype == np.bool_ else dtype) for a in (x, h))
    else:
        signal = to_inexact("in1", x if jnp.issubdtype(x.dtype, np.inexact) else h)
        x, h = to_coefficients("in1", x, signal), to_coefficients("in2", h, signal)
    x, h = (gather_axes(lax.broadcast_to_rank(a, layout.rank), layout.axes) for a in (x, h))
    h = jnp.flip(h, layout.axes).conj() if layout.is_correlation else h
    return [jnp.moveaxis(a, layout.axes, range(-len(layout.axes), 0)) for a in (x, h)]


def _integer_dtype(x: jax.Array, h: jax.Array) -> np.dtype:
    return jax.dtypes.canonicalize_dtype(np.promote_types(x.dtype, h.dtype))


def _convolve(
    in1: jax.Array,
    in2: jax.Array,
    fill: jax.Array | None = None,
    *,
    layout: _Layout,
    methods: tuple[str, ...],
    is_local: bool,
    extension: str | None = None,
) -> jax.Array:
    x, h = _arranged(in1, in2, layout)
    spans = layout.spans
    if extension and fill is not None:
        widths = [(s.taps - 1 - s.start, s.start + s.outputs - s.length) for s in spans]
        if jnp.iscomplexobj(fill) and not (jnp.iscomplexobj(x) or jnp.iscomplexobj(h)):
            raise type_error("fillvalue is complex, but the inputs are real. Pass a real one.")
        x = to_complex(x) if jnp.iscomplexobj(fill) else x
        value = (
            {"constant_values": fill.reshape(()).astype(x.dtype)} if extension == "constant" else {}
        )
        x = jnp.pad(x, widths, extension, **value)
        spans = tuple(_span(s.outputs + s.taps - 1, s.taps, "valid") for s in spans)

    y = convolution.convolve(x, h, spans, methods, is_local) if spans else lax.mul(*promote(x, h))
    y = jnp.moveaxis(y, range(-len(spans), 0), layout.axes)
    return y.astype(_integer_dtype(in1, in2)) if layout.is_exact else cast_to_input_dtype(y, in1)

"""Convolution and correlation in any number of dimensions."""

from __future__ import annotations

import math

import jax
import numpy as np

from jfft._core.arguments import Integers, one_of, static_length
from jfft._core.arrays import ArrayLike
from jfft._core.errors import with_name
from jfft._core.host import as_constants
from jfft._core.public import public
from jfft._ops import convolution
from jfft._ops.convolution import Spans
from jfft.signal._filter.convolve_layout import MODES, checked_operands, span_of_mode
from jfft.signal._filter.convolve_program import METHODS, arranged, run_convolution

# SciPy's "auto" takes the direct sum only for a kernel this short, or for this few terms in all.
_MOST_LOCAL_TAPS, _MOST_LOCAL_TERMS = 1024, 2**24


@public
def convolve(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    method: str = "auto",
    *,
    axes: Integers | None = None,
) -> jax.Array:
    """Convolve two arrays, as `scipy.signal.convolve`.

    If both arrays hold integers, the result is exact unless it overflows their dtype. With
    `jax_enable_x64` off, concrete 64-bit integers whose result overflows 32 bits give floats, and a
    warning.

    Args:
        in1: The signal, a real or complex array, which sets the precision. Differentiable.
        in2: The kernel, a real or complex array. If `axes` is None, it has as many axes as `in1`.
            Differentiable.
        mode: Which outputs to keep. For lengths `n` and `m` along an axis, "full" keeps all
            `n + m - 1`, "same" keeps the middle `n`, "valid" keeps the `abs(n - m) + 1` that need
            no padding, and "causal" keeps the first `n`.
        method: One of "direct", "fft", and "auto" for whichever should be faster. "fft" spreads a
            NaN, an infinity or the rounding error of a huge outlier further than the kernel
            reaches. "auto" does so only for kernels of over 1,024 samples, where SciPy's does too.
        axes: The axis or axes to convolve over. None means all. The others are batch axes, which
            broadcast.

    Returns:
        The convolution, with the lengths that `mode` gives. It has the precision of `in1`, and is
        complex if either array is. Two integer arrays give integers.

    Examples:
        >>> jfft.signal.convolve(jnp.array([[1, 2, 3], [0, 1, 0]]), [1, 1], "causal", axes=-1)
        Array([[1, 3, 5],
               [0, 1, 1]], dtype=int32)
    """
    methods = METHODS[one_of("method", method, METHODS)]
    return _check_and_run(in1, in2, mode, axes, methods)


@public
def correlate(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    method: str = "auto",
    *,
    axes: Integers | None = None,
) -> jax.Array:
    """Cross-correlate two arrays, as `scipy.signal.correlate`.

    This is the convolution of `in1` with `in2` reversed and conjugated. `correlation_lags` gives
    the lag of each output.

    If both arrays hold integers, the result is exact unless it overflows their dtype. With
    `jax_enable_x64` off, concrete 64-bit integers whose result overflows 32 bits give floats, and a
    warning.

    Args:
        in1: The signal, a real or complex array, which sets the precision. Differentiable.
        in2: The kernel, a real or complex array. If `axes` is None, it has as many axes as `in1`.
            Differentiable.
        mode: Which outputs to keep. For lengths `n` and `m` along an axis, "full" keeps all
            `n + m - 1`, "same" keeps the middle `n`, and "valid" keeps the `abs(n - m) + 1` that
            need no padding.
        method: One of "direct", "fft", and "auto" for whichever should be faster. "fft" spreads a
            NaN, an infinity or the rounding error of a huge outlier further than the kernel
            reaches. "auto" does so only for kernels of over 1,024 samples, where SciPy's does too.
        axes: The axis or axes to correlate over. None means all. The others are batch axes, which
            broadcast.

    Returns:
        The correlation, with the lengths that `mode` gives. It has the precision of `in1`, and is
        complex if either array is. Two integer arrays give integers.

    Examples:
        >>> jfft.signal.correlate(jnp.array([1, 2, 4, 8]), jnp.array([-1, 1]), "valid")
        Array([1, 2, 4], dtype=int32)
    """
    methods = METHODS[one_of("method", method, METHODS)]
    return _check_and_run(in1, in2, mode, axes, methods, is_correlation=True)


@public
def fftconvolve(
    in1: ArrayLike, in2: ArrayLike, mode: str = "full", axes: Integers | None = None
) -> jax.Array:
    """Convolve two arrays with one FFT of a fast length, as `scipy.signal.fftconvolve`.

    A NaN, an infinity or the rounding error of a huge outlier spreads over the whole signal.

    Args:
        in1: The signal, a real or complex array, which sets the precision. Differentiable.
        in2: The kernel, a real or complex array. If `axes` is None, it has as many axes as `in1`.
            Differentiable.
        mode: Which outputs to keep. For lengths `n` and `m` along an axis, "full" keeps all
            `n + m - 1`, "same" keeps the middle `n`, "valid" keeps the `abs(n - m) + 1` that need
            no padding, and "causal" keeps the first `n`.
        axes: The axis or axes to convolve over. None means all. The others are batch axes, which
            broadcast.

    Returns:
        The convolution, with the lengths that `mode` gives. It has the precision of `in1`, and is
        complex if either array is. Integers become floats.

    Examples:
        >>> jfft.signal.fftconvolve(jnp.ones((16, 1000)), jnp.ones((1, 10)), axes=-1).shape
        (16, 1009)
    """
    return _check_and_run(in1, in2, mode, axes, ("fft",), keeps_integers=False)


@public
def oaconvolve(
    in1: ArrayLike, in2: ArrayLike, mode: str = "full", axes: Integers | None = None
) -> jax.Array:
    """Convolve two arrays with FFTs of blocks, as `scipy.signal.oaconvolve`.

    This suits a signal that is much longer than the kernel. A NaN, an infinity or the rounding
    error of a huge outlier spreads over a whole block.

    Args:
        in1: The signal, a real or complex array, which sets the precision. Differentiable.
        in2: The kernel, a real or complex array. If `axes` is None, it has as many axes as `in1`.
            Differentiable.
        mode: Which outputs to keep. For lengths `n` and `m` along an axis, "full" keeps all
            `n + m - 1`, "same" keeps the middle `n`, "valid" keeps the `abs(n - m) + 1` that need
            no padding, and "causal" keeps the first `n`.
        axes: The axis or axes to convolve over. None means all. The others are batch axes, which
            broadcast.

    Returns:
        The convolution, with the lengths that `mode` gives. It has the precision of `in1`, and is
        complex if either array is. Integers become floats.

    Examples:
        >>> jfft.signal.oaconvolve(jnp.ones(100_000), jnp.ones(300), "valid")[0].round()
        Array(300., dtype=float32)
    """
    return _check_and_run(in1, in2, mode, axes, ("block",), keeps_integers=False)


@public
def correlation_lags(in1_len: int, in2_len: int, mode: str = "full") -> jax.Array:
    """Compute the lag of each output of a 1-D `correlate`, as `scipy.signal.correlation_lags`.

    For "same" with an odd `in1_len` and an even `in2_len`, these are the lags that `correlate` has,
    and SciPy's are one later.

    Args:
        in1_len: The length of the first array.
        in2_len: The length of the second array.
        mode: The mode of the correlation: "full", "same" or "valid".

    Returns:
        A 1-D integer array with the lag of each output. The output at lag `k` is the sum of
        `in1[i + k] * conj(in2[i])` over `i`.

    Examples:
        >>> jfft.signal.correlation_lags(3, 2)
        Array([-1,  0,  1,  2], dtype=int32)
        >>> pulse, delayed = jnp.array([1, 2, 0, 0]), jnp.array([0, 0, 1, 2])
        >>> jfft.signal.correlation_lags(4, 4)[jfft.signal.correlate(delayed, pulse).argmax()]
        Array(2, dtype=int32)
    """
    length = static_length("in1_len", in1_len)
    taps = static_length("in2_len", in2_len)
    span = span_of_mode(length, taps, one_of("mode", mode, MODES))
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
    """Name the method that `convolve` would choose, as `scipy.signal.choose_conv_method`.

    The choice comes from estimates of jfft's own costs, and so may differ from SciPy's. It is the
    choice for JAX's default backend; a program for another platform makes its own.

    Args:
        in1: The signal. Only its shape and dtype matter.
        in2: The kernel. Only its shape and dtype matter.
        mode: The mode of the convolution: "full", "same", "valid" or "causal".
        measure: It must be False. Timing the methods is not supported, so True raises a
            `NotImplementedError`.
        axes: The axis or axes to convolve over. None means all. The others are batch axes, which
            broadcast.

    Returns:
        Either "direct" or "fft", which includes FFTs of blocks.

    Examples:
        >>> jfft.signal.choose_conv_method(jnp.ones(100_000), jnp.ones(5))
        'direct'
    """
    if measure:
        raise NotImplementedError(with_name("measure is True. Time the methods yourself, jitted."))
    operands, layout = checked_operands(in1, in2, mode, axes)
    x, h = jax.eval_shape(lambda x, h: arranged(x, h, layout), *operands)
    spans, methods = layout.spans, METHODS["auto"]
    if not spans or convolution.cheapest(x, h, spans, methods, _is_local(spans)) == "direct":
        return "direct"
    return "fft"


def _is_local(spans: Spans) -> bool:
    """Return whether "auto" keeps a NaN or an outlier from spreading, at these sizes."""
    shapes = [s.length for s in spans], [s.taps for s in spans], [s.outputs for s in spans]
    smallest, middle, _ = sorted(map(math.prod, shapes))
    return smallest <= _MOST_LOCAL_TAPS or smallest * middle <= _MOST_LOCAL_TERMS


def _check_and_run(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str,
    axes: Integers | None,
    methods: tuple[str, ...],
    **variant: bool,
) -> jax.Array:
    operands, layout = checked_operands(in1, in2, mode, axes, **variant)
    is_local = methods == METHODS["auto"] and _is_local(layout.spans)
    if layout.is_exact and methods == METHODS["fft"]:
        methods = METHODS["auto"]  # Every method gives the same integers.
    return run_convolution(operands, layout, methods=methods, is_local=is_local)

"""Convolution and correlation of matrices, with a choice of boundary."""

from __future__ import annotations

import jax
import numpy as np

from jfft._core.arguments import one_of
from jfft._core.arrays import ArrayLike, as_array, as_arrays, as_signal, shape_of
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft.signal._filter.convolve_layout import checked_operands
from jfft.signal._filter.convolve_program import METHODS, run_convolution

_BOUNDARIES = {
    **dict.fromkeys(["fill", "pad"], "constant"),
    **dict.fromkeys(["wrap", "circular"], "wrap"),
    **dict.fromkeys(["symm", "symmetric"], "symmetric"),
}


@public
def convolve2d(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    boundary: str = "fill",
    fillvalue: ArrayLike = 0,
) -> jax.Array:
    """Convolve two matrices, with a choice of boundary, as `scipy.signal.convolve2d`.

    At any size, a NaN, an infinity or a huge outlier spoils only the pixels that depend on it.

    If both arrays hold integers, the result is exact unless it overflows their dtype. With
    `jax_enable_x64` off, concrete 64-bit integers whose result overflows 32 bits give floats, and a
    warning.

    Args:
        in1: The image, a real or complex matrix, which sets the precision. Differentiable.
        in2: The kernel, a real or complex matrix. Differentiable.
        mode: Which outputs to keep. For lengths `n` and `m` along an axis, "full" keeps all
            `n + m - 1`, "same" keeps the middle `n`, "valid" keeps the `abs(n - m) + 1` that need
            no padding, and "causal" keeps the first `n`.
        boundary: How to extend `in1` past its edges: "fill" with `fillvalue`, "wrap" to repeat it,
            or "symm" to mirror it.
        fillvalue: The scalar that "fill" extends `in1` with. Differentiable.

    Returns:
        The convolution, with the lengths that `mode` gives. It has the precision of `in1`, and is
        complex if either array is. Two integer arrays give integers.

    Examples:
        >>> jfft.signal.convolve2d([[1, 2, 3]], [[1, 1, 1]], "same", "wrap")
        Array([[6, 6, 6]], dtype=int32)
    """
    return _check_and_run_2d(in1, in2, mode, boundary, fillvalue)


@public
def correlate2d(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    boundary: str = "fill",
    fillvalue: ArrayLike = 0,
) -> jax.Array:
    """Cross-correlate two matrices, with a choice of boundary, as `scipy.signal.correlate2d`.

    This is the convolution of `in1` with `in2` reversed and conjugated. At any size, a NaN, an
    infinity or a huge outlier spoils only the pixels that depend on it.

    If both arrays hold integers, the result is exact unless it overflows their dtype. With
    `jax_enable_x64` off, concrete 64-bit integers whose result overflows 32 bits give floats, and a
    warning.

    Args:
        in1: The image, a real or complex matrix, which sets the precision. Differentiable.
        in2: The kernel, a real or complex matrix. Differentiable.
        mode: Which outputs to keep. For lengths `n` and `m` along an axis, "full" keeps all
            `n + m - 1`, "same" keeps the middle `n`, and "valid" keeps the `abs(n - m) + 1` that
            need no padding.
        boundary: How to extend `in1` past its edges: "fill" with `fillvalue`, "wrap" to repeat it,
            or "symm" to mirror it.
        fillvalue: The scalar that "fill" extends `in1` with. Differentiable.

    Returns:
        The correlation, with the lengths that `mode` gives. It has the precision of `in1`, and is
        complex if either array is. Two integer arrays give integers.

    Examples:
        >>> jfft.signal.correlate2d([[1, 2], [3, 5]], [[-1, 1]], "valid")
        Array([[1],
               [2]], dtype=int32)
    """
    # SciPy centres an even kernel one sample later here than in correlate.
    return _check_and_run_2d(in1, in2, mode, boundary, fillvalue, is_correlation=True, is_late=True)


def _check_and_run_2d(
    in1: ArrayLike, in2: ArrayLike, mode: str, boundary: str, fillvalue: ArrayLike, **variant: bool
) -> jax.Array:
    operands = as_arrays(in1=in1, in2=in2)
    shapes = [shape_of(x) for x in operands]
    if any(len(shape) != 2 for shape in shapes):
        raise value_error(
            f"the inputs have shapes {shapes[0]} and {shapes[1]}. Pass two matrices; "
            f"jax.vmap maps over several."
        )
    operands, layout = checked_operands(operands[0], operands[1], mode, None, **variant)
    extension: str | None = _BOUNDARIES[one_of("boundary", boundary, _BOUNDARIES)]
    fill = as_array("fillvalue", fillvalue)
    if np.prod(shape_of(fill)) != 1:
        raise value_error(f"fillvalue has shape {fill.shape}. Pass one number.")
    if mode == "valid" or (extension == "constant" and isinstance(fill, int | float) and fill == 0):
        extension = None
    if not layout.is_exact:
        fill = as_signal("fillvalue", fill)
    options = {"methods": METHODS["auto"], "is_local": True, "extension": extension}
    return run_convolution([*operands, fill], layout, **options)

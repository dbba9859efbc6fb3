"""Correlation with given weights along one axis, and the moving average."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from jfft._core.arguments import Integers, int_if_whole, static_int, static_length
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import for_each_axis
from jfft._core.dtypes import cast_to_input_dtype, to_inexact
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.lowpass import as_taps
from jfft._ops.smoothing import convolve_along
from jfft.ndimage._arguments import as_fill, boundary_mode, checked_origin, filtered_axes


@public
def correlate1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    *,
    mode: str = "reflect",
    cval: ArrayLike = 0.0,
    origin: int = 0,
) -> jax.Array:
    """Correlate an array with weights along one axis, as `scipy.ndimage.correlate1d`.

    Args:
        input: A real or complex array. Differentiable.
        weights: The filter, with one axis. Complex weights are conjugated. Differentiable.
        axis: The axis to filter along.
        mode: How the array continues past an edge. For `a b c`, "reflect" gives `b a | a b c`,
            "mirror" `c b | a b c`, "nearest" `a a | a b c`, "wrap" `b c | a b c`, and "constant"
            gives `cval`. SciPy's names that start with "grid-" work too.
        cval: The value past the edges, in the mode "constant". Differentiable.
        origin: How far each output lies after the middle weight, `len(weights) // 2`.

    Returns:
        An array of floats with the shape and precision of `input`.

    Examples:
        >>> jfft.ndimage.correlate1d([1, 2, 4, 8], [-1, 0, 1], mode="nearest")
        Array([1., 3., 6., 4.], dtype=float32)
    """
    return _weighted(input, weights, axis, mode, cval, origin, is_correlation=True)


@public
def convolve1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    *,
    mode: str = "reflect",
    cval: ArrayLike = 0.0,
    origin: int = 0,
) -> jax.Array:
    """Convolve an array with weights along one axis, as `scipy.ndimage.convolve1d`.

    Args:
        input: A real or complex array. Differentiable.
        weights: The filter, with one axis. Differentiable.
        axis: The axis to filter along.
        mode: How the array continues past an edge. For `a b c`, "reflect" gives `b a | a b c`,
            "mirror" `c b | a b c`, "nearest" `a a | a b c`, "wrap" `b c | a b c`, and "constant"
            gives `cval`. SciPy's names that start with "grid-" work too.
        cval: The value past the edges, in the mode "constant". Differentiable.
        origin: How far the weight that meets each output's own sample lies after the middle one,
            `len(weights) // 2`.

    Returns:
        An array of floats with the shape and precision of `input`.

    Examples:
        >>> jfft.ndimage.convolve1d([0, 0, 1, 0, 0], [1, 2, 3])
        Array([0., 1., 2., 3., 0.], dtype=float32)
    """
    return _weighted(input, weights, axis, mode, cval, origin, is_correlation=False)


@public
def uniform_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    *,
    mode: str = "reflect",
    cval: ArrayLike = 0.0,
    origin: int = 0,
) -> jax.Array:
    """Compute the moving average along one axis, as `scipy.ndimage.uniform_filter1d`.

    Args:
        input: A real or complex array. Differentiable.
        size: The number of samples in each average.
        axis: The axis to filter along.
        mode: How the array continues past an edge. For `a b c`, "reflect" gives `b a | a b c`,
            "mirror" `c b | a b c`, "nearest" `a a | a b c`, "wrap" `b c | a b c`, and "constant"
            gives `cval`. SciPy's names that start with "grid-" work too.
        cval: The value past the edges, in the mode "constant". Differentiable.
        origin: How far each output lies after the middle of its window, `size // 2`. With
            `(size - 1) // 2`, the window ends at the output.

    Returns:
        An array of floats with the shape and precision of `input`.

    Examples:
        >>> jfft.ndimage.uniform_filter1d([0, 0, 8, 0, 4], 2)
        Array([0., 0., 4., 4., 2.], dtype=float32)
    """
    return _uniform(input, [size], [mode], cval, [origin], static_int("axis", axis))


@public
def uniform_filter(
    input: ArrayLike,
    size: Integers = 3,
    *,
    mode: str | Sequence[str] = "reflect",
    cval: ArrayLike = 0.0,
    origin: Integers = 0,
    axes: Integers | None = None,
) -> jax.Array:
    """Average each sample with its neighbours in a box, as `scipy.ndimage.uniform_filter`.

    `size`, `mode` and `origin` are each one value, or a sequence with one for each filtered axis.

    Args:
        input: A real or complex array. Differentiable.
        size: The length of the box. 0 or 1 leaves an axis as it is.
        mode: How the array continues past an edge. For `a b c`, "reflect" gives `b a | a b c`,
            "mirror" `c b | a b c`, "nearest" `a a | a b c`, "wrap" `b c | a b c`, and "constant"
            gives `cval`. SciPy's names that start with "grid-" work too.
        cval: The value past the edges, in the mode "constant". Differentiable.
        origin: How far each output lies after the middle of its box, `size // 2`.
        axes: The axes to filter. None means all of them.

    Returns:
        An array of floats with the shape and precision of `input`.

    Examples:
        >>> jfft.ndimage.uniform_filter([[4, 0], [0, 0]], 2, mode="constant")
        Array([[1., 1.],
               [1., 1.]], dtype=float32)
    """
    return _uniform(input, size, mode, cval, origin, axes)


def _weighted(
    x: Any, weights: Any, axis: int, mode: str, cval: Any, origin: int, *, is_correlation: bool
) -> jax.Array:
    x, weights = as_signal("input", x), as_taps("weights", weights)
    size = weights.shape[0]
    centre = size // 2 + checked_origin(origin, size)
    return run(
        _apply_weights,
        *(x, weights, as_fill(cval, x)),
        axis=static_int("axis", axis),
        before=centre if is_correlation else size - 1 - centre,
        mode=boundary_mode("mode", mode),
        is_correlation=is_correlation,
    )


def _apply_weights(
    x: jax.Array,
    weights: jax.Array,
    fill: jax.Array,
    *,
    axis: int,
    before: int,
    mode: str,
    is_correlation: bool,
) -> jax.Array:
    taps = weights[::-1].conj() if is_correlation else weights
    return cast_to_input_dtype(convolve_along(x, taps, axis, before, mode, fill), x)


def _uniform(x: Any, size: Any, mode: Any, cval: Any, origin: Any, axes: Any) -> jax.Array:
    x = as_signal("input", x)
    axes = filtered_axes(x, axes)
    sizes = for_each_axis("size", size, len(axes), _box_length)
    origins = map(checked_origin, for_each_axis("origin", origin, len(axes), static_int), sizes)
    modes = for_each_axis("mode", mode, len(axes), boundary_mode)
    passes = tuple(zip(axes, sizes, origins, modes, strict=True))
    return run(_average, x, as_fill(cval, x), passes=passes)


def _box_length(name: str, value: Any) -> int:
    """Check a length. As in SciPy, 0 leaves an axis as it is."""
    return static_length(name, static_int(name, int_if_whole(value)) or 1)


def _average(
    x: jax.Array, fill: jax.Array, *, passes: tuple[tuple[int, int, int, str], ...]
) -> jax.Array:
    y = to_inexact("input", x)
    for axis, size, origin, mode in passes:
        if size > 1:
            y = convolve_along(y, jnp.full(size, 1 / size), axis, size // 2 + origin, mode, fill)
    return cast_to_input_dtype(y, x)

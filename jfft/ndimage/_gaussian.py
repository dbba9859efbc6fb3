"""Gaussian smoothing and Gaussian derivatives, with a width that may be traced."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import Integers, real_scalar, static_count, static_float, static_int
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import for_each_axis
from jfft._core.dtypes import cast_to_input_dtype, to_inexact, to_real
from jfft._core.errors import type_error, value_error
from jfft._core.host import concrete_or_none
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.signals import signal_last
from jfft._ops.smoothing import (
    convolve_along,
    convolve_differences,
    extended_differences,
)
from jfft.ndimage._arguments import as_fill, boundary_mode, filtered_axes

# SciPy leaves an axis alone if its sigma is at most this, whatever the order.
_NO_SMOOTHING = 1e-15
# A Gaussian that is narrower than this is zero at every other sample, also in double precision.
_NARROWEST = 0.02


class _Pass(NamedTuple):
    axis: int
    order: int
    radius: int
    mode: str


@public
def gaussian_filter(
    input: ArrayLike,
    sigma: ArrayLike,
    order: Integers = 0,
    *,
    mode: str | Sequence[str] = "reflect",
    cval: ArrayLike = 0.0,
    truncate: float = 4.0,
    radius: int | Sequence[int | None] | None = None,
    axes: Integers | None = None,
) -> jax.Array:
    """Smooth an array with a Gaussian, as `scipy.ndimage.gaussian_filter`.

    `sigma`, `order`, `mode` and `radius` are each one value, or a sequence with one for each
    filtered axis.

    Args:
        input: A real or complex array. Differentiable.
        sigma: The standard deviation, in samples. 0 leaves an axis as it is. It may be traced, and
            is differentiable, if `radius` is given.
        order: The order of the derivative to take of the smoothed array. 0 only smooths.
        mode: How the array continues past an edge. For `a b c`, "reflect" gives `b a | a b c`,
            "mirror" `c b | a b c`, "nearest" `a a | a b c`, "wrap" `b c | a b c`, and "constant"
            gives `cval`. SciPy's names that start with "grid-" work too.
        cval: The value past the edges, in the mode "constant". Differentiable.
        truncate: The radius in standard deviations, where `radius` is None.
        radius: How many samples the filter reaches to each side. For a `sigma` that is learned,
            pass four times the largest that it may become.
        axes: The axes to filter. None means all of them.

    Returns:
        An array of floats with the shape and precision of `input`.

    Examples:
        >>> star = jnp.zeros((33, 33)).at[16, 16].set(1)
        >>> peak = lambda sigma: jfft.ndimage.gaussian_filter(star, sigma, radius=12).max()
        >>> print(f"{jax.grad(peak)(2.0):.4f}")  # The peak is 1 / (2 pi sigma^2).
        -0.0398
    """
    return _gaussian(input, sigma, order, mode, cval, truncate, radius, axes)


@public
def gaussian_filter1d(
    input: ArrayLike,
    sigma: ArrayLike,
    axis: int = -1,
    order: int = 0,
    *,
    mode: str = "reflect",
    cval: ArrayLike = 0.0,
    truncate: float = 4.0,
    radius: int | None = None,
) -> jax.Array:
    """Smooth an array with a Gaussian along one axis, as `scipy.ndimage.gaussian_filter1d`.

    Args:
        input: A real or complex array. Differentiable.
        sigma: The standard deviation, in samples. 0 leaves the array as it is. It may be traced,
            and is differentiable, if `radius` is given.
        axis: The axis to filter along.
        order: The order of the derivative to take of the smoothed array. 0 only smooths.
        mode: How the array continues past an edge. For `a b c`, "reflect" gives `b a | a b c`,
            "mirror" `c b | a b c`, "nearest" `a a | a b c`, "wrap" `b c | a b c`, and "constant"
            gives `cval`. SciPy's names that start with "grid-" work too.
        cval: The value past the edges, in the mode "constant". Differentiable.
        truncate: The radius in standard deviations, if `radius` is None.
        radius: How many samples the filter reaches to each side. For a `sigma` that is learned,
            pass four times the largest that it may become.

    Returns:
        An array of floats with the shape and precision of `input`.

    Examples:
        >>> slopes = jfft.ndimage.gaussian_filter1d(3 * jnp.arange(40), 2, order=1)
        >>> slopes[20].round(1)
        Array(3., dtype=float32)
    """
    axis = static_int("axis", axis)
    return _gaussian(input, [sigma], [order], [mode], cval, truncate, [radius], axis)


def _gaussian(
    x: Any, sigma: Any, order: Any, mode: Any, cval: Any, truncate: Any, radius: Any, axes: Any
) -> jax.Array:
    x = as_signal("input", x)
    axes, truncate = filtered_axes(x, axes), static_float("truncate", truncate)
    if not 0 <= truncate < np.inf:
        raise value_error(f"truncate is {truncate}. Pass a finite number that is not negative.")
    settings = zip(
        axes,
        for_each_axis("sigma", sigma, len(axes), real_scalar),
        for_each_axis("order", order, len(axes), static_count),
        for_each_axis(
            "radius", radius, len(axes), lambda n, r: r if r is None else static_count(n, r)
        ),
        for_each_axis("mode", mode, len(axes), boundary_mode),
        strict=True,
    )
    sigmas, passes = [], []
    for axis, sigma, order, radius, mode in settings:
        if (width := concrete_or_none(sigma)) is not None:
            if not 0 <= width < np.inf:
                raise value_error(f"sigma is {width}. Pass a finite number that is not negative.")
            if width <= _NO_SMOOTHING:
                continue
            radius = int(truncate * float(width) + 0.5) if radius is None else radius
        elif radius is None:
            raise type_error(
                "sigma is traced, so it cannot set the length of the filter. Pass radius=, about "
                "four times the largest sigma, or close over sigma."
            )
        sigmas.append(sigma)
        passes.append(_Pass(axis, order, radius, mode))
    return run(_smooth, x, as_fill(cval, x), *sigmas, passes=tuple(passes))


def _smooth(
    x: jax.Array, fill: jax.Array, *sigmas: jax.Array, passes: tuple[_Pass, ...]
) -> jax.Array:
    y = to_inexact("input", x)
    for sigma, (axis, order, radius, mode) in zip(sigmas, passes, strict=True):
        taps = _taps(to_real("sigma", sigma, like=y), order, radius)
        if order % 2 and radius and y.shape[axis]:  # These taps add up to zero.
            rows = signal_last("input", y, axis)
            steps = extended_differences(rows, jnp.zeros(()), len(taps), radius, mode, fill)
            slopes = jnp.moveaxis(convolve_differences(steps, taps), -1, axis)
            y = jnp.where(sigma <= _NO_SMOOTHING, y, slopes)
        else:
            y = convolve_along(y, taps, axis, radius, mode, fill)
    return cast_to_input_dtype(y, x)


def _taps(sigma: jax.Array, order: int, radius: int) -> jax.Array:
    """Sample a derivative of the Gaussian whose own samples add up to 1."""
    places = jnp.arange(-radius, radius + 1, dtype=sigma.dtype)
    is_off = sigma <= _NO_SMOOTHING
    sigma = jnp.where(is_off, 1, sigma)
    bell = jnp.exp(-((places / jnp.maximum(sigma, _NARROWEST)) ** 2) / 2)
    # Differentiating sigma^2 g' = -x g a further n times gives each derivative from the last two.
    previous, taps = jnp.zeros_like(bell), bell / bell.sum()
    for n in range(order):
        previous, taps = taps, -(places * taps + n * previous) / sigma**2
    return jnp.where(is_off, (places == 0).astype(sigma.dtype), taps)

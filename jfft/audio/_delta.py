"""The rate of change of features."""

from __future__ import annotations

import jax

from jfft._core.arguments import static_int, static_length
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import length_along
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._ops.savgol import Fit, filter_by_fit


@public
def delta(
    data: ArrayLike,
    *,
    width: int = 9,
    order: int = 1,
    axis: int = -1,
    mode: str = "interp",
    polyorder: int | None = None,
    delta: ArrayLike = 1.0,
    cval: ArrayLike = 0.0,
) -> jax.Array:
    """Estimate the derivative of features over time, as `librosa.feature.delta`.

    It is the derivative of the polynomial that fits the frames around each one.

    Args:
        data: The features, such as MFCCs. Differentiable.
        width: The number of frames to fit, an odd number of at least 3.
        order: The order of the derivative, at least 1.
        axis: The time axis.
        mode: How to treat the ends. "interp" fits the first and the last whole window. "nearest",
            "mirror", "constant" and "wrap" extend the data.
        polyorder: The degree of the polynomial. None means `order`.
        delta: The time between frames. Differentiable.
        cval: The value past the ends in the mode "constant". Differentiable.

    Returns:
        The derivative, with the shape and precision of `data`.

    Examples:
        >>> jfft.audio.delta(2 * jnp.arange(5.0), width=3).round(3)
        Array([2., 2., 2., 2., 2.], dtype=float32)
    """
    data, width = as_signal("data", data), static_int("width", width)
    order = static_length("order", order)
    frames = length_along("data", data, static_int("axis", axis))
    if width < 3 or width % 2 == 0:
        raise value_error(f"width is {width}. Pass an odd number of at least 3.")
    if mode == "interp" and frames < width:
        raise value_error(
            f'width is {width}, but data has {frames} frames, and the mode "interp" needs a whole '
            f'window. Pass a smaller width, or mode="nearest".'
        )
    fit = Fit.from_arguments(width, order if polyorder is None else polyorder, order)
    return filter_by_fit(data, fit, delta, axis, mode, cval)

"""Savitzky-Golay filters, which fit a polynomial to each window by least squares."""

from __future__ import annotations

import jax

from jfft._core.arguments import one_of, static_float
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._ops.formulas import evaluate
from jfft._ops.savgol import Fit, as_spacing, coefficients, filter_by_fit


@public
def savgol_coeffs(
    window_length: int,
    polyorder: int,
    deriv: int = 0,
    delta: ArrayLike = 1.0,
    pos: float | None = None,
    use: str = "conv",
) -> jax.Array:
    """Compute the taps of a Savitzky-Golay filter, as `scipy.signal.savgol_coeffs`.

    Args:
        window_length: The number of taps.
        polyorder: The degree of the fitted polynomial, below `window_length`.
        deriv: The order of the polynomial's derivative that the filter gives. 0 gives its value.
        delta: The spacing of the samples, which scales a derivative. Differentiable.
        pos: The place in the window at which the polynomial is evaluated. None means the middle.
        use: "conv" orders the taps for a convolution, and "dot" for a dot product with a window.

    Returns:
        The taps, of shape (window_length,). With a concrete `delta` they have JAX's default float
        dtype.

    Examples:
        >>> (35 * jfft.signal.savgol_coeffs(5, 2)).round()
        Array([-3., 12., 17., 12., -3.], dtype=float32)
    """
    fit = Fit.from_arguments(window_length, polyorder, deriv)
    place = (fit.length - 1) / 2 if pos is None else static_float("pos", pos)
    if not 0 <= place < fit.length:
        raise value_error(f"pos is {pos}. Pass a place from 0 to below {fit.length}.")
    step = -1 if one_of("use", use, ("conv", "dot")) == "conv" else 1
    return evaluate(coefficients, as_spacing(delta, fit), fit=fit, place=place, step=step)


@public
def savgol_filter(
    x: ArrayLike,
    window_length: int,
    polyorder: int,
    deriv: int = 0,
    delta: ArrayLike = 1.0,
    axis: int = -1,
    mode: str = "interp",
    cval: ArrayLike = 0.0,
) -> jax.Array:
    """Smooth or differentiate a signal by local polynomials, as `scipy.signal.savgol_filter`.

    Args:
        x: A real or complex array. Differentiable.
        window_length: The number of samples to which each polynomial is fitted.
        polyorder: The degree of the polynomials, below `window_length`.
        deriv: The order of the derivative to take. 0 only smooths.
        delta: The spacing of the samples, which scales a derivative. Differentiable.
        axis: The time axis.
        mode: What to do at the ends. "interp" evaluates the polynomials of the first and the last
            window there, and needs `window_length` samples. The others continue the signal: for
            `a b c`, "mirror" gives `c b | a b c`, "nearest" `a a | a b c`, "wrap" `b c | a b c`,
            and "constant" gives `cval`.
        cval: The real value past the ends, in the mode "constant". Differentiable.

    Returns:
        An array of floats with the shape and precision of `x`.

    Examples:
        >>> jfft.signal.savgol_filter(jnp.arange(1, 7) ** 2, 5, 2, deriv=1).round()
        Array([ 2.,  4.,  6.,  8., 10., 12.], dtype=float32)
    """
    fit = Fit.from_arguments(window_length, polyorder, deriv)
    return filter_by_fit(as_signal("x", x), fit, delta, axis, mode, cval)

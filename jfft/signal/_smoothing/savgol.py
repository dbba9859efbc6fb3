"""Savitzky-Golay filters, which fit a polynomial to each window by least squares."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from numpy.polynomial import legendre

from jfft._core.arguments import (
    int_if_whole,
    one_of,
    real_scalar,
    static_float,
    static_int,
    static_length,
)
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.axes import resolve_axis
from jfft._core.dtypes import like_signal, to_precision, to_real
from jfft._core.errors import value_error
from jfft._core.host import concrete_or_none
from jfft._core.public import public
from jfft._core.twofloat import lost_on_entry
from jfft._dispatch.run import run
from jfft._ops.formulas import evaluate
from jfft._ops.signals import signal_last
from jfft._ops.smoothing import convolve_along, convolve_differences, extended_differences
from jfft._primitives.arrays import by_parts

# SciPy's names for the modes of `extend`.
_MODES = {"mirror": "reflect", "constant": "constant", "nearest": "edge", "wrap": "wrap"}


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
    fit = _Fit.from_arguments(window_length, polyorder, deriv)
    place = (fit.length - 1) / 2 if pos is None else static_float("pos", pos)
    if not 0 <= place < fit.length:
        raise value_error(f"pos is {pos}. Pass a place from 0 to below {fit.length}.")
    step = -1 if one_of("use", use, ("conv", "dot")) == "conv" else 1
    return evaluate(_coefficients, _spacing(delta, fit), fit=fit, place=place, step=step)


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
        >>> jfft.signal.savgol_filter(jnp.arange(1, 7) ** 2, 5, 2, deriv=1).round(3)
        Array([ 2.,  4.,  6.,  8., 10., 12.], dtype=float32)
    """
    x, fit = as_signal("x", x), _Fit.from_arguments(window_length, polyorder, deriv)
    axis = resolve_axis(static_int("axis", axis), shape_of(x))
    if one_of("mode", mode, ("interp", *_MODES)) == "interp" and x.shape[axis] < fit.length:
        raise value_error(
            f"window_length is {fit.length}, but x has {x.shape[axis]} samples, and the mode "
            f'"interp" needs a whole window. Pass a shorter window, or another mode.'
        )
    lost = lost_on_entry(x if fit.derivative else None)
    operands = x, lost, _spacing(delta, fit), real_scalar("cval", cval)
    return run(_filter, *operands, fit=fit, axis=axis, mode=mode)


class _Fit(NamedTuple):
    """A derivative of the polynomial that fits a window.

    The fit is in Legendre's polynomials over the window, since plain powers of the index lose
    their digits in a long window or at a high degree.
    """

    length: int
    degree: int
    derivative: int

    @classmethod
    def from_arguments(cls, window_length: int, polyorder: int, deriv: int) -> Self:
        length = static_length("window_length", int_if_whole(window_length))
        degree, derivative = static_int("polyorder", polyorder), static_int("deriv", deriv)
        if not 0 <= degree < length:
            raise value_error(
                f"polyorder is {degree}. Pass a degree from 0 to {length - 1}, below window_length."
            )
        if derivative < 0:
            raise value_error(f"deriv is {derivative}. Pass an order that is not negative.")
        return cls(length, degree, derivative)

    def at(self, places: Any) -> np.ndarray:
        """Return the matrix that takes a window's coordinates in `basis` to the values there."""
        scale = 2 / self.length
        series = legendre.legder(_orthonormal(self.length, self.degree)[1], self.derivative, scale)
        return legendre.legval((places - (self.length - 1) / 2) * scale, series)

    @property
    def basis(self) -> np.ndarray:
        """Orthonormal columns that span the polynomials."""
        return _orthonormal(self.length, self.degree)[0]


@functools.lru_cache(maxsize=16)
def _orthonormal(length: int, degree: int) -> tuple[np.ndarray, np.ndarray]:
    """Return orthonormal polynomials as columns: their samples, and their Legendre series."""
    places = (2 * np.arange(length) - (length - 1)) / length
    samples, triangle = np.linalg.qr(legendre.legvander(places, degree))
    return samples, np.linalg.inv(triangle)


def _spacing(delta: ArrayLike, fit: _Fit) -> Any:
    spacing = real_scalar("delta", delta)
    if fit.derivative and concrete_or_none(spacing) == 0:
        raise value_error("delta is 0. Pass the spacing of the samples.")
    return spacing


def _coefficients(numpy: Any, delta: Any, *, fit: _Fit, place: float, step: int) -> Any:
    taps = numpy.asarray((fit.basis @ fit.at(place))[::step], delta.dtype)
    return taps / delta**fit.derivative


def _filter(
    x: jax.Array,
    lost: jax.Array,
    delta: jax.Array,
    fill: jax.Array,
    *,
    fit: _Fit,
    axis: int,
    mode: str,
) -> jax.Array:
    signal = signal_last("x", x, axis)
    lost = signal_last("x", lost, axis) if lost.ndim else lost
    delta = to_real("delta", delta, like=signal)
    taps = _coefficients(jnp, jnp.ones_like(delta), fit=fit, place=(fit.length - 1) / 2, step=-1)
    before, edge = (fit.length - 1) // 2, fit.length // 2
    extension = _MODES.get(mode, "constant")

    def per_spacing(changes: jax.Array) -> jax.Array:
        """Divide by one power of delta at a time, since all of them together may overflow."""
        return functools.reduce(
            jnp.multiply, [1 / delta.astype(signal.dtype)] * fit.derivative, changes
        )

    def fitted(window: slice, places: np.ndarray) -> jax.Array:
        samples = signal[..., window]
        if fit.derivative:  # An offset has no derivative, and would only add its rounding.
            samples = samples - samples[..., :1]
            samples = per_spacing(samples + lost[..., window] if lost.ndim else samples)
        basis, values = (to_precision(jnp.asarray(m), delta) for m in (fit.basis, fit.at(places)))
        product = functools.partial(jnp.tensordot, axes=1, precision=lax.Precision.HIGHEST)
        return by_parts(lambda part: product(product(part, basis), values), samples)

    if fit.derivative and fit.length > 1 and signal.shape[-1]:
        steps = extended_differences(signal, lost, fit.length, before, extension, fill)
        y = convolve_differences(per_spacing(steps), taps)
    else:
        y = convolve_along(signal, taps, -1, before, extension, None if mode == "interp" else fill)
    if mode == "interp":
        places = np.arange(fit.length)
        head = fitted(slice(fit.length), places[:edge])
        tail = fitted(slice(-fit.length, None), places[fit.length - edge :])
        for values, start in [(head, 0), (tail, y.shape[-1] - edge)]:
            y = lax.dynamic_update_slice_in_dim(y, values, start, y.ndim - 1)
    return like_signal(y, x, axis)

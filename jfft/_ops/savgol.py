"""Filters that fit a polynomial to each window by least squares."""

import functools
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from numpy.polynomial import legendre

from jfft._core import compat
from jfft._core.arguments import (
    int_if_whole,
    one_of,
    real_scalar,
    static_count,
    static_int,
    static_length,
)
from jfft._core.arrays import ArrayLike, shape_of
from jfft._core.axes import resolve_axis
from jfft._core.dtypes import like_signal, to_precision, to_real
from jfft._core.errors import value_error
from jfft._core.host import concrete_or_none
from jfft._core.twofloat import lost_on_entry
from jfft._dispatch.run import run
from jfft._ops.signals import signal_last
from jfft._ops.smoothing import convolve_along, convolve_differences, extended_differences
from jfft._primitives.arrays import by_parts

# SciPy's names for the modes of `extend`.
_MODES = {"mirror": "reflect", "constant": "constant", "nearest": "edge", "wrap": "wrap"}


class Fit(NamedTuple):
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
        degree, derivative = static_int("polyorder", polyorder), static_count("deriv", deriv)
        if not 0 <= degree < length:
            raise value_error(
                f"polyorder is {degree}. Pass a degree from 0 to {length - 1}, below window_length."
            )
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


def as_spacing(delta: ArrayLike, fit: Fit) -> Any:
    spacing = real_scalar("delta", delta)
    if fit.derivative and concrete_or_none(spacing) == 0:
        raise value_error("delta is 0. Pass the spacing of the samples.")
    return spacing


def coefficients(numpy: Any, delta: Any, *, fit: Fit, place: float, step: int) -> Any:
    """Return the taps that evaluate the fit at a place in the window, reversed if `step` is -1."""
    taps = numpy.asarray((fit.basis @ fit.at(place))[::step], delta.dtype)
    return taps / delta**fit.derivative


def filter_by_fit(
    x: Any, fit: Fit, delta: ArrayLike, axis: int, mode: str, cval: ArrayLike
) -> jax.Array:
    """Check the other arguments of `savgol_filter`, and run it."""
    axis = resolve_axis(static_int("axis", axis), shape_of(x))
    if one_of("mode", mode, ("interp", *_MODES)) == "interp" and x.shape[axis] < fit.length:
        raise value_error(
            f"window_length is {fit.length}, but x has {x.shape[axis]} samples, and the mode "
            f'"interp" needs a whole window. Pass a shorter window, or another mode.'
        )
    lost = lost_on_entry(x if fit.derivative else None)
    operands = x, lost, as_spacing(delta, fit), real_scalar("cval", cval)
    return run(_filter, *operands, fit=fit, axis=axis, mode=mode)


def _filter(
    x: jax.Array,
    lost: jax.Array,
    delta: jax.Array,
    fill: jax.Array,
    *,
    fit: Fit,
    axis: int,
    mode: str,
) -> jax.Array:
    signal = signal_last("x", x, axis)
    lost = signal_last("x", lost, axis) if lost.ndim else lost
    delta = to_real("delta", delta, like=signal)
    taps = coefficients(jnp, jnp.ones_like(delta), fit=fit, place=(fit.length - 1) / 2, step=-1)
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
            with compat.on_mesh_of(y):
                y = lax.dynamic_update_slice_in_dim(y, values, start, y.ndim - 1)
    return like_signal(y, x, axis)

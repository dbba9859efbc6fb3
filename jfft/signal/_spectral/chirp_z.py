"""The z-transform along an arc or a spiral."""

from __future__ import annotations

import cmath
import math
from fractions import Fraction
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import (
    int_if_whole,
    positive_scalar,
    static_flag,
    static_int,
    static_length,
)
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.axes import length_along
from jfft._core.dtypes import computing_dtype, precision_of, to_complex
from jfft._core.errors import value_error, warn
from jfft._core.host import concrete_or_none
from jfft._core.parameters import all_concrete, real_parameter
from jfft._core.public import public
from jfft._core.twofloat import TwoFloat, lost_on_entry
from jfft._dispatch.run import run
from jfft._ops.signals import signal_last
from jfft._primitives import phases
from jfft.signal._spectral import bluestein
from jfft.signal._spectral.bluestein import Log

# The program computes longer chirps itself, since such large constants would be slow to compile.
_LONGEST_ON_HOST = 2**17

# A spiral's chirps grow, and magnify the rounding error by the same gain. Above this gain, a matrix
# product replaces Bluestein's algorithm if the matrix is small enough.
_HARMLESS_GAIN = 4
_LARGEST_MATRIX = 2**22  # A matrix from the host has at most this many entries.
_LARGEST_TRACED_MATRIX = 2**18  # One that the program computes has at most this many.
_ERROR_TO_WARN_OF = 1e-5


@public
def czt(
    x: ArrayLike,
    m: int | None = None,
    w: ArrayLike | None = None,
    a: ArrayLike = 1 + 0j,
    *,
    axis: int = -1,
) -> jax.Array:
    """Compute the z-transform at the points `a * w ** -arange(m)`, as `scipy.signal.czt`.

    Pass `w` as a Python or NumPy number where you can: a complex64 is rounded, and the transform
    raises it to powers of up to `m` times the length of `x`. If that product is above 2^18, a
    traced `w` also has to lie on the unit circle, or digits are lost. A concrete `w` far from the
    unit circle is handled by a matrix product, or gets a warning if the matrix would be too large.

    Args:
        x: A real or complex array. Differentiable.
        m: The number of points. None means the length of `x`.
        w: The ratio of each point to the next, a nonzero scalar. None means `exp(-2j * pi / m)`, so
            that the points go once around the circle. Differentiable.
        a: The first point, a nonzero scalar. Differentiable.
        axis: The time axis.

    Returns:
        A complex array in the precision of `x`, with its shape except for `m` points along `axis`.

    Examples:
        >>> jfft.signal.czt(jnp.ones(3), m=2, w=0.5, a=0.5).real.round().tolist()
        [7.0, 3.0]
    """
    x, axis, m = _check_arguments(x, axis, m)
    return _along_contour(x, axis, m, *checked_spiral(m, w, a))


@public
def zoom_fft(
    x: ArrayLike,
    fn: ArrayLike,
    m: int | None = None,
    *,
    fs: ArrayLike = 2,
    endpoint: bool = False,
    axis: int = -1,
) -> jax.Array:
    """Compute the spectrum at `m` evenly spaced frequencies in a band, as `scipy.signal.zoom_fft`.

    Args:
        x: A real or complex array. Differentiable.
        fn: The band `[f1, f2]`, or `f2` alone for a band that starts at zero. Differentiable.
        m: The number of frequencies. None means the length of `x`.
        fs: The sampling rate, in the unit of `fn`. Differentiable.
        endpoint: Whether the last frequency is `f2`. Otherwise it is one step before `f2`.
        axis: The time axis.

    Returns:
        A complex array in the precision of `x`, with its shape except for `m` values along `axis`.
        Their frequencies are `linspace(f1, f2, m, endpoint=endpoint)`.

    Examples:
        >>> tone = jnp.cos(2 * jnp.pi * 50.25 * jnp.arange(1000) / 1000)
        >>> int(abs(jfft.signal.zoom_fft(tone, [50, 51], m=100, fs=1000)).argmax())
        25
    """
    x, axis, m = _check_arguments(x, axis, m)
    band, fs = checked_band(fn), positive_scalar("fs", fs)
    steps = max(m - static_flag("endpoint", endpoint), 1)
    if (concrete := all_concrete(band, fs)) is None:
        # A list may hold one concrete edge and one traced edge, so each is treated on its own.
        lows = (np.array(jax.tree.map(lost_on_entry, given)) for given in (fn, fs))
        return run(_over_band, x, band, fs, *lows, axis=axis, m=m, steps=steps)
    rate = Fraction(float(concrete[1]))
    first, last = (Fraction(f) / rate for f in [0, *concrete[0].flat][-2:])
    return _along_contour(x, axis, m, Log(0.0, first), Log(0.0, (first - last) / steps))


@public
def czt_points(m: int, w: ArrayLike | None = None, a: ArrayLike = 1 + 0j) -> jax.Array:
    """Return the points at which `czt` evaluates the z-transform, as `scipy.signal.czt_points`.

    Args:
        m: The number of points.
        w: The ratio of each point to the next, a nonzero scalar. None means `exp(-2j * pi / m)`, so
            that the points go once around the circle. Differentiable.
        a: The first point, a nonzero scalar. Differentiable.

    Returns:
        The points `a * w ** -arange(m)`, in JAX's default precision. They are real if `w` and `a`
        both are, and otherwise complex.

    Examples:
        >>> jfft.signal.czt_points(3, w=2, a=4.0)
        Array([4., 2., 1.], dtype=float32)
    """
    m = static_length("m", int_if_whole(m))
    logs = checked_spiral(m, w, a)
    is_real = w is not None and not (jnp.iscomplexobj(w) or jnp.iscomplexobj(a))
    return run(_points, *map(_as_operand, logs), m=m, is_real=is_real)


def checked_spiral(m: int, w: ArrayLike | None, a: ArrayLike) -> tuple[Any, Any]:
    """Return the first point and the ratio, each as a `Log` if it is concrete."""
    return _logarithm("a", a), Log(0.0, Fraction(-1, m)) if w is None else _logarithm("w", w)


def checked_band(fn: ArrayLike) -> Any:
    band = real_parameter("fn", fn)
    edges = concrete_or_none(band)
    is_finite = edges is None or np.isfinite(edges).all()
    if shape_of(band) not in ((), (1,), (2,)) or not is_finite:
        raise value_error(f"fn is {fn}. Pass one finite frequency, or two.")
    return band


def _check_arguments(x: ArrayLike, axis: int, m: int | None) -> tuple[Any, int, int]:
    """Check the arguments that both transforms have, and fill in the default of `m`."""
    x, axis = as_signal("x", x), static_int("axis", axis)
    n = length_along("x", x, axis)
    return x, axis, n if m is None else static_length("m", int_if_whole(m))


def _logarithm(name: str, value: ArrayLike) -> Any:
    """Return the `Log` of a concrete number. A traced number is returned as it is."""
    z = as_signal(name, value)
    concrete = concrete_or_none(z)
    if shape_of(z) or (concrete is not None and not (np.isfinite(concrete) and concrete != 0)):
        raise value_error(f"{name} is {value}. Pass one finite number that is not zero.")
    if concrete is None:
        return z
    log = cmath.log(complex(concrete))
    return Log(log.real, Fraction(log.imag) * phases.TURNS_PER_RADIAN)


def _along_contour(x: Any, axis: int, m: int, start: Any, step: Any) -> jax.Array:
    """Choose an algorithm, and run the transform along a contour.

    `start` is the first point and `step` is the ratio between points. Each is a `Log` if it is
    concrete, or else the traced number itself.
    """
    n, precision = shape_of(x)[axis], precision_of(x)
    is_concrete = isinstance(start, Log) and isinstance(step, Log)
    log_gain = abs(step.growth) * max(n, m) ** 2 / 2 if isinstance(step, Log) else 0
    is_steep = log_gain > math.log(_HARMLESS_GAIN)
    if is_steep and is_concrete and n * m <= _LARGEST_MATRIX:
        matrix = bluestein.powers(n, m, start, step, precision)
        return run(_by_matrix, x, matrix, axis=axis)
    is_direct = (is_steep or not isinstance(step, Log)) and n * m <= _LARGEST_TRACED_MATRIX
    if not is_direct and log_gain > math.log(_ERROR_TO_WARN_OF / np.finfo(precision).eps):
        warn(
            f"w is so far from the unit circle that about {log_gain / math.log(10):.0f} digits "
            f"are lost. Use fewer points, or a w whose magnitude is nearer to 1."
        )
    if is_concrete and n + m <= _LONGEST_ON_HOST:
        tables = bluestein.tables_on_host(n, m, start, step, precision)
        return run(_by_tables, x, *tables, axis=axis)
    contour = map(_as_operand, (start, step))
    return run(_over_spiral, x, *contour, axis=axis, m=m, is_direct=is_direct)


def _as_operand(z: Any) -> Any:
    return z.packed(jax.dtypes.canonicalize_dtype(float)) if isinstance(z, Log) else z


def _log_of_operand(z: jax.Array) -> Log:
    if z.ndim:  # A concrete point arrives as the three numbers of `Log.packed`.
        return Log(z[0], lax.optimization_barrier(TwoFloat(z[1], z[2])))
    log = jnp.log(z.astype(complex))  # This is in double precision if x64 is on.
    return Log(log.real, phases.in_turns(TwoFloat.of(log.imag)))


def _points(*contour: jax.Array, m: int, is_real: bool) -> jax.Array:
    # The matrix of the transform has the reciprocals of the points as its second row.
    reciprocals = (jax.tree.map(jnp.negative, _log_of_operand(z)) for z in contour)
    points = bluestein.traced_powers(2, m, *reciprocals)[1]
    return points.real if is_real else points


def _complex_signal(x: jax.Array, axis: int) -> jax.Array:
    return to_complex(signal_last("x", x, axis))


def _by_matrix(x: jax.Array, matrix: jax.Array, *, axis: int) -> jax.Array:
    y = jnp.tensordot(_complex_signal(x, axis), matrix, 1, precision=lax.Precision.HIGHEST)
    return jnp.moveaxis(y, -1, axis)


def _by_tables(x: jax.Array, *tables: jax.Array, axis: int) -> jax.Array:
    return jnp.moveaxis(bluestein.convolved(_complex_signal(x, axis), *tables), -1, axis)


def _over_spiral(
    x: jax.Array, *contour: jax.Array, axis: int, m: int, is_direct: bool
) -> jax.Array:
    """Compute the chirps in the program. `contour` holds the first point and the ratio."""
    logs = map(_log_of_operand, contour)
    if is_direct:
        like = _complex_signal(x, axis)
        matrix = bluestein.traced_powers(like.shape[-1], m, *logs)
        return _by_matrix(x, matrix.astype(like.dtype), axis=axis)
    y = bluestein.traced(_complex_signal(x, axis), m, *logs)
    return jnp.moveaxis(y, -1, axis)


def _over_band(x: jax.Array, *parts: jax.Array, axis: int, m: int, steps: int) -> jax.Array:
    """Compute a traced `zoom_fft`. `parts` are the band, the rate and their rounding errors."""
    x = _complex_signal(x, axis)
    dtype = max(x.real.dtype, *(computing_dtype(p.dtype) for p in parts))
    band, fs, band_low, fs_low = lax.optimization_barrier([part.astype(dtype) for part in parts])
    edges = TwoFloat(band, jnp.broadcast_to(band_low, band.shape))
    edges = edges.map(lambda f: jnp.pad(f.ravel(), (2 - f.size, 0)))
    first, last = map(TwoFloat, *edges.over(TwoFloat(fs, fs_low)))
    step = first.plus(last.map(jnp.negative)).times(phases.constant(Fraction(1, steps), dtype))
    no_growth = jnp.zeros((), dtype)
    return jnp.moveaxis(
        bluestein.traced(x, m, Log(no_growth, first), Log(no_growth, step)), -1, axis
    )

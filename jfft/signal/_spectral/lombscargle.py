"""The Lomb-Scargle periodogram: a least-squares fit of one sinusoid at each frequency.

The fit of a cos(f t) + b sin(f t) solves two normal equations, whose entries are Fourier sums over
the times. They are nearly singular below one cycle in the whole record, and near the aliases of
zero and Nyquist if the times are close to a grid. Single precision would leave no digit there, so
all of this computes in double precision, with x64 on or off.
"""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import check_static, one_of, static_flag
from jfft._core.arrays import ArrayLike, as_array, shape_of
from jfft._core.axes import length_along
from jfft._core.dtypes import precision_of
from jfft._core.errors import type_error, value_error
from jfft._core.host import concrete_or_none
from jfft._core.public import public
from jfft._ops.double_formulas import evaluate_in_double
from jfft._ops.doubles import as_unrounded
from jfft._ops.power_range import check_power
from jfft._sharded.gather import gather_axes
from jfft.signal._spectral.uneven_sums import cos_and_sin, fourier_sums, nufft_terms

_OUTPUTS = {False: "power", True: "normalize"} | {x: x for x in ("power", "normalize", "amplitude")}

# A unit sinusoid whose mean square over the samples is below this is lost in the error of the sums.
_LEAST_VARIANCE = 2e-13


@public
def lombscargle(
    x: ArrayLike,
    y: ArrayLike,
    freqs: ArrayLike,
    precenter: bool = False,
    normalize: bool | str = False,
    *,
    weights: ArrayLike | None = None,
    floating_mean: bool = False,
) -> jax.Array:
    """Compute the periodogram of unevenly spaced samples, as `scipy.signal.lombscargle`.

    It fits a sinusoid at each frequency by least squares. For n samples and m frequencies that
    takes time in proportion to `n * m`, and memory to `n + m`. If `freqs` is concrete and evenly
    spaced, a large problem goes through a non-uniform FFT, and takes about `n + m * log(m)`.

    It computes in double precision even with x64 off, and NumPy arrays and lists enter unrounded.
    Arguments of `jax.jit` or `jax.grad` are rounded by JAX first, so close over timestamps, or
    subtract the first one from them all. For a batch, use `jax.vmap`.

    Args:
        x: The times, of shape (n,) and in any order. Differentiable.
        y: The real values at those times, of shape (n,). Differentiable.
        freqs: The angular frequencies, in radians per unit of `x`, of shape (m,). Differentiable.
        precenter: Whether to subtract the unweighted mean from `y` first.
        normalize: What to return. False or "power" gives about `A**2 * n / 4` for a sinusoid of
            amplitude A. True or "normalize" gives the fraction of the squares of `y` that the fit
            explains, from 0 to 1. "amplitude" gives `a + 1j * b` for the fit
            `a * cos(f * x) + b * sin(f * x)`.
        weights: The weight of each sample, such as `1 / error**2`, of shape (n,). Weights cannot be
            negative, and only their ratios matter. None means equal weights. Differentiable.
        floating_mean: Whether each fit includes a constant. Otherwise `y` is taken to vary about 0.

    Returns:
        An array of shape (m,), or a scalar if m is 1, in the precision of `y`. It is complex for
        "amplitude", and otherwise real.

    Examples:
        >>> import numpy as np
        >>> t = 1.7e9 + np.random.default_rng(0).uniform(0, 100, 200)
        >>> freqs = np.linspace(0.1, 5, 50)
        >>> fit = jfft.signal.lombscargle(t, 3 * np.sin(2 * t), freqs, normalize="amplitude")
        >>> print(f"{freqs[abs(fit).argmax()]:.2f} {abs(fit).max():.2f}")
        2.00 3.00
    """
    x, freqs = _vector("x", x), _vector("freqs", freqs)
    (count,) = shape_of(x)
    y = _vector("y", y, count)
    samples = [y] if weights is None else [y, _checked_weights(weights, count)]
    check_static("normalize", normalize)
    output = _OUTPUTS[one_of("normalize", normalize, _OUTPUTS)]
    (result,) = evaluate_in_double(
        _of_whole_vectors,
        *(as_unrounded("x", a) for a in (x, freqs, *samples)),
        output=output,
        precenter=static_flag("precenter", precenter),
        floating_mean=static_flag("floating_mean", floating_mean),
        terms=nufft_terms(count, concrete_or_none(x), concrete_or_none(freqs)),
        precision=precision_of(y),
    )
    if output != "normalize":
        check_power(result, None, [y], None, exponent=2 if output == "power" else 1)
    return result


def _vector(name: str, value: ArrayLike, count: int | None = None) -> Any:
    """Check a real array with one axis, and that it has `count` values if that is given."""
    array = as_array(name, value)
    if len(shape := shape_of(array)) != 1:
        raise value_error(
            f"{name} has shape {shape}. Pass an array with one axis; jax.vmap maps over a batch."
        )
    if jnp.issubdtype(array.dtype, np.complexfloating):
        raise type_error(f"{name} has dtype {array.dtype}. Pass real values.")
    length = length_along(name, array, 0)
    if count not in (None, length):
        raise value_error(f"{name} has {length} values, but x has {count}. Pass one for each time.")
    return array


def _checked_weights(value: ArrayLike, count: int) -> Any:
    weights = _vector("weights", value, count)
    concrete = concrete_or_none(weights)
    if concrete is not None and not (concrete.min() >= 0 and 0 < concrete.max() < np.inf):
        raise value_error(
            f"weights range from {concrete.min()} to {concrete.max()}. Pass finite weights that "
            f"are not negative, and not all zero."
        )
    return weights


def _of_whole_vectors(*vectors: jax.Array, **options: Any) -> list[jax.Array]:
    return [_periodogram(*(gather_axes(a, [0]) for a in vectors), **options).squeeze()]


def _periodogram(
    t: jax.Array,
    freqs: jax.Array,
    y: jax.Array,
    weights: jax.Array | None = None,
    *,
    output: str,
    precenter: bool,
    floating_mean: bool,
    terms: int,
    precision: np.dtype,
) -> jax.Array:
    weights = jnp.full(len(t), 1 / len(t)) if weights is None else weights / weights.sum()
    if floating_mean or precenter:
        y = y - lax.stop_gradient(y[weights.argmax()])  # This makes a constant exactly zero.
        y = y - (weights @ y if floating_mean else y.mean())
    origin = lax.stop_gradient(weights @ t)
    rows = jnp.stack([weights * y, weights] if floating_mean else [weights * y])
    cos, sin = fourier_sums(rows, weights, t - origin, freqs, terms)

    # These are the weighted means of cos^2, cos sin and sin^2, and with a constant the covariances.
    cc, cs, ss = (1 + cos[-1]) / 2, sin[-1] / 2, (1 - cos[-1]) / 2
    if floating_mean:
        cc, cs, ss = cc - cos[1] ** 2, cs - cos[1] * sin[1], ss - sin[1] ** 2
    a, b = _least_squares(cc, cs, ss, cos[0], sin[0])

    if output == "amplitude":
        c, s = cos_and_sin(freqs * origin)  # The phase is measured from time zero.
        return lax.complex((a * c - b * s).astype(precision), (a * s + b * c).astype(precision))
    explained = a * cos[0] + b * sin[0]
    if output == "power":
        return (explained * (len(t) / 2)).astype(precision)
    total = weights @ y**2
    return (explained / jnp.where(total == 0, 1, total)).astype(precision)


def _least_squares(
    cc: jax.Array, cs: jax.Array, ss: jax.Array, yc: jax.Array, ys: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """Apply the pseudo-inverse of the symmetric matrix G = [[cc, cs], [cs, ss]] to [yc, ys]."""
    trace, determinant = cc + ss, cc * ss - cs**2
    is_zero = trace <= _LEAST_VARIANCE
    is_singular = is_zero | (determinant <= _LEAST_VARIANCE * trace)
    # At rank 1, the pseudo-inverse is G divided by the square of its trace.
    divisor = jnp.where(is_zero, 1, jnp.where(is_singular, trace**2, determinant))
    a = jnp.where(is_singular, cc * yc + cs * ys, ss * yc - cs * ys)
    b = jnp.where(is_singular, cs * yc + ss * ys, cc * ys - cs * yc)
    return jnp.where(is_zero, 0, a / divisor), jnp.where(is_zero, 0, b / divisor)

"""The fast Hankel transform on a logarithmic grid: Hamilton's FFTLog.

In the logarithm of the radius, the transform is a correlation with a Bessel function, whose
spectrum has a closed form. At angular frequency 2 y, with p, m = (mu + 1 +- bias) / 2, it is

    u = 2^bias exp(2 i y (ln 2 - offset)) Gamma(p + i y) / Gamma(m - i y).
"""

from __future__ import annotations

import math
from typing import Any, overload

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core import compat
from jfft._core.arguments import real_scalar
from jfft._core.arrays import ArrayLike, Out, as_signal
from jfft._core.axes import length_along
from jfft._core.dtypes import to_precision, to_real
from jfft._core.errors import value_error, warn
from jfft._core.host import concrete_or_none
from jfft._core.parameters import all_concrete
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.formulas import evaluate
from jfft._ops.signals import signal_last
from jfft._primitives.fourier.fourier_filter import FourierFilter
from jfft._transforms.log_gamma import is_pole, log_gamma

_LN2 = math.log(2)


@public
def fht(
    a: ArrayLike,
    dln: ArrayLike,
    mu: ArrayLike,
    offset: ArrayLike = 0.0,
    bias: ArrayLike = 0.0,
    *,
    out: Out = None,
) -> jax.Array:
    """Compute the Hankel transform of a logarithmically spaced sequence, as `scipy.fft.fht`.

    It approximates the integral of `a(r) J_mu(k r) k dr`, and treats the sequence as periodic.

    The coefficients are computed in double precision, unless a parameter is traced and
    `jax_enable_x64` is off. If concrete `mu` and `bias` make the transform singular, its constant
    term is left out, with a warning. Unlike in SciPy, a concrete parameter that is not finite is a
    `ValueError`.

    Args:
        a: Real samples at logarithmically spaced radii, along the last axis. Differentiable.
        dln: The spacing of the samples in the natural logarithm of the radius, a scalar that is not
            zero. Differentiable.
        mu: The order of the Bessel function, any real scalar. Differentiable.
        offset: The natural logarithm of the product of the central radius and the central
            wavenumber. `jfft.fhtoffset` finds a value that reduces ringing. Differentiable.
        bias: The exponent of a power law that is divided out, to make the sequence more nearly
            periodic. Differentiable.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The transform at logarithmically spaced wavenumbers, in the shape of `a`. It is float32,
        except that a double or integer `a` gives float64 if `jax_enable_x64` is set.

    Examples:
        >>> r = jnp.exp(0.1 * (jnp.arange(257) - 128))
        >>> transform = jfft.fht(r * jnp.exp(-(r**2) / 2), dln=0.1, mu=0)  # It is its own.
        >>> print(f"{transform[128]:.3f} {jnp.exp(-0.5):.3f}")
        0.607 0.607
    """
    return _run("a", a, out, is_inverse=False, dln=dln, mu=mu, offset=offset, bias=bias)


@public
def ifht(
    A: ArrayLike,
    dln: ArrayLike,
    mu: ArrayLike,
    offset: ArrayLike = 0.0,
    bias: ArrayLike = 0.0,
    *,
    out: Out = None,
) -> jax.Array:
    """Compute the inverse Hankel transform on a logarithmic grid, as `scipy.fft.ifht`.

    It approximates the integral of `A(k) J_mu(k r) r dk`, and undoes `jfft.fht` with the same
    parameters.

    The coefficients are computed in double precision, unless a parameter is traced and
    `jax_enable_x64` is off. If concrete `mu` and `bias` make the transform singular, its constant
    term is left out, with a warning. Unlike in SciPy, a concrete parameter that is not finite is a
    `ValueError`.

    Args:
        A: Real samples at logarithmically spaced wavenumbers, along the last axis. Differentiable.
        dln: The spacing of the samples in the natural logarithm of the radius, a scalar that is not
            zero. Differentiable.
        mu: The order of the Bessel function, any real scalar. Differentiable.
        offset: The natural logarithm of the product of the central radius and the central
            wavenumber. `jfft.fhtoffset` finds a value that reduces ringing. Differentiable.
        bias: The exponent of a power law that is divided out, to make the sequence more nearly
            periodic. Differentiable.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The sequence at logarithmically spaced radii, in the shape of `A`. It is float32, except
        that a double or integer `A` gives float64 if `jax_enable_x64` is set.

    Examples:
        >>> a = jnp.array([1.0, 2.0, 3.0])
        >>> jfft.ifht(jfft.fht(a, 0.5, mu=1), 0.5, mu=1).round().tolist()
        [1.0, 2.0, 3.0]
    """
    return _run("A", A, out, is_inverse=True, dln=dln, mu=mu, offset=offset, bias=bias)


@overload
def fhtoffset(dln: float, mu: float, initial: float = 0.0, bias: float = 0.0) -> float: ...
@overload
def fhtoffset(
    dln: ArrayLike, mu: ArrayLike, initial: ArrayLike = 0.0, bias: ArrayLike = 0.0
) -> float | jax.Array: ...
@public
def fhtoffset(
    dln: ArrayLike, mu: ArrayLike, initial: ArrayLike = 0.0, bias: ArrayLike = 0.0
) -> float | jax.Array:
    """Find an `offset` at which `jfft.fht` rings least, as `scipy.fft.fhtoffset`.

    Args:
        dln: The spacing of the samples in the natural logarithm of the radius, a scalar that is not
            zero. Differentiable.
        mu: The order of the Bessel function, any real scalar. Differentiable.
        initial: The offset to stay near, a real scalar. Differentiable.
        bias: The exponent of the power law that the transform divides out. Differentiable.

    Returns:
        The low-ringing offset that is nearest to `initial`. It is a Python float, or a scalar JAX
        array if any argument is traced.

    Examples:
        >>> round(jfft.fhtoffset(0.1, mu=2), 4)
        0.0455
    """
    parameters = _checked_parameters(dln=dln, mu=mu, initial=initial, bias=bias)
    if (concrete := all_concrete(*parameters)) is not None:
        return float(_low_ringing_offset(np, *concrete))
    return evaluate(_low_ringing_offset, *parameters)


def _checked_parameters(**given: ArrayLike) -> list[Any]:
    parameters = {name: real_scalar(name, value) for name, value in given.items()}
    for name, parameter in parameters.items():
        number = concrete_or_none(parameter)
        if number is not None and (not np.isfinite(number) or (name == "dln" and number == 0)):
            wanted = "a spacing that is finite and not zero" if name == "dln" else "a finite number"
            raise value_error(f"{name} is {number}. Pass {wanted}.")
    # The phases are large, so traced parameters become doubles if x64 is on.
    return [x.astype(float) if compat.is_traced(x) else x for x in parameters.values()]


def _run(name: str, x: ArrayLike, out: Out, *, is_inverse: bool, **given: ArrayLike) -> jax.Array:
    x = as_signal(name, x)
    parameters = _checked_parameters(**given)
    _, mu, _, bias = parameters
    if (concrete := all_concrete(mu, bias)) is not None:
        plus_is_pole, minus_is_pole = (is_pole(np, each) for each in _arguments_of_gamma(*concrete))
        if plus_is_pole != minus_is_pole and minus_is_pole == is_inverse:
            warn(
                f"the transform is singular for mu={concrete[0]} and bias={concrete[1]}, so its "
                "constant term is left out. Pass another bias."
            )
    n = length_along(name, x, -1)
    factors = evaluate(_factors, *parameters, n=n, is_inverse=is_inverse)
    return run(_transform, x, *factors, out=out, name=name)


def _transform(x: jax.Array, *factors: jax.Array, name: str) -> jax.Array:
    x = signal_last(name, to_real(name, x), -1)
    before, u, after = (
        jax.lax.broadcast_to_rank(to_precision(factor, x), x.ndim) for factor in factors
    )
    return jnp.flip(FourierFilter(x.shape[-1:], x.shape[-1:])(x * before, u), -1) * after


def _arguments_of_gamma(mu: Any, bias: Any) -> tuple[Any, Any]:
    return (mu + 1 + bias) / 2, (mu + 1 - bias) / 2


def _factors(
    numpy: Any, dln: Any, mu: Any, offset: Any, bias: Any, *, n: int, is_inverse: bool
) -> tuple[Any, Any, Any]:
    """Return the factors that multiply the input, its half spectrum, and the result."""
    plus, minus = _arguments_of_gamma(mu, bias)
    bins = numpy.arange(n // 2 + 1, dtype=dln.dtype)
    y = np.pi * bins / (n * dln)
    above, below = log_gamma(numpy, numpy.stack([plus, minus])[:, None], y)
    u = numpy.exp(above - below.conj() + bias * _LN2 + 2j * y * (_LN2 - offset))
    u = numpy.where(2 * bins == n, u.real, u)
    u = 1 / u.conj() if is_inverse else u
    # If both gamma functions have a pole, they cancel. A pole in the numerator alone makes the
    # constant term infinite, so it is left out. A pole in the denominator alone makes it zero. That
    # zero comes from the factor that `log_gamma` drops at a pole, so its derivatives are right.
    zero, pole = (plus, minus) if is_inverse else (minus, plus)
    vanishing = 1j * numpy.expm1(-2j * np.pi * (zero - numpy.round(zero)))
    constant = numpy.where(is_pole(numpy, pole), 0, vanishing)
    u = numpy.where((bins == 0) & (is_pole(numpy, zero) != is_pole(numpy, pole)), constant * u, u)

    log_radius = (numpy.arange(n, dtype=dln.dtype) - (n - 1) / 2) * dln
    if is_inverse:
        return numpy.exp(bias * (log_radius + offset)), u, numpy.exp(bias * log_radius)
    return numpy.exp(-bias * log_radius), u, numpy.exp(-bias * (log_radius + offset))


def _low_ringing_offset(numpy: Any, dln: Any, mu: Any, initial: Any, bias: Any) -> Any:
    """Return the offset nearest to `initial` that makes u real at the Nyquist frequency."""
    arguments = numpy.stack(_arguments_of_gamma(mu, bias))
    phase = log_gamma(numpy, arguments, np.pi / (2 * dln)).imag.sum()
    steps = (_LN2 - initial) / dln + phase / np.pi
    return initial + (steps - numpy.round(steps)) * dln

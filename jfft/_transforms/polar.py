"""Magnitude and phase, with derivatives that stay finite at and near zero."""

from __future__ import annotations

import numbers

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import real_scalar
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import broadcast_shapes
from jfft._core.dtypes import to_inexact, to_real
from jfft._core.errors import type_error, value_error
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.power_range import check_power
from jfft._primitives.polar import angle_of, is_zero, radius_of


@public
def magnitude(z: ArrayLike, exponent: ArrayLike = 1) -> jax.Array:
    """Compute `abs(z) ** exponent`, with a gradient of zero where `z` is zero.

    If `exponent` is a Python number above 1, an eager call may warn that the result has overflowed
    or underflowed.

    Args:
        z: A real or complex array. Differentiable.
        exponent: A real number, or an array that broadcasts with `z`. A positive even Python
            number, such as 2 for power, makes the result a polynomial in the parts of `z`, whose
            derivatives of every order are exact at zero too. Differentiable.

    Returns:
        A real array with the broadcast shape of `z` and `exponent`. It has the precision of `z`,
        and at least single.

    Examples:
        >>> jfft.magnitude(jnp.array([3 + 4j, 0]), 2)
        Array([25.,  0.], dtype=float32)
        >>> jax.grad(jfft.magnitude)(0.0, 0.3)
        Array(0., dtype=float32...)
    """
    z = as_signal("z", z)
    if isinstance(exponent, numbers.Real) and (exponent == 1 or _is_positive_even(float(exponent))):
        result = run(_whole_power, z, exponent=int(float(exponent)))
    else:
        result = run(_any_power, z, as_signal("exponent", exponent))
    if isinstance(exponent, numbers.Real) and float(exponent) > 1:
        check_power(result, None, [z], None, float(exponent))
    return result


@public
def phase(z: ArrayLike, *, eps: ArrayLike = 0.0) -> jax.Array:
    """Compute the angle of `z`, as `numpy.angle`, with a gradient of zero where `z` is zero.

    The gradient has the size `1 / abs(z)`. Where a signal dies away to nothing, as a filter's tail
    does, that overflows in the rest of the backward pass and gives NaN. Pass `eps` to prevent it.

    Args:
        z: A real or complex array. Differentiable.
        eps: The magnitude up to which the gradient is zero, such as 1e-12 for a signal of about
            unit size. It does not change the angle.

    Returns:
        The angles in radians, from -pi to pi, in the shape of `z`. They have the precision of `z`,
        and at least single.

    Examples:
        >>> jfft.phase(jnp.array([1j, -1, 0])) / jnp.pi
        Array([0.5, 1. , 0. ], dtype=float32)
        >>> jax.grad(lambda y: jfft.phase(1e-30 + 1j * y, eps=1e-12))(0.0)
        Array(0., dtype=float32...)
    """
    z, eps = as_signal("z", z), real_scalar("eps", eps)
    if isinstance(eps, float | np.ndarray) and not eps >= 0:
        raise value_error(f"eps is {eps}. Pass a magnitude that is not negative.")
    return run(_phase, z, eps)


def _is_positive_even(exponent: float) -> bool:
    return 0 < exponent < 2**31 and exponent % 2 == 0


def _whole_power(z: jax.Array, *, exponent: int) -> jax.Array:
    """Return `abs(z) ** exponent` for an exponent that is 1 or even."""
    z = to_inexact("z", z)
    if exponent == 1:
        return radius_of(z)
    return (lax.square(z.real) + lax.square(z.imag)) ** (exponent // 2)


def _any_power(z: jax.Array, exponent: jax.Array) -> jax.Array:
    radius = radius_of(to_inexact("z", z))
    if jnp.iscomplexobj(to_inexact("exponent", exponent)):
        raise type_error(f"exponent has dtype {exponent.dtype}. Pass a real exponent.")
    rank = len(broadcast_shapes(z=z, exponent=exponent))
    radius = lax.broadcast_to_rank(radius, rank)
    exponent = lax.broadcast_to_rank(exponent.astype(radius.dtype), rank)
    at_origin = is_zero(radius)
    at_zero = 0.0 ** lax.stop_gradient(exponent)
    return jnp.where(at_origin, at_zero, jnp.where(at_origin, 1, radius) ** exponent)


def _phase(z: jax.Array, eps: jax.Array) -> jax.Array:
    z = to_inexact("z", z)
    return angle_of(z, to_real("eps", eps, like=z))

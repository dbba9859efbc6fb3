"""Magnitude and phase, with derivatives that stay finite at and near zero."""

import numbers

import jax
import jax.numpy as jnp
from jax import lax

from jfft import _arguments
from jfft._arguments import ArrayLike
from jfft._memory.run import run

_Pair = tuple[jax.Array, jax.Array]
_Triple = tuple[jax.Array, jax.Array, jax.Array]


def magnitude(z: ArrayLike, exponent: ArrayLike = 1) -> jax.Array:
    """`abs(z) ** exponent`, with a gradient of zero where `z` is zero.

    Args:
        z: a real or complex array. Differentiable.
        exponent: a real number, or an array that broadcasts with `z`. Differentiable. An even
            Python number, such as 2 for power, makes the result a polynomial in the parts of `z`,
            whose derivatives of every order are exact at zero too.

    Examples:
        >>> jfft.magnitude(jnp.array([3 + 4j, 0]), 2)
        Array([25.,  0.], dtype=float32)
        >>> jax.grad(jfft.magnitude)(0.0, 0.3)
        Array(0., dtype=float32...)
    """
    caller = "jfft.magnitude"
    z = _arguments.as_signal(caller, "z", z)
    if isinstance(exponent, numbers.Real) and (exponent == 1 or _is_even(float(exponent))):
        return run(caller, _whole_power, z, exponent=int(float(exponent)))
    return run(caller, _any_power, z, _arguments.as_signal(caller, "exponent", exponent))


def phase(z: ArrayLike) -> jax.Array:
    """The angle of `z` in radians, as `numpy.angle`, with a gradient of zero where `z` is zero.

    Args:
        z: a real or complex array. Differentiable.

    Examples:
        >>> jfft.phase(jnp.array([1j, -1, 0])) / jnp.pi
        Array([0.5, 1. , 0. ], dtype=float32)
    """
    return run("jfft.phase", _phase, _arguments.as_signal("jfft.phase", "z", z))


def _is_even(exponent: float) -> bool:
    return 0 < exponent < 2**31 and exponent % 2 == 0


def _parts(caller: str, z: jax.Array) -> _Pair:
    z = _arguments.to_inexact(caller, "z", z)
    return z.real, z.imag


def _whole_power(caller: str, z: jax.Array, *, exponent: int) -> jax.Array:
    x, y = _parts(caller, z)
    if exponent == 1:
        return _polar(x, y)[0]
    return (lax.square(x) + lax.square(y)) ** (exponent // 2)


def _any_power(caller: str, z: jax.Array, exponent: jax.Array) -> jax.Array:
    radius = _polar(*_parts(caller, z))[0]
    if jnp.iscomplexobj(_arguments.to_inexact(caller, "exponent", exponent)):
        raise TypeError(f"{caller}: exponent has dtype {exponent.dtype}. Pass a real exponent.")
    rank = len(_arguments.broadcast_shapes(caller, z=z, exponent=exponent))
    radius = lax.broadcast_to_rank(radius, rank)
    exponent = lax.broadcast_to_rank(exponent.astype(radius.dtype), rank)
    is_zero = _is_zero(radius)
    at_zero = 0.0 ** lax.stop_gradient(exponent)
    return jnp.where(is_zero, at_zero, jnp.where(is_zero, 1, radius) ** exponent)


def _phase(caller: str, z: jax.Array) -> jax.Array:
    return _angle(*_parts(caller, z))


def _is_zero(radius: jax.Array) -> jax.Array:
    """Subnormal numbers count: their reciprocals overflow, and most backends flush them anyway."""
    return radius < jnp.finfo(radius.dtype).tiny


def _over(x: jax.Array, radius: jax.Array) -> jax.Array:
    is_zero = _is_zero(radius)
    return jnp.where(is_zero, 0, x / jnp.where(is_zero, 1, radius))


# With x = r cos t and y = r sin t,
#
#     dr = cos t dx + sin t dy,    dt = (cos t dy - sin t dx) / r.
#
# The rules are written in r, cos t and sin t, which are all zero at the origin. That way nothing is
# squared, so nothing underflows before the true derivative overflows.


@jax.custom_jvp
def _polar(x: jax.Array, y: jax.Array) -> _Triple:
    radius = lax.abs(lax.complex(x, y))
    return radius, _over(x, radius), _over(y, radius)


@_polar.defjvp
def _polar_jvp(parts: _Pair, tangents: _Pair) -> tuple[_Triple, _Triple]:
    dx, dy = tangents
    radius, cos, sin = _polar(*parts)
    turn = _over(cos * dy - sin * dx, radius)
    return (radius, cos, sin), (cos * dx + sin * dy, -sin * turn, cos * turn)


@jax.custom_jvp
def _angle(x: jax.Array, y: jax.Array) -> jax.Array:
    return lax.atan2(y, x)


@_angle.defjvp
def _angle_jvp(parts: _Pair, tangents: _Pair) -> _Pair:
    dx, dy = tangents
    radius, cos, sin = _polar(*parts)
    return _angle(*parts), _over(cos, radius) * dy - _over(sin, radius) * dx

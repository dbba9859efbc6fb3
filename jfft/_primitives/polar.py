"""The radius and angle of a point, with derivatives that square nothing.

With x = r cos t and y = r sin t,

    dr = cos t dx + sin t dy,    dt = (cos t dy - sin t dx) / r.

The rules are written in r, cos t and sin t, which are all zero at the origin. That way nothing
underflows before the true derivative overflows.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core import compat
from jfft._primitives.define import define_fused

_Pair = tuple[jax.Array, jax.Array]
_Triple = tuple[jax.Array, jax.Array, jax.Array]


def radius_of(z: jax.Array) -> jax.Array:
    """Return `abs(z)`, with a derivative of zero at zero."""
    return radius_p.bind(z)


def angle_of(z: jax.Array, eps: jax.Array) -> jax.Array:
    """Return the angle of z, with a derivative of zero where `abs(z) <= eps`."""
    return _angle(z.real, z.imag, eps)


def is_zero(radius: jax.Array) -> jax.Array:
    """Return where the radius is zero or subnormal.

    The reciprocal of a subnormal number overflows, and most backends flush it to zero anyway.
    """
    return radius < jnp.finfo(radius.dtype).tiny


def _divide(x: jax.Array, radius: jax.Array) -> jax.Array:
    """Return `x / radius`, or zero where the radius is zero."""
    at_origin = is_zero(radius)
    return jnp.where(at_origin, 0, x / jnp.where(at_origin, 1, radius))


@jax.custom_jvp
def _polar(x: jax.Array, y: jax.Array) -> _Triple:
    radius = lax.abs(lax.complex(x, y))
    return radius, _divide(x, radius), _divide(y, radius)


@_polar.defjvp
def _polar_jvp(parts: _Pair, tangents: _Pair) -> tuple[_Triple, _Triple]:
    dx, dy = tangents
    radius, cos, sin = _polar(*parts)
    turn = _divide(cos * dy - sin * dx, radius)
    return (radius, cos, sin), (cos * dx + sin * dy, -sin * turn, cos * turn)


@jax.custom_jvp
def _angle(x: jax.Array, y: jax.Array, eps: jax.Array) -> jax.Array:
    return lax.atan2(y, x)


@_angle.defjvp
def _angle_jvp(primals: _Triple, tangents: _Triple) -> _Pair:
    (x, y, eps), (dx, dy, _) = primals, tangents
    radius, cos, sin = _polar(x, y)
    radius = jnp.where(radius <= eps, 0, radius)
    return _angle(*primals), _divide(cos, radius) * dy - _divide(sin, radius) * dx


def _radius_series(primals: Sequence[jax.Array], series: Sequence[Any]) -> tuple[jax.Array, Any]:
    """Expand the root of a sum of squares, in units of the radius so that they stay in range."""
    (z,), (terms,) = primals, series
    radius = radius_of(z)
    point = jnp.where(is_zero(radius), 1, _divide(z.real, radius)), _divide(z.imag, radius)
    motion = [_divide(t.real, radius) for t in terms], [_divide(t.imag, radius) for t in terms]
    relative = compat.taylor_series(lambda x, y: lax.sqrt(x * x + y * y), point, motion)
    return radius, [radius * term for term in relative]


# This is a primitive because `jet` cannot pass through a `custom_jvp`.
radius_p = define_fused(
    "jfft_radius",
    steps=lambda z: _polar(z.real, z.imag)[0],
    result=lambda z: z.update(dtype=jnp.finfo(z.dtype).dtype),
    batch=lambda operands, axes: (radius_of(*operands), axes[0]),
)
compat.define_taylor_rule(radius_p, _radius_series)

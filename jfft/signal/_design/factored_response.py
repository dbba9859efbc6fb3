"""Evaluates a filter from its zeros, poles and gain, with no overflow on the way.

The eight factors of an analog filter at 1e5 rad/s multiply to 1e40, although its response is near
1. So a product is kept as a power of two and a rest near 1, and the exponents are added as
integers. That split changes no digit, and derivatives treat the exponents as constants.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arrays import ArrayLike
from jfft._core.dtypes import has_x64, promote
from jfft._core.host import are_concrete
from jfft._ops.doubles import as_unrounded, narrowed_if_exact
from jfft._sharded.gather import gather_axes
from jfft.signal._filter.coefficients import check_batches

_Split = tuple[jax.Array, jax.Array]  # The rest, and the exponent.


def as_factors(z: ArrayLike, p: ArrayLike, k: ArrayLike) -> list[Any]:
    """Return the poles, the zeros and the gain. The poles are first, as they set the precision."""
    poles, zeros, gain = arrays = [as_unrounded("p", p), as_unrounded("z", z), as_unrounded("k", k)]
    check_batches(z=zeros.shape[:-1], p=poles.shape[:-1], k=gain.shape)
    # An empty list or a gain of 1 does not make a traced filter run in double.
    return arrays if has_x64() or are_concrete(*arrays) else list(map(narrowed_if_exact, arrays))


def from_factors(z: jax.Array, p: jax.Array, k: jax.Array, points: jax.Array) -> jax.Array:
    """Return `k prod(points - z) / prod(points - p)`, of shape (..., *points.shape)."""
    z, p = (gather_axes(roots, [roots.ndim - 1]) for roots in jnp.atleast_1d(z, p))
    if z.ndim == p.ndim == 1 and k.shape == (1,):  # SciPy reads this gain as a scalar.
        k = k[0]
    z, p, k, flat = promote(z, p, k[..., None], points.ravel())
    (above, up), (below, down), (gain, shift) = _product(z, flat), _product(p, flat), _split(k)
    response = scaled(gain * above / below, shift + up - down)
    return response.reshape(*response.shape[:-1], *points.shape)


def exponent_of(x: jax.Array) -> jax.Array:
    """Return the binary exponent of complex numbers' larger part, or 0 for zero and infinity."""
    x = lax.stop_gradient(x)
    return jnp.frexp(jnp.maximum(abs(x.real), abs(x.imag)))[1]


def scaled(x: jax.Array, exponent: jax.Array) -> jax.Array:
    """Multiply complex numbers by a power of two, which need not fit in their dtype itself."""
    limits = jnp.finfo(x.dtype)
    bias, bits = limits.maxexp - 1, np.dtype(f"int{limits.bits}")
    real, imag = x.real, x.imag
    for half in (exponent >> 1, exponent - (exponent >> 1)):
        field = jnp.clip(half + bias, 1, 2 * bias).astype(bits) << limits.nmant
        power = lax.bitcast_convert_type(field, limits.dtype)
        real, imag = real * power, imag * power
    return lax.complex(real, imag)


def _split(x: jax.Array) -> _Split:
    exponent = exponent_of(x)
    return scaled(x, -exponent), exponent


def _product(roots: jax.Array, points: jax.Array) -> _Split:
    """Multiply `points - root` over all roots. Both lie along their last axes."""

    def multiply(product: _Split, root: jax.Array) -> tuple[_Split, None]:
        rest, exponent = _split(product[0] * (points - root))
        return (rest, product[1] + exponent), None

    ones = jnp.ones_like(points - roots.sum(-1, keepdims=True))
    start = ones, jnp.zeros_like(ones, np.int32)
    return lax.scan(multiply, start, jnp.moveaxis(roots, -1, 0)[..., None])[0]

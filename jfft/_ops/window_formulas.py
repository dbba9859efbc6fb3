"""The windows that have a shape parameter and a closed form, written in JAX.

Each formula returns the symmetric window of `size` samples, for a size of at least 2. Its other
arguments are those of SciPy's function of that name, and the arrays among them share a dtype.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._ops.fourier import IRFFT


def kaiser(size: int, beta: jax.Array) -> jax.Array:
    distance, half = _from_centre(size, beta), (size - 1) / 2
    height = jnp.sqrt((half - distance) * (half + distance)) / half
    # I0 overflows from 90 in single precision, so its growth is divided out first.
    drop = (distance / half) ** 2 / (1 + height)  # This is 1 - height, with no cancellation.
    growth = jnp.exp(-jnp.sign(beta) * beta * drop)
    return lax.bessel_i0e(beta * height) / lax.bessel_i0e(beta) * growth


def kaiser_bessel_derived(size: int, beta: jax.Array) -> jax.Array:
    if size == 2:  # Its Kaiser window has only two equal ends, which may underflow.
        return jnp.full(2, 0.5**0.5, beta.dtype)
    sums = jnp.cumsum(kaiser(size // 2 + 1, beta))
    has_underflowed = sums[:-1] == 0  # The root has no derivative there.
    roots = jnp.sqrt(jnp.where(has_underflowed, 1, sums[:-1])) / jnp.sqrt(sums[-1])
    rising = jnp.where(has_underflowed, 0, roots)
    return jnp.concatenate([rising, rising[::-1]])


def gaussian(size: int, std: jax.Array) -> jax.Array:
    return jnp.exp(-((_from_centre(size, std) / std) ** 2) / 2)


def general_gaussian(size: int, p: jax.Array, sig: jax.Array) -> jax.Array:
    distance = _from_centre(size, sig)
    logarithm = jnp.log(jnp.where(distance == 0, 1, distance) / abs(sig))
    # From e^8 on the window is 0 in any precision, and an overflow would make its derivative NaN.
    power = jnp.exp(jnp.minimum(2 * p * logarithm, 8))
    return jnp.exp(-jnp.where(distance == 0, 0 ** lax.stop_gradient(p), power) / 2)


def exponential(
    size: int, center: jax.Array | None = None, tau: jax.Array | float = 1
) -> jax.Array:
    if center is None:
        return jnp.exp(-_from_centre(size, jnp.asarray(tau)) / tau)
    return jnp.exp(-abs(jnp.arange(size, dtype=center.dtype) - center) / tau)


def tukey(size: int, alpha: jax.Array) -> jax.Array:
    half = (size - 1) / 2
    alpha, from_end = jnp.minimum(alpha, 1), (half - _from_centre(size, alpha)) / half
    is_flat = from_end >= alpha
    return jnp.where(is_flat, 1, jnp.sin(np.pi / 2 * from_end / jnp.where(is_flat, 1, alpha)) ** 2)


def general_cosine(size: int, a: jax.Array) -> jax.Array:
    return _cosine_series(a, _from_centre(size, a) / (size - 1))


def general_hamming(size: int, alpha: jax.Array) -> jax.Array:
    return alpha + (1 - alpha) * jnp.cos(2 * np.pi * _from_centre(size, alpha) / (size - 1))


def taylor(size: int, nbar: int, sll: jax.Array, norm: bool = True) -> jax.Array:
    """Move the first `nbar - 1` zeros of a sinc to those of a stretched Chebyshev response."""
    bins = jnp.arange(1, nbar, dtype=sll.dtype)
    level = (_main_lobe_growth(sll) / np.pi) ** 2
    squared_zeros = nbar**2 * (level + (bins - 0.5) ** 2) / (level + (nbar - 0.5) ** 2)
    # The response at bin m has a factor for each zero. At its own zero, the sinc over the old
    # factor tends to -(-1)^m / 2. The products of either kind of factor alone would overflow.
    m, old_zeros = bins[:, None], bins[None]
    old_factors = jnp.where(m == old_zeros, -2 * (-1) ** m, 1 - (m / old_zeros) ** 2)
    response = jnp.prod((1 - m**2 / squared_zeros[None]) / old_factors, axis=1)
    cycles = _from_centre(size, sll) / size
    window = 1 + 2 * _cosine_series(response, cycles, first=1)
    return window / (1 + 2 * response.sum()) if norm else window


def chebwin(size: int, at: jax.Array) -> jax.Array:
    """Invert the spectrum T(cosh(g) cos(angle)), where T is the Chebyshev polynomial.

    With that argument written as cos(phi), T is cos(order phi). The argument is too close to 1,
    and the product too large, for single precision. So this computes sin(phi), and the small lag
    `angle - phi`. At bin k, `order * angle` is `pi k - angle`, and the sign that `pi k` brings
    cancels the one in the delay to the window's centre.
    """
    order, bins = size - 1, jnp.arange(size // 2 + 1, dtype=at.dtype)
    angle, g = np.pi / size * bins, _main_lobe_growth(abs(at)) / order
    cos, sin = jnp.cos(angle), jnp.sin(angle)
    squared = (sin - jnp.sinh(g) * cos) * (sin + jnp.sinh(g) * cos)  # Below 0 in the main lobe.
    sin_phi = jnp.sqrt(abs(squared) + jnp.finfo(at.dtype).eps ** 4)  # The root of 0 has no slope.
    is_main = squared <= 0
    sin_lag = jnp.where(is_main, 0, jnp.sinh(g) ** 2 * cos / (jnp.cosh(g) * sin + sin_phi))
    main_lobe = (-1) ** bins * jnp.cosh(order * jnp.arcsinh(jnp.where(is_main, sin_phi, 0)))
    spectrum = jnp.where(is_main, main_lobe, jnp.cos(angle + order * jnp.arcsin(sin_lag)))
    spectrum = spectrum / 10 ** (abs(at) / 20)  # Derivatives of the last line square the peak.
    window = IRFFT.along(size, -1, None)(lax.complex(spectrum * cos, spectrum * sin))
    window = window + window[::-1]  # This makes it symmetric to the last bit.
    return window / window.max()


def _from_centre(size: int, like: jax.Array) -> jax.Array:
    """Return the distance of each sample from the centre."""
    return abs(jnp.arange(size, dtype=like.dtype) - (size - 1) / 2)


def _cosine_series(weights: jax.Array, cycles: jax.Array, first: int = 0) -> jax.Array:
    """Sum the harmonics of `cos(2 pi cycles)` from number `first` on, with these weights."""
    harmonics = jnp.arange(first, first + len(weights), dtype=cycles.dtype)
    return (weights[:, None] * jnp.cos(2 * np.pi * harmonics[:, None] * cycles[None])).sum(0)


def _main_lobe_growth(decibels: jax.Array) -> jax.Array:
    """Return the number whose cosh is the height of the main lobe, over side lobes of height 1."""
    return jnp.arccosh(10 ** (decibels / 20))


FORMULAS: dict[str, Callable[..., jax.Array]] = {
    "chebwin": chebwin,
    "exponential": exponential,
    "gaussian": gaussian,
    "general_cosine": general_cosine,
    "general_gaussian": general_gaussian,
    "general_hamming": general_hamming,
    "kaiser": kaiser,
    "kaiser_bessel_derived": kaiser_bessel_derived,
    "taylor": taylor,
    "tukey": tukey,
}

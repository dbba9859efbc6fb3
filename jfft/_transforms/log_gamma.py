"""The logarithm of the gamma function of a complex number, with NumPy or with `jax.numpy`.

JAX's own has no reverse-mode derivative. This is Stirling's series, after the recurrence has moved
the argument far enough to the right, and after Euler's reflection on the left half of the plane.
"""

import functools
import math
from typing import Any

_SHIFT = 10

# B(2 k) / (2 k (2 k - 1)), for the Bernoulli numbers B.
_STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156)


def is_pole(numpy: Any, x: Any) -> Any:
    return (x <= 0) & (x == numpy.round(x))


def log_gamma(numpy: Any, x: Any, y: Any) -> Any:
    """Return log Gamma(x + i y) modulo 2 pi i. At a pole, i / expm1(2 pi i x) is left out."""
    upper = x + 1j * numpy.where(y < 0, -y, y)
    is_left = x < 0.5
    z = numpy.where(is_left, 1 - upper, upper)
    far = z + _SHIFT
    inverse = 1 / far
    series = inverse * functools.reduce(lambda total, c: total * inverse**2 + c, _STIRLING[::-1])
    right = (far - 0.5) * numpy.log(far) - far + math.log(2 * math.pi) / 2 + series
    right -= numpy.log(z[..., None] + numpy.arange(_SHIFT, dtype=z.real.dtype)).sum(-1)

    # Gamma(z) Gamma(1 - z) = pi / sin(pi z) = 2 pi i exp(i pi z) / (exp(2 pi i z) - 1)
    gap = numpy.expm1(2j * math.pi * (upper - numpy.round(x)))
    gap = numpy.where(is_left & (gap != 0), gap, 1j)
    left = math.log(2 * math.pi) + 1j * math.pi * (upper + 0.5) - numpy.log(gap) - right
    result = numpy.where(is_left, left, right)
    return numpy.where(y < 0, result.conj(), result)

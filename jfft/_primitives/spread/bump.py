"""The spreading function: Barnett, Magland and af Klinteberg's exponential of a semicircle.

It is exp(beta (sqrt(1 - z^2) - 1)) for |z| < 1, stretched over `width` cells of a grid that is
twice as fine as the modes need. All of this is computed on the host, in double precision.
"""

import functools
import math

import numpy as np

OVERSAMPLING = 2

_BETA_PER_CELL = 2.3
_WIDTHS = range(3, 17)

# On one axis, aliasing gives the highest mode an error of up to 15 * 10^(-0.925 width).
_ERROR_AT_NO_WIDTH, _DIGITS_PER_CELL = 15, 0.925


def width_for(eps: float, rank: int) -> int:
    digits = math.log10(_ERROR_AT_NO_WIDTH * math.sqrt(rank) / eps)
    return min(max(math.ceil(digits / _DIGITS_PER_CELL), _WIDTHS[0]), _WIDTHS[-1])


def _bump(z: np.ndarray, width: int) -> np.ndarray:
    return np.exp(-_BETA_PER_CELL * width * z**2 / (1 + np.sqrt(1 - z**2)))


@functools.cache
def polynomials(width: int) -> np.ndarray:
    """Return the polynomials that give the weights of the cells around a point.

    Column i is the polynomial of the point's i-th cell, with its highest power first.

    The variable runs from -1 to 1 as the point crosses one cell, and the first cell is the first
    that lies less than `width / 2` before the point.
    """
    count = min(width + 2, 16)
    t = np.polynomial.chebyshev.chebpts1(count)
    distance = np.arange(width) + 1 - width / 2 - (t[:, None] + 1) / 2
    return np.linalg.solve(np.vander(t), _bump(2 * distance / width, width))


@functools.lru_cache(maxsize=32)
def deconvolution(width: int, cells: int, highest: int) -> np.ndarray:
    """Return the reciprocal of the bump's spectrum, for the modes from 0 to `highest`."""
    z, weights = np.polynomial.legendre.leggauss(2 * (width + 12))
    angles = np.pi * width / cells * np.arange(highest + 1)
    terms = zip(z[z > 0], (width * weights * _bump(z, width))[z > 0], strict=True)
    return 1 / functools.reduce(np.add, (weight * np.cos(angles * node) for node, weight in terms))

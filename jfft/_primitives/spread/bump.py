"""The spreading function: Barnett, Magland and af Klinteberg's exponential of a semicircle.

It is exp(beta (sqrt(1 - z^2) - 1)) for |z| < 1, stretched over `width` cells of a grid that is
finer than the modes need. All of this is computed on the host, in double precision.
"""

import functools
import math
from typing import Any, NamedTuple, Self

import numpy as np

_WIDTHS = range(3, 17)

# On a grid that is twice as fine, beta is 2.3 for each cell. On one axis, aliasing then gives the
# highest mode an error of up to 15 * 10^(-0.925 width).
_BETA_PER_CELL, _ERROR_AT_NO_WIDTH, _DIGITS_PER_CELL = 2.3, 15, 0.925


class Bump(NamedTuple):
    width: int
    oversampling: float = 2  # How many cells the grid has for each mode, on each axis.

    @classmethod
    def for_error(cls, eps: float, rank: int, oversampling: float, precision: np.dtype) -> Self:
        """Return the narrowest bump whose error is within `eps`, or else the most accurate one."""
        bumps = (cls(width, oversampling) for width in _WIDTHS)
        return min(bumps, key=lambda bump: max(bump.error(rank, precision), eps))

    def error(self, rank: int, precision: np.dtype) -> float:
        """Estimate the relative error of the highest mode, which has the largest.

        On a coarser grid the bump's spectrum falls further across the modes, and dividing by it
        magnifies the rounding. Only the excess over a grid twice as fine is counted here.
        """
        digits = _DIGITS_PER_CELL * math.sqrt(2 - 2 / self.oversampling) * self.width
        magnified = self._fall() ** rank - Bump(self.width)._fall() ** rank
        rounding = float(np.finfo(precision).eps) * magnified
        return _ERROR_AT_NO_WIDTH * math.sqrt(rank) * 10**-digits + rounding

    @property
    def beta(self) -> float:
        return _BETA_PER_CELL * self.width * (4 - 2 / self.oversampling) / 3

    def at(self, z: np.ndarray) -> np.ndarray:
        return np.exp(-self.beta * z**2 / (1 + np.sqrt(1 - z**2)))

    def spectrum(self, radians: Any) -> Any:
        """Return the Fourier transform at frequencies that are given in radians for each cell."""
        z, weights = np.polynomial.legendre.leggauss(2 * (self.width + 12))
        terms = zip(z[z > 0], (self.width * weights * self.at(z))[z > 0], strict=True)
        angles = self.width / 2 * radians
        return functools.reduce(np.add, (weight * np.cos(angles * node) for node, weight in terms))

    def _fall(self) -> float:
        """Return about how many times weaker the spectrum is at the highest mode than at zero."""
        highest = math.pi * self.width / (2 * self.oversampling)
        return math.exp(self.beta - math.sqrt(self.beta**2 - highest**2))


@functools.cache
def polynomials(bump: Bump) -> np.ndarray:
    """Return the polynomials that give the weights of the cells around a point.

    Column i is the polynomial of the point's i-th cell, with its highest power first.

    The variable runs from -1 to 1 as the point crosses one cell, and the first cell is the first
    that lies less than `width / 2` before the point.
    """
    width = bump.width
    t = np.polynomial.chebyshev.chebpts1(min(width + 2, 16))
    distance = np.arange(width) + 1 - width / 2 - (t[:, None] + 1) / 2
    return np.linalg.solve(np.vander(t), bump.at(2 * distance / width))


@functools.lru_cache(maxsize=32)
def deconvolution(bump: Bump, cells: int, highest: int) -> np.ndarray:
    """Return the reciprocal of the bump's spectrum, for the modes from 0 to `highest`."""
    return 1 / bump.spectrum(2 * np.pi / cells * np.arange(highest + 1))

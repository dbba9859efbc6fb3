"""The non-uniform FFT: spread onto a finer grid, transform that, and divide out the bump.

Type 2 is the same steps transposed. A derivative in the points is a transform too, since
d/dx exp(i s k x) = i s k exp(i s k x). So it is as accurate as the values, to every order.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
import scipy.fft
from jax import lax

from jfft._core.twofloat import TwoFloat
from jfft._primitives import phases
from jfft._primitives.arrays import by_parts
from jfft._primitives.fourier.dft import Dft, Kind, free_scale
from jfft._primitives.parametric import apply_at
from jfft._primitives.spread.bump import Bump, deconvolution
from jfft._primitives.spread.pair import Grid
from jfft._transforms.nonuniform.groups import in_groups


class Gridding(NamedTuple):
    """A `parametric.Operator` on complex data, whose parameter is the points."""

    type: int  # 1 takes values at the points to modes, and 2 takes modes to the points.
    modes: tuple[int, ...]
    bump: Bump
    sign: int
    is_centred: bool  # Whether modes rise from the most negative, or are in an FFT's order.

    def at(self, x: jax.Array, points: TwoFloat) -> jax.Array:
        """Apply the transform at points of shape (rank, count), in radians."""
        return apply_at(self, x, points.high, *self.locate(points, x.real.dtype))

    def locate(self, points: TwoFloat, dtype: Any) -> tuple[jax.Array, jax.Array]:
        return self.grid.locate(phases.in_turns(lax.stop_gradient(points)), dtype)

    @property
    def transposed(self) -> Self:
        return self._replace(type=3 - self.type)

    def apply(self, x: jax.Array, *located: jax.Array) -> jax.Array:
        core, cells = 1 if self.type == 1 else len(self.modes), math.prod(self.grid.shape)
        return in_groups(lambda group: self.steps(group, *located), x, core, cells)

    def steps(self, x: jax.Array, *located: jax.Array) -> jax.Array:
        if self.type == 1:
            return self._deconvolved(self._cropped(self._dft(self.grid.spread(x, *located))))
        return self.grid.interpolate(self._dft(self._padded(self._deconvolved(x))), *located)

    def varied(
        self,
        at: Callable[[jax.Array], jax.Array],
        x: jax.Array,
        points: jax.Array,
        moves: jax.Array,
    ) -> tuple[jax.Array, jax.Array]:
        """Return the transform, and its derivative for those moves of the points.

        The terms for all axes are transformed as one batch, which sorts and weights the points
        once. That batch axis comes last, since XLA's CPU FFT keeps only the first one sharded.
        """
        axes, before_modes = range(len(self.modes)), -1 - len(self.modes)
        if self.type == 1:
            y, spectra = at(x), at(jnp.stack([scaled(x, move) for move in moves], -2))
            terms = map(self._slope, axes, jnp.unstack(spectra, axis=before_modes))
            return y, functools.reduce(jnp.add, terms)
        stacked = jnp.stack([x, *(self._slope(axis, x) for axis in axes)], before_modes)
        y, *slopes = jnp.unstack(at(stacked), axis=-2)
        return y, functools.reduce(jnp.add, map(scaled, slopes, moves))

    @property
    def grid(self) -> Grid:
        width, oversampling = self.bump
        lengths = (max(math.ceil(oversampling * n), 2 * width) for n in self.modes)
        return Grid(tuple(scipy.fft.next_fast_len(n, real=True) for n in lengths), self.bump)

    def _dft(self, x: jax.Array) -> jax.Array:
        axes = tuple(range(x.ndim - len(self.modes), x.ndim))
        scale = free_scale(math.prod(self.grid.shape), self.sign)  # `_deconvolved` undoes it.
        return Dft(Kind.COMPLEX, axes, x.shape[-1], self.sign, scale)(x, may_overwrite=True)

    def _deconvolved(self, f: jax.Array) -> jax.Array:
        for axis, (n, cells) in enumerate(zip(self.modes, self.grid.shape, strict=True)):
            factors = deconvolution(self.bump, cells, n // 2)[abs(self._wavenumbers(n))]
            f = scaled(f, self._along(axis, factors * (cells if self.sign > 0 else 1), f))
        return f

    def _slope(self, axis: int, f: jax.Array) -> jax.Array:
        """Multiply the modes by i, the sign of the exponent, and their wavenumbers on that axis."""
        k = self._along(axis, self.sign * self._wavenumbers(self.modes[axis]), f)
        return scaled(lax.complex(-f.imag, f.real), k)

    def _cropped(self, fine: jax.Array) -> jax.Array:
        for axis, n in enumerate(self.modes, fine.ndim - len(self.modes)):
            size = fine.shape[axis]
            positive = lax.slice_in_dim(fine, 0, n - n // 2, axis=axis)
            negative = lax.slice_in_dim(fine, size - n // 2, size, axis=axis)
            halves = [negative, positive] if self.is_centred else [positive, negative]
            fine = lax.concatenate(halves, axis)
        return fine

    def _padded(self, f: jax.Array) -> jax.Array:
        sizes = zip(self.modes, self.grid.shape, strict=True)
        for axis, (n, cells) in enumerate(sizes, f.ndim - len(self.modes)):
            halves = jnp.split(f, [n // 2 if self.is_centred else n - n // 2], axis)
            positive, negative = halves[::-1] if self.is_centred else halves
            gap = [(0, cells - n if i == axis else 0) for i in range(f.ndim)]
            f = lax.concatenate([jnp.pad(positive, gap), negative], axis)
        return f

    def _wavenumbers(self, n: int) -> Any:
        return np.roll(np.arange(n) - n // 2, 0 if self.is_centred else -(n // 2))

    def _along(self, axis: int, line: np.ndarray, f: jax.Array) -> np.ndarray:
        later = len(self.modes) - 1 - axis
        return line.astype(f.real.dtype).reshape(*[1] * (f.ndim - 1 - later), -1, *[1] * later)


def scaled(z: jax.Array, factor: Any) -> jax.Array:
    """Multiply complex numbers by real ones, whose axes are the last of theirs."""
    factor = lax.broadcast_to_rank(factor, z.ndim).astype(z.real.dtype)
    return by_parts(lambda part: part * factor, z)

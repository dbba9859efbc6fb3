"""The type 3 transform: from values at any sources to sums at any targets.

With both sets centred, x = C + u and t = D + v, the exponent t x is t C + D u + v u. The first two
terms are phases of the targets and of the sources. For the third, the sources are spread onto a
grid that is fine enough for every v, type 2 evaluates the grid's spectrum at each v, and dividing
by the bump's spectrum undoes the spreading (Barnett, Magland and af Klinteberg, 2019).
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.dtypes import to_complex
from jfft._core.twofloat import TwoFloat
from jfft._primitives import phases
from jfft._primitives.parametric import apply_at
from jfft._primitives.spread.bump import Bump
from jfft._primitives.spread.pair import Grid
from jfft._transforms.nonuniform.gridding import Gridding, scaled
from jfft._transforms.nonuniform.groups import in_groups


class Frame(NamedTuple):
    """Where a set of points lies. The arrays have the shape (rank, 1)."""

    centre: Any  # None stands for zero, which needs no phases.
    reach: Any  # How far from the centre the grids leave room for points.
    scale: TwoFloat  # It turns a distance from the centre into periods of a grid.


class Scattered(NamedTuple):
    """A `parametric.Operator`, whose parameter is the sources and then the targets."""

    outer: Grid
    inner: Gridding  # Type 2, whose modes are the cells of the outer grid.
    sources: int
    is_transposed: bool = False

    def at(
        self, c: jax.Array, points: tuple[TwoFloat, TwoFloat], frames: tuple[Frame, Frame]
    ) -> jax.Array:
        """Transform, for sources and targets of shape (rank, count)."""
        dtype, (x, t), (of_x, of_t) = c.real.dtype, lax.stop_gradient(points), frames
        (u, x_turns), (_, t_turns) = _centred(x, of_x), _centred(t, of_t)
        before = self._phasors(u, of_t.centre, dtype)
        after = scaled(
            self._phasors(t, of_x.centre, dtype), _deconvolution(self.outer.bump, t_turns.high)
        )
        tables = (
            (before, *self.outer.locate(x_turns, dtype)),
            (after, *self.inner.grid.locate(t_turns, dtype)),
        )
        return apply_at(
            self, c, jnp.concatenate([each.high for each in points], -1), *tables[0], *tables[1]
        )

    @property
    def transposed(self) -> Self:
        return self._replace(is_transposed=not self.is_transposed)

    def apply(self, x: jax.Array, *tables: jax.Array) -> jax.Array:
        (before, *sources), (after, *targets) = tables[:3], tables[3:]

        def steps(x: jax.Array) -> jax.Array:
            if self.is_transposed:
                cells = self.inner.transposed.steps(_times(x, after), *targets)
                return _times(self.outer.interpolate(cells, *sources), before)
            cells = self.outer.spread(_times(x, before), *sources)
            return _times(self.inner.steps(cells, *targets), after)

        return in_groups(steps, x, 1, math.prod(self.inner.grid.shape))

    def varied(
        self,
        at: Callable[[jax.Array], jax.Array],
        x: jax.Array,
        points: jax.Array,
        moves: jax.Array,
    ) -> tuple[jax.Array, jax.Array]:
        """Each term changes by i sign (t dx + dt x) times itself. The axes go as a batch."""
        step = -1 if self.is_transposed else 1
        (start, end), (d_start, d_end) = (
            jnp.split(p, [self.sources], -1)[::step] for p in (points, moves)
        )

        def moments(first: jax.Array, last: jax.Array) -> jax.Array:
            return scaled(at(scaled(x[..., None, :], first)), last).sum(-2)

        change = self.inner.sign * (moments(d_start, end) + moments(start, d_end))
        return at(x), lax.complex(-change.imag, change.real)

    def _phasors(self, points: TwoFloat, centre: jax.Array | None, dtype: Any) -> jax.Array:
        """Return exp(i sign centre . point) for each point, with the angle in two floats."""
        if centre is None:
            return to_complex(jnp.ones_like(points.high[0], dtype))
        turns = phases.fraction(points.times(phases.in_turns(TwoFloat.of(centre))))
        total = functools.reduce(jnp.add, turns.high)
        return phases.phasor(
            TwoFloat.of((self.inner.sign * (total - jnp.round(total))).astype(dtype))
        )


def _centred(points: TwoFloat, frame: Frame) -> tuple[TwoFloat, TwoFloat]:
    """Return the distances from the centre, and those in periods. Out of reach they are NaN."""
    distances = points if frame.centre is None else points.plus(TwoFloat.of(-frame.centre))
    distances = distances.map(
        lambda part: jnp.where(abs(distances.high) <= frame.reach, part, np.nan)
    )
    return distances, distances.times(frame.scale)


def _deconvolution(bump: Bump, turns: jax.Array) -> jax.Array:
    """Return the reciprocal of the bump's spectrum on all axes, at frequencies in turns a cell."""
    z = 2 * (2 * bump.oversampling * turns) ** 2 - 1
    logarithms: Any = functools.reduce(lambda total, term: total * z + term, _log_spectrum(bump))
    return jnp.exp(-functools.reduce(jnp.add, logarithms))


@functools.cache
def _log_spectrum(bump: Bump) -> list[Any]:
    """Fit a polynomial in the squared frequency, which runs from -1 at zero to 1 at the highest."""
    z = np.polynomial.chebyshev.chebpts1(bump.width + 2)
    spectrum = bump.spectrum(np.pi / bump.oversampling * np.sqrt((z + 1) / 2))
    return np.linalg.solve(np.vander(z), np.log(spectrum)).tolist()


def _times(x: jax.Array, factors: jax.Array) -> jax.Array:
    return x * lax.broadcast_to_rank(factors, x.ndim)

"""The non-uniform FFT of type 3, and the size of the grids that it needs."""

from __future__ import annotations

import math
from collections.abc import Sequence, Sized
from fractions import Fraction
from typing import Any

import jax
import numpy as np
import scipy.fft

from jfft._core import compat
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.dtypes import precision_of, to_complex
from jfft._core.errors import type_error, value_error, warn
from jfft._core.host import concrete_or_none, past_guard
from jfft._core.public import public
from jfft._core.twofloat import TwoFloat
from jfft._dispatch.run import run
from jfft._ops.doubles import is_double
from jfft._ops.signals import signal_last
from jfft._primitives import phases
from jfft._primitives.batches import zeros_last
from jfft._primitives.spread.bump import Bump
from jfft._primitives.spread.pair import Grid
from jfft._primitives.tie import tie
from jfft._transforms.nonuniform.arguments import (
    as_coordinates,
    as_sign,
    check_one_value_each,
    common_shape,
    reachable_eps,
    stacked,
)
from jfft._transforms.nonuniform.gridding import Gridding
from jfft._transforms.nonuniform.scattered import Frame, Scattered

_MOST_CELLS = 2**31
_NEARLY_CENTRED = 0.02  # A set this close to zero, for its width, is not worth moving there.
_MARGIN = 1 + 2**-16  # On each extent, for the rounding of a point that lies on its bound.


@public
def nufft3(
    c: ArrayLike,
    sources: Sequence[ArrayLike],
    targets: Sequence[ArrayLike],
    *,
    eps: float = 1e-5,
    isign: int = 1,
    bounds: tuple[ArrayLike | None, ArrayLike | None] | None = None,
) -> jax.Array:
    """Sum waves from arbitrary points at arbitrary frequencies, as FINUFFT's type 3 transform.

    The result at a target `t` is the sum of `c[j] * exp(1j * isign * t @ x[j])` over all sources
    `x[j]`. Nothing wraps around. On each axis, the grid has about two thirds as many cells as the
    product of the two sets' widths. One of over 2^31 cells is refused.

    Points far from zero, such as timestamps, keep their digits as NumPy doubles, but JAX rounds
    those that it traces. Subtract an origin first if you trace or differentiate them.

    Args:
        c: Real or complex values at the sources, of shape (..., M). Leading axes are batches that
            share the points. Differentiable.
        sources: A tuple of one to three arrays of shape (M,), each with the coordinates on one
            axis. Differentiable.
        targets: A tuple of as many arrays of shape (K,), in radians for each unit of the sources.
            Differentiable.
        eps: The relative L2 error to allow, between 0 and 1. The precision of `c` limits it to 1e-6
            in single and 1e-13 in double precision, and a smaller value gives a warning.
        isign: The sign of the exponent. Zero counts as positive.
        bounds: Where the sources and the targets lie, as a pair. Each is `(low, high)` for all
            axes, a sequence of those with one for each axis, or None to measure the points. Traced
            points need it, since it sets the size of the grid. A traced source outside makes every
            result NaN, and a target its own.

    Returns:
        The complex sums, of shape (..., K) and in the precision of `c`, which is at least single.

    Examples:
        >>> x, t = jnp.array([0.0, 10.0]), jnp.array([0.0, 0.1, 0.2]) * jnp.pi
        >>> jfft.nufft3(jnp.array([2.0, 1.0]), (x,), (t,)).real.round().tolist()
        [3.0, 1.0, 3.0]
    """
    c, x, t = as_signal("c", c), _as_set("sources", sources), _as_set("targets", targets)
    if len(x) != len(t):
        raise value_error(f"sources has {len(x)} axes, and targets has {len(t)}. Pass as many.")
    check_one_value_each(c, x, "sources")
    bounds = (None, None) if bounds is None else bounds
    if not isinstance(bounds, Sized) or len(bounds) != 2:
        raise type_error(f"bounds is {bounds!r}. Pass a pair, for the sources and the targets.")

    precision = max(precision_of(array) for array in (c, *(each.high for each in x + t)))
    x_extent = _extent("sources", x, bounds[0], precision)
    t_extent = _extent("targets", t, bounds[1], precision)
    eps = reachable_eps(eps, precision_of(c))
    bump = Bump.for_error(eps / 2, len(x), 2, precision_of(c))  # Two steps share the error.
    grid = _outer_grid(x_extent[1], t_extent[1], bump, precision_of(c))
    _check_angles(x_extent, t_extent, eps, precision)
    inner = Gridding(2, grid.shape, bump, as_sign(isign), is_centred=False)
    frames = past_guard(_frames(x_extent, t_extent, grid, precision))
    return run(_transform, c, x, t, frames, transform=Scattered(grid, inner, shape_of(c)[-1]))


def _as_set(name: str, points: Sequence[ArrayLike]) -> list[TwoFloat]:
    if not isinstance(points, tuple | list):
        raise type_error(f"{name} is not a tuple. Pass one array for each axis, as (x,) or (x, y).")
    coordinates = as_coordinates(name, points)
    if len(common_shape(coordinates) or ()) != 1:
        raise value_error(
            f"{name} has shapes {[shape_of(x.high) for x in coordinates]}. Pass a tuple of one to "
            f"three arrays of one shape (M,)."
        )
    return coordinates


def _extent(name: str, points: list[TwoFloat], bounds: Any, precision: np.dtype) -> np.ndarray:
    """Return the centres, rounded to `precision`, and the half widths about them, as (2, rank)."""
    arrays = [concrete_or_none(x.high) for x in points]
    measured = [None if x is None else _finite_range(x.real) for x in arrays]
    if bounds is None and any(x is None for x in measured):
        raise type_error(
            f"the {name} are traced, so their extent is unknown. Pass "
            f"bounds=((low, high), (low, high)), for the sources and the targets."
        )
    given = [x or (0, 0) for x in measured] if bounds is None else bounds
    ends = _as_bounds(name, given, len(points))
    # A point on its bound may have been rounded past it. NumPy's doubles enter whole.
    own = np.float64 if all(is_double(x.high) for x in points) else np.float32
    slack = np.finfo(own).eps * abs(ends).max(-1) * (bounds is not None)
    for found, (low, high), room in zip(measured, ends, slack, strict=True):
        if found and not low - room <= found[0] <= found[1] <= high + room:
            raise value_error(f"the {name} span {found}, outside their bounds of ({low}, {high}).")
    centres = ends.mean(-1).astype(precision).astype(float)
    if (abs(centres) <= _NEARLY_CENTRED * np.ptp(ends, axis=-1)).all():
        centres *= 0
    return np.stack([centres, _MARGIN * (abs(ends - centres[:, None]).max(-1) + slack)])


def _finite_range(x: np.ndarray) -> tuple[float, ...]:
    finite = x if np.isfinite(x).all() else x[np.isfinite(x)]
    return (float(finite.min()), float(finite.max())) if finite.size else ()


def _as_bounds(name: str, bounds: Any, rank: int) -> np.ndarray:
    if any(map(compat.is_traced, jax.tree.leaves(bounds))):
        raise type_error("bounds is traced, but it sets the size of the grid. Pass known numbers.")
    try:
        ends = np.asarray(bounds, float)
    except (TypeError, ValueError):
        ends = np.zeros(0)
    is_shaped = ends.shape in [(2,), (rank, 2)]
    if not (is_shaped and np.isfinite(ends).all() and (np.diff(ends) >= 0).all()):
        raise value_error(
            f"the bounds of the {name} are {bounds}. Pass a finite (low, high), or one such pair "
            f"for each of the {rank} axes."
        )
    return np.broadcast_to(ends, (rank, 2))


def _check_angles(x: np.ndarray, t: np.ndarray, eps: float, precision: np.dtype) -> None:
    """Warn of angles that are too large even for the two floats in which they are held."""
    largest = abs(x).sum(0) @ abs(t).sum(0)
    if (error := largest * float(np.finfo(precision).eps) ** 2 / 4) > eps:
        warn(
            f"the angles reach {largest:.1e} radians, whose rounding is about {error:.1e}, above "
            f"eps={eps}. Subtract an origin from the points, or pass doubles with jax_enable_x64."
        )


def _outer_grid(x_reach: np.ndarray, t_reach: np.ndarray, bump: Bump, precision: np.dtype) -> Grid:
    """Size the grid to hold the sources and their bumps, at the spacing that the targets need."""
    cells = (
        np.maximum(2 * bump.oversampling / np.pi * x_reach * t_reach, bump.width) + bump.width + 2
    )
    inner = np.ceil(bump.oversampling * cells)
    if not inner.prod() <= _MOST_CELLS:
        raise value_error(
            f"the sources span {2 * x_reach} and the targets {2 * t_reach}, which needs a grid of "
            f"{' x '.join(f'{n:.3g}' for n in inner)} cells, or "
            f"{2 * precision.itemsize * inner.prod() / 2**30:.3g} GiB. Check the units, split the "
            f"points into compact groups, or sum directly."
        )
    # Rounding up lets points of about the same extent share a program.
    return Grid(tuple(scipy.fft.next_fast_len(math.ceil(n), real=True) for n in cells), bump)


def _frames(x: np.ndarray, t: np.ndarray, grid: Grid, precision: np.dtype) -> tuple[Frame, Frame]:
    """Choose the finest spacing at which the sources fit. The targets then use the least band."""
    cells = np.array(grid.shape)
    widest = np.pi / grid.bump.oversampling / np.maximum(t[1], np.pi)
    spacings = np.where(x[1] > 0, 2 * x[1] / (cells - grid.bump.width - 2), widest)
    to_periods = [1 / (Fraction(h) * int(n)) for h, n in zip(spacings, cells, strict=True)]
    to_turns = [Fraction(h) * phases.TURNS_PER_RADIAN for h in spacings]

    def frame(extent: np.ndarray, scales: list[Fraction]) -> Frame:
        parts: Any = np.transpose([phases.split(scale, precision) for scale in scales])[..., None]
        centres, reaches = extent[..., None].astype(precision)
        return Frame(centres if centres.any() else None, reaches, TwoFloat(*parts))

    return frame(x, to_periods), frame(t, to_turns)


def _transform(
    c: jax.Array,
    sources: list[TwoFloat],
    targets: list[TwoFloat],
    frames: tuple[Frame, Frame],
    *,
    transform: Scattered,
) -> jax.Array:
    c, dtype = to_complex(signal_last("c", c, -1)), frames[0].reach.dtype
    x, t = stacked("sources", sources, dtype), stacked("targets", targets, dtype)
    if 0 in (x.high.size, t.high.size):
        return tie(zeros_last(c, t.high.shape[-1]), c)
    # Under jit the frames are constants, and XLA would fold away the rounding errors of their sums.
    return transform.at(c, (x, t), jax.lax.optimization_barrier(frames))

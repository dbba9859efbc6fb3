"""Checks of the points, the modes and the accuracy of a non-uniform FFT."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import Integers, one_of, static_float, static_int, static_ints
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.dtypes import to_real
from jfft._core.errors import value_error, warn
from jfft._core.twofloat import TwoFloat, lost_on_entry
from jfft._primitives.spread.bump import Bump
from jfft._sharded.gather import gather_axes

# Below these errors, rounding outweighs what a wider spreading kernel gains.
_LEAST_EPS = {np.dtype(np.float32): 1e-6, np.dtype(np.float64): 1e-13}
_MOST_AXES = 3


def as_coordinates(name: str, points: Sequence[ArrayLike]) -> list[TwoFloat]:
    """Return each axis's coordinates, with the digits that rounding to float32 would lose."""
    arrays = [as_signal(name, x) for x in points]
    floats: Any = (
        x.astype(float) if isinstance(x, np.ndarray) and x.dtype.kind in "iu" else x for x in arrays
    )
    return [TwoFloat(x, lost_on_entry(x)) for x in floats]


def common_shape(coordinates: list[TwoFloat]) -> tuple[int, ...] | None:
    """Return the shape of the points, or None unless there are one to three arrays of one shape."""
    shapes = {shape_of(x.high) for x in coordinates}
    if len(shapes) != 1 or len(coordinates) > _MOST_AXES:
        return None
    return static_ints("the shape of the points", shapes.pop())


def check_one_value_each(c: Any, coordinates: list[TwoFloat], name: str) -> None:
    """Check that the last axis of `c` has a value for each of the points, which are (M,)."""
    if shape_of(c)[-1:] != (shape := coordinates[0].high.shape):
        raise value_error(
            f"c has shape {shape_of(c)}, but there are {shape[0]} {name}. Pass one value for "
            f"each, on the last axis."
        )


def _whole_and_flat(x: jax.Array) -> jax.Array:
    return gather_axes(x, range(x.ndim)).ravel()


def stacked(
    name: str,
    coordinates: list[TwoFloat],
    least: Any = np.float32,
    arrange: Callable[[jax.Array], jax.Array] = _whole_and_flat,
) -> TwoFloat:
    """Stack the coordinates of all axes, in at least the precision `least`.

    `arrange` reshapes each array. By default the result is (rank, count), whole on each device.
    """
    highs = [to_real(name, x.high) for x in coordinates]
    lows = [jnp.broadcast_to(x.low, highs[0].shape) for x in coordinates]
    dtype = max(np.dtype(least), *(x.dtype for x in highs))
    return TwoFloat(
        *(jnp.stack([arrange(x).astype(dtype) for x in part]) for part in (highs, lows))
    )


def as_modes(n_modes: Integers, rank: int) -> tuple[int, ...]:
    modes = static_ints("n_modes", n_modes)
    modes = modes * rank if np.ndim(n_modes) == 0 else modes
    if len(modes) != rank or min(modes) < 1:
        raise value_error(
            f"n_modes is {n_modes}. Pass a count of at least 1 for each of the "
            f"{rank} arrays of points."
        )
    return modes


def as_sign(isign: int) -> int:
    return 1 if static_float("isign", isign) >= 0 else -1


def is_centred(modeord: int) -> bool:
    return one_of("modeord", static_int("modeord", modeord), (0, 1)) == 0


def reachable_eps(eps: float, precision: np.dtype) -> float:
    """Check `eps`, and raise it with a warning if the precision cannot reach it."""
    if not 0 < (eps := static_float("eps", eps)) < 1:
        raise value_error(f"eps is {eps}. Pass a relative error above 0 and below 1.")
    if eps < (least := _LEAST_EPS[precision]):
        wider = ", or on a CPU or GPU use double precision with jax_enable_x64"
        remedy = wider if precision == np.float32 else ""
        warn(f"{precision} cannot reach eps={eps}. Pass at least {least}{remedy}.")
    return max(eps, least)


def as_bump(eps: float, upsampfac: float, rank: int, precision: np.dtype) -> Bump:
    if not 1.25 <= (factor := static_float("upsampfac", upsampfac)) <= 2:
        raise value_error(f"upsampfac is {upsampfac}. Pass a number from 1.25 to 2.")
    eps = reachable_eps(eps, precision)
    bump = Bump.for_error(eps, rank, factor, precision)
    check_error(bump, eps, rank, precision)
    return bump


def check_error(bump: Bump, eps: float, rank: int, precision: np.dtype) -> None:
    if (error := bump.error(rank, precision)) > eps:
        warn(
            f"with upsampfac={bump.oversampling}, the error of the highest modes in {precision} is "
            f"up to {error:.1e}, above eps={eps}. Pass a larger eps or a larger upsampfac."
        )

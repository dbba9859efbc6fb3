"""Fourier transforms between modes and points that lie anywhere."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core import compat
from jfft._core.arguments import Integers, one_of, static_float, static_int, static_ints
from jfft._core.arrays import ArrayLike, Out, as_signal, shape_of
from jfft._core.dtypes import precision_of, to_complex, to_inexact, to_real
from jfft._core.errors import value_error, warn
from jfft._core.public import public
from jfft._core.twofloat import TwoFloat, lost_on_entry
from jfft._dispatch.run import run
from jfft._ops.gridding import Nufft
from jfft._primitives.batches import zeros_core
from jfft._primitives.spread.bump import width_for
from jfft._primitives.tie import tie
from jfft._sharded.gather import gather_axes
from jfft._sharded.layout import Layout, layout_of, names_in, shares

# Below these, rounding outweighs what a wider bump gains.
_LEAST_EPS = {np.dtype(np.float32): 1e-6, np.dtype(np.float64): 1e-13}
_MOST_AXES = 3

# A mesh, and its axes that split the points.
_Split: TypeAlias = tuple[Any, tuple[str, ...]] | None


@public
def nufft1(
    n_modes: Integers,
    c: ArrayLike,
    *points: ArrayLike,
    eps: float = 1e-5,
    isign: int = 1,
    modeord: int = 0,
    out: Out = None,
) -> jax.Array:
    """Modes from values at points, as FINUFFT's type 1: `f[k] = sum(c * exp(1j * isign * k @ x))`.

    Differentiable in `c` and in the points. It is the transpose of `nufft2` with the same `isign`,
    and its adjoint with the opposite one, as the defaults are.

    Args:
        n_modes: how many modes on each axis, or on all.
        c: values of shape (..., M). Leading axes are batches that share the points.
        points: for each of one to three axes, M coordinates in radians. They wrap around 2 pi, and
            one that is not finite makes the result NaN.
        eps: the relative L2 error to allow. A warning says if the precision of `c` cannot reach it.
        isign: the sign of the exponent; 0 counts as positive.
        modeord: 0 for modes that rise from `-(n // 2)`, or 1 for an FFT's order.
        out: a buffer for the result, as in `jfft.into`.

    Examples:
        >>> x = jnp.array([0.0, jnp.pi])
        >>> jfft.nufft1(4, jnp.array([2.0, 1.0]), x).real.round().tolist()
        [3.0, 1.0, 3.0, 1.0]
    """
    c, coordinates = as_signal("c", c), _coordinates(points)
    modes = static_ints("n_modes", n_modes)
    modes = modes * len(points) if np.ndim(n_modes) == 0 else modes
    if len(modes) != len(points) or min(modes) < 1:
        raise value_error(
            f"n_modes is {n_modes}. Pass a count of at least 1 for each of the "
            f"{len(points)} arrays of points."
        )
    if shape_of(c)[-1:] != coordinates[0].high.shape:
        raise value_error(
            f"c has shape {shape_of(c)}, but there are "
            f"{coordinates[0].high.shape[0]} points. Pass one value for each, on the last axis."
        )
    nufft = _checked(1, modes, c, eps, isign, modeord)
    return run(_transform, c, coordinates, out=out, nufft=nufft)


@public
def nufft2(
    f: ArrayLike,
    *points: ArrayLike,
    eps: float = 1e-5,
    isign: int = -1,
    modeord: int = 0,
    out: Out = None,
) -> jax.Array:
    """Values at points from modes, as FINUFFT's type 2: `c = sum(f[k] * exp(1j * isign * k @ x))`.

    Differentiable in `f` and in the points.

    Args:
        f: modes, with a last axis for each array of points, in that order. Leading axes are batches
            that share the points.
        points, eps, isign, modeord, out: as for `nufft1`. A point that is not finite makes only its
            own value NaN.

    Examples:
        >>> cosine = jnp.array([0.5, 0.0, 0.5])
        >>> [f"{value:.3f}" for value in jfft.nufft2(cosine, jnp.array([0.5, 2.0])).real]
        ['0.878', '-0.416']
    """
    f, coordinates = as_signal("f", f), _coordinates(points)
    shape = shape_of(f)
    modes = static_ints("the shape of f", shape[-len(points) :])
    if len(modes) != len(points) or 0 in modes:
        raise value_error(
            f"f has shape {shape}. Pass an axis of at least one mode for each of the "
            f"{len(points)} arrays of points."
        )
    nufft = _checked(2, modes, f, eps, isign, modeord)
    return run(_transform, f, coordinates, out=out, nufft=nufft)


def _coordinates(points: Sequence[ArrayLike]) -> list[TwoFloat]:
    """Return each axis's coordinates, and what they lose on their way into JAX."""
    arrays = [as_signal("points", x) for x in points]
    shapes = [shape_of(x) for x in arrays]
    if not 1 <= len(arrays) <= _MOST_AXES or len(set(shapes)) > 1 or len(shapes[0]) != 1:
        raise value_error(
            f"the points have shapes {shapes}. Pass one to three arrays of one shape "
            f"(M,), as separate arguments after the data; jax.vmap maps over several sets."
        )
    static_int("the count of points", shapes[0][0])
    return [TwoFloat(x, lost_on_entry(x)) for x in arrays]


def _checked(
    type: int, modes: tuple[int, ...], data: Any, eps: float, isign: int, modeord: int
) -> Nufft:
    eps, precision = static_float("eps", eps), precision_of(data)
    if not 0 < eps < 1:
        raise value_error(f"eps is {eps}. Pass a relative error above 0 and below 1.")
    if eps < (least := _LEAST_EPS[precision]):
        remedy = ", or double precision with jax_enable_x64" if precision == np.float32 else ""
        message = f"{precision} cannot reach eps={eps}. Pass at least {least}{remedy}."
        warn(message)
    sign = 1 if static_float("isign", isign) >= 0 else -1
    order = one_of("modeord", static_int("modeord", modeord), (0, 1))
    return Nufft(type, modes, width_for(max(eps, least), len(modes)), sign, order == 0)


def _transform(data: jax.Array, coordinates: list[TwoFloat], *, nufft: Nufft) -> jax.Array:
    data = to_complex(to_inexact("c" if nufft.type == 1 else "f", data))
    highs = [to_real("points", x.high) for x in coordinates]
    lows = [jnp.broadcast_to(x.low, highs[0].shape) for x in coordinates]
    core = 1 if nufft.type == 1 else len(nufft.modes)
    if len(highs[0]) == 0:
        # The tie keeps the program on the devices of the data.
        return tie(zeros_core(data, core, nufft.modes if nufft.type == 1 else [0]), data)

    batch = layout_of(jax.typeof(data).sharding, data.ndim - core)
    split = _split_of(*highs, *[data] * (nufft.type == 1), beside=batch)
    dtype = max(data.real.dtype, *(x.dtype for x in highs))
    points = TwoFloat(
        *(jnp.stack([_in_sets(x.astype(dtype), split) for x in part]) for part in (highs, lows))
    )
    if nufft.type == 1:
        c = _in_sets(data, split)
        return jax.vmap(nufft.at, (-2, 1))(c, points).sum(0) if split else nufft.at(c, points)
    f = gather_axes(data, range(data.ndim - core, data.ndim))
    if split:
        return jax.lax.collapse(jax.vmap(nufft.at, (None, 1), -2)(f, points), -2)
    return nufft.at(f, points)


def _split_of(*arrays: jax.Array, beside: Layout) -> _Split:
    """How an explicit mesh splits the last axis of any of them, with axes that the batch leaves."""
    for x in arrays:
        sharding = jax.typeof(x).sharding
        names = layout_of(sharding, x.ndim)[-1]
        if names and set(names).isdisjoint(names_in(beside)):
            return sharding.mesh, names
    return None


def _in_sets(x: jax.Array, split: _Split) -> jax.Array:
    """With each device's points as a set of their own, on a new axis before the last."""
    if split is None:
        return gather_axes(x, [x.ndim - 1])
    (mesh, names), batch = split, compat.partitions(x)[:-1]
    x = jax.reshard(x, jax.NamedSharding(mesh, jax.P(*batch, names)))
    count, result = shares(names, mesh.shape), jax.NamedSharding(mesh, jax.P(*batch, names, None))
    return x.reshape(*x.shape[:-1], count, x.shape[-1] // count, out_sharding=result)

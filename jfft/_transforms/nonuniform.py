"""Fourier transforms between modes and points that lie anywhere."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft import _arguments, _compat
from jfft._arguments import ArrayLike, Integers, Out
from jfft._memory.run import run
from jfft._primitives import twofloat
from jfft._primitives.spread.bump import width_for
from jfft._primitives.twofloat import TwoFloat
from jfft._sharded.gather import gather_axes
from jfft._sharded.layout import layout_of, names_in, shares
from jfft._transforms.gridding import Nufft

# Below these, rounding outweighs what a wider bump gains.
_LEAST_EPS = {np.dtype(np.float32): 1e-6, np.dtype(np.float64): 1e-13}
_MOST_AXES = 3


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

    Example:
        >>> x = jnp.array([0.0, jnp.pi])
        >>> jfft.nufft1(4, jnp.array([2.0, 1.0]), x).real.round().tolist()
        [3.0, 1.0, 3.0, 1.0]
    """
    caller = "jfft.nufft1"
    c, coordinates = _arguments.as_signal(caller, "c", c), _coordinates(caller, points)
    modes = _arguments.static_ints(caller, "n_modes", n_modes)
    modes = modes * len(points) if np.ndim(n_modes) == 0 else modes
    if len(modes) != len(points) or min(modes) < 1:
        raise ValueError(
            f"{caller}: n_modes is {n_modes}. Pass a count of at least 1 for each of the "
            f"{len(points)} arrays of points."
        )
    if _arguments.shape_of(c)[-1:] != coordinates[0].shape:
        raise ValueError(
            f"{caller}: c has shape {_arguments.shape_of(c)}, but there are "
            f"{coordinates[0].shape[0]} points. Pass one value for each, on the last axis."
        )
    nufft = _checked(caller, modes, c, eps, isign, modeord)
    return run(caller, _type1, c, *coordinates, out=out, nufft=nufft)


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

    Example:
        >>> cosine = jnp.array([0.5, 0.0, 0.5])
        >>> [f"{value:.3f}" for value in jfft.nufft2(cosine, jnp.array([0.5, 2.0])).real]
        ['0.878', '-0.416']
    """
    caller = "jfft.nufft2"
    f, coordinates = _arguments.as_signal(caller, "f", f), _coordinates(caller, points)
    shape = _arguments.shape_of(f)
    modes = _arguments.static_ints(caller, "the shape of f", shape[-len(points) :])
    if len(modes) != len(points) or 0 in modes:
        raise ValueError(
            f"{caller}: f has shape {shape}. Pass an axis of at least one mode for each of the "
            f"{len(points)} arrays of points."
        )
    nufft = _checked(caller, modes, f, eps, isign, modeord)
    return run(caller, _type2, f, *coordinates, out=out, nufft=nufft)


def _coordinates(caller: str, points: Sequence[ArrayLike]) -> list[Any]:
    """Each axis's coordinates, and then what each of those loses on its way into JAX."""
    arrays = [_arguments.as_signal(caller, "points", x) for x in points]
    shapes = [_arguments.shape_of(x) for x in arrays]
    if not 1 <= len(arrays) <= _MOST_AXES or len(set(shapes)) > 1 or len(shapes[0]) != 1:
        raise ValueError(
            f"{caller}: the points have shapes {shapes}. Pass one to three arrays of one shape "
            f"(M,), as separate arguments; jax.vmap maps over several sets."
        )
    _arguments.static_int(caller, "the count of points", shapes[0][0])
    return [*arrays, *map(twofloat.lost_on_entry, arrays)]


def _checked(
    caller: str, modes: tuple[int, ...], data: Any, eps: float, isign: int, modeord: int
) -> Nufft:
    eps, precision = _arguments.static_float(caller, "eps", eps), _arguments.precision_of(data)
    if not 0 < eps < 1:
        raise ValueError(f"{caller}: eps is {eps}. Pass a relative error above 0 and below 1.")
    if eps < (least := _LEAST_EPS[precision]):
        remedy = ", or double precision with jax_enable_x64" if precision == np.float32 else ""
        message = f"{precision} cannot reach eps={eps}. Pass at least {least}{remedy}."
        _arguments.warn(caller, message)
    sign = 1 if _arguments.static_float(caller, "isign", isign) >= 0 else -1
    order = _arguments.choice(
        caller, "modeord", _arguments.static_int(caller, "modeord", modeord), (0, 1)
    )
    return Nufft(int(caller[-1]), modes, width_for(max(eps, least), len(modes)), sign, order == 0)


def _type1(caller: str, c: jax.Array, *coordinates: jax.Array, nufft: Nufft) -> jax.Array:
    c = _arguments.to_complex(_arguments.to_inexact(caller, "c", c))
    points, cut = _placed(caller, coordinates, c, c.ndim - 1, c)
    if cut is None:
        return nufft.at(gather_axes(c, [c.ndim - 1]), points)
    return jax.vmap(nufft.at, (-2, 1))(cut(c), points).sum(0)


def _type2(caller: str, f: jax.Array, *coordinates: jax.Array, nufft: Nufft) -> jax.Array:
    f = _arguments.to_complex(_arguments.to_inexact(caller, "f", f))
    batch_rank = f.ndim - len(nufft.modes)
    f = gather_axes(f, range(batch_rank, f.ndim))
    points, cut = _placed(caller, coordinates, f, batch_rank)
    if cut is None:
        return nufft.at(f, points)
    return jax.lax.collapse(jax.vmap(nufft.at, (None, 1), -2)(f, points), -2)


def _placed(
    caller: str,
    coordinates: Sequence[jax.Array],
    data: jax.Array,
    batch_rank: int,
    *values: jax.Array,
) -> tuple[TwoFloat, Callable[[jax.Array], jax.Array] | None]:
    """The points as one array, and, if an explicit mesh splits them, how to cut others like them.

    Each device's points are then a set of their own, on an axis before the last.
    """
    rank = len(coordinates) // 2
    highs = [_arguments.to_real(caller, "points", x) for x in coordinates[:rank]]
    dtype = max(data.real.dtype, *(x.dtype for x in highs))
    taken = names_in(layout_of(jax.typeof(data).sharding, batch_rank))
    shardings = [jax.typeof(x).sharding for x in (*highs, *values)]
    splits = ((s.mesh, layout_of(s, len(s.spec))[-1]) for s in shardings)
    mesh, names = next(((m, n) for m, n in splits if n and set(n).isdisjoint(taken)), (None, ()))

    def cut(x: jax.Array) -> jax.Array:
        if mesh is None:
            return gather_axes(x, [x.ndim - 1])
        x = jax.reshard(x, jax.NamedSharding(mesh, jax.P(*_compat.partitions(x)[:-1], names)))
        count = shares(names, mesh.shape)
        result = jax.NamedSharding(mesh, jax.P(*_compat.partitions(x), None))
        return x.reshape(*x.shape[:-1], count, x.shape[-1] // count, out_sharding=result)

    lows = (jnp.broadcast_to(low, highs[0].shape) for low in coordinates[rank:])
    parts = (jnp.stack([cut(x.astype(dtype)) for x in part]) for part in (highs, lows))
    return TwoFloat(*parts), None if mesh is None else cut

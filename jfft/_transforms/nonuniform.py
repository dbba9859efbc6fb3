"""Non-uniform FFTs, between Fourier modes and values at arbitrary points."""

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
from jfft._sharded.layout import Layout, count_parts, layout_of, names_in

# Below these errors, rounding outweighs what a wider spreading kernel gains.
_LEAST_EPS = {np.dtype(np.float32): 1e-6, np.dtype(np.float64): 1e-13}
_MOST_AXES = 3

# A mesh and the names of its axes that split the points, or None if they are not split.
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
    """Compute Fourier modes from values at arbitrary points, as FINUFFT's type 1 transform.

    Mode `k` is the sum of `c[j] * exp(1j * isign * k @ x[j])` over all points `x[j]`. This is the
    transpose of `jfft.nufft2` with the same `isign`, and its adjoint with the opposite one, as with
    the defaults. Unlike in FINUFFT, the points come last and `eps` defaults to 1e-5.

    Args:
        n_modes: The number of modes on each axis, or one number for all axes.
        c: Real or complex values at the points, of shape (..., M). Leading axes are batches that
            share the points. Differentiable.
        *points: One to three arrays of shape (M,), each with the coordinates on one axis of the
            modes, in radians. They wrap around at 2 pi. A point that is not finite makes the whole
            result NaN. Differentiable.
        eps: The relative L2 error to allow, between 0 and 1. The precision of `c` limits it to 1e-6
            in single and 1e-13 in double precision, and a smaller value gives a warning.
        isign: The sign of the exponent. Zero counts as positive.
        modeord: The order of the `n` modes on an axis: 0 to rise from `-(n // 2)`, or 1 for the
            order of an FFT, with zero first.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The complex modes, of shape (..., *n_modes) and in the precision of `c`, which is at least
        single.

    Examples:
        >>> x = jnp.array([0.0, jnp.pi])
        >>> jfft.nufft1(4, jnp.array([2.0, 1.0]), x).real.round().tolist()
        [3.0, 1.0, 3.0, 1.0]
    """
    c = as_signal("c", c)
    coordinates = _coordinates(points)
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
    nufft = _checked_nufft(1, modes, c, eps, isign, modeord)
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
    """Evaluate Fourier modes at arbitrary points, as FINUFFT's type 2 transform.

    The value at a point `x` is the sum of `f[k] * exp(1j * isign * k @ x)` over all modes `k`. With
    the default signs this is the adjoint of `jfft.nufft1`, and not its inverse. Unlike in FINUFFT,
    the points come last and `eps` defaults to 1e-5.

    Args:
        f: Real or complex modes, with one trailing axis for each array of points, in the same
            order. Leading axes are batches that share the points. Differentiable.
        *points: One to three arrays of shape (M,), each with the coordinates on one axis of the
            modes, in radians. They wrap around at 2 pi. A point that is not finite makes only its
            own value NaN. Differentiable.
        eps: The relative L2 error to allow, between 0 and 1. The precision of `f` limits it to 1e-6
            in single and 1e-13 in double precision, and a smaller value gives a warning.
        isign: The sign of the exponent. Zero counts as positive.
        modeord: The order of the `n` modes on an axis: 0 to rise from `-(n // 2)`, or 1 for the
            order of an FFT, with zero first.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The complex values, of shape (..., M) and in the precision of `f`, which is at least single.

    Examples:
        >>> cosine = jnp.array([0.5, 0.0, 0.5])
        >>> [f"{value:.3f}" for value in jfft.nufft2(cosine, jnp.array([0.5, 2.0])).real]
        ['0.878', '-0.416']
    """
    f = as_signal("f", f)
    coordinates = _coordinates(points)
    shape = shape_of(f)
    modes = static_ints("the shape of f", shape[-len(points) :])
    if len(modes) != len(points) or 0 in modes:
        raise value_error(
            f"f has shape {shape}. Pass an axis of at least one mode for each of the "
            f"{len(points)} arrays of points."
        )
    nufft = _checked_nufft(2, modes, f, eps, isign, modeord)
    return run(_transform, f, coordinates, out=out, nufft=nufft)


def _coordinates(points: Sequence[ArrayLike]) -> list[TwoFloat]:
    """Return each axis's coordinates, with the digits that rounding to float32 would lose."""
    arrays = [as_signal("points", x) for x in points]
    shapes = [shape_of(x) for x in arrays]
    if not 1 <= len(arrays) <= _MOST_AXES or len(set(shapes)) > 1 or len(shapes[0]) != 1:
        raise value_error(
            f"the points have shapes {shapes}. Pass one to three arrays of one shape "
            f"(M,), as separate arguments after the data; jax.vmap maps over several sets."
        )
    static_int("the count of points", shapes[0][0])
    return [TwoFloat(x, lost_on_entry(x)) for x in arrays]


def _checked_nufft(
    type: int, modes: tuple[int, ...], data: Any, eps: float, isign: int, modeord: int
) -> Nufft:
    eps = static_float("eps", eps)
    precision = precision_of(data)
    if not 0 < eps < 1:
        raise value_error(f"eps is {eps}. Pass a relative error above 0 and below 1.")
    if eps < (least := _LEAST_EPS[precision]):
        wider = ", or on a CPU or GPU use double precision with jax_enable_x64"
        remedy = wider if precision == np.float32 else ""
        warn(f"{precision} cannot reach eps={eps}. Pass at least {least}{remedy}.")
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
    split = _find_split(*highs, *[data] * (nufft.type == 1), batch=batch)
    dtype = max(data.real.dtype, *(x.dtype for x in highs))
    points = TwoFloat(
        *(
            jnp.stack([_group_by_device(x.astype(dtype), split) for x in part])
            for part in (highs, lows)
        )
    )
    if nufft.type == 1:
        c = _group_by_device(data, split)
        return jax.vmap(nufft.at, (-2, 1))(c, points).sum(0) if split else nufft.at(c, points)
    f = gather_axes(data, range(data.ndim - core, data.ndim))
    if split:
        return jax.lax.collapse(jax.vmap(nufft.at, (None, 1), -2)(f, points), -2)
    return nufft.at(f, points)


def _find_split(*arrays: jax.Array, batch: Layout) -> _Split:
    """Find the first array whose last axis is split by mesh axes that `batch` does not use."""
    for x in arrays:
        sharding = jax.typeof(x).sharding
        names = layout_of(sharding, x.ndim)[-1]
        if names and set(names).isdisjoint(names_in(batch)):
            return sharding.mesh, names
    return None


def _group_by_device(x: jax.Array, split: _Split) -> jax.Array:
    """Reshape (..., M) to (..., devices, M / devices), or gather the last axis if not split."""
    if split is None:
        return gather_axes(x, [x.ndim - 1])
    mesh, names = split
    batch = compat.partitions(x)[:-1]
    x = jax.reshard(x, jax.NamedSharding(mesh, jax.P(*batch, names)))
    count = count_parts(names, mesh.shape)
    sharding = jax.NamedSharding(mesh, jax.P(*batch, names, None))
    return x.reshape(*x.shape[:-1], count, x.shape[-1] // count, out_sharding=sharding)

"""Non-uniform FFTs, between Fourier modes and values at arbitrary points."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

import jax

from jfft._core import compat
from jfft._core.arguments import Integers, static_ints
from jfft._core.arrays import ArrayLike, Out, as_signal, shape_of
from jfft._core.dtypes import precision_of, to_complex, to_inexact
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._core.twofloat import TwoFloat
from jfft._dispatch.run import run
from jfft._primitives.batches import zeros_core
from jfft._primitives.tie import tie
from jfft._sharded.gather import gather_axes
from jfft._sharded.layout import Layout, count_parts, layout_of, names_in
from jfft._transforms.nonuniform.arguments import (
    as_bump,
    as_coordinates,
    as_modes,
    as_sign,
    check_one_value_each,
    common_shape,
    is_centred,
    stacked,
)
from jfft._transforms.nonuniform.gridding import Gridding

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
    upsampfac: float = 2,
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
        upsampfac: How many times finer than the modes the inner grid is on each axis, from 1.25
            to 2. A smaller one saves memory, but magnifies rounding, and warns if it misses `eps`.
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
    modes = as_modes(n_modes, len(points))
    check_one_value_each(c, coordinates, "points")
    nufft = _checked_nufft(1, modes, c, eps, isign, modeord, upsampfac)
    return run(_transform, c, coordinates, out=out, nufft=nufft)


@public
def nufft2(
    f: ArrayLike,
    *points: ArrayLike,
    eps: float = 1e-5,
    isign: int = -1,
    modeord: int = 0,
    upsampfac: float = 2,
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
        upsampfac: How many times finer than the modes the inner grid is on each axis, from 1.25
            to 2. A smaller one saves memory, but magnifies rounding, and warns if it misses `eps`.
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
    nufft = _checked_nufft(2, modes, f, eps, isign, modeord, upsampfac)
    return run(_transform, f, coordinates, out=out, nufft=nufft)


def _coordinates(points: Sequence[ArrayLike]) -> list[TwoFloat]:
    coordinates = as_coordinates("points", points)
    if len(common_shape(coordinates) or ()) != 1:
        raise value_error(
            f"the points have shapes {[shape_of(x.high) for x in coordinates]}. Pass one to three "
            f"arrays of one shape (M,), as separate arguments after the data; jax.vmap maps over "
            f"several sets, and jfft.Nufft takes points of any shape."
        )
    return coordinates


def _checked_nufft(
    type: int,
    modes: tuple[int, ...],
    data: Any,
    eps: float,
    isign: int,
    modeord: int,
    upsampfac: float,
) -> Gridding:
    bump = as_bump(eps, upsampfac, len(modes), precision_of(data))
    return Gridding(type, modes, bump, as_sign(isign), is_centred(modeord))


def _transform(data: jax.Array, coordinates: list[TwoFloat], *, nufft: Gridding) -> jax.Array:
    data = to_complex(to_inexact("c" if nufft.type == 1 else "f", data))
    core = 1 if nufft.type == 1 else len(nufft.modes)
    batch = layout_of(jax.typeof(data).sharding, data.ndim - core)
    split = _find_split(*(x.high for x in coordinates), *[data] * (nufft.type == 1), batch=batch)
    by_device = functools.partial(_group_by_device, split=split)
    points = stacked("points", coordinates, data.real.dtype, by_device)
    if points.high.size == 0:
        # The tie keeps the program on the devices of the data.
        return tie(zeros_core(data, core, nufft.modes if nufft.type == 1 else [0]), data)

    # If the points are split, each device transforms its own, and type 1 adds up their results.
    if nufft.type == 1:
        c = by_device(data)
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

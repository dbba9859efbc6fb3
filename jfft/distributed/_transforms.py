"""The public functions of `jfft.distributed`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax

from jfft._core.arguments import Integers
from jfft._core.arrays import ArrayLike, Out
from jfft._core.public import public
from jfft._ops.fft_options import Norm
from jfft._ops.fourier import FFT, IFFT, IRFFT, RFFT
from jfft.distributed._frequencies import grids
from jfft.distributed._shardings import Placement, run_sharded


@public
def fftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    sharding: Placement = None,
    out_sharding: Placement = None,
    out: Out = None,
) -> jax.Array:
    """`jfft.fftn` of a sharded array, with the result in natural order and sharded too.

    Differentiable in `x`. A shape that cannot be split is a `ValueError` that names sizes that can.

    Args:
        x, s, axes, norm, out: as for `jfft.fftn`.
        sharding: how `x` is sharded, as a `jax.NamedSharding`, or as a `jax.P` on the mesh in use.
            It is needed where JAX hides that: under `jit` or `vmap` on an automatic mesh.
        out_sharding: how to shard the result; by default like `x`. Splitting another axis saves the
            exchange back, and the inverse takes such a spectrum as it is.

    Examples:
        >>> mesh = jax.make_mesh((4,), ("slab",), devices=jax.devices("cpu"))
        >>> x = jax.device_put(jnp.ones((16, 16, 16)), jax.NamedSharding(mesh, jax.P("slab")))
        >>> spectrum = jfft.distributed.fftn(x, out_sharding=jax.P(None, "slab"))
        >>> spectrum.addressable_shards[0].data.shape
        (16, 4, 16)
    """
    transform = FFT.over(s, axes, norm)
    return run_sharded(transform, x, sharding, out_sharding, out)


@public
def ifftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    sharding: Placement = None,
    out_sharding: Placement = None,
    out: Out = None,
) -> jax.Array:
    """The inverse of `fftn`, with the same arguments. Differentiable in `x`.

    Examples:
        >>> mesh = jax.make_mesh((4,), ("part",), devices=jax.devices("cpu"))
        >>> x = jax.device_put(jnp.ones(1024), jax.NamedSharding(mesh, jax.P("part")))
        >>> jfft.distributed.ifftn(x).addressable_shards[0].data[:2].real
        Array([1., 0.], dtype=float32)
    """
    transform = IFFT.over(s, axes, norm)
    return run_sharded(transform, x, sharding, out_sharding, out)


@public
def rfftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    sharding: Placement = None,
    out_sharding: Placement = None,
    out: Out = None,
) -> jax.Array:
    """`jfft.rfftn` of a sharded array, with the arguments of `fftn`. Differentiable in `x`.

    JAX cannot split an axis unevenly. If the halved axis is split and its bins do not divide, that
    split moves to another axis of the result.

    Examples:
        >>> mesh = jax.make_mesh((4,), ("part",), devices=jax.devices("cpu"))
        >>> x = jax.device_put(jnp.ones((8, 16)), jax.NamedSharding(mesh, jax.P(None, "part")))
        >>> jfft.distributed.rfftn(x).addressable_shards[0].data.shape
        (2, 9)
    """
    transform = RFFT.over(s, axes, norm)
    return run_sharded(transform, x, sharding, out_sharding, out)


@public
def irfftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    sharding: Placement = None,
    out_sharding: Placement = None,
    out: Out = None,
) -> jax.Array:
    """The inverse of `rfftn`, with the arguments of `fftn`. Differentiable in `x`.

    Examples:
        >>> mesh = jax.make_mesh((4,), ("slab",), devices=jax.devices("cpu"))
        >>> x = jax.device_put(jnp.ones((8, 8, 8)), jax.NamedSharding(mesh, jax.P("slab")))
        >>> spectrum = jfft.distributed.rfftn(x, out_sharding=jax.P(None, "slab"))
        >>> jfft.distributed.irfftn(spectrum, out_sharding=x.sharding).sharding.spec
        P('slab', None, None)
    """
    transform = IRFFT.over(s, axes, norm)
    return run_sharded(transform, x, sharding, out_sharding, out)


@public
def frequencies(
    spectrum: Any,
    s: Integers,
    d: ArrayLike | Sequence[ArrayLike] = 1.0,
    axes: Integers | None = None,
) -> tuple[jax.Array, ...]:
    """For each transformed axis, its `jfft.fftfreq` as a grid that broadcasts with the spectrum.

    Each grid is sharded like that axis of the spectrum, so a product with it moves no data.
    Differentiable in `d`.

    Args:
        spectrum: an array or a `jax.ShapeDtypeStruct`. Its values are not used.
        s: the signal's length on each of `axes`. If the last has `s[-1] // 2 + 1` bins, and that
            is fewer than `s[-1]`, its grid is `jfft.rfftfreq`.
        d: the spacing of the samples, for all axes or for each.
        axes: the transformed axes; by default the last `len(s)`.

    Examples:
        >>> mesh = jax.make_mesh((4,), ("slab",), devices=jax.devices("cpu"))
        >>> x = jax.device_put(jnp.ones((8, 8)), jax.NamedSharding(mesh, jax.P("slab")))
        >>> ky, kx = jfft.distributed.frequencies(jfft.distributed.rfftn(x), x.shape)
        >>> ky.shape, kx.shape, ky.addressable_shards[0].data.shape
        ((8, 1), (1, 5), (2, 1))
    """
    return grids(spectrum, s, d, axes)

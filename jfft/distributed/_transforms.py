"""The public functions of `jfft.distributed`."""

from __future__ import annotations

from collections.abc import Sequence

import jax

from jfft._core.arguments import Integers
from jfft._core.arrays import ArrayLike, Out
from jfft._core.public import public
from jfft._ops.fft_options import Norm
from jfft._ops.fourier import FFT, IFFT, IRFFT, RFFT
from jfft.distributed._frequencies import frequency_grids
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
    """Compute the Fourier transform of a sharded array, as `scipy.fft.fftn`.

    The devices exchange parts of the array, so that none has to hold all of it. A shape that cannot
    be split between them is a `ValueError`, which names sizes that can.

    Args:
        x: A real or complex array. Differentiable.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform. None means the last `len(s)` axes, or all if `s` is None too.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(N)` for "ortho", and
            `1 / N` for "forward". `N` is the product of the transform's lengths.
        sharding: How `x` is sharded, as a `jax.NamedSharding`, or as a `jax.P` on the mesh in use.
            None reads it from `x`, which is not possible under `jit` or `vmap` on an automatic
            mesh.
        out_sharding: How to shard the result, as a `jax.NamedSharding` or a `jax.P`. None means
            like `x`. Splitting another axis saves the exchange back, and the inverse takes such a
            spectrum as it is.
        out: A JAX array or `jax.Ref` with the result's shape, dtype and sharding, to write the
            result into. In eager code an array is consumed, so go on with the returned one.

    Returns:
        The spectrum, with the zero frequency first, in the shape of `x` with the lengths `s` on
        `axes`. Its axes are in the same order as those of `x`, however it is sharded. It is
        complex64, except that double or integer input gives complex128 if `jax_enable_x64` is set.

    Examples:
        >>> mesh = jax.make_mesh((4,), ("slab",), devices=jax.devices("cpu"))
        >>> x = jax.device_put(jnp.ones((16, 16, 16)), jax.NamedSharding(mesh, jax.P("slab")))
        >>> spectrum = jfft.distributed.fftn(x, out_sharding=jax.P(None, "slab"))
        >>> spectrum.addressable_shards[0].data.shape
        (16, 4, 16)
    """
    return run_sharded(FFT.over(s, axes, norm), x, sharding, out_sharding, out)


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
    """Compute the inverse Fourier transform of a sharded array, as `scipy.fft.ifftn`.

    The devices exchange parts of the array, so that none has to hold all of it. A shape that cannot
    be split between them is a `ValueError`, which names sizes that can.

    Args:
        x: A real or complex spectrum, with the zero frequency first on each of `axes`.
            Differentiable.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform. None means the last `len(s)` axes, or all if `s` is None too.
        norm: The scale of the result: `1 / N` for "backward" or None, `1 / sqrt(N)` for "ortho",
            and 1 for "forward". `N` is the product of the transform's lengths.
        sharding: How `x` is sharded, as a `jax.NamedSharding`, or as a `jax.P` on the mesh in use.
            None reads it from `x`, which is not possible under `jit` or `vmap` on an automatic
            mesh.
        out_sharding: How to shard the result, as a `jax.NamedSharding` or a `jax.P`. None means
            like `x`. Pass the signal's sharding to undo an `out_sharding` of the forward transform.
        out: A JAX array or `jax.Ref` with the result's shape, dtype and sharding, to write the
            result into. In eager code an array is consumed, so go on with the returned one.

    Returns:
        The signal, in the shape of `x` with the lengths `s` on `axes`. Its axes are in the same
        order as those of `x`, however it is sharded. It is complex64, except that double or integer
        input gives complex128 if `jax_enable_x64` is set.

    Examples:
        >>> mesh = jax.make_mesh((4,), ("part",), devices=jax.devices("cpu"))
        >>> x = jax.device_put(jnp.ones(1024), jax.NamedSharding(mesh, jax.P("part")))
        >>> jfft.distributed.ifftn(x).addressable_shards[0].data[:2].real
        Array([1., 0.], dtype=float32)
    """
    return run_sharded(IFFT.over(s, axes, norm), x, sharding, out_sharding, out)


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
    """Compute the half spectrum of a sharded real array, as `scipy.fft.rfftn`.

    The devices exchange parts of the array, so that none has to hold all of it. A shape that cannot
    be split between them is a `ValueError`, which names sizes that can.

    JAX cannot split an axis unevenly. If the halved axis is split and its bins do not divide
    between the devices, that split moves to another axis of the result.

    Args:
        x: A real array. Differentiable.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform, of which the last is halved. None means the last `len(s)` axes,
            or all if `s` is None too.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(N)` for "ortho", and
            `1 / N` for "forward". `N` is the product of the transform's lengths.
        sharding: How `x` is sharded, as a `jax.NamedSharding`, or as a `jax.P` on the mesh in use.
            None reads it from `x`, which is not possible under `jit` or `vmap` on an automatic
            mesh.
        out_sharding: How to shard the result, as a `jax.NamedSharding` or a `jax.P`. None means
            like `x`. Splitting another axis saves the exchange back, and the inverse takes such a
            spectrum as it is.
        out: A JAX array or `jax.Ref` with the result's shape, dtype and sharding, to write the
            result into. In eager code an array is consumed, so go on with the returned one.

    Returns:
        The half spectrum, in the shape of `x` with the lengths `s` on `axes`, but only
        `s[-1] // 2 + 1` bins on the last of them. Its axes are in the same order as those of `x`,
        however it is sharded. It is complex64, except that double or integer input gives complex128
        if `jax_enable_x64` is set.

    Examples:
        >>> mesh = jax.make_mesh((4,), ("part",), devices=jax.devices("cpu"))
        >>> x = jax.device_put(jnp.ones((8, 16)), jax.NamedSharding(mesh, jax.P(None, "part")))
        >>> jfft.distributed.rfftn(x).addressable_shards[0].data.shape
        (2, 9)
    """
    return run_sharded(RFFT.over(s, axes, norm), x, sharding, out_sharding, out)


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
    """Compute a real signal from its sharded half spectrum, as `scipy.fft.irfftn`.

    The devices exchange parts of the array, so that none has to hold all of it. A shape that cannot
    be split between them is a `ValueError`, which names sizes that can.

    The part of the input that no real signal's spectrum could hold, such as an imaginary part at
    the zero frequency, is ignored.

    Args:
        x: A real or complex half spectrum, which holds only the non-negative frequencies on the
            last of `axes`. Differentiable.
        s: The length of the result on each of `axes`. `x` is cropped or padded with zeros to fit,
            and an entry of -1 means its length on that axis. None means its lengths, but
            `2 * (bins - 1)` on the last of `axes`, so an odd length has to be given.
        axes: The axes to transform, of which the last is the halved one. None means the last
            `len(s)` axes, or all if `s` is None too.
        norm: The scale of the result: `1 / N` for "backward" or None, `1 / sqrt(N)` for "ortho",
            and 1 for "forward". `N` is the product of the transform's lengths.
        sharding: How `x` is sharded, as a `jax.NamedSharding`, or as a `jax.P` on the mesh in use.
            None reads it from `x`, which is not possible under `jit` or `vmap` on an automatic
            mesh.
        out_sharding: How to shard the result, as a `jax.NamedSharding` or a `jax.P`. None means
            like `x`. Pass the signal's sharding to undo an `out_sharding` of the forward transform.
        out: A JAX array or `jax.Ref` with the result's shape, dtype and sharding, to write the
            result into. In eager code an array is consumed, so go on with the returned one.

    Returns:
        The real signal, in the shape of `x` with the lengths `s` on `axes`. Its axes are in the
        same order as those of `x`, however it is sharded. It is float32, except that double or
        integer input gives float64 if `jax_enable_x64` is set.

    Examples:
        >>> mesh = jax.make_mesh((4,), ("slab",), devices=jax.devices("cpu"))
        >>> x = jax.device_put(jnp.ones((8, 8, 8)), jax.NamedSharding(mesh, jax.P("slab")))
        >>> spectrum = jfft.distributed.rfftn(x, out_sharding=jax.P(None, "slab"))
        >>> jfft.distributed.irfftn(spectrum, out_sharding=x.sharding).sharding.spec
        P('slab', None, None)
    """
    return run_sharded(IRFFT.over(s, axes, norm), x, sharding, out_sharding, out)


@public
def frequencies(
    spectrum: ArrayLike | jax.ShapeDtypeStruct,
    s: Integers,
    d: ArrayLike | Sequence[ArrayLike] = 1.0,
    axes: Integers | None = None,
) -> tuple[jax.Array, ...]:
    """Compute the frequencies of a sharded spectrum, as `jfft.fftfreq` does for each axis.

    Each grid is sharded like its axis of the spectrum, so a product with the spectrum moves no
    data.

    Args:
        spectrum: An array or a `jax.ShapeDtypeStruct`. Only its shape, precision and sharding are
            used.
        s: The signal's length on each of `axes`. If the last of them has only `s[-1] // 2 + 1`
            bins, and that is fewer than `s[-1]`, its grid holds the non-negative frequencies, as
            from `jfft.rfftfreq`.
        d: The spacing of the samples: one number for all of `axes`, or one for each.
            Differentiable.
        axes: The transformed axes. None means the last `len(s)` axes.

    Returns:
        A tuple with a grid for each of `axes`, in cycles per unit of `d`. A grid has the spectrum's
        length on its own axis and length 1 on all others, so that it broadcasts with the spectrum.
        It is real, and has the spectrum's precision.

    Examples:
        >>> mesh = jax.make_mesh((4,), ("slab",), devices=jax.devices("cpu"))
        >>> x = jax.device_put(jnp.ones((8, 8)), jax.NamedSharding(mesh, jax.P("slab")))
        >>> ky, kx = jfft.distributed.frequencies(jfft.distributed.rfftn(x), x.shape)
        >>> ky.shape, kx.shape, ky.addressable_shards[0].data.shape
        ((8, 1), (1, 5), (2, 1))
    """
    return frequency_grids(spectrum, s, d, axes)

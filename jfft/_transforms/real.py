"""Fourier transforms of real signals, which keep half of the spectrum."""

from __future__ import annotations

import jax

from jfft._core.arguments import Integers
from jfft._core.arrays import ArrayLike, Out
from jfft._core.public import public
from jfft._ops.fft_options import Norm
from jfft._ops.fourier import IRFFT, RFFT


@public
def rfft(
    x: ArrayLike, n: int | None = None, axis: int | None = -1, norm: Norm = None, *, out: Out = None
) -> jax.Array:
    """Compute the one-dimensional Fourier transform of real input, as `scipy.fft.rfft`.

    Only the non-negative frequencies are kept. The others are their conjugates, which
    `jfft.full_spectrum` restores. The gradient is real, and costs one real transform.

    SciPy's `overwrite_x`, `workers` and `plan` are absent. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        x: A real array. Differentiable.
        n: The length of the transform. `x` is cropped or padded with zeros to it. None means the
            length of the axis.
        axis: The axis to transform. As in `jnp.fft`, None means all axes, or the last if `n` is
            given.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(n)` for "ortho", and
            `1 / n` for "forward".
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The half spectrum, in the shape of `x` with `n // 2 + 1` bins on `axis`. It is complex64,
        except that double or integer input gives complex128 if `jax_enable_x64` is set.

    Examples:
        >>> jfft.rfft(jnp.array([1.0, 2.0, 3.0, 4.0]))
        Array([10.+0.j, -2.+2.j, -2.+0.j], dtype=complex64)
    """
    return RFFT.along(n, axis, norm).run(x, out)


@public
def irfft(
    x: ArrayLike, n: int | None = None, axis: int | None = -1, norm: Norm = None, *, out: Out = None
) -> jax.Array:
    """Compute a real signal from its one-dimensional half spectrum, as `scipy.fft.irfft`.

    This is the inverse of `jfft.rfft`. The part of the input that no real signal's spectrum could
    hold, such as an imaginary part at the zero frequency, is ignored.

    SciPy's `overwrite_x`, `workers` and `plan` are absent. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        x: A real or complex half spectrum, which holds only the non-negative frequencies.
            Differentiable.
        n: The length of the result. `x` is cropped or padded with zeros to `n // 2 + 1` bins. None
            means `2 * (bins - 1)`, so an odd length has to be given.
        axis: The axis to transform. As in `jnp.fft`, None means all axes, or the last if `n` is
            given.
        norm: The scale of the result: `1 / n` for "backward" or None, `1 / sqrt(n)` for "ortho",
            and 1 for "forward".
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The real signal, in the shape of `x` with length `n` on `axis`. It is float32, except that
        double or integer input gives float64 if `jax_enable_x64` is set.

    Examples:
        >>> jfft.irfft(jnp.array([10, -2 + 2j, -2]))
        Array([1., 2., 3., 4.], dtype=float32)
    """
    return IRFFT.along(n, axis, norm).run(x, out)


@public
def rfft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    *,
    out: Out = None,
) -> jax.Array:
    """Compute the two-dimensional Fourier transform of real input, as `scipy.fft.rfft2`.

    Only the non-negative frequencies on the last of `axes` are kept. The others are their
    conjugates, which `jfft.full_spectrum` restores. The gradient is real, and costs one real
    transform.

    SciPy's `overwrite_x`, `workers` and `plan` are absent. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        x: A real array. Differentiable.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform, of which the last is halved.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(N)` for "ortho", and
            `1 / N` for "forward". `N` is the product of the transform's lengths.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The half spectrum, in the shape of `x` with the lengths `s` on `axes`, but only
        `s[-1] // 2 + 1` bins on the last of them. It is complex64, except that double or integer
        input gives complex128 if `jax_enable_x64` is set.

    Examples:
        >>> jfft.rfft2(jnp.ones((8, 32, 32))).shape
        (8, 32, 17)
    """
    return RFFT.over(s, axes, norm).run(x, out)


@public
def irfft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    *,
    out: Out = None,
) -> jax.Array:
    """Compute a real signal from its two-dimensional half spectrum, as `scipy.fft.irfft2`.

    This is the inverse of `jfft.rfft2`. The part of the input that no real signal's spectrum could
    hold, such as an imaginary part at the zero frequency, is ignored. Unlike in SciPy, a halved
    axis of length 1 is a `ValueError` unless `s` is given.

    SciPy's `overwrite_x`, `workers` and `plan` are absent. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        x: A real or complex half spectrum, which holds only the non-negative frequencies on the
            last of `axes`. Differentiable.
        s: The length of the result on each of `axes`. `x` is cropped or padded with zeros to fit,
            and an entry of -1 means its length on that axis. None means its lengths, but
            `2 * (bins - 1)` on the last of `axes`, so an odd length has to be given.
        axes: The axes to transform, of which the last is the halved one.
        norm: The scale of the result: `1 / N` for "backward" or None, `1 / sqrt(N)` for "ortho",
            and 1 for "forward". `N` is the product of the transform's lengths.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The real signal, in the shape of `x` with the lengths `s` on `axes`. It is float32, except
        that double or integer input gives float64 if `jax_enable_x64` is set.

    Examples:
        >>> image = jnp.ones((4, 5))
        >>> jfft.irfft2(jfft.rfft2(image), s=image.shape).shape
        (4, 5)
    """
    return IRFFT.over(s, axes, norm).run(x, out)


@public
def rfftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    out: Out = None,
) -> jax.Array:
    """Compute the N-dimensional Fourier transform of real input, as `scipy.fft.rfftn`.

    Only the non-negative frequencies on the last of `axes` are kept. The others are their
    conjugates, which `jfft.full_spectrum` restores. The gradient is real, and costs one real
    transform.

    SciPy's `overwrite_x`, `workers` and `plan` are absent. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        x: A real array. Differentiable.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform, of which the last is halved. None means the last `len(s)` axes,
            or all if `s` is None too.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(N)` for "ortho", and
            `1 / N` for "forward". `N` is the product of the transform's lengths.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The half spectrum, in the shape of `x` with the lengths `s` on `axes`, but only
        `s[-1] // 2 + 1` bins on the last of them. It is complex64, except that double or integer
        input gives complex128 if `jax_enable_x64` is set.

    Examples:
        >>> jfft.rfftn(jnp.ones((8, 8, 8)), axes=(2, 0)).shape
        (5, 8, 8)
    """
    return RFFT.over(s, axes, norm).run(x, out)


@public
def irfftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    out: Out = None,
) -> jax.Array:
    """Compute a real signal from its N-dimensional half spectrum, as `scipy.fft.irfftn`.

    This is the inverse of `jfft.rfftn`. The part of the input that no real signal's spectrum could
    hold, such as an imaginary part at the zero frequency, is ignored. Unlike in SciPy, a halved
    axis of length 1 is a `ValueError` unless `s` is given.

    SciPy's `overwrite_x`, `workers` and `plan` are absent. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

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
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The real signal, in the shape of `x` with the lengths `s` on `axes`. It is float32, except
        that double or integer input gives float64 if `jax_enable_x64` is set.

    Examples:
        >>> jfft.irfftn(jnp.ones((8, 8, 5))).shape
        (8, 8, 8)
    """
    return IRFFT.over(s, axes, norm).run(x, out)

"""Fourier transforms of Hermitian signals, whose spectra are real."""

from __future__ import annotations

import jax

from jfft._core.arguments import Integers
from jfft._core.arrays import ArrayLike, Out
from jfft._core.public import public
from jfft._ops.fft_options import Norm
from jfft._ops.fourier import HFFT, IHFFT


@public
def hfft(
    x: ArrayLike, n: int | None = None, axis: int | None = -1, norm: Norm = None, *, out: Out = None
) -> jax.Array:
    """Compute the real spectrum of a one-dimensional Hermitian signal, as `scipy.fft.hfft`.

    The part of the input that breaks the symmetry, such as an imaginary part in the first sample,
    is ignored.

    SciPy's `overwrite_x`, `workers` and `plan` are absent. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        x: The first half of a signal with `x[-j] == conj(x[j])`. Differentiable.
        n: The length of the result. `x` is cropped or padded with zeros to `n // 2 + 1` samples.
            None means `2 * (samples - 1)`, so an odd length has to be given.
        axis: The axis to transform. As in `jnp.fft`, None means all axes, or the last if `n` is
            given.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(n)` for "ortho", and
            `1 / n` for "forward".
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The real spectrum, in the shape of `x` with length `n` on `axis`. It is float32, except that
        double or integer input gives float64 if `jax_enable_x64` is set.

    Examples:
        >>> jfft.hfft(jnp.array([1, 1j, 0]))
        Array([ 1.,  3.,  1., -1.], dtype=float32)
    """
    return HFFT.along(n, axis, norm).run(x, out)


@public
def ihfft(
    x: ArrayLike, n: int | None = None, axis: int | None = -1, norm: Norm = None, *, out: Out = None
) -> jax.Array:
    """Compute a Hermitian signal from its one-dimensional real spectrum, as `scipy.fft.ihfft`.

    This is the inverse of `jfft.hfft`.

    SciPy's `overwrite_x`, `workers` and `plan` are absent. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        x: A real spectrum, with the zero frequency first. Differentiable.
        n: The length of the transform. `x` is cropped or padded with zeros to it. None means the
            length of the axis.
        axis: The axis to transform. As in `jnp.fft`, None means all axes, or the last if `n` is
            given.
        norm: The scale of the result: `1 / n` for "backward" or None, `1 / sqrt(n)` for "ortho",
            and 1 for "forward".
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The first half of the signal, in the shape of `x` with `n // 2 + 1` samples on `axis`. It is
        complex64, except that double or integer input gives complex128 if `jax_enable_x64` is set.

    Examples:
        >>> jfft.ihfft(jnp.array([1.0, 3.0, 1.0, -1.0]))[1].imag
        Array(1., dtype=float32)
    """
    return IHFFT.along(n, axis, norm).run(x, out)


@public
def hfft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    *,
    out: Out = None,
) -> jax.Array:
    """Compute the real spectrum of a two-dimensional Hermitian signal, as `scipy.fft.hfft2`.

    The part of the input that breaks the symmetry, such as an imaginary part in the first sample,
    is ignored. Unlike in SciPy, a halved axis of length 1 is a `ValueError` unless `s` is given.

    SciPy's `overwrite_x`, `workers` and `plan` are absent. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        x: The first half on the last of `axes` of a signal with `x[-j] == conj(x[j])`.
            Differentiable.
        s: The length of the result on each of `axes`. `x` is cropped or padded with zeros to fit,
            and an entry of -1 means its length on that axis. None means its lengths, but
            `2 * (samples - 1)` on the last of `axes`, so an odd length has to be given.
        axes: The axes to transform, of which the last is the halved one.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(N)` for "ortho", and
            `1 / N` for "forward". `N` is the product of the transform's lengths.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The real spectrum, in the shape of `x` with the lengths `s` on `axes`. It is float32, except
        that double or integer input gives float64 if `jax_enable_x64` is set.

    Examples:
        >>> jfft.hfft2(jnp.ones((4, 3))).shape
        (4, 4)
    """
    return HFFT.over(s, axes, norm).run(x, out)


@public
def ihfft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    *,
    out: Out = None,
) -> jax.Array:
    """Compute a Hermitian signal from its two-dimensional real spectrum, as `scipy.fft.ihfft2`.

    This is the inverse of `jfft.hfft2`.

    SciPy's `overwrite_x`, `workers` and `plan` are absent. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        x: A real spectrum, with the zero frequency first on each of `axes`. Differentiable.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform, of which the last is halved.
        norm: The scale of the result: `1 / N` for "backward" or None, `1 / sqrt(N)` for "ortho",
            and 1 for "forward". `N` is the product of the transform's lengths.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The first half of the signal, in the shape of `x` with the lengths `s` on `axes`, but only
        `s[-1] // 2 + 1` samples on the last of them. It is complex64, except that double or integer
        input gives complex128 if `jax_enable_x64` is set.

    Examples:
        >>> jfft.ihfft2(jnp.ones((4, 4))).shape
        (4, 3)
    """
    return IHFFT.over(s, axes, norm).run(x, out)


@public
def hfftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    out: Out = None,
) -> jax.Array:
    """Compute the real spectrum of an N-dimensional Hermitian signal, as `scipy.fft.hfftn`.

    The part of the input that breaks the symmetry, such as an imaginary part in the first sample,
    is ignored. Unlike in SciPy, a halved axis of length 1 is a `ValueError` unless `s` is given.

    SciPy's `overwrite_x`, `workers` and `plan` are absent. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        x: The first half on the last of `axes` of a signal with `x[-j] == conj(x[j])`.
            Differentiable.
        s: The length of the result on each of `axes`. `x` is cropped or padded with zeros to fit,
            and an entry of -1 means its length on that axis. None means its lengths, but
            `2 * (samples - 1)` on the last of `axes`, so an odd length has to be given.
        axes: The axes to transform, of which the last is the halved one. None means the last
            `len(s)` axes, or all if `s` is None too.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(N)` for "ortho", and
            `1 / N` for "forward". `N` is the product of the transform's lengths.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The real spectrum, in the shape of `x` with the lengths `s` on `axes`. It is float32, except
        that double or integer input gives float64 if `jax_enable_x64` is set.

    Examples:
        >>> jfft.hfftn(jnp.ones((4, 4, 3)), s=(4, 4, 5)).shape
        (4, 4, 5)
    """
    return HFFT.over(s, axes, norm).run(x, out)


@public
def ihfftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    out: Out = None,
) -> jax.Array:
    """Compute a Hermitian signal from its N-dimensional real spectrum, as `scipy.fft.ihfftn`.

    This is the inverse of `jfft.hfftn`.

    SciPy's `overwrite_x`, `workers` and `plan` are absent. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        x: A real spectrum, with the zero frequency first on each of `axes`. Differentiable.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform, of which the last is halved. None means the last `len(s)` axes,
            or all if `s` is None too.
        norm: The scale of the result: `1 / N` for "backward" or None, `1 / sqrt(N)` for "ortho",
            and 1 for "forward". `N` is the product of the transform's lengths.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The first half of the signal, in the shape of `x` with the lengths `s` on `axes`, but only
        `s[-1] // 2 + 1` samples on the last of them. It is complex64, except that double or integer
        input gives complex128 if `jax_enable_x64` is set.

    Examples:
        >>> jfft.ihfftn(jnp.ones((4, 4, 5))).shape
        (4, 4, 3)
    """
    return IHFFT.over(s, axes, norm).run(x, out)

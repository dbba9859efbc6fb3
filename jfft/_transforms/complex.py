"""Fourier transforms of complex signals."""

from __future__ import annotations

import jax

from jfft._core.arguments import Integers
from jfft._core.arrays import ArrayLike, Out
from jfft._core.public import public
from jfft._ops.fft_options import Norm
from jfft._ops.fourier import FFT, IFFT


@public
def fft(
    x: ArrayLike, n: int | None = None, axis: int | None = -1, norm: Norm = None, *, out: Out = None
) -> jax.Array:
    """Compute the one-dimensional discrete Fourier transform, as `scipy.fft.fft`.

    SciPy's `overwrite_x`, `workers` and `plan` are absent. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        x: A real or complex array. Differentiable.
        n: The length of the transform. `x` is cropped or padded with zeros to it. None means the
            length of the axis.
        axis: The axis to transform. As in `jnp.fft`, None means all axes, or the last if `n` is
            given.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(n)` for "ortho", and
            `1 / n` for "forward".
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=x`, the
            CPU kernels transform in place.

    Returns:
        The spectrum, with the zero frequency first, in the shape of `x` with length `n` on `axis`.
        It is complex64, except that double or integer input gives complex128 if `jax_enable_x64` is
        set.

    Examples:
        >>> jfft.fft(jnp.array([1.0, 2.0, 3.0, 4.0]))
        Array([10.+0.j, -2.+2.j, -2.+0.j, -2.-2.j], dtype=complex64)
    """
    return FFT.along(n, axis, norm).run(x, out)


@public
def ifft(
    x: ArrayLike, n: int | None = None, axis: int | None = -1, norm: Norm = None, *, out: Out = None
) -> jax.Array:
    """Compute the one-dimensional inverse discrete Fourier transform, as `scipy.fft.ifft`.

    SciPy's `overwrite_x`, `workers` and `plan` are absent. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        x: A real or complex spectrum, with the zero frequency first. Differentiable.
        n: The length of the transform. `x` is cropped or padded with zeros to it. None means the
            length of the axis.
        axis: The axis to transform. As in `jnp.fft`, None means all axes, or the last if `n` is
            given.
        norm: The scale of the result: `1 / n` for "backward" or None, `1 / sqrt(n)` for "ortho",
            and 1 for "forward".
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=x`, the
            CPU kernels transform in place.

    Returns:
        The signal, in the shape of `x` with length `n` on `axis`. It is complex64, except that
        double or integer input gives complex128 if `jax_enable_x64` is set.

    Examples:
        >>> jfft.ifft(jnp.array([10, -2 + 2j, -2, -2 - 2j])).real
        Array([1., 2., 3., 4.], dtype=float32)
    """
    return IFFT.along(n, axis, norm).run(x, out)


@public
def fft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    *,
    out: Out = None,
) -> jax.Array:
    """Compute the two-dimensional discrete Fourier transform, as `scipy.fft.fft2`.

    SciPy's `overwrite_x`, `workers` and `plan` are absent. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        x: A real or complex array. Differentiable.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(N)` for "ortho", and
            `1 / N` for "forward". `N` is the product of the transform's lengths.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=x`, the
            CPU kernels transform in place.

    Returns:
        The spectrum, with the zero frequency first, in the shape of `x` with the lengths `s` on
        `axes`. It is complex64, except that double or integer input gives complex128 if
        `jax_enable_x64` is set.

    Examples:
        >>> images = jnp.ones((8, 30, 30))
        >>> spectra = jfft.fft2(images, s=(32, 32))
        >>> spectra.shape, round(float(spectra[0, 0, 0].real))  # The zero frequency holds the sum.
        ((8, 32, 32), 900)
    """
    return FFT.over(s, axes, norm).run(x, out)


@public
def ifft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    *,
    out: Out = None,
) -> jax.Array:
    """Compute the two-dimensional inverse discrete Fourier transform, as `scipy.fft.ifft2`.

    SciPy's `overwrite_x`, `workers` and `plan` are absent. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        x: A real or complex spectrum, with the zero frequency first on each of `axes`.
            Differentiable.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform.
        norm: The scale of the result: `1 / N` for "backward" or None, `1 / sqrt(N)` for "ortho",
            and 1 for "forward". `N` is the product of the transform's lengths.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=x`, the
            CPU kernels transform in place.

    Returns:
        The signal, in the shape of `x` with the lengths `s` on `axes`. It is complex64, except that
        double or integer input gives complex128 if `jax_enable_x64` is set.

    Examples:
        >>> image = jnp.eye(4)
        >>> jnp.allclose(jfft.ifft2(jfft.fft2(image)), image)
        Array(True, dtype=bool)
    """
    return IFFT.over(s, axes, norm).run(x, out)


@public
def fftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    out: Out = None,
) -> jax.Array:
    """Compute the N-dimensional discrete Fourier transform, as `scipy.fft.fftn`.

    SciPy's `overwrite_x`, `workers` and `plan` are absent. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        x: A real or complex array. Differentiable.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform. None means the last `len(s)` axes, or all if `s` is None too.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(N)` for "ortho", and
            `1 / N` for "forward". `N` is the product of the transform's lengths.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=x`, the
            CPU kernels transform in place.

    Returns:
        The spectrum, with the zero frequency first, in the shape of `x` with the lengths `s` on
        `axes`. It is complex64, except that double or integer input gives complex128 if
        `jax_enable_x64` is set.

    Examples:
        >>> jfft.fftn(jnp.ones((2, 2, 2, 2)))[0, 0, 0].real
        Array([16.,  0.], dtype=float32)
    """
    return FFT.over(s, axes, norm).run(x, out)


@public
def ifftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    out: Out = None,
) -> jax.Array:
    """Compute the N-dimensional inverse discrete Fourier transform, as `scipy.fft.ifftn`.

    SciPy's `overwrite_x`, `workers` and `plan` are absent. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        x: A real or complex spectrum, with the zero frequency first on each of `axes`.
            Differentiable.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform. None means the last `len(s)` axes, or all if `s` is None too.
        norm: The scale of the result: `1 / N` for "backward" or None, `1 / sqrt(N)` for "ortho",
            and 1 for "forward". `N` is the product of the transform's lengths.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=x`, the
            CPU kernels transform in place.

    Returns:
        The signal, in the shape of `x` with the lengths `s` on `axes`. It is complex64, except that
        double or integer input gives complex128 if `jax_enable_x64` is set.

    Examples:
        >>> jfft.ifftn(jnp.ones((5, 6, 7)), s=(-1, 8), axes=(0, 2)).shape
        (5, 6, 8)
    """
    return IFFT.over(s, axes, norm).run(x, out)

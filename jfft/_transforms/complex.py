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
    """The discrete Fourier transform along one axis, as `scipy.fft.fft`.

    Differentiable in `x`.

    Args:
        x: a real or complex array.
        n: the length of the transform. `x` is cropped or padded with zeros to it.
        axis: the axis to transform. None means all, or the last if `n` is given, as in `jnp.fft`.
        norm: which direction divides by the length: "backward" (the default), "forward", or
            "ortho" for a square root on both.
        out: a buffer for the result, as in `jfft.into`. With `out=x` the transform is in place.

    Examples:
        >>> jfft.fft(jnp.array([1.0, 2.0, 3.0, 4.0]))
        Array([10.+0.j, -2.+2.j, -2.+0.j, -2.-2.j], dtype=complex64)
    """
    return FFT.along(n, axis, norm).run(x, out)


@public
def ifft(
    x: ArrayLike, n: int | None = None, axis: int | None = -1, norm: Norm = None, *, out: Out = None
) -> jax.Array:
    """The inverse of `fft`, as `scipy.fft.ifft`.

    Differentiable in `x`.

    Args:
        x: a spectrum, with the zero frequency first.
        n: the length of the transform. `x` is cropped or padded with zeros to it.
        axis: the axis to transform. None means all, or the last if `n` is given, as in `jnp.fft`.
        norm: which direction divides by the length: "backward" (the default), "forward", or
            "ortho" for a square root on both.
        out: a buffer for the result, as in `jfft.into`. With `out=x` the transform is in place.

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
    """The discrete Fourier transform of images, as `scipy.fft.fft2`.

    This is `fftn` over the last two axes by default. Differentiable in `x`.

    Examples:
        >>> jfft.fft2(jnp.ones((8, 30, 30)), s=(32, 32)).shape
        (8, 32, 32)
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
    """The inverse of `fft2`, as `scipy.fft.ifft2`.

    This is `ifftn` over the last two axes by default. Differentiable in `x`.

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
    """The discrete Fourier transform over any number of axes, as `scipy.fft.fftn`.

    Differentiable in `x`.

    Args:
        x: a real or complex array.
        s: the length of the transform on each of `axes`. `x` is cropped or padded with zeros to it,
            and -1 keeps an axis as it is.
        axes: the axes to transform. By default the last `len(s)`, or all.
        norm: which direction divides by the length: "backward" (the default), "forward", or
            "ortho" for a square root on both.
        out: a buffer for the result, as in `jfft.into`. With `out=x` the transform is in place.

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
    """The inverse of `fftn`, as `scipy.fft.ifftn`.

    Differentiable in `x`.

    Args:
        x: a spectrum, with the zero frequency first on each axis.
        s: the length of the transform on each of `axes`. `x` is cropped or padded with zeros to it,
            and -1 keeps an axis as it is.
        axes: the axes to transform. By default the last `len(s)`, or all.
        norm: which direction divides by the length: "backward" (the default), "forward", or
            "ortho" for a square root on both.
        out: a buffer for the result, as in `jfft.into`. With `out=x` the transform is in place.

    Examples:
        >>> jfft.ifftn(jnp.ones((5, 6, 7)), s=(-1, 8), axes=(0, 2)).shape
        (5, 6, 8)
    """
    return IFFT.over(s, axes, norm).run(x, out)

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
    """The real spectrum of a Hermitian signal, as `scipy.fft.hfft`.

    Differentiable in `x`.

    Args:
        x: the first half of a signal with `x[-j] == conj(x[j])`.
        n: the length of the result; `x` is cropped or padded to `n // 2 + 1` samples. The default
            is `2 * (samples - 1)`, so an odd length has to be given.
        axis: the axis to transform. None means all, or the last if `n` is given, as in `jnp.fft`.
        norm: which direction divides by the length: "backward" (the default), "forward", or
            "ortho" for a square root on both.
        out: a buffer for the result, as in `jfft.into`.

    Examples:
        >>> jfft.hfft(jnp.array([1, 1j, 0]))
        Array([ 1.,  3.,  1., -1.], dtype=float32)
    """
    return HFFT.along(n, axis, norm).run(x, out)


@public
def ihfft(
    x: ArrayLike, n: int | None = None, axis: int | None = -1, norm: Norm = None, *, out: Out = None
) -> jax.Array:
    """The inverse of `hfft`, as `scipy.fft.ihfft`.

    Differentiable in `x`.

    Args:
        x: a real spectrum.
        n: the length of the transform. `x` is cropped or padded with zeros to it.
        axis: the axis to transform. None means all, or the last if `n` is given, as in `jnp.fft`.
        norm: which direction divides by the length: "backward" (the default), "forward", or
            "ortho" for a square root on both.
        out: a buffer for the result, as in `jfft.into`.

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
    """The real spectrum of Hermitian images, as `scipy.fft.hfft2`.

    This is `hfftn` over the last two axes by default. Differentiable in `x`.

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
    """The inverse of `hfft2`, as `scipy.fft.ihfft2`.

    This is `ihfftn` over the last two axes by default. Differentiable in `x`.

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
    """The real spectrum of a Hermitian array over any number of axes, as `scipy.fft.hfftn`.

    Differentiable in `x`.

    Args:
        x: half of a Hermitian array.
        s: the shape of the result on `axes`. By default `x`'s, with `2 * (samples - 1)` on the
            last, so an odd length has to be given.
        axes: the axes to transform, of which the last is halved. By default the last `len(s)`, or
            all.
        norm: which direction divides by the length: "backward" (the default), "forward", or
            "ortho" for a square root on both.
        out: a buffer for the result, as in `jfft.into`.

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
    """The inverse of `hfftn`, as `scipy.fft.ihfftn`.

    Differentiable in `x`.

    Args:
        x: a real spectrum.
        s: the length of the transform on each of `axes`. `x` is cropped or padded with zeros to it,
            and -1 keeps an axis as it is.
        axes: the axes to transform, of which the last is halved. By default the last `len(s)`, or
            all.
        norm: which direction divides by the length: "backward" (the default), "forward", or
            "ortho" for a square root on both.
        out: a buffer for the result, as in `jfft.into`.

    Examples:
        >>> jfft.ihfftn(jnp.ones((4, 4, 5))).shape
        (4, 4, 3)
    """
    return IHFFT.over(s, axes, norm).run(x, out)

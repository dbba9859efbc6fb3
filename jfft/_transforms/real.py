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
    """The `n // 2 + 1` non-negative frequencies of a real signal, as `scipy.fft.rfft`.

    Differentiable in `x`. The gradient is real, and costs one real transform.

    Args:
        x: a real array.
        n: the length of the transform. `x` is cropped or padded with zeros to it.
        axis: the axis to transform. None means all, or the last if `n` is given, as in `jnp.fft`.
        norm: which direction divides by the length: "backward" (the default), "forward", or
            "ortho" for a square root on both.
        out: a buffer for the result, as in `jfft.into`.

    Examples:
        >>> jfft.rfft(jnp.array([1.0, 2.0, 3.0, 4.0]))
        Array([10.+0.j, -2.+2.j, -2.+0.j], dtype=complex64)
    """
    return RFFT.along(n, axis, norm).run(x, out)


@public
def irfft(
    x: ArrayLike, n: int | None = None, axis: int | None = -1, norm: Norm = None, *, out: Out = None
) -> jax.Array:
    """The inverse of `rfft`, as `scipy.fft.irfft`.

    What no real signal's spectrum could hold, such as an imaginary part at the zero frequency, is
    ignored. Differentiable in `x`.

    Args:
        x: the non-negative frequencies.
        n: the length of the result; `x` is cropped or padded to `n // 2 + 1` bins. The default is
            `2 * (bins - 1)`, so an odd length has to be given.
        axis: the axis to transform. None means all, or the last if `n` is given, as in `jnp.fft`.
        norm: which direction divides by the length: "backward" (the default), "forward", or
            "ortho" for a square root on both.
        out: a buffer for the result, as in `jfft.into`.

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
    """The half spectrum of real images, as `scipy.fft.rfft2`.

    This is `rfftn` over the last two axes by default. Differentiable in `x`.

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
    """The inverse of `rfft2`, as `scipy.fft.irfft2`.

    This is `irfftn` over the last two axes by default. Differentiable in `x`.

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
    """The half spectrum of a real array over any number of axes, as `scipy.fft.rfftn`.

    Differentiable in `x`. `full_spectrum` restores the other half.

    Args:
        x: a real array.
        s: the length of the transform on each of `axes`. `x` is cropped or padded with zeros to it,
            and -1 keeps an axis as it is.
        axes: the axes to transform, of which the last is halved. By default the last `len(s)`, or
            all.
        norm: which direction divides by the length: "backward" (the default), "forward", or
            "ortho" for a square root on both.
        out: a buffer for the result, as in `jfft.into`.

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
    """The inverse of `rfftn`, as `scipy.fft.irfftn`.

    What no real signal's spectrum could hold, such as an imaginary part at the zero frequency, is
    ignored. Differentiable in `x`.

    Args:
        x: a half spectrum.
        s: the shape of the result on `axes`. By default `x`'s, with `2 * (bins - 1)` on the last,
            so an odd length has to be given.
        axes: the axes to transform, of which the last is halved. By default the last `len(s)`, or
            all.
        norm: which direction divides by the length: "backward" (the default), "forward", or
            "ortho" for a square root on both.
        out: a buffer for the result, as in `jfft.into`.

    Examples:
        >>> jfft.irfftn(jnp.ones((8, 8, 5))).shape
        (8, 8, 8)
    """
    return IRFFT.over(s, axes, norm).run(x, out)

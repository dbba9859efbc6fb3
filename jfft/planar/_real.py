"""Fourier transforms between real signals and the two parts of their half spectra."""

from __future__ import annotations

import jax

from jfft._core.arguments import Integers
from jfft._core.arrays import ArrayLike, Out
from jfft._core.public import public
from jfft._ops.fft_options import Norm
from jfft._ops.fourier import IRFFT, RFFT
from jfft.planar._parts import OutParts, Parts, run_on_parts


@public
def rfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int | None = -1,
    norm: Norm = None,
    *,
    out: OutParts = None,
) -> Parts:
    """Compute the real and imaginary parts of `jfft.rfft(x)`.

    This is the one-dimensional Fourier transform of real input, which keeps only the non-negative
    frequencies. If a transformed axis is sharded in a way that the transform cannot use, the input
    is gathered, with a warning.

    Args:
        x: A real array. Differentiable.
        n: The length of the transform. `x` is cropped or padded with zeros to it. None means the
            length of the axis.
        axis: The axis to transform. As in `jnp.fft`, None means all axes, or the last if `n` is
            given.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(n)` for "ortho", and
            `1 / n` for "forward".
        out: A tuple of two JAX arrays or two `jax.Ref`s with the results' shape and dtype, to write
            the real and imaginary parts into. In eager code arrays are consumed, so go on with the
            returned ones.

    Returns:
        A tuple `(real, imag)` of the half spectrum's parts, each in the shape of `x` with
        `n // 2 + 1` bins on `axis`. They are float32, except that double or integer input gives
        float64 if `jax_enable_x64` is set.

    Examples:
        >>> real, imag = jfft.planar.rfft(jnp.array([1.0, 2.0, 3.0, 4.0]))
        >>> real
        Array([10., -2., -2.], dtype=float32)
    """
    return run_on_parts(RFFT.along(n, axis, norm), out, x=x)


@public
def rfft2(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    *,
    out: OutParts = None,
) -> Parts:
    """Compute the real and imaginary parts of `jfft.rfft2(x)`.

    This is the two-dimensional Fourier transform of real input, which keeps only the non-negative
    frequencies on the last of `axes`. If a transformed axis is sharded in a way that the transform
    cannot use, the input is gathered, with a warning.

    Args:
        x: A real array. Differentiable.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform, of which the last is halved.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(N)` for "ortho", and
            `1 / N` for "forward". `N` is the product of the transform's lengths.
        out: A tuple of two JAX arrays or two `jax.Ref`s with the results' shape and dtype, to write
            the real and imaginary parts into. In eager code arrays are consumed, so go on with the
            returned ones.

    Returns:
        A tuple `(real, imag)` of the half spectrum's parts, each in the shape of `x` with the
        lengths `s` on `axes`, but only `s[-1] // 2 + 1` bins on the last of them. They are float32,
        except that double or integer input gives float64 if `jax_enable_x64` is set.

    Examples:
        >>> real, imag = jfft.planar.rfft2(jnp.ones((8, 4, 4)))
        >>> real.shape
        (8, 4, 3)
    """
    return run_on_parts(RFFT.over(s, axes, norm), out, x=x)


@public
def rfftn(
    x: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    out: OutParts = None,
) -> Parts:
    """Compute the real and imaginary parts of `jfft.rfftn(x)`.

    This is the N-dimensional Fourier transform of real input, which keeps only the non-negative
    frequencies on the last of `axes`. If a transformed axis is sharded in a way that the transform
    cannot use, the input is gathered, with a warning.

    Args:
        x: A real array. Differentiable.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform, of which the last is halved. None means the last `len(s)` axes,
            or all if `s` is None too.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(N)` for "ortho", and
            `1 / N` for "forward". `N` is the product of the transform's lengths.
        out: A tuple of two JAX arrays or two `jax.Ref`s with the results' shape and dtype, to write
            the real and imaginary parts into. In eager code arrays are consumed, so go on with the
            returned ones.

    Returns:
        A tuple `(real, imag)` of the half spectrum's parts, each in the shape of `x` with the
        lengths `s` on `axes`, but only `s[-1] // 2 + 1` bins on the last of them. They are float32,
        except that double or integer input gives float64 if `jax_enable_x64` is set.

    Examples:
        >>> real, imag = jfft.planar.rfftn(jnp.ones((4, 4, 4)))
        >>> real.shape
        (4, 4, 3)
    """
    return run_on_parts(RFFT.over(s, axes, norm), out, x=x)


@public
def irfft(
    real: ArrayLike,
    imag: ArrayLike,
    n: int | None = None,
    axis: int | None = -1,
    norm: Norm = None,
    *,
    out: Out = None,
) -> jax.Array:
    """Compute the real signal `jfft.irfft(real + 1j * imag)`.

    This is the inverse of `jfft.planar.rfft`. The part of the input that no real signal's spectrum
    could hold, such as an imaginary part at the zero frequency, is ignored. If a transformed axis
    is sharded in a way that the transform cannot use, the input is gathered, with a warning.

    Args:
        real: The real part of a half spectrum, which holds only the non-negative frequencies.
            Differentiable.
        imag: The imaginary part, a real array or scalar that broadcasts with `real`.
            Differentiable.
        n: The length of the result. The input is cropped or padded with zeros to `n // 2 + 1` bins.
            None means `2 * (bins - 1)`, so an odd length has to be given.
        axis: The axis to transform. As in `jnp.fft`, None means all axes, or the last if `n` is
            given.
        norm: The scale of the result: `1 / n` for "backward" or None, `1 / sqrt(n)` for "ortho",
            and 1 for "forward".
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The real signal, in the shape of the broadcast inputs with length `n` on `axis`. It has the
        wider precision of the two inputs, and at least float32. An integer array or a Python scalar
        takes the precision of the other input.

    Examples:
        >>> jfft.planar.irfft([10, -2, -2], [0, 2, 0])
        Array([1., 2., 3., 4.], dtype=float32)
    """
    return run_on_parts(IRFFT.along(n, axis, norm), out, real=real, imag=imag)


@public
def irfft2(
    real: ArrayLike,
    imag: ArrayLike,
    s: Integers | None = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    *,
    out: Out = None,
) -> jax.Array:
    """Compute the real signal `jfft.irfft2(real + 1j * imag)`.

    This is the inverse of `jfft.planar.rfft2`. The part of the input that no real signal's spectrum
    could hold, such as an imaginary part at the zero frequency, is ignored. If a transformed axis
    is sharded in a way that the transform cannot use, the input is gathered, with a warning.

    Args:
        real: The real part of a half spectrum, which holds only the non-negative frequencies on the
            last of `axes`. Differentiable.
        imag: The imaginary part, a real array or scalar that broadcasts with `real`.
            Differentiable.
        s: The length of the result on each of `axes`. The input is cropped or padded with zeros to
            fit, and an entry of -1 means its length on that axis. None means its lengths, but
            `2 * (bins - 1)` on the last of `axes`, so an odd length has to be given.
        axes: The axes to transform, of which the last is the halved one.
        norm: The scale of the result: `1 / N` for "backward" or None, `1 / sqrt(N)` for "ortho",
            and 1 for "forward". `N` is the product of the transform's lengths.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The real signal, in the shape of the broadcast inputs with the lengths `s` on `axes`. It has
        the wider precision of the two inputs, and at least float32. An integer array or a Python
        scalar takes the precision of the other input.

    Examples:
        >>> images = jnp.ones((8, 4, 5))
        >>> real, imag = jfft.planar.rfft2(images)
        >>> jfft.planar.irfft2(real, imag, s=(4, 5)).shape
        (8, 4, 5)
    """
    return run_on_parts(IRFFT.over(s, axes, norm), out, real=real, imag=imag)


@public
def irfftn(
    real: ArrayLike,
    imag: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    out: Out = None,
) -> jax.Array:
    """Compute the real signal `jfft.irfftn(real + 1j * imag)`.

    This is the inverse of `jfft.planar.rfftn`. The part of the input that no real signal's spectrum
    could hold, such as an imaginary part at the zero frequency, is ignored. If a transformed axis
    is sharded in a way that the transform cannot use, the input is gathered, with a warning.

    Args:
        real: The real part of a half spectrum, which holds only the non-negative frequencies on the
            last of `axes`. Differentiable.
        imag: The imaginary part, a real array or scalar that broadcasts with `real`.
            Differentiable.
        s: The length of the result on each of `axes`. The input is cropped or padded with zeros to
            fit, and an entry of -1 means its length on that axis. None means its lengths, but
            `2 * (bins - 1)` on the last of `axes`, so an odd length has to be given.
        axes: The axes to transform, of which the last is the halved one. None means the last
            `len(s)` axes, or all if `s` is None too.
        norm: The scale of the result: `1 / N` for "backward" or None, `1 / sqrt(N)` for "ortho",
            and 1 for "forward". `N` is the product of the transform's lengths.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one.

    Returns:
        The real signal, in the shape of the broadcast inputs with the lengths `s` on `axes`. It has
        the wider precision of the two inputs, and at least float32. An integer array or a Python
        scalar takes the precision of the other input.

    Examples:
        >>> jfft.planar.irfftn(jnp.ones((4, 4, 4)), 0.0).shape
        (4, 4, 6)
    """
    return run_on_parts(IRFFT.over(s, axes, norm), out, real=real, imag=imag)

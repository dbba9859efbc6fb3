"""Fourier transforms of complex signals, given as real and imaginary parts."""

from __future__ import annotations

from jfft._core.arguments import Integers
from jfft._core.arrays import ArrayLike
from jfft._core.public import public
from jfft._ops.fft_options import Norm
from jfft._ops.fourier import FFT, IFFT
from jfft.planar._parts import OutParts, Parts, run_on_parts


@public
def fft(
    real: ArrayLike,
    imag: ArrayLike,
    n: int | None = None,
    axis: int | None = -1,
    norm: Norm = None,
    *,
    out: OutParts = None,
) -> Parts:
    """Compute the real and imaginary parts of `jfft.fft(real + 1j * imag)`.

    This is the one-dimensional discrete Fourier transform. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        real: The real part of the signal. Differentiable.
        imag: The imaginary part, a real array or scalar that broadcasts with `real`.
            Differentiable.
        n: The length of the transform. The input is cropped or padded with zeros to it. None means
            the length of the axis.
        axis: The axis to transform. As in `jnp.fft`, None means all axes, or the last if `n` is
            given.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(n)` for "ortho", and
            `1 / n` for "forward".
        out: A tuple of two JAX arrays or two `jax.Ref`s with the results' shape and dtype, to write
            the real and imaginary parts into. In eager code arrays are consumed, so go on with the
            returned ones.

    Returns:
        A tuple `(real, imag)` of the spectrum's parts, each in the shape of the broadcast inputs
        with length `n` on `axis`. They have the wider precision of the two inputs, and at least
        float32. An integer array or a Python scalar takes the precision of the other input.

    Examples:
        >>> real, imag = jfft.planar.fft(jnp.array([1.0, 2.0, 3.0, 4.0]), 0.0)
        >>> imag
        Array([ 0.,  2.,  0., -2.], dtype=float32)
    """
    return run_on_parts(FFT.along(n, axis, norm), out, real=real, imag=imag)


@public
def fft2(
    real: ArrayLike,
    imag: ArrayLike,
    s: Integers | None = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    *,
    out: OutParts = None,
) -> Parts:
    """Compute the real and imaginary parts of `jfft.fft2(real + 1j * imag)`.

    This is the two-dimensional discrete Fourier transform. If a transformed axis is sharded in a
    way that the transform cannot use, the input is gathered, with a warning.

    Args:
        real: The real part of the signal. Differentiable.
        imag: The imaginary part, a real array or scalar that broadcasts with `real`.
            Differentiable.
        s: The length of the transform on each of `axes`. The input is cropped or padded with zeros
            to it. None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(N)` for "ortho", and
            `1 / N` for "forward". `N` is the product of the transform's lengths.
        out: A tuple of two JAX arrays or two `jax.Ref`s with the results' shape and dtype, to write
            the real and imaginary parts into. In eager code arrays are consumed, so go on with the
            returned ones.

    Returns:
        A tuple `(real, imag)` of the spectrum's parts, each in the shape of the broadcast inputs
        with the lengths `s` on `axes`. They have the wider precision of the two inputs, and at
        least float32. An integer array or a Python scalar takes the precision of the other input.

    Examples:
        >>> real, imag = jfft.planar.fft2(jnp.array([[1.0, 2.0], [3.0, 4.0]]), 0.0)
        >>> real.tolist()
        [[10.0, -2.0], [-4.0, 0.0]]
    """
    return run_on_parts(FFT.over(s, axes, norm), out, real=real, imag=imag)


@public
def fftn(
    real: ArrayLike,
    imag: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    out: OutParts = None,
) -> Parts:
    """Compute the real and imaginary parts of `jfft.fftn(real + 1j * imag)`.

    This is the N-dimensional discrete Fourier transform. If a transformed axis is sharded in a way
    that the transform cannot use, the input is gathered, with a warning.

    Args:
        real: The real part of the signal. Differentiable.
        imag: The imaginary part, a real array or scalar that broadcasts with `real`.
            Differentiable.
        s: The length of the transform on each of `axes`. The input is cropped or padded with zeros
            to it. None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform. None means the last `len(s)` axes, or all if `s` is None too.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(N)` for "ortho", and
            `1 / N` for "forward". `N` is the product of the transform's lengths.
        out: A tuple of two JAX arrays or two `jax.Ref`s with the results' shape and dtype, to write
            the real and imaginary parts into. In eager code arrays are consumed, so go on with the
            returned ones.

    Returns:
        A tuple `(real, imag)` of the spectrum's parts, each in the shape of the broadcast inputs
        with the lengths `s` on `axes`. They have the wider precision of the two inputs, and at
        least float32. An integer array or a Python scalar takes the precision of the other input.

    Examples:
        >>> real, imag = jfft.planar.fftn(jnp.ones((4, 4, 4)), 2.0)
        >>> real.shape, float(real[0, 0, 0]), float(imag[0, 0, 0])
        ((4, 4, 4), 64.0, 128.0)
    """
    return run_on_parts(FFT.over(s, axes, norm), out, real=real, imag=imag)


@public
def ifft(
    real: ArrayLike,
    imag: ArrayLike,
    n: int | None = None,
    axis: int | None = -1,
    norm: Norm = None,
    *,
    out: OutParts = None,
) -> Parts:
    """Compute the real and imaginary parts of `jfft.ifft(real + 1j * imag)`.

    This is the one-dimensional inverse discrete Fourier transform. If a transformed axis is sharded
    in a way that the transform cannot use, the input is gathered, with a warning.

    Args:
        real: The real part of a spectrum with the zero frequency first. Differentiable.
        imag: The imaginary part, a real array or scalar that broadcasts with `real`.
            Differentiable.
        n: The length of the transform. The input is cropped or padded with zeros to it. None means
            the length of the axis.
        axis: The axis to transform. As in `jnp.fft`, None means all axes, or the last if `n` is
            given.
        norm: The scale of the result: `1 / n` for "backward" or None, `1 / sqrt(n)` for "ortho",
            and 1 for "forward".
        out: A tuple of two JAX arrays or two `jax.Ref`s with the results' shape and dtype, to write
            the real and imaginary parts into. In eager code arrays are consumed, so go on with the
            returned ones.

    Returns:
        A tuple `(real, imag)` of the signal's parts, each in the shape of the broadcast inputs with
        length `n` on `axis`. They have the wider precision of the two inputs, and at least float32.
        An integer array or a Python scalar takes the precision of the other input.

    Examples:
        >>> real, imag = jfft.planar.ifft([10, -2, -2, -2], [0, 2, 0, -2])
        >>> real
        Array([1., 2., 3., 4.], dtype=float32)
    """
    return run_on_parts(IFFT.along(n, axis, norm), out, real=real, imag=imag)


@public
def ifft2(
    real: ArrayLike,
    imag: ArrayLike,
    s: Integers | None = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    *,
    out: OutParts = None,
) -> Parts:
    """Compute the real and imaginary parts of `jfft.ifft2(real + 1j * imag)`.

    This is the two-dimensional inverse discrete Fourier transform. If a transformed axis is sharded
    in a way that the transform cannot use, the input is gathered, with a warning.

    Args:
        real: The real part of a spectrum with the zero frequency first. Differentiable.
        imag: The imaginary part, a real array or scalar that broadcasts with `real`.
            Differentiable.
        s: The length of the transform on each of `axes`. The input is cropped or padded with zeros
            to it. None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform.
        norm: The scale of the result: `1 / N` for "backward" or None, `1 / sqrt(N)` for "ortho",
            and 1 for "forward". `N` is the product of the transform's lengths.
        out: A tuple of two JAX arrays or two `jax.Ref`s with the results' shape and dtype, to write
            the real and imaginary parts into. In eager code arrays are consumed, so go on with the
            returned ones.

    Returns:
        A tuple `(real, imag)` of the signal's parts, each in the shape of the broadcast inputs with
        the lengths `s` on `axes`. They have the wider precision of the two inputs, and at least
        float32. An integer array or a Python scalar takes the precision of the other input.

    Examples:
        >>> real, imag = jfft.planar.ifft2([[10, -2], [-4, 0]], 0.0)
        >>> real.tolist()
        [[1.0, 2.0], [3.0, 4.0]]
    """
    return run_on_parts(IFFT.over(s, axes, norm), out, real=real, imag=imag)


@public
def ifftn(
    real: ArrayLike,
    imag: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    out: OutParts = None,
) -> Parts:
    """Compute the real and imaginary parts of `jfft.ifftn(real + 1j * imag)`.

    This is the N-dimensional inverse discrete Fourier transform. If a transformed axis is sharded
    in a way that the transform cannot use, the input is gathered, with a warning.

    Args:
        real: The real part of a spectrum with the zero frequency first. Differentiable.
        imag: The imaginary part, a real array or scalar that broadcasts with `real`.
            Differentiable.
        s: The length of the transform on each of `axes`. The input is cropped or padded with zeros
            to it. None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform. None means the last `len(s)` axes, or all if `s` is None too.
        norm: The scale of the result: `1 / N` for "backward" or None, `1 / sqrt(N)` for "ortho",
            and 1 for "forward". `N` is the product of the transform's lengths.
        out: A tuple of two JAX arrays or two `jax.Ref`s with the results' shape and dtype, to write
            the real and imaginary parts into. In eager code arrays are consumed, so go on with the
            returned ones.

    Returns:
        A tuple `(real, imag)` of the signal's parts, each in the shape of the broadcast inputs with
        the lengths `s` on `axes`. They have the wider precision of the two inputs, and at least
        float32. An integer array or a Python scalar takes the precision of the other input.

    Examples:
        >>> spectrum = jfft.planar.fftn(jnp.ones((4, 4, 4)), 2.0)
        >>> real, imag = jfft.planar.ifftn(*spectrum)
        >>> float(real.mean()), float(imag.mean())
        (1.0, 2.0)
    """
    return run_on_parts(IFFT.over(s, axes, norm), out, real=real, imag=imag)

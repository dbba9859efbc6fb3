"""The Fourier transforms of `jfft.planar`."""

from __future__ import annotations

from typing import TypeAlias

import jax

from jfft._core.arguments import Integers
from jfft._core.arrays import ArrayLike, Out
from jfft._core.public import public
from jfft._ops.fft_options import Norm
from jfft._ops.fourier import FFT, IFFT, IRFFT, RFFT
from jfft.planar._parts import run_on_parts

_Parts: TypeAlias = tuple[jax.Array, jax.Array]
_OutParts: TypeAlias = _Parts | tuple[jax.Ref, jax.Ref] | None


@public
def fft(
    real: ArrayLike,
    imag: ArrayLike,
    n: int | None = None,
    axis: int | None = -1,
    norm: Norm = None,
    *,
    out: _OutParts = None,
) -> _Parts:
    """The real and imaginary parts of `jfft.fft(real + 1j * imag)`.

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
    out: _OutParts = None,
) -> _Parts:
    """The real and imaginary parts of `jfft.fft2(real + 1j * imag)`.

    Examples:
        >>> real, imag = jfft.planar.fft2(jnp.ones((8, 4, 4)), 0.0)
        >>> real.shape
        (8, 4, 4)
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
    out: _OutParts = None,
) -> _Parts:
    """The real and imaginary parts of `jfft.fftn(real + 1j * imag)`.

    Examples:
        >>> real, imag = jfft.planar.fftn(jnp.ones((4, 4, 4)), 0.0)
        >>> real.shape
        (4, 4, 4)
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
    out: _OutParts = None,
) -> _Parts:
    """The real and imaginary parts of `jfft.ifft(real + 1j * imag)`.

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
    out: _OutParts = None,
) -> _Parts:
    """The real and imaginary parts of `jfft.ifft2(real + 1j * imag)`.

    Examples:
        >>> real, imag = jfft.planar.ifft2(jnp.ones((8, 4, 4)), 0.0)
        >>> real.shape
        (8, 4, 4)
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
    out: _OutParts = None,
) -> _Parts:
    """The real and imaginary parts of `jfft.ifftn(real + 1j * imag)`.

    Examples:
        >>> real, imag = jfft.planar.ifftn(jnp.ones((4, 4, 4)), 0.0)
        >>> real.shape
        (4, 4, 4)
    """
    return run_on_parts(IFFT.over(s, axes, norm), out, real=real, imag=imag)


@public
def rfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int | None = -1,
    norm: Norm = None,
    *,
    out: _OutParts = None,
) -> _Parts:
    """The real and imaginary parts of `jfft.rfft(x)`.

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
    out: _OutParts = None,
) -> _Parts:
    """The real and imaginary parts of `jfft.rfft2(x)`.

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
    out: _OutParts = None,
) -> _Parts:
    """The real and imaginary parts of `jfft.rfftn(x)`.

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
    """`jfft.irfft(real + 1j * imag)`.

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
    """`jfft.irfft2(real + 1j * imag)`.

    Examples:
        >>> jfft.planar.irfft2(jnp.ones((8, 4, 4)), 0.0).shape
        (8, 4, 6)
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
    """`jfft.irfftn(real + 1j * imag)`.

    Examples:
        >>> jfft.planar.irfftn(jnp.ones((4, 4, 4)), 0.0).shape
        (4, 4, 6)
    """
    return run_on_parts(IRFFT.over(s, axes, norm), out, real=real, imag=imag)

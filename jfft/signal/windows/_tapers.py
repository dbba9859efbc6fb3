"""The windows without a parameter that are polynomials, or single lobes of a sine or a sinc."""

from __future__ import annotations

import jax

from jfft._core.public import public
from jfft.signal.windows._sampling import window


@public
def boxcar(M: int, sym: bool = True) -> jax.Array:
    """Make a rectangular window, as `scipy.signal.windows.boxcar`.

    Every sample is 1. Its highest side lobe is at -13 dB.

    Args:
        M: The number of samples. With 0 the window is empty.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,), in JAX's default float dtype.

    Examples:
        >>> jfft.signal.windows.boxcar(5)
        Array([1., 1., 1., 1., 1.], dtype=float32)
    """
    return window("boxcar", M, sym)


@public
def triang(M: int, sym: bool = True) -> jax.Array:
    """Make a triangular window, as `scipy.signal.windows.triang`.

    Unlike `bartlett`, it ends above zero. Its highest side lobe is at -27 dB.

    Args:
        M: The number of samples. With 0 the window is empty.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,), in JAX's default float dtype.

    Examples:
        >>> jfft.signal.windows.triang(5)
        Array([0.333..., 0.666..., 1. , 0.666..., 0.333...], dtype=float32)
    """
    return window("triang", M, sym)


@public
def bartlett(M: int, sym: bool = True) -> jax.Array:
    """Make a Bartlett window, as `scipy.signal.windows.bartlett`.

    It is a triangle that ends at zero. Its highest side lobe is at -27 dB.

    Args:
        M: The number of samples. With 0 the window is empty.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,), in JAX's default float dtype.

    Examples:
        >>> jfft.signal.windows.bartlett(5)
        Array([0. , 0.5, 1. , 0.5, 0. ], dtype=float32)
    """
    return window("bartlett", M, sym)


@public
def barthann(M: int, sym: bool = True) -> jax.Array:
    """Make a Bartlett-Hann window, as `scipy.signal.windows.barthann`.

    It is a weighted sum of a triangle and a raised cosine. Its highest side lobe is at -36 dB.

    Args:
        M: The number of samples. With 0 the window is empty.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,), in JAX's default float dtype.

    Examples:
        >>> jfft.signal.windows.barthann(5)
        Array([0. , 0.5, 1. , 0.5, 0. ], dtype=float32)
    """
    return window("barthann", M, sym)


@public
def parzen(M: int, sym: bool = True) -> jax.Array:
    """Make a Parzen window, as `scipy.signal.windows.parzen`.

    It is a cubic B-spline. Its highest side lobe is at -53 dB.

    Args:
        M: The number of samples. With 0 the window is empty.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,), in JAX's default float dtype.

    Examples:
        >>> jfft.signal.windows.parzen(5)
        Array([0.016, 0.424, 1. , 0.424, 0.016], dtype=float32)
    """
    return window("parzen", M, sym)


@public
def bohman(M: int, sym: bool = True) -> jax.Array:
    """Make a Bohman window, as `scipy.signal.windows.bohman`.

    It is half a period of a cosine, convolved with itself. Its highest side lobe is at -46 dB.

    Args:
        M: The number of samples. With 0 the window is empty.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,), in JAX's default float dtype.

    Examples:
        >>> jfft.signal.windows.bohman(5)
        Array([0. , 0.318..., 1. , 0.318..., 0. ], dtype=float32)
    """
    return window("bohman", M, sym)


@public
def cosine(M: int, sym: bool = True) -> jax.Array:
    """Make a sine window, as `scipy.signal.windows.cosine`.

    It is half a period of a sine, which is zero half a sample beyond each end. Its highest side
    lobe is at -23 dB.

    Args:
        M: The number of samples. With 0 the window is empty.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,), in JAX's default float dtype.

    Examples:
        >>> jfft.signal.windows.cosine(5)
        Array([0.309..., 0.809..., 1. , 0.809..., 0.309...], dtype=float32)
    """
    return window("cosine", M, sym)


@public
def lanczos(M: int, *, sym: bool = True) -> jax.Array:
    """Make a Lanczos window, as `scipy.signal.windows.lanczos`.

    It is the main lobe of a sinc. Its highest side lobe is at -26 dB.

    Args:
        M: The number of samples. With 0 the window is empty.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,), in JAX's default float dtype.

    Examples:
        >>> jfft.signal.windows.lanczos(7)[1:-1]
        Array([0.413..., 0.826..., 1. , 0.826..., 0.413...], dtype=float32)
    """
    return window("lanczos", M, sym)

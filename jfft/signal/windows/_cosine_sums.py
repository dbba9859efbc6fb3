"""The windows without a parameter that are sums of harmonic cosines."""

from __future__ import annotations

import jax

from jfft._core.public import public
from jfft.signal.windows._sampling import window


@public
def hann(M: int, sym: bool = True) -> jax.Array:
    """Make a Hann window, as `scipy.signal.windows.hann`.

    It is one period of a raised cosine, and ends at zero. Its highest side lobe is at -31 dB.

    Args:
        M: The number of samples. With 0 the window is empty.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,), in JAX's default float dtype.

    Examples:
        >>> jfft.signal.windows.hann(5)
        Array([0. , 0.5, 1. , 0.5, 0. ], dtype=float32)
    """
    return window("hann", M, sym)


@public
def hamming(M: int, sym: bool = True) -> jax.Array:
    """Make a Hamming window, as `scipy.signal.windows.hamming`.

    It is a raised cosine that ends at 0.08, which cancels the nearest side lobe. Its highest side
    lobe is at -43 dB.

    Args:
        M: The number of samples. With 0 the window is empty.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,), in JAX's default float dtype.

    Examples:
        >>> jfft.signal.windows.hamming(5)
        Array([0.08, 0.54, 1. , 0.54, 0.08], dtype=float32)
    """
    return window("hamming", M, sym)


@public
def blackman(M: int, sym: bool = True) -> jax.Array:
    """Make a Blackman window, as `scipy.signal.windows.blackman`.

    It is a sum of three cosines, and ends at zero. Its highest side lobe is at -58 dB.

    Args:
        M: The number of samples. With 0 the window is empty.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,), in JAX's default float dtype.

    Examples:
        >>> jfft.signal.windows.blackman(7)[1:-1]
        Array([0.13, 0.63, 1. , 0.63, 0.13], dtype=float32)
    """
    return window("blackman", M, sym)


@public
def blackmanharris(M: int, sym: bool = True) -> jax.Array:
    """Make a Blackman-Harris window, as `scipy.signal.windows.blackmanharris`.

    It is a sum of four cosines. Its highest side lobe is at -92 dB.

    Args:
        M: The number of samples. With 0 the window is empty.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,), in JAX's default float dtype.

    Examples:
        >>> jfft.signal.windows.blackmanharris(7)[1:-1]
        Array([0.055..., 0.520..., 1. , 0.520..., 0.055...], dtype=float32)
    """
    return window("blackmanharris", M, sym)


@public
def nuttall(M: int, sym: bool = True) -> jax.Array:
    """Make a Nuttall window, as `scipy.signal.windows.nuttall`.

    It is the sum of four cosines with the lowest side lobes. Its highest side lobe is at -98 dB.

    Args:
        M: The number of samples. With 0 the window is empty.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,), in JAX's default float dtype.

    Examples:
        >>> jfft.signal.windows.nuttall(7)[1:-1]
        Array([0.061..., 0.529..., 1. , 0.529..., 0.061...], dtype=float32)
    """
    return window("nuttall", M, sym)


@public
def flattop(M: int, sym: bool = True) -> jax.Array:
    """Make a flat-top window, as `scipy.signal.windows.flattop`.

    It is a sum of five cosines. Its main lobe is flat, so a tone between two bins keeps its
    amplitude.

    Args:
        M: The number of samples. With 0 the window is empty.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,), in JAX's default float dtype.

    Examples:
        >>> jfft.signal.windows.flattop(7)[1:-1]
        Array([-0.051..., 0.198..., 1. , 0.198..., -0.051...], dtype=float32)
    """
    return window("flattop", M, sym)

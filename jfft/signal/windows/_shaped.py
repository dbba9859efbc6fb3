"""The windows with a shape parameter, which may be traced and differentiated."""

from __future__ import annotations

import jax

from jfft._core.arrays import ArrayLike
from jfft._core.public import public
from jfft.signal.windows._sampling import window


@public
def kaiser(M: int, beta: ArrayLike, sym: bool = True) -> jax.Array:
    """Make a Kaiser window, as `scipy.signal.windows.kaiser`.

    It is made from the Bessel function I0, and comes close to the most energy that a main lobe can
    hold.

    Args:
        M: The number of samples. With 0 the window is empty.
        beta: The shape. 0 gives a rectangle, and larger values lower the side lobes and widen the
            main lobe. Differentiable.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,). It has JAX's default float dtype, or the precision of a traced
        parameter.

    Examples:
        >>> jfft.signal.windows.kaiser(5, 4.0)
        Array([0.088..., 0.633..., 1. , 0.633..., 0.088...], dtype=float32)
        >>> jax.grad(lambda beta: jfft.signal.windows.kaiser(64, beta).sum())(4.0) < 0
        Array(True, dtype=bool...)
    """
    return window("kaiser", M, sym, beta=beta)


@public
def kaiser_bessel_derived(M: int, beta: ArrayLike, *, sym: bool = True) -> jax.Array:
    """Make a KBD window, as `scipy.signal.windows.kaiser_bessel_derived`.

    The Kaiser-Bessel derived window is for the MDCT: its squares add up to 1 at an overlap of a
    half.

    Args:
        M: The number of samples, which must be even.
        beta: The shape of the Kaiser window whose running sum this is the root of. Differentiable.
        sym: Whether the window is symmetric. It must be True, since there is no periodic form.

    Returns:
        The window, of shape (M,). It has JAX's default float dtype, or the precision of a traced
        parameter.

    Examples:
        >>> jfft.signal.windows.kaiser_bessel_derived(6, 4.0)
        Array([0.220..., 0.707..., 0.975..., 0.975..., 0.707..., 0.220...], dtype=float32)
    """
    return window("kaiser_bessel_derived", M, sym, beta=beta)


@public
def gaussian(M: int, std: ArrayLike, sym: bool = True) -> jax.Array:
    """Make a Gaussian window, as `scipy.signal.windows.gaussian`.

    At `n` samples from the centre, it is `exp(-(n / std) ** 2 / 2)`.

    Args:
        M: The number of samples. With 0 the window is empty.
        std: The standard deviation, in samples. Differentiable.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,). It has JAX's default float dtype, or the precision of a traced
        parameter.

    Examples:
        >>> jfft.signal.windows.gaussian(5, 1.0)
        Array([0.135..., 0.606..., 1. , 0.606..., 0.135...], dtype=float32)
    """
    return window("gaussian", M, sym, std=std)


@public
def general_gaussian(M: int, p: ArrayLike, sig: ArrayLike, sym: bool = True) -> jax.Array:
    """Make a generalized Gaussian window, as `scipy.signal.windows.general_gaussian`.

    At `n` samples from the centre, it is `exp(-abs(n / sig) ** (2 * p) / 2)`.

    Args:
        M: The number of samples. With 0 the window is empty.
        p: The shape. 1 gives a Gaussian, and larger values a flatter top. Differentiable.
        sig: The width, in samples. Differentiable.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,). It has JAX's default float dtype, or the precision of a traced
        parameter.

    Examples:
        >>> jfft.signal.windows.general_gaussian(5, 2.0, 1.5)
        Array([0.205..., 0.905..., 1. , 0.905..., 0.205...], dtype=float32)
    """
    return window("general_gaussian", M, sym, p=p, sig=sig)


@public
def exponential(
    M: int, center: ArrayLike | None = None, tau: ArrayLike = 1.0, sym: bool = True
) -> jax.Array:
    """Make an exponential window, as `scipy.signal.windows.exponential`.

    Sample `n` is `exp(-abs(n - center) / tau)`.

    Args:
        M: The number of samples. With 0 the window is empty.
        center: The position of the peak, in samples, or None for the middle. Any other value needs
            `sym=False`. Differentiable.
        tau: The number of samples over which the window falls by a factor of e. Differentiable.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,). It has JAX's default float dtype, or the precision of a traced
        parameter.

    Examples:
        >>> jfft.signal.windows.exponential(4, 0, 2.0, sym=False)
        Array([1. , 0.606..., 0.367..., 0.223...], dtype=float32)
    """
    return window("exponential", M, sym, center=center, tau=tau)


@public
def tukey(M: int, alpha: ArrayLike = 0.5, sym: bool = True) -> jax.Array:
    """Make a Tukey window, as `scipy.signal.windows.tukey`.

    It has a flat top between two halves of a raised cosine.

    Args:
        M: The number of samples. With 0 the window is empty.
        alpha: The fraction of the window that is tapered. 0 or less gives a rectangle, and 1 or
            more a Hann window. Differentiable.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,). It has JAX's default float dtype, or the precision of a traced
        parameter.

    Examples:
        >>> jfft.signal.windows.tukey(7)
        Array([0. , 0.75, 1. , 1. , 1. , 0.75, 0. ], dtype=float32)
    """
    return window("tukey", M, sym, alpha=alpha)


@public
def general_cosine(M: int, a: ArrayLike, sym: bool = True) -> jax.Array:
    """Make a sum of cosines, as `scipy.signal.windows.general_cosine`.

    It is the sum of `a[k] * cos(k * x)`, where `x` runs from -pi to pi.

    Args:
        M: The number of samples. With 0 the window is empty.
        a: The weight of each harmonic, from the constant term on. Differentiable.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,). It has JAX's default float dtype, or the precision of a traced
        parameter.

    Examples:
        >>> jfft.signal.windows.general_cosine(5, [0.6, 0.4])
        Array([0.2, 0.6, 1. , 0.6, 0.2], dtype=float32)
    """
    return window("general_cosine", M, sym, a=a)


@public
def general_hamming(M: int, alpha: ArrayLike, sym: bool = True) -> jax.Array:
    """Make a raised cosine, as `scipy.signal.windows.general_hamming`.

    It is `alpha + (1 - alpha) * cos(x)`, where `x` runs from -pi to pi.

    Args:
        M: The number of samples. With 0 the window is empty.
        alpha: The constant term. 0.5 gives a Hann window, and 0.54 a Hamming window.
            Differentiable.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,). It has JAX's default float dtype, or the precision of a traced
        parameter.

    Examples:
        >>> jfft.signal.windows.general_hamming(5, 0.75)
        Array([0.5 , 0.75, 1. , 0.75, 0.5 ], dtype=float32)
    """
    return window("general_hamming", M, sym, alpha=alpha)


@public
def chebwin(M: int, at: ArrayLike, sym: bool = True) -> jax.Array:
    """Make a Dolph-Chebyshev window, as `scipy.signal.windows.chebwin`.

    All of its side lobes have one height, and no window with that height has a narrower main lobe.
    Its largest sample is 1.

    Args:
        M: The number of samples. With 0 the window is empty.
        at: How far the side lobes lie below the main lobe, in decibels. A concrete value below 45
            gets SciPy's warning that the window does not suit spectral analysis. Differentiable.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,). It has JAX's default float dtype, or the precision of a traced
        parameter.

    Examples:
        >>> jfft.signal.windows.chebwin(5, 60.0)
        Array([0.187..., 0.686..., 1. , 0.686..., 0.187...], dtype=float32)
    """
    return window("chebwin", M, sym, at=at)


@public
def taylor(
    M: int, nbar: int = 4, sll: ArrayLike = 30, norm: bool = True, sym: bool = True
) -> jax.Array:
    """Make a Taylor window, as `scipy.signal.windows.taylor`.

    Its nearest side lobes have almost one height, and the others fall off. Radar and antenna arrays
    use it.

    Args:
        M: The number of samples. With 0 the window is empty.
        nbar: The number of the first zero of the spectrum that stays where a rectangle has it. The
            side lobes before it are level.
        sll: How far those side lobes lie below the main lobe, in decibels. Differentiable.
        norm: Whether to scale the window to 1 at its centre, instead of to a constant term of 1.
        sym: Whether to make a symmetric window, for filter design, instead of a periodic one, for
            spectral analysis.

    Returns:
        The window, of shape (M,). It has JAX's default float dtype, or the precision of a traced
        parameter.

    Examples:
        >>> jfft.signal.windows.taylor(5)
        Array([0.332..., 0.772..., 1. , 0.772..., 0.332...], dtype=float32)
    """
    return window("taylor", M, sym, nbar=nbar, sll=sll, norm=norm)

"""Several levels of the discrete wavelet transform, in one, two or any number of dimensions."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from typing import Any

import jax

from jfft._core.arguments import Integers, int_if_whole, static_int
from jfft._core.arrays import ArrayLike
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft.wavelets._banks import Mode, Wavelet, filter_bank
from jfft.wavelets._coefficients import image_bands, image_details, listed_levels, two_axes
from jfft.wavelets._decimated import decompose, most_levels, reconstruct


@public
def dwt_max_level(data_len: int, filter_len: int | Wavelet) -> int:
    """Find the last level with a coefficient that no boundary affects, as `pywt.dwt_max_level`.

    Args:
        data_len: The number of samples.
        filter_len: The number of taps, or a wavelet.

    Returns:
        The level, which is 0 for a signal that is too short.

    Examples:
        >>> jfft.wavelets.dwt_max_level(1000, "sym5")
        6
    """
    samples = static_int("data_len", data_len)
    if isinstance(filter_len, Real):
        taps = static_int("filter_len", int_if_whole(filter_len))
    else:
        taps = filter_bank("filter_len", filter_len).length
    if samples < 0 or taps < 2:
        raise value_error(
            f"data_len is {samples} and filter_len is {taps}. Pass at least 0 samples and 2 taps."
        )
    return most_levels(samples, taps)


@public
def wavedec(
    data: ArrayLike,
    wavelet: Wavelet,
    mode: Mode = "symmetric",
    level: int | None = None,
    axis: int = -1,
) -> list[jax.Array]:
    """Decompose a signal into details at several scales, as `pywt.wavedec`.

    Args:
        data: A real or complex array. Differentiable.
        wavelet: A name from `pywt.wavelist`, a `pywt.Wavelet`, or the four filters
            `(dec_lo, dec_hi, rec_lo, rec_hi)`, which are differentiable.
        mode: How the signal continues past its ends: "zero", "constant", "symmetric", "reflect",
            "periodic", "smooth", "antisymmetric" or "antireflect". "periodization" is periodic too,
            and gives the fewest coefficients.
        level: The number of levels. None means `dwt_max_level`, and more than that gives a warning.
        axis: The axis to transform.

    Returns:
        A list of the last approximation, and then each level's details from the coarsest on.

    Examples:
        >>> [len(band) for band in jfft.wavelets.wavedec(jnp.ones(16), "haar", level=3)]
        [2, 2, 4, 8]
    """
    low, levels = decompose(data, wavelet, mode, level, static_int("axis", axis))
    return [low, *(bands["d"] for bands in levels)]


@public
def waverec(
    coeffs: Sequence[ArrayLike | None], wavelet: Wavelet, mode: Mode = "symmetric", axis: int = -1
) -> jax.Array:
    """Reconstruct a signal from its details at several scales, as `pywt.waverec`.

    Args:
        coeffs: A list such as `wavedec` gives. None stands for zeros. Differentiable.
        wavelet: The wavelet of the forward transform, in any form that it takes. Filters that are
            given as arrays are differentiable.
        mode: The mode of the forward transform.
        axis: The axis that was transformed.

    Returns:
        The signal. A transformed axis whose length was odd comes back one longer.

    Examples:
        >>> low, coarse, fine = jfft.wavelets.wavedec([1, 3, 5, 9], "haar")
        >>> jfft.wavelets.waverec([low, coarse, None], "haar").round()
        Array([2., 2., 7., 7.], dtype=float32)
    """
    low, *levels = listed_levels(coeffs)
    return reconstruct(low, [{"d": d} for d in levels], wavelet, mode, static_int("axis", axis))


@public
def wavedec2(
    data: ArrayLike,
    wavelet: Wavelet | Sequence[Wavelet],
    mode: Mode | Sequence[Mode] = "symmetric",
    level: int | None = None,
    axes: Sequence[int] = (-2, -1),
) -> list[Any]:
    """Decompose an image into details at several scales, as `pywt.wavedec2`.

    Args:
        data: A real or complex array. Differentiable.
        wavelet: A name from `pywt.wavelist`, a `pywt.Wavelet`, or the four filters
            `(dec_lo, dec_hi, rec_lo, rec_hi)`, which are differentiable. A sequence may give
            one wavelet for each axis.
        mode: How the signal continues past its ends: "zero", "constant", "symmetric", "reflect",
            "periodic", "smooth", "antisymmetric" or "antireflect". "periodization" is periodic too,
            and gives the fewest coefficients. A sequence may give one mode for each axis.
        level: The number of levels. None means `dwt_max_level`, and more than that gives a warning.
        axes: The two axes to transform.

    Returns:
        A list of the last approximation, and then a tuple `(horizontal, vertical, diagonal)` for
        each level from the coarsest on.

    Examples:
        >>> low, coarse, fine = jfft.wavelets.wavedec2(jnp.ones((8, 4)), "haar")
        >>> low.shape, coarse[0].shape, fine[0].shape
        ((2, 1), (2, 1), (4, 2))
    """
    low, levels = decompose(data, wavelet, mode, level, two_axes(axes))
    return [low, *map(image_details, levels)]


@public
def waverec2(
    coeffs: Sequence[Any],
    wavelet: Wavelet | Sequence[Wavelet],
    mode: Mode | Sequence[Mode] = "symmetric",
    axes: Sequence[int] = (-2, -1),
) -> jax.Array:
    """Reconstruct an image from its details at several scales, as `pywt.waverec2`.

    Args:
        coeffs: A list such as `wavedec2` gives. None stands for a band of zeros. Differentiable.
        wavelet: The wavelet of the forward transform, in any form that it takes. Filters that are
            given as arrays are differentiable.
        mode: The mode of the forward transform.
        axes: The two axes that were transformed.

    Returns:
        The image. A transformed axis whose length was odd comes back one longer.

    Examples:
        >>> coeffs = jfft.wavelets.wavedec2(jnp.ones((20, 31)), "db2")
        >>> jfft.wavelets.waverec2(coeffs, "db2").shape
        (20, 32)
    """
    low, *levels = listed_levels(coeffs)
    return reconstruct(low, list(map(image_bands, levels)), wavelet, mode, two_axes(axes))


@public
def wavedecn(
    data: ArrayLike,
    wavelet: Wavelet | Sequence[Wavelet],
    mode: Mode | Sequence[Mode] = "symmetric",
    level: int | None = None,
    axes: Integers | None = None,
) -> list[Any]:
    """Decompose an array into details at several scales along any axes, as `pywt.wavedecn`.

    Args:
        data: A real or complex array. Differentiable.
        wavelet: A name from `pywt.wavelist`, a `pywt.Wavelet`, or the four filters
            `(dec_lo, dec_hi, rec_lo, rec_hi)`, which are differentiable. A sequence may give
            one wavelet for each axis.
        mode: How the signal continues past its ends: "zero", "constant", "symmetric", "reflect",
            "periodic", "smooth", "antisymmetric" or "antireflect". "periodization" is periodic too,
            and gives the fewest coefficients. A sequence may give one mode for each axis.
        level: The number of levels. None means `dwt_max_level`, and more than that gives a warning.
        axes: The axes to transform. None means all of them.

    Returns:
        A list of the last approximation, and then a dictionary of details for each level from the
        coarsest on. A key has a letter for each axis: "a" if it was smoothed, and "d" if not.

    Examples:
        >>> low, details = jfft.wavelets.wavedecn(jnp.ones((2, 4, 6)), "haar")
        >>> len(details), details["aad"].shape
        (7, (1, 2, 3))
    """
    low, levels = decompose(data, wavelet, mode, level, axes)
    return [low, *levels]


@public
def waverecn(
    coeffs: Sequence[Any],
    wavelet: Wavelet | Sequence[Wavelet],
    mode: Mode | Sequence[Mode] = "symmetric",
    axes: Integers | None = None,
) -> jax.Array:
    """Reconstruct an array from its details at several scales, as `pywt.waverecn`.

    Args:
        coeffs: A list such as `wavedecn` gives. A band that is left out, or is None, stands for
            zeros. Differentiable.
        wavelet: The wavelet of the forward transform, in any form that it takes. Filters that are
            given as arrays are differentiable.
        mode: The mode of the forward transform.
        axes: The axes that were transformed. None means all of them.

    Returns:
        The array. A transformed axis whose length was odd comes back one longer.

    Examples:
        >>> coeffs = jfft.wavelets.wavedecn(jnp.ones((4, 4, 8)), "haar")
        >>> bool(jnp.allclose(jfft.wavelets.waverecn(coeffs, "haar"), 1))
        True
    """
    low, *levels = listed_levels(coeffs)
    return reconstruct(low, levels, wavelet, mode, axes)

"""One level of the discrete wavelet transform, in one, two or any number of dimensions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import jax

from jfft._core.arguments import Integers, static_int
from jfft._core.arrays import ArrayLike
from jfft._core.public import public
from jfft.wavelets._banks import Mode, Wavelet
from jfft.wavelets._coefficients import (
    Details2,
    approximation_and_details,
    checked_bands,
    image_bands,
    image_details,
    two_axes,
)
from jfft.wavelets._decimated import decompose, reconstruct
from jfft.wavelets._levels import Bands


@public
def dwt(
    data: ArrayLike, wavelet: Wavelet, mode: Mode = "symmetric", axis: int = -1
) -> tuple[jax.Array, jax.Array]:
    """Split a signal into an approximation and its details, as `pywt.dwt`.

    Args:
        data: A real or complex array. Differentiable.
        wavelet: A name from `pywt.wavelist`, a `pywt.Wavelet`, or the four filters
            `(dec_lo, dec_hi, rec_lo, rec_hi)`, which are differentiable.
        mode: How the signal continues past its ends: "zero", "constant", "symmetric", "reflect",
            "periodic", "smooth", "antisymmetric" or "antireflect". "periodization" is periodic too,
            and gives the fewest coefficients.
        axis: The axis to transform.

    Returns:
        The approximation and the details. With n samples and k taps, a transformed axis has
        `(n + k - 1) // 2` coefficients, or `(n + 1) // 2` in the mode "periodization".

    Examples:
        >>> low, high = jfft.wavelets.dwt([1, 3, 5, 9], "haar")
        >>> (low / 2**0.5).round(), (high / 2**0.5).round()
        (Array([2., 7.], dtype=float32), Array([-1., -2.], dtype=float32))
    """
    low, (bands,) = decompose(data, wavelet, mode, 1, static_int("axis", axis), is_multilevel=False)
    return low, bands["d"]


@public
def idwt(
    cA: ArrayLike | None,
    cD: ArrayLike | None,
    wavelet: Wavelet,
    mode: Mode = "symmetric",
    axis: int = -1,
) -> jax.Array:
    """Join an approximation and its details, as `pywt.idwt`.

    Args:
        cA: The approximation, or None for zeros. Differentiable.
        cD: The details, or None for zeros. Differentiable.
        wavelet: The wavelet of the forward transform, in any form that it takes. Filters that are
            given as arrays are differentiable.
        mode: The mode of the forward transform.
        axis: The axis that was transformed.

    Returns:
        The signal. A transformed axis whose length was odd comes back one longer.

    Examples:
        >>> jfft.wavelets.idwt(*jfft.wavelets.dwt([1, 3, 5], "db2"), "db2").round()
        Array([1., 3., 5., 5.], dtype=float32)
    """
    return reconstruct(
        cA, [{"d": cD}], wavelet, mode, static_int("axis", axis), is_multilevel=False
    )


@public
def dwt2(
    data: ArrayLike,
    wavelet: Wavelet | Sequence[Wavelet],
    mode: Mode | Sequence[Mode] = "symmetric",
    axes: Sequence[int] = (-2, -1),
) -> tuple[jax.Array, Details2]:
    """Split an image into an approximation and three kinds of detail, as `pywt.dwt2`.

    Args:
        data: A real or complex array. Differentiable.
        wavelet: A name from `pywt.wavelist`, a `pywt.Wavelet`, or the four filters
            `(dec_lo, dec_hi, rec_lo, rec_hi)`, which are differentiable. A sequence may give
            one wavelet for each axis.
        mode: How the signal continues past its ends: "zero", "constant", "symmetric", "reflect",
            "periodic", "smooth", "antisymmetric" or "antireflect". "periodization" is periodic too,
            and gives the fewest coefficients. A sequence may give one mode for each axis.
        axes: The two axes to transform.

    Returns:
        `(approximation, (horizontal, vertical, diagonal))`.
        With n samples and k taps, a transformed axis has
        `(n + k - 1) // 2` coefficients, or `(n + 1) // 2` in the mode "periodization".

    Examples:
        >>> low, (horizontal, vertical, _) = jfft.wavelets.dwt2([[1, 1], [0, 0]], "haar")
        >>> round(horizontal.item()), round(vertical.item())
        (1, 0)
    """
    low, (bands,) = decompose(data, wavelet, mode, 1, two_axes(axes), is_multilevel=False)
    return low, image_details(bands)


@public
def idwt2(
    coeffs: Sequence[Any],
    wavelet: Wavelet | Sequence[Wavelet],
    mode: Mode | Sequence[Mode] = "symmetric",
    axes: Sequence[int] = (-2, -1),
) -> jax.Array:
    """Join the four bands of an image, as `pywt.idwt2`.

    Args:
        coeffs: `(approximation, (horizontal, vertical, diagonal))`. None stands for a band of
            zeros. Differentiable.
        wavelet: The wavelet of the forward transform, in any form that it takes. Filters that are
            given as arrays are differentiable.
        mode: The mode of the forward transform.
        axes: The two axes that were transformed.

    Returns:
        The image. A transformed axis whose length was odd comes back one longer.

    Examples:
        >>> jfft.wavelets.idwt2(([[2]], (None, None, None)), "haar").round()
        Array([[1., 1.],
               [1., 1.]], dtype=float32)
    """
    low, details = approximation_and_details(coeffs)
    return reconstruct(
        low, [image_bands(details)], wavelet, mode, two_axes(axes), is_multilevel=False
    )


@public
def dwtn(
    data: ArrayLike,
    wavelet: Wavelet | Sequence[Wavelet],
    mode: Mode | Sequence[Mode] = "symmetric",
    axes: Integers | None = None,
) -> Bands:
    """Split an array into its bands along any axes, as `pywt.dwtn`.

    Args:
        data: A real or complex array. Differentiable.
        wavelet: A name from `pywt.wavelist`, a `pywt.Wavelet`, or the four filters
            `(dec_lo, dec_hi, rec_lo, rec_hi)`, which are differentiable. A sequence may give
            one wavelet for each axis.
        mode: How the signal continues past its ends: "zero", "constant", "symmetric", "reflect",
            "periodic", "smooth", "antisymmetric" or "antireflect". "periodization" is periodic too,
            and gives the fewest coefficients. A sequence may give one mode for each axis.
        axes: The axes to transform. None means all of them.

    Returns:
        A dictionary of the bands, whose keys have a letter for each axis: "a" for the
        approximation, and "d" for the details. With n samples and k taps, a transformed axis
        has `(n + k - 1) // 2` coefficients, or `(n + 1) // 2` in the mode "periodization".

    Examples:
        >>> bands = jfft.wavelets.dwtn(jnp.ones((4, 6)), "haar")
        >>> list(bands), bands["ad"].shape
        (['aa', 'ad', 'da', 'dd'], (2, 3))
    """
    low, (bands,) = decompose(data, wavelet, mode, 1, axes, is_multilevel=False)
    return {"a" * len(min(bands)): low, **bands}


@public
def idwtn(
    coeffs: Mapping[str, ArrayLike | None],
    wavelet: Wavelet | Sequence[Wavelet],
    mode: Mode | Sequence[Mode] = "symmetric",
    axes: Integers | None = None,
) -> jax.Array:
    """Join the bands of an array, as `pywt.idwtn`.

    Args:
        coeffs: A dictionary such as `dwtn` gives. A band that is left out, or is None, stands for
            zeros. Differentiable.
        wavelet: The wavelet of the forward transform, in any form that it takes. Filters that are
            given as arrays are differentiable.
        mode: The mode of the forward transform.
        axes: The axes that were transformed. None means the first ones, as many as a key has
            letters.

    Returns:
        The array. A transformed axis whose length was odd comes back one longer.

    Examples:
        >>> jfft.wavelets.idwtn({"da": [[2]]}, "haar").round()
        Array([[ 1.,  1.],
               [-1., -1.]], dtype=float32)
    """
    bands = checked_bands(coeffs)
    axes = range(len(min(bands, default=""))) if axes is None else axes
    return reconstruct(None, [bands], wavelet, mode, axes, is_multilevel=False)

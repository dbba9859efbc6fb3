"""The stationary wavelet transform, which keeps every sample at every level.

Level j spreads its taps 2^j samples apart. With the axis cut into rows of that many samples, they
are neighbours again, so no zeros are put between them. The signal is periodic.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax import lax

from jfft._core.arguments import static_flag, static_int, static_ints
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.axes import length_along, resolve_axes
from jfft._core.errors import value_error, warn
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._primitives.filter_bank.pair import analyse, synthesise
from jfft._primitives.filter_bank.shape import Bank
from jfft.wavelets._banks import FilterBank, Wavelet, filter_banks
from jfft.wavelets._coefficients import (
    approximation_and_details,
    checked_bands,
    common_shape,
    image_bands,
    image_details,
    listed_levels,
    two_axes,
)
from jfft.wavelets._levels import Bands, merge, split, to_common_floats


@public
def swt(
    data: ArrayLike,
    wavelet: Wavelet,
    level: int | None = None,
    start_level: int = 0,
    axis: int = -1,
    trim_approx: bool = False,
    norm: bool = False,
) -> list[Any]:
    """Decompose a signal with no decimation, so that a shift only shifts it, as `pywt.swt`.

    Args:
        data: A real or complex array, whose length is a multiple of `2 ** (start_level + level)`.
            Differentiable.
        wavelet: A name from `pywt.wavelist`, a `pywt.Wavelet`, or the four filters
            `(dec_lo, dec_hi, rec_lo, rec_hi)`, which are differentiable.
        level: The number of levels. None means as many as the length allows.
        start_level: The number of levels to skip, which spreads the taps of the first one.
        axis: The axis to transform.
        trim_approx: Whether to return only the last approximation.
        norm: Whether to scale the filters so that an orthogonal wavelet keeps the signal's energy,
            with `trim_approx`.

    Returns:
        A list with `(approximation, details)` for each level from the coarsest on. With
        `trim_approx`, it has the last approximation and then the details. All have `data`'s shape.

    Examples:
        >>> low, high = jfft.wavelets.swt([1, 3, 5, 9], "haar", 1, trim_approx=True, norm=True)
        >>> low.round(), high.round()
        (Array([2., 4., 7., 5.], dtype=float32), Array([-1., -1., -2.,  4.], dtype=float32))
    """
    axes = static_int("axis", axis)
    lows, levels = _forward(data, wavelet, level, start_level, axes, trim_approx, norm)
    details = [bands["d"] for bands in levels]
    return [*lows, *details] if trim_approx else list(zip(lows, details, strict=True))


@public
def iswt(coeffs: Sequence[Any], wavelet: Wavelet, norm: bool = False, axis: int = -1) -> jax.Array:
    """Invert the stationary wavelet transform, as `pywt.iswt`.

    Args:
        coeffs: A list such as `swt` gives with `start_level=0`, in either form. Of the
            approximations, only the coarsest is read. Differentiable.
        wavelet: The wavelet of the forward transform, in any form that it takes. Filters that are
            given as arrays are differentiable.
        norm: The `norm` of the forward transform.
        axis: The axis that was transformed.

    Returns:
        The signal, with the shape of each band.

    Examples:
        >>> jfft.wavelets.iswt(jfft.wavelets.swt([1, 3, 5, 9], "db2"), "db2").round()
        Array([1., 3., 5., 9.], dtype=float32)
    """
    low, details = _trimmed(coeffs)
    return _inverse(low, [{"d": d} for d in details], wavelet, norm, static_int("axis", axis))


@public
def swt2(
    data: ArrayLike,
    wavelet: Wavelet | Sequence[Wavelet],
    level: int | None,
    start_level: int = 0,
    axes: Sequence[int] = (-2, -1),
    trim_approx: bool = False,
    norm: bool = False,
) -> list[Any]:
    """Decompose an image with no decimation, so that a shift only shifts it, as `pywt.swt2`.

    Args:
        data: A real or complex array, whose lengths are multiples of `2 ** (start_level + level)`.
            Differentiable.
        wavelet: A name from `pywt.wavelist`, a `pywt.Wavelet`, or the four filters
            `(dec_lo, dec_hi, rec_lo, rec_hi)`, which are differentiable. A sequence may give
            one wavelet for each axis.
        level: The number of levels. None means as many as the lengths allow.
        start_level: The number of levels to skip, which spreads the taps of the first one.
        axes: The two axes to transform.
        trim_approx: Whether to return only the last approximation.
        norm: Whether to scale the filters so that an orthogonal wavelet keeps the signal's energy,
            with `trim_approx`.

    Returns:
        A list with `(approximation, (horizontal, vertical, diagonal))` for each level from the
        coarsest on. With `trim_approx`, it has the last approximation and then the tuples of
        details. All have `data`'s shape.

    Examples:
        >>> [(low, details)] = jfft.wavelets.swt2(jnp.ones((4, 6)), "haar", 1)
        >>> low.shape, len(details)
        ((4, 6), 3)
    """
    lows, levels = _forward(data, wavelet, level, start_level, two_axes(axes), trim_approx, norm)
    details = list(map(image_details, levels))
    return [*lows, *details] if trim_approx else list(zip(lows, details, strict=True))


@public
def iswt2(
    coeffs: Sequence[Any],
    wavelet: Wavelet | Sequence[Wavelet],
    norm: bool = False,
    axes: Sequence[int] = (-2, -1),
) -> jax.Array:
    """Invert the stationary wavelet transform of an image, as `pywt.iswt2`.

    Args:
        coeffs: A list such as `swt2` gives with `start_level=0`, in either form. Of the
            approximations, only the coarsest is read. Differentiable.
        wavelet: The wavelet of the forward transform, in any form that it takes. Filters that are
            given as arrays are differentiable.
        norm: The `norm` of the forward transform.
        axes: The two axes that were transformed.

    Returns:
        The image, with the shape of each band.

    Examples:
        >>> coeffs = jfft.wavelets.swt2(jnp.eye(4), "db2", 2)
        >>> bool(jnp.allclose(jfft.wavelets.iswt2(coeffs, "db2"), jnp.eye(4), atol=1e-6))
        True
    """
    low, details = _trimmed(coeffs)
    return _inverse(low, list(map(image_bands, details)), wavelet, norm, two_axes(axes))


def _forward(
    data: Any, wavelet: Any, level: Any, start_level: Any, axes: Any, trim_approx: Any, norm: Any
) -> tuple[list[jax.Array], list[Bands]]:
    x, norm = as_signal("data", data), static_flag("norm", norm)
    axes = resolve_axes(static_ints("axes", axes), shape_of(x))
    banks = filter_banks(wavelet, len(axes))
    if norm and any(bank.is_orthogonal is False for bank in banks):
        warn("norm is True, but the wavelet is not orthogonal, so the energy is not kept.")
    lengths = [length_along("data", x, axis) for axis in axes]
    first = static_int("start_level", start_level)
    count = max(_most_levels(lengths) - first, 1) if level is None else static_int("level", level)
    if first < 0 or count < 1:
        raise value_error(
            f"level is {count} and start_level is {first}. Pass level >= 1 and start_level >= 0."
        )
    _check_lengths("data", lengths, first + count)
    return run(
        _decompose,
        *(x, banks),
        axes=axes,
        levels=range(first, first + count),
        gain=0.5**0.5 if norm else 1.0,
        is_trimmed=static_flag("trim_approx", trim_approx),
    )


def _trimmed(coeffs: Any) -> tuple[Any, Sequence[Any]]:
    """Return the coarsest approximation and the details, from either form of the coefficients."""
    first, *others = listed_levels(coeffs)
    if not isinstance(first, list | tuple) or len(first) != 2 or np.isscalar(first[0]):
        return first, others
    return first[0], [approximation_and_details(level)[1] for level in coeffs]


def _inverse(low: Any, details: list[Any], wavelet: Any, norm: Any, axes: Any) -> jax.Array:
    low = as_signal("coeffs", low)
    axes = resolve_axes(static_ints("axes", axes), shape_of(low))
    levels = [checked_bands(bands) for bands in details]
    _check_lengths("coeffs", [length_along("coeffs", low, axis) for axis in axes], len(levels))
    banks = filter_banks(wavelet, len(axes))
    # The even and the odd coefficients each give the signal, so the transpose gives it twice.
    gain = 0.5**0.5 if static_flag("norm", norm) else 0.5
    return run(_reconstruct, low, levels, banks, axes=axes, gain=gain)


def _most_levels(lengths: Sequence[int]) -> int:
    return min((n & -n).bit_length() - 1 for n in lengths)


def _check_lengths(name: str, lengths: Sequence[int], levels: int) -> None:
    if levels > _most_levels(lengths):
        raise value_error(
            f"{name} has the lengths {lengths} on the transformed axes, and level {levels} needs "
            f"multiples of 2**{levels}. Pad the signal, or take fewer levels."
        )


def _decompose(
    x: jax.Array,
    banks: list[FilterBank],
    *,
    axes: tuple[int, ...],
    levels: range,
    gain: float,
    is_trimmed: bool,
) -> Any:
    x = to_common_floats("data", x, axes)
    taps = [gain * bank.decomposition(x) for bank in banks]
    lows: list[jax.Array] = []
    details: list[Bands] = []
    for level in levels:
        along = zip(taps, axes, strict=True)
        bands = split(x, [functools.partial(_halves, *each, 2**level) for each in along])
        x = bands.pop("a" * len(axes))
        lows, details = [x, *lows], [bands, *details]
    return [x] if is_trimmed else lows, details


def _reconstruct(
    x: jax.Array,
    levels: list[Bands],
    banks: list[FilterBank],
    *,
    axes: tuple[int, ...],
    gain: float,
) -> jax.Array:
    x, levels = to_common_floats("coeffs", (x, levels), axes)
    taps = [gain * bank.reconstruction(x) for bank in banks]
    for level, details in zip(reversed(range(len(levels))), levels, strict=True):
        bands, along = {"a" * len(axes): x, **details}, zip(taps, axes, strict=True)
        common_shape(bands)
        x = merge(bands, [functools.partial(_whole, *each, 2**level) for each in along])
    return x


def _halves(taps: jax.Array, axis: int, gap: int, x: jax.Array) -> list[jax.Array]:
    rows = _in_rows(x, axis, gap)
    return [lax.collapse(y, axis, axis + 2) for y in analyse(taps, rows, _bank(taps, rows, axis))]


def _whole(taps: jax.Array, axis: int, gap: int, halves: dict[int, jax.Array]) -> jax.Array:
    rows = {half: _in_rows(band, axis, gap) for half, band in halves.items()}
    x = synthesise(taps, rows, _bank(taps, rows[min(rows)], axis))
    return lax.collapse(x, axis, axis + 2)


def _in_rows(x: jax.Array, axis: int, gap: int) -> jax.Array:
    return x.reshape(*x.shape[:axis], x.shape[axis] // gap, gap, *x.shape[axis + 1 :])


def _bank(taps: jax.Array, rows: jax.Array, axis: int) -> Bank:
    n, count = rows.shape[axis], taps.shape[1]
    return Bank(axis - rows.ndim, n, n, count, 1, count // 2 - 1, "periodic")

"""Checks the lists, tuples and dictionaries in which PyWavelets holds coefficients."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import jax
import numpy as np

from jfft._core.arrays import as_signal, shape_of
from jfft._core.errors import type_error, value_error
from jfft.wavelets._levels import Bands

Details2: TypeAlias = tuple[jax.Array, jax.Array, jax.Array]

# The keys of the horizontal, the vertical and the diagonal details of an image.
_IMAGE_KEYS = ("da", "ad", "dd")


def checked_bands(bands: Any, rank: int | None = None) -> Bands:
    """Check a dictionary of bands, whose keys have `rank` letters, and drop those that are None."""
    if not isinstance(bands, dict):
        raise type_error(f"coeffs has a {type(bands).__name__} as a level. Pass a dictionary.")
    for key in bands:
        rank = rank or len(str(key))
        if not isinstance(key, str) or len(key) != rank or set(key) - {"a", "d"}:
            raise value_error(
                f'coeffs has the key {key!r}. Pass keys of length {rank}, with an "a" or a "d" for '
                f"each transformed axis, and the axes of the forward transform."
            )
    return {key: as_signal("coeffs", band) for key, band in bands.items() if band is not None}


def common_shape(bands: Bands) -> tuple[int, ...]:
    """Return the shape of a level's bands, after checking that they all have it."""
    shapes = {key: shape_of(band) for key, band in bands.items()}
    if not shapes:
        raise value_error("every band of a level is None. Pass at least one array.")
    if len(set(shapes.values())) > 1:
        raise value_error(
            f"the bands of one level have the shapes {list(shapes.values())}. Pass bands of one "
            f"shape, with the wavelet, mode and axes that made them."
        )
    return shapes.popitem()[1]


def image_details(bands: Bands) -> Details2:
    horizontal, vertical, diagonal = (bands[key] for key in _IMAGE_KEYS)
    return horizontal, vertical, diagonal


def image_bands(details: Any) -> dict[str, Any]:
    """Undo `image_details`."""
    if not isinstance(details, list | tuple) or len(details) != len(_IMAGE_KEYS):
        raise value_error(
            "coeffs has details that are not three arrays. Pass a tuple of the horizontal, the "
            "vertical and the diagonal ones for each level."
        )
    return dict(zip(_IMAGE_KEYS, details, strict=True))


def approximation_and_details(level: Any) -> tuple[Any, Any]:
    if not isinstance(level, list | tuple) or len(level) != 2:
        raise value_error("coeffs has a level that is not a pair. Pass (approximation, details).")
    return level[0], level[1]


def listed_levels(coeffs: Any) -> Sequence[Any]:
    if not isinstance(coeffs, list | tuple) or not coeffs:
        raise value_error("coeffs is not a list of levels. Pass what the forward transform gave.")
    return coeffs


def two_axes(axes: Sequence[int]) -> Sequence[int]:
    if np.shape(axes) != (2,):
        raise value_error(f"axes is {axes}. Pass two axes.")
    return axes

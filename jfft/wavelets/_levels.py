"""One level of a separable transform in any number of dimensions, and its inverse.

A level's bands are in a dictionary, whose keys have a letter for each transformed axis: "a" for the
approximation, and "d" for the detail.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import jax
import numpy as np

from jfft._core.arrays import as_signal, shape_of
from jfft._core.axes import length_along
from jfft._core.dtypes import computing_dtype, to_inexact
from jfft._core.errors import type_error, value_error
from jfft._sharded.gather import gather_axes

Bands: TypeAlias = dict[str, jax.Array]
Details2: TypeAlias = tuple[jax.Array, jax.Array, jax.Array]
_T = TypeVar("_T")

# The keys of the horizontal, the vertical and the diagonal details of an image.
_IMAGE_KEYS = ("da", "ad", "dd")


def split(x: jax.Array, along: Sequence[Callable[[jax.Array], list[jax.Array]]]) -> Bands:
    """Split each band in two, with each of the functions in turn."""
    bands = {"": x}
    for halves in along:
        bands = {
            key + letter: half
            for key, band in bands.items()
            for letter, half in zip("ad", halves(band), strict=True)
        }
    return bands


def merge(bands: Bands, along: Sequence[Callable[[dict[int, jax.Array]], jax.Array]]) -> jax.Array:
    """Undo `split`. Each function takes the halves that are not missing, numbered 0 and 1."""
    for whole in reversed(along):
        pairs: dict[str, dict[int, jax.Array]] = {}
        for key in sorted(bands):
            pairs.setdefault(key[:-1], {})["ad".index(key[-1])] = bands[key]
        bands = {key: whole(halves) for key, halves in pairs.items()}
    return bands[""]


def prepared(name: str, arrays: _T, axes: Sequence[int]) -> _T:
    """Give a tree of arrays one dtype of floats, and whole axes."""
    dtype = np.result_type(*(computing_dtype(x.dtype) for x in jax.tree.leaves(arrays)))

    def prepare(x: jax.Array) -> jax.Array:
        for axis in axes:
            length_along(name, x, axis)
        return gather_axes(to_inexact(name, x).astype(dtype), [axis % x.ndim for axis in axes])

    return jax.tree.map(prepare, arrays)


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
        raise value_error("coeffs has a level that is no pair. Pass (approximation, details).")
    return level[0], level[1]


def listed_levels(coeffs: Any) -> Sequence[Any]:
    if not isinstance(coeffs, list | tuple) or not coeffs:
        raise value_error("coeffs is not a list of levels. Pass what the forward transform gave.")
    return coeffs


def two_axes(axes: Sequence[int]) -> Sequence[int]:
    if np.shape(axes) != (2,):
        raise value_error(f"axes is {axes}. Pass two axes.")
    return axes

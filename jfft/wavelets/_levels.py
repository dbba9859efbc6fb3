"""One level of a separable transform in any number of dimensions, and its inverse.

A level's bands are in a dictionary, whose keys have a letter for each transformed axis: "a" for the
approximation, and "d" for the detail.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

import jax
import numpy as np

from jfft._core.axes import length_along
from jfft._core.dtypes import computing_dtype, to_inexact
from jfft._sharded.gather import gather_axes

Bands: TypeAlias = dict[str, jax.Array]
_T = TypeVar("_T")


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


def to_common_floats(name: str, arrays: _T, axes: Sequence[int]) -> _T:
    """Convert a tree of arrays to one dtype of floats, with these axes whole on each device."""
    dtype = np.result_type(*(computing_dtype(x.dtype) for x in jax.tree.leaves(arrays)))

    def prepare(x: jax.Array) -> jax.Array:
        for axis in axes:
            length_along(name, x, axis)
        return gather_axes(to_inexact(name, x).astype(dtype), [axis % x.ndim for axis in axes])

    return jax.tree.map(prepare, arrays)

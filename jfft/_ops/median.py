"""The median filter over any axes, with any footprint."""

import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.dtypes import check_numeric
from jfft._core.errors import type_error, value_error
from jfft._ops.padding import extend
from jfft._primitives.arrays import pad_last
from jfft._primitives.median.places import Window, median_places
from jfft._sharded.gather import gather_axes


def sliding_median(
    name: str,
    x: jax.Array,
    footprint: np.ndarray,
    origins: Sequence[int],
    mode: str = "constant",
    fill: jax.Array | None = None,
) -> jax.Array:
    """Return the sample that is the median of each neighbourhood. NaN counts as the largest value.

    Args:
        name: the argument that errors cite.
        x: real numbers of any dtype.
        footprint: a mask of x's rank, which is true for the neighbours.
        origins: for each axis, how far the output lies after the middle of the footprint.
        mode, fill: how `extend` continues x past its edges.
    """
    check_numeric(name, x.dtype)
    if jnp.iscomplexobj(x):
        raise type_error(f"{name} has dtype {x.dtype}, which has no order. Pass real values.")
    x = lax.convert_element_type(x, x.dtype)  # The result is not weakly typed.
    # A step costs as much as the window has runs, so the footprint's longest axis goes last.
    axes = [axis for axis, size in enumerate(footprint.shape) if size > 1]
    axes.sort(key=lambda axis: footprint.shape[axis])
    if not axes or 0 in x.shape:
        return x
    core = range(-len(axes), 0)
    lengths = [x.shape[axis] for axis in axes]
    padded = jnp.moveaxis(gather_axes(x, axes), axes, core)
    for axis, moved in zip(axes, core, strict=True):
        size = footprint.shape[axis]
        before = size // 2 + origins[axis]
        padded = extend(padded.swapaxes(moved, -1), before, size - 1 - before, mode, fill)
        padded = padded.swapaxes(moved, -1)

    # With the filtered axes flattened into a row, a neighbour is always the same distance away.
    shape = padded.shape[-len(axes) :]
    if math.prod(shape) > np.iinfo(np.int32).max:
        raise value_error(f"{name} has 2**31 samples or more on the filtered axes. Split it.")
    neighbours = np.nonzero(np.moveaxis(footprint, axes, core))[-len(axes) :]
    window = Window.of(np.ravel_multi_index(neighbours, shape))
    row = lax.collapse(padded, -len(axes))
    places = median_places(_keys(lax.stop_gradient(row)), window)
    batch, wanted = row.shape[:-1], (lengths[0], *shape[1:])
    places = pad_last(places, 0, math.prod(wanted) - places.shape[-1]).reshape(*batch, *wanted)
    places = lax.collapse(places[..., *map(slice, lengths)], -len(axes))
    medians = jnp.take_along_axis(row, places, -1, mode="promise_in_bounds")
    return jnp.moveaxis(medians.reshape(*batch, *lengths), core, axes)


def _keys(x: jax.Array) -> jax.Array:
    """Return unsigned integers of 32 or 64 bits that are in the order of the values."""
    size = max(x.dtype.itemsize, 4)
    unsigned: Any = np.dtype(f"u{size}")
    top = unsigned.type(1 << (8 * size - 1))
    if jnp.issubdtype(x.dtype, np.signedinteger):
        return lax.bitcast_convert_type(x.astype(f"i{size}"), unsigned) ^ top
    if not jnp.issubdtype(x.dtype, np.floating):
        return x.astype(unsigned)
    bits = lax.bitcast_convert_type(x.astype(f"f{size}"), unsigned)
    return jnp.where(jnp.isnan(x), ~unsigned.type(0), jnp.where(bits >= top, ~bits, bits | top))

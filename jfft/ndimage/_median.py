"""The median filter, with SciPy's footprints, origins and boundary modes."""

from __future__ import annotations

import jax
import numpy as np

from jfft._core.arguments import Integers, check_static, static_int, static_length
from jfft._core.arrays import ArrayLike, as_array, as_exact, shape_of
from jfft._core.axes import for_each_axis
from jfft._core.errors import type_error, value_error, warn
from jfft._core.host import concrete_or_none
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.median import sliding_median
from jfft.ndimage._arguments import as_fill, boundary_mode, checked_origin, filtered_axes


@public
def median_filter(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    *,
    mode: str = "reflect",
    cval: ArrayLike = 0.0,
    origin: Integers = 0,
    axes: Integers | None = None,
) -> jax.Array:
    """Replace each sample by the median of its neighbours, as `scipy.ndimage.median_filter`.

    The median is always one of the samples, and the gradient goes to that one. Of an even number it
    is the upper of the middle two. NaN counts as the largest value.

    Args:
        input: A real array. Differentiable.
        size: The length of a box of neighbours: one value, or one for each filtered axis.
        footprint: A mask of the neighbours, to use in place of a box. It has an axis for each
            filtered axis, and cannot be traced.
        mode: How the array continues past an edge. For `a b c`, "reflect" gives `b a | a b c`,
            "mirror" `c b | a b c`, "nearest" `a a | a b c`, "wrap" `b c | a b c`, and "constant"
            gives `cval`. SciPy's names that start with "grid-" work too.
        cval: The value past the edges, in the mode "constant". Differentiable.
        origin: How far each output lies after the middle of its neighbours, `size // 2`: one value,
            or one for each filtered axis.
        axes: The axes to filter. None means all of them.

    Returns:
        An array with the shape and dtype of `input`. Integers stay integers.

    Examples:
        >>> jfft.ndimage.median_filter([1, 1, 9, 1, 2, 2], 3)
        Array([1, 1, 1, 2, 2, 2], dtype=int32)
    """
    x = as_exact("input", input)
    axes, rank = filtered_axes(x, axes), len(shape_of(x))
    mask = _mask(size, footprint, len(axes))
    given = for_each_axis("origin", origin, len(axes), static_int)
    origins = dict(zip(axes, map(checked_origin, given, mask.shape), strict=True))
    mask = np.moveaxis(np.expand_dims(mask, tuple(range(len(axes), rank))), range(len(axes)), axes)
    return run(
        _median,
        *(x, as_fill(cval, x)),
        mask=mask.tobytes(),
        shape=mask.shape,
        origins=tuple(origins.get(axis, 0) for axis in range(rank)),
        mode=boundary_mode("mode", mode),
    )


def _mask(size: Integers | None, footprint: ArrayLike | None, rank: int) -> np.ndarray:
    if footprint is None:
        if size is None:
            raise type_error("size and footprint are both None. Pass one of them.")
        return np.ones(for_each_axis("size", size, rank, static_length), bool)
    if size is not None:
        warn("size is ignored, because footprint is given. Pass only one of them.")
    footprint = as_array("footprint", footprint)
    check_static("footprint", footprint)
    mask = np.asarray(concrete_or_none(footprint), bool)
    if mask.ndim != rank:
        raise value_error(
            f"footprint has shape {mask.shape}, but {rank} axes are filtered. Give it an axis for "
            f"each, or name its axes with axes=."
        )
    if not mask.any():
        raise value_error("footprint has no true entry. Mark at least one neighbour.")
    return mask


def _median(
    x: jax.Array,
    fill: jax.Array,
    *,
    mask: bytes,
    shape: tuple[int, ...],
    origins: tuple[int, ...],
    mode: str,
) -> jax.Array:
    footprint = np.frombuffer(mask, bool).reshape(shape)
    return sliding_median("input", x, footprint, origins, mode, fill)

"""Median filters over a box, with zeros past the edges."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import Integers, int_if_whole, static_length
from jfft._core.arrays import ArrayLike, as_exact, shape_of
from jfft._core.axes import for_each_axis
from jfft._core.errors import value_error, warn
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.median import sliding_median


@public
def medfilt(volume: ArrayLike, kernel_size: Integers | None = None) -> jax.Array:
    """Replace each sample by the median of the box around it, as `scipy.signal.medfilt`.

    Samples past the edges are zeros. The gradient goes to the sample that is the median. NaN counts
    as the largest value.

    Args:
        volume: A real array. Differentiable.
        kernel_size: The odd length of the box: one value for all axes, or one for each. None means
            3. A length of 1 leaves an axis unfiltered, so `(1, 5)` filters each row of a batch.

    Returns:
        An array with the shape and dtype of `volume`. Integers stay integers.

    Examples:
        >>> jfft.signal.medfilt([1.0, 2.0, 50.0, 4.0, 5.0], 3)
        Array([1., 2., 4., 5., 4.], dtype=float32)
    """
    x = as_exact("volume", volume)
    shape = shape_of(x) or (1,)
    sizes = _odd_sizes(kernel_size, len(shape))
    if any(size > 1 and 0 < n < size for size, n in zip(sizes, shape, strict=True)):
        warn(
            f"kernel_size is {sizes}, which exceeds the shape {shape}, so zeros fill much of each "
            f"window. Pass a length of 1 for an axis that is not to be filtered."
        )
    return run(_median, x, name="volume", sizes=sizes)


@public
def medfilt2d(input: ArrayLike, kernel_size: Integers | None = 3) -> jax.Array:
    """Replace each pixel by the median of the box around it, as `scipy.signal.medfilt2d`.

    Pixels past the edges are zeros. The gradient goes to the pixel that is the median. NaN counts
    as the largest value.

    Args:
        input: A real array with two axes. `jax.vmap` maps over several. Differentiable.
        kernel_size: The odd length of the box: one value for both axes, or one for each. None means
            3.

    Returns:
        An array with the shape and dtype of `input`. Integers stay integers.

    Examples:
        >>> jfft.signal.medfilt2d(jnp.ones((3, 3)).at[1, 1].set(99))
        Array([[0., 1., 0.],
               [1., 1., 1.],
               [0., 1., 0.]], dtype=float32)
    """
    x = as_exact("input", input)
    if len(shape_of(x)) != 2:
        raise value_error(f"input has shape {shape_of(x)}. Pass two axes, or use medfilt.")
    return run(_median, x, name="input", sizes=_odd_sizes(kernel_size, 2))


def _odd_sizes(kernel_size: Integers | None, rank: int) -> tuple[int, ...]:
    def checked(name: str, value: Any) -> int:
        if (size := static_length(name, int_if_whole(value))) % 2 == 0:
            raise value_error(f"{name} is {kernel_size}. Pass odd lengths.")
        return size

    return tuple(
        for_each_axis("kernel_size", 3 if kernel_size is None else kernel_size, rank, checked)
    )


def _median(x: jax.Array, *, name: str, sizes: tuple[int, ...]) -> jax.Array:
    return sliding_median(name, jnp.atleast_1d(x), np.ones(sizes, bool), [0] * len(sizes))

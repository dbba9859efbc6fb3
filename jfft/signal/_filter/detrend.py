"""Removal of a mean or a piecewise linear trend."""

from __future__ import annotations

import itertools

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import Integers, one_of, static_int, static_ints
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import length_along
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.short_time.detrending import TREND_TERMS
from jfft._ops.signals import signal_last
from jfft._primitives.piecewise_trend import remove_piecewise_trend
from jfft._primitives.short_time.transform import remove_trend

# Up to this many pieces are sliced out, which runs faster but compiles for each set of breakpoints.
_MOST_SLICES = 8


@public
def detrend(data: ArrayLike, axis: int = -1, type: str = "linear", bp: Integers = 0) -> jax.Array:
    """Remove a linear trend or the mean from `data`, as `scipy.signal.detrend`.

    Unlike SciPy's, it has no `overwrite_data`, and takes no negative breakpoints.

    Args:
        data: A real or complex array. Differentiable.
        axis: The axis to fit along.
        type: What to subtract: "linear" for the least-squares line, or "constant" for the mean.
        bp: The breakpoints: one or more indices, from 0 to the length, at which a new line starts.
            The type "constant" ignores them.

    Returns:
        The data without its trend, in the same shape and precision. Integers and half-precision
        floats become floats of at least single precision.

    Examples:
        >>> jfft.signal.detrend(jnp.array([1.0, 5.0, 3.0]), type="constant")
        Array([-2.,  2.,  0.], dtype=float32)
    """
    data = as_signal("data", data)
    axis = static_int("axis", axis)
    terms = TREND_TERMS[one_of("type", type, TREND_TERMS)]
    length = length_along("data", data, axis)
    breaks = static_ints("bp", bp) if terms == 2 else ()
    if not all(0 <= index <= length for index in breaks):
        raise value_error(f"bp is {breaks}. Pass indices from 0 to the length, {length}.")
    bounds = tuple(sorted({0, *breaks, length}))
    if len(bounds) - 1 <= _MOST_SLICES:
        return run(_detrend_slices, data, axis=axis, terms=terms, bounds=bounds)
    # The bounds are an operand, padded to a power of two, so that new ones rarely compile anything.
    padded = np.pad(bounds, (0, (1 << (len(bounds) - 1).bit_length()) - len(bounds)), "edge")
    with jax.transfer_guard_device_to_device("allow"):  # The bounds follow the data to its devices.
        return run(_detrend_pieces, data, jax.device_put(padded.astype(np.int32)), axis=axis)


def _detrend_slices(
    data: jax.Array, *, axis: int, terms: int, bounds: tuple[int, ...]
) -> jax.Array:
    x = signal_last("data", data, axis)
    pieces = (x[..., start:stop] for start, stop in itertools.pairwise(bounds))
    # The mean of a large offset is rounded, so it comes off twice. Dividing before the sum keeps
    # XLA from fusing the division into some uses of the first mean, which would round them apart.
    centred = (piece - (piece / piece.shape[-1]).sum(-1, keepdims=True) for piece in pieces)
    return jnp.moveaxis(jnp.concatenate([remove_trend(c, terms) for c in centred], -1), -1, axis)


def _detrend_pieces(data: jax.Array, bounds: jax.Array, *, axis: int) -> jax.Array:
    x = signal_last("data", data, axis)
    return jnp.moveaxis(remove_piecewise_trend(x, bounds), -1, axis)

"""Reads a signal between its samples, for fractional and varying delays."""

from __future__ import annotations

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import static_flag, static_int, static_length
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.axes import broadcast_named, length_along, negative_axis, resolve_axis
from jfft._core.dtypes import like_signal, to_real
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.double_formulas import real_operand
from jfft._ops.interpolation import interpolate
from jfft._ops.lowpass import Kaiser
from jfft._ops.signals import signal_last
from jfft._primitives.arrays import by_parts

# Positions are clipped to this, far past any signal's end, so that sums of them fit in an int32.
_FARTHEST = 2**29


@public
def sample_at(
    x: ArrayLike,
    positions: ArrayLike,
    *,
    half_width: int = 16,
    axis: int = -1,
    relative: bool = False,
) -> jax.Array:
    """Evaluate a signal between its samples, by band-limited interpolation.

    The filter is a sinc under a Kaiser window with a beta of `2.5 * sqrt(half_width)`. Whole
    positions give the samples themselves. By default the error is below -90 dB up to 78% of the
    Nyquist frequency. Nothing is filtered out, so positions that advance by more than one sample
    can alias: use `resample_poly` to lower a rate.

    A float32 resolves position 100,000 only to 0.008 samples. For a delay, pass it with
    `relative=True`. Concrete NumPy doubles keep all their digits.

    Args:
        x: A real or complex array, which is taken as zero past its ends. Differentiable.
        positions: Where to read, in samples from the first. It is a scalar, a vector that all the
            examples share, or an array that broadcasts with `x` except along `axis`.
            Differentiable.
        half_width: How many samples the filter reaches to each side.
        axis: The time axis.
        relative: Whether position i counts from sample i, so that `-d` is a delay of d samples.
            There is then one position for each sample, or one for all.

    Returns:
        The values, with the dtype of `x` and the positions along `axis`. A scalar position
        removes that axis, unless it is relative.

    Examples:
        >>> tone = jnp.sin(jnp.arange(100) / 2)
        >>> bool(abs(jfft.signal.sample_at(tone, 50.5) - jnp.sin(50.5 / 2)) < 1e-4)
        True
        >>> vibrato = 3 * jnp.sin(jnp.arange(100) / 20)
        >>> jfft.signal.sample_at(tone, vibrato, relative=True).shape
        (100,)
    """
    x, positions = as_signal("x", x), real_operand("positions", positions)
    axis = negative_axis(static_int("axis", axis), x)
    is_relative = static_flag("relative", relative)
    _check_shapes(x, positions, axis, is_relative)
    half = static_length("half_width", half_width)
    lowpass = Kaiser(half, cutoff=1, beta=2.5 * math.sqrt(half))
    return run(_sample, x, *_split(positions), lowpass=lowpass, axis=axis, is_relative=is_relative)


def _check_shapes(x: Any, positions: Any, axis: int, is_relative: bool) -> None:
    length, shape = length_along("x", x, axis), shape_of(positions)
    if len(shape) > 1:
        resolve_axis(axis, shape)
        batches = {
            f"{name} without its time axis": (*whole[:axis], *whole[axis:][1:])
            for name, whole in [("x", x.shape), ("positions", shape)]
        }
        broadcast_named(batches)
    count = shape[axis] if len(shape) > 1 else math.prod(shape)
    if is_relative and count not in (1, length):
        raise value_error(
            f"positions has {count} values along the time axis, but x has {length}. With "
            f"relative=True, pass one for each sample, or one for all."
        )


def _split(positions: Any) -> tuple[Any, Any]:
    """Take the whole samples out of positions on the host, before JAX can round their fractions."""
    if not isinstance(positions, np.ndarray | np.generic):
        return None, positions
    positions = np.clip(positions.astype(float), -_FARTHEST, _FARTHEST)
    wholes = np.nan_to_num(np.floor(positions))
    return wholes.astype(np.int32), positions - wholes


def _sample(
    signal: jax.Array,
    host_wholes: jax.Array | None,
    positions: jax.Array,
    *,
    lowpass: Kaiser,
    axis: int,
    is_relative: bool,
) -> jax.Array:
    def time_last(values: jax.Array) -> jax.Array:
        return jnp.atleast_1d(values) if values.ndim < 2 else jnp.moveaxis(values, axis, -1)

    x = signal_last("x", signal, axis)
    places = signal_last("positions", time_last(to_real("positions", positions)), -1)
    places = jnp.clip(places, -_FARTHEST, _FARTHEST)
    floors = jnp.floor(places)
    wholes = floors.astype(np.int32) + (0 if host_wholes is None else time_last(host_wholes))
    if is_relative:
        wholes += lax.broadcast_to_rank(lax.iota(np.int32, x.shape[-1]), wholes.ndim)
    y = by_parts(lambda part: interpolate(part, wholes, places - floors, lowpass), x)
    y = like_signal(y, signal, axis)
    return y if positions.ndim or is_relative else y.squeeze(axis)

"""Batches of unequal length, in which each example is extended past its own end."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arrays import ArrayLike, as_array, shape_of
from jfft._core.errors import type_error, value_error
from jfft._core.host import concrete_or_none
from jfft._ops.short_time.grid import Grid
from jfft._ops.short_time.stft import Stft
from jfft._primitives.arrays import pad_last
from jfft._primitives.batches import align_batches


def as_lengths(lengths: ArrayLike | None, shape: tuple[int, ...]) -> Any:
    """Check the lengths of the examples of a signal of that shape. None stays None."""
    if lengths is None:
        return None
    lengths = as_array("lengths", lengths)
    if not jnp.issubdtype(dtype := jax.dtypes.result_type(lengths), np.integer):
        raise type_error(f"lengths has dtype {dtype}. Pass integers that count samples.")
    given, batch = shape_of(lengths), shape[:-1]
    if given and (
        len(given) != len(batch) or any(n not in (1, m) for n, m in zip(given, batch, strict=True))
    ):
        raise value_error(
            f"lengths has shape {given}, but the signal has shape {shape}. Pass lengths of shape "
            f"{batch}, or with 1 on an axis along which they are shared, as in lengths[:, None]."
        )
    values = concrete_or_none(lengths)
    if values is not None and ((values < 0) | (values > shape[-1])).any():
        raise value_error(f"lengths is {values}. Pass counts of samples from 0 to {shape[-1]}.")
    return lengths


def extend_each(x: jax.Array, lengths: jax.Array, margin: int, mode: str) -> jax.Array:
    """Add `margin` samples at both ends, as `jnp.pad` would to each example's own samples.

    The margin at an example's end starts where its samples stop, and zeros follow it.
    """
    x, ends = align_batches((x, 1), (_clipped(lengths, x.shape[-1])[..., None], 1))
    x = jnp.where(_count_to(x.shape[-1], x.ndim) < ends, x, 0)
    if mode == "constant" or margin == 0:
        return pad_last(x, margin, margin)

    steps = _count_to(margin, x.ndim)
    places = jnp.concatenate([jnp.zeros_like(ends) + steps - margin, ends + steps], -1)
    sources = _source_of(places, jnp.maximum(ends, 1), mode)
    margins = jnp.take_along_axis(x, sources, -1, mode="promise_in_bounds")
    if mode == "linear_ramp":
        margins *= 1 - abs(places - sources).astype(x.dtype) / margin
    batch = tuple(range(x.ndim - 1))
    axes = lax.ScatterDimensionNumbers((len(batch),), (), (len(batch),), batch, batch)
    padded = jnp.concatenate([margins[..., :margin], pad_last(x, 0, margin)], -1)
    return lax.scatter_add(
        padded, ends + margin, margins[..., margin:], axes, mode="promise_in_bounds"
    )


def after_extension(stft: Stft, margin: int) -> Stft:
    """Return the transform that finds the same frames in the result of `extend_each`."""
    return Stft(stft.core.after_padding(margin, margin))


def count_frames(grid: Grid, lengths: jax.Array, length: int) -> jax.Array:
    """Return how many frames each example would have alone. An empty one has none."""
    lengths = _clipped(lengths, length)
    return jnp.where(lengths > 0, jnp.maximum(grid.frames_in(lengths), 0), 0)


def keep_frames(spectra: jax.Array, counts: jax.Array) -> jax.Array:
    """Replace the frames after each example's count with zeros."""
    counts = lax.broadcast_to_rank(counts[..., None, None], spectra.ndim)
    return jnp.where(_count_to(spectra.shape[-1], spectra.ndim) < counts, spectra, 0)


def analyze_each(
    analysis: Callable[[Stft, jax.Array], jax.Array],
    grid: Grid,
    y: jax.Array,
    lengths: jax.Array | None,
) -> jax.Array:
    """Return `analysis(stft, y)`, with the frames that each example has alone and then zeros."""
    stft = grid.stft(y.shape[-1])
    if lengths is None:
        return analysis(stft, y)
    extended = extend_each(y, lengths, grid.margin, grid.pad_mode)
    spectra = analysis(after_extension(stft, grid.margin), extended)
    return keep_frames(spectra, count_frames(grid, lengths, y.shape[-1]))


def _clipped(lengths: jax.Array, length: int) -> jax.Array:
    return jnp.clip(lengths.astype(np.int32), 0, length)


def _count_to(count: int, rank: int) -> jax.Array:
    return lax.broadcast_to_rank(lax.iota(np.int32, count), rank)


def _source_of(places: jax.Array, length: jax.Array, mode: str) -> jax.Array:
    """Return the sample that a mode of `jnp.pad` copies to each place."""
    if mode == "wrap":
        return places % length
    if mode == "reflect":
        period = jnp.maximum(2 * length - 2, 1)
        return jnp.minimum(places % period, -places % period)
    if mode == "symmetric":
        return jnp.minimum(places % (2 * length), (-1 - places) % (2 * length))
    return jnp.clip(places, 0, length - 1)

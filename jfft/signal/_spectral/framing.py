"""Cutting a signal into frames, and adding frames back up."""

from __future__ import annotations

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import static_int, static_length
from jfft._core.arrays import ArrayLike, as_exact, check_no_wrap, fits_in, is_wide_integer
from jfft._core.axes import length_along, resolve_axes
from jfft._core.errors import value_error
from jfft._core.host import concrete_or_none
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._primitives.short_time import Framing
from jfft._sharded.gather import gather_axes


@public
def frame(x: ArrayLike, frame_length: int, hop_length: int, axis: int = -1) -> jax.Array:
    """Overlapping frames of a signal, as `librosa.util.frame`. Samples left over are dropped.

    Args:
        x: an array of any dtype. Differentiable.
        frame_length: the samples in a frame.
        hop_length: the samples from one frame to the next.
        axis: the axis to cut. Counted from the back, it becomes the axes (frame_length, frames);
            counted from the front, (frames, frame_length).

    Examples:
        >>> jfft.signal.frame(jnp.arange(6), frame_length=4, hop_length=2, axis=0)
        Array([[0, 1, 2, 3],
               [2, 3, 4, 5]], dtype=int32)
    """
    x, axis = as_exact("x", x), static_int("axis", axis)
    size = static_length("frame_length", frame_length)
    hop = static_length("hop_length", hop_length)
    length = length_along("x", x, axis)
    if length < size:
        raise value_error(
            f"frame_length is {size}, but x has {length} samples. Pass a shorter frame, or pad x."
        )
    framing = Framing(length, size, hop, (length - size) // hop + 1)
    return run(_frame, x, framing=framing, axis=axis)


@public
def overlap_add(frames: ArrayLike, hop_length: int, axis: int = -1) -> jax.Array:
    """The sum of frames, each shifted by a hop more than the last: the transpose of `frame`.

    Args:
        frames: an array as `frame` returns for that `axis`. Differentiable.
        hop_length: the samples from one frame to the next.
        axis: the axis that counts the frames, and the time axis of the result.

    Examples:
        >>> jfft.signal.overlap_add(jnp.ones((4, 2), int), hop_length=2)
        Array([1, 1, 2, 2, 1, 1], dtype=int32)
    """
    frames = as_exact("frames", frames)
    axis = static_int("axis", axis)
    hop = static_length("hop_length", hop_length)
    count, size = (length_along("frames", frames, at) for at in _frame_axes(axis))
    framing = Framing((count - 1) * hop + size, size, hop, count)
    result = run(_overlap_add, frames, framing=framing, axis=axis)
    most_terms = -(-size // hop)  # At most this many frames overlap at one sample.
    if is_wide_integer(frames) and not fits_in(frames * most_terms, result.dtype):
        sums = run(_overlap_add, frames.astype(np.float32), framing=framing, axis=axis)
        if (unwrapped := concrete_or_none(sums)) is not None:
            check_no_wrap(unwrapped, result.dtype)
    return result


def _frame_axes(axis: int) -> tuple[int, int]:
    """Return the axis that counts the frames, and the axis of the samples within a frame."""
    return axis, axis - 1 if axis < 0 else axis + 1


def _frame(x: jax.Array, *, framing: Framing, axis: int) -> jax.Array:
    x = jnp.moveaxis(gather_axes(x, [axis % x.ndim]), axis, -1)
    return jnp.moveaxis(framing.cut(x), (-2, -1), _frame_axes(axis))


def _overlap_add(frames: jax.Array, *, framing: Framing, axis: int) -> jax.Array:
    axes = resolve_axes(_frame_axes(axis), frames.shape)
    frames = jnp.moveaxis(gather_axes(frames, axes), axes, (-2, -1))
    return jnp.moveaxis(framing.add(frames), -1, axis)

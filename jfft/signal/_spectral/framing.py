"""Cutting a signal into frames, and adding frames back up."""

from __future__ import annotations

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import static_int, static_length
from jfft._core.arrays import ArrayLike, as_exact
from jfft._core.axes import length_along, resolve_axes
from jfft._core.errors import value_error
from jfft._core.host import concrete_or_none
from jfft._core.narrowing import check_no_wrap, fits_in, is_wide_integer
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._primitives.short_time.transform import Framing
from jfft._sharded.gather import gather_axes


@public
def frame(x: ArrayLike, frame_length: int, hop_length: int, axis: int = -1) -> jax.Array:
    """Cut a signal into overlapping frames, as `librosa.util.frame`.

    Samples after the last whole frame are dropped.

    Args:
        x: An array of any dtype, with at least `frame_length` samples. Differentiable.
        frame_length: The number of samples in a frame.
        hop_length: The number of samples from the start of one frame to the start of the next.
        axis: The time axis. Its sign chooses the order of the two axes that replace it.

    Returns:
        An array with the dtype of `x`. A negative `axis` is replaced by two axes of shape
        (frame_length, frames), and any other by (frames, frame_length). For n samples there are
        `1 + (n - frame_length) // hop_length` frames.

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
    """Add up overlapping frames to make a signal. This is the transpose of `frame`.

    Args:
        frames: An array of frames. The samples of a frame lie on the axis before a negative `axis`,
            as in (..., frame_length, count), and on the axis after any other, as in (count,
            frame_length, ...). Differentiable.
        hop_length: The number of samples from the start of one frame to the start of the next.
        axis: The axis that counts the frames, and the time axis of the result.

    Returns:
        An array with the dtype of `frames`, in which one axis of
        `(count - 1) * hop_length + frame_length` samples replaces those two.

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

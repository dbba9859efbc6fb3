"""The steps that all scatters share."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core import compat
from jfft._core.arrays import ArrayLike, as_array, as_exact
from jfft._core.errors import type_error, value_error
from jfft._core.host import past_guard
from jfft._core.narrowing import fits_in, would_wrap
from jfft._dispatch.run import run
from jfft._primitives.strided import by_slices, pair
from jfft._primitives.strided.view import View
from jfft._sharded.gather import gather_axes, reshard_like

_KINDS = (np.bool_, np.integer, np.floating, np.complexfloating)

_LARGEST_OFFSET = np.iinfo(np.int32).max  # An operand cannot hold more with x64 off.


def as_operands(base: ArrayLike, src: ArrayLike) -> list[Any]:
    """Convert both arrays, keeping wide integers in `src` exact if the base's dtype holds them."""
    target, values = as_exact("base", base), as_array("src", src)
    if would_wrap(values):
        dtype = getattr(target, "dtype", type(target))
        if jnp.issubdtype(dtype, np.integer) and fits_in(values, dtype):
            values = values.astype(dtype)
    return [target, as_exact("src", values)]


def run_scatter(
    function: Callable[..., Any], base: Any, *others: Any, out: Any, **options: Any
) -> jax.Array:
    """Run a scatter, and restore the base's sharding if an automatic mesh has changed it."""
    result = run(function, base, *others, out=out, **options)
    if out is None and compat.is_concrete(base) and compat.is_concrete(result):
        is_moved = base.sharding.num_devices > 1 and result.sharding != base.sharding
        return jax.device_put(result, base.sharding) if is_moved else result
    return result


def split_offsets(view: View, length: int, *operands: Any) -> tuple[View, tuple[Any, ...]]:
    """Return the view moved to the origin, and its offsets as operands, if this is eager code.

    A loop over offsets then compiles once. Under `jit` the view keeps its offsets, from which XLA
    makes a better program. `length` is the base's length along the view's first axis.
    """
    if 0 in view.shape or length > _LARGEST_OFFSET or not compat.runs_eagerly(operands):
        return view, ()
    is_box = by_slices.as_box(view, length) is not None
    at_origin = View(view.axes, (0,) * len(view.axes), view.shape, view.strides, is_box)
    return at_origin, past_guard(view.offsets)


def checked_src(src: jax.Array, shape: tuple[int, ...], dtype: np.dtype) -> jax.Array:
    """Cast `src` to the base's dtype. Raise if its shape is wrong or its kind of number wider."""
    if src.shape != shape:
        raise value_error(
            f"src has shape {src.shape}, but the view has shape {shape}. "
            f"Pass a src of that shape; jnp.broadcast_to can make one."
        )
    if src.dtype != dtype and not _kind(src.dtype) <= _kind(dtype) < len(_KINDS):
        raise type_error(
            f"src has dtype {src.dtype}, which base's dtype {dtype} cannot hold. "
            f"Convert one of them with astype."
        )
    return src if src.dtype == dtype else src.astype(dtype)


def embed(
    base: jax.Array, src: jax.Array, view: View, *offsets: jax.Array, mode: pair.Mode = "set"
) -> jax.Array:
    """Write `src` into the view of `base`, and keep the base's sharding."""
    positions = [offset.reshape((1,) * (base.ndim - len(view.axes))) for offset in offsets]
    written = pair.write(gather_axes(base, view.axes), src, view, *positions, mode=mode)
    return reshard_like(written, base)


def _kind(dtype: np.dtype) -> int:
    """Return the index of the dtype's kind in `_KINDS`, or one past the end for any other."""
    return next((i for i, kind in enumerate(_KINDS) if jnp.issubdtype(dtype, kind)), len(_KINDS))

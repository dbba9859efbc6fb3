"""Samples that are greater, or less, than all their neighbours along an axis."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core import compat
from jfft._core.arguments import int_if_whole, one_of, static_int
from jfft._core.arrays import ArrayLike
from jfft._core.axes import resolve_axis
from jfft._core.errors import type_error, value_error
from jfft._core.narrowing import would_wrap
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.doubles import is_double, pack_doubles
from jfft._sharded.gather import gather_axes
from jfft.signal._peaks import eager
from jfft.signal._peaks.arguments import as_real_array, checked_size
from jfft.signal._peaks.indices import PADDING, BitSet, count_to, on_automatic_axes
from jfft.signal._peaks.precision import call_in_double

# For these comparators, only the greatest or the least of the neighbours has to be compared.
_ORDERINGS = {
    "greater": (np.greater, jnp.greater, operator.gt),
    "greater_equal": (np.greater_equal, jnp.greater_equal, operator.ge),
    "less": (np.less, jnp.less, operator.lt),
    "less_equal": (np.less_equal, jnp.less_equal, operator.le),
}


@public
def argrelextrema(
    data: ArrayLike,
    comparator: Callable[[Any, Any], Any],
    axis: int = 0,
    order: int = 1,
    mode: str = "clip",
    *,
    size: int | None = None,
) -> tuple[jax.Array, ...]:
    """Find the samples that beat all their neighbours, as `scipy.signal.argrelextrema`.

    Args:
        data: A real array. NumPy's doubles are compared unrounded, even with x64 off. The results
            are integers, and so have no derivative.
        comparator: A function of the samples and of their neighbours that says which samples win,
            such as `np.greater` or `np.less_equal`. For traced data it has to be a NumPy ufunc, or
            a function that JAX can trace.
        axis: The axis along which samples are compared.
        order: The number of neighbours on each side, at least 1.
        mode: What lies beyond the ends: "clip" repeats the end samples, and "wrap" is periodic.
        size: The static length of the results, which `jit`, `vmap` and `grad` need. They hold the
            first `size` extrema, and then -1. If the last entry is not -1, there may be more.

    Returns:
        A tuple with an array of indices for each axis of `data`, in row-major order.

    Examples:
        >>> jfft.signal.argrelextrema([1, 3, 3, 2, 5], jnp.greater_equal)
        (Array([1, 2, 4], dtype=int32),)
    """
    if not callable(comparator):
        raise type_error(f"comparator is {comparator!r}. Pass a function such as np.greater.")
    return _extrema(data, comparator, axis, order, mode, size)


@public
def argrelmax(
    data: ArrayLike, axis: int = 0, order: int = 1, mode: str = "clip", *, size: int | None = None
) -> tuple[jax.Array, ...]:
    """Find the samples that are greater than all their neighbours, as `scipy.signal.argrelmax`.

    A flat top is no maximum here, though it is a peak to `find_peaks`.

    Args:
        data: A real array. NumPy's doubles are compared unrounded, even with x64 off. The results
            are integers, and so have no derivative.
        axis: The axis along which samples are compared.
        order: The number of neighbours on each side, at least 1.
        mode: What lies beyond the ends: "clip" repeats the end samples, and "wrap" is periodic.
        size: The static length of the results, which `jit`, `vmap` and `grad` need. They hold the
            first `size` maxima, and then -1. If the last entry is not -1, there may be more.

    Returns:
        A tuple with an array of indices for each axis of `data`, in row-major order.

    Examples:
        >>> jfft.signal.argrelmax(jnp.array([0, 2, 1, 3, 0]), size=3)
        (Array([ 1,  3, -1], dtype=int32),)
    """
    return _extrema(data, np.greater, axis, order, mode, size)


@public
def argrelmin(
    data: ArrayLike, axis: int = 0, order: int = 1, mode: str = "clip", *, size: int | None = None
) -> tuple[jax.Array, ...]:
    """Find the samples that are less than all their neighbours, as `scipy.signal.argrelmin`.

    Args:
        data: A real array. NumPy's doubles are compared unrounded, even with x64 off. The results
            are integers, and so have no derivative.
        axis: The axis along which samples are compared.
        order: The number of neighbours on each side, at least 1.
        mode: What lies beyond the ends: "clip" repeats the end samples, and "wrap" is periodic.
        size: The static length of the results, which `jit`, `vmap` and `grad` need. They hold the
            first `size` minima, and then -1. If the last entry is not -1, there may be more.

    Returns:
        A tuple with an array of indices for each axis of `data`, in row-major order.

    Examples:
        >>> jfft.signal.argrelmin(jnp.array([[2, 1, 2], [0, 3, 1]]), axis=1, mode="wrap")
        (Array([0, 1], dtype=int32), Array([1, 0], dtype=int32))
    """
    return _extrema(data, np.less, axis, order, mode, size)


def _extrema(
    data: Any, comparator: Any, axis: int, order: int, mode: str, size: int | None
) -> tuple[jax.Array, ...]:
    data = as_real_array("data", data)
    axis = resolve_axis(static_int("axis", axis), data.shape)
    if (order := static_int("order", int_if_whole(order))) < 1:
        raise value_error(f"order is {order}. Pass an integer of at least 1.")
    one_of("mode", mode, ("clip", "wrap"))
    size = checked_size(size, data)
    reach = min(order, data.shape[axis])  # Further neighbours repeat the nearer ones.
    ordering = next((name for name, forms in _ORDERINGS.items() if comparator in forms), None)

    def located(size: int | None) -> Any:
        if ordering is None or not data.size:
            mask = _beats_each(data, comparator, axis, reach, mode)
            return mask if size is None else run(_indices, mask, size=size)
        # Ranks have the order of integers that are too wide for JAX.
        values = np.unique(data, return_inverse=True)[1] if would_wrap(data) else data
        options = {"ordering": ordering, "axis": axis, "reach": reach, "mode": mode}
        operand = pack_doubles(values.reshape(data.shape))
        return run(_locate, operand, is_double=is_double(values), size=size, **options)

    if size is not None:
        return located(size)
    with compat.outside_transformations():
        return eager.to_device_of(data, np.nonzero(eager.on_host(located(None))))


def _locate(data: Any, *, is_double: bool, size: int | None, **options: Any) -> Any:
    """Return the indices of the extrema, or their mask if there is no size."""
    beats_all: Callable[[Any], jax.Array] = functools.partial(_beats_all, **options)
    data = lax.stop_gradient(data)
    mask = call_in_double(beats_all, data) if is_double else beats_all(data)
    return mask if size is None else _indices(mask, size=size)


def _beats_all(data: jax.Array, *, ordering: str, axis: int, reach: int, mode: str) -> jax.Array:
    """Compare each sample with the best of its neighbours, found in about log2(reach) steps."""
    best = jnp.maximum if ordering.startswith("greater") else jnp.minimum
    x = jnp.moveaxis(gather_axes(data, [axis]), axis, -1)
    if mode == "wrap":  # `jnp.pad` refuses a batch that is sharded.
        before, after = x[..., -reach:], x[..., :reach]
    else:
        before, after = (jnp.tile(end, reach) for end in (x[..., :1], x[..., -1:]))
    runs, span = jnp.concatenate([before, x, after], -1), 1
    while shift := min(span, reach - span):  # Each entry is the best of `span` samples in a row.
        runs, span = best(runs[..., :-shift], runs[..., shift:]), span + shift
    rivals = best(runs[..., : x.shape[-1]], runs[..., reach + 1 :])
    return jnp.moveaxis(getattr(jnp, ordering)(x, rivals), -1, axis)


def _beats_each(data: Any, comparator: Any, axis: int, reach: int, mode: str) -> Any:
    """Call the user's function for each neighbour, outside the cached programs."""
    numpy: Any = np if isinstance(data, np.ndarray) else jnp
    if not data.size:
        return np.zeros(data.shape, bool)
    if numpy is jnp and isinstance(comparator, np.ufunc):
        comparator = getattr(jnp, comparator.__name__, comparator)
    places = numpy.arange(data.shape[axis])

    def beats(shift: Any, mask: Any) -> Any:
        for neighbours in (places + shift, places - shift):
            mask = mask & comparator(data, numpy.take(data, neighbours, axis, mode=mode))
        return mask

    everywhere = numpy.ones_like(data, bool)
    if not compat.is_traced(data):
        return functools.reduce(lambda mask, i: beats(i, mask), range(1, reach + 1), everywhere)
    try:
        return lax.fori_loop(1, reach + 1, beats, everywhere)
    except jax.errors.TracerArrayConversionError:
        raise type_error(
            f"comparator is {comparator!r}, which calls NumPy on traced data. Write it with "
            f"jax.numpy, or with Python's operators."
        ) from None


def _indices(mask: jax.Array, *, size: int) -> tuple[jax.Array, ...]:
    def first_of(mask: jax.Array) -> tuple[jax.Array, ...]:
        found, ranks = BitSet.of(mask.ravel()), count_to(size)
        indices = jnp.unravel_index(found.nth(ranks), mask.shape)
        return tuple(jnp.where(ranks < found.total, i, PADDING).astype(int) for i in indices)

    return on_automatic_axes(first_of, mask)

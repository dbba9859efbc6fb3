"""Recursive filters with fixed coefficients."""

from __future__ import annotations

from typing import Any, overload

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import static_int
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import negative_axis
from jfft._core.dtypes import like_signal, promote, to_inexact, to_precision
from jfft._core.public import public
from jfft._dispatch.rounding import has_poles_in_argument
from jfft._ops.convolution import along_last
from jfft._ops.doubles import run_unrounded
from jfft._ops.signals import signal_last
from jfft._primitives.arrays import pad_last
from jfft._primitives.batches import align_batches
from jfft._primitives.recurrence import fixed, stateful
from jfft._primitives.recurrence.steady import steady_state
from jfft._primitives.recurrence.tabulated import apply_tabulated
from jfft.signal._filter.coefficients import (
    as_polynomials,
    as_section,
    as_sections,
    as_sos,
    check_batches,
    check_has_steady_state,
    count_of,
    normalized,
    tables_for,
)
from jfft.signal._filter.states import (
    checked_state,
    run_with_state,
    steady_state_in_double,
)

# A numerator that is longer than both this and the denominator is applied by convolution.
_MOST_FUSED_TAPS = 16


@overload
def lfilter(
    b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int = ..., zi: None = ...
) -> jax.Array: ...
@overload
def lfilter(
    b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int = ..., zi: ArrayLike = ...
) -> tuple[jax.Array, jax.Array]: ...
@has_poles_in_argument(1)
@public
def lfilter(
    b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike | None = None
) -> jax.Array | tuple[jax.Array, jax.Array]:
    """Apply the filter `b / a` along one axis, as `scipy.signal.lfilter`.

    Concrete double-precision coefficients keep all their digits, even with a float32 signal and
    `jax_enable_x64` off. Without x64, `jax.jit` rounds its arguments to float32, so close over such
    coefficients instead of passing them in. For traced coefficients above order 2, prefer
    `sosfilt`, since rounding moves the poles of a long polynomial. With a single-precision signal,
    a concrete denominator of order 3 to 64 gives a warning if it is unstable.

    The final state is rounded like the signal, unless the coefficients are concrete doubles and
    rounding it would change the output by over 0.1%. Then a float64 `zi` gives a float64 state,
    which with `jax_enable_x64` off is a NumPy array and is possible only outside `jax.jit`. If such
    a state has to be rounded, there is a warning.

    Args:
        b: The numerator, in powers of 1/z along the last axis. Any leading axes hold separate
            filters, and broadcast with those of `a` and the other axes of `x`. Differentiable.
        a: The denominator, in the same layout, whose first value is not 0. With only one value, the
            filter is a fast convolution. Differentiable.
        x: The signal, a real or complex array. Differentiable.
        axis: The time axis.
        zi: The state to start from. It has the shape of the result, but with
            `max(a.shape[-1], b.shape[-1]) - 1` values along the time axis. None starts from rest.
            Differentiable.

    Returns:
        The filtered signal `y`, with the precision of `x`, and its shape after broadcasting with
        the leading axes of `b` and `a`. If `zi` is given, the pair `(y, final_state)`, whose state
        is the `zi` for the next chunk.

    Examples:
        >>> jfft.signal.lfilter([1], [1, -0.5], jnp.array([8.0, 0.0, 0.0]))
        Array([8., 4., 2.], dtype=float32)
        >>> jfft.signal.lfilter([1], [1, -0.5], jnp.array([8.0, 0.0]), zi=[0])
        (Array([8., 4.], dtype=float32), Array([2.], dtype=float32))
        >>> jfft.signal.lfilter([1], [[1, -0.5], [1, 0.25]], jnp.array([8.0, 0.0]))
        Array([[ 8.,  4.],
               [ 8., -2.]], dtype=float32)
    """
    x, axis = as_signal("x", x), static_int("axis", axis)
    b, a = as_polynomials(b, a, x)
    if zi is not None:
        return run_with_state(_lfilter_from_state, (b, a), x, zi, axis=axis)
    tables = tables_for(x, axis, b, a) if is_one_section(b, a) else ()
    return run_unrounded(_lfilter, (b, a), x, tables=tables, axis=axis)


@overload
def sosfilt(sos: ArrayLike, x: ArrayLike, axis: int = ..., zi: None = ...) -> jax.Array: ...
@overload
def sosfilt(
    sos: ArrayLike, x: ArrayLike, axis: int = ..., zi: ArrayLike = ...
) -> tuple[jax.Array, jax.Array]: ...
@has_poles_in_argument(0)
@public
def sosfilt(
    sos: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike | None = None
) -> jax.Array | tuple[jax.Array, jax.Array]:
    """Apply a cascade of second-order sections along one axis, as `scipy.signal.sosfilt`.

    Concrete double-precision coefficients keep all their digits, even with a float32 signal and
    `jax_enable_x64` off. Without x64, `jax.jit` rounds its arguments to float32, so close over such
    coefficients instead of passing them in.

    The final state is rounded like the signal, unless the coefficients are concrete doubles and
    rounding it would change the output by over 0.1%. Then a float64 `zi` gives a float64 state,
    which with `jax_enable_x64` off is a NumPy array and is possible only outside `jax.jit`. If such
    a state has to be rounded, there is a warning.

    Args:
        sos: Rows of `b0, b1, b2, a0, a1, a2`, of shape (..., sections, 6). Its leading axes
            broadcast with the other axes of `x`. Each row is divided by its `a0`, which may be
            anything but 0. Differentiable.
        x: The signal, a real or complex array. Differentiable.
        axis: The time axis.
        zi: The state to start from. It has an axis for the sections, and then the shape of the
            result but with 2 values along the time axis. None starts from rest. Differentiable.

    Returns:
        The filtered signal `y`, with the precision of `x`, and its shape after broadcasting with
        the leading axes of `sos`. If `zi` is given, the pair `(y, final_state)`, whose state is the
        `zi` for the next chunk.

    Examples:
        >>> sos = jfft.signal.butter(4, 100, fs=8000, output="sos")
        >>> jfft.signal.sosfilt(sos, jnp.ones((2, 1000)))[:, -1].round(3)
        Array([1., 1.], dtype=float32)
    """
    x, axis = as_signal("x", x), static_int("axis", axis)
    sos = as_sos(sos)
    if zi is not None:
        return run_with_state(_sosfilt_from_state, [sos], x, zi, axis=axis)
    tables = tables_for(x, axis, sos)
    return run_unrounded(_sosfilt, [sos], x, tables=tables, axis=axis)


@public
def lfilter_zi(b: ArrayLike, a: ArrayLike) -> jax.Array:
    """Compute the steady state of `lfilter` for an input of 1, as `scipy.signal.lfilter_zi`.

    Multiply it by the first sample of a signal to start the filter with no transient. A concrete
    denominator that sums to 0 has no steady state, and raises a `ValueError`.

    Args:
        b: The numerator, in powers of 1/z along the last axis. Any leading axes hold separate
            filters, and broadcast with those of `a`. Differentiable.
        a: The denominator, in the same layout, whose first value is not 0. Differentiable.

    Returns:
        The state, of shape `(..., max(a.shape[-1], b.shape[-1]) - 1)`. It is a JAX array, with one
        exception: if `jax_enable_x64` is off, the coefficients are concrete doubles, and rounding
        the state to float32 would change the filter's output by over 0.1%, it is a float64 NumPy
        array.

    Examples:
        >>> jfft.signal.lfilter_zi([0.25], [1, -0.75])
        Array([0.75], dtype=float32)
    """
    b, a = as_polynomials(b, a)
    check_has_steady_state(a)
    state: Any = steady_state_in_double((b, a))
    return run_unrounded(_lfilter_zi, (b, a)) if state is None else state[..., 0, :]


@public
def sosfilt_zi(sos: ArrayLike) -> jax.Array:
    """Compute the steady state of `sosfilt` for an input of 1, as `scipy.signal.sosfilt_zi`.

    Multiply it by the first sample of a signal to start the filter with no transient. A concrete
    denominator that sums to 0 has no steady state, and raises a `ValueError`.

    Args:
        sos: Rows of `b0, b1, b2, a0, a1, a2`, of shape (..., sections, 6). Leading axes hold
            separate filters. Differentiable.

    Returns:
        The state, of shape (sections, ..., 2). It is a JAX array, with one exception: if
        `jax_enable_x64` is off, the coefficients are concrete doubles, and rounding the state to
        float32 would change the filter's output by over 0.1%, it is a float64 NumPy array.

    Examples:
        >>> jfft.signal.sosfilt_zi([[0.25, 0, 0, 1, -0.75, 0]])
        Array([[0.75, 0.  ]], dtype=float32)
    """
    sos = as_sos(sos)
    check_has_steady_state(sos, slice(3, None))
    state: Any = steady_state_in_double([sos])
    return run_unrounded(_sosfilt_zi, [sos]) if state is None else np.moveaxis(state, -2, 0)


def is_one_section(b: Any, a: Any) -> bool:
    """Return whether the filter runs as one recurrence, with no convolution before it."""
    return count_of(a) > 1 and count_of(b) <= max(count_of(a), _MOST_FUSED_TAPS)


def polynomial_filter(
    b: jax.Array, a: jax.Array, x: jax.Array, state: jax.Array | None = None
) -> Any:
    """Filter the last axis, and also return the final state if there is a state to start from.

    The coefficients must be normalized, and the state must have their precision. Batch axes
    broadcast.
    """
    length, order = x.shape[-1], max(count_of(b), count_of(a)) - 1
    if is_one_section(b, a):
        section = as_section(b, a)
        if state is None:
            return fixed.from_rest(section, x)
        y, final = stateful.from_state(section, x, state[..., None, :])
        return y, final[..., 0, :]

    # The state is added to the numerator's output, and the sums past the end give the final state.
    # The feedback amplifies the rounding of the sums, so they have the coefficients' precision.
    x = to_precision(x, b)
    count = length if state is None else length + order
    if length:
        sums = along_last(x, b, 0, count)
    else:
        sums = pad_last(promote(*align_batches((x, 1), (b, 1)))[0], 0, count)
    if state is not None:
        sums = jnp.add(*promote(sums, pad_last(state, 0, length)))
    y = sums[..., :length]
    if count_of(a) > 1:
        y = fixed.from_rest(fixed.feedback_only(a), y)
    if state is None:
        return y
    final = sums[..., length:]
    return y, final - stateful.overhang(a, y, order) if count_of(a) > 1 else final


def _insert_axis(batch: tuple[int, ...], axis: int, size: int) -> tuple[int, ...]:
    """Insert `size` into a batch shape, so that it is at the negative `axis` of the result."""
    at = len(batch) + 1 + axis
    return (*batch[:at], size, *batch[at:])


def _lfilter(
    b: jax.Array, a: jax.Array, signal: jax.Array, *tables: jax.Array, axis: int
) -> jax.Array:
    x, axis = signal_last("x", signal, axis), negative_axis(axis, signal)
    check_batches(b=b.shape[:-1], a=a.shape[:-1], x=x.shape[:-1])
    b, a = normalized(b, a, x)
    y = apply_tabulated(as_section(b, a), tables, x) if tables else polynomial_filter(b, a, x)
    return like_signal(y, signal, axis)


def _lfilter_from_state(
    b: jax.Array, a: jax.Array, signal: jax.Array, zi: jax.Array, *, axis: int
) -> tuple[jax.Array, jax.Array]:
    x, axis = signal_last("x", signal, axis), negative_axis(axis, signal)
    batch = check_batches(b=b.shape[:-1], a=a.shape[:-1], x=x.shape[:-1])
    b, a = normalized(b, a, x)
    shape = _insert_axis(batch, axis, max(count_of(b), count_of(a)) - 1)
    state = signal_last("zi", checked_state(zi, b, shape, axis), axis)
    y, final = polynomial_filter(b, a, x, state)
    return like_signal(y, signal, axis), jnp.moveaxis(final, -1, axis)


def _sosfilt(sos: jax.Array, signal: jax.Array, *tables: jax.Array, axis: int) -> jax.Array:
    x, axis = signal_last("x", signal, axis), negative_axis(axis, signal)
    sections = as_sections(sos, x)
    check_batches(sos=sos.shape[:-2], x=x.shape[:-1])
    if tables:
        return like_signal(apply_tabulated(sections, tables, x), signal, axis)
    return like_signal(fixed.from_rest(sections, x), signal, axis)


def _sosfilt_from_state(
    sos: jax.Array, signal: jax.Array, zi: jax.Array, *, axis: int
) -> tuple[jax.Array, jax.Array]:
    x, axis = signal_last("x", signal, axis), negative_axis(axis, signal)
    sections = as_sections(sos, x)
    batch = check_batches(sos=sos.shape[:-2], x=x.shape[:-1])
    shape = (sos.shape[-2], *_insert_axis(batch, axis, 2))
    state = checked_state(zi, sections, shape, axis, -len(shape))
    state = jnp.moveaxis(signal_last("zi", state, axis), 0, -2)
    y, final = stateful.from_state(sections, x, state)
    return like_signal(y, signal, axis), jnp.moveaxis(final, (-2, -1), (0, axis))


def _lfilter_zi(b: jax.Array, a: jax.Array) -> jax.Array:
    b, a = normalized(b, a, to_inexact("b", b))
    return steady_state(as_section(b, a))[..., 0, :]


def _sosfilt_zi(sos: jax.Array) -> jax.Array:
    sections = as_sections(sos, to_inexact("sos", sos))
    return jnp.moveaxis(steady_state(sections), -2, 0)

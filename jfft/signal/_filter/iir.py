"""Recursive filters with fixed coefficients."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import static_int
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.dtypes import like_signal, promote, to_inexact, to_precision
from jfft._core.public import public
from jfft._dispatch.rounding import needs_whole
from jfft._ops.convolution import along_last
from jfft._ops.doubles import run_unrounded
from jfft._ops.signals import signal_last
from jfft._primitives.arrays import pad_last
from jfft._primitives.recurrence import fixed, stateful
from jfft._primitives.recurrence.steady import steady_state
from jfft._primitives.recurrence.tabulated import apply_tabulated
from jfft.signal._filter.coefficients import (
    as_polynomials,
    as_section,
    as_sections,
    as_sos,
    check_steady,
    normalized,
    on_host,
    tables_for,
)
from jfft.signal._filter.states import (
    check_batches,
    checked_state,
    from_back,
    run_with_state,
    steady_state_in_double,
)

# A numerator that has more taps than this, and than the denominator, is applied by convolution.
_MOST_FUSED_TAPS = 16


@needs_whole(1)
@public
def lfilter(
    b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike | None = None
) -> Any:
    """The filter `b / a` along one axis, as `scipy.signal.lfilter`.

    Concrete double-precision coefficients are applied whole, even to a float32 signal. With traced
    ones above order 2, prefer `sosfilt`: rounding moves the poles of a long polynomial.

    Args:
        b, a: the numerator and denominator, in powers of 1/z. Differentiable. With one coefficient
            in `a`, this is a fast convolution.
        x: the signal. Differentiable.
        axis: the time axis.
        zi: the state to start from, in the shape of `x` but with `max(len(a), len(b)) - 1` values
            along the axis. Differentiable. With it, the result is `(y, final_state)`. A float64
            state stays float64 if rounding it would change the output by over 0.1%.

    Examples:
        >>> jfft.signal.lfilter([1], [1, -0.5], jnp.array([8.0, 0.0, 0.0]))
        Array([8., 4., 2.], dtype=float32)
    """
    x, axis = as_signal("x", x), static_int("axis", axis)
    b, a = as_polynomials(b, a, x)
    if zi is not None:
        return run_with_state(_lfilter_from, (b, a), lambda: on_host(b, a), x, zi, axis=axis)
    tables = tables_for(x, axis, b, a) if is_one_section(b, a) else ()
    return run_unrounded(_lfilter, (b, a), x, tables=tables, axis=axis)


@needs_whole(0)
@public
def sosfilt(sos: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike | None = None) -> Any:
    """A cascade of second-order sections along one axis, as `scipy.signal.sosfilt`.

    Concrete double-precision coefficients are applied whole, even to a float32 signal.

    Args:
        sos: rows of `b0, b1, b2, a0, a1, a2`, of shape (..., sections, 6). Its leading axes
            broadcast with the other axes of `x`. Differentiable.
        x: the signal. Differentiable.
        axis: the time axis.
        zi: the state to start from: an axis for the sections, and then the shape of the result but
            with 2 values along the axis. Differentiable. With it, the result is `(y, final_state)`.
            A float64 state stays float64 if rounding it would change the output by over 0.1%.

    Examples:
        >>> sos = jfft.signal.butter(4, 100, fs=8000, output="sos")
        >>> jfft.signal.sosfilt(sos, jnp.ones((2, 1000)))[:, -1].round(3)
        Array([1., 1.], dtype=float32)
    """
    x, axis = as_signal("x", x), static_int("axis", axis)
    sos = as_sos(sos)
    if zi is not None:
        return run_with_state(_sosfilt_from, [sos], lambda: on_host(sos), x, zi, axis=axis)
    tables = tables_for(x, axis, sos)
    return run_unrounded(_sosfilt, [sos], x, tables=tables, axis=axis)


@public
def lfilter_zi(b: ArrayLike, a: ArrayLike) -> Any:
    """The state in which `lfilter` is settled on an input of 1, as `scipy.signal.lfilter_zi`.

    Differentiable in `b` and `a`. If rounding the state to float32 would change the filter's output
    by over 0.1%, double-precision coefficients give a float64 NumPy array.

    Examples:
        >>> jfft.signal.lfilter_zi([0.25], [1, -0.75])
        Array([0.75], dtype=float32)
    """
    b, a = as_polynomials(b, a)
    check_steady(a)
    state = steady_state_in_double((b, a), lambda: on_host(b, a))
    return run_unrounded(_lfilter_zi, (b, a)) if state is None else state[0]


@public
def sosfilt_zi(sos: ArrayLike) -> Any:
    """The state in which `sosfilt` is settled on an input of 1, as `scipy.signal.sosfilt_zi`.

    It has shape (sections, ..., 2), for `sos` of shape (..., sections, 6). Differentiable. If
    rounding the state to float32 would change the filter's output by over 0.1%, double-precision
    coefficients give a float64 NumPy array.

    Examples:
        >>> jfft.signal.sosfilt_zi([[0.25, 0, 0, 1, -0.75, 0]])
        Array([[0.75, 0.  ]], dtype=float32)
    """
    sos = as_sos(sos)
    check_steady(sos, slice(3, None))
    state = steady_state_in_double([sos], lambda: on_host(sos))
    return run_unrounded(_sosfilt_zi, [sos]) if state is None else np.moveaxis(state, -2, 0)


def is_one_section(b: Any, a: Any) -> bool:
    """Whether the filter runs as one recurrence, with no convolution before it."""
    return a.size > 1 and b.size <= max(a.size, _MOST_FUSED_TAPS)


def polynomial_filter(
    b: jax.Array, a: jax.Array, x: jax.Array, state: jax.Array | None = None
) -> Any:
    """Filter the last axis. The coefficients are normalized, and the state has their precision."""
    length, order = x.shape[-1], max(len(b), len(a)) - 1
    if is_one_section(b, a):
        section = as_section(b, a)
        if state is None:
            return fixed.from_rest(section, x)
        y, final = stateful.from_state(section, x, state[..., None, :])
        return y, final[..., 0, :]

    # A state is a signal that is added after the numerator, and what is left over is the next one.
    # The feedback amplifies the rounding of the sums, so they have the coefficients' precision.
    x, count = to_precision(x, b), length if state is None else length + order
    sums = along_last(x, b, 0, count) if length else pad_last(promote(x, b)[0], 0, count)
    if state is not None:
        sums = jnp.add(*promote(sums, pad_last(state, 0, length)))
    y = sums[..., :length]
    if len(a) > 1:
        y = fixed.from_rest(fixed.feedback_only(a), y)
    if state is None:
        return y
    final = sums[..., length:]
    return y, final - stateful.overhang(a, y, order) if len(a) > 1 else final


def _with_size(batch: tuple[int, ...], axis: int, size: int) -> tuple[int, ...]:
    at = len(batch) + 1 + axis
    return (*batch[:at], size, *batch[at:])


def _lfilter(
    b: jax.Array, a: jax.Array, signal: jax.Array, *tables: jax.Array, axis: int
) -> jax.Array:
    x = signal_last("x", signal, axis)
    b, a = normalized(b, a, x)
    y = apply_tabulated(as_section(b, a), tables, x) if tables else polynomial_filter(b, a, x)
    return like_signal(y, signal, axis)


def _lfilter_from(
    b: jax.Array, a: jax.Array, signal: jax.Array, zi: jax.Array, *, axis: int
) -> tuple[jax.Array, jax.Array]:
    x, axis = signal_last("x", signal, axis), from_back(axis, signal)
    b, a = normalized(b, a, x)
    shape = _with_size(x.shape[:-1], axis, max(len(b), len(a)) - 1)
    state = signal_last("zi", checked_state(zi, b, shape, axis), axis)
    y, final = polynomial_filter(b, a, x, state)
    return like_signal(y, signal, axis), jnp.moveaxis(final, -1, axis)


def _sosfilt(sos: jax.Array, signal: jax.Array, *tables: jax.Array, axis: int) -> jax.Array:
    x, axis = signal_last("x", signal, axis), from_back(axis, signal)
    sections = as_sections(sos, x)
    check_batches(sos=sos.shape[:-2], x=x.shape[:-1])
    if tables:
        return like_signal(apply_tabulated(sections, tables, x), signal, axis)
    return like_signal(fixed.from_rest(sections, x), signal, axis)


def _sosfilt_from(
    sos: jax.Array, signal: jax.Array, zi: jax.Array, *, axis: int
) -> tuple[jax.Array, jax.Array]:
    x, axis = signal_last("x", signal, axis), from_back(axis, signal)
    sections = as_sections(sos, x)
    batch = check_batches(sos=sos.shape[:-2], x=x.shape[:-1])
    shape = (sos.shape[-2], *_with_size(batch, axis, 2))
    state = checked_state(zi, sections, shape, axis, -len(shape))
    state = jnp.moveaxis(signal_last("zi", state, axis), 0, -2)
    y, final = stateful.from_state(sections, x, state)
    return like_signal(y, signal, axis), jnp.moveaxis(final, (-2, -1), (0, axis))


def _lfilter_zi(b: jax.Array, a: jax.Array) -> jax.Array:
    b, a = normalized(b, a, to_inexact("b", b))
    return steady_state(as_section(b, a))[0]


def _sosfilt_zi(sos: jax.Array) -> jax.Array:
    sections = as_sections(sos, to_inexact("sos", sos))
    return jnp.moveaxis(steady_state(sections), -2, 0)

"""Filtering forwards and then backwards, which cancels the phase."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core.arguments import one_of, static_int
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import length_along, negative_axis
from jfft._core.dtypes import like_signal, promote, to_precision
from jfft._core.errors import value_error, with_name
from jfft._core.host import concrete_or_none
from jfft._core.public import public
from jfft._dispatch.rounding import has_poles_in_argument
from jfft._ops.doubles import run_unrounded
from jfft._ops.padding import extend, extension_mode
from jfft._ops.signals import signal_last
from jfft._primitives.arrays import reversed_if
from jfft._primitives.recurrence.settled import from_steady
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
from jfft.signal._filter.iir import is_one_section, polynomial_filter

_PADTYPES = ("odd", "even", "constant", None)


@has_poles_in_argument(1)
@public
def filtfilt(
    b: ArrayLike,
    a: ArrayLike,
    x: ArrayLike,
    axis: int = -1,
    padtype: str | None = "odd",
    padlen: int | None = None,
    method: str = "pad",
    irlen: int | None = None,
) -> jax.Array:
    """Apply the filter `b / a` forwards and then backwards, as `scipy.signal.filtfilt`.

    The result has no delay, and the filter's gain is squared. Concrete double-precision
    coefficients keep all their digits, even with a float32 signal and `jax_enable_x64` off. Without
    x64, `jax.jit` rounds its arguments to float32, so close over such coefficients instead of
    passing them in. For traced coefficients above order 2, prefer `sosfiltfilt`. With a
    single-precision signal, a concrete denominator of order 3 to 64 gives a warning if it is
    unstable.

    Args:
        b: The numerator, in powers of 1/z along the last axis. Any leading axes hold separate
            filters, and broadcast with those of `a` and the other axes of `x`. Differentiable.
        a: The denominator, in the same layout. Neither its first value nor its sum may be 0.
            Differentiable.
        x: The signal, a real or complex array. Differentiable.
        axis: The time axis.
        padtype: How to extend both ends before filtering: "odd" for a point reflection in the end
            sample, "even" for a mirror image, "constant" to repeat the end sample, or None for no
            padding.
        padlen: The number of samples to add at each end, which must be less than the signal's
            length. None means `3 * max(a.shape[-1], b.shape[-1])`.
        method: Only "pad" is supported. SciPy's "gust" raises a `NotImplementedError`.
        irlen: It has no effect, since only the method "gust" uses it.

    Returns:
        The filtered signal, with the precision of `x`, and its shape after broadcasting with the
        leading axes of `b` and `a`.

    Examples:
        >>> jfft.signal.filtfilt([0.5, 0.5], [1], jnp.arange(8.0))
        Array([0., 1., 2., 3., 4., 5., 6., 7.], dtype=float32)
    """
    if one_of("method", method, ("pad", "gust")) == "gust":
        raise NotImplementedError(with_name("method is 'gust'. Use 'pad', with a longer padlen."))
    x, axis = as_signal("x", x), static_int("axis", axis)
    b, a = as_polynomials(b, a, x)
    check_has_steady_state(a)
    taps = max(count_of(b), count_of(a))
    mode = extension_mode("padtype", padtype, _PADTYPES)
    edge = _checked_padlen(x, axis, padtype, 3 * taps if padlen is None else padlen)
    tables = tables_for(x, axis, b, a) if is_one_section(b, a) else ()
    return run_unrounded(_filtfilt, (b, a), x, tables=tables, axis=axis, mode=mode, edge=edge)


@has_poles_in_argument(0)
@public
def sosfiltfilt(
    sos: ArrayLike,
    x: ArrayLike,
    axis: int = -1,
    padtype: str | None = "odd",
    padlen: int | None = None,
) -> jax.Array:
    """Apply second-order sections forwards and then backwards, as `scipy.signal.sosfiltfilt`.

    The result has no delay, and the filter's gain is squared. Concrete double-precision
    coefficients keep all their digits, even with a float32 signal and `jax_enable_x64` off. Without
    x64, `jax.jit` rounds its arguments to float32, so close over such coefficients instead of
    passing them in.

    Args:
        sos: Rows of `b0, b1, b2, a0, a1, a2`, of shape (..., sections, 6). Its leading axes
            broadcast with the other axes of `x`. Each row is divided by its `a0`, which may be
            anything but 0. Differentiable.
        x: The signal, a real or complex array. Differentiable.
        axis: The time axis.
        padtype: How to extend both ends before filtering: "odd" for a point reflection in the end
            sample, "even" for a mirror image, "constant" to repeat the end sample, or None for no
            padding.
        padlen: The number of samples to add at each end, which must be less than the signal's
            length. None means `3 * (order + 1)`, where `order` is that of the whole cascade.

    Returns:
        The filtered signal, with the precision of `x`, and its shape after broadcasting with the
        leading axes of `sos`.

    Examples:
        >>> pulse = jnp.zeros(101).at[50].set(1)
        >>> jfft.signal.sosfiltfilt(jfft.signal.butter(4, 0.1, output="sos"), pulse).argmax()
        Array(50, dtype=int32)
    """
    x, axis = as_signal("x", x), static_int("axis", axis)
    sos = as_sos(sos)
    check_has_steady_state(sos, slice(3, None))
    # The default padding depends on the zeros in sos. If those are traced, or may differ within a
    # batch, the program pads by the most that it could need, and counts the zeros as it runs.
    counts_zeros = False
    if padlen is None and padtype is not None:
        concrete, sections = concrete_or_none(sos), sos.shape[-2]
        least = 3 * (sections + 1)
        padlen = least if concrete is None else _default_padlen(concrete).max(initial=least)
        counts_zeros = concrete is None or concrete.ndim > 2
    mode = extension_mode("padtype", padtype, _PADTYPES)
    edge = _checked_padlen(x, axis, padtype, padlen)
    if counts_zeros:
        edge = min(3 * (2 * sections + 1), length_along("x", x, axis) - 1)
    options: Any = {"axis": axis, "mode": mode, "edge": edge, "counts_zeros": counts_zeros}
    tables = tables_for(x, axis, sos)
    return run_unrounded(_sosfiltfilt, [sos], x, tables=tables, **options)


def _checked_padlen(x: Any, axis: int, padtype: str | None, padlen: Any) -> int:
    edge = 0 if padtype is None else static_int("padlen", padlen)
    length = length_along("x", x, axis)
    if not 0 <= edge < length:
        raise value_error(
            f"x has {length} samples, but padlen is {edge}. Pass a longer signal, or a "
            f"padlen from 0 to {length - 1}."
        )
    return edge


def _default_padlen(sos: Any) -> Any:
    """Return three times the number of taps of the whole filter.

    A first-order section adds one tap, and a second-order section adds two.
    """
    numerators, denominators = ((sos[..., i] == 0).sum(-1) for i in (2, 5))
    # This is the lesser of the two counts, written so that it serves NumPy and JAX arrays alike.
    shared = (numerators + denominators - abs(numerators - denominators)) // 2
    return 3 * (2 * sos.shape[-2] + 1 - shared)


def _filter_both_ways(
    one_pass: Callable[[jax.Array, bool], jax.Array], x: jax.Array, edge: int, mode: str
) -> jax.Array:
    """Pad the signal, filter it in both directions, and crop it.

    `one_pass(x, is_backwards)` filters in one direction, starting from the steady state.
    """
    y = one_pass(one_pass(extend(x, edge, edge, mode), False), True)
    return y[..., edge : y.shape[-1] - edge]


def _filter_from_steady_state(
    sections: jax.Array, tables: tuple[jax.Array, ...], x: jax.Array, is_backwards: bool
) -> jax.Array:
    if tables:
        return apply_tabulated(sections, tables, x, is_settled=True, is_backwards=is_backwards)
    return from_steady(sections, x, is_backwards)


def _filtfilt(
    b: jax.Array,
    a: jax.Array,
    signal: jax.Array,
    *tables: jax.Array,
    axis: int,
    mode: str,
    edge: int,
) -> jax.Array:
    x, axis = signal_last("x", signal, axis), negative_axis(axis, signal)
    check_batches(b=b.shape[:-1], a=a.shape[:-1], x=x.shape[:-1])
    b, a = normalized(b, a, x)
    section = as_section(b, a)

    def one_pass(x: jax.Array, is_backwards: bool) -> jax.Array:
        if is_one_section(b, a):
            return _filter_from_steady_state(section, tables, x, is_backwards)
        x = reversed_if(is_backwards, x)
        first = to_precision(x[..., :1], b)
        state = jnp.multiply(*promote(steady_state(section)[..., 0, :], first))
        return reversed_if(is_backwards, polynomial_filter(b, a, x, state)[0])

    return like_signal(_filter_both_ways(one_pass, x, edge, mode), signal, axis)


def _sosfiltfilt(
    sos: jax.Array,
    signal: jax.Array,
    *tables: jax.Array,
    axis: int,
    mode: str,
    edge: int,
    counts_zeros: bool,
) -> jax.Array:
    x, axis = signal_last("x", signal, axis), negative_axis(axis, signal)
    check_batches(sos=sos.shape[:-2], x=x.shape[:-1])
    sections = as_sections(sos, x)

    def one_pass(x: jax.Array, is_backwards: bool) -> jax.Array:
        if not counts_zeros:
            return _filter_from_steady_state(sections, tables, x, is_backwards)
        x = _hold_start(reversed_if(is_backwards, x), edge, edge - _default_padlen(sos))
        return reversed_if(is_backwards, from_steady(sections, x))

    return like_signal(_filter_both_ways(one_pass, x, edge, mode), signal, axis)


def _hold_start(x: jax.Array, edge: int, spare: jax.Array) -> jax.Array:
    """Replace the first `spare` samples with copies of the sample that follows them.

    A filter in its steady state stays there during those, so this acts as a shorter padding.
    """
    rank = max(x.ndim, spare.ndim + 1)
    x, spare = (lax.broadcast_to_rank(a, rank) for a in (x, spare[..., None]))
    head, times = x[..., :edge], lax.broadcast_to_rank(jnp.arange(edge, dtype=spare.dtype), rank)
    first = jnp.where(times == spare, head, 0).sum(-1, keepdims=True)
    head = jnp.where(times < spare, first, head)
    rest = x[..., edge:]
    is_wider = head.shape[:-1] != rest.shape[:-1]
    return jnp.concatenate([head, rest + jnp.zeros_like(first) if is_wider else rest], -1)

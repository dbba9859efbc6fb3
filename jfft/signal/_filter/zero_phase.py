"""Filtering forwards and then backwards, which cancels the phase."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core.arguments import one_of, static_int
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import length_along
from jfft._core.dtypes import like_signal, promote, to_precision
from jfft._core.errors import value_error, with_name
from jfft._core.host import concrete_or_none
from jfft._core.public import public
from jfft._dispatch.rounding import needs_whole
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
    check_steady,
    normalized,
    tables_for,
)
from jfft.signal._filter.iir import is_one_section, polynomial_filter
from jfft.signal._filter.states import check_batches, from_back

_PADTYPES = ("odd", "even", "constant", None)


@needs_whole(1)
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
    """`lfilter` forwards and then backwards, for no delay, as `scipy.signal.filtfilt`.

    Args:
        b, a, x, axis: as for `lfilter`. Differentiable in all three arrays.
        padtype: how to extend the ends first: "odd", "even", "constant" or None.
        padlen: by how many samples; by default `3 * max(len(a), len(b))`.
        method: only "pad" is supported, so `irlen` has no effect.

    Examples:
        >>> jfft.signal.filtfilt([0.5, 0.5], [1], jnp.arange(8.0))
        Array([0., 1., 2., 3., 4., 5., 6., 7.], dtype=float32)
    """
    if one_of("method", method, ("pad", "gust")) == "gust":
        raise NotImplementedError(with_name("method is 'gust'. Use 'pad', with a longer padlen."))
    x, axis = as_signal("x", x), static_int("axis", axis)
    b, a = as_polynomials(b, a, x)
    check_steady(a)
    taps = max(b.size, a.size)
    mode = extension_mode("padtype", padtype, _PADTYPES)
    edge = _edge(x, axis, padtype, 3 * taps if padlen is None else padlen)
    tables = tables_for(x, axis, b, a) if is_one_section(b, a) else ()
    return run_unrounded(_filtfilt, (b, a), x, tables=tables, axis=axis, mode=mode, edge=edge)


@needs_whole(0)
@public
def sosfiltfilt(
    sos: ArrayLike,
    x: ArrayLike,
    axis: int = -1,
    padtype: str | None = "odd",
    padlen: int | None = None,
) -> jax.Array:
    """`sosfilt` forwards and then backwards, for no delay, as `scipy.signal.sosfiltfilt`.

    The arguments are those of `sosfilt` and `filtfilt`. Differentiable in `sos` and `x`.

    Examples:
        >>> pulse = jnp.zeros(101).at[50].set(1)
        >>> jfft.signal.sosfiltfilt(jfft.signal.butter(4, 0.1, output="sos"), pulse).argmax()
        Array(50, dtype=int32)
    """
    x, axis = as_signal("x", x), static_int("axis", axis)
    sos = as_sos(sos)
    check_steady(sos, slice(3, None))
    # The default padding depends on the zeros in sos. If those are traced, or differ within a
    # batch, the program allows for the most that it can be and counts them as it runs.
    is_counted = False
    if padlen is None and padtype is not None:
        known, sections = concrete_or_none(sos), sos.shape[-2]
        least = 3 * (sections + 1)
        padlen = least if known is None else _default_edge(known).max(initial=least)
        is_counted = known is None or known.ndim > 2
    mode = extension_mode("padtype", padtype, _PADTYPES)
    edge = _edge(x, axis, padtype, padlen)
    if is_counted:
        edge = min(3 * (2 * sections + 1), length_along("x", x, axis) - 1)
    options = {"axis": axis, "mode": mode, "edge": edge, "is_counted": is_counted}
    tables = tables_for(x, axis, sos)
    return run_unrounded(_sosfiltfilt, [sos], x, tables=tables, **options)


def _edge(x: Any, axis: int, padtype: str | None, padlen: Any) -> int:
    edge = 0 if padtype is None else static_int("padlen", padlen)
    length = length_along("x", x, axis)
    if not 0 <= edge < length:
        raise value_error(
            f"x has {length} samples, but padlen is {edge}. Pass a longer signal, or a "
            f"padlen from 0 to {length - 1}."
        )
    return edge


def _default_edge(sos: Any) -> Any:
    """Three times the taps of the whole filter, to which a first-order section adds only one."""
    numerators, denominators = ((sos[..., i] == 0).sum(-1) for i in (2, 5))
    shared = (numerators + denominators - abs(numerators - denominators)) // 2
    return 3 * (2 * sos.shape[-2] + 1 - shared)


def _there_and_back(
    settled: Callable[[jax.Array, bool], jax.Array], x: jax.Array, edge: int, mode: str
) -> jax.Array:
    """`settled(x, is_backwards)` is one pass, which starts in the steady state."""
    y = settled(settled(extend(x, edge, edge, mode), False), True)
    return y[..., edge : y.shape[-1] - edge]


def _settled(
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
    x = signal_last("x", signal, axis)
    b, a = normalized(b, a, x)
    section = as_section(b, a)

    def settled(x: jax.Array, is_backwards: bool) -> jax.Array:
        if is_one_section(b, a):
            return _settled(section, tables, x, is_backwards)
        x = reversed_if(is_backwards, x)
        first = to_precision(x[..., :1], b)
        state = jnp.multiply(*promote(steady_state(section)[0], first))
        return reversed_if(is_backwards, polynomial_filter(b, a, x, state)[0])

    return like_signal(_there_and_back(settled, x, edge, mode), signal, axis)


def _sosfiltfilt(
    sos: jax.Array,
    signal: jax.Array,
    *tables: jax.Array,
    axis: int,
    mode: str,
    edge: int,
    is_counted: bool,
) -> jax.Array:
    x, axis = signal_last("x", signal, axis), from_back(axis, signal)
    check_batches(sos=sos.shape[:-2], x=x.shape[:-1])
    sections = as_sections(sos, x)

    def settled(x: jax.Array, is_backwards: bool) -> jax.Array:
        if not is_counted:
            return _settled(sections, tables, x, is_backwards)
        x = _held(reversed_if(is_backwards, x), edge, edge - _default_edge(sos))
        return reversed_if(is_backwards, from_steady(sections, x))

    return like_signal(_there_and_back(settled, x, edge, mode), signal, axis)


def _held(x: jax.Array, edge: int, spare: jax.Array) -> jax.Array:
    """The first `spare` samples repeat the next, and so leave a settled filter as it is."""
    rank = max(x.ndim, spare.ndim + 1)
    x, spare = (lax.broadcast_to_rank(a, rank) for a in (x, spare[..., None]))
    head, times = x[..., :edge], lax.broadcast_to_rank(jnp.arange(edge, dtype=spare.dtype), rank)
    first = jnp.where(times == spare, head, 0).sum(-1, keepdims=True)
    head = jnp.where(times < spare, first, head)
    rest = x[..., edge:]
    is_wider = head.shape[:-1] != rest.shape[:-1]
    return jnp.concatenate([head, rest + jnp.zeros_like(first) if is_wider else rest], -1)

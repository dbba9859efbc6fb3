"""Filtering forwards and then backwards, which cancels the phase."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jfft import _arguments
from jfft._arguments import ArrayLike
from jfft._memory.run import run
from jfft._primitives.recurrence import stateful
from jfft._transforms.signals import extend, length_along, signal_last
from jfft.signal import _coefficients
from jfft.signal._iir import polynomial_filter
from jfft.signal._precision import alike, restored
from jfft.signal._states import check_batches, from_back

_PADTYPES = {"odd": "odd", "even": "reflect", "constant": "edge", None: "edge"}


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
    caller = "jfft.signal.filtfilt"
    if _arguments.choice(caller, "method", method, ("pad", "gust")) == "gust":
        raise NotImplementedError(f"{caller}: method is 'gust'. Use 'pad', with a longer padlen.")
    x, axis = _arguments.as_signal(caller, "x", x), _arguments.static_int(caller, "axis", axis)
    b, a = _coefficients.as_polynomials(caller, b, a, x)
    _coefficients.check_steady(caller, a, x)
    taps = max((*_arguments.shape_of(b), *_arguments.shape_of(a)), default=1)
    edge = _edge(caller, x, axis, padtype, 3 * taps if padlen is None else padlen)
    return run(caller, _filtfilt, b, a, x, axis=axis, mode=_PADTYPES[padtype], edge=edge)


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
    caller = "jfft.signal.sosfiltfilt"
    x, axis = _arguments.as_signal(caller, "x", x), _arguments.static_int(caller, "axis", axis)
    sos = _coefficients.as_sos(caller, sos, x)
    _coefficients.check_steady(caller, sos, x, slice(3, None))
    # The default padding depends on the zeros in sos. The program allows for the most that it can
    # be, so that it is the same whether or not sos is traced.
    is_counted = padlen is None and padtype is not None
    known, sections = _arguments.known(sos), sos.shape[-2]
    if is_counted:
        least = 3 * (sections + 1)
        _edge(
            caller,
            x,
            axis,
            padtype,
            least if known is None else _default_edge(known).max(initial=least),
        )
        edge = min(3 * (2 * sections + 1), length_along(caller, "x", x, axis) - 1)
    else:
        edge = _edge(caller, x, axis, padtype, padlen)
    options = {"axis": axis, "mode": _PADTYPES[padtype], "edge": edge, "is_counted": is_counted}
    return run(caller, _sosfiltfilt, sos, x, **options)


def _edge(caller: str, x: Any, axis: int, padtype: str | None, padlen: Any) -> int:
    _arguments.choice(caller, "padtype", padtype, _PADTYPES)
    edge = 0 if padtype is None else _arguments.static_int(caller, "padlen", padlen)
    length = length_along(caller, "x", x, axis)
    if not 0 <= edge < length:
        raise ValueError(
            f"{caller}: x has {length} samples, but padlen is {edge}. Pass a longer signal, or a "
            f"padlen from 0 to {length - 1}."
        )
    return edge


def _default_edge(sos: Any) -> Any:
    """Three times the taps of the whole filter, to which a first-order section adds only one."""
    numerators, denominators = ((sos[..., i] == 0).sum(-1) for i in (2, 5))
    shared = (numerators + denominators - abs(numerators - denominators)) // 2
    return 3 * (2 * sos.shape[-2] + 1 - shared)


def _there_and_back(
    settled: Callable[[jax.Array], jax.Array], x: jax.Array, edge: int
) -> jax.Array:
    y = settled(settled(x)[..., ::-1])[..., ::-1]
    return y[..., edge : y.shape[-1] - edge]


def _filtfilt(
    caller: str, b: jax.Array, a: jax.Array, signal: jax.Array, *, axis: int, mode: str, edge: int
) -> jax.Array:
    x = signal_last(caller, "x", signal, axis)
    b, a = _coefficients.normalized(caller, b, a, x)
    steady = _coefficients.steady_state(_coefficients.as_section(b, a))[0]

    def settled(x: jax.Array) -> jax.Array:
        return polynomial_filter(b, a, x, jnp.multiply(*alike(steady, x[..., :1])))[0]

    y = _there_and_back(settled, extend(x, edge, edge, mode), edge)
    return restored(jnp.moveaxis(y, -1, axis), signal)


def _sosfiltfilt(
    caller: str,
    sos: jax.Array,
    signal: jax.Array,
    *,
    axis: int,
    mode: str,
    edge: int,
    is_counted: bool,
) -> jax.Array:
    x, axis = signal_last(caller, "x", signal, axis), from_back(caller, axis, signal)
    check_batches(caller, sos=sos.shape[:-2], x=x.shape[:-1])
    sections = _coefficients.as_sections(caller, sos, x)
    steady = _coefficients.steady_state(sections)

    def settled(x: jax.Array) -> jax.Array:
        x = _held(x, edge, edge - _default_edge(sos)) if is_counted else x
        return stateful.from_state(sections, x, jnp.multiply(*alike(steady, x[..., None, :1])))[0]

    y = _there_and_back(settled, extend(x, edge, edge, mode), edge)
    return restored(jnp.moveaxis(y, -1, axis), signal)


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

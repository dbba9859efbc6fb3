"""Recursive filters with fixed coefficients."""

from typing import Any

import jax
import jax.numpy as jnp

from jfft import _arguments
from jfft._arguments import ArrayLike
from jfft._memory.run import run
from jfft._primitives.arrays import pad_last
from jfft._primitives.recurrence import fixed, stateful
from jfft._transforms.convolution import along_last
from jfft._transforms.signals import signal_last
from jfft.signal import _coefficients
from jfft.signal._precision import alike, restored
from jfft.signal._states import check_batches, checked_state, from_back

# A numerator that has more taps than this, and than the denominator, is applied by convolution.
_MOST_FUSED_TAPS = 16


def lfilter(
    b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike | None = None
) -> Any:
    """The filter `b / a` along one axis, as `scipy.signal.lfilter`.

    Above order 2, prefer `sosfilt`: rounding moves the poles of a long polynomial.

    Args:
        b, a: the numerator and denominator, in powers of 1/z. Differentiable. With one coefficient
            in `a`, this is a fast convolution.
        x: the signal. Differentiable.
        axis: the time axis.
        zi: the state to start from, in the shape of `x` but with `max(len(a), len(b)) - 1` values
            along the axis. Differentiable. With it, the result is `(y, final_state)`.

    Examples:
        >>> jfft.signal.lfilter([1], [1, -0.5], jnp.array([8.0, 0.0, 0.0]))
        Array([8., 4., 2.], dtype=float32)
    """
    caller = "jfft.signal.lfilter"
    x, axis = _arguments.as_signal(caller, "x", x), _arguments.static_int(caller, "axis", axis)
    state = [] if zi is None else [_arguments.as_signal(caller, "zi", zi)]
    return run(
        caller, _lfilter, *_coefficients.as_polynomials(caller, b, a, x), x, *state, axis=axis
    )


def sosfilt(sos: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike | None = None) -> Any:
    """A cascade of second-order sections along one axis, as `scipy.signal.sosfilt`.

    Args:
        sos: rows of `b0, b1, b2, a0, a1, a2`, of shape (..., sections, 6). Its leading axes
            broadcast with the other axes of `x`. Differentiable.
        x: the signal. Differentiable.
        axis: the time axis.
        zi: the state to start from: an axis for the sections, and then the shape of the result but
            with 2 values along the axis. Differentiable. With it, the result is `(y, final_state)`.

    Examples:
        >>> sos = jfft.signal.butter(4, 100, fs=8000, output="sos")
        >>> jfft.signal.sosfilt(sos, jnp.ones((2, 1000)))[:, -1].round(3)
        Array([1., 1.], dtype=float32)
    """
    caller = "jfft.signal.sosfilt"
    x, axis = _arguments.as_signal(caller, "x", x), _arguments.static_int(caller, "axis", axis)
    state = [] if zi is None else [_arguments.as_signal(caller, "zi", zi)]
    return run(caller, _sosfilt, _coefficients.as_sos(caller, sos, x), x, *state, axis=axis)


def lfilter_zi(b: ArrayLike, a: ArrayLike) -> jax.Array:
    """The state in which `lfilter` is settled on an input of 1, as `scipy.signal.lfilter_zi`.

    Differentiable in `b` and `a`.

    Examples:
        >>> jfft.signal.lfilter_zi([0.25], [1, -0.75])
        Array([0.75], dtype=float32)
    """
    caller = "jfft.signal.lfilter_zi"
    b, a = _coefficients.as_polynomials(caller, b, a)
    _coefficients.check_steady(caller, a, b)
    return run(caller, _lfilter_zi, b, a)


def sosfilt_zi(sos: ArrayLike) -> jax.Array:
    """The state in which `sosfilt` is settled on an input of 1, as `scipy.signal.sosfilt_zi`.

    It has shape (sections, ..., 2), for `sos` of shape (..., sections, 6). Differentiable.

    Examples:
        >>> jfft.signal.sosfilt_zi([[0.25, 0, 0, 1, -0.75, 0]])
        Array([[0.75, 0.  ]], dtype=float32)
    """
    caller = "jfft.signal.sosfilt_zi"
    sos = _coefficients.as_sos(caller, sos)
    _coefficients.check_steady(caller, sos, sos, slice(3, None))
    return run(caller, _sosfilt_zi, sos)


def polynomial_filter(
    b: jax.Array, a: jax.Array, x: jax.Array, state: jax.Array | None = None
) -> Any:
    """Along the last axis, with normalized coefficients."""
    length, order = x.shape[-1], max(len(b), len(a)) - 1
    if len(a) > 1 and len(b) <= max(len(a), _MOST_FUSED_TAPS):
        section = _coefficients.as_section(b, a)
        if state is None:
            return fixed.from_rest(section, x)
        y, final = stateful.from_state(section, x, state[..., None, :])
        return y, final[..., 0, :]

    # A state is a signal that is added after the numerator, and what is left over is the next one.
    count = length if state is None else length + order
    sums = along_last(x, b, 0, count) if length else pad_last(alike(x, b)[0], 0, count)
    if state is not None:
        sums = jnp.add(*alike(sums, pad_last(state, 0, length)))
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
    caller: str, b: jax.Array, a: jax.Array, signal: jax.Array, zi: Any = None, *, axis: int
) -> Any:
    x, axis = signal_last(caller, "x", signal, axis), from_back(caller, axis, signal)
    b, a = _coefficients.normalized(caller, b, a, x)
    if zi is None:
        return restored(jnp.moveaxis(polynomial_filter(b, a, x), -1, axis), signal)
    shape = _with_size(x.shape[:-1], axis, max(len(b), len(a)) - 1)
    state = signal_last(caller, "zi", checked_state(caller, zi, x, shape, axis), axis)
    y, final = (jnp.moveaxis(result, -1, axis) for result in polynomial_filter(b, a, x, state))
    return restored(y, signal), restored(final, zi)


def _sosfilt(caller: str, sos: jax.Array, signal: jax.Array, zi: Any = None, *, axis: int) -> Any:
    x, axis = signal_last(caller, "x", signal, axis), from_back(caller, axis, signal)
    sections = _coefficients.as_sections(caller, sos, x)
    batch = check_batches(caller, sos=sos.shape[:-2], x=x.shape[:-1])
    if zi is None:
        return restored(jnp.moveaxis(fixed.from_rest(sections, x), -1, axis), signal)
    shape = (sos.shape[-2], *_with_size(batch, axis, 2))
    state = signal_last(caller, "zi", checked_state(caller, zi, x, shape, axis, -len(shape)), axis)
    y, final = stateful.from_state(sections, x, jnp.moveaxis(state, 0, -2))
    final = jnp.moveaxis(final, (-2, -1), (0, axis))
    return restored(jnp.moveaxis(y, -1, axis), signal), restored(final, zi)


def _lfilter_zi(caller: str, b: jax.Array, a: jax.Array) -> jax.Array:
    b, a = _coefficients.normalized(caller, b, a, _arguments.to_inexact(caller, "b", b))
    return _coefficients.steady_state(_coefficients.as_section(b, a))[0]


def _sosfilt_zi(caller: str, sos: jax.Array) -> jax.Array:
    sections = _coefficients.as_sections(caller, sos, _arguments.to_inexact(caller, "sos", sos))
    return jnp.moveaxis(_coefficients.steady_state(sections), -2, 0)

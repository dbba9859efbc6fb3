"""The state of a recursive filter, from its past outputs and inputs."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp

from jfft._core import compat
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.dtypes import has_x64, like_signal, promote, to_precision
from jfft._core.host import are_concrete, concrete_or_none
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.doubles import as_unrounded, run_unrounded
from jfft._ops.signals import signal_last
from jfft._primitives.recurrence.stateful import overhang
from jfft.signal._filter.coefficients import (
    as_polynomials,
    check_batches,
    count_of,
    normalized,
    widest,
)
from jfft.signal._filter.states import needs_double_state


@public
def lfiltic(b: ArrayLike, a: ArrayLike, y: ArrayLike, x: ArrayLike | None = None) -> jax.Array:
    """Compute the state of `lfilter` from past outputs and inputs, as `scipy.signal.lfiltic`.

    Concrete double-precision coefficients and samples keep all their digits, even with
    `jax_enable_x64` off. Leading axes of all four arguments broadcast.

    Args:
        b: The numerator, in powers of 1/z along the last axis. Differentiable.
        a: The denominator, in the same layout, whose first value is not 0. Differentiable.
        y: The past outputs along the last axis, latest first. Any that are missing are zeros, and
            any beyond the order of `a` are ignored. Differentiable.
        x: The past inputs in the same layout, up to the order of `b`. None means zeros.
            Differentiable.

    Returns:
        The `zi` for `lfilter`, of shape `(..., max(a.shape[-1], b.shape[-1]) - 1)`. It is a JAX
        array with the precision of `y` and `x`, unless the coefficients are concrete doubles and
        rounding the state to float32 would change the filter's output by over 0.1%. Then it is
        float64, which with `jax_enable_x64` off is a NumPy array and needs concrete samples.

    Examples:
        >>> zi = jfft.signal.lfiltic([1], [1, -1, -1], y=[1, 0])
        >>> jfft.signal.lfilter([1], [1, -1, -1], jnp.zeros(5), zi=zi)[0]
        Array([1., 2., 3., 5., 8.], dtype=float32)
    """
    filter_ = as_polynomials(b, a)
    given = {"y": y} if x is None else {"y": y, "x": x}
    past = [as_unrounded(name, as_signal(name, samples)) for name, samples in given.items()]
    operands = dict(zip("bayx", [*filter_, *past], strict=False))
    check_batches(**{name: array.shape[:-1] for name, array in operands.items()})
    can_be_double = has_x64() or are_concrete(*past)
    is_double = can_be_double and needs_double_state(filter_)
    if has_x64() or not is_double:
        return run_unrounded(_lfiltic, [*filter_, *past], is_rounded=not is_double)
    with compat.outside_transformations(), jax.enable_x64(True):
        state: Any = concrete_or_none(run(_lfiltic, *filter_, *past, is_rounded=False))
    return state


def _lfiltic(b: jax.Array, a: jax.Array, *past: jax.Array, is_rounded: bool) -> jax.Array:
    """The state is what the past adds to later outputs: the ends of its two convolutions."""
    y, *inputs = (signal_last("y or x", jnp.atleast_1d(samples), -1) for samples in past)
    signal = widest(y, *inputs)
    b, a = normalized(b, a, widest(signal, b, a))
    order = max(count_of(b), count_of(a)) - 1

    def share(taps: jax.Array, samples: jax.Array) -> jax.Array:
        samples = samples[..., : count_of(taps) - 1]
        return overhang(taps, to_precision(samples[..., ::-1], taps), order)

    state = jnp.subtract(*promote(share(b, inputs[0] if inputs else y[..., :0]), share(a, y)))
    return like_signal(state, signal) if is_rounded else state

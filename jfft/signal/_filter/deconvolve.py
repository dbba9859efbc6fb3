"""Polynomial division, which is a recursive filter."""

from __future__ import annotations

import jax
import jax.numpy as jnp

from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.dtypes import like_signal, promote, to_precision
from jfft._core.host import concrete_or_none
from jfft._core.public import public
from jfft._dispatch.rounding import has_poles_in_argument
from jfft._ops.doubles import as_unrounded, run_unrounded
from jfft._ops.signals import signal_last
from jfft._primitives.arrays import pad_last
from jfft._primitives.batches import align_batches
from jfft._primitives.recurrence import fixed, stateful
from jfft.signal._filter.coefficients import (
    check_batches,
    check_leading_value,
    check_not_empty,
    count_of,
    normalized,
    widest,
)


@has_poles_in_argument(1)
@public
def deconvolve(signal: ArrayLike, divisor: ArrayLike) -> tuple[jax.Array, jax.Array]:
    """Undo a convolution by polynomial division, as `scipy.signal.deconvolve`.

    The results satisfy `signal = convolve(divisor, quotient) + remainder`. The quotient comes from
    the recursive filter `1 / divisor`, so if the divisor has a root outside the unit circle, any
    noise in the signal grows exponentially. For that reason a signal and a divisor that are
    concrete doubles both keep all their digits, even with `jax_enable_x64` off.

    Args:
        signal: The samples, real or complex, along the last axis. Any leading axes broadcast with
            those of `divisor`. Differentiable.
        divisor: The response to remove, along the last axis. Its first value is not 0.
            Differentiable.

    Returns:
        The pair `(quotient, remainder)`, in the precision of `signal`. With n samples and a divisor
        of m, the quotient has `max(n - m + 1, 0)` samples. The remainder has n, and is zero for as
        many as the quotient has.

    Examples:
        >>> jfft.signal.deconvolve([2, 7, 3, 5], [2, 1])
        (Array([1., 3., 0.], dtype=float32), Array([0., 0., 0., 5.], dtype=float32))
    """
    samples = as_unrounded("signal", as_signal("signal", signal))
    taps = as_unrounded("divisor", divisor)
    check_not_empty(signal=samples, divisor=taps)
    check_batches(signal=samples.shape[:-1], divisor=taps.shape[:-1])
    if count_of(taps) <= count_of(samples) and (concrete := concrete_or_none(taps)) is not None:
        check_leading_value("divisor", concrete)
    return run_unrounded(_deconvolve, [samples, taps])


def _deconvolve(signal: jax.Array, divisor: jax.Array) -> tuple[jax.Array, jax.Array]:
    x = signal_last("signal", jnp.atleast_1d(signal), -1)
    a = signal_last("divisor", jnp.atleast_1d(divisor), -1)
    x, a = promote(*(to_precision(values, widest(x, divisor)) for values in (x, a)))
    x, _ = align_batches((x, 1), (a, 1))
    order, count = count_of(a) - 1, max(count_of(x) - count_of(a) + 1, 0)
    quotient, rest = x[..., :count], x[..., count:]
    if count:
        # The divisor's later values reach only the remainder.
        quotient, feedback = normalized(quotient, a[..., :count], x)
        if count_of(feedback) > 1:
            quotient = fixed.from_rest(fixed.feedback_only(feedback), quotient)
        rest -= stateful.overhang(a, quotient, order)
    return like_signal(quotient, signal), like_signal(pad_last(rest, count, 0), signal)

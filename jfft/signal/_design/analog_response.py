"""The frequency responses of analog filters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arrays import ArrayLike
from jfft._core.dtypes import promote, to_real
from jfft._core.errors import type_error, value_error
from jfft._core.host import concrete_or_none
from jfft._core.public import public
from jfft.signal._design.evaluation import (
    Pair,
    as_ratio,
    check_bank_layout,
    count_or_frequencies,
    polynomial_at,
    run_response,
)
from jfft.signal._design.factored_response import as_factors, exponent_of, from_factors, scaled


@public
def freqs(
    b: ArrayLike,
    a: ArrayLike,
    worN: ArrayLike | None = 200,
    plot: Callable[[jax.Array, jax.Array], Any] | None = None,
) -> tuple[jax.Array, jax.Array]:
    """Compute the frequency response of the analog filter `b / a`, as `scipy.signal.freqs`.

    Concrete coefficients are evaluated in double precision, even if `jax_enable_x64` is off, so
    they may be too large for float32. Without x64, `jax.jit` rounds its arguments to float32, so
    close over such coefficients instead of passing them in.

    Args:
        b: The numerator, in falling powers of s along the first axis. Any other axes broadcast with
            the frequencies, so shape (terms, filters, 1) gives a row for each filter.
            Differentiable.
        a: The denominator, in the same layout as `b`. Differentiable.
        worN: An array of angular frequencies, which is differentiable. Or the number of frequencies
            to space logarithmically around the zeros and poles, which needs concrete coefficients.
            None means 200.
        plot: A function to call as `plot(w, h)` with the result, or None.

    Returns:
        The angular frequencies and the complex response `(w, h)`. `w` has shape (worN,), or that of
        an array `worN`, and `h` has that shape broadcast with `b[0]` and `a[0]`. Both have the
        precision of `b`, which is single unless `jax_enable_x64` is set.

    Examples:
        >>> jfft.signal.freqs([2], [1, 2], worN=[0, 2])
        (Array([0., 2.], dtype=float32), Array([1. +0.j , 0.5-0.5j], dtype=complex64))
    """
    filter_ = as_ratio(b, a)
    frequencies = _frequencies(worN, filter_, _roots)
    result = run_response(_polynomial_response, filter_, [frequencies])
    if plot is not None:
        plot(*result)
    return result


@public
def freqs_zpk(
    z: ArrayLike, p: ArrayLike, k: ArrayLike, worN: ArrayLike | None = 200
) -> tuple[jax.Array, jax.Array]:
    """Compute an analog filter's response from its zeros and poles, as `scipy.signal.freqs_zpk`.

    The response is `k * prod(1j * w - z) / prod(1j * w - p)`, and is right even where those
    products would overflow. Concrete zeros, poles and gains are evaluated in double precision, even
    if `jax_enable_x64` is off.

    Args:
        z: The zeros, along the last axis. Any leading axes hold separate filters, and broadcast
            with those of `p` and with `k`. Differentiable.
        p: The poles, in the same layout. Differentiable.
        k: The gain of each filter. Differentiable.
        worN: An array of angular frequencies, which is differentiable. Or the number of frequencies
            to space logarithmically around the zeros and poles, which then have to be concrete.
            None means 200.

    Returns:
        The angular frequencies and the complex response `(w, h)`. `w` has shape (worN,), or that of
        an array `worN`, and `h` has shape `(..., *w.shape)`, with the filters' leading axes. Both
        have the precision of `p`, which is single unless `jax_enable_x64` is set.

    Examples:
        >>> jfft.signal.freqs_zpk([], [-2], 2, worN=[0, 2])
        (Array([0., 2.], dtype=float32), Array([1. +0.j , 0.5-0.5j], dtype=complex64))
    """
    poles, zeros, _ = filter_ = as_factors(z, p, k)
    frequencies = _frequencies(worN, [zeros, poles], np.ravel)
    return run_response(_factored_response, filter_, [frequencies])


def _frequencies(worN: Any, sides: Sequence[Any], roots: Callable[[np.ndarray], np.ndarray]) -> Any:
    """Return the frequencies that were given, or choose some from the roots of both sides."""
    given = count_or_frequencies("worN", 200 if worN is None else worN)
    if type(given) is not int:
        return given
    concrete: list[Any] = list(map(concrete_or_none, sides))
    remedy = "Pass an array of frequencies as worN, such as np.logspace(-1, 3, 200)."
    if any(side is None for side in concrete):
        raise type_error(
            f"worN is {worN}, but a range of frequencies cannot be chosen for a traced filter. "
            f"{remedy}"
        )
    if not all(np.isfinite(side).all() for side in concrete):
        raise value_error(
            f"worN is {worN}, but a range of frequencies cannot be chosen for a filter that holds "
            f"NaN or infinity. {remedy}"
        )
    import scipy.signal  # It takes longer to import than all of jfft.

    zeros, poles = (roots(np.atleast_1d(side + np.float64(0))) for side in concrete)
    return scipy.signal.findfreqs(zeros, poles, given, kind="zp")


def _roots(polynomials: np.ndarray) -> np.ndarray:
    """Return all roots of the polynomials that lie along the first axis."""
    return np.concatenate([[], *map(np.roots, polynomials.reshape(len(polynomials), -1).T)])


def _polynomial_response(b: jax.Array, a: jax.Array, given: jax.Array) -> Pair:
    b, a, w = jnp.atleast_1d(b, a, to_real("worN", given, b))
    check_bank_layout(b, a, "worN", w)
    terms = max(len(b), len(a))

    # Above 1 rad/s both sides are divided by the highest power of s, which leaves polynomials in
    # 1 / s. No term is then larger than its coefficient.
    is_high = abs(w) > 1
    s = _imaginary(jnp.where(is_high, 0, w))
    inverse = _imaginary(-1 / jnp.where(is_high, w, 1))

    def evaluate(c: jax.Array) -> jax.Array:
        padded = jnp.pad(c, [(terms - len(c), 0)] + [(0, 0)] * (c.ndim - 1))
        high, low = polynomial_at(padded, inverse), polynomial_at(c[::-1], s)
        return jnp.where(lax.broadcast_to_rank(is_high, high.ndim), high, low)

    # The derivative of a quotient squares its denominator, so that is brought near to 1 first.
    above, below = promote(evaluate(b), evaluate(a))
    shift = -exponent_of(below)
    return w, scaled(above, shift) / scaled(below, shift)


def _factored_response(p: jax.Array, z: jax.Array, k: jax.Array, given: jax.Array) -> Pair:
    w = jnp.atleast_1d(to_real("worN", given, p))
    return w, from_factors(z, p, k, _imaginary(w))


def _imaginary(x: jax.Array) -> jax.Array:
    return lax.complex(jnp.zeros_like(x), x)

"""Numbers held as the sum of two floats, for nearly twice the precision where there is no float64.

Sums are Knuth's. For products, floats are cut in half with a bit mask; the products of halves are
exact, so it does not matter whether the compiler fuses them into additions.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.dtypes import has_x64


class TwoFloat(NamedTuple):
    """The real or complex number `high + low`. Operands share a dtype, and a rank unless scalar."""

    high: jax.Array
    low: jax.Array

    @staticmethod
    def of(x: jax.Array) -> "TwoFloat":
        return TwoFloat(x, jnp.zeros_like(x))

    def map(self, function: Callable[[jax.Array], Any]) -> "TwoFloat":
        """Apply a function that only moves, drops or negates values to both parts."""
        return TwoFloat(function(self.high), function(self.low))

    def plus(self, other: "TwoFloat") -> "TwoFloat":
        total, error = exact_sum(self.high, other.high)
        return exact_sum(total, error + (self.low + other.low))

    def times(self, other: "TwoFloat") -> "TwoFloat":
        if not jnp.iscomplexobj(self.high):
            return _product(self, other)
        a, b, c, d = (z.map(part) for z in (self, other) for part in (jnp.real, jnp.imag))
        real = _product(a, c).plus(_product(b, d).map(jnp.negative))
        return jax.tree.map(lax.complex, real, _product(a, d).plus(_product(b, c)))

    def narrowed(self, dtype: np.dtype) -> "TwoFloat":
        """Convert a real number to the same precision or a lower one, keeping what is rounded."""
        if dtype == self.high.dtype:
            return self
        high = lax.reduce_precision(self.high, jnp.finfo(dtype).nexp, jnp.finfo(dtype).nmant)
        return TwoFloat(high.astype(dtype), (self.high - high + self.low).astype(dtype))

    def over(self, other: "TwoFloat") -> "TwoFloat":
        """Divide one real number by another."""
        quotient = self.high / other.high
        remainder = self.plus(other.times(TwoFloat.of(-quotient)))
        return exact_sum(quotient, remainder.high / other.high)

    def sum(self, axis: int) -> "TwoFloat":
        """Add in a loop, since XLA's GPU compiler can fail on a reduction of two arrays at once."""
        terms = self.map(lambda x: jnp.moveaxis(x, axis, 0))
        first, others = terms.map(lambda x: x[0]), terms.map(lambda x: x[1:])
        return lax.scan(lambda total, term: (total.plus(term), None), first, others, unroll=2)[0]


def lost_on_entry(value: Any) -> Any:
    """Return what a double from Python or NumPy will lose if JAX rounds it to single."""
    is_double = isinstance(value, float | np.ndarray) and np.result_type(value) == np.float64
    if not is_double or has_x64():
        return np.float32(0)
    with np.errstate(invalid="ignore", over="ignore"):
        return np.float32(np.float64(value) - np.float32(value))


def exact_sum(a: jax.Array, b: jax.Array) -> TwoFloat:
    """Return the rounded sum and its rounding error, which together are exactly `a + b`."""
    total = a + b
    taken = total - a
    return TwoFloat(total, (a - (total - taken)) + (b - taken))


def _halves(x: jax.Array) -> tuple[jax.Array, jax.Array]:
    bits = np.dtype(f"int{8 * x.dtype.itemsize}")
    mask = np.array(-1 << (jnp.finfo(x.dtype).nmant + 2) // 2, bits)
    upper = lax.bitcast_convert_type(lax.bitcast_convert_type(x, bits) & mask, x.dtype)
    return upper, x - upper


def _product(a: TwoFloat, b: TwoFloat) -> TwoFloat:
    (a1, a2), (b1, b2) = _halves(a.high), _halves(b.high)
    middle, middle_error = exact_sum(a1 * b2, a2 * b1)
    total, error = exact_sum(a1 * b1, middle)
    rest = (a2 * b2 + middle_error) + (a.high * b.low + a.low * b.high)
    return exact_sum(total, error + rest)

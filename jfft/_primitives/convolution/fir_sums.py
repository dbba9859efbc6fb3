"""The finite filter and its correlation for a GPU, as reductions over many taps at once.

XLA fuses the gather of the samples and their products into the reduction, so it stores neither.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jfft._primitives.arrays import pad_last
from jfft._primitives.convolution.fir_shape import Fir

# XLA does store the products if there are several billion. This also limits the harm if it does.
_PRODUCTS_PER_PASS = 2**29
_MOST_UNROLLED_PASSES = 2

# This many rounds are correlated at every lag before the next ones, while they are in cache.
_ROUNDS_PER_PART = 2**12


def taps_per_pass(x: jax.Array, fir: Fir) -> int:
    """Return how many taps of each phase one reduction can take, or 0 if it does not apply."""
    if any(map(jax.export.is_symbolic_dim, x.shape)) or 0 in (x.size, fir.outputs):
        return 0
    return _PRODUCTS_PER_PASS // (math.prod(x.shape[:-1]) * fir.rounds * len(fir.phases))


def filtered(table: jax.Array, x: jax.Array, fir: Fir) -> jax.Array:
    """Filter x with taps of shape (..., depth, phases)."""
    passes, size = _passes(x, fir)
    t, q, _ = jnp.indices((size, fir.rounds, 1), sparse=True)
    phases = jnp.asarray(fir.phases[None, None], t.dtype)
    table = jnp.pad(table, [(0, 0)] * (table.ndim - 2) + [(0, passes * size - fir.depth), (0, 0)])

    def part(first: Any) -> jax.Array:
        taps = lax.dynamic_slice_in_dim(table, first, size, table.ndim - 2)[..., None, :]
        products = _products(taps, x, first + t, q, fir)
        if passes * size * fir.up > fir.taps:  # The zeros that fill the table may meet a NaN.
            products = _kept(phases + fir.up * (first + t) < fir.taps, products)
        return products.sum(-3, dtype=x.dtype)

    total = lax.fori_loop(1, passes, lambda i, total: total + part(i * size), part(0))
    return lax.collapse(total, -2)[..., : fir.outputs]


def correlated(y: jax.Array, x: jax.Array, fir: Fir) -> jax.Array:
    """Correlate y with x, and return sums of shape (..., depth, phases)."""
    (passes, size), count = _passes(x, fir), len(fir.phases)
    parts = max(fir.rounds // max(_ROUNDS_PER_PART, 4 * size), 1)  # Their sums are smaller than y.
    part, t, q, p = jnp.indices((parts, size, -(-fir.rounds // parts), count), sparse=True)
    q = part * q.size + q
    i = q * count + p
    grid = pad_last(y, 0, i.size - fir.outputs).reshape(*y.shape[:-1], *i.shape)

    def lags(first: Any) -> jax.Array:
        products = _kept(i < fir.outputs, _products(grid, x, first + t, q, fir))
        return lax.optimization_barrier(products.sum(-2)).sum(-3)  # XLA would merge the two sums.

    if passes <= _MOST_UNROLLED_PASSES:
        return jnp.concatenate([lags(i * size) for i in range(passes)], -2)[..., : fir.depth, :]
    sums = jnp.moveaxis(lax.map(lags, size * jnp.arange(passes)), 0, -3)
    return lax.collapse(sums, -3, -1)[..., : fir.depth, :]


def _passes(x: jax.Array, fir: Fir) -> tuple[int, int]:
    """Return the number of passes, and the taps of each phase in one."""
    passes = -(-fir.depth // taps_per_pass(x, fir))
    return passes, -(-fir.depth // passes)


def _products(factors: jax.Array, x: jax.Array, t: jax.Array, q: jax.Array, fir: Fir) -> jax.Array:
    """Multiply by the sample that tap t of each phase reads in round q, or give 0 outside x."""
    j = q * fir.down - t + lax.broadcast_to_rank(jnp.asarray(fir.newest, q.dtype), q.ndim)
    is_inside = j.astype(f"u{j.dtype.itemsize}") < fir.inputs  # A negative index becomes huge.
    return _kept(is_inside, factors * jnp.take(x, j, -1, mode="clip"))


def _kept(is_kept: jax.Array, products: jax.Array) -> jax.Array:
    return jnp.where(lax.broadcast_to_rank(is_kept, products.ndim), products, 0)

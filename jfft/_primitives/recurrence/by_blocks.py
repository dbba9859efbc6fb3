"""A cascade of real biquads, parallel in time, as matrix products over blocks of samples.

With s = -a1 / 2, the state (z0, z1 + s z0) has the transition matrix M = s I + N, where
N = [[0, 1], [d, 0]] and d = s^2 - a2. N^2 = d I, so every power of M is p I + q N, whether the
poles are complex, real or repeated. In that basis nothing cancels, so only d, the input vector and
the powers need two-float arithmetic, and the signal itself stays in its own precision.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._primitives.arrays import pad_last
from jfft._primitives.recurrence.by_chunks import delayed
from jfft._primitives.twofloat import TwoFloat

_BLOCK_BITS = 6
_BLOCK = 1 << _BLOCK_BITS

_Power = tuple[TwoFloat, TwoFloat]  # p and q.


def filter_by_blocks(sections: jax.Array, x: jax.Array) -> jax.Array:
    """From rest. `sections` is (..., sections, 2, 3), with the batch axes of x."""
    length = x.shape[-1]
    blocks = -(-length // _BLOCK)
    grid = pad_last(x, 0, blocks * _BLOCK - length).reshape(*x.shape[:-1], blocks, _BLOCK)
    tables = _tables(jnp.moveaxis(sections, -3, 0), (blocks - 1).bit_length())

    # A product would spread a NaN to the earlier samples of its block, so it is put back last.
    is_finite = jnp.isfinite(grid)
    grid, _ = lax.scan(_section, jnp.where(is_finite, grid, 0), tables)
    times = lax.broadcasted_iota(np.int32, x.shape, x.ndim - 1)
    first_bad = jnp.where(jnp.isfinite(x), length, times).min(-1, keepdims=True)
    return jnp.where(times < first_bad, lax.collapse(grid, -2)[..., :length], np.nan)


def _tables(sections: jax.Array, levels: int) -> tuple[jax.Array, ...]:
    (b0, b1, b2), (_, a1, a2) = jnp.moveaxis(sections, (-2, -1), (0, 1))[..., None]
    two, s = TwoFloat.of, TwoFloat.of(-a1 / 2)
    d = s.times(s).plus(two(-a2))
    drive_0 = two(b1).plus(two(-a1).times(two(b0)))
    drive_1 = two(b2).plus(two(-a2).times(two(b0))).plus(s.times(drive_0))

    def compose(first: _Power, second: _Power) -> _Power:
        (p, q), (r, t) = first, second
        return p.times(r).plus(q.times(t).times(d)), p.times(t).plus(q.times(r))

    def rounded(power: _Power) -> jax.Array:
        return jnp.stack([power[0].high, power[1].high])

    exponents = lax.broadcast_to_rank(jnp.arange(_BLOCK, dtype=np.int32), b0.ndim)

    def square(carry: tuple[_Power, _Power], bit: jax.Array) -> tuple[Any, jax.Array]:
        """Each of the near powers takes the squares that the bits of its exponent name."""
        near, power = carry
        taken = jax.tree.map(
            lambda new, old: jnp.where(exponents >> bit & 1 == 1, new, old),
            compose(near, power),
            near,
        )
        return (taken, compose(power, power)), rounded(power)

    ones = jnp.ones_like(b0) + jnp.zeros_like(exponents, b0.dtype)
    start = (two(ones), two(jnp.zeros_like(ones))), (s, two(jnp.ones_like(b0)))
    (near, _), squares = lax.scan(square, start, jnp.arange(_BLOCK_BITS + levels, dtype=np.int32))
    (p, q), far = rounded(near), squares[_BLOCK_BITS:, ..., 0]
    e0, e1, gap = (value.high for value in (drive_0, drive_1, d))
    # The state that an impulse leaves n samples later, and the response that it gives.
    states = jnp.stack([p * e0 + q * e1, p * e1 + q * gap * e0], -1)
    response = jnp.concatenate([b0, states[..., :-1, 0]], -1)
    return response, states[..., ::-1, :], jnp.stack([p, q], -2), jnp.moveaxis(far, 2, 0), gap


def _section(grid: jax.Array, tables: tuple[jax.Array, ...]) -> tuple[jax.Array, None]:
    response, into_state, from_state, far, d = tables
    lags = np.arange(_BLOCK) - np.arange(_BLOCK)[:, None]
    toeplitz = pad_last(response, 0, 1)[..., np.where(lags < 0, _BLOCK, lags)]

    def product(a: jax.Array, b: jax.Array) -> jax.Array:
        return jnp.matmul(a, b, precision=lax.Precision.HIGHEST)

    def double(ends: jax.Array, level: tuple[Any, jax.Array]) -> tuple[jax.Array, None]:
        distance, power = level
        (p, q), (u, v) = power[..., None], delayed(ends, distance)
        # An unstable power may have overflowed, which must not spoil a state that is still zero.
        carried = jnp.stack([p * u + q * v, p * v + q * d * u])
        return ends + jnp.where(((u == 0) & (v == 0))[None], 0, carried), None

    ends = jnp.moveaxis(product(grid, into_state), -1, 0)
    ends, _ = lax.scan(double, ends, (1 << np.arange(len(far), dtype=np.int32), far))
    starts = jnp.moveaxis(pad_last(ends, 1, -1), 0, -1)
    return product(grid, toeplitz) + product(starts, from_state), None

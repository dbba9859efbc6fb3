"""A recursive filter of any order, parallel in time, wholly in two-float arithmetic.

The signal is cut into chunks that all step through their samples together. A first pass finds how
each chunk changes the state, as a matrix and a vector. Doubling composes those into the state at
the start of every chunk, and a second pass filters from there.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jfft._primitives.arrays import pad_last
from jfft._primitives.twofloat import TwoFloat

_CHUNK = 64

# The matrices cost the cube of the order. Above this the filter runs as one chunk.
_HIGHEST_ORDER = 24


def filter_by_chunks(b: jax.Array, a: jax.Array, x: jax.Array) -> jax.Array:
    """The transposed direct form II from rest, for x of shape (..., T).

    The coefficients are (order + 1, ..., 1), or (order + 1, ..., T) if they change with time.
    """
    order, length = len(a) - 1, x.shape[-1]
    size = length if order > _HIGHEST_ORDER else min(_CHUNK, length)
    chunks = -(-length // size)

    def by_step(values: jax.Array) -> jax.Array:
        if values.shape[-1] == 1 < length:
            return values[None]
        values = pad_last(values, 0, chunks * size - length)
        return jnp.moveaxis(values.reshape(*values.shape[:-1], chunks, size), -1, 0)

    b, a, inputs = by_step(b), by_step(-a), by_step(x)

    def advance(state: TwoFloat, t: Any, x: jax.Array | None) -> tuple[TwoFloat, jax.Array]:
        """The state is (order, columns, ..., chunks)."""
        feedforward, feedback = (TwoFloat.of(c[t % len(c)][:, None]) for c in (b, a))
        state = state.map(lambda z: jnp.concatenate([z, jnp.zeros_like(z[:1])]))
        if x is not None:
            state = state.plus(feedforward.times(TwoFloat.of(x[None, None])))
        y = state.map(lambda z: z[:1])
        return state.plus(feedback.times(y)).map(lambda z: z[1:]), y.high[0, 0]

    def run(state: TwoFloat, inputs: jax.Array | None) -> tuple[TwoFloat, jax.Array]:
        return lax.scan(lambda z, step: advance(z, *step), state, (jnp.arange(size), inputs))

    start = TwoFloat.of(lax.broadcast(jnp.zeros_like(inputs[0]), (order, 1)))
    if chunks > 1:
        blank = jnp.zeros_like(a[0, :1, None])
        identity = lax.expand_dims(jnp.eye(order, dtype=x.dtype), range(2, blank.ndim)) + blank
        start = _starts(run(TwoFloat.of(identity), None)[0], run(start, inputs)[0], chunks)
    return lax.collapse(jnp.moveaxis(run(start, inputs)[1], 0, -1), -2)[..., :length]


def _starts(matrices: TwoFloat, ends: TwoFloat, chunks: int) -> TwoFloat:
    def double(level: Any, carry: tuple[TwoFloat, TwoFloat]) -> tuple[TwoFloat, TwoFloat]:
        matrices, ends = carry
        earlier = ends.map(lambda z: delayed(z, 1 << level))
        is_shared = matrices.high.shape[-1] == 1
        before = matrices if is_shared else matrices.map(lambda m: delayed(m, 1 << level))
        return matrices.matmul(before), ends.plus(matrices.matmul(earlier))

    _, ends = lax.fori_loop(0, (chunks - 1).bit_length(), double, (matrices, ends))
    return ends.map(lambda z: pad_last(z, 1, -1))


def delayed(x: jax.Array, steps: Any) -> jax.Array:
    """Along the last axis, by a number of steps that is traced and at most its length."""
    n = x.shape[-1]
    return lax.dynamic_slice_in_dim(pad_last(x, n, 0), n - steps, n, x.ndim - 1)

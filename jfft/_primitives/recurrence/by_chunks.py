"""A recursive filter of any order, parallel in time, in twice the precision of its coefficients.

The signal is cut into chunks that all step through their samples together. A first pass finds how
each chunk changes the state, as a matrix and a vector. Those give the state at the start of every
chunk, and a second pass filters from there.

If the filter amplifies an error in its state by G, the matrices have entries of up to G, and so the
chunks amplify rounding by G^2. Twice the precision makes up for that. Multiplying the matrices by
each other would amplify it by G^3, which only orders 1 and 2 can afford. At higher orders the state
is therefore carried from one chunk to the next in turn.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jfft._primitives.arrays import pad_last
from jfft._primitives.define import Target
from jfft._primitives.recurrence.wide import Wide, identity, matmul, widened

_LOW_ORDER, _LOW_ORDER_CHUNK = 2, 32
_UNROLL = 6

# The matrices cost the square of the order at each step. Above these orders there is one chunk.
_HIGHEST_ORDER, _HIGHEST_ORDER_ON_CPU = 64, 24


def filter_by_chunks(target: Target, b: jax.Array, a: jax.Array, x: jax.Array) -> jax.Array:
    """Run the transposed direct form II from rest, for x of shape (..., T).

    The coefficients are (order + 1, ..., 1), or (order + 1, ..., T) if they change with time.
    """
    order, length = len(a) - 1, x.shape[-1]
    # On a GPU each step is a launch, unless it is unrolled. Pairs of doubles compile too slowly.
    unroll = 1 if target.platform == "cpu" or jnp.finfo(a.dtype).bits == 64 else _UNROLL
    size, chunks = _chunks(target, order, length, unroll)

    def by_step(values: jax.Array) -> jax.Array:
        if values.shape[-1] == 1 < length:
            return values[None]
        values = pad_last(values, 0, chunks * size - length)
        return jnp.moveaxis(values.reshape(*values.shape[:-1], chunks, size), -1, 0)

    b, a, inputs = by_step(b), by_step(-a), by_step(x)

    def advance(state: Wide, t: Any, x: jax.Array | None) -> tuple[Wide, jax.Array]:
        """Advance by one sample. The state has shape (order, columns, ..., chunks)."""
        feedforward, feedback = (widened(c[t if len(c) > 1 else 0][:, None]) for c in (b, a))
        state = state.map(lambda z: jnp.concatenate([z, jnp.zeros_like(z[:1])]))
        if x is not None:
            state = state.plus(feedforward.times(widened(x[None, None])))
        y = state.map(lambda z: z[:1])
        return state.plus(feedback.times(y)).map(lambda z: z[1:]), y.high[0, 0].astype(a.dtype)

    def run(state: Wide, inputs: jax.Array | None) -> tuple[Wide, jax.Array]:
        steps = jnp.arange(size), inputs
        return lax.scan(lambda z, step: advance(z, *step), state, steps, unroll=unroll)

    start = widened(lax.broadcast(jnp.zeros_like(inputs[0]), (order, 1)))
    if chunks > 1:
        matrices, ends = run(identity(order, a[0, 0]), None)[0], run(start, inputs)[0]
        if order <= _LOW_ORDER:
            start = _starts_by_doubling(matrices, ends)
        else:
            start = _starts_in_turn(matrices, ends, unroll)
    return lax.collapse(jnp.moveaxis(run(start, inputs)[1], 0, -1), -2)[..., :length]


def _chunks(target: Target, order: int, length: int, unroll: int) -> tuple[int, int]:
    """Return the size of a chunk and their count."""

    def rounded_up(steps: int) -> int:
        """Steps that an unrolled loop leaves over would be compiled apart."""
        return -(-steps // unroll) * unroll

    if order > (_HIGHEST_ORDER_ON_CPU if target.platform == "cpu" else _HIGHEST_ORDER):
        return length, 1
    # Above low orders there are three passes over a chunk, and a dearer one over the chunks.
    balanced = _LOW_ORDER_CHUNK if order <= _LOW_ORDER else max(math.isqrt(length // 2), order)
    if (size := rounded_up(balanced)) >= length:
        return length, 1
    return size, rounded_up(-(-length // size))


def _starts_in_turn(matrices: Wide, ends: Wide, unroll: int) -> Wide:
    def step(state: Wide, chunk: jax.Array) -> tuple[Wide, Wide]:
        matrix, end = jax.tree.map(lambda m: m[..., chunk % m.shape[-1]], (matrices, ends))
        return matmul(matrix, state).plus(end), state

    rest = ends.map(lambda z: jnp.zeros_like(z[..., 0]))
    _, starts = lax.scan(step, rest, jnp.arange(ends.high.shape[-1]), unroll=unroll)
    return starts.map(lambda z: jnp.moveaxis(z, 0, -1))


def _starts_by_doubling(matrices: Wide, ends: Wide) -> Wide:
    def double(level: Any, carry: tuple[Wide, Wide]) -> tuple[Wide, Wide]:
        matrices, ends = carry
        before, earlier = jax.tree.map(lambda z: _delayed(z, 1 << level), carry)
        return matmul(matrices, before), ends.plus(matmul(matrices, earlier))

    levels = (ends.high.shape[-1] - 1).bit_length()
    return lax.fori_loop(0, levels, double, (matrices, ends))[1].map(lambda z: pad_last(z, 1, -1))


def _delayed(x: jax.Array, steps: Any) -> jax.Array:
    """Delay the last axis by a number of steps that is traced and at most its length."""
    n = x.shape[-1]
    return lax.dynamic_slice_in_dim(pad_last(x, n, 0), n - steps, n, x.ndim - 1)

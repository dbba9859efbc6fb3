"""Three ways to locate sliding medians in plain JAX. None needs memory for every window.

Each takes unsigned keys, the increasing offsets of a window's samples, and the number of windows.
It returns the place in the last axis of each window's median.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

# Counting reads this many samples of each window in one pass over the keys.
_SAMPLES_PER_PASS = 32

# Folds `step(state, offset, samples)` over a window, for all windows at once.
_Fold = Callable[[Callable[[Any, Any, jax.Array], Any], Any], Any]


def by_network(keys: jax.Array, offsets: np.ndarray, outputs: int) -> jax.Array:
    """Sort all windows at once by minima and maxima. XLA drops those that the middle ignores."""
    samples = [keys[..., offset : offset + outputs] for offset in offsets.tolist()]
    ranked = list(samples)
    for i, j in _sorting_network(len(samples)):
        ranked[i], ranked[j] = lax.min(ranked[i], ranked[j]), lax.max(ranked[i], ranked[j])

    def fold(step: Callable[..., Any], state: Any) -> Any:
        pairs = zip(offsets, samples, strict=True)
        return functools.reduce(lambda state, pair: step(state, *pair), pairs, state)

    return _place_of(ranked[len(ranked) // 2], len(offsets) // 2, fold)


def _sorting_network(count: int) -> Iterator[tuple[int, int]]:
    """Yield the comparisons of Batcher's merge exchange (Knuth, algorithm 5.2.2 M)."""
    powers = [1 << bit for bit in reversed(range((count - 1).bit_length()))]
    for p in powers:
        for distance, residue in [(p, 0), *((q - p, p) for q in powers if q > p)]:
            yield from ((i, i + distance) for i in range(count - distance) if i & p == residue)


def by_counting(keys: jax.Array, offsets: np.ndarray, outputs: int) -> jax.Array:
    """Find each median's bits from the top, by counting the samples below a guess."""
    rank, bits = len(offsets) // 2, 8 * keys.dtype.itemsize
    passes = -(-len(offsets) // _SAMPLES_PER_PASS)

    def fold(step: Callable[..., Any], state: Any) -> Any:
        def take(state: Any, offset: Any) -> tuple[Any, None]:
            samples = lax.dynamic_slice_in_dim(
                keys, offset, outputs, keys.ndim - 1, allow_negative_indices=False
            )
            return step(state, offset, samples), None

        return lax.scan(take, state, offsets, unroll=-(-len(offsets) // passes))[0]

    def refine(level: jax.Array, median: jax.Array) -> jax.Array:
        guess = median | _bit(bits - 1 - level, keys)
        return jnp.where(_count_below(guess, fold) <= rank, guess, median)

    median = lax.fori_loop(0, bits, refine, jnp.zeros_like(keys[..., :outputs]))
    return _place_of(median, rank, fold)


def _bit(position: jax.Array, like: jax.Array) -> jax.Array:
    return like.dtype.type(1) << position.astype(like.dtype)


def _count_below(limit: jax.Array, fold: _Fold) -> jax.Array:
    zeros = jnp.zeros_like(limit, np.int32)
    return fold(lambda count, _, samples: count + (samples < limit).astype(np.int32), zeros)


def _place_of(median: jax.Array, rank: int, fold: _Fold) -> jax.Array:
    """Return the place of the sample that has this rank in its window, given its key."""

    def step(state: Any, offset: Any, samples: jax.Array) -> Any:
        earlier, found = state
        is_equal = samples == median
        found = jnp.where(is_equal & (earlier == rank), offset, found)
        return earlier + is_equal.astype(np.int32), found

    below = _count_below(median, fold)
    return fold(step, (below, jnp.zeros_like(below)))[1] + _places(median)


def _places(like: jax.Array) -> jax.Array:
    places = jnp.arange(like.shape[-1], dtype=np.int32)
    return jnp.zeros_like(like, np.int32) + lax.broadcast_to_rank(places, like.ndim)


def by_partitions(keys: jax.Array, offsets: np.ndarray, outputs: int) -> jax.Array:
    """Select from windows that are one run, at a cost that does not depend on their length.

    Each level moves the keys that have a 0 in one bit, from the top, ahead of those that have a 1,
    and keeps their order. The samples that can still be a window's median stay together, so two
    indices follow them. This is the query of a wavelet matrix, made as each level is built.
    """
    bits, places = 8 * keys.dtype.itemsize, _places(keys)

    def take(values: jax.Array, at: jax.Array) -> jax.Array:
        return jnp.take_along_axis(values, at, -1, mode="promise_in_bounds")

    def partition(level: jax.Array, state: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
        order, first, stop, rank = state
        is_low = take(keys, order) & _bit(bits - 1 - level, keys) == 0
        lows = jnp.cumulative_sum(is_low, axis=-1, dtype=np.int32, include_initial=True)

        def moved(place: jax.Array, lows_before: jax.Array, is_low: jax.Array) -> jax.Array:
            return jnp.where(is_low, lows_before, lows[..., -1:] + place - lows_before)

        order = _scattered(order, moved(places, lows[..., :-1], is_low))
        before, through = take(lows, first), take(lows, stop)
        has_low_median = rank < through - before
        rank = jnp.where(has_low_median, rank, rank - (through - before))
        first, stop = moved(first, before, has_low_median), moved(stop, through, has_low_median)
        return order, first, stop, rank

    first = places[..., :outputs] + offsets[0]
    start = places, first, first + len(offsets), jnp.full_like(first, len(offsets) // 2)
    order, first, _, rank = lax.fori_loop(0, bits, partition, start)
    return take(order, first + rank)


@functools.partial(jnp.vectorize, signature="(n),(n)->(n)")
def _scattered(values: jax.Array, places: jax.Array) -> jax.Array:
    """Return the values at their new places, which are a permutation."""
    return jnp.zeros_like(values).at[places].set(values, unique_indices=True)

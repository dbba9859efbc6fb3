"""Thins peaks to a least distance, with no sort and no step for each peak.

The rule is greedy: the highest peak stays, those too near it go, and so on down. Two passes give
the same peaks.

1. Consider only the peaks up to p, and call the last of them that stays the leader. The next peak
   meets no other survivor, so it takes the lead if it is far enough from the leader, or at least as
   high. So each leader names the next one, and the leaders form a chain from the first peak.
2. The last leader stays. Those too near it go, and the peaks before them are thinned as if nothing
   followed, so the last leader among them stays. That is a second chain, which runs backwards.

Each chain is followed by pointer doubling, in about log2 of its length in steps.
"""

import jax
import jax.numpy as jnp
import numpy as np

from jfft.signal._peaks.indices import count_to, repeat, take, varying_like
from jfft.signal._peaks.table import Columns, Table
from jfft.signal._peaks.tree import Tree


def thinned(table: Table, x: jax.Array, distance: jax.Array) -> Table:
    """Drop the lower of peaks that are less than `distance` apart, or the earlier of equal ones."""

    def keep_leaders(leader: jax.Array, columns: Columns) -> tuple[jax.Array, Columns, jax.Array]:
        peaks = columns["peaks"]
        heights = take(x, peaks)
        takes_lead = (peaks - leader >= distance) | (heights >= take(x, leader))
        last_near = jnp.searchsorted(peaks, peaks + distance) - 1
        following, _ = Tree.of(heights).walk(
            count_to(len(peaks)) + 1, last_near, 1, lambda _, greatest: greatest < heights
        )
        keep = _chain(takes_lead, following)
        return jnp.where(keep, peaks, leader).max(), columns, keep

    def keep_spaced(latest: jax.Array, columns: Columns) -> tuple[jax.Array, Columns, jax.Array]:
        peaks = columns["peaks"]
        keep = _chain(latest - peaks >= distance, jnp.searchsorted(-peaks, distance - peaks))
        return jnp.where(keep, peaks, latest).min(), columns, keep

    leaders = table.scan(keep_leaders, -distance)
    return leaders.backwards().scan(keep_spaced, len(x) + distance).backwards()


def _chain(may_start: jax.Array, following: jax.Array) -> jax.Array:
    """Mark the first row that may start, the row `following` that one, and so on to the end."""
    end = len(following)
    rows = count_to(end)
    start = jnp.where(may_start, rows, end).min()

    # While `jumps` leads 2**k links ahead, bit k of i says whether link i of the chain takes it.
    def double(state: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
        links, jumps, bit = state
        return jnp.where(rows & bit != 0, take(jumps, links), links), take(jumps, jumps), 2 * bit

    def is_unfinished(state: tuple[jax.Array, ...]) -> jax.Array:
        _, jumps, _ = state
        return take(jumps, start) < end

    jumps = jnp.pad(following, (0, 1), constant_values=end)
    first: tuple[jax.Array, ...] = jnp.full_like(rows, start), jumps, jnp.asarray(1, np.int32)
    links, _, _ = repeat(double, varying_like(following, first), is_unfinished, end.bit_length())
    return jnp.zeros_like(may_start).at[links].set(True, mode="drop")

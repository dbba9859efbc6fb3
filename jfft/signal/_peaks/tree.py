"""Walks from many samples of a signal at once, each in steps that grow with the log of its length.

The tree holds the least and the greatest sample of each aligned block of 1, 2, 4, ... samples. A
walk crosses a whole block if those show that no sample in it would stop it, and then tries a block
twice as long if it is aligned with one. Otherwise it tries the nearer half of the block. So it
takes at most four steps for each doubling of the distance, and the tree takes linear memory.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jfft.signal._peaks.indices import repeat, take, varying_like

_STOPPED = -1


class _Walk(NamedTuple):
    position: jax.Array  # The first sample that has not been crossed.
    level: jax.Array  # The next block to try has 2**level samples.
    lowest: jax.Array


class Tree(NamedTuple):
    """The blocks of a signal, from the shortest to the longest. One that holds a NaN is NaN."""

    least: jax.Array
    greatest: jax.Array
    level_starts: np.ndarray

    @staticmethod
    def of(x: jax.Array) -> "Tree":
        least, greatest = [x], [x]
        while pairs := len(least[-1]) // 2:
            least.append(jnp.minimum(*_pairs(least[-1], pairs)))
            greatest.append(jnp.maximum(*_pairs(greatest[-1], pairs)))
        starts = np.cumsum([0, *map(len, least)], dtype=np.int32)
        return Tree(jnp.concatenate(least), jnp.concatenate(greatest), starts)

    def block_around(self, indices: jax.Array, level: int) -> tuple[jax.Array, jax.Array]:
        """Return the least and the greatest of some block of up to 2**level that has each index."""
        level = min(level, len(self.level_starts) - 2)
        blocks = self.level_starts[level] + (indices >> level)
        blocks = jnp.where(blocks < self.level_starts[level + 1], blocks, indices)
        return take(self.least, blocks), take(self.greatest, blocks)

    def walk(
        self,
        start: jax.Array,
        limit: jax.Array,
        direction: np.ndarray | int,
        may_cross: Callable[[jax.Array, jax.Array], jax.Array],
    ) -> tuple[jax.Array, jax.Array]:
        """Cross samples from each start, in a direction of 1 or -1, up to and including its limit.

        Args:
            start, limit: arrays of one shape. The limits are indices of the signal.
            direction: 1 or -1, or an array of those that broadcasts to that shape.
            may_cross: `(least, greatest) ->` whether each walk may cross all of its block.

        Returns:
            The first index that is not crossed, and the least of the start and the samples crossed.
        """

        def step(walk: _Walk) -> _Walk:
            position, level, lowest = walk
            block = take(jnp.asarray(self.level_starts), level) + (position >> level)
            least, greatest = take(self.least, block), take(self.greatest, block)
            remaining, span = (limit - position) * direction + 1, 1 << level
            crosses = (level != _STOPPED) & (span <= remaining) & may_cross(least, greatest)
            position = jnp.where(crosses, position + span * direction, position)
            # A walk to the left is at the last sample of its block, one before a boundary.
            is_aligned = (position + (1 - direction) // 2) & span == 0
            level = jnp.where(crosses, level + is_aligned.astype(np.int32), level - 1)
            level = jnp.where(crosses & (span == remaining), _STOPPED, jnp.maximum(level, _STOPPED))
            return _Walk(position, level, jnp.where(crosses, jnp.minimum(lowest, least), lowest))

        first = varying_like(
            self.least, _Walk(start, jnp.zeros_like(start), take(self.least, start))
        )
        most_steps = 4 * (len(self.level_starts) - 1)
        last = repeat(step, first, lambda walk: walk.level.max() != _STOPPED, most_steps)
        return last.position, last.lowest


def _pairs(x: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
    return jax.lax.slice(x, [0], [2 * count], [2]), jax.lax.slice(x, [1], [2 * count], [2])

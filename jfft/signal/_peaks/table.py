"""A table with a row for each peak, which is filtered a chunk of rows at a time.

A signal of n samples may have n / 2 peaks, and an array has to have room for that many. A loop that
ends with the last real row keeps the work in proportion to the peaks that there are.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core import compat
from jfft.signal._peaks.indices import count_to, take, varying_like

Columns: TypeAlias = dict[str, jax.Array]

_SMALLEST_CHUNK = 1024
# Under `vmap`, each turn of the loop copies the whole table, so their number has to be bounded.
_MOST_CHUNKS = 256


class Table(NamedTuple):
    """Rows that are read, or computed, on demand."""

    rows_at: Callable[[jax.Array], Columns]
    length: jax.Array
    capacity: int  # The length is at most this.
    chunk: int

    def backwards(self) -> "Table":
        return self._replace(rows_at=lambda rows: self.rows_at(self.length - 1 - rows))

    def where(self, step: Callable[[Columns], tuple[Columns, jax.Array]]) -> "Table":
        """Filter by `step(chunk) -> (new columns, which rows to keep)`."""
        return self.scan(lambda carry, columns: (carry, *step(columns)), ())

    def scan(
        self, step: Callable[[Any, Columns], tuple[Any, Columns, jax.Array]], carry: Any
    ) -> "Table":
        """Filter by `step(carry, chunk) -> (carry, new columns, which rows to keep)`, in order.

        The last chunk is filled up with copies of the last row.
        """

        @functools.partial(jax.jit, inline=compat.INLINE)  # One trace gives the dtypes too.
        def step_from(start: jax.Array, carry: Any) -> tuple[Any, Columns, jax.Array]:
            rows = start + count_to(self.chunk)
            carry, columns, keep = step(carry, self.rows_at(jnp.minimum(rows, self.length - 1)))
            return carry, columns, keep & (rows < self.length)

        def append(state: tuple[Any, ...]) -> tuple[Any, ...]:
            start, carry, stored, length = state
            carry, columns, keep = step_from(start, carry)
            lengths = length + jnp.cumsum(keep, dtype=np.int32)
            rows = jnp.where(keep, lengths - 1, self.capacity)
            stored = {
                name: stored[name].at[rows].set(columns[name], mode="drop") for name in stored
            }
            return start + self.chunk, carry, stored, lengths[-1]

        zero = jnp.zeros_like(self.length)
        _, like, _ = jax.eval_shape(step_from, zero, carry)
        empty = {name: jnp.zeros(self.capacity, column.dtype) for name, column in like.items()}
        first = varying_like(zero, (zero, carry, empty, zero))
        if self.chunk >= self.capacity:
            *_, stored, length = append(first)
        else:
            *_, stored, length = lax.while_loop(lambda state: state[0] < self.length, append, first)
        return self._replace(rows_at=functools.partial(_rows_of, stored), length=length)

    def head(self, size: int) -> Columns:
        """Return the first `size` rows. Those beyond the length hold any numbers."""
        return self.rows_at(count_to(size))


def with_chunk_size(function: Callable[[int], Any], capacity: int) -> Any:
    """Call `function(chunk)` with the size that suits the platform.

    A CPU pays for each row, and so takes small chunks. A GPU pays for each step, and takes one.
    """
    if capacity <= _SMALLEST_CHUNK:
        return function(capacity)
    small = max(_SMALLEST_CHUNK, -(-capacity // _MOST_CHUNKS))
    return lax.platform_dependent(cpu=lambda: function(small), default=lambda: function(capacity))


def _rows_of(columns: Columns, rows: jax.Array) -> Columns:
    return {name: take(column, rows) for name, column in columns.items()}

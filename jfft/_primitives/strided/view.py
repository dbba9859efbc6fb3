"""Which elements of an array a strided view holds, and which of them it holds twice."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jax import lax

_T = TypeVar("_T")


class Dimension(NamedTuple):
    stride: int
    size: int
    position: int  # The index of this dimension in the view's shape.


def extent_of(dimensions: Sequence[Dimension]) -> int:
    """Count the elements from the first to the last that the dimensions reach, inclusive."""
    return 1 + sum((size - 1) * stride for stride, size, _ in dimensions)


@dataclasses.dataclass(frozen=True)
class View:
    """Element i of the view is at `offset + sum(i * strides)` on each of the base's `axes`.

    The view's dimensions take the place of the first of those axes. The base's other axes are
    batches. Only a diagonal has more than one axis.
    """

    axes: tuple[int, ...]  # Ascending.
    offsets: tuple[int, ...]  # One for each axis.
    shape: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()  # Not negative.
    may_be_box: bool = True  # False if a traced position puts it across the end of a row.

    def batches(self, of_base: Sequence[_T]) -> tuple[_T, ...]:
        """Given a value for each axis of the base, return the values of its batch axes."""
        return tuple(value for axis, value in enumerate(of_base) if axis not in self.axes)

    def arrange(self, of_base: Sequence[_T], of_view: Sequence[_T]) -> tuple[_T, ...]:
        """Merge values for the axes of the base and of the view, such as sizes, in result order."""
        batches, first = self.batches(of_base), self.axes[0]
        return (*batches[:first], *of_view, *batches[first:])

    @property
    def dimensions(self) -> list[Dimension]:
        """The dimensions that move through the base, from the longest stride to the shortest."""
        every = map(Dimension, self.strides, self.shape, range(len(self.shape)))
        return sorted((d for d in every if d.stride > 0 and d.size > 1), reverse=True)

    def displacements(self) -> jax.Array:
        """Return the index table, `sum(i * strides)`. A regular view does not need it."""
        table = jnp.zeros(self.shape, int)
        for stride, _, position in self.dimensions:
            table += stride * lax.broadcasted_iota(table.dtype, self.shape, position)
        return table

    @property
    def may_overlap(self) -> bool:
        return self._repeats() != []

    def is_last_visit(self) -> jax.Array:
        """Return, for each element, whether no later one in row-major order has its place."""
        repeats = self._repeats()
        if repeats is None:
            places = self.displacements()
            order = jnp.arange(places.size).reshape(self.shape)
            latest = jnp.zeros(extent_of(self.dimensions), order.dtype).at[places].max(order)
            return latest[places] == order

        def stays_inside(position: int, step: int) -> jax.Array:
            moved = lax.broadcasted_iota(int, self.shape, position) + step
            return (moved >= 0) & (moved < self.shape[position])

        is_last = jnp.ones(self.shape, bool)
        for repeat in repeats:
            is_last &= ~functools.reduce(
                jnp.logical_and, map(stays_inside, repeat, repeat.values())
            )
        return is_last

    def _repeats(self) -> list[dict[int, int]] | None:
        """Find the shortest moves forwards that return to the same place.

        Each move is a number of steps for some dimensions. They can be found if the dimensions
        nest, singly or in pairs as those of a sliding window do, so that no move within the inner
        ones can make up for a move of an outer one. Otherwise the result is None.
        """
        pairs = enumerate(zip(self.strides, self.shape, strict=True))
        repeats = [{position: 1} for position, (stride, size) in pairs if stride == 0 and size > 1]
        remaining = self.dimensions
        while remaining:
            outer = remaining.pop(0)
            if outer.stride >= extent_of(remaining):
                continue
            first, second = sorted([outer, remaining.pop(0)], key=lambda d: d.position)
            unit = math.gcd(first.stride, second.stride)
            if unit < extent_of(remaining):
                return None
            forwards, backwards = second.stride // unit, first.stride // unit
            if forwards < first.size and backwards < second.size:
                repeats.append({first.position: forwards, second.position: -backwards})
        return repeats

"""A Fourier transform of a sharded array, as local transforms and the exchanges between them."""

import dataclasses
import math
from typing import Any, NamedTuple

import jax

from jfft._primitives.arrays import resize
from jfft._primitives.fourier.dft import Dft, Kind
from jfft._sharded.four_step import four_step
from jfft._sharded.layout import Layout, exchange


class Problem(NamedTuple):
    """A transform whose arguments are checked."""

    shape: tuple[int, ...]
    kind: Kind
    axes: tuple[int, ...]  # The last is the real one.
    lengths: tuple[int, ...]  # The input is cropped or padded to these lengths of the signal.
    sign: int
    norm_power: float  # The result is divided by the size to this power.

    def over(self, axes: tuple[int, ...]) -> "Problem":
        """Return the factor of the transform that acts on some of its axes."""
        kind = self.kind if self.axes[-1] in axes else Kind.COMPLEX
        lengths = tuple(self.lengths[self.axes.index(axis)] for axis in axes)
        return self._replace(kind=kind, axes=axes, lengths=lengths)

    def sizes(self, half_kind: Kind) -> dict[int, int]:
        """Return the size of each transformed axis.

        The real axis has the size of a half spectrum if the transform is of the kind `half_kind`.
        """
        sizes = dict(zip(self.axes, self.lengths, strict=True))
        if self.kind is half_kind:
            sizes[self.axes[-1]] = self.lengths[-1] // 2 + 1
        return sizes

    def shape_after(self, axes: tuple[int, ...]) -> tuple[int, ...]:
        sizes = self.sizes(Kind.REAL_TO_HALF)
        return tuple(sizes[axis] if axis in axes else n for axis, n in enumerate(self.shape))

    @property
    def dft(self) -> Dft:
        scale = math.prod(self.lengths) ** -self.norm_power
        weight = 2 if self.kind is Kind.HALF_TO_REAL else 1
        return Dft(self.kind, self.axes, self.lengths[-1], self.sign, scale, weight)

    def __call__(self, x: jax.Array, *, may_overwrite: bool = False) -> jax.Array:
        """Transform an array whose transformed axes are not split."""
        return self.dft(resize(x, self.sizes(Kind.HALF_TO_REAL)), may_overwrite=may_overwrite)


@dataclasses.dataclass(frozen=True)
class Exchange:
    shape: tuple[int, ...]
    source: Layout
    target: Layout

    def __call__(self, x: jax.Array) -> jax.Array:
        return exchange(x, self.shape, self.source, self.target)


@dataclasses.dataclass(frozen=True)
class FourStep:
    dft: Dft
    names: tuple[str, ...]

    def __call__(self, x: jax.Array) -> jax.Array:
        return four_step(x, self.dft, self.names)


Step = Problem | Exchange | FourStep


class Route(NamedTuple):
    """The steps take the array from `first` to `last`, which use the same mesh axes."""

    problem: Problem
    mesh: Any
    first: Layout
    steps: tuple[Step, ...]
    last: Layout
    target: Layout  # It differs from `last` only by further splits.

    def on_shard(self, x: jax.Array) -> jax.Array:
        for i, step in enumerate(self.steps):
            x = step(x, may_overwrite=i > 0) if isinstance(step, Problem) else step(x)
        return x

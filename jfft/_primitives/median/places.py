"""The place of the median in each window that slides along a row of integer keys.

Its result is an index, so it has no derivative; reading the samples at those places has one. Equal
keys rank in the order of their places, which makes every method choose the same sample.
"""

import dataclasses

import jax
import numpy as np
from jax.extend.core import Primitive

from jfft._kernels.call import call_kernel
from jfft._kernels.loader import declare_handler
from jfft._primitives.batches import batch_aligned, with_core
from jfft._primitives.define import Target, define
from jfft._primitives.median import methods
from jfft._primitives.stored import stored

_HANDLER = declare_handler("jfft_median_v1")

# A network is the fastest method up to this many samples, and takes too long to compile above.
_LARGEST_NETWORK = 27
# From this length on, a run costs less by partitions than by counting.
_SHORTEST_PARTITIONED = {"cpu": 48, "gpu": 256}


@dataclasses.dataclass(frozen=True)
class Window:
    """The window of output i holds `lengths[r]` samples from `i + starts[r]` on, for each run r."""

    starts: tuple[int, ...]
    lengths: tuple[int, ...]

    @classmethod
    def of(cls, offsets: np.ndarray) -> "Window":
        """Join increasing offsets into runs."""
        firsts = np.flatnonzero(np.diff(offsets, prepend=-2) != 1)
        lengths = np.diff(firsts, append=len(offsets))
        return cls(tuple(offsets[firsts].tolist()), tuple(lengths.tolist()))

    @property
    def offsets(self) -> np.ndarray:
        runs = zip(self.starts, self.lengths, strict=True)
        return np.concatenate([start + np.arange(length, dtype=np.int32) for start, length in runs])

    def outputs(self, samples: int) -> int:
        return samples + 1 - (self.starts[-1] + self.lengths[-1])


def median_places(keys: jax.Array, window: Window) -> jax.Array:
    """Return where each window that fits in the last axis has its median.

    The keys are unsigned, with 32 or 64 bits. An even window gives the upper of its middle two.
    """
    return median_p.bind(keys, window=window)


def _portable(target: Target, keys: jax.Array, *, window: Window) -> jax.Array:
    offsets, outputs = window.offsets, window.outputs(keys.shape[-1])
    if len(offsets) <= _LARGEST_NETWORK:
        places = methods.by_network(keys, offsets, outputs)
        # A CPU would fuse the network into the gather that follows, which is not vectorised.
        return stored(places) if target.platform == "cpu" else places
    shortest = _SHORTEST_PARTITIONED["cpu" if target.platform == "cpu" else "gpu"]
    if len(window.starts) == 1 and len(offsets) >= shortest:
        return methods.by_partitions(keys, offsets, outputs)
    return methods.by_counting(keys, offsets, outputs)


def _native(target: Target, keys: jax.Array, *, window: Window) -> jax.Array:
    if sum(window.lengths) <= _LARGEST_NETWORK:
        return _portable(target, keys, window=window)
    return call_kernel(
        _HANDLER,
        jax.ShapeDtypeStruct((*keys.shape[:-1], window.outputs(keys.shape[-1])), np.int32),
        keys,
        batch_rank=keys.ndim - 1,
        attributes=dataclasses.asdict(window),
    )


median_p: Primitive = define(
    "jfft_median",
    result=lambda keys, *, window: with_core(keys, 1, [window.outputs(keys.shape[-1])], np.int32),
    batch=batch_aligned(lambda: median_p, (1,)),
    portable=_portable,
    native=_native,
)

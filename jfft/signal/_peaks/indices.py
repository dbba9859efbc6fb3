"""Lists of indices whose length is known only at run time, in arrays of a fixed size."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core import compat
from jfft._primitives.define import unify_varying_axes

_State = TypeVar("_State")

PADDING = -1

_WORD = 32


def take(values: jax.Array, indices: jax.Array) -> jax.Array:
    """Index a vector. An index beyond either end reads that end."""
    return values.at[indices].get(mode="clip", wrap_negative_indices=False)


def count_to(stop: int) -> jax.Array:
    return jnp.arange(stop, dtype=np.int32)


def whole_samples(length: jax.Array, most: int) -> jax.Array:
    """Round a length up to an integer from 1 to `most`."""
    return jnp.clip(jnp.ceil(length.astype(float)), 1, most).astype(np.int32)


def varying_like(model: jax.Array, state: _State) -> _State:
    """Give the first state of a loop the mesh axes that `model` varies over, inside `shard_map`."""
    return jax.tree.map(lambda leaf: unify_varying_axes(model, leaf)[1], state)


def repeat(
    step: Callable[[_State], _State], first: _State, goes_on: Callable[[_State], Any], most: int
) -> _State:
    """Take steps while `goes_on(state)`, which must be false after `most` of them.

    Further steps must do no harm. A GPU takes them all, since its host would wait for each test.
    """
    step = jax.jit(step, inline=compat.INLINE)  # Both loops share one trace.
    return lax.platform_dependent(
        cpu=lambda: lax.while_loop(goes_on, step, first),
        default=lambda: lax.fori_loop(0, most, lambda _, state: step(state), first),
    )


def on_automatic_axes(function: Callable[..., Any], *arrays: jax.Array) -> Any:
    """Call the function, and let the compiler shard it if the arrays are on an explicit mesh.

    Under a `vmap` over such a mesh, JAX could not infer the shardings of the gathers.
    """
    meshes = (jax.typeof(array).sharding.mesh for array in arrays)
    if (mesh := next((mesh for mesh in meshes if mesh.explicit_axes), None)) is None:
        return function(*arrays)
    with jax.sharding.use_abstract_mesh(mesh):
        return jax.sharding.auto_axes(function, out_sharding=jax.P())(*arrays)


class BitSet(NamedTuple):
    """The indices at which a mask is true, packed so that only its words need a running sum."""

    words: jax.Array  # Index i is bit i % 32 of word i // 32. The last word is not full.
    totals: jax.Array  # The number of indices up to the end of each word.

    @staticmethod
    def of(mask: jax.Array) -> "BitSet":
        bits = jnp.pad(mask, (0, _WORD - len(mask) % _WORD)).reshape(-1, _WORD).astype(np.uint32)
        words = (bits << jnp.arange(_WORD, dtype=np.uint32)[None]).sum(1, dtype=np.uint32)
        return BitSet(words, jnp.cumsum(_ones(words)))

    @property
    def total(self) -> jax.Array:
        return self.totals[-1]

    def nth(self, ranks: jax.Array) -> jax.Array:
        """Return the index with each rank, counted from 0. A rank too large gives any number."""
        place = jnp.searchsorted(self.totals, ranks, side="right")
        word = take(self.words, place)
        ranks = ranks - take(self.totals, place) + _ones(word)
        bit = jnp.zeros_like(ranks)
        for half in (16, 8, 4, 2, 1):
            bit += half * (_ones(_lowest_bits(word, bit + half)) <= ranks).astype(np.int32)
        return place * _WORD + bit

    def first_from(self, starts: jax.Array) -> jax.Array:
        """Return the first index at or after each start. There has to be one."""
        places = count_to(len(self.words))
        occupied = lax.cummin(jnp.where(self.words != 0, places, len(places)), reverse=True)
        place, bit = starts // _WORD, starts % _WORD
        rest = take(self.words, place) >> bit.astype(np.uint32)
        later = take(occupied, place + 1)
        in_later_word = later * _WORD + _trailing_zeros(take(self.words, later))
        return jnp.where(rest != 0, starts + _trailing_zeros(rest), in_later_word)


def _ones(words: jax.Array) -> jax.Array:
    return lax.population_count(words).astype(np.int32)


def _lowest_bits(words: jax.Array, count: jax.Array) -> jax.Array:
    return words & ((1 << count.astype(np.uint32)) - 1)


def _trailing_zeros(words: jax.Array) -> jax.Array:
    return _ones(~words & (words - 1))

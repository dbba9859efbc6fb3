"""The filter bank in plain JAX, as sums of shifted slices that XLA fuses. Nothing is transposed."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._primitives.arrays import pad_axis
from jfft._primitives.define import Target
from jfft._primitives.filter_bank.shape import Bank
from jfft._primitives.stored import stored

# A longer filter takes several passes, which keeps its program small.
_TERMS_PER_PASS = 20


def analysis(target: Target, taps: jax.Array, x: jax.Array, *, bank: Bank) -> list[jax.Array]:
    # A CPU does not vectorise a sum into which it has fused the extension.
    extended = stored(_extended(x, bank)) if target.platform == "cpu" else _extended(x, bank)

    def terms(k: Any) -> list[jax.Array]:
        samples = _read_by_tap(k, extended, bank)
        return [samples * _along(_taps_from(k, 1, row), bank.axis, x) for row in taps]

    return _total(terms, bank.taps)


def synthesis(target: Target, taps: jax.Array, *bands: jax.Array, bank: Bank) -> jax.Array:
    """Compute all the samples that one step passes over together, on an axis after the bank's."""
    axis, depth = bands[0].ndim + bank.axis, bank.taps // bank.step
    padded = [pad_axis(band, axis, depth - 1, depth - 1) for band in bands]
    if target.platform == "cpu":
        padded = list(map(stored, padded))

    def term(t: Any, band: jax.Array, row: jax.Array) -> jax.Array:
        samples = lax.expand_dims(
            _run(band, depth - 1 - t, bank.reach // bank.step, axis), [axis + 1]
        )
        return samples * _along(_taps_from(bank.step * t, bank.step, row), axis + 1, samples)

    total = _total(lambda t: sum(term(t, *pair) for pair in zip(padded, taps, strict=True)), depth)
    extended = lax.collapse(total, axis, axis + 2)
    x = lax.slice_in_dim(extended, bank.lead, bank.lead + bank.length, axis=axis)
    if not len(bank.terms):
        return x
    positions, indices, weights = bank.terms.T.astype(np.int32)
    margins = _rows(extended, positions + bank.lead, weights, axis)
    return x.at[*[slice(None)] * axis, indices].add(margins, mode="promise_in_bounds")


def correlation(x: jax.Array, bands: Sequence[jax.Array], bank: Bank) -> jax.Array:
    """Return the transpose in the taps, which is the same for analysis and for synthesis."""
    extended = _extended(x, bank)

    def lag(_: None, k: jax.Array) -> tuple[None, jax.Array]:
        samples = _read_by_tap(k, extended, bank)
        return None, jnp.stack([(samples * band).real.sum() for band in bands])

    # A second derivative would otherwise keep the samples of every tap.
    steps = jnp.arange(bank.taps, dtype=np.int32)
    return lax.scan(jax.checkpoint(lag), None, steps, unroll=_TERMS_PER_PASS)[1].T


def _total(terms: Callable[[Any], Any], count: int) -> Any:
    def add(index: jax.Array, total: Any) -> Any:
        return jax.tree.map(jnp.add, total, terms(index))

    return lax.fori_loop(1, count, add, terms(0), unroll=_TERMS_PER_PASS)


def _extended(x: jax.Array, bank: Bank) -> jax.Array:
    axis = x.ndim + bank.axis
    if not len(bank.terms):
        return pad_axis(x, axis, bank.lead, bank.trail)

    def margin(terms: np.ndarray) -> jax.Array:
        """Add up the first term of each position, the second of each, and so on."""
        _, firsts, counts = np.unique(terms[:, 0], return_index=True, return_counts=True)
        parts = []
        for n in range(counts.max()):
            _, indices, weights = terms[firsts + np.minimum(n, counts - 1)].T
            parts.append(_rows(x, indices, weights * (n < counts), axis))
        return sum(parts[1:], parts[0])

    is_before = bank.terms[:, 0] < 0
    head = [margin(bank.terms[is_before])] if bank.lead else []
    tail = [margin(bank.terms[~is_before])] if bank.trail else []
    return lax.concatenate([*head, x, *tail], axis)


def _read_by_tap(k: Any, extended: jax.Array, bank: Bank) -> jax.Array:
    axis = extended.ndim + bank.axis
    run = _run(extended, k, bank.reach - bank.taps + 1, axis)
    return lax.slice_in_dim(run, 0, None, bank.step, axis)


def _rows(x: jax.Array, indices: np.ndarray, weights: np.ndarray, axis: int) -> jax.Array:
    rows = jnp.take(x, indices.astype(np.int32), axis, mode="clip")
    return rows if (weights == 1).all() else rows * _along(jnp.asarray(weights, x.dtype), axis, x)


def _run(x: jax.Array, start: Any, count: int, axis: int) -> jax.Array:
    return lax.dynamic_slice_in_dim(x, start, count, axis, allow_negative_indices=False)


def _taps_from(start: Any, count: int, row: jax.Array) -> jax.Array:
    return _run(row, start, count, 0)


def _along(vector: jax.Array, axis: int, like: jax.Array) -> jax.Array:
    """Give a vector the dtype and rank of an array, with its entries along one axis."""
    others = [each for each in range(like.ndim) if each != axis % like.ndim]
    return lax.expand_dims(vector.astype(like.dtype), others)

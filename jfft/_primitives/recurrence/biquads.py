"""Filters by blocks with a cascade of biquads whose coefficients are traced."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jfft._primitives.arrays import pad_last
from jfft._primitives.define import Target
from jfft._primitives.recurrence.by_blocks import (
    BLOCK,
    Blocks,
    filter_by_blocks,
    keeping_the_past,
    product,
)
from jfft._primitives.recurrence.device_tables import Method, centred, device_tables

# The tables cost the cube of the number of sections that are joined.
_MOST_JOINED = 8


def filter_biquads(
    target: Target,
    sections: jax.Array,
    x: jax.Array,
    state: jax.Array | None = None,
    *,
    is_guarded: bool = True,
) -> tuple[jax.Array, Any]:
    """Return the output, and the final state if an initial one is given.

    `sections` is (..., sections, 2, 3), and its batch axes may have size 1. `state` is SciPy's, of
    shape (..., sections, 2). The results have the dtype of the sections, which may be wider than x.
    Unless `is_guarded`, a NaN in x also spoils the earlier samples of its block.
    """
    count = sections.shape[-3]
    method = Method.choose(target, sections[..., :_MOST_JOINED, :, :], x)
    joined = functools.partial(_filter_joined, method=method, is_guarded=is_guarded)
    x = x.astype(sections.dtype)
    if count <= _MOST_JOINED:
        return joined(sections, x, state)

    # Sections that pass their input through fill up the last of several equal parts.
    parts = -(-count // _MOST_JOINED)
    size = -(-count // parts)
    through = pad_last(jnp.ones_like(sections[..., : parts * size - count, :, :1]), 0, 2)
    sections = jnp.concatenate([sections, through], -3)
    if state is not None:
        state = pad_last(state.mT, 0, parts * size - count).mT

    def split(values: jax.Array) -> jax.Array:
        batch, core = values.shape[: x.ndim - 1], values.shape[x.ndim :]
        return jnp.moveaxis(values.reshape(*batch, parts, size, *core), len(batch), 0)

    steps = jax.tree.map(split, (sections, state))
    y, final = lax.scan(lambda x, step: joined(step[0], x, step[1]), x, steps)
    if final is None:
        return y, None
    return y, lax.collapse(jnp.moveaxis(final, 0, -3), -3, -1)[..., :count, :]


def _filter_joined(
    sections: jax.Array, x: jax.Array, state: jax.Array | None, *, method: Method, is_guarded: bool
) -> tuple[jax.Array, jax.Array | None]:
    tables, scales, over_tail = device_tables(
        sections, x.shape[-1], method, is_from_rest=state is None
    )
    tail = (x.shape[-1] - 1) % BLOCK + 1

    def filtered(x: jax.Array) -> list[jax.Array]:
        cut = Blocks.of(x, tables.has_levels)
        if state is None:
            return [filter_by_blocks(tables, cut)[0]]
        y, last = filter_by_blocks(tables, cut, centred(sections, state) / scales)
        final = product(last[..., None, :], over_tail)
        final += product(cut.grid[..., -1:, :tail], tables.into_state[..., -tail:, :])
        return [y, (final[..., 0, :] + cut.levels[..., -1, :] * tables.steady) * scales]

    y, *finals = keeping_the_past(filtered, x) if is_guarded else filtered(x)
    if not finals:
        return y, None
    (final,) = finals
    u, v = final[..., 0::2], final[..., 1::2]
    return y, jnp.stack([u, v + sections[..., 1, 1] / 2 * u], -1)

"""One concrete filter, with tables from `lattice.py` that the portable lowering uses in its place.

It is linear in the signal, and has no other derivative. Since the tables are operands, another
filter of the same order compiles nothing.
"""

import functools
from collections.abc import Sequence
from typing import Any

import jax

from jfft._primitives.arrays import by_parts, reversed_if
from jfft._primitives.batches import batch_leading
from jfft._primitives.define import Target, bind, define_linear
from jfft._primitives.recurrence.by_blocks import (
    Blocks,
    Tables,
    filter_by_blocks,
    keeping_the_past,
)
from jfft._primitives.recurrence.fixed import from_rest
from jfft._primitives.recurrence.settled import from_steady


def apply_tabulated(
    sections: jax.Array,
    tables: Sequence[jax.Array],
    x: jax.Array,
    *,
    is_settled: bool = False,
    is_backwards: bool = False,
) -> jax.Array:
    """Compute `from_rest(sections, x)`, or if `is_settled`, `from_steady` in either direction."""
    params = {"is_settled": is_settled, "is_backwards": is_backwards, "is_transposed": False}
    return by_parts(lambda x: bind(tabulated_p, x, sections, *tables, **params), x)


def _steps(
    x: jax.Array,
    sections: jax.Array,
    *tables: jax.Array,
    is_settled: bool,
    is_backwards: bool,
    is_transposed: bool,
) -> jax.Array:
    def filtered(x: jax.Array) -> jax.Array:
        return from_steady(sections, x, is_backwards) if is_settled else from_rest(sections, x)

    return jax.linear_transpose(filtered, x)(x)[0] if is_transposed else filtered(x)


def _portable(
    target: Target,
    x: jax.Array,
    sections: jax.Array,
    *arrays: jax.Array,
    is_settled: bool,
    is_backwards: bool,
    is_transposed: bool,
) -> jax.Array:
    if 0 in x.shape:
        return x
    response, into_state, from_state, steady, gain, has_levels, *powers = arrays
    tables = Tables(response, into_state, from_state, steady, gain, has_levels != 0, powers)

    def filtered(x: jax.Array, has_levels: jax.Array | None = None) -> jax.Array:
        before = x[..., :1] if is_settled else None
        return filter_by_blocks(tables, Blocks.of(x, has_levels), before=before)[0]

    def causal(x: jax.Array) -> list[jax.Array]:
        """Apply the filter or its transpose, which is also causal once time is reversed."""
        if is_transposed:
            return [jax.linear_transpose(filtered, x)(x[..., ::-1])[0][..., ::-1]]
        return [filtered(x, tables.has_levels)]

    in_order = functools.partial(reversed_if, is_backwards != is_transposed)
    return in_order(keeping_the_past(causal, in_order(x))[0])


def _transpose(cotangent: jax.Array, x: Any, *fixed: jax.Array, **params: bool) -> list[jax.Array]:
    params["is_transposed"] = not params["is_transposed"]
    return [bind(tabulated_p, cotangent, *fixed, **params)]


tabulated_p: Any = define_linear(
    "jfft_tabulated_recurrence",
    result=lambda x, *fixed, **params: x.update(weak_type=False),
    transpose=_transpose,
    batch=batch_leading(lambda: tabulated_p, _steps),
    portable=_portable,
    native=lambda target, *operands, **params: _steps(*operands, **params),
)

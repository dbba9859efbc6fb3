"""Filters by blocks with a cascade of biquads, whose tables are computed on the device.

With s = -a1 / 2, the state (z0, z1 + s z0) of a section has the transition matrix [[s, 1], [d, s]],
where d = s^2 - a2. Its powers do not cancel, whether the poles are complex, real or repeated. The
sections are joined into one system, so that the signal is read and written once.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._primitives.arrays import pad_last
from jfft._primitives.recurrence.by_blocks import (
    BLOCK,
    BLOCK_BITS,
    Blocks,
    Tables,
    filter_by_blocks,
    keeping_the_past,
    product,
)
from jfft._primitives.recurrence.steady import steady_gains, steady_state
from jfft._primitives.recurrence.wide import Double, Wide, matmul, widened

# The tables cost the cube of the number of sections that are joined.
_MOST_JOINED = 8
_GROUP_BITS = 3


def filter_biquads(
    sections: jax.Array, x: jax.Array, state: jax.Array | None = None
) -> tuple[jax.Array, Any]:
    """Return the output, and the final state if an initial one is given.

    `sections` is (..., sections, 2, 3), and its batch axes may have size 1. `state` is SciPy's, of
    shape (..., sections, 2). The results have the dtype of the sections, which may be wider than x.
    """
    joined = functools.partial(_filter_joined, is_single=jnp.finfo(x.dtype).bits == 32)
    x, count = x.astype(sections.dtype), sections.shape[-3]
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
    sections: jax.Array, x: jax.Array, state: jax.Array | None, *, is_single: bool
) -> tuple[jax.Array, jax.Array | None]:
    blocks = -(-x.shape[-1] // BLOCK)
    tail = x.shape[-1] - BLOCK * (blocks - 1)
    tables, scales, over_tail = _tables(sections, blocks, tail, is_single)

    # An integrator has no steady state, and a filter that passes an offset has no use for levels.
    has_levels = abs(tables.gain) < abs(tables.response).max(-1, keepdims=True)
    has_levels &= jnp.isfinite(tables.steady).all(-1, keepdims=True)
    steady, gain = (jnp.where(has_levels, values, 0) for values in (tables.steady, tables.gain))
    tables = tables._replace(steady=steady, gain=gain)
    if state is None:
        (y,) = keeping_the_past(lambda x: filter_by_blocks(tables, Blocks.of(x, has_levels))[:1], x)
        return y, None

    def with_final(x: jax.Array) -> tuple[jax.Array, jax.Array]:
        cut = Blocks.of(x, has_levels)
        y, last = filter_by_blocks(tables, cut, _centred(sections, state) / scales)
        final = product(last[..., None, :], over_tail)
        final += product(cut.grid[..., -1:, :tail], tables.into_state[..., -tail:, :])
        return y, (final[..., 0, :] + cut.levels[..., -1, :] * steady) * scales

    y, final = keeping_the_past(with_final, x)
    u, v = final[..., 0::2], final[..., 1::2]
    return y, jnp.stack([u, v + sections[..., 1, 1] / 2 * u], -1)


def _centred(sections: jax.Array, state: jax.Array) -> jax.Array:
    """Convert SciPy's state, (..., sections, 2), to the joined system's."""
    z0, z1 = jnp.unstack(state, axis=-1)
    return lax.collapse(jnp.stack([z0, z1 - sections[..., 1, 1] / 2 * z0], -1), -2)


def _joined(sections: jax.Array, is_single: bool) -> Wide:
    """Return [[A, B], [C, D]] on the first two axes, followed by the batch axes."""
    count = sections.shape[-3]
    b, a = jnp.moveaxis(sections, (-2, -1, -3), (0, 1, 2))
    b0, b1, b2, minus_a1, minus_a2, s, one, zero = map(
        widened, (*b, -a[1], -a[2], -a[1] / 2, jnp.ones_like(a[0]), jnp.zeros_like(a[0]))
    )
    drive = b1.plus(minus_a1.times(b0))
    own = [
        *(s, one, drive),
        *(s.times(s).plus(minus_a2), s, b2.plus(minus_a2.times(b0)).plus(s.times(drive))),
        *(one, zero, b0),
    ]
    entries = jax.tree.map(lambda *values: jnp.stack(values, 1), *own, zero, one)
    if is_single:  # Only d and the drives cancel enough to need more than doubles.
        entries = Double(entries.high)

    # Each section maps (states, its input) to (states, its output), and leaves other states alone.
    places = np.tile(len(own) + np.eye(2 * count + 1, dtype=np.int32), (count, 1, 1))
    for index, matrix in enumerate(places):
        touched = [2 * index, 2 * index + 1, -1]
        matrix[np.ix_(touched, touched)] = np.arange(len(own)).reshape(3, 3)
    steps = entries.map(lambda values: jax.vmap(lambda row, at: row[at])(values, places))
    first, others = steps.map(lambda m: m[0]), steps.map(lambda m: m[1:])
    return lax.scan(lambda system, step: (matmul(step, system), None), first, others)[0]


def _tables(
    sections: jax.Array, blocks: int, tail: int, is_single: bool
) -> tuple[Tables, jax.Array, jax.Array]:
    """Return the tables, the scale of each state, and the transpose of A to the power `tail`."""
    system, n = _joined(sections, is_single), 2 * sections.shape[-3]
    a, b, c, d = (
        system.map(lambda m, at=(rows, columns): m[at])
        for rows in (slice(n), slice(n, None))
        for columns in (slice(n), slice(n, None))
    )
    levels = max(-(-(blocks - 1).bit_length() // _GROUP_BITS), 1)
    _, squares = lax.scan(
        lambda m, _: (matmul(m, m), m), a, length=BLOCK_BITS + levels * _GROUP_BITS
    )

    # Below, the two axes of a matrix are followed by the exponents, and then the batch axes.
    near = squares.map(lambda m: m[:BLOCK_BITS])
    far = squares.map(lambda m: m[BLOCK_BITS:].reshape(levels, _GROUP_BITS, *m.shape[1:]))
    far = far.map(lambda m: jnp.moveaxis(m, 0, 3))
    transposed = functools.partial(jnp.swapaxes, axis1=-a.high.ndim, axis2=1 - a.high.ndim)
    from_state = _raised(c, near, np.arange(BLOCK))[0]
    into_state = _raised(b.map(transposed), near.map(transposed), np.arange(BLOCK))[0]
    powers = _raised(far.map(lambda m: m[0]), far, np.arange(1 << _GROUP_BITS))
    over_tail = _raised(a, near, np.array([tail - 1]))[:, :, 0]
    response = jnp.concatenate([d.high[0], (c.high[0, :, None] * into_state).sum(0)[:-1]])
    # A coefficient that is not finite spoils the output, even though `rounded` hides its NaNs.
    response += 0 * system.high.sum((0, 1))[None]

    scales = _scales(squares.high, b.high[:, 0], sections.dtype).astype(response.dtype)
    ratios = scales[None] / scales[:, None]

    def rounded(table: jax.Array, *axes: int) -> jax.Array:
        """Move those axes last. A power that overflows must not spoil a state that is still 0."""
        table = jnp.moveaxis(table, axes, range(-len(axes), 0)).astype(sections.dtype)
        return jnp.nan_to_num(table, nan=jnp.finfo(table.dtype).max)

    doubles = widened(sections).high
    steady = _centred(doubles, steady_state(doubles)) / jnp.moveaxis(scales, 0, -1)
    tables = Tables(
        jnp.moveaxis(response, 0, -1).astype(sections.dtype),
        rounded(into_state[:, ::-1] / scales[:, None], 1, 0),
        rounded(from_state * scales[:, None], 0, 1),
        rounded(powers * ratios[:, :, None, None], 3, 2, 1, 0),
        steady.astype(sections.dtype),
        steady_gains(doubles).prod(-1, keepdims=True).astype(sections.dtype),
    )
    return tables, rounded(scales, 0), rounded(over_tail * ratios, 1, 0)


def _raised(first: Wide, squares: Wide, exponents: np.ndarray) -> jax.Array:
    """Multiply `first` by each of those powers of a matrix, given its repeated squares."""

    def step(values: Wide, bit: tuple[Wide, jax.Array]) -> tuple[Wide, None]:
        square, is_set = bit
        is_set = lax.expand_dims(is_set, (0, 1, *range(3, values.high.ndim)))
        taken = matmul(values, square.map(lambda m: m[:, :, None]))
        return jax.tree.map(functools.partial(jnp.where, is_set), taken, values), None

    bits: Any = exponents >> np.arange(len(squares.high))[:, None] & 1 == 1
    start = first.map(lambda m: jnp.repeat(m[:, :, None], len(exponents), 2))
    return lax.scan(step, start, (squares, bits))[0].high


def _scales(squares: jax.Array, b: jax.Array, dtype: np.dtype) -> jax.Array:
    """Find a power of two near the size of each state for an input of size 1.

    A design may put a gain of 1e-20 in its first section, and its states would then underflow. The
    response to an impulse is sampled at each power of two, until an unstable pole takes over.
    """
    reached = abs((squares * b[None, None]).sum(2))
    growth = abs(jnp.diagonal(squares, axis1=1, axis2=2)).max(-1)[:, None]
    sizes = jnp.maximum(abs(b), jnp.where(growth < 2, reached, 0).max(0))
    limits = jnp.finfo(dtype)
    sizes = jnp.where(sizes > 0, jnp.clip(sizes, float(limits.tiny), 1 / float(limits.tiny)), 1)
    exponent_mask = np.array(np.inf).view(np.int64)
    return lax.bitcast_convert_type(sizes.view(np.int64) & exponent_mask, np.float64)

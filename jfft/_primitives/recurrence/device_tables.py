"""The tables of `by_blocks.py` for a cascade of biquads, computed on the device.

With s = -a1 / 2, the state (z0, z1 + s z0) of a section has the transition matrix [[s, 1], [d, s]],
where d = s^2 - a2. Its powers do not cancel, whether the poles are complex, real or repeated. The
sections are joined into one system, so that the signal is read and written once.

Every table is a part of the powers of one matrix, so the device repeats a single small product:

        | A  B  0 |            | A^k        A^(k-1) B    0 |
    Z = | 0  0  0 |,     Z^k = | 0          0            0 |
        | C  D  0 |            | C A^(k-1)  response[k-1]  0 |
"""

import functools
import itertools
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._primitives.arrays import pad_last
from jfft._primitives.define import Target
from jfft._primitives.recurrence.by_blocks import BLOCK, Tables
from jfft._primitives.recurrence.steady import steady_gains, steady_state
from jfft._primitives.recurrence.wide import Double, Wide, matmul, widened

# The matrix that carries the states through a group of blocks has `group * states` rows.
_SMALL_GROUP, _MOST_ROWS = 8, 512

# A transient that keeps this share of its size throughout the signal has hardly decayed.
_UNSETTLED_SHARE = 0.9

_MOST_CANCELLED = 64  # The largest term of a small steady state, over the largest of the response.


class Method(NamedTuple):
    """How to compute the tables."""

    is_single: bool  # Doubles are wide enough for a signal in single precision.
    unroll: bool
    group: int

    @classmethod
    def choose(cls, target: Target, sections: jax.Array, x: jax.Array) -> Self:
        """Choose few launches for an accelerator, and little arithmetic for a CPU."""
        is_single = jnp.finfo(x.dtype).bits == 32
        # Pairs of doubles compile too slowly to be unrolled.
        unroll = is_single and target.platform != "cpu"
        if not (unroll and all(size == 1 for size in sections.shape[:-3])):
            return cls(is_single, unroll, _SMALL_GROUP)
        most = _MOST_ROWS // (2 * sections.shape[-3])
        return cls(is_single, unroll, min(1 << (most.bit_length() - 1), BLOCK))


def device_tables(
    sections: jax.Array, length: int, method: Method, *, is_from_rest: bool
) -> tuple[Tables, jax.Array, jax.Array]:
    """Return the tables, the scale of each state, and A^T to the power of the last block's length.

    The tables act on `centred(sections, state) / scales`.
    """
    system, n = _joined(sections, method), 2 * sections.shape[-3]
    near = _powers(system, BLOCK, method.unroll)

    def next_level(last: Wide, _: None) -> tuple[Wide, jax.Array]:
        powers = _powers(last, method.group, method.unroll)
        return powers.map(lambda m: m[:, :, -1]), powers.high

    # The gradient needs only the first power of M, which is taken from `near`.
    levels = _count_levels(length, method.group)
    last = near.map(lambda m: lax.stop_gradient(m[:, :, -1]))
    _, far = lax.scan(next_level, last, length=levels, unroll=method.unroll)

    # From here on the batch axes come first, then the exponents, and then those of a matrix.
    every = jnp.concatenate([near.high, far[0, :, :, 1:], *far[1:]], 2)
    every = jnp.moveaxis(every, (2, 0, 1), (-3, -2, -1))
    scales = _scales(lax.stop_gradient(every), sections.dtype).astype(every.dtype)
    with_ends = jnp.concatenate([scales, jnp.ones_like(scales[..., :2])], -1)[..., None, :]
    every = (every * (with_ends[..., None, :] / with_ends[..., None])).astype(sections.dtype)
    # A coefficient that is not finite spoils the output. But a power that overflows must not spoil
    # a state that is still 0, nor the padding after a short signal.
    response = pad_last(every[..., : min(length, BLOCK), -1, n], 0, max(BLOCK - length, 0))
    response += 0 * sections.sum((-3, -2, -1))[..., None]
    every = jnp.nan_to_num(every, nan=jnp.finfo(every.dtype).max)
    powers = every[..., :n, :n].mT
    into_state, from_state = every[..., BLOCK - 1 :: -1, :n, n], every[..., :BLOCK, -1, :n].mT

    steady, gain = _steady_state_and_gain(sections, scales)
    peak = abs(response).max(-1)
    # A steady state that the filter never comes near would only cancel, in the gradient too.
    remaining = (steady[..., None] * powers[..., _last_within(length, method.group), :, :]).sum(-2)
    is_useful = abs(remaining).max(-1) < _UNSETTLED_SHARE * abs(steady).max(-1)
    if not is_from_rest:  # The filter may have settled already, so a small one is kept.
        is_useful |= abs(steady[..., None] * from_state).max((-2, -1)) < _MOST_CANCELLED * peak
    has_levels = is_useful & (abs(gain[..., 0]) < peak)
    steady, gain = (jnp.where(has_levels[..., None], values, 0) for values in (steady, gain))

    by_level = jnp.split(powers[..., BLOCK - 1 :, :, :], levels, -3)
    tables = Tables(response, into_state, from_state, steady, gain, has_levels[..., None], by_level)
    return tables, scales.astype(sections.dtype), powers[..., (length - 1) % BLOCK, :, :]


def centred(sections: jax.Array, state: jax.Array) -> jax.Array:
    """Convert SciPy's state, (..., sections, 2), to the joined system's."""
    z0, z1 = jnp.unstack(state, axis=-1)
    return lax.collapse(jnp.stack([z0, z1 - sections[..., 1, 1] / 2 * z0], -1), -2)


def _joined(sections: jax.Array, method: Method) -> Wide:
    """Return the matrix Z on the first two axes, followed by the batch axes."""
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
    if method.is_single:  # Only d and the drives cancel enough to need more than doubles.
        entries = Double(entries.high)

    # Each section maps (states, its input) to (states, its output), and leaves other states alone.
    places = np.tile(len(own) + np.eye(2 * count + 1, dtype=np.int32), (count, 1, 1))
    for index, matrix in enumerate(places):
        touched = [2 * index, 2 * index + 1, -1]
        matrix[np.ix_(touched, touched)] = np.arange(len(own)).reshape(3, 3)
    steps = entries.map(lambda values: jax.vmap(lambda row, at: row[at])(values, places))
    first, others = steps.map(lambda m: m[0]), steps.map(lambda m: m[1:])
    system, _ = lax.scan(
        lambda m, step: (matmul(step, m), None), first, others, unroll=method.unroll
    )

    def with_zeros(m: jax.Array) -> jax.Array:
        rows = jnp.concatenate([m[:-1], jnp.zeros_like(m[:1]), m[-1:]])
        return jnp.concatenate([rows, jnp.zeros_like(rows[:, :1])], 1)

    return system.map(with_zeros)


def _powers(matrix: Wide, count: int, unroll: bool) -> Wide:
    """Stack the powers from 1 to `count`, which is a power of two, on a new third axis.

    After k steps entry j holds the power 1 + j % 2^k, so the last entry is the next factor.
    """

    def step(powers: Wide, has_bit: jax.Array) -> tuple[Wide, None]:
        has_bit = lax.expand_dims(has_bit, (0, 1, *range(3, powers.high.ndim)))
        raised = matmul(powers, powers.map(lambda m: m[:, :, -1:]))
        return jax.tree.map(functools.partial(jnp.where, has_bit), raised, powers), None

    bits = (np.arange(count) >> np.arange(count.bit_length() - 1)[:, None]) & 1
    start = matrix.map(lambda m: jnp.repeat(m[:, :, None], count, 2))
    return lax.scan(step, start, jnp.asarray(bits == 1), unroll=unroll)[0]


def _steady_state_and_gain(sections: jax.Array, scales: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Return the state and the output on which an input of 1 settles, if the gain is finite."""
    doubles = widened(sections).high
    # An integrator gets a stand-in, since dividing by its zero would make the gradient NaN.
    settles = jnp.isfinite(steady_gains(doubles)).all(-1, keepdims=True)
    doubles = jnp.where(settles[..., None, None], doubles, 1)
    steady = centred(doubles, steady_state(doubles)) / scales
    gain = jnp.where(settles, steady_gains(doubles).prod(-1, keepdims=True), jnp.inf)
    return steady.astype(sections.dtype), gain.astype(sections.dtype)


def _last_within(length: int, group: int) -> int:
    """Return the index, among all the powers of A in the tables, of the highest up to `length`."""
    levels = range(_count_levels(length, group))
    far = (BLOCK * group**level * np.arange(1 + (level == 0), group + 1) for level in levels)
    exponents = np.concatenate([np.arange(1, BLOCK + 1), *far])
    return int(np.searchsorted(exponents, length, "right")) - 1


def _scales(powers: jax.Array, dtype: np.dtype) -> jax.Array:
    """Find a power of two near the size of each state for an input of size 1.

    A design may put a gain of 1e-20 in its first section, and its states would then underflow. The
    powers of Z sample the response to an impulse, until an unstable pole takes over.
    """
    n = powers.shape[-1] - 2
    reached = abs(powers[..., :n, n])
    growth = abs(jnp.diagonal(powers, axis1=-2, axis2=-1)).max(-1, keepdims=True)
    sizes = jnp.maximum(reached[..., 0, :], jnp.where(growth < 2, reached, 0).max(-2))
    limits = jnp.finfo(dtype)
    sizes = jnp.where(sizes > 0, jnp.clip(sizes, float(limits.tiny), 1 / float(limits.tiny)), 1)
    exponent_mask = np.array(np.inf).view(np.int64)
    return lax.bitcast_convert_type(sizes.view(np.int64) & exponent_mask, np.float64)


def _count_levels(length: int, group: int) -> int:
    """Return how many levels of grouping the blocks of a signal need. It is at least 1."""
    return next(levels for levels in itertools.count(1) if BLOCK * group**levels >= length)

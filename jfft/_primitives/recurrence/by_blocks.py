"""A fixed filter, parallel in time, as matrix products over blocks of samples.

The filter is a state-space system, s' = A s + B x and y = C s + D x. Three products cover a block:
its inputs to its outputs, its inputs to the state at its end, and the state at its start to its
outputs. The states between blocks obey s' = M s + v, where M is A to the power of the block's
length. That recurrence is solved in the same way, in groups of blocks and then groups of groups.

Each table is computed in a wider precision and rounded once, so rounding never moves a pole. The
products are in the signal's precision, which is accurate if the states do not cancel in the output.
`lattice.py` and `device_tables.py` choose such a basis.

A filter that blocks an offset or a drift would still leave the rounding of it in the output. So a
block may subtract a level from its input, and measure its state from the steady one at that level.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._primitives.arrays import pad_last

BLOCK = 64  # The samples in a block. It is a power of two.


class Tables(NamedTuple):
    """A system with n states. The arrays may have leading batch axes.

    Attributes:
        response: the first samples of the impulse response, of shape (BLOCK,).
        into_state: A^(BLOCK - 1 - t) B for each time t, of shape (BLOCK, n).
        from_state: C A^t for each time t, of shape (n, BLOCK).
        steady: the state on which an input of 1 settles, of shape (n,).
        gain: the output on which it settles, of shape (1,).
        has_levels: whether blocks subtract their levels, of shape (1,). An integrator cannot, and a
            filter that passes an offset gains nothing by it.
        powers: for each level of grouping, the transposes of M^1 to M^group, of shape
            (group, n, n). The last power of each level is the M of the next.
    """

    response: Any
    into_state: Any
    from_state: Any
    steady: Any
    gain: Any
    has_levels: Any
    powers: Sequence[Any]


class Blocks(NamedTuple):
    """A signal as `grid + levels`, of shapes (..., blocks, BLOCK) and (..., blocks, 1)."""

    grid: jax.Array
    levels: jax.Array
    length: int

    @staticmethod
    def of(x: jax.Array, has_levels: jax.Array | None = None) -> "Blocks":
        """Cut x into blocks. A block's level is its value nearest zero, so no sample grows."""
        length = x.shape[-1]
        padded = jnp.concatenate([x, jnp.repeat(x[..., -1:], -length % BLOCK, -1)], -1)
        grid = _grouped(padded[..., None], BLOCK)
        if has_levels is None:
            return Blocks(grid, jnp.zeros_like(grid[..., :1]), length)
        values = lax.stop_gradient(grid.real)  # The output is the same for any levels.
        levels = jnp.clip(0, values.min(-1, keepdims=True), values.max(-1, keepdims=True))
        levels = jnp.where(_for_each_block(has_levels, grid), levels, 0).astype(x.dtype)
        return Blocks(grid - levels, levels, length)


def filter_by_blocks(
    tables: Tables, blocks: Blocks, start: jax.Array | None = None, before: jax.Array | None = None
) -> tuple[jax.Array, jax.Array]:
    """Return the output, and the state at the start of the last block, measured from its level.

    The initial state is `start`, of shape (..., n), plus the steady state for an input of `before`,
    of shape (..., 1). Each is zero by default.
    """
    grid, levels, length = blocks
    ends = product(grid, tables.into_state)
    drops = _delayed(before, levels) - levels
    steps = _delayed(start, ends) + drops * _for_each_block(tables.steady, grid)
    starts = _solved(tables.powers, steps)
    y = product(grid, _toeplitz(tables.response[..., None, None]))
    y += product(starts, tables.from_state) + levels * _for_each_block(tables.gain, grid)
    return lax.collapse(y, -2)[..., :length], starts[..., -1, :]


def keeping_the_past(function: Callable[[jax.Array], Any], x: jax.Array) -> Any:
    """Run a causal filter so that a NaN or an infinity spoils only the outputs from its time on.

    A product would spread it to the earlier samples of its block. The function returns its output
    and then any states, which are spoilt too.
    """
    is_finite, length = jnp.isfinite(x), x.shape[-1]
    y, *states = function(jnp.where(is_finite, x, 0))
    times = lax.broadcasted_iota(np.int32, x.shape, x.ndim - 1)
    first_bad = jnp.where(is_finite, length, times).min(-1, keepdims=True)
    states = [jnp.where(first_bad == length, state, np.nan) for state in states]
    return jnp.where(times < first_bad, y, np.nan), *states


def product(a: jax.Array, b: jax.Array) -> jax.Array:
    """Multiply matrices at full precision. A GPU's default, TF32, would cost three digits."""
    return jnp.matmul(a, b, precision=lax.Precision.HIGHEST)


def _for_each_block(values: jax.Array, grid: jax.Array) -> jax.Array:
    """Add axes to values that all blocks share, so that they broadcast with the grid."""
    return lax.broadcast_to_rank(values[..., None, :], grid.ndim)


def _delayed(first: jax.Array | None, rows: jax.Array) -> jax.Array:
    """Move each row one block later, after a first row that is zero by default."""
    head = jnp.zeros_like(rows[..., :1, :]) if first is None else first[..., None, :]
    return jnp.concatenate([head, rows[..., :-1, :]], -2)


def _solved(powers: Sequence[jax.Array], steps: jax.Array) -> jax.Array:
    """Return `_accumulated`, whose derivative is then another such solve, and involves M alone."""

    def backwards(_: Any, cotangents: jax.Array) -> jax.Array:
        transposes = [level.mT for level in powers]
        return jnp.flip(_accumulated(transposes, jnp.flip(cotangents, -2)), -2)

    return lax.custom_linear_solve(
        lambda states: states - product(_delayed(None, states), powers[0][..., 0, :, :]),
        steps,
        solve=lambda _, steps: _accumulated(powers, steps),
        transpose_solve=backwards,
    )


def _accumulated(
    powers: Sequence[jax.Array], steps: jax.Array, is_delayed: bool = False
) -> jax.Array:
    """Solve s[k] = M s[k - 1] + steps[k] from rest, for `steps` of shape (..., count, n).

    With `is_delayed`, row k of the result is s[k - 1]. A shift inside the table does that for free.
    """
    count, n = steps.shape[-2:]
    if count == 1:
        return jnp.zeros_like(steps) if is_delayed else steps
    own = powers[0][..., :count, :, :]
    size, zero = own.shape[-3], jnp.zeros_like(own[..., :1, :, :])
    if is_delayed and count > size:
        return _delayed(None, _accumulated(powers, steps))
    eye = zero + lax.broadcast_to_rank(jnp.eye(n, dtype=own.dtype), own.ndim)
    response = jnp.concatenate([*[zero] * is_delayed, eye, own], -3)[..., :size, :, :]
    states = product(_grouped(steps, size), _toeplitz(response))
    if count > size:
        starts = _accumulated(powers[1:], states[..., -n:], is_delayed=True)
        states += product(starts, lax.collapse(own.swapaxes(-3, -2), -2))
    return states.reshape(*states.shape[:-2], states.shape[-2] * size, n)[..., :count, :]


def _grouped(steps: jax.Array, size: int) -> jax.Array:
    """Reshape (..., count, n) into rows of `size` steps, padding the last row with zeros."""
    count, n = steps.shape[-2:]
    rows = -(-count // size)
    flat = pad_last(lax.collapse(steps, -2), 0, (rows * size - count) * n)
    return flat.reshape(*flat.shape[:-1], rows, size * n)


def _toeplitz(response: jax.Array) -> jax.Array:
    """Build the matrix of a causal convolution from its response, of shape (..., size, n, n)."""
    *batch, size, n, _ = response.shape
    lags = lax.collapse(response.swapaxes(-3, -2), -2)
    # Rows that are read back one step shorter than they were written each start one step later.
    written = jnp.repeat(pad_last(lags, 0, size * n)[..., None, :], size, -2)
    read = lax.collapse(written, -2)[..., : size * (2 * size - 1) * n]
    rows = read.reshape(*batch, n, size, (2 * size - 1) * n)[..., : size * n]
    return rows.swapaxes(-3, -2).reshape(*batch, size * n, size * n)

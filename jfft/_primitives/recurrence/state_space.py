"""The recurrence s[t] = s[t - 1] + D[t] s[t - 1] + u[t], for a vector of one or two states.

It takes the change D and not the matrix I + D, since single precision would round a slow filter's
poles away in that sum. The arithmetic is in double precision.

The derivative is the same recurrence, driven by du[t] + dD[t] s[t - 1]. The transpose runs it
backwards in time, with the transpose of the next step's matrix.
"""

import functools
import operator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.interpreters import ad

from jfft._kernels.call import call_kernel
from jfft._kernels.loader import declare_handler
from jfft._primitives.arrays import pad_last
from jfft._primitives.batches import align_batches, batch_aligned
from jfft._primitives.define import Target, bind, define_recurrence
from jfft._primitives.recurrence.varying import shifted

_HANDLER = declare_handler("jfft_state_space_v1")

# A step as a matrix and a vector, in nested lists of arrays, which a compiler fuses best.
_Step = tuple[list[list[jax.Array]], list[jax.Array]]


def evolve(changes: jax.Array, drive: jax.Array, start: jax.Array | None = None) -> jax.Array:
    """Return the state after each step, of shape (..., states, T). Batch axes broadcast.

    Args:
        changes: D, of shape (..., states, states, T), or with 1 for T if it is constant.
        drive: u, of shape (..., states, T). All the arrays are real and have one dtype.
        start: the state before the first step, of shape (..., states, 1). None means rest.
    """
    if start is not None:
        drive, changes, start = align_batches((drive, 2), (changes, 3), (start, 2))
        first = start + _times(changes[..., :1], start)
        drive = drive + pad_last(first, 0, drive.shape[-1] - 1)
    return _evolve(*align_batches((drive, 2), (changes, 3)), is_backwards=False)


def smooth(rate: jax.Array, drive: jax.Array) -> jax.Array:
    """Run y[t] = (1 - rate[t]) y[t - 1] + drive[t] along the last axis, from rest."""
    return evolve(-rate[..., None, None, :], drive[..., None, :])[..., 0, :]


def by_doubling(changes: jax.Array, drive: jax.Array, is_backwards: bool = False) -> jax.Array:
    """Compose the steps in a tree, whose depth is the logarithm of their number."""

    def compose(early: _Step, late: _Step) -> _Step:
        columns = [_advance(late[0], list(column)) for column in zip(*early[0], strict=True)]
        return [list(row) for row in zip(*columns, strict=True)], _after(late, early[1])

    _, states = lax.associative_scan(
        compose, _as_steps(changes, drive), is_backwards, drive.ndim - 2
    )
    return jnp.stack(states, -2).astype(drive.dtype)


def _evolve(drive: jax.Array, changes: jax.Array, *, is_backwards: bool) -> jax.Array:
    return bind(state_space_p, drive, changes, is_backwards=is_backwards)


def _times(matrices: jax.Array, states: jax.Array) -> jax.Array:
    products = jnp.unstack(matrices * states[..., None, :, :], axis=-2)
    return functools.reduce(operator.add, products)


def _jvp(
    drive: jax.Array, changes: jax.Array, du: Any, d_changes: jax.Array, *, is_backwards: bool
) -> tuple[jax.Array, jax.Array]:
    states = _evolve(drive, changes, is_backwards=is_backwards)
    push = _times(d_changes, shifted(states, -1 if is_backwards else 1))
    push = push if isinstance(du, ad.Zero) else push + du
    return states, _evolve(push, changes, is_backwards=is_backwards)


def _transpose(cotangent: jax.Array, changes: jax.Array, *, is_backwards: bool) -> jax.Array:
    if changes.shape[-1] > 1:
        changes = shifted(changes, 1 if is_backwards else -1)
    return _evolve(cotangent, changes.swapaxes(-3, -2), is_backwards=not is_backwards)


def _as_steps(changes: jax.Array, drive: jax.Array) -> _Step:
    vector = list(jnp.unstack(drive.astype(np.float64), axis=-2))
    matrix = [
        [
            jnp.broadcast_to(changes[..., i, j, :].astype(np.float64) + float(i == j), u.shape)
            for j in range(len(vector))
        ]
        for i, u in enumerate(vector)
    ]
    return matrix, vector


def _advance(matrix: list[list[jax.Array]], state: list[jax.Array]) -> list[jax.Array]:
    return [functools.reduce(operator.add, map(operator.mul, row, state)) for row in matrix]


def _after(step: _Step, state: list[jax.Array]) -> list[jax.Array]:
    return list(map(operator.add, _advance(step[0], state), step[1]))


def _step_by_step(
    target: Target, drive: jax.Array, changes: jax.Array, *, is_backwards: bool
) -> Any:
    steps = jax.tree.map(lambda x: jnp.moveaxis(x, -1, 0), _as_steps(changes, drive))
    rest = [jnp.zeros_like(u[0]) for u in steps[1]]
    _, states = lax.scan(lambda s, step: (_after(step, s),) * 2, rest, steps, reverse=is_backwards)
    return jnp.stack([jnp.moveaxis(s, 0, -1) for s in states], -2).astype(drive.dtype)


def _native(target: Target, drive: jax.Array, changes: jax.Array, **params: bool) -> jax.Array:
    return call_kernel(
        _HANDLER, drive, drive, changes, batch_rank=drive.ndim - 2, attributes=params
    )


state_space_p: Any = define_recurrence(
    "jfft_state_space",
    jvp=_jvp,
    transpose=_transpose,
    batch=batch_aligned(lambda: state_space_p, (2, 3)),
    portable=lambda target, drive, changes, **params: by_doubling(changes, drive, **params),
    cpu=_step_by_step,
    native=_native,
)

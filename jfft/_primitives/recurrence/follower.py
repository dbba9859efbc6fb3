"""One pole whose rate depends on the direction: y[t] = y[t - 1] + c[t] (x[t] - y[t - 1]).

The rate c[t] is the first of two if x[t] is above y[t - 1], and otherwise the second. Once those
choices are known the recurrence is linear, so its derivative is one more recurrence:

    dy[t] = (1 - c[t]) dy[t - 1] + c[t] dx[t] + dc[t] (x[t] - y[t - 1]).
"""

from collections.abc import Sequence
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
from jfft._primitives.define import Target, bind, define, nonzero
from jfft._primitives.recurrence.state_space import by_doubling, smooth

_HANDLER = declare_handler("jfft_follower_v1")

# Newton's method stops once no output moves by this part of itself.
_TOLERANCE = 1e-10


def follow(x: jax.Array, rise: jax.Array, fall: jax.Array, start: jax.Array) -> jax.Array:
    """Follow the last axis of x, from y[-1] = start.

    The rates lie between 0 and 1. They and `start` have the shape (..., 1), and the dtype of x.
    """
    return bind(follower_p, *align_batches(*((array, 1) for array in (x, rise, fall, start))))


def _previous(y: jax.Array, start: jax.Array) -> jax.Array:
    return jnp.concatenate([start, y[..., :-1]], -1)


def _jvp(primals: Sequence[jax.Array], tangents: Sequence[Any]) -> tuple[jax.Array, jax.Array]:
    (x, rise, fall, start), y = primals, bind(follower_p, *primals)
    gap = x - _previous(y, start)
    rate = jnp.where(gap > 0, rise, fall)
    pushes = (
        lambda dx: rate * dx,
        lambda d_rise: d_rise * jnp.maximum(gap, 0),
        lambda d_fall: d_fall * jnp.minimum(gap, 0),
        lambda d_start: pad_last((1 - rate[..., :1]) * d_start, 0, x.shape[-1] - 1),
    )
    first, *others = (pushes[i](tangent) for i, tangent in nonzero(tangents).items())
    return y, smooth(rate, sum(others, first))


def _by_newton(target: Target, *operands: jax.Array) -> jax.Array:
    """Solve for all the samples at once: choose rates by the last guess, and filter in parallel.

    With the faster rate for rising, each step takes the higher of its two possible results. Any
    other choices then give lower outputs, so the guesses rise to the answer, and reach it since
    the choices are finitely many. With the faster rate for falling they fall to it.
    """
    x, rise, fall, start = (operand.astype(np.float64) for operand in operands)

    def solve(previous: jax.Array) -> jax.Array:
        rate = jnp.where(x > previous, rise, fall)
        drive = rate * x + pad_last((1 - rate[..., :1]) * start, 0, x.shape[-1] - 1)
        return by_doubling(-rate[..., None, None, :], drive[..., None, :])[..., 0, :]

    def improve(state: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
        y, _, turn = state
        new = solve(_previous(y, start))
        # Rounding must not undo a move, or the loop might never end.
        moved = jnp.where(rise >= fall, jnp.maximum(new, y), jnp.minimum(new, y))
        new = jnp.where(turn == 0, new, moved)
        return new, (abs(new - y) > _TOLERANCE * abs(new)).any(-1) | (turn == 0), turn + 1

    guess: tuple[jax.Array, ...] = jnp.zeros_like(x), jnp.ones_like(x[..., 0], bool), jnp.int32(0)
    with jax.named_scope("newton"):  # `benchmarks/hlo.py` finds the loop by this name.
        y, _, _ = lax.while_loop(lambda state: state[1].any(), improve, guess)
    return y.astype(operands[0].dtype)


def _step_by_step(target: Target, x: jax.Array, *others: jax.Array) -> jax.Array:
    rise, fall, start = (operand[..., 0].astype(np.float64) for operand in others)

    def step(level: jax.Array, sample: jax.Array) -> tuple[jax.Array, jax.Array]:
        sample = sample.astype(np.float64)
        rate = jnp.where(sample > level, rise, fall)
        level = (1 - rate) * level + rate * sample
        return level, level.astype(x.dtype)

    _, y = lax.scan(step, start, jnp.moveaxis(x, -1, 0))
    return jnp.moveaxis(y, 0, -1)


def _native(target: Target, x: jax.Array, *others: jax.Array) -> jax.Array:
    return call_kernel(_HANDLER, x, x, *others, batch_rank=x.ndim - 1, attributes={})


follower_p: Any = define(
    "jfft_follower",
    result=lambda x, *others: x.update(weak_type=False),
    batch=batch_aligned(lambda: follower_p, (1, 1, 1, 1)),
    portable=_by_newton,
    cpu=_step_by_step,
    native=_native,
    uses_doubles=True,
)
ad.primitive_jvps[follower_p] = _jvp

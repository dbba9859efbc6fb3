"""The recurrence of `varying.py` as a whole filter, whose state is its last outputs, latest first.

Those go in front of the signal, as samples with no feedback. If `is_from_rest`, the state is known
to be zero, and the coefficients need no copy with room for it.
"""

from collections.abc import Sequence

import jax
import jax.numpy as jnp

from jfft._kernels.loader import declare_handler
from jfft._primitives.arrays import pad_last
from jfft._primitives.recurrence import varying_loops
from jfft._primitives.recurrence.varying import HANDLER, fed_back, solve
from jfft._primitives.recurrence.varying_filter import Form, define_varying_filter


def _after(state: jax.Array, x: jax.Array) -> jax.Array:
    return jnp.concatenate([state[..., ::-1], x], -1)


def _padded(a: jax.Array) -> jax.Array:
    return pad_last(a.mT, a.shape[-1], 0).mT


def _filter(x: jax.Array, a: jax.Array, state: jax.Array, is_from_rest: bool) -> list[jax.Array]:
    length, order = a.shape[-2:]
    if is_from_rest:
        y = solve(a, x)
        return [y, pad_last(y, order - length, 0)[..., ::-1]]
    y = solve(_padded(a), _after(state, x))
    return [y[..., order:], y[..., length:][..., ::-1]]


def _steps(*operands: jax.Array, keeps: bool, is_from_rest: bool) -> list[jax.Array]:
    x, a, state = operands
    y, final = _filter(x, a, state, is_from_rest)
    return [y[..., None, :], final]


def _tangents(
    operands: Sequence[jax.Array], tangents: dict[int, jax.Array], *, is_from_rest: bool
) -> list[jax.Array]:
    (x, a, state, outputs), drives = operands, [tangents[0]] if 0 in tangents else []
    if 1 in tangents and is_from_rest:
        drives.append(-fed_back(tangents[1], outputs[..., 0, :]))
    elif 1 in tangents:
        every = _after(state, outputs[..., 0, :])
        drives.append(-fed_back(_padded(tangents[1]), every)[..., a.shape[-1] :])
    drive, *others = drives or [jnp.zeros_like(x)]
    return _filter(sum(others, drive), a, tangents.get(2, jnp.zeros_like(state)), is_from_rest)


filter_all_pole = define_varying_filter(
    Form(
        "jfft_varying_recurrence_with_state",
        rank=2,
        steps=_steps,
        tangents=_tangents,
        loops=varying_loops.all_pole,
        pullback_loops=varying_loops.pull_all_pole,
        handler=HANDLER,
        pullback_handler=declare_handler("jfft_all_pole_pullback_v1"),
    )
)

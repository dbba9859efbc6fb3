"""The time-varying filters as `lax.scan`, in the layouts and unrollings that suit a CPU.

XLA compiles a loop whose body touches few bytes into one function, and interprets any other step
by step. So a row at a time, or even a section at a time, can beat all the rows together.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

Filter = Callable[..., jax.Array]


def allpole(a: jax.Array, x: jax.Array, unroll: int) -> jax.Array:
    """Time is the first axis, and any rows are the last."""

    def step(past: jax.Array, now: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        y = now[1] - (now[0] * past).sum(0)
        return jnp.concatenate([y[None], past[:-1]]), y

    return lax.scan(step, jnp.zeros_like(a[0]), (a, x), unroll=unroll)[1]


def cascade(sos: jax.Array, x: jax.Array, unroll: int) -> jax.Array:
    """Time is the first axis, and any rows are the last."""

    def step(states: Any, now: tuple[jax.Array, jax.Array]) -> tuple[Any, jax.Array]:
        (rows, value), following = now, []
        for (b0, b1, b2, _, a1, a2), (z0, z1) in zip(rows, states, strict=True):
            y = b0 * value + z0
            following.append((b1 * value - a1 * y + z1, b2 * value - a2 * y))
            value = y
        return following, value

    rest = [(jnp.zeros_like(x[0]),) * 2] * sos.shape[1]
    return lax.scan(step, rest, (sos / sos[:, :, 3:4], x), unroll=unroll)[1]


def sections_in_turn(sos: jax.Array, x: jax.Array, unroll: int) -> jax.Array:
    for section in jnp.split(sos, sos.shape[1], 1):
        x = cascade(section, x, unroll)
    return x


def rows_in_turn(scan: Filter, unroll: int, coefficients: jax.Array, x: jax.Array) -> jax.Array:
    return lax.map(lambda row: scan(*row, unroll), (coefficients, x))


def rows_together(scan: Filter, unroll: int, coefficients: jax.Array, x: jax.Array) -> jax.Array:
    return scan(jnp.moveaxis(coefficients, 0, -1), x.T, unroll).T


def variants(name: str, rows: int) -> list[Filter]:
    """Return the ways to write the function of that name, with its arguments in jfft's layout."""
    scan = allpole if name == "allpole" else cascade
    ways = [(rows_in_turn, scan, unroll) for unroll in (1, 2, 4)]
    ways += [(rows_together, scan, unroll) for unroll in (1, 4) if rows > 1]
    ways += [(rows_in_turn, sections_in_turn, 1)] if scan is cascade else []
    return [functools.partial(*way) for way in ways]

"""Solves a positive definite Toeplitz system by Schur's algorithm, and stores no matrix.

Two vectors generate the Cholesky factor: `u` is its current column from the diagonal down, and the
hyperbolic rotation that clears the first entry of `v` turns it into the next. The substitution
backwards needs the columns in reverse, and gets them by undoing the rotations. Levinson's recursion
takes half the steps, but leaves a large residual when the matrix is nearly singular.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax


def solve_toeplitz(column: jax.Array, b: jax.Array) -> jax.Array:
    """Return x with `sum(column[abs(i - j)] x[j]) = b[i]`. It is differentiable to any order."""
    diagonals = jnp.concatenate([column[:0:-1], column])
    return lax.custom_linear_solve(
        lambda x: jnp.convolve(diagonals, x, "valid", precision=lax.Precision.HIGHEST),
        b,
        lambda _, b: _schur(column, b),
        symmetric=True,
    )


def _schur(column: jax.Array, b: jax.Array) -> jax.Array:
    # Each column is one shorter than the last. What drops off stays in `u`, for the way back.
    positions, lengths = jnp.arange(len(b)), jnp.arange(len(b) - 1, 0, -1)

    def rotated(u: jax.Array, v: jax.Array, sine: jax.Array, length: jax.Array) -> Any:
        cosine, is_inside = jnp.sqrt((1 - sine) * (1 + sine)), positions < length
        new = (u - sine * v) / cosine
        return jnp.where(is_inside, new, u), jnp.where(is_inside, cosine * v - sine * new, 0)

    def forward(state: Any, length: jax.Array) -> Any:
        u, v, b = state
        y, sine = b[0] / u[0], v[1] / u[0]
        return (*rotated(u, _up(v), sine, length), _up(b - y * u)), (y, sine, length)

    def backward(state: Any, step: Any) -> Any:
        (u, v, x), (y, sine, length) = state, step
        u, v = rotated(u, v, -sine, length)
        x = _down(x)
        return (u, _down(v), jnp.where(positions == 0, (y - (u * x).sum()) / u[0], x)), None

    first = column / jnp.sqrt(column[0])
    (u, v, b), steps = lax.scan(forward, (first, first, b), lengths)
    last = jnp.where(positions == 0, b[0] / u[0] ** 2, 0)
    return lax.scan(backward, (u, v, last), steps, reverse=True)[0][-1]


def _up(x: jax.Array) -> jax.Array:
    return jnp.pad(x[1:], (0, 1))


def _down(x: jax.Array) -> jax.Array:
    return jnp.pad(x[:-1], (1, 0))

"""The object that carries an operation from chunk to chunk."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp

from jfft._core.arrays import ArrayLike, as_array, as_signal
from jfft._core.errors import running_as
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft.stream import _chunks
from jfft.stream._chunks import State


@public
class Stream:
    """An operation on chunks. The functions of this module make one.

    Its outputs, joined, are the result of one pass over the joined chunks, after `latency` outputs
    that come before the signal. To get the last of that result, feed it zeros. It is not a pytree,
    so a jitted function closes over it, or makes it from traced coefficients.

    Attributes:
        latency (int): how many outputs come before the signal.

    Examples:
        >>> stream = jfft.stream.convolve(jnp.array([1.0, 1.0]))
        >>> chunks = jnp.arange(6.0).reshape(3, 2)
        >>> state, outputs = jax.lax.scan(stream.step, stream.init(chunks[0]), chunks)
        >>> outputs.ravel()
        Array([0., 1., 3., 5., 7., 9.], dtype=float32)
    """

    def __init__(self, caller: str, rule: _chunks.Rule, coefficients: Any, latency: int) -> None:
        # Errors start with `caller`, the public name of the function that made this stream.
        self._caller, self._rule, self._coefficients = caller, rule, coefficients
        self.latency = latency

    def init(self, chunk: ArrayLike | jax.ShapeDtypeStruct) -> State:
        """The state before the first chunk. Only the shape, dtype and sharding of `chunk` count."""
        if isinstance(chunk, jax.ShapeDtypeStruct):
            chunk = jnp.zeros(chunk.shape, chunk.dtype, device=chunk.sharding)
        with running_as(self._caller):
            return run(_chunks.init, self._coefficients, as_signal("chunk", chunk), rule=self._rule)

    def step(self, state: ArrayLike, chunk: ArrayLike) -> tuple[State, jax.Array]:
        """The next state and the next outputs. Differentiable in both, and in the coefficients."""
        with running_as(self._caller):
            chunk = as_signal("chunk", chunk)
            parts = [as_array("state", x) for x in jax.tree.leaves(state)]
            return run(_chunks.step, self._coefficients, chunk, *parts, rule=self._rule)

    def __repr__(self) -> str:
        return f"<{self._caller}, with a latency of {self.latency}>"

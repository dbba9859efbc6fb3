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
    """Apply an operation to a signal chunk by chunk. The functions of `jfft.stream` make one.

    Call `init` once for the first state, and then `step` for each chunk. The first `latency`
    outputs come before the signal. The rest, joined along the last axis, are the result of one pass
    over the whole signal. To get the end of that result, go on with chunks of zeros.

    A stream is not a pytree, so a jitted function closes over it, or makes it from traced
    coefficients.

    Attributes:
        latency (int): The number of outputs that come before the signal. They are frames for
            `stft` and `melspectrogram`, and samples for the others.
        chunk_multiple (int): The length of a chunk's last axis has to be a multiple of this.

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

    @property
    def chunk_multiple(self) -> int:
        return self._rule.chunk_multiple

    def init(self, chunk: ArrayLike | jax.ShapeDtypeStruct) -> State:
        """Make the state that comes before the first chunk.

        Args:
            chunk: An example of a chunk, or a `jax.ShapeDtypeStruct`. Only its shape, dtype and
                sharding are used.

        Returns:
            The state to pass to `step`. It is an array, or a pair of arrays for `istft`, and can be
            the carry of `lax.scan`.
        """
        if isinstance(chunk, jax.ShapeDtypeStruct):
            chunk = jnp.zeros(chunk.shape, chunk.dtype, device=chunk.sharding)
        with running_as(self._caller):
            return run(_chunks.init, self._coefficients, as_signal("chunk", chunk), rule=self._rule)

    def step(self, state: State, chunk: ArrayLike) -> tuple[State, jax.Array]:
        """Process one chunk. The result is differentiable in the stream's taps or window too.

        Args:
            state: The state from `init` or from the last step. Differentiable.
            chunk: The next part of the input, with time on the last axis. Its length may change
                from step to step, but its other axes and its dtype may not. Differentiable.

        Returns:
            The pair `(state, outputs)`: the state for the next step, and this chunk's outputs, with
            time on the last axis.
        """
        with running_as(self._caller):
            chunk = as_signal("chunk", chunk)
            parts = [as_array("state", x) for x in jax.tree.leaves(state)]
            return run(_chunks.step, self._coefficients, chunk, *parts, rule=self._rule)

    def __repr__(self) -> str:
        return f"<{self._caller}, with a latency of {self.latency}>"

"""Signal processing chunk by chunk along the last axis, with a state that fits `lax.scan`."""

from typing import Any

import jax
import jax.numpy as jnp

from jfft import _arguments, _chunks
from jfft._arguments import ArrayLike
from jfft._memory.run import run
from jfft._transforms import inversion
from jfft.audio._grid import Grid, Window
from jfft.signal import _polyphase

__all__ = ["Stream", "convolve", "istft", "resample_poly", "stft"]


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
        self._caller, self._rule, self._coefficients = caller, rule, coefficients
        self.latency = latency

    def init(self, chunk: ArrayLike | jax.ShapeDtypeStruct) -> Any:
        """The state before the first chunk. Only the shape, dtype and sharding of `chunk` count."""
        if isinstance(chunk, jax.ShapeDtypeStruct):
            chunk = jnp.zeros(chunk.shape, chunk.dtype, device=chunk.sharding)
        chunk = _arguments.as_signal(self._caller, "chunk", chunk)
        return run(self._caller, _chunks.init, self._coefficients, chunk, rule=self._rule)

    def step(self, state: Any, chunk: ArrayLike) -> tuple[Any, jax.Array]:
        """The next state and the next outputs. Differentiable in both, and in the coefficients."""
        chunk = _arguments.as_signal(self._caller, "chunk", chunk)
        parts = [_arguments.as_array(self._caller, "state", x) for x in jax.tree.leaves(state)]
        return run(self._caller, _chunks.step, self._coefficients, chunk, *parts, rule=self._rule)

    def __repr__(self) -> str:
        return f"<{self._caller}, with a latency of {self.latency}>"


def convolve(h: ArrayLike) -> Stream:
    """`jfft.signal.convolve(x, h, "causal", axes=-1)` on chunks of any length, with no latency.

    Args:
        h: taps along the last axis. Its other axes broadcast with those of the chunks.

    Examples:
        >>> jfft.stream.convolve(jnp.ones(64)).init(jnp.zeros((2, 16))).shape
        (2, 63)
    """
    caller = "jfft.stream.convolve"
    h = _arguments.as_signal(caller, "h", h)
    if not (shape := _arguments.shape_of(h)) or shape[-1] == 0:
        raise ValueError(f"{caller}: h has shape {shape}. Pass at least one tap, on the last axis.")
    return Stream(caller, _chunks.Filter(history=shape[-1] - 1, offset=shape[-1] - 1), h, 0)


def resample_poly(up: int, down: int, window: Any = ("kaiser", 5.0)) -> Stream:
    """`jfft.signal.resample_poly(x, up, down, -1, window)`. The latency counts output samples.

    A chunk has to give a whole number of those.

    Examples:
        >>> stream, chunk = jfft.stream.resample_poly(160, 441), jnp.zeros(882)
        >>> stream.step(stream.init(chunk), chunk)[1].shape, stream.latency
        ((320,), 10)
    """
    caller = "jfft.stream.resample_poly"
    up, down = _polyphase.lowest_terms(caller, up=up, down=down)
    h = _polyphase.lowpass(caller, window, up, down)
    centre = (h.shape[0] - 1) // 2
    latency = -(-centre // down)
    lag = latency * down - centre
    history = -(-(h.shape[0] - 1 + lag) // up)
    return Stream(caller, _chunks.Filter(history, history * up - lag, up, down), h, latency)


def stft(
    n_fft: int,
    hop_length: int | None = None,
    *,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
) -> Stream:
    """`jfft.audio.stft` with zeros as padding. The latency counts frames.

    A chunk is a whole number of hops, and gives as many frames.

    Examples:
        >>> stream, chunk = jfft.stream.stft(512, 128), jnp.zeros(256)
        >>> stream.step(stream.init(chunk), chunk)[1].shape, stream.latency
        ((257, 2), 1)
    """
    caller = "jfft.stream.stft"
    grid = Grid.of(caller, n_fft, hop_length, win_length, center)
    latency = (grid.n_fft - grid.margin - 1) // grid.hop
    rule = _chunks.Analysis(grid._replace(is_centred=False), grid.margin + latency * grid.hop)
    return Stream(caller, rule, grid.window(caller, window), latency)


def istft(
    n_fft: int,
    hop_length: int | None = None,
    *,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
) -> Stream:
    """`jfft.audio.istft`. The latency counts samples.

    A chunk has shape (..., bins, frames), and gives a hop of samples for each frame. The samples
    before the signal fade in. With `center=False` there are none, and the first samples are divided
    by the tail of the window, as in `jfft.audio.istft`: spectra that were modified then click.

    Examples:
        >>> stream, chunk = jfft.stream.istft(512, 128), jnp.zeros((257, 2), complex)
        >>> stream.step(stream.init(chunk), chunk)[1].shape, stream.latency
        ((256,), 256)
    """
    caller = "jfft.stream.istft"
    grid = Grid.of(caller, n_fft, hop_length, win_length, center)
    values = grid.window(caller, window)
    known = _arguments.known(values)
    if known is not None and not inversion.is_invertible(
        known, grid.hop, _arguments.precision_of(known)
    ):
        inversion.warn_of_overlap(caller, grid.hop)
    rule = _chunks.Synthesis(grid._replace(is_centred=False), grid.margin)
    return Stream(caller, rule, values, grid.margin)

"""The state that each kind of stream keeps between chunks, and the step that advances it.

Pickles hold the names of these classes and of their fields.
"""

import dataclasses
from typing import Any, ClassVar, TypeAlias

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core.dtypes import cast_to_input_dtype, to_real
from jfft._core.errors import value_error
from jfft._ops.convolution import along_last
from jfft._ops.mel import mel_levels
from jfft._ops.short_time import inversion
from jfft._ops.short_time.grid import Grid
from jfft._ops.short_time.stft import Stft
from jfft._ops.signals import signal_last, spectra_last, to_weights
from jfft._primitives.arrays import pad_last
from jfft._primitives.batches import zeros_last
from jfft._primitives.short_time.transform import windowed
from jfft._sharded.gather import gather_axes

State: TypeAlias = Any  # An array or a tuple of arrays, which a user only passes on.


@dataclasses.dataclass(frozen=True)
class Filter:
    """An FIR filter that may change the rate. Its state is the last `history` input samples.

    A step upsamples the state and the chunk together, and convolves them. Its outputs are every
    `down`-th sample of that convolution, from sample `offset` on.
    """

    history: int
    offset: int
    up: int = 1
    down: int = 1

    @property
    def chunk_multiple(self) -> int:
        return self.down

    def init(self, h: jax.Array, chunk: jax.Array) -> jax.Array:
        return zeros_last(_checked_samples(chunk, self.down), self.history)

    def step(self, h: jax.Array, chunk: jax.Array, past: jax.Array) -> tuple[State, jax.Array]:
        x = jnp.concatenate([past, _checked_samples(chunk, self.down)], -1)
        h = to_weights("h", h, x) * self.up
        count = chunk.shape[-1] * self.up // self.down
        y = along_last(x, h, self.offset, count, self.up, self.down)
        return x[..., chunk.shape[-1] :], cast_to_input_dtype(y, chunk)


@dataclasses.dataclass(frozen=True)
class Analysis:
    """A short-time transform. Its state is the samples from the start of the next frame on."""

    grid: Grid
    history: int

    @property
    def chunk_multiple(self) -> int:
        return self.grid.hop

    def init(self, window: jax.Array, chunk: jax.Array) -> jax.Array:
        return zeros_last(_checked_samples(to_real("chunk", chunk), self.grid.hop), self.history)

    def step(self, window: jax.Array, chunk: jax.Array, past: jax.Array) -> tuple[State, jax.Array]:
        stft, x = self.frames_of(chunk, past)
        return x[..., chunk.shape[-1] :], stft.spectra(x, window)

    def frames_of(self, chunk: jax.Array, past: jax.Array) -> tuple[Stft, jax.Array]:
        """Return the transform that gives this chunk's frames, and the samples that it reads."""
        x = jnp.concatenate([past, _checked_samples(chunk, self.grid.hop)], -1)
        return self.grid.stft(x.shape[-1], chunk.shape[-1] // self.grid.hop), x


@dataclasses.dataclass(frozen=True)
class Mel:
    """A mel spectrogram. Its coefficients are the window and the filters."""

    analysis: Analysis
    power: float

    @property
    def chunk_multiple(self) -> int:
        return self.analysis.chunk_multiple

    def init(self, coefficients: Any, chunk: jax.Array) -> jax.Array:
        return self.analysis.init(coefficients[0], chunk)

    def step(self, coefficients: Any, chunk: jax.Array, past: jax.Array) -> tuple[State, jax.Array]:
        (window, filters), (stft, x) = coefficients, self.analysis.frames_of(chunk, past)
        return x[..., chunk.shape[-1] :], mel_levels(stft, x, window, filters, self.power)


@dataclasses.dataclass(frozen=True)
class Synthesis:
    """An inverse short-time transform.

    Its state is two unfinished sums that later frames will add to: that of the frames, and that of
    the squared windows.
    """

    grid: Grid
    latency: int = 0  # Some released pickles lack this field, so it needs a default.

    chunk_multiple: ClassVar[int] = 1

    def init(self, window: jax.Array, chunk: jax.Array) -> tuple[jax.Array, jax.Array]:
        spectra = spectra_last("chunk", chunk, (-2, -1))
        bins = self.grid.n_fft // 2 + 1
        if spectra.shape[-2] != bins or spectra.shape[-1] == 0:
            raise value_error(
                f"chunk has shape {chunk.shape}. Pass one of shape (..., {bins}, frames)."
            )
        overlap = max(self.grid.n_fft - self.grid.hop, 0)
        sums = zeros_last(spectra[..., 0].real, overlap)
        window = to_real("window", window, like=spectra)
        return sums, pad_last(self._fade_in(window), 0, overlap - self.latency)

    def _fade_in(self, window: jax.Array) -> jax.Array:
        """Return what to add to the sums of squared windows that come before the signal.

        Those samples lie only under the tails of windows, and dividing by so small a sum would
        magnify any change to the spectra. So each sum is raised to at least that of the signal's
        first sample.
        """
        frames = self.latency // self.grid.hop + 1
        framing = self.grid.stft(self.latency + 1, frames).framing
        envelope = framing.add(lax.broadcast(gather_axes(window, [0]) ** 2, (frames,)))
        return jnp.maximum(envelope[-1] - envelope[:-1], 0)

    def step(
        self, window: jax.Array, chunk: jax.Array, *pending: jax.Array
    ) -> tuple[State, jax.Array]:
        spectra = spectra_last("chunk", chunk, (-2, -1))
        window = to_real("window", window, like=spectra)
        frames = spectra.shape[-1]
        count = frames * self.grid.hop
        stft = self.grid.stft(count + pending[1].shape[-1], frames)
        added = (
            stft.synthesize(spectra, window),
            stft.framing.add(lax.broadcast(window**2, (frames,))),
        )
        sums, envelope = (
            new + pad_last(old, 0, count) for new, old in zip(added, pending, strict=True)
        )
        y = windowed(sums[..., :count], inversion.reciprocal(envelope[:count], window))
        return (sums[..., count:], envelope[count:]), y


Rule = Filter | Analysis | Mel | Synthesis


def init(coefficients: Any, chunk: jax.Array, *, rule: Rule) -> State:
    return rule.init(coefficients, chunk)


def step(
    coefficients: Any, chunk: jax.Array, *state: jax.Array, rule: Rule
) -> tuple[State, jax.Array]:
    """Check that the state fits the chunk, and return the next state and the outputs."""
    expected = jax.tree.leaves(rule.init(coefficients, chunk))
    has, needs = ([f"{x.dtype}{list(x.shape)}" for x in arrays] for arrays in (state, expected))
    if has != needs:
        raise value_error(
            f"state holds {', '.join(has)}, but this chunk needs {', '.join(needs)}. "
            f"Pass the state from init or from the last step, and chunks of one batch and dtype."
        )
    return rule.step(coefficients, chunk, *state)


def _checked_samples(chunk: jax.Array, unit: int) -> jax.Array:
    """Return the chunk as floats. Its length has to be a positive multiple of `unit`."""
    x = signal_last("chunk", chunk, -1)
    length = x.shape[-1]
    if length == 0 or length % unit:
        nearest = max(length // unit, 1) * unit
        raise value_error(
            f"chunk has {length} samples. Pass a multiple of {unit}, such as {nearest} "
            f"or {nearest + unit}."
        )
    return x

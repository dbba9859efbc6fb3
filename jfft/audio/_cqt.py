"""The constant-Q transform, one octave at a time, halving the rate on the way down."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.typing import DTypeLike

from jfft._core.arguments import one_of, real_scalar, static_length
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import length_along, time_axis_hint
from jfft._core.dtypes import optional_dtype, precision_of, to_real
from jfft._core.errors import value_error, warn
from jfft._core.host import concrete_or_none, past_guard
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.lowpass import audio_lowpass
from jfft._ops.padding import extend
from jfft._ops.short_time.grid import PAD_MODES
from jfft._ops.signals import signal_last
from jfft._ops.windows import WindowName
from jfft._primitives.convolution.fir import apply_fir
from jfft._primitives.short_time.transform import Framing
from jfft.audio._cqt_filters import Design, Octave, concrete_bank
from jfft.audio._tuning import tuning_of_signal

# Long filters are applied in pieces, so that the frames in memory stay a few times the signal or
# the result. A piece has this many taps, or else this many hops.
_PIECE_TAPS, _PIECE_HOPS = 1024, 4


@public
def cqt(
    y: ArrayLike,
    *,
    sr: float = 22050,
    hop_length: int = 512,
    fmin: float | None = None,
    n_bins: int = 84,
    bins_per_octave: int = 12,
    tuning: ArrayLike | None = 0.0,
    filter_scale: float = 1,
    norm: float | None = 1,
    sparsity: float = 0.01,
    window: WindowName = "hann",
    scale: bool = True,
    pad_mode: str = "constant",
    dtype: DTypeLike | None = None,
) -> jax.Array:
    """Compute the constant-Q transform, as `librosa.cqt`.

    Bin k has the frequency `fmin * 2 ** ((k + tuning) / bins_per_octave)`, and a bandwidth in
    proportion to it. The filters are librosa's and the resampler is not, so the values agree to 2%.
    Where the top bin is above 0.4 of `sr`, librosa 0.11 loses part of the lower octaves, and this
    follows 1.0. Memory is in proportion to the signal's length. Both it and the time are least when
    `hop_length` has a factor of 2 for each octave.

    Args:
        y: A real signal, with time on the last axis. Differentiable.
        sr: The sampling rate, in hertz.
        hop_length: The number of samples from one frame to the next.
        fmin: The lowest frequency, in hertz. None means the note C1, 32.7 Hz.
        n_bins: The number of frequencies.
        bins_per_octave: The number of frequencies in an octave.
        tuning: An offset of all the frequencies, in bins. It may be traced, and is then from -1
            to 1. None estimates one offset from the whole batch, or under `vmap` from each example.
        filter_scale: A factor on the filters' lengths. Below 1, it trades frequency for time.
        norm: A number p, for filters with a p-norm of 1, or None for the window's own height.
        sparsity: The part of each filter's spectrum that is dropped, from its weakest bins.
        window: A window name such as "hann", or a tuple of a name and its parameters.
        scale: Whether to divide each bin by the root of its filter's length, which gives white
            noise the same level in all.
        pad_mode: The mode of `jnp.pad` that extends the signal past its ends.
        dtype: The complex dtype of the result. None means the one with the precision of `y`.

    Returns:
        A complex array of shape (..., n_bins, frames). Frame t is centred on sample
        `t * hop_length`.

    Examples:
        >>> a440 = jnp.sin(2 * jnp.pi * 440 * jnp.arange(22050) / 22050)
        >>> int(abs(jfft.audio.cqt(a440))[:, 20].argmax())  # 45 semitones above C1
        45
    """
    y, dtype = as_signal("y", y), optional_dtype(dtype, np.complexfloating)
    design = Design.of(
        sr, fmin, n_bins, bins_per_octave, filter_scale, window, norm, sparsity, scale
    )
    transform, filters = Cqt.of(y, design, sr, hop_length, tuning, pad_mode)
    return run(_transform, y, filters, transform=transform, dtype=dtype)


class Cqt(NamedTuple):
    """Everything static about a transform. A concrete tuning is in its filters, and not here."""

    octaves: tuple[Octave, ...]
    hop: int
    pad_mode: str
    is_scaled: bool
    sr: float
    untuned: Design | None  # Set if the tuning is traced or estimated, to make the filters from.

    @classmethod
    def of(
        cls, y: Any, design: Design, sr: float, hop_length: int, tuning: Any, pad_mode: str
    ) -> tuple[Self, Any]:
        """Return the transform and its operand: the banks, a traced tuning, or None to estimate."""
        hop, length = static_length("hop_length", hop_length), length_along("y", y, -1)
        if length < hop and (hint := time_axis_hint("y", y)):
            warn(f"y has {length} samples, which is less than one hop.{hint}")
        tuning = None if tuning is None else real_scalar("tuning", tuning)
        concrete = None if tuning is None else concrete_or_none(tuning)
        tuned = design if concrete is None else design.tuned(float(concrete))
        if not tuned.reach <= 0.5:
            raise value_error(
                f"the highest bin, at {tuned.highest * sr:.0f} Hz, reaches past the Nyquist "
                f"frequency, {sr / 2:g} Hz. Pass fewer bins or octaves, or a lower fmin."
            )
        octaves = tuned.octaves(hop)
        options = octaves, hop, one_of("pad_mode", pad_mode, PAD_MODES), design.is_scaled, float(sr)
        if concrete is None:
            return cls(*options, design), tuning
        banks = {o.bank: concrete_bank(tuned, o.bank, precision_of(y)) for o in octaves}
        return cls(*options, None), past_guard(banks)

    def __call__(self, y: jax.Array, operand: Any) -> jax.Array:
        y = signal_last("y", to_real("y", y), -1)
        banks = operand if self.untuned is None else self._banks(self.untuned, y, operand)
        first = 2 ** self.octaves[0].halvings
        frames = 1 + -(-y.shape[-1] // first) // (self.hop // first)
        parts, halvings = [], 0
        for octave in self.octaves:
            if (factor := 2 ** (octave.halvings - halvings)) > 1:
                lowpass = jnp.asarray(audio_lowpass(factor), y.dtype)
                y = apply_fir(lowpass, y, -(-y.shape[-1] // factor), len(lowpass) // 2, down=factor)
            halvings = octave.halvings
            gain = 2 ** (halvings / 2 if self.is_scaled else halvings)
            bank = banks[octave.bank][..., -octave.rows :] * gain
            y_padded = extend(y, len(bank) // 2, len(bank) // 2, self.pad_mode)
            parts.append(_responses(y_padded, bank, self.hop >> halvings, frames))
        real, imag = jnp.unstack(jnp.concatenate(parts[::-1], -1), axis=-2)
        return lax.complex(real, imag).mT

    def _banks(self, design: Design, y: jax.Array, tuning: jax.Array | None) -> dict[int, Any]:
        if tuning is None:
            tuning = tuning_of_signal(y, self.sr, design.bins_per_octave)
        with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
            numbers = {octave.bank for octave in self.octaves}
            return {number: design.bank(jnp, number, tuning.astype(y.dtype)) for number in numbers}


def _transform(y: jax.Array, operand: Any, *, transform: Cqt, dtype: np.dtype | None) -> jax.Array:
    result = transform(y, operand)
    return result.astype(dtype or result.dtype)


def _responses(y: jax.Array, bank: jax.Array, hop: int, frames: int) -> jax.Array:
    """Multiply the frames by a bank of shape (taps, 2, rows), to give (..., frames, 2, rows)."""
    taps = len(bank)
    size = min(taps, max(_PIECE_TAPS, 1 << (_PIECE_HOPS * hop).bit_length()))
    reach = (frames - 1) * hop + size

    def product(samples: jax.Array, piece: jax.Array) -> jax.Array:
        segments = Framing(reach, size, hop, frames).cut(samples)
        return jnp.tensordot(segments, piece, 1, precision=lax.Precision.HIGHEST)

    def add_piece(index: jax.Array, total: jax.Array) -> jax.Array:
        samples = lax.dynamic_slice_in_dim(y, index * size, reach, y.ndim - 1)
        return total + product(samples, lax.dynamic_slice_in_dim(bank, index * size, size))

    first = product(y[..., :reach], bank[:size])
    return first if size == taps else lax.fori_loop(1, taps // size, add_piece, first)

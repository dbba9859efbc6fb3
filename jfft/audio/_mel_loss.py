"""The multi-scale mel loss, which is used to train neural codecs."""

from __future__ import annotations

from collections.abc import Sequence

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core.arguments import real_scalar, static_ints
from jfft._core.arrays import ArrayLike
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.mel import filter_bank, mel_levels
from jfft._ops.short_time.grid import Grid, WindowOrFunction
from jfft.audio._arguments import as_floor
from jfft.audio._comparison import Comparison, as_grids, as_signals
from jfft.audio._lengths import keep_frames


@public
def multi_resolution_mel_loss(
    prediction: ArrayLike,
    target: ArrayLike,
    *,
    sr: ArrayLike = 22050,
    n_ffts: Sequence[int] = (32, 64, 128, 256, 512, 1024, 2048),
    n_mels: int | Sequence[int] = (5, 10, 20, 40, 80, 160, 320),
    hop_lengths: Sequence[int] | None = None,
    win_lengths: Sequence[int] | None = None,
    window: WindowOrFunction = "hann",
    fmin: ArrayLike = 0.0,
    fmax: ArrayLike | None = None,
    log_weight: ArrayLike = 1.0,
    linear_weight: ArrayLike = 0.0,
    eps: ArrayLike = 1e-5,
    lengths: ArrayLike | None = None,
) -> jax.Array:
    """Compute the distance between two signals' mel spectrograms, at several resolutions.

    Let P and T be `melspectrogram(..., power=1, pad_mode="reflect")` at one resolution. The loss is

        log_weight * mean(abs(log10 T - log10 P)) + linear_weight * mean(abs(T - P)),

    summed over the resolutions. That and the defaults are the loss of the Descript Audio Codec
    (Kumar et al., 2023). Gradients are finite on silence and where the signals are equal. A band
    that is too narrow to hold a bin adds nothing.

    Args:
        prediction: A real signal, with time on the last axis. Differentiable.
        target: A real signal of the same length. Its other axes broadcast with those of
            `prediction`. Differentiable.
        sr: The sampling rate, in hertz. Differentiable.
        n_ffts: The length of the FFT at each resolution.
        n_mels: The number of mel bands at each resolution, or one number for all.
        hop_lengths: The number of samples from one frame to the next at each resolution. None means
            a quarter of each window.
        win_lengths: The length of the window at each resolution. None means `n_ffts`.
        window: A window name such as "hann", a tuple of a name and its parameters such as
            `("kaiser", 8)`, or a function that makes a window from its length.
        fmin: The frequency at which the first filter starts, in hertz. Differentiable.
        fmax: The frequency at which the last filter ends, in hertz. None means `sr / 2`.
            Differentiable.
        log_weight: The weight of the distance of the logarithms. Differentiable.
        linear_weight: The weight of the distance of the magnitudes. Differentiable.
        eps: The floor of each band's magnitude, under the logarithm.
        lengths: The number of samples in each example of a padded batch, as integers with the
            shape of the result. Each example then has the loss that it would have alone, whatever
            its padding holds, and an empty one has none. None means whole rows.

    Returns:
        One loss for each example: a real array in the precision of `prediction`, with the signals'
        broadcast shape without the time axis.

    Examples:
        >>> target = jax.random.normal(jax.random.key(0), (2, 8000))
        >>> loss = jfft.audio.multi_resolution_mel_loss(target / 10, target)
        >>> loss.round(2)  # One decade at each of seven resolutions.
        Array([7., 7.], dtype=float32)
    """
    grids = as_grids(n_ffts, hop_lengths, win_lengths)
    bands = static_ints("n_mels", n_mels)
    bands = bands * len(grids) if len(bands) == 1 else bands
    if len(bands) != len(grids):
        raise value_error(
            f"n_mels is {bands}, but n_ffts has {len(grids)} entries. Pass one number of bands, "
            f"or one for each resolution."
        )
    signals = as_signals(prediction, target, lengths, grids)
    return run(
        _loss,
        *signals,
        [grid.window(window) for grid in grids],
        [
            filter_bank(sr, grid.n_fft, count, fmin, fmax, False, "slaney", warns=False)
            for grid, count in zip(grids, bands, strict=True)
        ],
        real_scalar("log_weight", log_weight),
        real_scalar("linear_weight", linear_weight),
        as_floor("eps", eps, signals[0]),
        grids=grids,
    )


def _loss(
    prediction: jax.Array,
    target: jax.Array,
    lengths: jax.Array | None,
    windows: Sequence[jax.Array],
    banks: Sequence[jax.Array],
    *scalars: jax.Array,
    grids: tuple[Grid, ...],
) -> jax.Array:
    pair = Comparison.of(prediction, target, lengths, grids)
    dtype = pair.target.dtype
    log_weight, linear_weight, eps = (value.astype(dtype) for value in scalars)

    def loss_at(grid: Grid, window: jax.Array, filters: jax.Array) -> jax.Array:
        stft, frames = pair.stft(grid), pair.frames(grid)
        predicted, wanted = (
            mel_levels(stft, y, window, filters, 1) for y in (pair.prediction, pair.target)
        )
        decades = jnp.log10(jnp.maximum(wanted, eps)) - jnp.log10(jnp.maximum(predicted, eps))
        # Multiplying by the sign of both differences is abs, with a derivative of zero at zero.
        sign = jnp.sign(lax.stop_gradient(wanted - predicted))
        terms = sign * (log_weight * decades + linear_weight * (wanted - predicted))
        return keep_frames(terms, frames).mean(-2).sum(-1) / jnp.maximum(frames, 1).astype(dtype)

    return jnp.stack(list(map(loss_at, grids, windows, banks))).sum(0)

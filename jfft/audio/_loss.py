"""The multi-resolution STFT loss, which is used to train neural vocoders."""

from __future__ import annotations

from collections.abc import Sequence

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core.arguments import one_of, real_scalar
from jfft._core.arrays import ArrayLike
from jfft._core.host import concrete_or_none
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.short_time.grid import Grid, WindowOrFunction
from jfft._primitives.roots import root
from jfft._primitives.scaling import finite_peak, safe_gain
from jfft._primitives.short_time.distance import Signal
from jfft.audio._arguments import as_floor
from jfft.audio._comparison import Comparison, as_grids, as_signals


@public
def multi_resolution_stft_loss(
    prediction: ArrayLike,
    target: ArrayLike,
    *,
    n_ffts: Sequence[int] = (1024, 2048, 512),
    hop_lengths: Sequence[int] | None = (120, 240, 50),
    win_lengths: Sequence[int] | None = (600, 1200, 240),
    window: WindowOrFunction = "hann",
    convergence_weight: ArrayLike = 1.0,
    log_weight: ArrayLike = 1.0,
    linear_weight: ArrayLike = 0.0,
    convergence: str = "example",
    eps: ArrayLike = 1e-7,
    lengths: ArrayLike | None = None,
) -> jax.Array:
    """Compute the distance between two signals' magnitude spectrograms, at several resolutions.

    Let P and T be the magnitudes of `stft(..., pad_mode="reflect")` at one resolution. The loss is

        convergence_weight * norm(T - P) / norm(T)
        + log_weight * mean(abs(log T - log P)) + linear_weight * mean(abs(T - P)),

    averaged over the resolutions. Gradients are finite on silence and where the signals are equal.

    Shapes that suggest a mistake get a warning: time on another axis than the last, or a channel
    axis that only one signal has.

    Args:
        prediction: A real signal, with time on the last axis. Differentiable.
        target: A real signal of the same length. Its other axes broadcast with those of
            `prediction`. Differentiable.
        n_ffts: The length of the FFT at each resolution.
        hop_lengths: The number of samples from one frame to the next at each resolution. None means
            a quarter of each window.
        win_lengths: The length of the window at each resolution. None means `n_ffts`.
        window: A window name such as "hann", a tuple of a name and its parameters such as
            `("kaiser", 8)`, or a function that makes a window from its length.
        convergence_weight: The weight of the first term, the spectral convergence. Differentiable.
        log_weight: The weight of the second term, the distance of the logarithms. Differentiable.
        linear_weight: The weight of the third term, the distance of the magnitudes. Differentiable.
        convergence: How to take the first term. "example" is the ratio c of each example's norms,
            which runs into the hundreds where a target is silent. "bounded" is `c / (1 + c)`, which
            stays below 1. "batch" takes both norms over the whole batch, as auraloss does, and
            gives that ratio to every example.
        eps: The floor of each bin's power. A lower power is raised to it.
        lengths: The number of samples in each example of a padded batch, as integers with the
            shape of the result. Each example then has the loss that it would have alone, whatever
            its padding holds, and an empty one has none. None means whole rows.

    Returns:
        One loss for each example: a real array in the precision of `prediction`, with the signals'
        broadcast shape without the time axis.

    Examples:
        >>> target = jax.random.normal(jax.random.key(0), (2, 8000))
        >>> jfft.audio.multi_resolution_stft_loss(target / 2, target)  # 1/2 + log 2
        Array([1.19..., 1.19...], dtype=float32)
    """
    grids = as_grids(n_ffts, hop_lengths, win_lengths)
    signals = as_signals(prediction, target, lengths, grids)
    linear_weight = real_scalar("linear_weight", linear_weight)
    return run(
        _loss,
        *signals,
        [grid.window(window) for grid in grids],
        real_scalar("convergence_weight", convergence_weight),
        real_scalar("log_weight", log_weight),
        linear_weight,
        as_floor("eps", eps, signals[0]),
        grids=grids,
        has_linear_term=bool(concrete_or_none(linear_weight) != 0),
        convergence=one_of("convergence", convergence, ("example", "bounded", "batch")),
    )


def _loss(
    prediction: jax.Array,
    target: jax.Array,
    lengths: jax.Array | None,
    windows: Sequence[jax.Array],
    *scalars: jax.Array,
    grids: tuple[Grid, ...],
    has_linear_term: bool,
    convergence: str,
) -> jax.Array:
    pair = Comparison.of(prediction, target, lengths, grids)
    dtype = pair.target.dtype
    convergence_weight, log_weight, linear_weight, eps = (value.astype(dtype) for value in scalars)

    def with_gain(y: jax.Array) -> Signal:
        """Find the gain that keeps the signal's powers within range."""
        return Signal(y, safe_gain(jnp.maximum(finite_peak(y), jnp.sqrt(eps))))

    predicted, wanted = with_gain(pair.prediction), with_gain(pair.target)
    # The errors have the gain of the louder signal, and the energy that of the target.
    error_gain, energy_gain = jnp.minimum(predicted.gain, wanted.gain)[..., 0], wanted.gain[..., 0]

    def loss_at(grid: Grid, window: jax.Array) -> jax.Array:
        stft, frames = pair.stft(grid), pair.frames(grid).astype(dtype)
        sums = stft.compare(predicted, wanted, window, eps, frames[..., None], has_linear_term)
        error, norm = root(sums.squared_error), root(sums.energy)
        if convergence == "batch":
            ratio = jnp.where(frames > 0, _relative_norm(error / error_gain, norm / energy_gain), 0)
        else:
            ratio = error / jnp.where(frames > 0, norm, 1) * (energy_gain / error_gain)
        if convergence == "bounded":
            ratio = ratio / (1 + ratio)
        count = jnp.maximum(frames, 1) * stft.bins
        linear = linear_weight * sums.absolute_error / count / error_gain
        return convergence_weight * ratio + log_weight * sums.log_distance / count + linear

    return jnp.stack(list(map(loss_at, grids, windows))).mean(0)


def _relative_norm(errors: jax.Array, norms: jax.Array) -> jax.Array:
    """Return the norm of all the errors over that of all the targets."""
    error, norm = (_norm(x) for x in jnp.broadcast_arrays(errors, norms))
    return error / jnp.where(norm > 0, norm, 1)


def _norm(x: jax.Array) -> jax.Array:
    gain = safe_gain(lax.stop_gradient(x).max(initial=0))
    return root(lax.square(x * gain).sum()) / gain

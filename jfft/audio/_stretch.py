"""Changes of speed and of pitch, each without the other, by the phase vocoder."""

from __future__ import annotations

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import positive_scalar, static_flag, static_float, static_length
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import length_along
from jfft._core.dtypes import like_signal, to_complex, to_real
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.double_formulas import evaluate_in_double
from jfft._ops.interpolation import interpolate
from jfft._ops.lowpass import Kaiser
from jfft._ops.short_time.grid import Grid, WindowOrFunction
from jfft._ops.short_time.inversion import invert
from jfft._ops.signals import signal_last
from jfft._primitives.convolution.fir import apply_fir
from jfft._primitives.short_time.vocoder import stretch

# This interpolates a signal that has nothing above half its Nyquist frequency.
_OVERSAMPLED = Kaiser.between(0.5, 1.5)
_MOST_OCTAVES = 10  # The range of hearing.


@public
def phase_vocoder(
    D: ArrayLike, *, rate: float, hop_length: int | None = None, n_fft: int | None = None
) -> jax.Array:
    """Speed up a short-time transform and keep its frequencies, as `librosa.phase_vocoder`.

    Output t takes its magnitudes from time `t * rate`, and its phases advance as they do there.

    Args:
        D: Complex spectra of shape (..., bins, frames). Differentiable.
        rate: How many times faster the result is, above zero.
        hop_length: The hop of the transform. It does not affect the result.
        n_fft: The length of its FFT, which does not either.

    Returns:
        Complex spectra of shape (..., bins, ceil(frames / rate)).

    Examples:
        >>> jfft.audio.phase_vocoder(jnp.ones((257, 100), complex), rate=1.25).shape
        (257, 80)
    """
    D = as_signal("D", D)
    length_along("D", D, -1)
    return run(_vocode, D, rate=_as_rate(rate))


@public
def time_stretch(
    y: ArrayLike,
    *,
    rate: float,
    n_fft: int = 2048,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: WindowOrFunction = "hann",
    center: bool = True,
) -> jax.Array:
    """Change a signal's speed and keep its pitch, as `librosa.effects.time_stretch`.

    Args:
        y: A real signal, with time on the last axis. Differentiable.
        rate: How many times faster the result is, above zero. It sets the result's length, so each
            new rate compiles a program.
        n_fft: The number of samples in a frame, which is the length of its FFT.
        hop_length: The number of samples from one frame to the next. None means `win_length // 4`.
        win_length: The length of the window, which is centred in the frame. None means `n_fft`.
        window: A window name such as "hann", a tuple of a name and its parameters, a real array of
            length `win_length`, or a function that makes one from its length. Differentiable.
        center: Whether frame t is centred on sample `t * hop_length`. Otherwise it starts there.

    Returns:
        A signal of `round(n / rate)` samples, in the precision of `y`.

    Examples:
        >>> jfft.audio.time_stretch(jnp.zeros((2, 22050)), rate=1.5).shape
        (2, 14700)
    """
    y, grid = as_signal("y", y), Grid.of(n_fft, hop_length, win_length, center)
    rate = _as_rate(rate)
    _check_length(y, grid, rate)
    return run(_time_stretch, y, grid.window(window), grid=grid, rate=rate)


@public
def pitch_shift(
    y: ArrayLike,
    *,
    sr: ArrayLike,
    n_steps: float,
    bins_per_octave: int = 12,
    scale: bool = False,
    n_fft: int = 2048,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: WindowOrFunction = "hann",
    center: bool = True,
) -> jax.Array:
    """Change a signal's pitch and keep its length, as `librosa.effects.pitch_shift`.

    It stretches the signal, and resamples it by the exact ratio, whatever the interval. The filter
    is flat up to 90% of the lower Nyquist frequency, and rejects aliases by 100 dB.

    Args:
        y: A real signal, with time on the last axis. Differentiable.
        sr: The sampling rate. It does not affect the result.
        n_steps: The interval, in steps up. It may be negative or a fraction. Each new interval
            compiles a program.
        bins_per_octave: The number of steps in an octave.
        scale: Whether to give the result the energy of the stretched signal.
        n_fft: The number of samples in a frame, which is the length of its FFT.
        hop_length: The number of samples from one frame to the next. None means `win_length // 4`.
        win_length: The length of the window, which is centred in the frame. None means `n_fft`.
        window: A window name such as "hann", a tuple of a name and its parameters, a real array of
            length `win_length`, or a function that makes one from its length. Differentiable.
        center: Whether frame t is centred on sample `t * hop_length`. Otherwise it starts there.

    Returns:
        A signal with the shape and precision of `y`.

    Examples:
        >>> tone = jnp.sin(2 * jnp.pi * 440 * jnp.arange(8000) / 8000)
        >>> int(abs(jfft.rfft(jfft.audio.pitch_shift(tone, sr=8000, n_steps=7))).argmax())
        659
    """
    y, grid = as_signal("y", y), Grid.of(n_fft, hop_length, win_length, center)
    positive_scalar("sr", sr)
    octaves = static_float("n_steps", n_steps) / static_length("bins_per_octave", bins_per_octave)
    if not abs(octaves) <= _MOST_OCTAVES:
        raise value_error(f"n_steps is {n_steps}. Pass at most {_MOST_OCTAVES} octaves either way.")
    rate = 2.0**-octaves
    _check_length(y, grid, rate)
    gain = rate**-0.5 if static_flag("scale", scale) else 1.0
    return run(_pitch_shift, y, grid.window(window), grid=grid, rate=rate, gain=gain)


def _as_rate(rate: float) -> float:
    if not 0 < (rate := static_float("rate", rate)) < math.inf:
        raise value_error(f"rate is {rate}. Pass a finite number above zero.")
    return rate


def _check_length(y: Any, grid: Grid, rate: float) -> None:
    grid.check_signal("y", y)
    if round(y.shape[-1] / rate) == 0:
        raise value_error(
            f"y has {y.shape[-1]} samples, and at {rate:g} times the speed none is left. "
            f"Pass a longer signal."
        )


def _vocode(spectra: jax.Array, *, rate: float) -> jax.Array:
    return stretch(to_complex(signal_last("D", spectra, -1)), rate)


def _time_stretch(signal: jax.Array, window: jax.Array, *, grid: Grid, rate: float) -> jax.Array:
    y = signal_last("y", to_real("y", signal), -1)
    spectra = stretch(grid.stft(y.shape[-1]).spectra(y, window), rate)
    result = invert(grid.stft(round(y.shape[-1] / rate), spectra.shape[-1]), spectra, window)
    return like_signal(result, signal)


def _pitch_shift(
    signal: jax.Array, window: jax.Array, *, grid: Grid, rate: float, gain: float
) -> jax.Array:
    """Resample in two steps: a sharp filter to twice the rate that is needed, then a short one."""
    y = _time_stretch(to_real("y", signal), window, grid=grid, rate=rate)
    step = max(1 / rate, 1)
    lowpass, down = Kaiser.for_audio(2 * step), int(step)
    taps = jnp.asarray(2 * gain * lowpass.taps, y.dtype)
    count = 2 * y.shape[-1] // down + _OVERSAMPLED.half
    oversampled = apply_fir(taps, y, count, lowpass.half, up=2, down=down)
    spacing = np.array(2 / down / rate)
    wholes, fractions = evaluate_in_double(_multiples, spacing, count=signal.shape[-1])
    return like_signal(interpolate(oversampled, wholes, fractions, _OVERSAMPLED), signal)


def _multiples(spacing: jax.Array, *, count: int) -> list[jax.Array]:
    fractions, wholes = jnp.modf(jnp.arange(count, dtype=spacing.dtype) * spacing)
    return [wholes.astype(np.int32), fractions]

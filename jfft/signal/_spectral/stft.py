"""SciPy's function-style short-time transforms."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import (
    int_if_whole,
    one_of,
    positive_scalar,
    static_flag,
    static_int,
    static_length,
)
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.axes import length_along, resolve_axes
from jfft._core.errors import warn
from jfft._core.host import past_guard
from jfft._core.public import public
from jfft._core.twofloat import lost_on_entry
from jfft._dispatch.run import run
from jfft._ops.padding import extension_mode
from jfft._ops.power_range import check_power
from jfft._ops.short_time import inversion
from jfft._ops.short_time.detrending import Detrend
from jfft._ops.short_time.stft import Stft
from jfft._ops.signals import signal_last, spectra_last
from jfft._ops.windows import Window, as_window
from jfft._primitives.polar import angle_of
from jfft._primitives.scaling import spectral_bound
from jfft._primitives.short_time import Framing
from jfft.signal._spectral.coordinates import bin_frequencies, frame_times, sample_times
from jfft.signal._spectral.segments import choose_window, hop_of, scaled_window, stft_of

_MODES = ("psd", "complex", "magnitude", "angle", "phase")


@public
def stft(
    x: ArrayLike,
    fs: ArrayLike = 1.0,
    window: Window = "hann_periodic",
    nperseg: int | None = 256,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = False,
    return_onesided: bool = True,
    boundary: str | None = "zeros",
    padded: bool = True,
    axis: int = -1,
    scaling: str = "spectrum",
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """The frequencies, the times and the short-time Fourier transform, as `scipy.signal.stft`.

    docs/spectra.md compares this with the other two conventions.

    Args:
        x: a real or complex array. Differentiable.
        fs: the sampling rate. Differentiable.
        window: as for `get_window`, or an array of length `nperseg`. Differentiable.
        nperseg: the samples in a frame.
        noverlap: how many of them it shares with the next; by default half.
        nfft: the length that each frame is padded to; by default `nperseg`.
        detrend: "constant", "linear", False, or a JAX function along the last axis of frames.
        return_onesided: whether to leave out the negative frequencies of a real signal.
        boundary: how each end grows by half a frame: "zeros", "even", "odd", "constant" or None.
        padded: whether to add zeros that complete the last frame.
        axis: the time axis. Frequency takes its place, and the frames go last.
        scaling: "spectrum" for amplitudes, or "psd" for the root of a spectral density.

    Examples:
        >>> f, t, spectra = jfft.signal.stft(jnp.ones(1000), fs=100.0, nperseg=50)
        >>> f.shape, t.shape, spectra.shape
        ((26,), (41,), (26, 41))
    """
    x, axis = as_signal("x", x), static_int("axis", axis)
    length = length_along("x", x, axis)
    window = choose_window(window, nperseg, length)
    size = window.shape[0]
    hop = hop_of(size, size // 2 if noverlap is None else noverlap)
    padding = extension_mode("boundary", boundary, ("zeros", "even", "odd", "constant", None))
    margin = size // 2 if boundary else 0
    slack = length + 2 * margin - size
    slack += -slack % hop % size if static_flag("padded", padded) else 0
    framing = Framing(length, size, hop, slack // hop + 1, -margin)
    transform = stft_of(framing, nfft, detrend, _is_onesided(x, return_onesided))
    if boundary:
        transform = transform._replace(padding=padding, margin=margin)
    is_density = one_of("scaling", scaling, ("spectrum", "psd")) == "psd"
    return _run_analysis(transform, x, window, fs, axis=axis, mode="complex", is_density=is_density)


@public
def spectrogram(
    x: ArrayLike,
    fs: ArrayLike = 1.0,
    window: Window = ("tukey_periodic", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    mode: str = "psd",
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """The frequencies, the times and the spectrum of each frame, as `scipy.signal.spectrogram`.

    The arguments not listed are those of `stft`. The signal is not padded.

    Args:
        nperseg: by default 256, or the length of a window array.
        noverlap: by default an eighth of `nperseg`.
        scaling: "density" for power per unit of frequency, or "spectrum" for power.
        mode: "psd", "complex", "magnitude", "angle", or "phase" for the angle unwrapped along
            frequency. Gradients are finite on silence, and where a signal dies away.

    Examples:
        >>> tone = jnp.sin(2 * jnp.pi * 25 * jnp.arange(1000) / 100)
        >>> f, t, power = jfft.signal.spectrogram(tone, fs=100.0)
        >>> f[power.argmax(0)]
        Array([25., 25., 25., 25.], dtype=float32)
    """
    x, axis = as_signal("x", x), static_int("axis", axis)
    length = length_along("x", x, axis)
    window = choose_window(window, nperseg, length)
    size = window.shape[0]
    hop = hop_of(size, size // 8 if noverlap is None else noverlap)
    framing = Framing(length, size, hop, (length - size) // hop + 1)
    stft = stft_of(framing, nfft, detrend, _is_onesided(x, return_onesided))
    is_density = one_of("scaling", scaling, ("density", "spectrum")) == "density"
    mode = one_of("mode", mode, _MODES)
    f, t, result = _run_analysis(stft, x, window, fs, axis=axis, mode=mode, is_density=is_density)
    if mode == "psd":
        check_power(result, (axis % x.ndim, -1), [x], axis)
    return f, t, result


@public
def istft(
    Zxx: ArrayLike,
    fs: ArrayLike = 1.0,
    window: Window = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    input_onesided: bool = True,
    boundary: bool | str | None = True,
    time_axis: int = -1,
    freq_axis: int = -2,
    scaling: str = "spectrum",
) -> tuple[jax.Array, jax.Array]:
    """The times and the signal whose `stft` is closest to `Zxx`, as `scipy.signal.istft`.

    The arguments not listed are those of `stft`. A window that loses samples gets a warning.

    Args:
        Zxx: spectra. Differentiable.
        nperseg: by default the even length that gives as many bins as `Zxx` has.
        input_onesided: whether `Zxx` has no negative frequencies, and so a real signal.
        boundary: whether `stft` extended the ends.
        time_axis, freq_axis: of `Zxx`.

    Examples:
        >>> x = jnp.arange(512.0)
        >>> t, restored = jfft.signal.istft(jfft.signal.stft(x)[2])
        >>> bool(jnp.allclose(restored, x, atol=1e-3))
        True
    """
    spectra = as_signal("Zxx", Zxx)
    axes = static_int("freq_axis", freq_axis), static_int("time_axis", time_axis)
    freq_axis, time_axis = resolve_axes(axes, shape_of(spectra))
    bins, frames = (length_along("Zxx", spectra, axis) for axis in axes)
    is_onesided = static_flag("input_onesided", input_onesided)
    implied = 2 * (bins - 1) if is_onesided else bins
    size = static_length("nperseg", implied if nperseg is None else int_if_whole(nperseg))
    if nfft is None:
        nfft = size if is_onesided and size == implied + 1 else implied
    hop = hop_of(size, size // 2 if noverlap is None else noverlap)
    margin = size // 2 if static_flag("boundary", boundary) else 0
    framing = Framing((frames - 1) * hop + size - 2 * margin, size, hop, frames, -margin)
    stft = stft_of(framing, nfft, False, is_onesided)
    is_density = one_of("scaling", scaling, ("spectrum", "psd")) == "psd"

    window = as_window(window, size, "nperseg")
    remedy = "Extend the signal with a boundary, or use a window that is not zero at its ends."
    inversion.check_invertible(window, framing, spectra, remedy)
    fs = positive_scalar("fs", fs)
    return run(
        _synthesize,
        *(spectra, window, fs, past_guard(lost_on_entry(fs))),
        stft=stft,
        is_density=is_density,
        axes=(freq_axis, time_axis),
    )


def _is_onesided(x: Any, return_onesided: bool) -> bool:
    is_onesided = static_flag("return_onesided", return_onesided)
    if is_onesided and jnp.issubdtype(x.dtype, np.complexfloating):
        warn("x is complex, so the result is two-sided. Pass return_onesided=False.")
        return False
    return is_onesided


def _run_analysis(
    stft: Stft, x: Any, window: Any, fs: ArrayLike, **options: Hashable
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """Return the frequencies, the times and the result of `_analyze`."""
    fs, framing = positive_scalar("fs", fs), stft.framing
    f = bin_frequencies(stft.core.n, fs, stft.is_onesided)
    is_extended = stft.margin is not None
    t = frame_times(framing.frames, framing.size, framing.hop, fs, is_extended=is_extended)
    return stft.run(_analyze, x, window, fs, *past_guard((f, t)), **options)


def _analyze(
    x: jax.Array,
    window: jax.Array,
    fs: jax.Array,
    frequencies: jax.Array,
    times: jax.Array,
    *,
    stft: Stft,
    axis: int,
    mode: str,
    is_density: bool,
) -> tuple[jax.Array, jax.Array, jax.Array]:
    x = signal_last("x", x, axis)
    window = scaled_window(window, fs, x, is_density)
    if mode == "psd":
        result = stft.levels(x, window, exponent=2, gain=2)
    elif mode == "magnitude":
        result = stft.levels(x, window, exponent=1)
    else:
        result = stft.spectra(x, window)
        result = result if mode == "complex" else angle_of(result, _angle_gradient_floor(x, window))
        result = jnp.unwrap(result, axis=-2) if mode == "phase" else result
    result = jnp.moveaxis(result, -2, axis % x.ndim)
    return frequencies.astype(window.dtype), times.astype(window.dtype), result


def _angle_gradient_floor(x: jax.Array, window: jax.Array) -> jax.Array:
    """Return the magnitude under which a bin's angle has no gradient, for each row.

    Such a bin is lost in the rounding of the row's peak, and is so small that its gradient,
    1 / magnitude, could overflow in the rest of the backward pass.
    """
    limits = jnp.finfo(window.dtype)
    rounding = spectral_bound(x, window)[..., None] * float(limits.eps)
    return jnp.minimum(rounding, float(limits.tiny) ** (2 / 3))


def _synthesize(
    spectra: jax.Array,
    window: jax.Array,
    fs: jax.Array,
    fs_low: jax.Array,
    *,
    stft: Stft,
    is_density: bool,
    axes: tuple[int, int],
) -> tuple[jax.Array, jax.Array]:
    spectra = spectra_last("Zxx", spectra, axes)
    window = scaled_window(window, fs, spectra, is_density)
    x = inversion.invert(stft, spectra, window)
    freq_axis, time_axis = axes
    times = sample_times(x.shape[-1], fs, fs_low).astype(window.dtype)
    return times, jnp.moveaxis(x, -1, time_axis - (freq_axis < time_axis))

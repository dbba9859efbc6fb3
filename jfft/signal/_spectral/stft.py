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
from jfft._primitives.short_time.transform import Framing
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
    """Compute the short-time Fourier transform, as `scipy.signal.stft`.

    By default it is divided by the sum of the window. For the unscaled values of librosa and
    PyTorch, use `jfft.audio.stft`.

    Args:
        x: A real or complex array. Differentiable.
        fs: The sampling rate. The frequencies have its unit, and the times the inverse unit.
            Differentiable.
        window: A window name such as "hann", a tuple of a name and its parameters such as
            `("kaiser", 8)`, a number for the beta of a Kaiser window, or a real array of length
            `nperseg`. A named window is periodic unless its name ends in "_symmetric". An array, or
            a shape parameter such as Kaiser's beta, may be traced. Differentiable.
        nperseg: The number of samples in a frame. None means 256, or the length of a window array.
            With a named window, it is cut to the length of a shorter signal, with a warning.
        noverlap: The number of samples that a frame shares with the next. None means
            `nperseg // 2`.
        nfft: The length that each frame is padded to with zeros. None means `nperseg`.
        detrend: What to remove from each frame: "constant" for its mean, "linear" for its
            least-squares line, or False for nothing. It may also be a JAX function, which gets the
            frames with their samples on the last axis and has to keep their shape.
        return_onesided: Whether to leave out the negative frequencies of a real signal. A complex
            signal always gives both sides, with a warning if this is True.
        boundary: How to extend each end by half a frame, so that the first frame is centred on the
            first sample: "zeros", "even" for a mirror image, "odd" for a point reflection, or
            "constant" for copies of the end sample. None means no extension.
        padded: Whether to append zeros that complete the last frame.
        axis: The time axis.
        scaling: "spectrum" for amplitudes, or "psd" for values whose squared magnitude is a
            spectral density.

    Returns:
        The triple `(f, t, Zxx)`, in the precision of `x`. `f` holds the frequency of each bin, and
        `t` the time of each frame's centre. `Zxx` is complex, and has the shape of `x` with the
        bins along `axis` and a new last axis for the frames. There are `nfft // 2 + 1` bins if the
        result is one-sided, and otherwise `nfft`, in the order of `fftfreq`.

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
    # The later frames start within this many samples of the first. The padding is SciPy's formula.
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
    """Compute the spectrum of each frame of a signal, as `scipy.signal.spectrogram`.

    The signal is not padded, so samples after the last whole frame are dropped. Gradients are
    finite on silence, and where a signal dies away. A power that does not fit in its dtype comes
    back as zero or infinity, with a warning if the input is concrete.

    Args:
        x: A real or complex array. Differentiable.
        fs: The sampling rate. The frequencies have its unit, and the times the inverse unit.
            Differentiable.
        window: A window name such as "hann", a tuple of a name and its parameters such as
            `("kaiser", 8)`, a number for the beta of a Kaiser window, or a real array of length
            `nperseg`. A named window is periodic unless its name ends in "_symmetric". An array, or
            a shape parameter such as Kaiser's beta, may be traced. Differentiable.
        nperseg: The number of samples in a frame. None means 256, or the length of a window array.
            With a named window, it is cut to the length of a shorter signal, with a warning.
        noverlap: The number of samples that a frame shares with the next. None means
            `nperseg // 8`.
        nfft: The length that each frame is padded to with zeros. None means `nperseg`.
        detrend: What to remove from each frame: "constant" for its mean, "linear" for its
            least-squares line, or False for nothing. It may also be a JAX function, which gets the
            frames with their samples on the last axis and has to keep their shape.
        return_onesided: Whether to leave out the negative frequencies of a real signal. The mode
            "psd" then adds their power to the positive ones. A complex signal always gives both
            sides, with a warning if this is True.
        scaling: "density" for power per unit of frequency, or "spectrum" for power. In the modes
            "complex" and "magnitude", the result has the square root of that unit.
        axis: The time axis.
        mode: What to return for each bin: "psd" for its power, "complex", "magnitude", "angle" in
            radians, or "phase" for the angle unwrapped along frequency.

    Returns:
        The triple `(f, t, Sxx)`, in the precision of `x`. `f` holds the frequency of each bin, and
        `t` the time of each frame's centre. `Sxx` has the shape of `x` with the bins along `axis`
        and a new last axis for the frames, and is real unless `mode` is "complex". There are
        `nfft // 2 + 1` bins if the result is one-sided, and otherwise `nfft`, in the order of
        `fftfreq`.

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
    """Invert the short-time Fourier transform, as `scipy.signal.istft`.

    The result is the signal whose `stft` is closest to `Zxx` in the least-squares sense. Pass the
    settings that `Zxx` was made with. Samples that no frame's window covers come back as zeros,
    with a warning unless the window is traced.

    Args:
        Zxx: The spectra, with an axis of bins and an axis of frames. Differentiable.
        fs: The sampling rate. The times have the inverse of its unit. Differentiable.
        window: A window name such as "hann", a tuple of a name and its parameters such as
            `("kaiser", 8)`, a number for the beta of a Kaiser window, or a real array of length
            `nperseg`. A named window is periodic unless its name ends in "_symmetric". An array, or
            a shape parameter such as Kaiser's beta, may be traced. Differentiable.
        nperseg: The number of samples in a frame. None means `2 * (bins - 1)` for one-sided
            spectra, and otherwise the number of bins.
        noverlap: The number of samples that a frame shares with the next. None means
            `nperseg // 2`.
        nfft: The length of each frame's FFT. None means the length that gives as many bins as `Zxx`
            has. For one-sided spectra that is `2 * (bins - 1)`, or `nperseg` if that is one more.
        input_onesided: Whether `Zxx` leaves out the negative frequencies, and so has a real signal.
        boundary: Whether the signal was extended by half a frame at each end, which is then cut
            off. The value that was passed to `stft` works here too.
        time_axis: The axis of `Zxx` that counts the frames.
        freq_axis: The axis of `Zxx` that counts the bins.
        scaling: How `Zxx` is scaled: "spectrum" for amplitudes, or "psd" for values whose squared
            magnitude is a spectral density.

    Returns:
        The pair `(t, x)`, in the precision of `Zxx`. `t` holds the time of each sample. `x` has the
        shape of `Zxx` without the axis of bins and with samples in place of frames, and is real if
        `input_onesided` is True. It includes any zeros that `stft` appended.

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

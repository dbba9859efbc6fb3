"""Power spectra and cross spectra, averaged over frames."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import (
    int_if_whole,
    one_of,
    positive_scalar,
    static_flag,
    static_int,
    static_length,
)
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import broadcast_shapes, length_along
from jfft._core.dtypes import to_precision
from jfft._core.host import past_guard
from jfft._core.public import public
from jfft._ops.power_range import check_power
from jfft._ops.short_time.detrending import Detrend
from jfft._ops.short_time.stft import Stft
from jfft._ops.signals import peak_or_one, signal_last
from jfft._ops.windows import Window
from jfft._primitives.arrays import by_parts, pad_last
from jfft._primitives.roots import inverse_root
from jfft._primitives.scaling import power_gain
from jfft._primitives.short_time.spectrogram import Spectrogram
from jfft._primitives.short_time.transform import Framing
from jfft.signal._spectral.coordinates import bin_frequencies
from jfft.signal._spectral.segments import choose_window, hop_of, scaled_window, stft_of

# An estimator takes the transform, the window, `is_median` and the signals, and returns a spectrum.
_Estimator: TypeAlias = Callable[..., jax.Array]


@public
def welch(
    x: ArrayLike,
    fs: ArrayLike = 1.0,
    window: Window = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[jax.Array, jax.Array]:
    """Estimate the power spectral density by Welch's method, as `scipy.signal.welch`.

    It averages the periodograms of overlapping frames. A power that does not fit in its dtype comes
    back as zero or infinity, with a warning if the input is concrete.

    Args:
        x: A real or complex array. Differentiable.
        fs: The sampling rate. The frequencies have its unit. Differentiable.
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
        return_onesided: Whether to leave out the negative frequencies of a real signal, and add
            their power to the positive ones. A complex signal always gives both sides.
        scaling: "density" for power per unit of frequency, or "spectrum" for power.
        axis: The time axis.
        average: How to combine the frames: "mean", or "median", which is corrected for its bias.

    Returns:
        The pair `(f, Pxx)` of real arrays in the precision of `x`. `f` holds the frequency of each
        bin, and `Pxx` has the shape of `x` with the bins along `axis`. There are `nfft // 2 + 1`
        bins if the result is one-sided, and otherwise `nfft`, in the order of `fftfreq`.

    Examples:
        >>> tone = jnp.sin(2 * jnp.pi * 25 * jnp.arange(1000) / 100)
        >>> f, power = jfft.signal.welch(tone, fs=100.0, scaling="spectrum")
        >>> print(f"{power.max():.3f} at {f[power.argmax()]} Hz")
        0.500 at 25.0 Hz
    """
    options = nperseg, noverlap, nfft, detrend, return_onesided, scaling, axis, average
    return _estimate(_power_spectrum, {"x": x}, fs, window, *options)


@public
def periodogram(
    x: ArrayLike,
    fs: ArrayLike = 1.0,
    window: Window | None = "boxcar",
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
) -> tuple[jax.Array, jax.Array]:
    """Estimate the power spectral density from a single FFT, as `scipy.signal.periodogram`.

    A power that does not fit in its dtype comes back as zero or infinity, with a warning if the
    input is concrete.

    Args:
        x: A real or complex array. Differentiable.
        fs: The sampling rate. The frequencies have its unit. Differentiable.
        window: A window name such as "hann", a tuple of a name and its parameters such as
            `("kaiser", 8)`, a number for the beta of a Kaiser window, or a real array of length
            `min(x.shape[axis], nfft)`. None means "boxcar". A named window is periodic unless its
            name ends in "_symmetric". An array, or a shape parameter such as Kaiser's beta, may be
            traced. Differentiable.
        nfft: The length of the FFT. The signal is cropped or padded with zeros to it. None means
            the length of `x`.
        detrend: What to remove from the signal: "constant" for its mean, "linear" for its
            least-squares line, or False for nothing. It may also be a JAX function, which gets the
            signal as one frame with its samples on the last axis and has to keep that shape.
        return_onesided: Whether to leave out the negative frequencies of a real signal, and add
            their power to the positive ones. A complex signal always gives both sides.
        scaling: "density" for power per unit of frequency, or "spectrum" for power.
        axis: The time axis.

    Returns:
        The pair `(f, Pxx)` of real arrays in the precision of `x`. `f` holds the frequency of each
        bin, and `Pxx` has the shape of `x` with the bins along `axis`. There are `nfft // 2 + 1`
        bins if the result is one-sided, and otherwise `nfft`, in the order of `fftfreq`.

    Examples:
        >>> jfft.signal.periodogram(jnp.array([1.0, -1.0, 1.0, -1.0]), scaling="spectrum")
        (Array([0.  , 0.25, 0.5 ], dtype=float32), Array([0., 0., 1.], dtype=float32))
    """
    x, axis = as_signal("x", x), static_int("axis", axis)
    length = length_along("x", x, axis)
    nfft = int_if_whole(nfft)
    size = length if nfft is None else min(length, static_length("nfft", nfft))
    # A hop as long as the signal leaves room for no second frame.
    options = size, size - length, nfft, detrend, return_onesided, scaling, axis, "mean"
    window = "boxcar" if window is None else window
    return _estimate(_power_spectrum, {"x": x}, fs, window, *options)


@public
def csd(
    x: ArrayLike,
    y: ArrayLike,
    fs: ArrayLike = 1.0,
    window: Window = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[jax.Array, jax.Array]:
    """Estimate the cross spectral density by Welch's method, as `scipy.signal.csd`.

    It averages `conj(X) * Y` over the frames, where X and Y are the spectra of `x` and `y`. Unlike
    SciPy's, the result is complex even for `csd(x, x)`. A power that does not fit in its dtype
    comes back as zero or infinity, with a warning if the input is concrete.

    Args:
        x: A real or complex array. Differentiable.
        y: A real or complex array. Its axes other than `axis` broadcast with those of `x`, and the
            shorter of the two signals is padded with zeros. Differentiable.
        fs: The sampling rate. The frequencies have its unit. Differentiable.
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
        return_onesided: Whether to leave out the negative frequencies of real signals, and double
            the bins that stand for two frequencies. If either signal is complex, the result always
            has both sides.
        scaling: "density" for power per unit of frequency, or "spectrum" for power.
        axis: The time axis.
        average: How to combine the frames: "mean", or "median", which is corrected for its bias.

    Returns:
        The pair `(f, Pxy)`, in the wider precision of the two signals. `f` holds the frequency of
        each bin. `Pxy` is complex, and has the signals' broadcast shape with the bins along `axis`.
        There are `nfft // 2 + 1` bins if the result is one-sided, and otherwise `nfft`, in the
        order of `fftfreq`.

    Examples:
        >>> angle = jnp.pi / 2 * jnp.arange(1024)
        >>> f, cross = jfft.signal.csd(jnp.sin(angle), jnp.cos(angle))
        >>> jnp.degrees(jfft.phase(cross[f == 0.25])).round()  # y leads by a quarter turn.
        Array([90.], dtype=float32)
    """
    options = nperseg, noverlap, nfft, detrend, return_onesided, scaling, axis, average
    return _estimate(_cross_spectrum, {"x": x, "y": y}, fs, window, *options)


@public
def coherence(
    x: ArrayLike,
    y: ArrayLike,
    fs: ArrayLike = 1.0,
    window: Window = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    axis: int = -1,
) -> tuple[jax.Array, jax.Array]:
    """Estimate the magnitude-squared coherence of two signals, as `scipy.signal.coherence`.

    It is `abs(Pxy)**2 / (Pxx * Pyy)`, with the spectral densities from Welch's method. Where either
    signal has no power it is zero, whereas SciPy gives NaN.

    Args:
        x: A real or complex array. Differentiable.
        y: A real or complex array. Its axes other than `axis` broadcast with those of `x`, and the
            shorter of the two signals is padded with zeros. Differentiable.
        fs: The sampling rate. The frequencies have its unit. Differentiable.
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
        axis: The time axis.

    Returns:
        The pair `(f, Cxy)` of real arrays, in the wider precision of the two signals. `f` holds the
        frequency of each bin. `Cxy` lies between 0 and 1, and has the signals' broadcast shape with
        the bins along `axis`. There are `nfft // 2 + 1` bins if both signals are real, and
        otherwise `nfft`, in the order of `fftfreq`.

    Examples:
        >>> x = jax.random.normal(jax.random.key(0), (2000,))
        >>> f, coherence = jfft.signal.coherence(x, -3 * x)
        >>> print(f"{coherence.min():.3f}")
        1.000
    """
    options = nperseg, noverlap, nfft, detrend, True, "density", axis, "mean"
    return _estimate(_coherence, {"x": x, "y": y}, fs, window, *options)


def _estimate(
    estimator: _Estimator,
    signals: dict[str, Any],
    fs: ArrayLike,
    window: Window,
    nperseg: int | None,
    noverlap: int | None,
    nfft: int | None,
    detrend: Detrend,
    return_onesided: bool,
    scaling: str,
    axis: int,
    average: str,
) -> tuple[jax.Array, jax.Array]:
    """Check the arguments, and return the frequencies and the estimator's spectrum."""
    axis = static_int("axis", axis)
    signals = {name: as_signal(name, x) for name, x in signals.items()}
    length = max(length_along(name, x, axis) for name, x in signals.items())
    window = choose_window(window, nperseg, length)
    size = window.shape[0]
    hop = hop_of(size, size // 2 if noverlap is None else noverlap)
    is_real = not any(jnp.issubdtype(x.dtype, np.complexfloating) for x in signals.values())
    framing = Framing(length, size, hop, (length - size) // hop + 1)
    is_onesided = static_flag("return_onesided", return_onesided) and is_real
    stft = stft_of(framing, nfft, detrend, is_onesided)
    fs = positive_scalar("fs", fs)
    frequencies, estimate = stft.run(
        _run_estimator,
        *(signals, window, fs, past_guard(bin_frequencies(stft.core.n, fs, is_onesided))),
        is_density=one_of("scaling", scaling, ("density", "spectrum")) == "density",
        estimator=estimator,
        axis=axis,
        is_median=one_of("average", average, ("mean", "median")) == "median",
    )
    if estimator is not _coherence:
        check_power(estimate, (axis,), list(signals.values()), axis)
    return frequencies, estimate


def _run_estimator(
    named: dict[str, jax.Array],
    window: jax.Array,
    fs: jax.Array,
    frequencies: jax.Array,
    *,
    estimator: _Estimator,
    stft: Stft,
    axis: int,
    is_density: bool,
    is_median: bool,
) -> tuple[jax.Array, jax.Array]:
    named = {name: signal_last(name, x, axis) for name, x in named.items()}
    named = {name: pad_last(x, 0, stft.framing.length - x.shape[-1]) for name, x in named.items()}
    rank = len(broadcast_shapes(**named))
    widest = max(named.values(), key=lambda x: jnp.finfo(x.dtype).bits)
    signals = [lax.broadcast_to_rank(to_precision(x, widest), rank) for x in named.values()]
    window = scaled_window(window, fs, widest, is_density)
    estimate = estimator(stft, window, is_median, *signals)
    return frequencies.astype(window.dtype), jnp.moveaxis(estimate, -1, axis)


def _power_spectrum(stft: Stft, window: jax.Array, is_median: bool, x: jax.Array) -> jax.Array:
    if is_median:
        return _unbiased_median(stft.levels(x, window, exponent=2, gain=2))
    if stft.is_fused:
        frames = stft.framing.frames
        return Spectrogram(stft.core, 2, 2, is_summed=True, divisor=frames)(x, window)
    gain = power_gain(x, window)
    spectra = _scale(stft.spectra(x, window), gain[..., None])
    return stft.weigh_interior(spectra.real**2 + spectra.imag**2, 2).mean(-1) / gain**2


def _cross_spectrum(
    stft: Stft, window: jax.Array, is_median: bool, x: jax.Array, y: jax.Array
) -> jax.Array:
    x_gain, y_gain = power_gain(x, window), power_gain(y, window)
    first = _scale(stft.spectra(x, window), x_gain[..., None])
    second = _scale(stft.spectra(y, window), y_gain[..., None])
    products = stft.weigh_interior(first.conj() * second, 2)
    average = by_parts(_unbiased_median, products) if is_median else products.mean(-1)
    return _scale(average, 1 / (x_gain * y_gain))


def _scale(z: jax.Array, gain: jax.Array) -> jax.Array:
    return by_parts(lambda part: part * gain, z)


def _coherence(stft: Stft, window: jax.Array, is_median: bool, *signals: jax.Array) -> jax.Array:
    def normalized(x: jax.Array) -> jax.Array:
        """Return the spectra with a total power of 1 in each bin, to keep products in range."""
        spectra = stft.spectra(x, window / peak_or_one(window, (0,)))
        spectra = _scale(spectra, 1 / peak_or_one(x, (-1,))[..., None])
        power = (spectra.real**2 + spectra.imag**2).sum(-1, keepdims=True)
        return spectra * inverse_root(power).astype(spectra.dtype)

    first, second = map(normalized, signals)
    cross = (first.conj() * second).sum(-1)
    return cross.real**2 + cross.imag**2


def _unbiased_median(values: jax.Array) -> jax.Array:
    """Return the median over the frames, corrected for its bias on a periodogram of noise."""
    terms = np.arange(1, (values.shape[-1] - 1) // 2 * 2 + 2)
    bias = float(np.sum((-1.0) ** (terms + 1) / terms))
    # A median may add two values. They are halved first, so that their sum cannot overflow.
    return jnp.median(values / 2, -1) * (2 / bias)

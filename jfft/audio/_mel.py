"""Mel spectrograms and their cepstra."""

from __future__ import annotations

import functools
import inspect
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import one_of, static_float, static_length, static_positive
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import length_along
from jfft._core.dtypes import to_real
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.fft_options import Norm
from jfft._ops.mel import filter_bank, mel_levels
from jfft._ops.power_range import check_power
from jfft._ops.short_time.grid import Grid, WindowOrFunction
from jfft._ops.signals import signal_last
from jfft._primitives.scaling import finite_peak, safe_gain
from jfft._primitives.short_time.spectrogram import apply_filters
from jfft._transforms.cosine import dct
from jfft.audio._arguments import check_keywords
from jfft.audio._decibels import power_to_db_after_gain
from jfft.audio._lengths import analyze_each, as_lengths
from jfft.audio._source import check_has_input, length_of_fft, whole_levels


@public
def melspectrogram(
    y: ArrayLike | None = None,
    *,
    sr: ArrayLike = 22050,
    S: ArrayLike | None = None,
    n_fft: int = 2048,
    hop_length: int | None = 512,
    win_length: int | None = None,
    window: WindowOrFunction = "hann",
    center: bool = True,
    pad_mode: str = "constant",
    power: float = 2.0,
    n_mels: int = 128,
    fmin: ArrayLike = 0.0,
    fmax: ArrayLike | None = None,
    htk: bool = False,
    norm: str | float | None = "slaney",
    lengths: ArrayLike | None = None,
) -> jax.Array:
    """Compute a mel spectrogram, as `librosa.feature.melspectrogram`.

    It is `mel_filters(...) @ abs(stft(y)) ** power`, and its gradient is finite on silence. It
    warns of a signal shorter than `n_fft`, of filters that cover no bin, and of powers that do not
    fit in their dtype.

    Args:
        y: A real signal, with time on the last axis, or None if `S` is given. Differentiable.
        sr: The sampling rate, in hertz. Differentiable.
        S: A spectrogram of shape (..., bins, frames) that is already raised to its power, or None.
            If it is given, `y`, `power` and the arguments from `hop_length` to `pad_mode` are
            ignored. Differentiable.
        n_fft: The number of samples in a frame, which is the length of its FFT. If it does not give
            as many bins as `S` has, `2 * (bins - 1)` is used.
        hop_length: The number of samples from one frame to the next. None means `win_length // 4`.
        win_length: The length of the window, which is centred in the frame and padded with zeros.
            None means `n_fft`.
        window: A window name such as "hann", a tuple of a name and its parameters such as
            `("kaiser", 8)`, a number for the beta of a Kaiser window, a real array of length
            `win_length`, or a function that makes such an array from its length. A named window is
            periodic unless its name ends in "_symmetric". An array, or a shape parameter such as
            Kaiser's beta, may be traced. Differentiable.
        center: Whether frame t is centred on sample `t * hop_length`. Otherwise it starts there.
        pad_mode: How to extend the signal past its ends if `center` is True. It is a mode of
            `jnp.pad`: "constant" for zeros, "reflect", "edge", "symmetric", "linear_ramp" or
            "wrap".
        power: The exponent of the magnitudes: 2 for power, 1 for magnitude, or any other positive
            number.
        n_mels: The number of mel bands.
        fmin: The frequency at which the first filter starts, in hertz. Differentiable.
        fmax: The frequency at which the last filter ends, in hertz. None means `sr / 2`.
            Differentiable.
        htk: Whether to use HTK's mel scale. Otherwise it is Slaney's.
        norm: How to scale each triangular filter: "slaney" for an area of 1 in hertz, a number p
            for a p-norm of 1, or None for a peak of 1.
        lengths: The number of samples in each example of a padded batch, as integers with the
            shape of `y` less its last axis. Each example then has the frames that it would have
            alone, followed by zeros, and its padding is ignored. None means whole rows.

    Returns:
        A real array of shape (..., n_mels, frames), in the precision of `y` or `S`.

    Examples:
        >>> y = jnp.zeros(16000)
        >>> jfft.audio.melspectrogram(y, sr=16000, n_fft=400, hop_length=160, n_mels=80).shape
        (80, 101)
    """
    check_has_input(y, S)
    if S is not None:
        if lengths is not None:
            raise value_error("lengths counts samples, and S has none. Pass lengths to stft.")
        S = as_signal("S", S)
        n_fft = length_of_fft(S, n_fft)
        return run(_mel_of_spectrogram, S, filter_bank(sr, n_fft, n_mels, fmin, fmax, htk, norm))

    y = as_signal("y", y)  # type: ignore[arg-type]
    grid_options = n_fft, hop_length, win_length, window, center, pad_mode
    operands, options = _check_mel_arguments(
        y, sr, *grid_options, power, n_mels, fmin, fmax, htk, norm
    )
    result = run(_mel_of_signal, *operands, as_lengths(lengths, y.shape), **options)
    if options["power"] > 1:
        check_power(result, (-2, -1), [y], -1, options["power"])
    return result


# These are the keywords that `mfcc` accepts for its mel spectrogram, with their defaults.
_MEL_OPTIONS = {
    name: parameter.default
    for name, parameter in inspect.signature(melspectrogram).parameters.items()
    if name not in ("y", "sr", "S", "norm", "lengths")
}


@public
def mfcc(
    y: ArrayLike | None = None,
    *,
    sr: ArrayLike = 22050,
    S: ArrayLike | None = None,
    n_mfcc: int = 20,
    dct_type: int = 2,
    norm: Norm = "ortho",
    lifter: float = 0,
    mel_norm: str | float | None = "slaney",
    **kwargs: Any,
) -> jax.Array:
    """Compute mel-frequency cepstral coefficients, as `librosa.feature.mfcc`.

    They are the DCT of `power_to_db(melspectrogram(y))` along the bands. That has a floor 80 dB
    below the peak of the whole batch, so the examples affect each other. Under `vmap`, each example
    has its own floor.

    Args:
        y: A real signal, with time on the last axis, or None if `S` is given. Differentiable.
        sr: The sampling rate, in hertz. Differentiable.
        S: A mel spectrogram in decibels, of shape (..., n_mels, frames), or None. If it is given,
            `y`, `sr`, `mel_norm` and `kwargs` are ignored. Differentiable.
        n_mfcc: The number of coefficients to keep. There are at most `n_mels`.
        dct_type: The type of the DCT: 1, 2, 3 or 4.
        norm: The scaling of the DCT: "ortho" for an orthonormal one, "backward" or None for no
            scaling, or "forward" for the scaling that the inverse would otherwise have.
        lifter: If it is positive, coefficient k is multiplied by
            `1 + lifter / 2 * sin(pi * (k + 1) / lifter)`. Zero means no liftering.
        mel_norm: How to scale each mel filter: "slaney" for an area of 1 in hertz, a number p for a
            p-norm of 1, or None for a peak of 1.
        **kwargs: Settings of the mel spectrogram. The frames take `n_fft=2048`, `hop_length=512`,
            `win_length=None` (`n_fft`), `window="hann"`, `center=True` and `pad_mode="constant"`.
            The magnitudes are raised to `power=2.0`. There are `n_mels=128` bands from `fmin=0.0`
            to `fmax=None` (`sr / 2`), on Slaney's scale unless `htk=True`.

    Returns:
        A real array of shape (..., n_mfcc, frames), in the precision of `y` or `S`.

    Examples:
        >>> jfft.audio.mfcc(jnp.zeros(22050), n_mfcc=13).shape
        (13, 44)
    """
    check_has_input(y, S)
    lifter = static_float("lifter", lifter)
    if lifter < 0:
        raise value_error(f"lifter is {lifter}. Pass 0 for none, or a positive number.")
    options = {
        "count": static_length("n_mfcc", n_mfcc),
        "dct_type": one_of("dct_type", dct_type, (1, 2, 3, 4)),
        "norm": one_of("norm", norm, ("ortho", "backward", "forward", None)),
        "lifter": lifter,
    }
    if S is not None:
        S = as_signal("S", S)
        length_along("S", S, -2)
        return run(_cepstrum, S, **options)
    y = as_signal("y", y)  # type: ignore[arg-type]
    check_keywords(kwargs, _MEL_OPTIONS)
    operands, mel_options = _check_mel_arguments(y, sr, norm=mel_norm, **(_MEL_OPTIONS | kwargs))
    return run(_cepstrum_of_signal, *operands, **mel_options, **options)


def _check_mel_arguments(
    y: Any,
    sr: ArrayLike,
    n_fft: int,
    hop_length: int | None,
    win_length: int | None,
    window: WindowOrFunction,
    center: bool,
    pad_mode: str,
    power: float,
    n_mels: int,
    fmin: ArrayLike,
    fmax: ArrayLike | None,
    htk: bool,
    norm: str | float | None,
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Check the arguments of `melspectrogram`, and return the program's operands and options."""
    grid = Grid.of(n_fft, hop_length, win_length, center, pad_mode)
    grid.check_signal("y", y)
    power = static_positive("power", power)
    filters = filter_bank(sr, n_fft, n_mels, fmin, fmax, htk, norm)
    return (y, grid.window(window), filters), {"grid": grid, "power": power}


def _mel_of_spectrogram(levels: jax.Array, filters: jax.Array) -> jax.Array:
    levels = whole_levels("S", levels)
    return apply_filters(levels, filters.astype(levels.dtype))


def _mel_of_signal(
    y: jax.Array,
    window: jax.Array,
    filters: jax.Array,
    lengths: jax.Array | None = None,
    *,
    grid: Grid,
    power: float,
) -> jax.Array:
    levels = functools.partial(mel_levels, window=window, filters=filters, power=power)
    return analyze_each(levels, grid, signal_last("y", to_real("y", y), -1), lengths)


def _cepstrum_of_signal(
    y: jax.Array,
    window: jax.Array,
    filters: jax.Array,
    *,
    grid: Grid,
    power: float,
    **options: Any,
) -> jax.Array:
    # The powers of a very loud signal overflow though its decibels do not, so it is scaled down.
    y = signal_last("y", to_real("y", y), -1)
    gain = jnp.minimum(safe_gain(finite_peak(y)), 1)
    levels = _mel_of_signal(y * gain, window, filters, grid=grid, power=power)
    return _cepstrum(power_to_db_after_gain(levels, gain[..., None], power), **options)


def _cepstrum(
    decibels: jax.Array, *, count: int, dct_type: int, norm: Norm, lifter: float
) -> jax.Array:
    decibels = to_real("S", decibels)
    cepstrum = dct(decibels, dct_type, axis=-2, norm=norm)[..., :count, :]
    if not lifter:
        return cepstrum
    gains = 1 + lifter / 2 * np.sin(np.pi * np.arange(1, cepstrum.shape[-2] + 1) / lifter)
    return cepstrum * lax.broadcast_to_rank(
        jnp.asarray(gains[:, None], cepstrum.dtype), cepstrum.ndim
    )

"""Mel spectrograms and their cepstra."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import check_static, one_of, positive_scalar, static_float, static_length
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import length_along
from jfft._core.dtypes import to_real
from jfft._dispatch.run import run
from jfft._ops.fourier import Norm
from jfft._ops.power_range import check_power
from jfft._ops.short_time.grid import Grid, WindowOrFunction, check_bins_axis
from jfft._ops.signals import signal_last
from jfft._primitives.scaling import finite_peak, safe_gain
from jfft._primitives.spectrogram import Spectrogram, apply_filters
from jfft._sharded.gather import gather_axes
from jfft._transforms.cosine import dct
from jfft._transforms.polar import magnitude
from jfft.audio._decibels import power_to_db_after_gain
from jfft.audio._mel_filters import filter_bank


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
) -> jax.Array:
    """`mel_filters @ abs(stft(y)) ** power`, as `librosa.feature.melspectrogram`.

    The arguments not listed are those of `stft` and `mel_filters`. The result has shape
    (..., n_mels, frames), and its gradient is finite on silence.

    Args:
        y: a real signal, with time last. Differentiable.
        S: instead of `y`, a spectrogram that is already raised to its power. Differentiable.
        power: 2 for power, 1 for magnitude, or any other positive number.

    Examples:
        >>> y = jnp.zeros(16000)
        >>> jfft.audio.melspectrogram(y, sr=16000, n_fft=400, hop_length=160, n_mels=80).shape
        (80, 101)
    """
    caller = "jfft.audio.melspectrogram"
    _check_has_input(caller, y, S)
    if S is not None:
        S = as_signal(caller, "S", S)
        bins = length_along(caller, "S", S, -2)
        check_static(caller, "n_fft", n_fft)
        if n_fft not in (None, _MEL_OPTIONS["n_fft"]):  # The default says nothing about S.
            check_bins_axis(caller, "S", S, n_fft)
        n_fft = n_fft if n_fft is not None and n_fft // 2 + 1 == bins else 2 * (bins - 1)
        return run(
            caller, _filter, S, filter_bank(caller, sr, n_fft, n_mels, fmin, fmax, htk, norm)
        )

    y = as_signal(caller, "y", y)  # type: ignore[arg-type]
    grid_options = n_fft, hop_length, win_length, window, center, pad_mode
    operands, options = _checked(caller, y, sr, *grid_options, power, n_mels, fmin, fmax, htk, norm)
    result = run(caller, _measure, *operands, **options)
    if options["power"] > 1:
        check_power(caller, result, (-2, -1), [y], -1, options["power"])
    return result


# What `mfcc` passes on, with the defaults of `melspectrogram`.
_MEL_OPTIONS = {
    name: default
    for name, default in (melspectrogram.__kwdefaults__ or {}).items()
    if name not in ("sr", "S", "norm")
}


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
    """Mel cepstral coefficients, of shape (..., n_mfcc, frames), as `librosa.feature.mfcc`.

    They are the DCT of `power_to_db(melspectrogram(y))`. The 80 dB floor in that is relative to the
    peak of the whole batch; under `vmap`, each example has its own.

    Args:
        y: a real signal, with time last. Differentiable.
        sr: the sampling rate.
        S: instead of `y`, a mel spectrogram in decibels. Differentiable.
        n_mfcc: how many coefficients to keep.
        dct_type, norm: as for `jfft.dct`.
        lifter: if positive, coefficient k is scaled by `1 + lifter / 2 * sin(pi (k + 1) / lifter)`.
        mel_norm: the `norm` of `mel_filters`.
        kwargs: for `melspectrogram`.

    Examples:
        >>> jfft.audio.mfcc(jnp.zeros(22050), n_mfcc=13).shape
        (13, 44)
    """
    caller = "jfft.audio.mfcc"
    _check_has_input(caller, y, S)
    lifter = static_float(caller, "lifter", lifter)
    if lifter < 0:
        raise ValueError(f"{caller}: lifter is {lifter}. Pass 0 for none, or a positive number.")
    options = {
        "count": static_length(caller, "n_mfcc", n_mfcc),
        "dct_type": one_of(caller, "dct_type", dct_type, (1, 2, 3, 4)),
        "norm": one_of(caller, "norm", norm, ("ortho", "backward", "forward", None)),
        "lifter": lifter,
    }
    if S is not None:
        S = as_signal(caller, "S", S)
        length_along(caller, "S", S, -2)
        return run(caller, _cepstrum, S, **options)
    y = as_signal(caller, "y", y)  # type: ignore[arg-type]
    for name in kwargs.keys() - _MEL_OPTIONS.keys():
        raise TypeError(f"{caller}: {name} is no argument. Pass any of {', '.join(_MEL_OPTIONS)}.")
    operands, mel_options = _checked(caller, y, sr, norm=mel_norm, **(_MEL_OPTIONS | kwargs))
    return run(caller, _cepstrum_of_signal, *operands, **mel_options, **options)


def _checked(
    caller: str,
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
    """Check the arguments of `melspectrogram`, and return those of `_measure`."""
    grid = Grid.of(caller, n_fft, hop_length, win_length, center, pad_mode)
    grid.check_signal(caller, "y", y)
    power = positive_scalar(caller, "power", static_float(caller, "power", power))
    filters = filter_bank(caller, sr, n_fft, n_mels, fmin, fmax, htk, norm)
    return (y, grid.window(caller, window), filters), {"grid": grid, "power": power}


def _check_has_input(caller: str, y: Any, S: Any) -> None:
    if y is None and S is None:
        raise TypeError(f"{caller}: y and S are both None. Pass a signal, or a spectrogram as S.")


def _filter(caller: str, levels: jax.Array, filters: jax.Array) -> jax.Array:
    levels = gather_axes(to_real(caller, "S", levels), [levels.ndim - 2])
    return apply_filters(levels, filters.astype(levels.dtype))


def _measure(
    caller: str, y: jax.Array, window: jax.Array, filters: jax.Array, *, grid: Grid, power: float
) -> jax.Array:
    transform, y, window = grid.prepare(caller, "y", y, window)
    filters = filters.astype(y.dtype)
    if power in (1, 2):
        return Spectrogram(transform, int(power))(y, window, filters)
    return apply_filters(magnitude(transform.analyze(y, window), power), filters)


def _cepstrum_of_signal(
    caller: str,
    y: jax.Array,
    window: jax.Array,
    filters: jax.Array,
    *,
    grid: Grid,
    power: float,
    **options: Any,
) -> jax.Array:
    # The decibels of a very loud signal fit where its powers do not, so it is turned down first.
    y = signal_last(caller, "y", to_real(caller, "y", y), -1)
    gain = jnp.minimum(safe_gain(finite_peak(y)), 1)
    levels = _measure(caller, y * gain, window, filters, grid=grid, power=power)
    return _cepstrum(caller, power_to_db_after_gain(levels, gain[..., None], power), **options)


def _cepstrum(
    caller: str, decibels: jax.Array, *, count: int, dct_type: int, norm: Norm, lifter: float
) -> jax.Array:
    decibels = to_real(caller, "S", decibels)
    cepstrum = dct(decibels, dct_type, axis=-2, norm=norm)[..., :count, :]
    if not lifter:
        return cepstrum
    gains = 1 + lifter / 2 * np.sin(np.pi * np.arange(1, cepstrum.shape[-2] + 1) / lifter)
    return cepstrum * lax.broadcast_to_rank(
        jnp.asarray(gains[:, None], cepstrum.dtype), cepstrum.ndim
    )

"""Kaldi's filter-bank features, which most speech recognisers take."""

from __future__ import annotations

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import real_scalar, static_flag, static_float, static_positive
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import length_along, time_axis_hint
from jfft._core.dtypes import to_real
from jfft._core.errors import value_error
from jfft._core.host import concrete_or_none, past_guard
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.fourier import RFFT
from jfft._ops.padding import extend
from jfft._ops.signals import signal_last
from jfft._primitives.polar import radius_of
from jfft._primitives.short_time.transform import Framing, windowed
from jfft.audio._arguments import check_key, check_keywords
from jfft.audio._kaldi_filters import kaldi_filters, kaldi_window
from jfft.audio._lengths import as_lengths, extend_each, keep_frames

_FLOOR = float(np.finfo(np.float32).eps)  # Of every logarithm's argument.

_FLAGS = {
    "remove_dc_offset": True,
    "raw_energy": True,
    "use_power": True,
    "use_log_fbank": True,
    "htk_compat": False,
    "subtract_mean": False,
}
_WARP = {"vtln_low": 100.0, "vtln_high": -500.0, "vtln_warp": 1.0}
_OTHERS = {"round_to_power_of_two": True, "blackman_coeff": 0.42, "energy_floor": 0.0}
_RARE_OPTIONS: dict[str, Any] = _FLAGS | _WARP | _OTHERS


class _Settings(NamedTuple):
    size: int
    hop: int
    n_fft: int
    snip_edges: bool
    use_energy: bool
    remove_dc_offset: bool
    raw_energy: bool
    use_power: bool
    use_log_fbank: bool
    htk_compat: bool
    subtract_mean: bool

    def frames_in(self, length: Any) -> Any:
        if self.snip_edges:
            return (length - self.size) // self.hop + 1
        return (length + self.hop // 2) // self.hop


@public
def fbank(
    y: ArrayLike,
    *,
    sample_frequency: float = 16000,
    num_mel_bins: int = 23,
    frame_length: float = 25.0,
    frame_shift: float = 10.0,
    low_freq: ArrayLike = 20.0,
    high_freq: ArrayLike = 0.0,
    window_type: str = "povey",
    preemphasis_coefficient: ArrayLike = 0.97,
    snip_edges: bool = True,
    use_energy: bool = False,
    dither: ArrayLike = 0.0,
    key: jax.Array | None = None,
    lengths: ArrayLike | None = None,
    **options: Any,
) -> jax.Array:
    """Compute log mel energies, as Kaldi's `compute-fbank-feats` does, with its option names.

    Kaldi reads samples as 16-bit integers, and its floors suit that range: for the features that a
    model was trained on, multiply a signal between -1 and 1 by 32768. Gradients are finite on
    silence.

    Args:
        y: A real signal, with time on the last axis. Differentiable.
        sample_frequency: The sampling rate, in hertz.
        num_mel_bins: The number of mel bands.
        frame_length: The length of a frame, in milliseconds.
        frame_shift: The time from one frame to the next, in milliseconds.
        low_freq: The frequency at which the first filter starts, in hertz. Differentiable.
        high_freq: The frequency at which the last filter ends. Zero or less counts down from the
            Nyquist frequency. Differentiable.
        window_type: One of "povey", "hanning", "hamming", "blackman", "sine" and "rectangular".
        preemphasis_coefficient: How much of the sample before is subtracted from each.
            Differentiable.
        snip_edges: Whether to keep only the frames that fit. Otherwise there is one for each
            `frame_shift`, and the signal is mirrored at its ends.
        use_energy: Whether to put the logarithm of each frame's energy before its bands.
        dither: The standard deviation of noise that is added to each frame. Kaldi's default is 1.
        key: The random key for that noise, which any `dither` but zero needs.
        lengths: The number of samples in each example of a padded batch, as integers with the
            shape of `y` less its last axis. Each example then has the frames that it would have
            alone, followed by zeros. None means whole rows.
        **options: Kaldi's other options, shown here with their defaults. The frames take
            `remove_dc_offset=True`, `blackman_coeff=0.42` and `round_to_power_of_two=True`. The
            energy takes `raw_energy=True` (measure it before the pre-emphasis and the window),
            `energy_floor=0.0` and `htk_compat=False` (if True, put it after the bands). The bands
            take `use_power=True` and `use_log_fbank=True`. The filters' frequencies between
            `vtln_low=100.0` and `vtln_high=-500.0` are divided by `vtln_warp=1.0`. The features
            take `subtract_mean=False` (if True, remove each one's mean over time).

    Returns:
        The features, of shape (..., frames, num_mel_bins), with one more column for `use_energy`.

    Examples:
        >>> jfft.audio.fbank(jnp.zeros((2, 16000)), num_mel_bins=80).shape
        (2, 98, 80)
    """
    check_keywords(options, _RARE_OPTIONS)
    y, options = as_signal("y", y), _RARE_OPTIONS | options
    sr = static_positive("sample_frequency", sample_frequency)
    size, hop = _samples("frame_length", frame_length, sr), _samples("frame_shift", frame_shift, sr)
    is_rounded = static_flag("round_to_power_of_two", options["round_to_power_of_two"])
    flags = {name: options[name] for name in _FLAGS}
    flags |= {"snip_edges": snip_edges, "use_energy": use_energy}
    settings = _Settings(
        size,
        hop,
        n_fft=1 << (size - 1).bit_length() if is_rounded else size,
        **{name: static_flag(name, flag) for name, flag in flags.items()},
    )
    if settings.frames_in(length := length_along("y", y, -1)) < 1:
        raise value_error(
            f"y has {length} samples, too few for a frame of {size}. Pass a longer signal."
            f"{time_axis_hint('y', y)}"
        )
    dither = real_scalar("dither", dither)
    check_key(key)
    if key is None and concrete_or_none(dither) != 0:
        raise value_error("dither needs a random key. Pass key=jax.random.key(seed), or dither=0.")

    band = {"low_freq": low_freq, "high_freq": high_freq} | {name: options[name] for name in _WARP}
    window = kaldi_window(window_type, size, options["blackman_coeff"])
    return run(
        _features,
        y,
        as_lengths(lengths, y.shape),
        key,
        *past_guard((window, kaldi_filters(sr, settings.n_fft, num_mel_bins, **band))),
        dither,
        real_scalar("preemphasis_coefficient", preemphasis_coefficient),
        real_scalar("energy_floor", options["energy_floor"]),
        settings=settings,
    )


def _samples(name: str, milliseconds: float, sr: float) -> int:
    if not (samples := sr * static_float(name, milliseconds) / 1000) >= 1:
        raise value_error(f"{name} is {milliseconds} ms, which is under one sample. Pass more.")
    return int(samples + 1e-6)  # 8.2 ms at 15 kHz must not become 122.99999 samples.


def _features(
    y: jax.Array,
    lengths: jax.Array | None,
    key: jax.Array | None,
    *arrays: jax.Array,
    settings: _Settings,
) -> jax.Array:
    y = signal_last("y", to_real("y", y), -1)
    window, filters, dither, emphasis, energy_floor = (x.astype(y.dtype) for x in arrays)
    raw = _frames(y, lengths, settings)
    if key is not None:
        raw += dither * jax.random.normal(key, raw.shape, raw.dtype)
    if settings.remove_dc_offset:
        raw -= raw.mean(-1, keepdims=True)
    frames = windowed(raw - emphasis * jnp.concatenate([raw[..., :1], raw[..., :-1]], -1), window)

    spectra = RFFT.along(settings.n_fft, -1, None)(frames)
    levels = spectra.real**2 + spectra.imag**2 if settings.use_power else radius_of(spectra)
    features = jnp.einsum("...f,mf->...m", levels, filters, precision=lax.Precision.HIGHEST)
    if settings.use_log_fbank:
        features = jnp.log(jnp.maximum(features, _FLOOR))
    if settings.use_energy:
        energy = lax.square(raw if settings.raw_energy else frames).sum(-1, keepdims=True)
        energy = jnp.log(jnp.maximum(energy, jnp.maximum(energy_floor, _FLOOR)))
        features = jnp.concatenate([energy, features][:: -1 if settings.htk_compat else 1], -1)
    return _finish(features, lengths, y.shape[-1], settings)


def _frames(y: jax.Array, lengths: jax.Array | None, settings: _Settings) -> jax.Array:
    size, hop = settings.size, settings.hop
    count = settings.frames_in(y.shape[-1])
    margin, start = (0, 0) if settings.snip_edges else (size, size + hop // 2 - size // 2)
    if lengths is None:
        y = extend(y, margin, margin, "symmetric")
    else:
        y = extend_each(y, lengths, margin, "symmetric")
    return Framing(y.shape[-1], size, hop, count, start).cut(y)


def _finish(
    features: jax.Array, lengths: jax.Array | None, length: int, settings: _Settings
) -> jax.Array:
    """Subtract the means if that is asked for, and clear the frames after each example's end."""
    samples = jnp.asarray(length if lengths is None else lengths, np.int32)
    counts = settings.frames_in(jnp.clip(samples, 0, length))
    features = keep_frames(features.mT, counts)
    if settings.subtract_mean:
        divisor = lax.broadcast_to_rank(jnp.maximum(counts, 1)[..., None, None], features.ndim)
        means = features.sum(-1, keepdims=True) / divisor.astype(features.dtype)
        features = keep_frames(features - means, counts)
    return features.mT

"""Sounds to test on, and sample-by-sample models of what no reference library has."""

import math
import warnings

import numpy as np
import scipy.special

from tests.references import hann, torch_stft

SR = 22050


def music(rows=2, length=SR, detuning=0.0, sr=SR):
    """Plucked notes with overtones over a little noise. Each row is 20 dB below the one before."""
    rng, times = np.random.default_rng(0), np.arange(length) / sr
    y = 1e-3 * rng.standard_normal((rows, length))
    for row in y:
        for onset in np.linspace(0, times[-1], 6, endpoint=False):
            hz, age = 110 * 2 ** ((rng.integers(36) + detuning) / 12), np.maximum(times - onset, 0)
            overtones = sum(np.sin(2 * np.pi * k * hz * age) / k**2 for k in range(1, 5))
            row += 0.3 * np.exp(-4 * age) * overtones
    return np.float32(y * 0.1 ** np.arange(rows)[:, None])


def mel_loss(prediction, target, *, sr, n_ffts, n_mels, linear_weight=0, eps=1e-5):
    import librosa

    total = 0
    for n, bands in zip(n_ffts, n_mels, strict=True):
        with warnings.catch_warnings(action="ignore"):  # Some narrow bands hold no bin.
            filters = librosa.filters.mel(sr=sr, n_fft=n, n_mels=bands, dtype=float)
        made, wanted = (
            filters @ abs(torch_stft(x, n, n // 4, hann(n))) for x in (prediction, target)
        )
        decades = np.log10(np.maximum(made, eps) / np.maximum(wanted, eps))
        total += (abs(decades) + linear_weight * abs(made - wanted)).mean((-2, -1))
    return total


def follow(level, attack, release, start=0):
    y, outputs = start + np.zeros_like(level[..., :1]), []
    for x in np.split(level, level.shape[-1], -1):
        y = x + np.exp(-1 / np.where(x > y, attack, release)) * (y - x)
        outputs.append(y)
    return np.concatenate(outputs, -1)


def envelope_follower(x, attack, release, *, fs, zi=None):
    y = follow(abs(x), attack * fs, release * fs, 0 if zi is None else zi)
    return y if zi is None else (y, y[..., -1:])


def compressor(y, *, sr, threshold_db, ratio, attack, release, knee_db=0):
    """Equations 4, 16 and 23 of Giannoulis, Massberg and Reiss (J. Audio Eng. Soc. 60, 2012)."""
    level = 20 * np.log10(np.maximum(abs(y), 1e-100))
    over = level - threshold_db
    soft = level + (1 / ratio - 1) * (over + knee_db / 2) ** 2 / (2 * np.maximum(knee_db, 1e-100))
    output = np.select(
        [2 * over <= -knee_db, 2 * over >= knee_db], [level, threshold_db + over / ratio], soft
    )
    return y * 10 ** (-follow(level - output, attack * sr, release * sr) / 20)


def svf(x, frequency, q, kind="lowpass", *, fs):
    """Solve the loop of two trapezoidal integrators for the high-pass signal, at each sample."""
    x, gains, dampings = np.broadcast_arrays(x, np.tan(np.pi * frequency / fs), 1 / q)
    first = second = 0
    outputs = []
    for sample, g, k in zip(x.T, gains.T, dampings.T, strict=True):
        high = (sample - (k + g) * first - second) / (1 + k * g + g * g)
        band = g * high + first
        low = g * band + second
        first, second = g * high + band, g * band + low
        outputs.append({"lowpass": low, "highpass": high, "bandpass": k * band}[kind])
    return np.array(outputs).T


def sample_at(x, positions, *, half_width=16):
    gaps, beta = positions[..., None] - np.arange(x.shape[-1]), 2.5 * math.sqrt(half_width)
    window = scipy.special.i0(beta * np.sqrt(np.maximum(1 - (gaps / half_width) ** 2, 0)))
    weights = np.sinc(gaps) * window / scipy.special.i0(beta) * (abs(gaps) < half_width)
    return (weights * x[..., None, :]).sum(-1)


def fbank(y, *, sample_frequency, num_mel_bins, preemphasis_coefficient, low_freq):
    """Kaldi's defaults in double precision, for derivatives. kaldi-native-fbank has only single."""
    size, hop = sample_frequency // 40, sample_frequency // 100
    frames = np.lib.stride_tricks.sliding_window_view(y, size, -1)[..., ::hop, :]
    frames = frames - frames.mean(-1, keepdims=True)
    frames = frames - preemphasis_coefficient * frames[..., np.r_[0, : size - 1]]
    n = 2 ** math.ceil(math.log2(size))
    powers = abs(np.fft.rfft(frames * np.hanning(size) ** 0.85, n)) ** 2
    mels = np.log1p(np.fft.rfftfreq(n, 1 / sample_frequency) / 700)
    corners = np.linspace(np.log1p(low_freq / 700), mels[-1], num_mel_bins + 2)
    filters = [np.interp(mels, corners[i : i + 3], [0, 1, 0]) for i in range(num_mel_bins)]
    return np.log(powers @ np.transpose(filters))

"""Spectral analysis, with the arguments and results of `scipy.signal`."""

from jfft.signal._detrend import detrend
from jfft.signal._framing import frame, overlap_add
from jfft.signal._short_time_fft import ShortTimeFFT
from jfft.signal._stft import istft, spectrogram, stft
from jfft.signal._welch import coherence, csd, periodogram, welch
from jfft.signal._windows import get_window

__all__ = [
    "ShortTimeFFT",
    "coherence",
    "csd",
    "detrend",
    "frame",
    "get_window",
    "istft",
    "overlap_add",
    "periodogram",
    "spectrogram",
    "stft",
    "welch",
]

"""Filtering and spectral analysis, with the arguments and results of `scipy.signal`.

Names that only plan a filter, such as `buttord`, `remez` and `tf2sos`, are SciPy's own objects.
"""

from jfft.signal import _elsewhere
from jfft.signal._design.biquads import biquad, iirnotch, iirpeak
from jfft.signal._design.classical import butter, cheby1, cheby2
from jfft.signal._design.firwin import firwin
from jfft.signal._design.response import freqz, freqz_sos
from jfft.signal._design.windows import get_window
from jfft.signal._filter.convolve import (
    choose_conv_method,
    convolve,
    correlate,
    correlation_lags,
    fftconvolve,
    oaconvolve,
)
from jfft.signal._filter.convolve2d import convolve2d, correlate2d
from jfft.signal._filter.detrend import detrend
from jfft.signal._filter.iir import lfilter, lfilter_zi, sosfilt, sosfilt_zi
from jfft.signal._filter.varying import allpole, sosfilt_varying
from jfft.signal._filter.zero_phase import filtfilt, sosfiltfilt
from jfft.signal._rate.decimate import decimate
from jfft.signal._rate.fourier import resample
from jfft.signal._rate.polyphase import resample_poly, upfirdn
from jfft.signal._smoothing.median import medfilt, medfilt2d
from jfft.signal._smoothing.savgol import savgol_coeffs, savgol_filter
from jfft.signal._smoothing.wiener import wiener
from jfft.signal._spectral.chirp_z import czt, zoom_fft
from jfft.signal._spectral.framing import frame, overlap_add
from jfft.signal._spectral.hilbert import hilbert
from jfft.signal._spectral.short_time_fft import ShortTimeFFT
from jfft.signal._spectral.stft import istft, spectrogram, stft
from jfft.signal._spectral.welch import coherence, csd, periodogram, welch

__all__ = [
    "ShortTimeFFT",
    "allpole",
    "biquad",
    "butter",
    "cheby1",
    "cheby2",
    "choose_conv_method",
    "coherence",
    "convolve",
    "convolve2d",
    "correlate",
    "correlate2d",
    "correlation_lags",
    "csd",
    "czt",
    "decimate",
    "detrend",
    "fftconvolve",
    "filtfilt",
    "firwin",
    "frame",
    "freqz",
    "freqz_sos",
    "get_window",
    "hilbert",
    "iirnotch",
    "iirpeak",
    "istft",
    "lfilter",
    "lfilter_zi",
    "medfilt",
    "medfilt2d",
    "oaconvolve",
    "overlap_add",
    "periodogram",
    "resample",
    "resample_poly",
    "savgol_coeffs",
    "savgol_filter",
    "sosfilt",
    "sosfilt_varying",
    "sosfilt_zi",
    "sosfiltfilt",
    "spectrogram",
    "stft",
    "upfirdn",
    "welch",
    "wiener",
    "zoom_fft",
]


def __getattr__(name: str) -> object:
    return _elsewhere.look_up(name)


def __dir__() -> list[str]:
    return [*globals(), *_elsewhere.FROM_SCIPY]

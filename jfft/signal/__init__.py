"""Filtering and spectral analysis, with the arguments and results of `scipy.signal`."""

from jfft.signal._biquads import biquad, iirnotch, iirpeak
from jfft.signal._chirp_z import czt, zoom_fft
from jfft.signal._convolve import (
    choose_conv_method,
    convolve,
    convolve2d,
    correlate,
    correlate2d,
    correlation_lags,
    fftconvolve,
    oaconvolve,
)
from jfft.signal._design import butter, cheby1, cheby2
from jfft.signal._detrend import detrend
from jfft.signal._firwin import firwin
from jfft.signal._framing import frame, overlap_add
from jfft.signal._iir import lfilter, lfilter_zi, sosfilt, sosfilt_zi
from jfft.signal._polyphase import decimate, resample_poly, upfirdn
from jfft.signal._response import freqz, freqz_sos
from jfft.signal._short_time_fft import ShortTimeFFT
from jfft.signal._spectral_rates import hilbert, resample
from jfft.signal._stft import istft, spectrogram, stft
from jfft.signal._varying import allpole, sosfilt_varying
from jfft.signal._welch import coherence, csd, periodogram, welch
from jfft.signal._windows import get_window
from jfft.signal._zero_phase import filtfilt, sosfiltfilt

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
    "oaconvolve",
    "overlap_add",
    "periodogram",
    "resample",
    "resample_poly",
    "sosfilt",
    "sosfilt_varying",
    "sosfilt_zi",
    "sosfiltfilt",
    "spectrogram",
    "stft",
    "upfirdn",
    "welch",
    "zoom_fft",
]

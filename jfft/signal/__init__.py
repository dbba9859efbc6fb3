"""Filtering and spectral analysis, with the arguments and results of `scipy.signal`.

Names that only plan a filter, such as `buttord`, `remez` and `tf2sos`, are SciPy's own objects.
"""

from jfft.signal import _elsewhere, windows
from jfft.signal._design.analog_response import freqs, freqs_zpk
from jfft.signal._design.biquads import biquad, iirnotch, iirpeak
from jfft.signal._design.classical import bessel, butter, cheby1, cheby2, ellip
from jfft.signal._design.comb import iircomb
from jfft.signal._design.conversions import bilinear, bilinear_zpk, sos2tf, zpk2tf
from jfft.signal._design.firls import firls
from jfft.signal._design.firwin import firwin
from jfft.signal._design.firwin2 import firwin2
from jfft.signal._design.group_delay import group_delay
from jfft.signal._design.iirfilter import iirfilter
from jfft.signal._design.response import freqz, freqz_sos, freqz_zpk, sosfreqz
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
from jfft.signal._filter.deconvolve import deconvolve
from jfft.signal._filter.detrend import detrend
from jfft.signal._filter.follower import envelope_follower
from jfft.signal._filter.iir import lfilter, lfilter_zi, sosfilt, sosfilt_zi
from jfft.signal._filter.initial_conditions import lfiltic
from jfft.signal._filter.state_variable import svf
from jfft.signal._filter.varying import allpole, sosfilt_varying
from jfft.signal._filter.zero_phase import filtfilt, sosfiltfilt
from jfft.signal._peaks.extrema import argrelextrema, argrelmax, argrelmin
from jfft.signal._peaks.find import find_peaks
from jfft.signal._peaks.properties import peak_prominences, peak_widths
from jfft.signal._rate.decimate import decimate
from jfft.signal._rate.fourier import resample
from jfft.signal._rate.polyphase import resample_poly, upfirdn
from jfft.signal._rate.sample_at import sample_at
from jfft.signal._smoothing.median import medfilt, medfilt2d
from jfft.signal._smoothing.savgol import savgol_coeffs, savgol_filter
from jfft.signal._smoothing.wiener import wiener
from jfft.signal._spectral.chirp_z import czt, czt_points, zoom_fft
from jfft.signal._spectral.chirp_z_classes import CZT, ZoomFFT
from jfft.signal._spectral.envelope import envelope
from jfft.signal._spectral.framing import frame, overlap_add
from jfft.signal._spectral.hilbert import hilbert, hilbert2
from jfft.signal._spectral.lombscargle import lombscargle
from jfft.signal._spectral.multitaper import multitaper
from jfft.signal._spectral.short_time_fft import ShortTimeFFT
from jfft.signal._spectral.stft import istft, spectrogram, stft
from jfft.signal._spectral.welch import coherence, csd, periodogram, welch
from jfft.signal._waveforms.chirp import chirp
from jfft.signal._waveforms.periodic import sawtooth, square
from jfft.signal._waveforms.pulses import gausspulse, unit_impulse

__all__ = [
    "CZT",
    "ShortTimeFFT",
    "ZoomFFT",
    "allpole",
    "argrelextrema",
    "argrelmax",
    "argrelmin",
    "bessel",
    "bilinear",
    "bilinear_zpk",
    "biquad",
    "butter",
    "cheby1",
    "cheby2",
    "chirp",
    "choose_conv_method",
    "coherence",
    "convolve",
    "convolve2d",
    "correlate",
    "correlate2d",
    "correlation_lags",
    "csd",
    "czt",
    "czt_points",
    "decimate",
    "deconvolve",
    "detrend",
    "ellip",
    "envelope",
    "envelope_follower",
    "fftconvolve",
    "filtfilt",
    "find_peaks",
    "firls",
    "firwin",
    "firwin2",
    "frame",
    "freqs",
    "freqs_zpk",
    "freqz",
    "freqz_sos",
    "freqz_zpk",
    "gausspulse",
    "get_window",
    "group_delay",
    "hilbert",
    "hilbert2",
    "iircomb",
    "iirfilter",
    "iirnotch",
    "iirpeak",
    "istft",
    "lfilter",
    "lfilter_zi",
    "lfiltic",
    "lombscargle",
    "medfilt",
    "medfilt2d",
    "multitaper",
    "oaconvolve",
    "overlap_add",
    "peak_prominences",
    "peak_widths",
    "periodogram",
    "resample",
    "resample_poly",
    "sample_at",
    "savgol_coeffs",
    "savgol_filter",
    "sawtooth",
    "sos2tf",
    "sosfilt",
    "sosfilt_varying",
    "sosfilt_zi",
    "sosfiltfilt",
    "sosfreqz",
    "spectrogram",
    "square",
    "stft",
    "svf",
    "unit_impulse",
    "upfirdn",
    "welch",
    "wiener",
    "windows",
    "zoom_fft",
    "zpk2tf",
]


def __getattr__(name: str) -> object:
    return _elsewhere.look_up(name)


def __dir__() -> list[str]:
    return [*globals(), *_elsewhere.FROM_SCIPY]

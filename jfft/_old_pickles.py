"""Keeps pickles loading that name private modules which have since moved.

A pickle finds a class or a function by importing the module that it names. That imports jfft first,
and so runs this file, which puts a stand-in for each of those modules where the import will look.
"""

import sys
import types
from typing import Any

from jfft import signal
from jfft._core.program_cache import CacheInfo
from jfft._dispatch.writer import OutShapeError
from jfft._memory import planner
from jfft._ops.short_time.grid import Grid
from jfft._transforms.nonuniform.modes import nufft1, nufft2
from jfft.signal._spectral.slices import Slices
from jfft.stream._chunks import Analysis, Filter, Synthesis

_MOVED: dict[str, list[Any]] = {
    "jfft._chunks": [Analysis, Filter, Synthesis],
    planner.__name__: [CacheInfo],
    "jfft._memory.writer": [OutShapeError],
    "jfft._transforms.nonuniform": [nufft1, nufft2],
    "jfft.audio._grid": [Grid],
    "jfft.signal._biquads": [signal.biquad, signal.iirnotch, signal.iirpeak],
    "jfft.signal._chirp_z": [signal.czt, signal.zoom_fft],
    "jfft.signal._convolve": [
        signal.choose_conv_method,
        signal.convolve,
        signal.convolve2d,
        signal.correlate,
        signal.correlate2d,
        signal.correlation_lags,
        signal.fftconvolve,
        signal.oaconvolve,
    ],
    "jfft.signal._design": [signal.butter, signal.cheby1, signal.cheby2],
    "jfft.signal._detrend": [signal.detrend],
    "jfft.signal._firwin": [signal.firwin],
    "jfft.signal._framing": [signal.frame, signal.overlap_add],
    "jfft.signal._iir": [signal.lfilter, signal.lfilter_zi, signal.sosfilt, signal.sosfilt_zi],
    "jfft.signal._polyphase": [signal.decimate, signal.resample_poly, signal.upfirdn],
    "jfft.signal._response": [signal.freqz, signal.freqz_sos],
    "jfft.signal._short_time_fft": [signal.ShortTimeFFT],
    "jfft.signal._slices": [Slices],
    "jfft.signal._spectral_rates": [signal.hilbert, signal.resample],
    "jfft.signal._stft": [signal.istft, signal.spectrogram, signal.stft],
    "jfft.signal._varying": [signal.allpole, signal.sosfilt_varying],
    "jfft.signal._welch": [signal.coherence, signal.csd, signal.periodogram, signal.welch],
    "jfft.signal._windows": [signal.get_window],
    "jfft.signal._zero_phase": [signal.filtfilt, signal.sosfiltfilt],
}

for path, members in _MOVED.items():
    module = sys.modules.setdefault(path, types.ModuleType(path))
    vars(module).update({member.__name__: member for member in members})

"""Audio features, effects and losses, with the arguments and results of librosa."""

from jfft.audio import _elsewhere
from jfft.audio._chroma import chroma_cqt, chroma_stft
from jfft.audio._compressor import compressor
from jfft.audio._cqt import cqt
from jfft.audio._decibels import amplitude_to_db, db_to_amplitude, db_to_power, power_to_db
from jfft.audio._delta import delta
from jfft.audio._descriptors import (
    spectral_bandwidth,
    spectral_centroid,
    spectral_flatness,
    spectral_rolloff,
)
from jfft.audio._emphasis import deemphasis, preemphasis
from jfft.audio._griffinlim import griffinlim
from jfft.audio._kaldi import fbank
from jfft.audio._loss import multi_resolution_stft_loss
from jfft.audio._lpc import lpc
from jfft.audio._mel import melspectrogram, mfcc
from jfft.audio._mel_filters import (
    fft_frequencies,
    hz_to_mel,
    mel_filters,
    mel_frequencies,
    mel_to_hz,
)
from jfft.audio._mel_loss import multi_resolution_mel_loss
from jfft.audio._pcen import pcen
from jfft.audio._resample import resample
from jfft.audio._rms import rms
from jfft.audio._stft import istft, stft
from jfft.audio._stretch import phase_vocoder, pitch_shift, time_stretch
from jfft.audio._yin import yin

__all__ = [
    "amplitude_to_db",
    "chroma_cqt",
    "chroma_stft",
    "compressor",
    "cqt",
    "db_to_amplitude",
    "db_to_power",
    "deemphasis",
    "delta",
    "fbank",
    "fft_frequencies",
    "griffinlim",
    "hz_to_mel",
    "istft",
    "lpc",
    "mel_filters",
    "mel_frequencies",
    "mel_to_hz",
    "melspectrogram",
    "mfcc",
    "multi_resolution_mel_loss",
    "multi_resolution_stft_loss",
    "pcen",
    "phase_vocoder",
    "pitch_shift",
    "power_to_db",
    "preemphasis",
    "resample",
    "rms",
    "spectral_bandwidth",
    "spectral_centroid",
    "spectral_flatness",
    "spectral_rolloff",
    "stft",
    "time_stretch",
    "yin",
]


def __getattr__(name: str) -> object:
    raise _elsewhere.missing(name)

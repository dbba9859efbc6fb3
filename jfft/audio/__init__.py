"""Audio features, with the arguments and results of librosa."""

from jfft.audio._decibels import amplitude_to_db, db_to_amplitude, db_to_power, power_to_db
from jfft.audio._griffinlim import griffinlim
from jfft.audio._loss import multi_resolution_stft_loss
from jfft.audio._mel import melspectrogram, mfcc
from jfft.audio._mel_filters import mel_filters
from jfft.audio._resample import resample
from jfft.audio._stft import istft, stft

__all__ = [
    "amplitude_to_db",
    "db_to_amplitude",
    "db_to_power",
    "griffinlim",
    "istft",
    "mel_filters",
    "melspectrogram",
    "mfcc",
    "multi_resolution_stft_loss",
    "power_to_db",
    "resample",
    "stft",
]

"""The rows for time-frequency analysis. Each has enough frames to reach the kernels."""

import functools

import librosa
import numpy as np
import scipy.signal

import jfft
from tests.contract.case import Argument, Case
from tests.references import overlap_add, stft_loss

SIGNAL = Argument((40,))
WINDOW = Argument((8,), has_batch=False, keyword="window", shaped=lambda x: 2 + np.tanh(x))
SPECTRA = Argument((5, 9), is_complex=True)
LEVELS = Argument((5, 9), shaped=np.exp)
SCALAR = Argument((), has_batch=False, shaped=lambda x: 1 + np.tanh(x) / 2)

GRID = {"n_fft": 8, "hop_length": 3}
MEL = {"sr": 4000, "n_mels": 3, **GRID}
RESOLUTIONS = {"n_ffts": (8, 12), "hop_lengths": (3, 4), "win_lengths": (8, 7)}


def signal_case(name, arguments, is_linear=False, **options):
    reference = getattr(scipy.signal, name)
    return Case(f"signal.{name}", reference, arguments, options, is_linear, 3, has_axes=True)


def audio_case(name, reference, arguments, steps=3, **options):
    return Case(f"audio.{name}", reference, arguments, options, False, steps)


def there_and_back(module, x, window):
    transform = module.ShortTimeFFT(window, 3, 1.0, mfft=10)
    rows = transform.stft(x) if module is jfft.signal else np.stack([*map(transform.stft, x)])
    return transform.istft(rows * rows, k1=40)


CASES = [
    signal_case("stft", (SIGNAL, WINDOW), nperseg=8, boundary="even", detrend="linear"),
    signal_case("istft", (SPECTRA, WINDOW), noverlap=5),
    signal_case("spectrogram", (SIGNAL,), nperseg=8, noverlap=4, mode="magnitude"),
    signal_case("periodogram", (SIGNAL,)),
    signal_case("welch", (SIGNAL, WINDOW)),
    signal_case("csd", (SIGNAL, SIGNAL), nperseg=8),
    signal_case("coherence", (SIGNAL, SIGNAL), nperseg=8),
    Case("signal.detrend", scipy.signal.detrend, (SIGNAL,), {"bp": 10}),
    Case("signal.frame", librosa.util.frame, (SIGNAL,), {"frame_length": 8, "hop_length": 3}),
    Case("signal.overlap_add", overlap_add, (LEVELS,), {"hop_length": 2}),
    Case(
        "signal.ShortTimeFFT",
        functools.partial(there_and_back, scipy.signal),
        (SIGNAL, WINDOW),
        {},
        is_linear=False,
        steps=3,
        call=functools.partial(there_and_back, jfft.signal),
    ),
    audio_case("stft", librosa.stft, (SIGNAL,), pad_mode="reflect", **GRID),
    audio_case("istft", librosa.istft, (SPECTRA,), length=25, **GRID),
    audio_case(
        "melspectrogram",
        lambda y, **options: librosa.feature.melspectrogram(y=y, dtype=float, **options),
        (SIGNAL, WINDOW),
        **MEL,
    ),
    audio_case(
        "mfcc",
        lambda S, **options: librosa.feature.mfcc(S=S, **options),
        (LEVELS._replace(keyword="S"),),
        n_mfcc=4,
        lifter=6,
    ),
    audio_case("griffinlim", librosa.griffinlim, (LEVELS,), 100, n_iter=2, init=None, **GRID),
    audio_case("multi_resolution_stft_loss", stft_loss, (SIGNAL, SIGNAL), 10, **RESOLUTIONS),
    audio_case("power_to_db", librosa.power_to_db, (LEVELS,), top_db=None),
    audio_case("amplitude_to_db", librosa.amplitude_to_db, (LEVELS,), ref=2.0, top_db=None),
    audio_case("db_to_power", librosa.db_to_power, (LEVELS, SCALAR._replace(keyword="ref"))),
    audio_case("db_to_amplitude", librosa.db_to_amplitude, (LEVELS,)),
]

"""The rows for time-frequency analysis. Each has enough frames to reach the kernels."""

import functools

import jax
import numpy as np
import scipy.signal

import jfft
from tests import references
from tests.contract.case import Argument, Case, chained, imported, near, unbatched
from tests.contract.transform_cases import NEAR_ONE
from tests.helpers import noise

SIGNAL = Argument((40,))
SHORT = Argument((12,))
WINDOW = unbatched(8, into_domain=lambda x: 2 + np.tanh(x))
SPECTRA = Argument((5, 9), kind=complex)
LEVELS = Argument((5, 9), into_domain=np.exp)

GRID = {"n_fft": 8, "hop_length": 3}
MEL = {"sr": 4000, "n_mels": 3, **GRID}
RESOLUTIONS = {"n_ffts": (8, 12), "hop_lengths": (3, 4), "win_lengths": (8, 7)}

with_axes = functools.partial(chained, returns_axes=True)


def melspectrogram(y, **options):
    return imported("librosa:feature.melspectrogram")(y=y, dtype=float, **options)


def there_and_back(module, x, window):
    transform = module.ShortTimeFFT(window, 3, 1.0, mfft=10)
    rows = transform.stft(x) if module is jfft.signal else np.stack([*map(transform.stft, x)])
    return transform.istft(rows * rows, k1=40)


def loss_and_mel(loss, mel, y):
    """The gradients are fused only if neither the target nor the window is differentiated."""
    target = jax.lax.broadcast(noise(40, seed=3), np.shape(y)[:-1])
    return loss(y, target, n_ffts=(12,), hop_lengths=(4,), win_lengths=(7,)), mel(y, **MEL)


def envelope_and_residual(module, z, **options):
    """Unstack the result, since the contract wants the batch on the first axis."""
    stacked = module.envelope(z, **options)
    return stacked[0], stacked[1]


def chirp_z(module, x, w, a):
    return module.CZT(12, 5, w, a)(x)


def zoom(module, x, band):
    return module.ZoomFFT(12, band, 5)(x)


def in_both(function):
    """Return the keywords of a row that runs a function of the module in jfft and in SciPy."""
    ours, theirs = (functools.partial(function, module) for module in (jfft.signal, scipy.signal))
    return {"call": ours, "reference": theirs}


PRIMITIVE = [
    chained("audio.stft", SIGNAL, window=WINDOW, pad_mode="reflect", **GRID),
    chained("audio.istft", SPECTRA, length=25, **GRID),
    chained("audio.melspectrogram", SIGNAL, window=WINDOW, **MEL, reference=melspectrogram),
    Case(
        "audio.multi_resolution_stft_loss",
        SIGNAL,
        label="signal_alone",
        call=functools.partial(
            loss_and_mel, jfft.audio.multi_resolution_stft_loss, jfft.audio.melspectrogram
        ),
        reference=functools.partial(loss_and_mel, references.stft_loss, melspectrogram),
        tolerance_factor=10,
    ),
    Case("signal.detrend", SIGNAL, bp=range(4, 40, 4), label="many_pieces", is_linear=True),
]

COMPOSED = [
    with_axes("signal.stft", SIGNAL, window=WINDOW, nperseg=8, boundary="even", detrend="linear"),
    with_axes("signal.istft", SPECTRA, window=WINDOW, noverlap=5),
    with_axes("signal.spectrogram", SIGNAL, nperseg=8, noverlap=4, mode="magnitude"),
    with_axes("signal.periodogram", SIGNAL),
    with_axes("signal.welch", SIGNAL, window=WINDOW),
    with_axes("signal.csd", SIGNAL, SIGNAL, nperseg=8),
    with_axes("signal.coherence", SIGNAL, SIGNAL, nperseg=8),
    Case("signal.detrend", SIGNAL, bp=10, is_linear=True),
    Case(
        "signal.frame",
        SIGNAL,
        frame_length=8,
        hop_length=3,
        is_linear=True,
        reference=imported("librosa:util.frame"),
    ),
    Case("signal.overlap_add", LEVELS, 2, is_linear=True, reference=references.overlap_add),
    chained("signal.ShortTimeFFT", SIGNAL, WINDOW, **in_both(there_and_back)),
    with_axes(
        "signal.multitaper", SIGNAL, bandwidth=0.1, adaptive=True, reference=references.multitaper
    ),
    Case(
        "signal.lombscargle",
        *(unbatched(12), unbatched(12), near(1, 2, 3, within=0.5)),
        weights=unbatched(12, into_domain=np.exp),
        normalize="amplitude",
        floating_mean=True,
        tolerance_factor_in_double=10,
    ),
    chained("signal.hilbert2", Argument((5, 6)), N=(6, 5), is_linear=True),
    chained("signal.envelope", SIGNAL, bp_in=(2, 9), n_out=16, **in_both(envelope_and_residual)),
    chained("signal.CZT", SHORT, NEAR_ONE, NEAR_ONE, **in_both(chirp_z)),
    chained("signal.ZoomFFT", SHORT, near(0.2, 0.7, within=1 / 8), **in_both(zoom)),
    chained("signal.czt_points", m=5, w=NEAR_ONE, a=NEAR_ONE, returns_default_float=True),
    chained("audio.mfcc", S=LEVELS, n_mfcc=4, lifter=6, reference=imported("librosa:feature.mfcc")),
    Case("audio.griffinlim", LEVELS, n_iter=2, init=None, **GRID, tolerance_factor=100),
    Case(
        "audio.multi_resolution_stft_loss",
        *(SIGNAL, SIGNAL),
        **RESOLUTIONS,
        reference=references.stft_loss,
        tolerance_factor=10,
    ),
    chained("audio.power_to_db", LEVELS, top_db=None),
    chained("audio.amplitude_to_db", LEVELS, ref=2.0, top_db=None),
    chained("audio.db_to_power", LEVELS, ref=near(1, within=0.5)),
    chained("audio.db_to_amplitude", LEVELS),
]

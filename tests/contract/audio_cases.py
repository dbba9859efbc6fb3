"""The rows for audio features, effects and dynamics."""

import functools

import jax
import numpy as np

import jfft
from tests.audio import references
from tests.contract.case import Argument, Case, chained, imported, near
from tests.contract.spectral_cases import GRID, LEVELS, SIGNAL, SPECTRA

TIME = Argument((1,), into_domain=lambda x: 4 + 2 * np.tanh(x))
TONE = Argument((60,), into_domain=lambda x: np.sin(np.arange(60) * 0.85) + x / 20)
HERTZ = Argument((6,), into_domain=lambda x: 1000 * np.exp(x / 2))

# For a function whose steps each lose a few digits, such as by a quotient or a logarithm.
lossy = functools.partial(Case, tolerance_factor=10)


def feature(name, **more):
    """librosa keeps these in a submodule, and takes the signal by keyword."""
    return lambda y=None, **options: imported(f"librosa:feature.{name}")(y=y, **options, **more)


def effect(name):
    return imported(f"librosa:effects.{name}")


def by_itself(name):
    """Return jfft's own result in double precision, where the filters are not the reference's.

    tests/audio compares these functions with librosa.
    """

    def reference(*args, **options):
        with jax.enable_x64(True), jax.ensure_compile_time_eval():
            return np.asarray(getattr(jfft.audio, name)(*args, **options))

    return reference


CQT = {"sr": 64, "fmin": 6, "hop_length": 4, "bins_per_octave": 3}

PRIMITIVE = [
    chained(
        "signal.envelope_follower",
        *(Argument((12,)), TIME, TIME),
        fs=1,
        reference=references.envelope_follower,
    ),
    # At this rate no output lies after the last frame, where librosa's versions differ.
    lossy("audio.phase_vocoder", SPECTRA, rate=1.3),
]

COMPOSED = [
    chained(
        "signal.svf",
        SIGNAL,
        Argument((40,), into_domain=lambda x: 2 + np.tanh(x)),
        near(2, within=1),
        fs=10,
        reference=references.svf,
    ),
    chained(
        "signal.sample_at",
        *(SIGNAL, Argument((9,), into_domain=lambda x: 20 + 10 * x)),
        half_width=3,
        reference=references.sample_at,
    ),
    lossy(
        "audio.compressor",
        SIGNAL,
        sr=1,
        threshold_db=near(-6, within=2),
        ratio=near(4, within=1),
        attack=near(2, within=1),
        release=near(9, within=1),
        knee_db=near(6, within=1),
        reference=references.compressor,
    ),
    lossy(
        "audio.multi_resolution_mel_loss",
        *(SIGNAL, SIGNAL),
        sr=4000,
        n_ffts=(16,),
        n_mels=(3,),
        reference=references.mel_loss,
    ),
    lossy(
        "audio.fbank",
        SIGNAL,
        sample_frequency=400,
        num_mel_bins=3,
        preemphasis_coefficient=near(0.5, within=0.1),
        low_freq=near(20, within=4),
        reference=references.fbank,
    ),
    chained("audio.cqt", SIGNAL, n_bins=5, **CQT, is_linear=True, reference=by_itself("cqt")),
    lossy(
        "audio.chroma_cqt",
        SIGNAL,
        n_chroma=3,
        n_octaves=1,
        tuning=0,
        **CQT,
        reference=by_itself("chroma_cqt"),
    ),
    lossy(
        "audio.chroma_stft",
        S=LEVELS,
        tuning=near(0, within=0.3),
        tolerance_factor_in_double=30,
        reference=feature("chroma_stft", dtype=float),
    ),
    chained(
        "audio.rms", SIGNAL, frame_length=8, hop_length=3, reference=feature("rms", dtype=float)
    ),
    chained("audio.spectral_centroid", SIGNAL, **GRID, reference=feature("spectral_centroid")),
    chained("audio.spectral_bandwidth", S=LEVELS, reference=feature("spectral_bandwidth")),
    chained("audio.spectral_flatness", S=LEVELS, reference=feature("spectral_flatness")),
    Case("audio.spectral_rolloff", S=LEVELS, reference=feature("spectral_rolloff")),
    chained(
        "audio.delta", LEVELS, width=5, is_linear=True, reference=imported("librosa:feature.delta")
    ),
    lossy(
        "audio.pcen",
        LEVELS,
        gain=near(0.8, within=0.1),
        bias=near(2, within=1),
        b=near(0.3, within=0.1),
    ),
    Case("audio.preemphasis", SIGNAL, coef=near(0.8, within=0.1), reference=effect("preemphasis")),
    chained("audio.deemphasis", SIGNAL, coef=near(0.8, within=0.1), reference=effect("deemphasis")),
    lossy(
        "audio.time_stretch",
        SIGNAL,
        rate=1.5,
        n_fft=8,
        hop_length=2,
        reference=by_itself("time_stretch"),
    ),
    lossy(
        "audio.pitch_shift", SIGNAL, sr=1, n_steps=-5, n_fft=8, reference=by_itself("pitch_shift")
    ),
    lossy("audio.yin", TONE, sr=100, fmin=10, fmax=25, frame_length=32, hop_length=4, center=False),
    lossy("audio.lpc", SIGNAL, order=3),
    Case("audio.fft_frequencies", sr=near(8, within=1), n_fft=8, returns_default_float=True),
    lossy(
        "audio.mel_frequencies",
        5,
        fmin=near(50, within=9),
        fmax=near(4000, within=100),
        returns_default_float=True,
    ),
    chained("audio.hz_to_mel", HERTZ),
    chained("audio.mel_to_hz", HERTZ, htk=True),
]

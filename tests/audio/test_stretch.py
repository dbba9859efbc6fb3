"""Changes of speed and of pitch."""

import jax
import librosa
import numpy as np
import pytest
import scipy.signal

from jfft import audio
from tests.audio.references import SR, music
from tests.helpers import assert_close, memory_of, noise

Y = music(2, 16000)


@pytest.mark.optimised
@pytest.mark.parametrize("rate", [0.37, 1, 2.5])
def test_the_phases_do_not_drift_over_many_frames(rate, path):
    """With zeros after the last frame, librosa 1.0 ends as 0.11 does."""
    spectra = noise((3, 5, 4000), np.complex64)
    spectra[0, :, 100:110] = 0
    padded = np.pad(spectra.astype(complex), [(0, 0), (0, 0), (0, 2)])
    expected = librosa.phase_vocoder(padded, rate=rate)[..., : int(np.ceil(4000 / rate))]
    assert_close(audio.phase_vocoder(spectra, rate=rate), expected, 5e-5)


@pytest.mark.parametrize(
    ("rate", "options"), [(0.8, {}), (1.7, {"n_fft": 512, "hop_length": 100, "window": "hamming"})]
)
def test_time_stretch(rate, options):
    expected = librosa.effects.time_stretch(Y.astype(float), rate=rate, **options)
    result = audio.time_stretch(Y, rate=rate, **options)
    assert result.shape == expected.shape
    assert_close(result[:, :-2048], expected[:, :-2048], 1e-4)  # librosa's versions end apart.


@pytest.mark.parametrize(
    "options",
    [{"n_steps": 4}, {"n_steps": -7.3, "scale": True}, {"n_steps": 50, "bins_per_octave": 31}],
)
def test_pitch_shift_matches_librosa_below_the_edge_of_the_filters(options):
    y = scipy.signal.sosfilt(scipy.signal.butter(12, 0.2, output="sos"), Y)
    expected = librosa.effects.pitch_shift(y, sr=SR, **options)
    result = audio.pitch_shift(y, sr=SR, **options)
    assert result.shape == y.shape
    assert_close(result[:, :-3000], expected[:, :-3000], 1e-3)


def test_a_tone_that_is_shifted_past_the_nyquist_frequency_vanishes():
    tone = np.sin(0.8 * np.pi * np.arange(16000))
    assert abs(audio.pitch_shift(tone, sr=SR, n_steps=4)[4000:-4000]).max() < 1e-5


def test_a_tiny_interval_needs_no_large_filter():
    shift = jax.jit(lambda y: audio.pitch_shift(y, sr=44100, n_steps=0.01))
    assert len(shift.lower(Y).as_text()) < 200_000
    assert memory_of(shift, Y).temp_size_in_bytes < 50 * Y.nbytes


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("time_stretch", {"rate": 0}, "above zero"),
        ("time_stretch", {"rate": 1e9}, "none is left"),
        ("pitch_shift", {"sr": SR, "n_steps": 440}, "at most 10 octaves"),
    ],
)
def test_bad_arguments(name, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(audio, name)(Y, **options)

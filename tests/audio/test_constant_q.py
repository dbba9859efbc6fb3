"""The constant-Q transform and chromagrams, against librosa."""

import jax
import librosa
import numpy as np
import pytest

from jfft import audio
from tests.audio.references import music
from tests.helpers import assert_close, compilations, cpu_mesh, memory_of, noise, sharded

pytestmark = pytest.mark.filterwarnings("ignore:n_fft=.* is too large")

Y = music(2, 30_001, detuning=0.23)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bins_per_octave": 36, "n_bins": 100, "fmin": 220, "tuning": -0.3, "hop_length": 256},
        {"n_bins": 30, "fmin": 55, "scale": False, "pad_mode": "reflect"},
        {"hop_length": 441, "n_bins": 48, "fmin": 65, "sr": 44100},
        {"hop_length": 160, "sr": 16000, "sparsity": 0, "filter_scale": 0.5},
        {"window": ("kaiser", 6), "norm": 2, "n_bins": 24, "fmin": 440},
        {"n_bins": 1, "fmin": 440, "norm": None},
    ],
)
def test_cqt_is_within_two_percent_of_librosa(options):
    """The resamplers differ most at the ends. Between them, even a quiet octave agrees."""
    y = np.concatenate([Y, noise((1, Y.shape[-1]))])
    result, expected = np.asarray(audio.cqt(y, **options)), librosa.cqt(y, **options)
    for ours, theirs in zip(result, expected, strict=True):
        assert_close(ours, theirs, 0.02)
        for start in range(0, len(ours), 12):
            assert_close(ours[start : start + 12, 15:-15], theirs[start : start + 12, 15:-15], 0.01)


def test_bins_near_the_nyquist_frequency_keep_their_lower_octaves():
    """An odd hop never halves the rate. librosa 0.11 is half off in the top bin of an octave."""
    y, options = noise(8000), {"sr": 16000, "n_bins": 35, "fmin": 1046.5, "sparsity": 0}
    halved, whole = (audio.cqt(y, hop_length=hop, **options) for hop in (36, 9))
    assert_close(halved[:, 20:200], whole[:, 80:800:4], 0.02)


def test_the_tails_of_the_filters_give_a_padded_clip_no_huge_gradient():
    y = np.float32(np.r_[np.sin(np.arange(4000) / 10), np.zeros(30000)])
    gradient = jax.grad(lambda y: audio.chroma_cqt(y, tuning=0, fmin=131, n_octaves=3).mean())(y)
    assert abs(gradient).max() < 1 / np.finfo(np.float32).eps


def test_a_tuning_may_be_traced_or_estimated_and_a_new_one_compiles_nothing():
    options = {"fmin": 220, "n_bins": 36}
    tuning = librosa.estimate_tuning(y=Y)
    assert tuning == pytest.approx(0.23, abs=0.05)
    expected = audio.cqt(Y, tuning=tuning, **options)
    assert_close(audio.cqt(Y, tuning=None, **options), expected, 2e-3)
    traced = jax.jit(lambda tuning: audio.cqt(Y, tuning=tuning, **options))
    assert_close(traced(tuning), expected, 2e-3)
    assert np.isnan(traced(1.5)).all()
    with compilations() as compiled:
        audio.cqt(Y, tuning=-0.1, **options)
    assert compiled == []


@pytest.mark.parametrize("hop", [512, 441])
def test_memory_is_a_few_times_the_signal(hop):
    """With the odd hop, the longest filter has 37 times as many taps as a hop has samples."""
    y = jax.ShapeDtypeStruct((10_000_000,), np.float32)
    memory = memory_of(lambda y: audio.cqt(y, hop_length=hop, n_bins=24), y)
    assert memory.temp_size_in_bytes < 14 * memory.argument_size_in_bytes


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_chroma": 24, "norm": 2, "n_fft": 1024, "ctroct": 4, "base_c": False},
        {"tuning": -0.4, "norm": None, "octwidth": None, "n_chroma": 7},
    ],
)
def test_chroma_stft(options):
    assert_close(audio.chroma_stft(Y, **options), librosa.feature.chroma_stft(y=Y, **options), 1e-5)


def test_chroma_cqt():
    assert_close(audio.chroma_cqt(Y), librosa.feature.chroma_cqt(y=Y), 0.02)


@pytest.mark.parametrize(
    "options",
    [
        {"fmin": 440, "bins_per_octave": 24, "norm": 1, "threshold": 3},
        {"fmin": 32, "bins_per_octave": None, "window": np.hanning(5), "threshold": None},
    ],
)
def test_chroma_of_given_magnitudes(options):
    levels = abs(noise((2, 70, 9)))
    expected = librosa.feature.chroma_cqt(C=levels, **options)
    assert_close(audio.chroma_cqt(C=levels, **options), expected)


@pytest.mark.parametrize(
    ("window", "plain"),
    [
        (lambda: ("kaiser", jax.numpy.array(6.0)), ("kaiser", 6)),
        (lambda: np.array(6.0), ("kaiser", 6)),
        (lambda: ("general_cosine", [0.5, 0.5]), "hann"),
    ],
)
def test_cqt_takes_arrays_and_lists_as_window_parameters(window, plain):
    options = {"n_bins": 12, "fmin": 2000}
    expected = audio.cqt(Y, window=plain, **options)
    assert_close(audio.cqt(Y, window=window(), **options), expected, 1e-6)


def test_a_sharded_batch_gets_one_tuning():
    result = audio.chroma_stft(sharded(Y, cpu_mesh(batch=2), jax.P("batch")))
    assert_close(result, librosa.feature.chroma_stft(y=Y), 1e-5)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("cqt", {"sr": 4000}, "past the Nyquist frequency, 2000 Hz"),
        ("cqt", {"sparsity": 1}, "below 1"),
        ("cqt", {"window": ("gaussian", 50)}, "depends on its length"),
        ("chroma_cqt", {"bins_per_octave": 30}, "a multiple of n_chroma"),
        ("chroma_stft", {"norm": -1}, "above zero"),
    ],
)
def test_bad_arguments(name, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(audio, name)(Y, **options)

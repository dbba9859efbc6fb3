"""The state-variable filter, the envelope follower and the compressor."""

import jax
import numpy as np
import pytest
import scipy.signal

from jfft import audio, signal
from tests.audio import references
from tests.derivatives import check_second_derivatives
from tests.helpers import assert_close, noise

FS = 48000
Y = references.music(2, 3000, sr=FS)
WIDE = Y.astype(float)


@pytest.mark.parametrize("kind", ["lowpass", "highpass", "bandpass", "notch", "allpass"])
def test_a_steady_svf_is_the_cookbooks_biquad_even_at_low_frequencies(kind):
    frequencies, x = np.array([[5.0], [1000], [23000]]), noise(FS)
    with jax.enable_x64(True):
        sections = np.array(signal.biquad(kind, frequencies, 3, fs=FS))
    for row, sos in zip(signal.svf(x, frequencies, 3, kind, fs=FS), sections, strict=True):
        assert_close(row, scipy.signal.sosfilt(sos, x.astype(float)), 1e-5)


def test_a_jump_of_the_cut_off_is_loud_in_direct_form_and_not_in_the_svf():
    times = np.arange(9600)
    tone = 0.5 * np.sin(2 * np.pi * 440 / FS * times)
    cutoff = np.where(times < 4827, 8000.0, 100)  # It jumps at a peak of the tone.
    sections = signal.biquad("lowpass", np.float32(cutoff), 0.707, fs=FS)
    assert abs(signal.sosfilt_varying(sections[:, None], tone)).max() > 5
    assert abs(signal.svf(tone, cutoff, 0.707, fs=FS)).max() < 0.51


def test_the_svf_is_stable_under_random_parameters_at_every_sample(path):
    rng = np.random.default_rng(0)
    frequency, q = np.float32(rng.uniform([[[20]], [[0.1]]], [[[23900]], [[50]]], (2, *Y.shape)))
    result = signal.svf(Y, frequency, q, "highpass", fs=FS)
    expected = references.svf(WIDE, frequency.astype(float), q.astype(float), "highpass", fs=FS)
    assert_close(result, expected, 2e-5)


def test_a_traced_frequency_that_is_out_of_range_is_harmless():
    x, late = noise(FS), np.arange(FS) > 40000
    frequencies = np.float32([np.full(FS, -5), np.where(late, 1000, 30000)])
    closed, reopened = jax.jit(lambda f: signal.svf(x, f, 0.7, fs=FS))(frequencies)
    assert not closed.any()
    assert abs(reopened).max() < 1.2 * abs(x).max()


@pytest.mark.parametrize(
    "function",
    [
        lambda y: signal.svf(y, 300, 1, fs=FS),
        lambda y: signal.envelope_follower(y, 0, 1, fs=FS),
        lambda y: audio.compressor(y, sr=FS, threshold_db=0, ratio=2, attack=0, release=0),
        audio.preemphasis,
    ],
)
def test_channels_after_time_get_a_warning(function):
    with pytest.warns(UserWarning, match="If its time is on axis 0"):
        function(Y.T)


def test_second_derivatives_of_the_svf(x64):
    arguments = noise(6, float), 2 + np.tanh(noise(6, float, 1)), noise(2, float, 2)
    check_second_derivatives(lambda x, f, zi: signal.svf(x, f, 2, fs=10, zi=zi), arguments)


@pytest.mark.parametrize(
    ("function", "states"),
    [
        (lambda x, **state: signal.svf(x, 300, 4, fs=FS, **state), 2),
        (lambda x, **state: signal.envelope_follower(x, 0.001, 0.02, fs=FS, **state), 1),
    ],
)
def test_a_state_carries_over_to_the_next_chunk(function, states):
    early, state = function(Y[:, :1500], zi=np.zeros((1, states)))
    late, _ = function(Y[:, 1500:], zi=state)
    assert_close(np.concatenate([early, late], -1), function(Y), 1e-6)


def test_the_envelope_covers_63_percent_of_a_step_in_its_time_constants():
    burst = np.repeat([-1.0, 0.0], [FS, 2 * FS])
    envelope = signal.envelope_follower(burst, 0.01, 1.5, fs=FS)
    assert envelope[479] == pytest.approx(1 - 1 / np.e, 1e-6)
    assert envelope[FS + 72000 - 1] == pytest.approx(1 / np.e, 1e-6)


@pytest.mark.parametrize(
    "settings",
    [
        {"threshold_db": -30, "ratio": 4, "attack": 0.002, "release": 0.05},
        {
            "threshold_db": np.array([[-20], [-45]]),
            "ratio": np.inf,
            "attack": 1e-6,
            "release": 0.01,
            "knee_db": 12,
        },
    ],
)
def test_compressor(settings, path):
    expected = references.compressor(WIDE, sr=FS, **settings)
    for row, wanted in zip(audio.compressor(Y, sr=FS, **settings), expected, strict=True):
        assert_close(row, wanted, 2e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: signal.svf(Y, 30000, 1, fs=FS), "below the Nyquist"),
        (lambda: signal.svf(Y, 300, 0, fs=FS), "above zero"),
        (lambda: signal.svf(Y, [300, 400], 1, fs=FS), "broadcast"),
        (lambda: signal.svf(Y[:, :1], [300, 400], 1, fs=FS), "2 steps"),
        (lambda: signal.svf(Y, 300, 1, "peaking", fs=FS), "allpass"),
        (lambda: signal.svf(Y, 300, 1, fs=FS, zi=np.zeros(2)), r"shape \(2, 2\)"),
        (lambda: signal.envelope_follower(Y, -1, 1, fs=FS), "at least 0"),
        (lambda: signal.envelope_follower(Y, [1, 2], 1, fs=FS), r"attack\[:, None\]"),
        (
            lambda: audio.compressor(Y, sr=FS, threshold_db=0, ratio=0.5, attack=0, release=0),
            "ratio is 0.5",
        ),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.usefixtures("as_gpu")
class TestOnGpu:
    """The parallel forms. They come last, because the fixture lasts to the end of the module."""

    def test_the_follower_finds_the_same_choices(self):
        attack, release = np.array([[1e-4], [0.05]]), np.array([[0.2], [1e-3]])
        y = Y.copy()
        y[:, 1000:1500] = 0
        expected = references.envelope_follower(y.astype(float), attack, release, fs=FS)
        assert_close(signal.envelope_follower(y, attack, release, fs=FS), expected, 1e-6)

    def test_the_svf_and_its_transpose(self):
        x, sweep = Y[:, :37], np.geomspace(100, 9000, 37)
        matrix = references.svf(np.eye(37), sweep, 2, fs=FS)
        y, pull = jax.vjp(lambda x: signal.svf(x, sweep, 2, fs=FS), x)
        assert_close((y, *pull(x)), (x @ matrix, x @ matrix.T), 2e-6)

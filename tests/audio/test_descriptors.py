"""Features of each frame, against librosa in double precision."""

import functools

import jax
import librosa
import numpy as np
import pytest
import scipy.signal

from jfft import audio
from tests.audio.references import SR, music
from tests.helpers import assert_close, noise, relative_error

Y = music(2, 8000)
Y[1, 3000:] = 0
WIDE = Y.astype(float)
LEVELS = abs(librosa.stft(WIDE, n_fft=128))
FRAMES = {"n_fft": 400, "hop_length": 160, "win_length": 300, "pad_mode": "reflect"}
YIN = {"fmin": 65, "fmax": 2093}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("spectral_centroid", {}),
        ("spectral_centroid", {"freq": np.geomspace(1, 99, 201), **FRAMES}),
        ("spectral_bandwidth", {}),
        ("spectral_bandwidth", {"p": 12, "sr": 48000, **FRAMES}),
        ("spectral_bandwidth", {"p": 0.5, "norm": False, "centroid": np.full((2, 1, 16), 99.0)}),
        ("spectral_rolloff", {"roll_percent": 0.5, **FRAMES}),
        ("spectral_flatness", {}),
        ("spectral_flatness", {"power": 1, "amin": 0.01, **FRAMES}),
        ("rms", {}),
        ("rms", {"frame_length": 301, "hop_length": 400, "pad_mode": "reflect"}),
        ("rms", {"center": False}),
    ],
)
def test_a_descriptor_of_a_signal(name, options):
    expected = getattr(librosa.feature, name)(y=WIDE, **options)
    for row, wanted in zip(getattr(audio, name)(Y, **options), expected, strict=True):
        assert_close(row, wanted, 2e-5)


@pytest.mark.parametrize("n_fft", [128, 129])
def test_the_rms_of_spectra(n_fft):
    spectra = librosa.stft(Y, n_fft=n_fft)
    expected = librosa.feature.rms(S=spectra, frame_length=n_fft)
    assert_close(audio.rms(S=spectra, frame_length=n_fft), expected, 1e-6)


@pytest.mark.parametrize(
    "options", [{}, {"order": 2, "width": 5}, {"mode": "nearest", "axis": -2, "polyorder": 3}]
)
def test_delta(options):
    assert_close(audio.delta(LEVELS, **options), librosa.feature.delta(LEVELS, **options), 2e-6)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"power": 0, "time_constant": 30},
        {"bias": 0, "b": 0.3},
        {"max_size": 4, "max_axis": 1, "gain": 0.5},
        {"ref": LEVELS[::-1] * 1e6, "axis": 1},
    ],
)
def test_pcen(options):
    levels = LEVELS * 2**31
    assert_close(audio.pcen(levels, **options), librosa.pcen(levels, **options), 3e-6)


def test_pcen_learns_a_setting_for_each_band():
    bands = np.linspace(0.1, 0.9, 65)
    settings = {name: np.float32(bands[:, None]) for name in ("gain", "bias", "power", "b")}
    result = audio.pcen(LEVELS, **settings)
    for band in (0, 40):
        expected = librosa.pcen(LEVELS[:, band], **dict.fromkeys(settings, bands[band]))
        assert_close(result[:, band], expected, 3e-6)
    gradients = jax.jit(jax.grad(lambda settings: audio.pcen(LEVELS, **settings).sum()))(settings)
    assert all(np.isfinite(each).all() and each.all() for each in gradients.values())


@pytest.mark.parametrize(
    ("ours", "theirs", "x"),
    [
        (audio.pcen, librosa.pcen, LEVELS[..., :200]),
        (audio.preemphasis, librosa.effects.preemphasis, WIDE[:, 2000:4000]),
        (audio.deemphasis, librosa.effects.deemphasis, WIDE[:, 2000:4000]),
    ],
)
def test_a_state_carries_over_to_the_next_chunk(ours, theirs, x):
    first, second = np.split(x, 2, -1)
    early, state = ours(first, return_zf=True)
    assert_close(state, theirs(first, return_zf=True)[1], 3e-6)
    assert_close(np.concatenate([early, ours(second, zi=state)], -1), theirs(x), 3e-6)


@pytest.mark.parametrize("htk", [False, True])
def test_frequencies(htk):
    hertz = librosa.mel_frequencies(40, fmin=30, htk=htk)
    assert_close(audio.mel_frequencies(40, fmin=30, htk=htk), hertz)
    assert_close(audio.hz_to_mel(hertz, htk=htk), librosa.hz_to_mel(hertz, htk=htk))
    assert_close(audio.mel_to_hz(15, htk=htk), librosa.mel_to_hz(15, htk=htk))
    assert_close(audio.fft_frequencies(n_fft=9), librosa.fft_frequencies(n_fft=9))


@pytest.mark.parametrize(
    "options",
    [
        YIN,
        {"fmin": 100, "fmax": 500, "frame_length": 801, "hop_length": 99, "pad_mode": "reflect"},
        {"trough_threshold": 0.4, "center": False, **YIN},
    ],
)
def test_yin(options, path):
    y = np.concatenate([Y, noise((1, 8000)), 1e-25 * Y[:1]])
    expected = librosa.yin(y.astype(float), **options)
    np.testing.assert_allclose(audio.yin(y, **options), expected, rtol=1e-4)


def test_the_gradient_of_yin_is_that_of_a_tone():
    def estimate(hertz):
        return audio.yin(jax.numpy.sin(2 * np.pi * hertz / SR * np.arange(4096.0)), **YIN)[2:-2]

    assert jax.jit(jax.grad(lambda hertz: estimate(hertz).mean()))(220.0) == pytest.approx(1, 0.05)


@pytest.mark.parametrize("order", [1, 24])
def test_lpc_of_frames_of_speech_like_sound(order):
    resonances = np.poly(0.97 * np.exp(1j * np.array([0.1, -0.1, 0.4, -0.4, 0.9, -0.9]))).real
    frames = np.float32(scipy.signal.lfilter([1], resonances, noise((400, 3)), axis=0))
    result = audio.lpc(frames, order=order, axis=0)
    assert relative_error(result, librosa.lpc(frames.astype(float), order=order, axis=0)) < 1e-3
    assert all(abs(np.roots(model)).max() < 1 for model in np.transpose(result))


def test_lpc_of_silence():
    np.testing.assert_array_equal(audio.lpc(np.zeros(9), order=2), [1, 0, 0])


SMALL = {"n_fft": 64, "hop_length": 32}
ON_SILENCE = {
    "centroid": functools.partial(audio.spectral_centroid, **SMALL),
    "bandwidth": functools.partial(audio.spectral_bandwidth, **SMALL),
    "flatness": functools.partial(audio.spectral_flatness, **SMALL),
    "chroma_stft": functools.partial(audio.chroma_stft, norm=2, **SMALL),
    "chroma_cqt": functools.partial(
        audio.chroma_cqt, fmin=4000, n_octaves=1, hop_length=32, tuning=0
    ),
    "rms": functools.partial(audio.rms, frame_length=64, hop_length=32),
    "pcen": lambda y: audio.pcen(abs(y), eps=1e-20, bias=np.float32([[2], [0], [2], [2]])),
    "yin": functools.partial(audio.yin, fmin=900, fmax=4000, frame_length=64),
    "lpc": functools.partial(audio.lpc, order=4),
    "fbank": functools.partial(audio.fbank, use_energy=True, use_power=False),
    "time_stretch": functools.partial(audio.time_stretch, rate=0.8, **SMALL),
    "compressor": functools.partial(
        audio.compressor, sr=SR, threshold_db=-20, ratio=4, attack=0, release=0.01
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", ON_SILENCE)
def test_gradients_are_finite_on_silence_and_on_the_way_to_it(name):
    """The last rows stop at once, and fade out through the whole range of a float32."""
    times = np.arange(1600)
    y = np.float32(noise(1600) * np.stack([0 * times, 0 * times, times < 500, np.exp(-times / 15)]))
    value, gradient = jax.jit(jax.value_and_grad(lambda y: ON_SILENCE[name](y).sum()))(y)
    assert np.isfinite(value)
    assert np.isfinite(gradient).all()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("spectral_centroid", {"S": -LEVELS}, "not decibels"),
        ("spectral_centroid", {"S": LEVELS, "freq": np.ones(3)}, "each of its 65 bins"),
        ("spectral_rolloff", {"y": Y, "roll_percent": 85}, "from 0 to 1"),
        ("spectral_bandwidth", {"y": Y, "p": 0}, "above zero"),
        ("rms", {"S": LEVELS}, "128 or 129"),
        ("rms", {"y": Y[:, :99], "center": False}, "a smaller frame_length"),
        ("delta", {"data": LEVELS, "width": 4}, "odd number"),
        ("delta", {"data": LEVELS[..., :5]}, "has 5 frames"),
        ("pcen", {"S": -LEVELS}, "not decibels"),
        ("pcen", {"S": LEVELS, "gain": -1}, "at least 0"),
        ("pcen", {"S": LEVELS, "gain": np.ones(65)}, r"gain has shape \(65,\)"),
        ("pcen", {"S": LEVELS, "zi": LEVELS}, "length 1 along"),
        ("pcen", {"S": LEVELS[0, 0], "max_size": 3}, "max_axis"),
        ("spectral_centroid", {"S": np.ones((1, 65))}, "only one bin"),
        ("chroma_stft", {"S": np.ones((1, 65))}, "only one bin"),
        ("preemphasis", {"y": Y[:, :1]}, "Pass zi"),
        ("deemphasis", {"y": Y, "zi": np.ones(2)}, r"\(\.\.\., 1\)"),
        ("yin", {"y": Y, "fmin": 5, "fmax": 500}, "a frame_length above"),
        ("yin", {"y": Y, "fmin": 65, "fmax": 20000}, "sr / 2"),
        ("lpc", {"y": Y[:, :4], "order": 4}, "a lower order"),
    ],
)
def test_bad_arguments(name, options, message):
    with pytest.raises(ValueError, match=f"jfft.audio.{name}: .*{message}"):
        getattr(audio, name)(**options)

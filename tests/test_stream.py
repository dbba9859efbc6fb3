"""Chunks joined equal one pass, after the latency."""

import pickle

import jax
import jax.numpy as jnp
import librosa
import numpy as np
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

from jfft import audio, signal, stream
from tests.helpers import assert_close, collectives, cpu_mesh, noise

pytestmark = pytest.mark.usefixtures("x64")

ERROR = 1e-12
few = settings(max_examples=12)
sizes = st.integers(1, 12)


def streamed(operation, x, size):
    chunks = jnp.moveaxis(x.reshape(*x.shape[:-1], -1, size), -2, 0)
    _, outputs = jax.lax.scan(operation.step, operation.init(chunks[0]), chunks)
    return jax.lax.collapse(jnp.moveaxis(outputs, 0, -2), -2)[..., operation.latency :]


def assert_is_the_start(result, expected):
    assert result.shape[-1] > expected.shape[-1] / 3
    assert_close(result, expected[..., : result.shape[-1]], ERROR)


@few
@given(st.sampled_from([1, 4, 700]), sizes, st.sampled_from([float, complex]))
def test_convolve(taps, size, dtype):
    x, h = noise((2, 20 * size), float), noise((3, 1, taps), dtype)
    expected = scipy.signal.fftconvolve(x[None], h, axes=-1)[..., : x.shape[-1]]
    assert_close(streamed(stream.convolve(h), x, size), expected, ERROR)


@few
@given(
    st.integers(1, 6),
    st.integers(1, 6),
    st.integers(1, 3),
    st.sampled_from(["hann", np.hanning(10)]),
)
def test_resample_poly(up, down, rounds, window):
    x = noise((2, 60 * rounds * down), float)
    result = streamed(stream.resample_poly(up, down, window), x, rounds * down)
    assert_is_the_start(result, scipy.signal.resample_poly(x, up, down, -1, window))


@pytest.mark.parametrize("rates", [(44100, 16000), (16000, 48000), (8000, 8000)])
def test_resample_has_the_filter_of_audio_resample(rates):
    operation = stream.resample(*rates)
    x = noise((2, 441 * 8), float)
    expected = audio.resample(x, orig_sr=rates[0], target_sr=rates[1])
    assert_is_the_start(streamed(operation, x, 2 * operation.chunk_multiple), expected)


def test_resample_lets_no_alias_through():
    tone = np.sin(2 * np.pi * 8500 / 48000 * np.arange(4800))
    assert abs(streamed(stream.resample(48000, 16000), tone, 480)[200:]).max() < 1e-5


@pytest.mark.parametrize(("frames", "options"), [(1, {}), (10, {"center": False, "power": 0.5})])
def test_melspectrogram_gives_the_offline_frames(frames, options):
    options = {"sr": 16000, "n_fft": 400, "hop_length": 160, "n_mels": 40, **options}
    x, operation = (
        noise((2, 3200), float),
        pickle.loads(pickle.dumps(stream.melspectrogram(**options))),
    )
    expected = librosa.feature.melspectrogram(y=x, dtype=float, **options)
    assert_is_the_start(streamed(operation, x, frames * operation.chunk_multiple), expected)


@few
@given(st.integers(6, 17), st.integers(1, 20), st.sampled_from([1, 9]), st.booleans())
def test_stft(n_fft, hop, frames, center):
    x, options = noise((2, 60 * frames * hop), float), {"win_length": n_fft - 2, "center": center}
    result = streamed(stream.stft(n_fft, hop, **options), x, frames * hop)
    assert_is_the_start(result, librosa.stft(x, n_fft=n_fft, hop_length=hop, **options))


@few
@given(st.integers(6, 17), st.integers(1, 6), st.sampled_from([1, 9]), st.booleans())
def test_istft(n_fft, hop, frames, center):
    spectra, options = (
        noise((2, n_fft // 2 + 1, 45), complex),
        {"window": "hamming", "center": center},
    )
    result = streamed(stream.istft(n_fft, hop, **options), spectra, frames)
    expected = librosa.istft(spectra, n_fft=n_fft, hop_length=hop, length=45 * hop, **options)
    assert_is_the_start(result, expected)


@pytest.mark.slow
def test_gradients_equal_those_of_one_pass_and_a_sharded_batch_stays_local():
    def in_chunks(x, h):
        spectra = streamed(stream.stft(8, 2), streamed(stream.convolve(h), x, 8), 4)
        return jnp.sin(streamed(stream.istft(8, 2), spectra**2, 1)[:, :20]).sum()

    def at_once(x, h):
        spectra = audio.stft(signal.convolve(x, h, "causal", axes=-1), n_fft=8, hop_length=2)
        return jnp.sin(audio.istft(spectra**2, hop_length=2)[:, :20]).sum()

    x, h = noise((4, 40), float), noise(5, float)
    gradient = jax.jit(jax.grad(in_chunks, (0, 1)))
    expected = jax.jit(jax.grad(at_once, (0, 1)))(x, h)
    sharded = jax.device_put(x, NamedSharding(cpu_mesh(AxisType.Explicit, rows=4), P("rows")))
    assert_close([gradient(x, h), gradient(sharded, h)], [expected] * 2, ERROR)
    assert set(collectives(gradient, sharded, h)) == {"all-reduce"}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stream.resample_poly(320, 882).init(np.ones(1000)), "of 441, such as 882 or 1323"),
        (lambda: stream.stft(512, 128).init(np.ones(100)), "of 128, such as 128 or 256"),
        (lambda: stream.istft(512).init(np.ones((256, 2))), r"\(\.\.\., 257, frames\)"),
        (
            lambda: stream.convolve([1, 2]).step(np.ones(1), np.ones((2, 8))),
            r"needs float64\[2, 1\]",
        ),
        (lambda: stream.convolve([]), "at least one tap"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=rf"jfft\.stream\.\w+: .*{message}"):
        call()


@pytest.mark.parametrize(("hop", "win_length"), [(128, None), (256, None), (100, 400)])
def test_istft_of_masked_spectra_starts_with_no_click(hop, win_length):
    x, options = noise(4096, float), {"hop_length": hop, "win_length": win_length}
    spectra = librosa.stft(x, n_fft=512, **options)
    spectra *= np.random.default_rng(1).uniform(size=spectra.shape)
    operation = stream.istft(512, **options)
    _, chunks = jax.lax.scan(operation.step, operation.init(spectra[:, :1]), spectra.T[..., None])
    lead_in, rest = np.split(np.ravel(chunks), [operation.latency])
    assert abs(lead_in).max() < abs(x).max() / 4
    assert_close(rest, librosa.istft(spectra, **options, length=len(rest)), ERROR)


def test_an_istft_that_was_pickled_with_no_fade_in_still_runs():
    old, chunk = stream.istft(16, 4), noise((9, 4), complex)
    del vars(old._rule)["latency"]
    old, unfaded = pickle.loads(pickle.dumps(old)), stream.istft(16, 4, center=False)
    assert_close(old.step(old.init(chunk), chunk), unfaded.step(unfaded.init(chunk), chunk), ERROR)

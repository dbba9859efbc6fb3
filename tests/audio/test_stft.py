"""The transform, its inverse and phase recovery, against librosa."""

import warnings

import jax
import jax.numpy as jnp
import librosa
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jfft import audio
from tests.helpers import assert_close, noise

pytestmark = pytest.mark.usefixtures("x64")

ERROR = 1e-12
sampled = st.sampled_from


@st.composite
def grids(draw, longest_hop):
    n_fft = draw(st.integers(4, 33))
    size = draw(st.just(n_fft) | st.integers(4, n_fft))
    return {
        "n_fft": n_fft,
        "win_length": size,
        "hop_length": draw(st.none() | st.integers(1, longest_hop(size))),
        "window": draw(sampled(["hann", ("kaiser", 3.0), np.hamming, 2 + np.sin(np.arange(size))])),
    }


@given(
    grids(lambda size: 2 * size),
    st.integers(0, 200),
    st.booleans(),
    sampled(["constant", "reflect", "edge", "symmetric", "linear_ramp"]),
)
def test_stft(grid, extra, center, pad_mode):
    y = noise((2, grid["n_fft"] + extra), float)
    options = {**grid, "center": center, "pad_mode": pad_mode}
    assert_close(audio.stft(y, **options), librosa.stft(y, **options), ERROR)


@pytest.mark.filterwarnings("ignore:.*NOLA")
@given(
    grids(lambda size: size + 3),
    st.integers(2, 40),
    st.booleans(),
    st.none() | st.integers(40, 300),
)
def test_istft_of_any_spectra(grid, frames, center, length):
    spectra = noise((2, grid["n_fft"] // 2 + 1, frames + grid["n_fft"] // 2), complex)
    options = {**grid, "center": center, "length": length}
    assert_close(audio.istft(spectra, **options), librosa.istft(spectra, **options), ERROR)


@given(grids(lambda size: size // 2 - 1), st.integers(0, 300), sampled([np.float32, np.float64]))
def test_the_round_trip_is_exact(grid, extra, dtype):
    y = noise(grid["n_fft"] + extra, dtype)
    with warnings.catch_warnings(action="error"):
        restored = audio.istft(audio.stft(y, **grid), **grid, length=len(y))
    assert_close(restored, y, 20 * np.finfo(dtype).eps)


def test_istft_returns_the_requested_length():
    y = noise(61)
    spectra = audio.stft(y, n_fft=16)
    assert_close(audio.istft(spectra, length=61), y)
    assert_close(audio.istft(spectra, length=10), y[:10])
    assert_close(audio.istft(spectra, length=100), np.pad(y, (0, 39)), 2e-6)


def test_lost_samples_get_a_warning_that_names_the_cause():
    spectra, gapped = noise((9, 4), complex), np.repeat([1.0, 0.0], [4, 12])
    with pytest.warns(UserWarning, match="istft: .*overlap-add .* condition at a hop of 8"):
        audio.istft(spectra, window=gapped, hop_length=8)
    with pytest.warns(UserWarning, match="at a hop of 17"):
        audio.istft(spectra, window="boxcar", hop_length=17)
    with pytest.warns(UserWarning, match="at the ends .* 1 of its samples"):
        audio.istft(spectra, center=False)
    with pytest.warns(UserWarning, match="at the ends .* 5 of its samples"):
        audio.istft(spectra, window="boxcar", hop_length=16, length=61)


@pytest.mark.filterwarnings("ignore:n_fft=")
@pytest.mark.parametrize("pad_mode", ["constant", "reflect", "symmetric"])
def test_a_signal_shorter_than_its_frame(pad_mode):
    y, options = noise(5, float), {"n_fft": 32, "hop_length": 2, "pad_mode": pad_mode}
    with pytest.warns(UserWarning, match="n_fft is 32, but y has 5 samples"):
        assert_close(audio.stft(y, **options), librosa.stft(y, **options), ERROR)
    with pytest.raises(ValueError, match="Pass center=True"):
        audio.stft(y, **options, center=False)


def test_dtype_sets_the_result():
    spectra = audio.stft(noise(64, float), n_fft=16, dtype=np.complex64)
    assert spectra.dtype == np.complex64
    assert audio.istft(spectra, dtype=np.float64).dtype == np.float64


CHIRP = np.sin(1e-4 * np.arange(4000.0) ** 2)


@pytest.mark.parametrize("options", [{}, {"momentum": 0, "length": 4000, "pad_mode": "reflect"}])
def test_griffinlim_matches_librosa_from_the_same_start(options):
    magnitudes = abs(librosa.stft(CHIRP + noise(4000, float), n_fft=128))
    expected = librosa.griffinlim(magnitudes, n_iter=5, init=None, **options)
    assert_close(audio.griffinlim(magnitudes, n_iter=5, init=None, **options), expected, 1e-9)


def test_griffinlim_converges_from_the_phases_of_its_key():
    magnitudes = abs(audio.stft(CHIRP, n_fft=128))
    first, again, other = (audio.griffinlim(magnitudes, key=jax.random.key(k)) for k in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)
    assert_close(abs(audio.stft(first, n_fft=128)), magnitudes, 0.2)


def test_griffinlim_takes_a_key_as_a_numpy_array():
    magnitudes, key = np.ones((9, 12)), jax.random.PRNGKey(1)
    expected = audio.griffinlim(magnitudes, n_iter=0, key=key)
    result = audio.griffinlim(magnitudes, n_iter=0, key=np.asarray(key))
    np.testing.assert_array_equal(result, expected)


def test_griffinlim_has_a_finite_gradient_on_silence():
    assert jnp.isfinite(
        jax.grad(lambda s: audio.griffinlim(s, n_iter=2).sum())(jnp.zeros((9, 12)))
    ).all()


Y, S = np.ones(4000), np.ones((9, 12))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: audio.stft(Y * 1j), TypeError, "y has dtype complex"),
        (lambda: audio.stft(Y, win_length=3000), ValueError, "win_length is 3000"),
        (lambda: audio.stft(Y, hop_length=0), ValueError, "hop_length is 0"),
        (lambda: audio.stft(Y, window=Y), ValueError, "length 4000, but win_length is 2048"),
        (lambda: audio.stft(Y, pad_mode="mean"), ValueError, "pad_mode is 'mean'"),
        (lambda: audio.stft(Y, dtype=float), TypeError, "Pass a complex dtype"),
        (lambda: audio.istft(Y), IndexError, "at least 2 axes"),
        (lambda: audio.istft(S, length=0), ValueError, "length is 0"),
        (lambda: audio.griffinlim(S, length=500), ValueError, "12 frames, but 500 samples"),
        (lambda: audio.griffinlim(S, momentum=-1), ValueError, "momentum is -1"),
        (lambda: audio.griffinlim(S, key=0), TypeError, "key is 0"),
        (lambda: audio.griffinlim(S * 1j), TypeError, "S has dtype complex"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=rf"jfft\.audio\.\w+: .*{message}"):
        call()


def test_griffinlim_has_a_finite_gradient_on_a_note_that_dies_away():
    note = (np.sin(0.3 * np.arange(4000)) * np.exp(-np.arange(4000) / 60)).astype(np.float32)
    gradient = jax.jit(jax.grad(lambda s: (audio.griffinlim(s, n_iter=2) ** 2).sum()))
    for scale in (1, 1e-12):
        assert jnp.isfinite(gradient(scale * abs(audio.stft(note, n_fft=128)))).all()

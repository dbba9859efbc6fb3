"""Mel features, decibels and the loss."""

import warnings

import jax
import jax.numpy as jnp
import librosa
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jax.test_util import check_grads

from jfft import audio
from tests.helpers import assert_close, compilations, lowered, noise
from tests.references import stft_loss

pytestmark = [
    pytest.mark.usefixtures("x64"),
    pytest.mark.filterwarnings("ignore:.*(Empty filters|are all zero)"),
]

ERROR = 1e-12
sampled = st.sampled_from

banks = st.fixed_dictionaries(
    {
        "sr": sampled([8000, 22050]),
        "n_fft": st.integers(30, 130),
        "n_mels": st.integers(1, 20),
        "fmin": sampled([0, 300.0, 1500]),
        "fmax": sampled([None, 3000.0]),
        "htk": st.booleans(),
        "norm": sampled(["slaney", None, 1, 2.0, np.inf]),
    }
)


@given(banks)
def test_mel_filters(bank):
    assert_close(
        audio.mel_filters(**bank, dtype=float), librosa.filters.mel(**bank, dtype=float), ERROR
    )
    assert audio.mel_filters(**bank).dtype == np.float32


@pytest.mark.parametrize("htk", [False, True])
def test_the_band_edges_are_differentiable(htk):
    def filters(fmin, fmax):
        return audio.mel_filters(
            sr=8000, n_fft=64, n_mels=5, fmin=fmin, fmax=fmax, htk=htk, dtype=float
        )

    assert_close(jax.jit(filters)(110.0, 3900.0), filters(110.0, 3900.0), ERROR)
    check_grads(filters, (110.0, 3900.0), 1, eps=1e-4, atol=1e-10, rtol=1e-6)


def test_empty_filters_get_a_warning():
    with pytest.warns(UserWarning, match=r"\d+ of the 128 mel filters .* all zero"):
        audio.mel_filters(sr=16000, n_fft=64)


@settings(max_examples=20)
@given(banks, sampled([1, 2, 0.7]), st.integers(1, 150), st.booleans())
def test_melspectrogram(bank, power, hop, center):
    y, options = (
        noise((2, 900), float),
        {**bank, "power": power, "hop_length": hop, "center": center},
    )
    expected = librosa.feature.melspectrogram(y=y, **options, dtype=float)
    assert_close(audio.melspectrogram(y, **options), expected, ERROR)


def test_melspectrogram_of_a_spectrogram():
    levels = abs(noise((2, 65, 7), float))
    expected = librosa.feature.melspectrogram(S=levels, n_mels=8, dtype=float)
    assert_close(audio.melspectrogram(S=levels, n_mels=8), expected, ERROR)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_mfcc": 13, "lifter": 22, "dct_type": 3, "mel_norm": None, "htk": True},
        {"dct_type": 1, "norm": None, "window": np.hamming(300), "win_length": 300, "n_mels": 9},
    ],
)
def test_mfcc(options):
    y = noise((2, 6000), float) * [[1], [1e-5]]
    # librosa's versions differ in whether examples share a floor, and agree on one example.
    for row in y:
        expected = librosa.feature.mfcc(y=row, dtype=float, **options)
        assert_close(audio.mfcc(row, **options), expected, ERROR)


def test_the_examples_of_mfcc_share_a_floor_as_in_librosa_0_11():
    y = noise((2, 6000), float) * [[1], [1e-5]]
    mel = librosa.feature.melspectrogram(y=y, dtype=float)
    decibels = librosa.power_to_db(mel.ravel()).reshape(mel.shape)
    assert_close(audio.mfcc(y), librosa.feature.mfcc(S=decibels), ERROR)


def test_mfcc_of_a_spectrogram_ignores_the_mel_settings_as_librosa_does():
    options = {"S": noise((24, 5), float), "sr": 8000, "n_fft": 64, "n_mels": 7, "fmax": 900}
    assert_close(audio.mfcc(**options), librosa.feature.mfcc(**options), ERROR)


LEVELS = noise((3, 5, 6), float) * 10.0 ** np.arange(-12, 6, 3)


@pytest.mark.parametrize("name", ["power_to_db", "amplitude_to_db"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ref": np.max, "top_db": 30},
        {"ref": np.median, "amin": 1e-3},
        {"ref": -2, "top_db": None},
    ],
)
def test_decibels(name, options):
    levels = LEVELS if name == "amplitude_to_db" else LEVELS**2
    # On one axis, every version of librosa reduces over the whole array.
    expected = getattr(librosa, name)(levels.ravel(), **options).reshape(levels.shape)
    assert_close(getattr(audio, name)(levels, **options), expected, ERROR)


def test_axes_and_vmap_keep_examples_apart():
    levels = abs(LEVELS) * np.array([1, 1e-3, 1e3])[:, None, None]
    expected = np.stack([librosa.power_to_db(example, ref=np.max) for example in levels])
    assert_close(audio.power_to_db(levels, ref=jnp.max, axes=(-2, -1)), expected, ERROR)
    assert_close(jax.vmap(lambda s: audio.power_to_db(s, ref=jnp.max))(levels), expected, ERROR)


def test_complex_levels_get_a_warning():
    with pytest.warns(UserWarning, match="only its magnitude"):
        assert_close(audio.amplitude_to_db([6 + 8j]), np.array([20.0]))


def test_the_loss_has_a_value_for_each_example():
    prediction, target = noise((2, 3, 5000), float), noise((3, 5000), float, seed=1)
    target[:, 1000:4000] = 0
    options = {"convergence_weight": 0.3, "log_weight": 2.0, "eps": 1e-4}
    for chosen in ({}, options):
        result = audio.multi_resolution_stft_loss(prediction, target, **chosen)
        assert_close(result, stft_loss(prediction, target, **chosen), ERROR)


def test_the_loss_is_at_rest_where_the_signals_are_equal():
    y = noise(5000)
    value, gradient = jax.value_and_grad(audio.multi_resolution_stft_loss)(y, y)
    assert value < 1e-6
    assert jnp.isfinite(gradient).all()


@pytest.mark.parametrize(
    "feature",
    [
        lambda y: audio.melspectrogram(y, power=1),
        lambda y: audio.melspectrogram(y, power=0.3),
        audio.mfcc,
        lambda y: audio.amplitude_to_db(audio.melspectrogram(y, power=1), ref=jnp.max),
        lambda y: audio.multi_resolution_stft_loss(y, jnp.zeros_like(y)),
        lambda y: audio.multi_resolution_stft_loss(y, noise(y.shape)),
        lambda y: audio.multi_resolution_stft_loss(noise(y.shape), y),
    ],
)
def test_gradients_are_finite_on_silence(feature):
    half_silent = jnp.concatenate([jnp.zeros(6000, np.float32), noise(2000)])
    gradient = jax.jit(jax.value_and_grad(lambda y: feature(y).sum()))
    for y in (half_silent, 0 * half_silent, 1e-20 * half_silent):
        assert all(jnp.isfinite(part).all() for part in gradient(y))


Y = np.ones(4000)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: audio.mel_filters(sr=8000, n_fft=64, fmin=5000), ValueError, "fmin is 5000"),
        (lambda: audio.mel_filters(sr=8000, n_fft=64, norm="htk"), ValueError, "norm is 'htk'"),
        (lambda: audio.melspectrogram(), TypeError, "both None"),
        (lambda: audio.melspectrogram(Y, power=0), ValueError, "power is 0"),
        (lambda: audio.mfcc(Y, lifter=-1), ValueError, "lifter is -1"),
        (lambda: audio.mfcc(Y, n_mel=3), TypeError, "n_mel is not an argument"),
        (lambda: audio.power_to_db(Y, amin=0), ValueError, "amin is 0"),
        (lambda: audio.power_to_db(Y, top_db=-1), ValueError, "top_db is -1"),
        (lambda: audio.multi_resolution_stft_loss(Y, Y[1:]), ValueError, "target has 3999"),
        (lambda: audio.multi_resolution_stft_loss(Y, Y, n_ffts=[2048]), ValueError, "same number"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=rf"jfft\.audio\.\w+: .*{message}"):
        call()


def test_a_band_edge_may_be_a_jax_scalar_that_jit_closes_over():
    fmax = jnp.asarray(3000.0)
    mel = jax.jit(lambda y: audio.melspectrogram(y, n_fft=64, n_mels=4, fmax=fmax))
    assert_close(mel(Y), audio.melspectrogram(Y, n_fft=64, n_mels=4, fmax=3000))


class Tensor:
    """A mutable array of another library, hashed by identity as PyTorch's are."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return np.array(self.values, dtype)


class Series(Tensor):
    """One that cannot be hashed, as those of pandas cannot."""

    __hash__ = None


SMALL = {"n_fft": 32, "hop_length": 16, "n_mels": 4, "sr": 8000}


@pytest.mark.parametrize("wrap", [Tensor, Series, lambda values: lambda n: values.copy()])
def test_mfcc_sees_a_window_that_was_changed_in_place(wrap):
    y, values = noise(400, float), np.hamming(32)
    window = wrap(values)
    for _ in range(2):
        expected = librosa.feature.mfcc(y=y, window=values, dtype=float, **SMALL)
        assert_close(audio.mfcc(y, window=window, **SMALL), expected, ERROR)
        values **= 2


def test_mfcc_takes_arguments_as_melspectrogram_does():
    y = noise(400, float)
    audio.mfcc(y, **SMALL)
    with compilations() as compiled:
        result = audio.mfcc(y, **SMALL | {"n_fft": np.array(32), "fmax": 3000.0})
    assert not compiled
    assert_close(result, librosa.feature.mfcc(y=y, fmax=3000, dtype=float, **SMALL), ERROR)
    with pytest.raises(ValueError, match=r"^jfft\.audio\.mfcc: hop_length is 0"):
        audio.mfcc(y, hop_length=0)


def test_a_ref_function_is_called_afresh_and_a_new_one_compiles_nothing():
    levels, state = np.array([1.0, 100.0]), {"index": 0}

    def ref(levels):
        return np.asarray(levels)[state["index"]]

    assert_close(audio.power_to_db(levels, ref=ref), np.array([0, 20]), ERROR)
    state["index"] = 1
    assert_close(audio.power_to_db(levels, ref=ref), np.array([-20, 0]), ERROR)
    with compilations() as compiled:
        audio.power_to_db(levels, ref=lambda levels: ref(levels))
    assert not compiled


def trace(function, *shapes):
    return jax.eval_shape(function, *(jax.ShapeDtypeStruct(shape, float) for shape in shapes))


LOSS = audio.multi_resolution_stft_loss


@pytest.mark.parametrize(
    ("function", "shapes", "message"),
    [
        (LOSS, [(4, 8000, 1)] * 2, r"on axis 1, pass jnp.moveaxis\(prediction, 1, -1\)"),
        (LOSS, [(8000, 2)] * 2, "on axis 0"),
        (LOSS, [(4, 1, 8000), (4, 8000)], "axis 1 of prediction is broadcast"),
        (LOSS, [(4, 8000), (4, 1, 8000)], "axis 1 of target is broadcast"),
        (audio.stft, [(4, 8000, 1)], "stft: .*on axis 1"),
        (audio.mfcc, [(8000, 2)], "mfcc: .*on axis 0"),
        (lambda S: audio.istft(S, n_fft=64), [(50, 33)], "33 bins .* belong on axis -2"),
        (lambda S: audio.melspectrogram(S=S, n_fft=64), [(50, 33)], "belong on axis -2"),
    ],
)
def test_a_layout_slip_gets_a_warning_that_names_the_axis(function, shapes, message):
    with pytest.warns(UserWarning, match=message):
        trace(function, *shapes)


@pytest.mark.parametrize(
    "shapes", [[(4, 1, 3000), (1, 4, 3000)], [(4, 1, 3000), (3000,)], [(1, 1, 3000), (4, 3000)]]
)
def test_deliberate_broadcasting_in_the_loss_gets_no_warning(shapes):
    with warnings.catch_warnings(action="error"):
        trace(LOSS, *shapes)


def test_the_program_of_the_loss_stays_small_for_a_short_signal():
    short, long = (len(lowered(LOSS, np.ones(n), np.ones(n))) for n in (2, 8000))
    assert short < 1.5 * long

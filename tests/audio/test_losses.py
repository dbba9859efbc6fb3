"""The losses' options, and batches of unequal length."""

import functools

import jax
import librosa
import numpy as np
import pytest
import scipy.signal

from jfft import audio
from tests import references
from tests.audio.references import mel_loss, music
from tests.helpers import assert_close, collectives_in, cpu_mesh, noise, sharded

STFT = {"n_ffts": (128, 200), "hop_lengths": (32, 70), "win_lengths": (128, 150)}
MEL = {"sr": 22050, "n_ffts": (32, 256), "n_mels": (5, 40)}
LOSSES = {
    "stft": functools.partial(audio.multi_resolution_stft_loss, linear_weight=2, **STFT),
    "mel": functools.partial(audio.multi_resolution_mel_loss, linear_weight=2, **MEL),
}
TARGET = music(3, 2000)
PREDICTION = 0.7 * TARGET + 0.01 * noise(TARGET.shape)


def padded(y, lengths):
    return np.where(np.arange(y.shape[-1]) < np.array(lengths)[:, None], y, np.nan)


@pytest.mark.parametrize("convergence", ["example", "bounded", "batch"])
def test_the_stft_loss_with_a_linear_term_and_another_window(convergence, path):
    options = {"linear_weight": 3, "convergence": convergence, **STFT}
    window = functools.partial(scipy.signal.get_window, "hamming")
    expected = references.stft_loss(PREDICTION.astype(float), TARGET, window=window, **options)
    loss = audio.multi_resolution_stft_loss(PREDICTION, TARGET, window="hamming", **options)
    assert_close(loss, expected, 2e-5)


def test_hops_and_windows_follow_from_the_lengths_of_the_ffts():
    loss = audio.multi_resolution_stft_loss(
        PREDICTION, TARGET, n_ffts=[256], hop_lengths=None, win_lengths=None
    )
    assert_close(loss, references.stft_loss(PREDICTION, TARGET, [256], [64], [256]), 2e-5)


def test_the_mel_loss_has_the_defaults_of_the_descript_codec():
    sizes = 2 ** np.arange(5, 12)
    expected = mel_loss(PREDICTION, TARGET, sr=22050, n_ffts=sizes, n_mels=sizes * 5 // 32)
    assert_close(audio.multi_resolution_mel_loss(PREDICTION, TARGET), expected, 2e-5)


def test_the_mel_loss_warns_of_bands_above_the_nyquist_frequency():
    with pytest.warns(UserWarning, match="above sr / 2"):
        audio.multi_resolution_mel_loss(PREDICTION, TARGET, fmax=22050, **MEL)


@pytest.mark.parametrize("convergence", ["bounded", "batch"])
def test_a_silent_target_need_not_swamp_its_batch(convergence):
    target, prediction = TARGET * np.float32([[1], [1], [0]]), PREDICTION[[0, 0, 0]]
    loss = functools.partial(audio.multi_resolution_stft_loss, log_weight=0, **STFT)
    assert loss(prediction, target)[2] > 500
    assert loss(prediction, target, convergence=convergence)[2] < 2
    assert loss(prediction, target, convergence=convergence, lengths=[2000, 0, 9])[1] == 0


@pytest.mark.parametrize("name", LOSSES)
def test_a_padded_example_has_the_loss_and_gradient_that_it_has_alone(name, path):
    loss, lengths = LOSSES[name], np.array([2000, 1234, 0])

    @jax.jit
    def both(prediction, target, lengths):
        value, pull = jax.vjp(lambda y: loss(y, target, lengths=lengths), prediction)
        return value, *pull(np.ones(value.shape, np.float32))

    value, gradient = both(padded(PREDICTION, lengths), padded(TARGET, lengths), lengths)
    alone = both(PREDICTION[1, :1234], TARGET[1, :1234], None)
    assert_close((value[1], gradient[1, :1234]), alone, 1e-4)
    assert_close(value[0], loss(PREDICTION[0], TARGET[0]), 1e-5)
    assert value[2] == 0
    assert not np.asarray(gradient)[1, 1234:].any()
    assert not np.asarray(gradient)[2].any()


@pytest.mark.parametrize("name", LOSSES)
def test_gradients_are_finite_on_silence_and_zero_on_a_match(name):
    prediction = np.stack([0 * TARGET[0], TARGET[1], 0 * TARGET[2]])
    target = TARGET * np.float32([[1], [1], [0]])
    gradient = jax.jit(jax.grad(lambda y, target: LOSSES[name](y, target).sum()))(
        prediction, target
    )
    assert np.isfinite(gradient).all()
    assert not np.asarray(gradient)[1:].any()


@pytest.mark.parametrize(
    "mode", ["constant", "reflect", "edge", "symmetric", "linear_ramp", "wrap"]
)
@pytest.mark.filterwarnings("ignore:.*Every frame holds padding")
def test_a_padded_example_has_the_frames_that_it_has_alone(mode):
    y, lengths = TARGET[:, :300], [300, 170, 9]
    options = {"n_fft": 64, "hop_length": 20, "win_length": 50, "pad_mode": mode}
    spectra = np.asarray(audio.stft(padded(y, lengths), lengths=lengths, **options))
    for row, length, found in zip(y, lengths, spectra, strict=True):
        margins = np.pad(row[:length], 32, mode)
        alone = librosa.stft(margins, n_fft=64, hop_length=20, win_length=50, center=False)
        assert_close(found[:, : alone.shape[-1]], alone, 1e-6)
        assert not found[:, alone.shape[-1] :].any()


@pytest.mark.parametrize("center", [True, False])
def test_lengths_of_a_mel_spectrogram_with_channels(center):
    y, options = TARGET[:2, None].repeat(2, 1), {"n_fft": 256, "n_mels": 20, "hop_length": 100}
    options |= {"center": center, "pad_mode": "reflect"}
    mel = audio.melspectrogram(y, lengths=[[2000], [777]], **options)
    alone = audio.melspectrogram(y[1, :, :777], **options)
    assert_close(mel[1, ..., : alone.shape[-1]], alone, 1e-6)
    assert not mel[1, ..., alone.shape[-1] :].any()


def test_lengths_stay_on_their_devices():
    mesh, lengths = cpu_mesh(batch=2), np.int32([2000, 900])
    arguments = [sharded(x, mesh, jax.P("batch")) for x in (PREDICTION[:2], TARGET[:2], lengths)]

    def losses(prediction, target, lengths):
        return sum(loss(prediction, target, lengths=lengths) for loss in LOSSES.values())

    program = jax.jit(losses).lower(*arguments).compile()
    assert collectives_in(program) == []
    assert_close(program(*arguments), losses(PREDICTION[:2], TARGET[:2], lengths), 1e-5)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"lengths": [1.0, 2.0, 3.0]}, TypeError, "Pass integers"),
        ({"lengths": [1, 2]}, ValueError, r"lengths of shape \(3,\)"),
        ({"lengths": [1, 2, 2001]}, ValueError, "from 0 to 2000"),
        ({"n_ffts": [64], "win_lengths": [99]}, ValueError, "win_lengths=None"),
        ({"n_mels": (5, 6)}, ValueError, "one for each resolution"),
    ],
)
def test_bad_arguments(options, error, message):
    with pytest.raises(error, match=message):
        audio.multi_resolution_mel_loss(PREDICTION, TARGET, **options)

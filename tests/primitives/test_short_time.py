"""The programs that the short-time primitives lower to."""

import re

import jax
import numpy as np
import pytest

import jfft
from tests.helpers import assert_close, fft_types, lowered, memory_of, noise

MINUTE = jax.ShapeDtypeStruct((2, 60 * 16000), np.float32)


def round_trip(x, n_fft=400, hop=160):
    return jfft.audio.istft(jfft.audio.stft(x, n_fft=n_fft, hop_length=hop), hop_length=hop)


FEATURES = {
    "stft": lambda x: jfft.audio.stft(x, n_fft=512),
    "round trip": round_trip,
    "welch": lambda x: jfft.signal.welch(x)[1],
    "spectrogram": lambda x: jfft.signal.spectrogram(x, noverlap=192)[2],
    "mel": lambda x: jfft.audio.melspectrogram(x, n_fft=512, hop_length=128, n_mels=40),
    "loss": lambda x: jfft.audio.multi_resolution_stft_loss(x, x[::-1]),
}


def with_gradient(function):
    return jax.value_and_grad(lambda x: jfft.magnitude(function(x), 2).sum())


@pytest.mark.parametrize(("n_fft", "hop"), [(1024, 256), (400, 160), (256, 1), (64, 63)])
def test_cuda_frames_with_slices_for_any_hop(n_fft, hop):
    program = lowered(with_gradient(lambda x: round_trip(x, n_fft, hop)), MINUTE)
    assert set(fft_types(program)) == {"IRFFT", "RFFT"}
    assert not re.search(r"stablehlo\.(gather|scatter|while|convolution)", program)


@pytest.mark.parametrize("name", ["stft", "welch", "spectrogram", "mel"])
def test_the_kernels_hold_neither_frames_nor_spectra(name, kernels):
    assert memory_of(FEATURES[name], MINUTE).temp_size_in_bytes < 4 * MINUTE.size / 20


def fixed_target_loss(x):
    return jfft.audio.multi_resolution_stft_loss(x, jax.lax.stop_gradient(x[::-1]))


@pytest.mark.parametrize(
    ("function", "signals"),
    [(FEATURES["welch"], 0.05), (FEATURES["mel"], 0.7), (fixed_target_loss, 5)],
    ids=["welch", "mel", "loss"],
)
def test_a_gradient_holds_no_spectrogram(function, signals, kernels):
    """The limit is in copies of the signal. The loss's spectrograms alone would take 27."""
    memory = memory_of(with_gradient(function), MINUTE)
    assert memory.temp_size_in_bytes < signals * 4 * MINUTE.size


@pytest.mark.parametrize("name", FEATURES)
def test_the_program_does_not_grow_with_the_signal(name):
    def size(seconds):
        spec = jax.ShapeDtypeStruct((2, seconds * 16000), np.float32)
        compiled = jax.jit(FEATURES[name]).lower(spec).compile().as_text()
        constants = re.findall(r"\[([\d,]+)\]\S* constant\(", compiled)
        return len(lowered(FEATURES[name], spec)), max(
            (np.prod(eval(shape)) for shape in constants), default=0
        )

    (short, short_constant), (long, long_constant) = size(1), size(600)
    assert long < 1.2 * short
    assert long_constant <= 2 * short_constant


def test_a_fixed_window_is_all_that_the_backward_pass_keeps():
    assert [kept.shape for kept in jfft.saved_for_backward(FEATURES["stft"], MINUTE)] == [(512,)]


def test_the_backward_pass_of_a_mel_spectrogram_keeps_only_its_arguments():
    kept = jfft.saved_for_backward(FEATURES["mel"], MINUTE)
    assert sorted(x.shape for x in kept) == [MINUTE.shape, (40, 257), (512,)]


def small_loss(x, target):
    sizes = {"n_ffts": (32,), "hop_lengths": (8,), "win_lengths": (21,)}
    return jfft.audio.multi_resolution_stft_loss(x, target, **sizes)


def test_the_fused_gradient_is_that_of_the_composed_steps(path):
    """The composed steps run if the target is differentiated too."""
    x, target = noise((7, 200)), noise((7, 200), seed=1)
    x[0, :120] = target[1] = 0
    x[2] *= 1e19
    target[3] *= 1e19
    x[4] = target[4]
    target[5, 90] = np.nan
    fused, (composed, _) = (
        jax.jit(jax.vmap(jax.grad(small_loss, which)))(x, target) for which in (0, (0, 1))
    )
    assert np.isnan(fused).any(-1).tolist() == [row == 5 for row in range(7)]
    for row in (0, 1, 2, 3, 6):
        assert_close(fused[row], composed[row], 2e-5)
    assert not fused[4].any()


def test_the_pullback_transposes_into_the_derivative(path):
    x, tangent = noise(1500), noise(1500, seed=1)
    mel, pullback = jax.vjp(FEATURES["mel"], x)
    pushed = jax.jit(jax.linear_transpose(pullback, mel))((tangent,))
    # A power is quadratic, so its central difference is exact.
    assert_close(pushed, (FEATURES["mel"](x + tangent) - FEATURES["mel"](x - tangent)) / 2, 1e-5)


def test_a_nan_beside_a_short_window_stays_out_of_its_frame(path):
    x = noise(400)
    x[200] = np.nan
    spectra = jfft.audio.stft(x, n_fft=64, hop_length=10, win_length=16)
    assert np.flatnonzero(np.isnan(spectra).any(0)).tolist() == [20]

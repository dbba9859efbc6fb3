"""The programs that the short-time primitives lower to."""

import re

import jax
import numpy as np
import pytest

import jfft
from tests.helpers import fft_types, lowered, memory_of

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

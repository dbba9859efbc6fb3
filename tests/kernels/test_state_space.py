"""The kernels of the state-space recurrence, the follower and the vocoder, at awkward sizes."""

import jax
import numpy as np
import pytest

from jfft._primitives.recurrence import follower, state_space
from jfft._primitives.short_time import vocoder
from jfft.signal import envelope_follower
from tests.audio.references import follow
from tests.helpers import assert_close, noise

pytestmark = pytest.mark.usefixtures("kernels", "x64")

SHAPES = [(1, 1, np.float32), (7, 33, np.float64), (9, 300, np.float32)]


@pytest.mark.parametrize(("rows", "length", "dtype"), SHAPES)
@pytest.mark.parametrize(
    ("states", "is_constant", "is_backwards"),
    [(1, True, False), (1, False, True), (2, False, False), (2, True, True)],
)
def test_state_space(rows, length, dtype, states, is_constant, is_backwards):
    drive = noise((rows, states, length), dtype)
    changes = noise((rows, states, states, 1 if is_constant else length), dtype, 1) / 10
    changes -= np.eye(states, dtype=dtype)[..., None] / 2
    state, expected = np.zeros((rows, states, 1)), np.zeros(drive.shape)
    for t in range(length)[:: -1 if is_backwards else 1]:
        state = state + changes[..., 0 if is_constant else t] @ state + drive[..., t, None]
        expected[..., t] = state[..., 0]
    assert_close(
        state_space.state_space_p.bind(drive, changes, is_backwards=is_backwards), expected
    )


@pytest.mark.parametrize(("rows", "length", "dtype"), SHAPES)
def test_follower(rows, length, dtype):
    x, start = noise((rows, length), dtype), noise((rows, 1), dtype, 1)
    rates = np.random.default_rng(0).uniform(0.1, 0.9, (2, rows, 1)).astype(dtype)
    expected = follow(x.astype(float), *(-1 / np.log1p(-rates.astype(float))), start)
    assert_close(follower.follow(x, *rates, start), expected)


@pytest.mark.parametrize(("rows", "length", "dtype"), SHAPES)
@pytest.mark.parametrize("rate", [0.3, 7.5])
def test_vocoder(rows, length, dtype, rate):
    spectra = noise((rows, length), np.promote_types(dtype, np.complex64))
    fractions, sources = np.modf(np.arange(0, length, rate))
    padded = np.pad(spectra.astype(complex), [(0, 0), (0, 1)])
    before, after = (padded[:, sources.astype(int) + i] for i in (0, 1))
    steps = np.angle(after) - np.angle(before)
    phases = np.angle(padded[:, :1]) + steps.cumsum(-1) - steps
    expected = ((1 - fractions) * abs(before) + fractions * abs(after)) * np.exp(1j * phases)
    assert_close(vocoder.stretch(spectra, rate), expected, 200 * np.finfo(dtype).eps)


def test_the_followers_gradient_is_one_more_recurrence():
    def loss(y, attack):
        return envelope_follower(y, attack, 0.1, fs=8000).sum()

    program = jax.jit(jax.grad(loss, (0, 1))).lower(noise((2, 50)), 0.01).compile().as_text()
    assert program.count("custom_call_target") == 2
    assert " while(" not in program

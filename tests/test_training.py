"""jfft's functions as the layers of an Equinox model, in an optax loop."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
import scipy.signal

import jfft
from jfft import audio, signal
from tests.helpers import noise

RATE, LENGTH = 8000, 256


class Effect(eqx.Module):
    """An all-pass spectral layer with complex weights, and then an equaliser band."""

    weights: jax.Array
    gain_db: jax.Array

    def __call__(self, x):
        mixed = jfft.irfft(jfft.rfft(x) * self.weights / abs(self.weights).astype(jnp.complex64))
        band = signal.biquad("peaking", 1000, 2, self.gain_db, fs=RATE)
        return signal.sosfilt(band[None], mixed)


@pytest.mark.optimised
def test_a_model_learns_a_delay_and_a_peak():
    x = noise((32, LENGTH))
    peak = np.array(signal.biquad("peaking", 1000, 2, 6, fs=RATE))
    target = scipy.signal.sosfilt(peak[None], np.roll(x, 4, -1))
    optimiser = optax.adam(optax.cosine_decay_schedule(0.2, 300))

    def loss(model):
        y = jax.vmap(model)(x)
        sizes = {"n_ffts": (32,), "hop_lengths": (8,), "win_lengths": (32,)}
        spectral = audio.multi_resolution_stft_loss(y, target, **sizes)
        return jnp.mean((y - target) ** 2) + 0.01 * spectral.mean()

    @eqx.filter_jit
    def step(model, state):
        value, gradient = eqx.filter_value_and_grad(loss)(model)
        updates, state = optimiser.update(jax.tree.map(jnp.conj, gradient), state)
        return eqx.apply_updates(model, updates), state, value

    model = Effect(jnp.ones(LENGTH // 2 + 1, jnp.complex64), jnp.zeros(()))
    with jax.numpy_dtype_promotion("standard"):  # optax mixes real and complex numbers.
        state, losses = optimiser.init(model), []
        for _ in range(300):
            model, state, value = step(model, state)
            losses.append(float(value))
    assert losses[-1] < losses[0] / 300
    assert model.gain_db == pytest.approx(6, abs=0.3)
    assert jfft.irfft(model.weights).argmax() == 4

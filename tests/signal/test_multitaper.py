"""The multitaper estimate, against a NumPy model of MNE's."""

import functools

import jax
import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from jfft import signal
from tests import references
from tests.helpers import assert_close, memory_of, noise, widened


def red_noise(shape, seed=0):
    return scipy.signal.lfilter([1], [1, -0.95], noise(shape, seed=seed)).astype(np.float32)


@pytest.mark.parametrize(
    ("n", "options"),
    [
        (200, {}),
        (201, {"bandwidth": 7.3, "low_bias": False}),
        (200, {"adaptive": True}),
        (201, {"bandwidth": 50, "adaptive": True}),  # These are too many tapers to unroll.
    ],
)
@given(st.integers(0, 99), st.sampled_from([1e-15, 1, 1e15]), st.sampled_from([0, 1e4]))
def test_matches_the_model_at_any_scale_and_offset(n, options, seed, scale, offset):
    x = (red_noise((2, n), seed) + np.float32(offset)) * np.float32(scale)
    f, density = signal.multitaper(x.T, 250, axis=0, **options)
    assert_close((f, density.T), references.multitaper(widened(x), 250, **options), 2e-6)


def test_adaptive_weights_find_a_weak_band_beside_a_strong_one(x64):
    x = 1e4 * np.sin(0.3 * np.arange(512)) + noise(512, float)
    fixed, adaptive = (signal.multitaper(x, adaptive=flag)[1] for flag in (False, True))
    np.testing.assert_allclose(adaptive, references.multitaper(x, adaptive=True)[1], 1e-8)
    assert 1 < adaptive[128:].mean() < 4 < 100 < fixed[128:].mean()  # The noise has a density of 2.


def test_a_large_batch_takes_its_tapers_in_groups():
    x = red_noise((1000, 1000))
    assert_close(signal.multitaper(x)[1][:3], references.multitaper(widened(x[:3]))[1])
    gradient = jax.grad(lambda x: signal.multitaper(x, bandwidth=0.1)[1].sum())
    assert memory_of(gradient, x).temp_size_in_bytes < 25 * x.nbytes  # There are 98 tapers.


@pytest.mark.parametrize("adaptive", [False, True])
def test_silence_has_no_power_and_no_gradient(adaptive):
    function = jax.value_and_grad(lambda x: signal.multitaper(x, adaptive=adaptive)[1].sum())
    total, gradient = jax.jit(function)(np.full(32, 3.0))
    assert total == 0
    assert not gradient.any()


def test_takes_integers_and_a_traced_rate():
    x = np.arange(32) ** 2 % 7
    assert_close(jax.jit(signal.multitaper)(x, 100), references.multitaper(x, 100))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"bandwidth": 1 / 32}, "too narrow"), ({"bandwidth": 0.1, "adaptive": True}, "gives 2")],
)
def test_warns_of_too_few_tapers(options, message):
    x = red_noise(32)
    with pytest.warns(UserWarning, match=message):
        result = signal.multitaper(x, **options)
    assert_close(result, references.multitaper(widened(x), bandwidth=options["bandwidth"]))


@pytest.mark.parametrize(
    ("x", "options", "error", "message"),
    [
        (np.ones(8), {}, ValueError, "x has 8 samples"),
        (np.ones(20), {"bandwidth": 0.01}, ValueError, "at least 0.05"),
        (np.ones(20), {"bandwidth": 1}, ValueError, "less than 1"),
        (np.ones(20), {"fs": 0}, ValueError, "fs is 0"),
        (np.ones(20, complex), {}, TypeError, "Pass real values"),
    ],
)
def test_errors(x, options, error, message):
    with pytest.raises(error, match=f"multitaper: .*{message}"):
        signal.multitaper(x, **options)


def test_a_bandwidth_needs_a_concrete_rate():
    with pytest.raises(TypeError, match="fs is traced"):
        jax.jit(functools.partial(signal.multitaper, bandwidth=4))(np.ones(100), 100)

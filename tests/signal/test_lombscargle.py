"""The Lomb-Scargle periodogram by both of its methods, against SciPy in double precision."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from jfft import signal
from tests.derivatives import both_modes, finite_difference, noise_like
from tests.helpers import assert_close, fft_types, inner, lowered, memory_of, noise, widened

N = 300
ROUNDING = 1e-7  # Of the result to single precision.

# The lowest frequency has a twentieth of a cycle in the record, so its fit is ill-conditioned.
EVEN = np.linspace(0.003, 10, 1000)
GRIDS = {"even": EVEN, "uneven": np.geomspace(0.003, 10, 50)}
both_methods = pytest.mark.parametrize("freqs", GRIDS.values(), ids=GRIDS)


def samples(seed=0):
    rng = np.random.default_rng(seed)
    t = rng.uniform(0, 100, N)
    return t, np.sin(2 * t) + rng.standard_normal(N), rng.uniform(0.1, 1, N)


@both_methods
@pytest.mark.parametrize(
    ("normalize", "floating_mean"), [(False, False), (True, True), ("amplitude", True)]
)
@given(st.integers(0, 99), st.sampled_from([1e-12, 1, 1e12]), st.sampled_from([0, 100]))
def test_matches_scipy_with_x64_off(freqs, normalize, floating_mean, seed, scale, offset):
    t, y, weights = samples(seed)
    y = (y + offset) * scale
    options = {"normalize": normalize, "floating_mean": floating_mean, "weights": weights}
    result = signal.lombscargle(t, y, freqs, **options)
    assert result.dtype == (np.complex64 if normalize == "amplitude" else np.float32)
    assert_close(result, scipy.signal.lombscargle(t, y, freqs, **options), ROUNDING)


@both_methods
@pytest.mark.optimised
def test_matches_scipy_in_double_precision(freqs, x64):
    t, y, _ = samples()
    expected = scipy.signal.lombscargle(t, y - y.mean(), freqs, normalize="amplitude")
    assert_close(signal.lombscargle(t, y, freqs, True, "amplitude"), expected, 1e-11)


@pytest.mark.parametrize(
    ("grid", "dtype"), [("even", np.float64), ("uneven", np.int64), ("uneven", np.int32)]
)
def test_timestamps_and_a_large_offset_keep_their_digits(grid, dtype):
    t, y, weights = samples()
    t = (t + 1.7e9).astype(dtype)
    freqs = GRIDS[grid] / 4  # This stays below the Nyquist frequency of whole seconds.
    options = {"normalize": True, "floating_mean": True, "weights": weights}
    expected = scipy.signal.lombscargle(t - t.min(), y + 1e9 - 1e9, freqs, **options)
    assert_close(signal.lombscargle(t, y + 1e9, freqs, **options), expected, 1e-6)


def test_the_phase_is_measured_from_time_zero_under_jit():
    t = samples()[0] + 2**30
    fit = jax.jit(lambda y: signal.lombscargle(t, y, [2.0], normalize="amplitude"))
    assert_close(fit(3 * np.cos(2 * t) + 4 * np.sin(2 * t)), np.array(3 + 4j), 1e-6)


@pytest.mark.parametrize("span", [1e5, 1e8])
def test_a_grid_in_single_precision_is_taken_at_its_rounded_values(span):
    t, y, _ = samples()
    t, freqs = t * span / 100, jnp.linspace(2, -0.5, 1000)
    expected = scipy.signal.lombscargle(t, y, widened(freqs))
    assert_close(signal.lombscargle(t, y, freqs), expected, ROUNDING)


@pytest.mark.parametrize(
    ("freqs", "has_fft"),
    [
        (EVEN, True),
        (2 * np.pi * np.arange(0.1, 9, 0.007), True),
        (EVEN.astype(np.float32), True),
        (EVEN[:100], False),
        (EVEN**1.001, False),
    ],
)
def test_only_a_large_even_grid_takes_the_nufft(freqs, has_fft):
    function = functools.partial(signal.lombscargle, freqs=freqs)
    assert bool(fft_types(lowered(function, *samples()[:2]))) == has_fft


def test_a_tpu_gets_no_fft_in_double_precision():
    function = functools.partial(signal.lombscargle, freqs=EVEN)
    assert not fft_types(lowered(function, *samples()[:2], platform="tpu"))


def test_derivatives_through_the_nufft_match_finite_differences():
    def of(module):
        return lambda t, y, w: module.lombscargle(t, y, EVEN[10:], weights=w, floating_mean=True)

    args = [x.astype(np.float32) for x in samples()]
    tangents = noise_like(args, seed=2)
    expected = finite_difference(of(scipy.signal), args, tangents)
    _, pushed, cotangent, pulled = both_modes(of(signal))(args, tangents)
    assert_close(pushed, expected, 1e-6)
    assert inner(pulled, tangents) == pytest.approx(inner(cotangent, expected), 1e-5)


def test_direct_sums_and_their_gradient_take_a_chunk_at_a_time():
    t, y, freqs = noise(3001), noise(3001, seed=1), noise(200, seed=2)
    assert_close(signal.lombscargle(t, y, freqs), scipy.signal.lombscargle(t, y, freqs), ROUNDING)
    gradient = jax.grad(lambda *args: signal.lombscargle(*args).sum(), (0, 1, 2))
    assert memory_of(gradient, *[noise(20_000)] * 3).temp_size_in_bytes < 2**26


@pytest.mark.parametrize(("count", "floating_mean"), [(9, True), (1001, False)])
def test_a_sinusoid_that_the_samples_cannot_see_is_left_out(count, floating_mean):
    """At zero, Nyquist and the sampling rate, the sine is zero at every sample."""
    t, freqs = np.arange(N), np.linspace(0, 2 * np.pi, count)
    y = 5 + 3 * (-1.0) ** t
    fit = signal.lombscargle(t, y, freqs, normalize="amplitude", floating_mean=floating_mean)
    mean = 0 if floating_mean else 5
    assert_close(fit[:: count // 2], np.array([mean, 3, mean]))


def test_a_constant_has_no_power_and_a_finite_gradient():
    def total(t, y):
        return signal.lombscargle(t, y, [0.0, 1.0], normalize=True, floating_mean=True).sum()

    value, gradients = jax.jit(jax.value_and_grad(total, (0, 1)))(noise(7), np.full(7, 0.1))
    assert value == 0
    assert not np.any(gradients)


@both_methods
def test_samples_of_no_weight_are_ignored_and_a_nan_is_not(freqs):
    t, y, weights = samples()
    options = {"normalize": True, "floating_mean": True}
    expected = scipy.signal.lombscargle(t[9:], y[9:], freqs, weights=weights[9:], **options)
    t[:9], y[:9], weights[:9] = -1e9, 1e30, 0
    assert_close(signal.lombscargle(t, y, freqs, weights=weights, **options), expected, ROUNDING)
    t[20] = np.nan
    assert np.isnan(signal.lombscargle(t, y, freqs, weights=weights, **options)).all()


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"y": [1, 2]}, ValueError, "y has 2 values, but x has 3"),
        ({"y": np.ones((2, 3))}, ValueError, "jax.vmap"),
        ({"y": [1j, 2, 3]}, TypeError, "Pass real values"),
        ({"freqs": []}, ValueError, "freqs has shape"),
        ({"freqs": 1.0}, ValueError, "one axis"),
        ({"weights": [1, -1, 1]}, ValueError, "range from -1 to 1"),
        ({"weights": [0, 0, 0]}, ValueError, "not all zero"),
        ({"normalize": "psd"}, ValueError, "normalize is 'psd'"),
    ],
)
def test_errors(changes, error, message):
    with pytest.raises(error, match=f"lombscargle: .*{message}"):
        signal.lombscargle(**{"x": [0, 1, 3], "y": [1, 2, 3], "freqs": [1, 2]} | changes)

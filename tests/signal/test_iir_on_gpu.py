"""The recursive filters' GPU programs and their gradients, run on the CPU."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal

from jfft import signal
from tests import references
from tests.helpers import assert_close, inner, noise
from tests.signal.test_recurrence_accuracy import SECTIONS, assert_meets_the_bar, sweeping

pytestmark = pytest.mark.usefixtures("as_gpu")

SOS = np.float32(scipy.signal.ellip(4, 1, 40, 0.2, output="sos"))


def exact_gradients(sos, x, cotangent):
    """Return the gradients in sos and in x. Each coefficient's derivative is another filter."""
    sos, x, cotangent = (np.asarray(array, float) for array in (sos, x, cotangent))
    gradient = np.zeros_like(sos)
    for k in range(len(sos)):
        without_zeros = sos.copy()
        without_zeros[k, :3] = 1, 0, 0
        by_b = scipy.signal.sosfilt(without_zeros, x)
        by_a = -scipy.signal.sosfilt(np.vstack([sos, without_zeros[k]]), x)
        for column, response in enumerate([by_b] * 3 + [by_a] * 3):
            lag = column % 3
            gradient[k, column] = np.sum(cotangent[..., lag:] * response[..., : x.shape[-1] - lag])
    return gradient, scipy.signal.sosfilt(sos, cotangent[..., ::-1])[..., ::-1]


@jax.jit
def value_and_gradients(sos, x, cotangent):
    y, pullback = jax.vjp(signal.sosfilt, sos, x)
    return y, *pullback(cotangent)


@pytest.mark.slow
@pytest.mark.optimised
@pytest.mark.parametrize(
    "names",
    [
        ("20 Hz high-pass", "50 Hz notch", "double pole", "oscillator", "double integrator"),
        ("48 Hz high-pass of order 5", "wide band-stop"),
        ("eleven sections",),
    ],
    ids=["one section", "three", "eleven"],
)
def test_ill_conditioned_sections_have_accurate_gradients(names):
    cotangent = noise((2, 20_000), seed=1)
    for sos in (np.float32(SECTIONS[name]) for name in names):
        for x in (noise(cotangent.shape), noise(cotangent.shape) + 100):
            y, *gradients = value_and_gradients(sos, x, cotangent)
            assert_close(y, scipy.signal.sosfilt(sos.astype(float), x), 1e-5)
            assert_close(gradients, exact_gradients(sos, x, cotangent), 3e-5)


def test_each_example_gets_its_own_gradient_of_a_shared_filter():
    x, cotangents = noise((3, 2, 200)), noise((3, 2, 200), seed=1)
    expected = [exact_gradients(SOS, *pair)[0] for pair in zip(x, cotangents, strict=True)]
    gradients = jax.vmap(value_and_gradients, (None, 0, 0))(SOS, x, cotangents)[1]
    assert_close(gradients, np.stack(expected), 1e-5)


@pytest.mark.slow
def test_mapped_tangents_of_a_shared_filter_transpose_one_by_one():
    x, cotangents = noise(70), noise((3, 70), seed=1)
    _, linear = jax.linearize(lambda sos: signal.sosfilt(sos, x), SOS)
    transposed = jax.linear_transpose(jax.vmap(linear), jnp.zeros((3, *SOS.shape)))
    expected = np.stack([exact_gradients(SOS, x, cotangent)[0] for cotangent in cotangents])
    assert_close(transposed(cotangents), expected, 1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sos", "offset"),
    [
        ([[1, 0, 0, 1, -0.999999, 0], *scipy.signal.butter(2, 0.1, "high", output="sos")], 3),
        ([[1, -1, 0, 1, -0.999999, 0]], 100),
    ],
    ids=["leaky integrator", "slow offset blocker"],
)
def test_a_steady_state_that_is_never_reached_does_not_cancel(sos, offset):
    sos, x, cotangent = np.float32(sos), noise((2, 200)) + offset, noise((2, 200), seed=1)
    y, *gradients = value_and_gradients(sos, x, cotangent)
    assert_close(y, scipy.signal.sosfilt(sos.astype(float), x), 1e-5)
    assert_close(gradients, exact_gradients(sos, x, cotangent), 1e-5)


def test_a_response_that_overflows_after_the_signal_spoils_no_gradient():
    sos, x = np.float32([[1, 0, 0, 1, -5, 0]]), np.ones(10, np.float32)
    assert_close(value_and_gradients(sos, x, x)[1:], exact_gradients(sos, x, x), 1e-6)


def test_a_nan_spoils_only_the_gradients_that_depend_on_it():
    x, cotangent = noise((2, 200)), noise((2, 200), seed=1)
    expected = exact_gradients(SOS, x, cotangent)[1]
    spoilt_x, spoilt_cotangent = x.copy(), cotangent.copy()
    spoilt_x[0, 100] = spoilt_cotangent[0, 100] = np.nan

    _, in_sos, in_x = value_and_gradients(SOS, spoilt_x, cotangent)
    assert np.isnan(in_sos).all()
    assert_close(in_x, expected, 1e-5)

    _, in_sos, in_x = map(np.asarray, value_and_gradients(SOS, x, spoilt_cotangent))
    assert np.isnan(in_sos).all()
    assert np.isnan(in_x[0, :101]).all()
    assert_close([in_x[0, 101:], in_x[1]], [expected[0, 101:], expected[1]], 1e-5)


def test_gradients_pass_through_a_state():
    def in_two_parts(sos, x):
        first, state = signal.sosfilt(sos, x[:, :150], zi=jnp.zeros((2, 2, 2)))
        return jnp.hstack([first, signal.sosfilt(sos, x[:, 150:], zi=state)[0]])

    x, cotangent = noise((2, 300)) + 3, noise((2, 300), seed=1)
    gradients = jax.jit(lambda *args: jax.vjp(in_two_parts, *args)[1](cotangent))(SOS, x)
    assert_close(gradients, exact_gradients(SOS, x, cotangent), 1e-5)


@pytest.mark.parametrize("length", [1, 64, 65, 4096, 4097, 64**3 + 1])
def test_a_concrete_filter_at_each_number_of_levels(length):
    sos, x = scipy.signal.butter(8, 0.002, "high", output="sos"), noise(length) + 5
    assert_close(signal.sosfilt(sos, x), scipy.signal.sosfilt(sos, x), 1e-5)


@pytest.mark.optimised
@pytest.mark.parametrize(("order", "cutoff"), [(2, 0.002), (8, 0.2)])
def test_allpole_in_unrolled_chunks(order, cutoff):
    x = noise(5000)
    a = np.float32(sweeping(order, cutoff, len(x)))
    assert_meets_the_bar(signal.allpole, references.allpole, a, x)


@pytest.mark.optimised
def test_chunks_are_accurate_at_an_order_where_a_cpu_takes_none():
    a, x = np.float32(np.poly(0.9 * np.cos(np.arange(26)))), noise(5000)
    assert_meets_the_bar(signal.lfilter, scipy.signal.lfilter, np.ones(1, np.float32), a, x)


def test_chunks_take_complex_doubles_in_both_directions(x64):
    a, x = np.tanh(noise((2, 300, 3))) * np.exp(0.3j) / 4, noise((2, 300), complex)
    y, pullback = jax.vjp(lambda x: signal.allpole(a, x), x)
    assert_close(y, references.allpole(a, x), 1e-14)
    cotangent = noise(x.shape, complex, seed=1)
    assert inner(pullback(cotangent), x) == pytest.approx(inner(cotangent, y), rel=1e-12)

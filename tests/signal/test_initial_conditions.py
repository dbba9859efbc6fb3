"""`lfiltic`, against SciPy and against a filter that never stopped. x64 is off by default."""

import jax
import numpy as np
import pytest
import scipy.signal

from jfft import signal
from tests.helpers import assert_close, noise, widened

ERROR = 3e-7


@pytest.mark.parametrize(
    ("taps", "poles", "outputs", "inputs"),
    [(3, 5, 9, 9), (5, 3, 1, 2), (4, 1, 0, 3), (1, 3, 2, None), (1, 1, 1, 1)],
)
def test_matches_scipy_with_too_many_or_too_few_samples(taps, poles, outputs, inputs):
    for seed in range(5):
        b, a = noise(taps, float, seed), 3 * np.poly(np.tanh(noise(poles, float, seed)) / 2)[:-1]
        y, x = noise(outputs, complex, seed), inputs and noise(inputs, float, seed)
        state = signal.lfiltic(b, a, y, x)
        assert state.dtype == np.complex64
        assert_close(state, scipy.signal.lfiltic(b, a, y, x), ERROR)


def test_a_filter_that_float32_cannot_restart_gets_a_double_state():
    b, a = scipy.signal.butter(4, 0.5, "high", fs=250)
    x = noise(400) + 100
    y = scipy.signal.lfilter(b, a, widened(x))
    zi = signal.lfiltic(b, a, y[199::-1], x[199::-1])
    assert (type(zi), zi.dtype) == (np.ndarray, np.float64)
    assert_close(signal.lfilter(b, a, x[200:], zi=zi)[0], y[200:], 1e-5)


def test_traced_samples_on_an_offset_meet_unrounded_coefficients():
    b, a = scipy.signal.butter(2, 0.01, "high")
    y, x = noise(2), noise(2, seed=1) + 1000
    state = jax.jit(lambda y, x: signal.lfiltic(b, a, y, x))(y, x)
    assert state.dtype == np.float32
    assert_close(state, scipy.signal.lfiltic(b, a, y, x), ERROR)


def test_batch_axes_broadcast():
    b, a, y, x = [[[1, 2]], [[3, 4]]], [[2, 1, 0], [4, 0, 1], [1, 0, 0]], [True, True], [[5]]
    expected = np.vectorize(scipy.signal.lfiltic, signature="(m),(n),(i),(j)->(k)")(b, a, y, x)
    assert_close(signal.lfiltic(b, a, y, x), expected, ERROR)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (([1], [], [0]), r"a has shape \(0,\)"),
        (([1], [0, 1], [0]), r"a\[0\] is 0"),
        (([1], [1], np.ones((2, 1)), np.ones((3, 1))), r"y has \(2,\) and x has \(3,\)"),
    ],
)
def test_bad_arguments_are_named(args, message):
    with pytest.raises(ValueError, match=rf"jfft\.signal\.lfiltic: .*{message}"):
        signal.lfiltic(*args)

"""`deconvolve`, against SciPy and against convolution. x64 is off by default."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal

from jfft import signal
from tests.helpers import assert_close, noise, widened

ERROR = 3e-7


@pytest.mark.parametrize(("length", "taps"), [(1, 1), (2, 3), (4, 4), (9, 7), (200, 3), (400, 100)])
def test_matches_scipy(length, taps):
    for seed, scale in enumerate([1, 1e-20, 1e20]):
        x = scale * (noise(length, float, seed) + 5)
        divisor = np.r_[-3, noise(taps - 1, float, seed) / taps]
        result = signal.deconvolve(x, divisor)
        assert [y.dtype for y in result] == [np.float32] * 2
        for actual, expected in zip(result, scipy.signal.deconvolve(x, divisor), strict=True):
            np.testing.assert_allclose(actual, expected, ERROR, 1e-13 * scale)
            assert actual.shape == np.shape(expected)


def test_batch_axes_broadcast_and_may_be_complex():
    x, divisors = noise((2, 1, 6), np.complex64), np.array([[2, 1], [1, -1], [4, 3]])
    rowwise = np.vectorize(scipy.signal.deconvolve, signature="(n),(m)->(k),(n)")
    assert_close(jax.jit(signal.deconvolve)(x, divisors), rowwise(widened(x), divisors), 1e-6)


def test_a_nan_does_not_reach_earlier_samples():
    quotient, remainder = signal.deconvolve([2, 3, np.nan, 1], [2, 1])
    np.testing.assert_array_equal(quotient, [1, 1, np.nan])
    np.testing.assert_array_equal(remainder, [0, 0, 0, np.nan])


def test_the_signal_sets_the_dtype(x64):
    results = signal.deconvolve(jnp.ones(3, np.float16), [2, 1])
    assert [y.dtype for y in results] == [np.float16] * 2
    assert [y.tolist() for y in results] == [[0.5, 0.25], [0, 0, 0.75]]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (([], [1]), r"signal has shape \(0,\)"),
        (([1], []), r"divisor has shape \(0,\)"),
        (([1, 2], [0, 1]), r"divisor\[0\] is 0"),
        ((np.ones((2, 4)), np.ones((3, 2))), r"signal has \(2,\) and divisor has \(3,\)"),
    ],
)
def test_bad_arguments_are_named(args, message):
    with pytest.raises(ValueError, match=rf"jfft\.signal\.deconvolve: .*{message}"):
        signal.deconvolve(*args)


def test_doubles_keep_their_digits_where_rounding_would_grow(path):
    original, divisor = noise(24, float), np.poly([2.1, 0.3, -0.4])
    quotient, _ = signal.deconvolve(np.convolve(original, divisor), divisor)
    assert_close(quotient, original, ERROR)

"""Savitzky-Golay and Wiener filters, against SciPy in double precision."""

import jax
import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from jfft import signal
from tests.helpers import assert_close, memory_of, noise, widened


@given(
    st.data(),
    st.integers(1, 14),
    st.sampled_from(["interp", "mirror", "constant", "nearest", "wrap"]),
    st.integers(0, 1),
)
def test_savgol_filter_matches_scipy(data, length, mode, axis):
    order = data.draw(st.integers(0, min(length - 1, 4)))
    samples = data.draw(st.integers(length if mode == "interp" else 1, 30))
    x = np.moveaxis(noise((samples, 3)), 0, axis)
    options = {"deriv": data.draw(st.integers(0, order + 1)), "delta": 0.7, "cval": 2.0}
    arguments = {"window_length": length, "polyorder": order, "axis": axis, "mode": mode, **options}
    expected = scipy.signal.savgol_filter(widened(x), **arguments)
    np.testing.assert_allclose(signal.savgol_filter(x, **arguments), expected, 1e-5, 2e-5)


@given(st.data(), st.integers(1, 25), st.sampled_from(["conv", "dot"]))
def test_savgol_coeffs_match_scipy(data, length, use):
    order = data.draw(st.integers(0, min(length - 1, 4)))
    pos = data.draw(st.none() | st.integers(0, length - 1))
    arguments = length, order, data.draw(st.integers(0, order + 1)), 0.3, pos, use
    assert_close(signal.savgol_coeffs(*arguments), scipy.signal.savgol_coeffs(*arguments))


@pytest.mark.parametrize(("length", "order"), [(21, 20), (1001, 8), (10_001, 5)])
def test_a_long_or_high_fit_keeps_the_polynomials_of_its_degree(length, order, x64):
    x = np.polynomial.Chebyshev(noise(order + 1, float))(np.linspace(-1, 1, length + 10))
    assert_close(signal.savgol_filter(x, length, order), x, 1e-10)


@pytest.mark.optimised
@pytest.mark.parametrize("mode", ["interp", "mirror"])
@pytest.mark.parametrize(("dtype", "offset"), [(np.float32, 101_325), (np.float64, 1.7e9)])
def test_an_offset_does_not_reach_a_derivative(dtype, offset, mode):
    x = (offset + 10 * np.sin(np.arange(300) / 10)).astype(dtype)
    expected = scipy.signal.savgol_filter(x.astype(float) - offset, 11, 3, 2, 0.01, mode=mode)
    assert_close(signal.savgol_filter(x, 11, 3, 2, 0.01, mode=mode), expected, 5e-5)


@pytest.mark.optimised
def test_a_power_of_delta_may_overflow_if_the_result_does_not():
    x = 1e-9 * noise(50)
    expected = scipy.signal.savgol_filter(widened(x), 11, 5, 3, 1e-13)
    assert_close(signal.savgol_filter(x, 11, 5, 3, 1e-13), expected, 1e-5)


def test_savgol_filter_takes_complex_signals():
    x = noise(30, np.complex64)
    real, imag = (scipy.signal.savgol_filter(widened(part), 7, 2) for part in (x.real, x.imag))
    assert_close(signal.savgol_filter(x, 7, 2), real + 1j * imag)


@given(st.data(), st.lists(st.integers(2, 9), min_size=1, max_size=3), st.sampled_from([None, 0.6]))
def test_wiener_matches_scipy(data, shape, power):
    sizes = [data.draw(st.integers(2, 5)) for _ in shape]
    x = noise(shape)
    assert_close(
        signal.wiener(x, sizes, power), scipy.signal.wiener(widened(x), sizes, power), 3e-6
    )


@pytest.mark.parametrize("scale", [1, 1e-25, 1e25])
def test_wiener_finds_the_variance_at_any_scale_and_offset(scale):
    x = (noise(300) + np.float32(3000)) * np.float32(scale)
    assert_close(signal.wiener(x, 21), scipy.signal.wiener(widened(x), 21))


def test_wiener_finds_the_variance_beside_a_large_offset():
    x = noise(300) + np.float32(3000)
    expected = scipy.signal.wiener(widened(x), 21, 0.5)
    assert_close(widened(signal.wiener(x, 21, 0.5)) - 3000, expected - 3000, 1e-3)


def test_wiener_leaves_silence_silent_with_a_finite_gradient():
    y, pullback = jax.vjp(signal.wiener, np.zeros(8, np.float32))
    assert not y.any()
    assert np.isfinite(pullback(y + 1)).all()


def test_the_memory_of_wiener_does_not_grow_with_the_window():
    x = noise(50_000)
    gradient = jax.grad(lambda x: (signal.wiener(x, 101) ** 2).sum())
    assert memory_of(gradient, x).temp_size_in_bytes <= 24 * x.nbytes


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: signal.savgol_filter(x, 11, 2), "needs a whole window"),
        (lambda x: signal.savgol_filter(x, 5, 5), "polyorder is 5"),
        (lambda x: signal.savgol_filter(x, 5, 2, -1), "deriv is -1"),
        (lambda x: signal.savgol_filter(x, 5, 2, 1, 0), "delta is 0"),
        (lambda x: signal.savgol_filter(x, 5, 2, mode="reflect"), "mode is 'reflect'"),
        (lambda x: signal.savgol_coeffs(5, 2, pos=5), "pos is 5"),
        (lambda x: signal.wiener(x, (3, 3)), "2 entries, but 1 axes"),
        (lambda x: signal.wiener(x, 3, [[1], [2]]), "noise has shape"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(noise(9))

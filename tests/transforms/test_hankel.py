"""The fast Hankel transform, against SciPy."""

import warnings

import jax
import numpy as np
import pytest
import scipy.fft
import scipy.special
from hypothesis import given
from hypothesis import strategies as st
from jax.test_util import check_grads

import jfft
from jfft._transforms.log_gamma import log_gamma
from tests.helpers import assert_close, noise


def eighths(least, most):
    return st.integers(8 * least, 8 * most).map(lambda k: k / 8)


spacings = st.sampled_from([0.02, 0.1, 0.7, -0.1])


@given(
    st.sampled_from(["fht", "ifht"]),
    st.sampled_from([1, 2, 31, 64]),
    spacings,
    eighths(-6, 30),
    eighths(-1, 1),
    eighths(-1, 1),
)
def test_matches_scipy(name, n, dln, mu, offset, bias):
    a = noise((2, n), float)
    with warnings.catch_warnings(action="ignore"), jax.enable_x64(True):
        result = getattr(jfft, name)(a, dln, mu, offset, bias)
        assert_close(result, getattr(scipy.fft, name)(a, dln, mu, offset, bias), 1e-12)


@given(spacings, eighths(-6, 30), eighths(-1, 1), eighths(-1, 1))
def test_the_offset_matches_scipy(dln, mu, initial, bias):
    expected = scipy.fft.fhtoffset(dln, mu, initial, bias)
    assert jfft.fhtoffset(dln, mu, initial, bias) == pytest.approx(expected, abs=1e-12)


def test_single_precision_keeps_its_accuracy_on_a_fine_grid():
    a = noise(4096)
    assert_close(jfft.fht(a, 0.003, 0.5), scipy.fft.fht(a.astype(float), 0.003, 0.5))


@pytest.mark.parametrize(("mu", "bias"), [(-1, 0), (-3, 0), (-4, 1), (-4, -1), (0, 1)])
def test_poles_that_cancel_or_vanish(mu, bias, x64):
    a = noise(16, float)
    expected = scipy.fft.fht(a, 0.3, mu, bias=bias)
    assert_close(jfft.fht(a, 0.3, mu, bias=bias), expected, 1e-13)
    assert_close(jax.jit(jfft.fht)(a, 0.3, mu, bias=bias), expected, 1e-13)


@pytest.mark.parametrize(("name", "bias"), [("fht", -1), ("ifht", 1)])
def test_a_singular_transform_warns(name, bias):
    a = noise(16)
    with pytest.warns(UserWarning, match=f"jfft.{name}: the transform is singular"):
        result = getattr(jfft, name)(a, 0.1, 0, bias=bias)
    with warnings.catch_warnings(action="ignore"):
        assert_close(result, getattr(scipy.fft, name)(a.astype(float), 0.1, 0, bias=bias))


def test_every_parameter_is_differentiable(x64):
    def function(a, dln, mu, initial, bias):
        return jfft.fht(a, dln, mu, initial + jfft.fhtoffset(dln, mu, initial, bias), bias)

    args = noise(6, float), 0.4, -0.1, 0.1, 0.3  # Gamma has one argument on each side of a half.
    assert_close(jax.jit(function)(*args), function(*args), 1e-13)
    check_grads(jax.jit(function), args, 1, eps=1e-6, atol=1e-6, rtol=1e-6)


@pytest.mark.parametrize(("name", "bias"), [("fht", 1.0), ("ifht", -1.0)])
def test_a_constant_term_that_vanishes_still_has_a_slope(name, bias, x64):
    a, h = noise(8, float), 1e-6
    _, slope = jax.jvp(lambda mu: getattr(jfft, name)(a, 0.1, mu, 0, bias), (0.0,), (1.0,))
    above, below = (getattr(scipy.fft, name)(a, 0.1, mu, 0, bias) for mu in (h, -h))
    assert_close(slope, (above - below) / (2 * h), 1e-7)


def test_a_traced_float32_parameter_does_not_lower_the_precision(x64):
    a = noise(64, float)
    result = jax.jit(lambda mu: jfft.fht(a, 0.01, mu))(np.float32(0.5))
    assert_close(result, scipy.fft.fht(a, 0.01, 0.5), 1e-12)


def test_log_gamma_on_the_whole_plane():
    x, y = np.meshgrid([-40.3, -2.5, -1e-3, 0.49, 0.5, 7, 90], [-300, -1, 0, 1e-3, 20])
    assert abs(np.expm1(log_gamma(np, x, y) - scipy.special.loggamma(x + 1j * y))).max() < 1e-12


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: jfft.fht(np.ones(4), 0, 1), ValueError, "dln is 0"),
        (lambda: jfft.fhtoffset(0.1, np.nan), ValueError, "mu is nan"),
        (lambda: jfft.fht(np.ones(4), 0.1, [1, 2]), TypeError, "Pass one real number"),
        (lambda: jfft.ifht(np.ones(4) * 1j, 0.1, 1), TypeError, "A has dtype complex64"),
        (lambda: jfft.fht(np.ones(0), 0.1, 1), ValueError, "length 0"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental.jet import jet

import jfft
from tests.helpers import assert_close, noise

pytestmark = pytest.mark.optimised


def on_parts(function):
    return lambda parts: function(jax.lax.complex(parts[0], parts[1]))


@pytest.mark.parametrize("x", [np.ones(4, np.float32), np.zeros(4, np.float32)])
def test_power_has_an_exact_hessian_at_zero_bins(x):
    hessian = jax.hessian(lambda x: jfft.magnitude(jfft.fft(x), 2).sum())(x)
    np.testing.assert_allclose(hessian, 8 * np.eye(4), atol=1e-6)


def test_fourth_power_is_exact_to_fourth_order_at_zero():
    derivative = lambda x: jfft.magnitude(x, 4.0)  # noqa: E731
    for _ in range(4):
        derivative = jax.grad(derivative)
    assert derivative(0.0) == 24


@pytest.mark.parametrize(
    "function",
    [jfft.magnitude, jfft.phase, lambda z: jfft.magnitude(z, 0.3), lambda z: jfft.magnitude(z, 3)],
)
def test_value_and_derivatives_are_zero_at_zero(function):
    origin = jnp.zeros(2)
    for transform in (lambda f: f, jax.jacfwd, jax.jacrev, jax.hessian):
        np.testing.assert_array_equal(transform(on_parts(function))(origin), 0)
    assert jax.grad(function)(0.0) == 0


@pytest.mark.parametrize("size", [1e-37, 1e-30, 1e-20, 1.0, 1e20, 1e37])
@pytest.mark.parametrize("mode", [jax.jacfwd, jax.jacrev])
def test_gradients_are_right_where_squares_would_underflow_or_overflow(size, mode):
    parts = jnp.array([size, size])
    radius, direction = np.sqrt(2) * size, np.array([1, 1]) / np.sqrt(2)
    for function, expected in [
        (jfft.magnitude, direction),
        (lambda z: jfft.magnitude(z, 0.3), 0.3 * radius**-0.7 * direction),
        (jfft.phase, np.array([-1, 1]) * direction / radius),
    ]:
        np.testing.assert_allclose(mode(on_parts(function))(parts), expected, rtol=1e-5)


def test_gradients_are_finite_at_subnormal_values():
    for function in (jfft.magnitude, jfft.phase, lambda z: jfft.magnitude(z, 0.3)):
        assert np.isfinite(jax.grad(function)(np.complex64(1e-42 + 1e-43j)))


def test_magnitude_has_a_finite_hessian_near_zero():
    hessian = jax.hessian(on_parts(jfft.magnitude))(jnp.array([1e-25, 0.0]))
    np.testing.assert_allclose(hessian, [[0, 0], [0, 1e25]], rtol=1e-6)


def test_gradient_for_the_exponent_is_zero_at_zero():
    gradient = jax.grad(lambda e: jfft.magnitude(jnp.array([0.0, 2.0]), e).sum())(0.5)
    assert gradient == pytest.approx(np.sqrt(2) * np.log(2))


@pytest.mark.parametrize("exponent", [-2, -0.5, 0, 0.3, 1, 2, 3, 6, np.float32(2), np.int8(1)])
def test_special_values_match_numpy(exponent):
    z = np.array([0, -2, 3 + 4j, np.inf, np.nan], np.complex64)
    with np.errstate(divide="ignore"):
        np.testing.assert_allclose(jfft.magnitude(z, exponent), abs(z) ** exponent, rtol=2e-6)


def test_real_input():
    x = np.array([-2, 0, 3], np.int32)
    np.testing.assert_array_equal(jfft.magnitude(x), [2, 0, 3])
    np.testing.assert_allclose(jfft.phase(x), [np.pi, 0, 0], rtol=1e-7)
    assert jax.grad(jfft.magnitude)(-2.0) == -1


def test_a_double_exponent_leaves_the_signal_single(x64):
    assert jfft.magnitude(np.ones(2, np.complex64), np.float64(0.3)).dtype == np.float32


def test_bad_exponents_are_named():
    with pytest.raises(TypeError, match="Pass a real exponent"):
        jfft.magnitude(np.ones(3), 1j)
    with pytest.raises(ValueError, match=r"z has shape \(3,\) and exponent has shape \(2,\)"):
        jfft.magnitude(np.ones(3), np.ones(2))


def test_eps_drops_the_gradient_of_small_values_and_keeps_every_angle():
    y = jnp.array([1e-30, 1e-3])
    angles, pullback = jax.vjp(lambda x: jfft.phase(jax.lax.complex(x, y), eps=1e-12), 0 * y)
    np.testing.assert_allclose(angles, np.pi / 2, rtol=1e-6)
    np.testing.assert_allclose(pullback(jnp.ones(2))[0], [0, -1e3], rtol=1e-6)
    with pytest.raises(ValueError, match="phase: eps is -1"):
        jfft.phase(y, eps=-1)


def test_taylor_series_of_magnitudes_agree_with_nested_derivatives():
    def levels(x):
        options = {"nperseg": 16, "mode": "magnitude", "return_onesided": False, "detrend": False}
        return jfft.signal.spectrogram(x, **options)[2]

    x, direction = jnp.asarray(noise((2, 64)))
    x = x.at[:16].set(0)
    _, series = jet(levels, (x,), ((direction, 0 * direction),))
    expected = jax.jvp(lambda x: jax.jvp(levels, (x,), (direction,))[1], (x,), (direction,))
    assert_close(tuple(series), expected, 1e-5)

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal
from jax.test_util import check_grads

from jfft import signal


@pytest.mark.parametrize("fftbins", [True, False])
@pytest.mark.parametrize(
    "window",
    ["hann", "flattop", "hamming_symmetric", 4.0, ("dpss", 2), ("general_cosine", [0.6, 0.4])],
)
def test_takes_scipys_windows(window, fftbins):
    expected = scipy.signal.get_window(window, 9, fftbins)
    np.testing.assert_allclose(signal.get_window(window, 9, fftbins), expected, atol=1e-7)


PARAMETERS = {"kaiser": [0, -3, 8.6, 300], "gaussian": [0.4, 7], "tukey": [-1, 0, 0.3, 0.5, 1, 2]}


@pytest.mark.parametrize("name", PARAMETERS)
@pytest.mark.parametrize(("n", "fftbins"), [(1, True), (2, False), (16, True), (21, False)])
def test_a_traced_parameter_gives_the_same_window_and_a_finite_gradient(name, n, fftbins):
    def window(parameter):
        return signal.get_window((name, parameter), n, fftbins)

    parameters = jnp.array(PARAMETERS[name], float)
    expected = [scipy.signal.get_window((name, p), n, fftbins) for p in PARAMETERS[name]]
    np.testing.assert_allclose(jax.vmap(window)(parameters), expected, atol=2e-5)
    assert jnp.isfinite(jax.vmap(jax.jacrev(window))(parameters)).all()


@pytest.mark.parametrize(("name", "value"), [("kaiser", 5.0), ("gaussian", 3.0), ("tukey", 0.43)])
def test_the_parameter_is_differentiable_through_a_transform(name, value, x64):
    x = jnp.sin(jnp.arange(80.0))
    power = jax.jit(lambda p: signal.welch(x, window=(name, p), nperseg=16)[1])
    check_grads(power, (value,), 2, eps=1e-6, atol=1e-6, rtol=1e-6)


def test_a_kaiser_window_is_flat_in_beta_at_zero():
    np.testing.assert_array_equal(jax.jacrev(lambda beta: signal.get_window(beta, 5))(0.0), 0)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: signal.get_window("han n", 4), ValueError, "window is .*han n"),
        (lambda: signal.get_window("kaiser", 4), ValueError, "SciPy refuses"),
        (lambda: signal.get_window("hann", 0), ValueError, "Nx is 0"),
        (lambda: signal.get_window(None, 4), TypeError, "window is None"),
        (lambda: signal.get_window(("tukey", jnp.ones(2)), 4), ValueError, "Pass a scalar"),
        (lambda: jax.jit(lambda p: signal.get_window(("dpss", p), 9))(2.0), TypeError, "is traced"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=f"jfft.signal.get_window: .*{message}"):
        call()

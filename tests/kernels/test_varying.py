"""Every route through the kernels of the time-varying filters, and the loops that replace them."""

import jax
import numpy as np
import pytest

from jfft import signal
from tests import references
from tests.helpers import assert_close, inner, lowered, noise

pytestmark = pytest.mark.usefixtures("path", "x64")

ERROR = {np.float32: 1e-6, np.float64: 1e-11}


def poles(shape, order, radius):
    """Return denominators that forget their state at about that rate, and a state's shape."""
    a = np.tanh(noise((*shape, order), float)) * (1 - radius) / order
    a[..., -1] -= radius
    return a, lambda rows: (rows, order)


def sections(shape, count, radius):
    sos = noise((*shape, count, 6), float) * [0.2, 0.2, 0.2, 0, 1e-3, 0] + [
        1,
        0,
        0,
        1,
        -0.5,
        radius,
    ]
    return sos * (2 + np.tanh(noise((*shape, count, 1), float))), lambda rows: (count, rows, 2)


@pytest.mark.parametrize(
    ("name", "batch", "shape", "size", "radius", "precision"),
    [
        ("allpole", 11, (11, 131), 26, 0.5, np.float32),
        ("allpole", 2, (2, 3), 5, 0.5, np.float64),  # The state outlasts the signal.
        ("allpole", 1, (3, 70), 1, 0.5, np.float32),
        ("allpole", 1, (1, 8203), 3, 0.5, np.float32),  # It forgets within a leg,
        ("allpole", 1, (1, 8203), 3, 0.9999, np.float64),  # and this one does not.
        ("sosfilt_varying", 11, (11, 131), 3, 0.5, np.float64),
        ("sosfilt_varying", 1, (3, 70), 2, 0.5, np.float32),
        ("sosfilt_varying", 1, (1, 8203), 1, 0.9, np.float32),
        ("sosfilt_varying", 2, (2, 4099), 1, 0.9999, np.float32),
    ],
)
def test_values_and_gradients_match_a_loop(name, batch, shape, size, radius, precision, path):
    function, reference = getattr(signal, name), getattr(references, name)
    values, state = (poles if name == "allpole" else sections)((batch, shape[1]), size, radius)
    args = values.astype(precision), noise(shape, precision), noise(state(shape[0]), precision)
    wide = [x.astype(complex) for x in args]
    cotangents = tuple(noise(x.shape, precision, seed=1) for x in args[1:])

    def everything(values, *others):
        fixed = jax.vjp(lambda *others: function(values, *others), *others)
        return fixed[0], fixed[1](cotangents), jax.vjp(function, values, *others)[1](cotangents)

    calls = lowered(everything, *args, platform="cpu").count("_pullback_v1")
    assert calls == (2 if path == "kernels" else 0)
    results, with_fixed_coefficients, gradients = jax.jit(everything)(*args)
    assert_close(with_fixed_coefficients, gradients[1:], ERROR[precision])
    for i, gradient in enumerate(gradients):
        # A complex step has no cancellation, and leaves the values in the real parts.
        direction = noise(args[i].shape, float, seed=2)
        moved = reference(*(x + 1e-30j * direction if k == i else x for k, x in enumerate(wide)))
        slopes = [y.imag / 1e-30 for y in moved]
        bound = 4 * ERROR[precision] * np.linalg.norm(gradient)
        assert abs(np.vdot(direction, gradient) - inner(cotangents, slopes)) <= bound
    assert_close(results, [y.real for y in moved], ERROR[precision])


@pytest.mark.parametrize(("name", "make"), [("allpole", poles), ("sosfilt_varying", sections)])
def test_a_nan_reaches_every_later_leg_and_its_gradient_every_earlier_one(name, make):
    values, times = np.float32(make((9000,), 2, 0.3)[0]), np.arange(9000)
    x = np.where(times == 3100, np.float32(np.nan), noise(9000))
    y, pullback = jax.vjp(lambda x: getattr(signal, name)(values, x), x)
    np.testing.assert_array_equal(np.isnan(y), times >= 3100)
    np.testing.assert_array_equal(np.isnan(pullback(x)[0]), times <= 3100)


def test_a_state_that_has_faded_is_kept_for_a_filter_that_grows_again():
    a = np.where(np.arange(8192) < 4096, -0.96875, -1 / 0.96875)[:, None].astype(np.float32)
    x = np.eye(1, 8192, dtype=np.float32)[0]
    assert_close(signal.allpole(a, x), references.allpole(np.float64(a), x), 1e-6)


@pytest.mark.parametrize(("name", "make"), [("allpole", poles), ("sosfilt_varying", sections)])
def test_an_empty_signal_keeps_the_state_and_its_cotangent(name, make):
    values, state = make((3, 0), 2, 0.3)
    zi = noise(state(3), float)
    results, pullback = jax.vjp(getattr(signal, name), values, np.zeros((3, 0)), zi)
    np.testing.assert_array_equal(results[1], zi)
    np.testing.assert_array_equal(pullback(results)[2], zi)

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

import jfft
from tests.helpers import assert_close, cpu_mesh


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
@pytest.mark.parametrize("n", [1, 2, 5, 8, 1001])
def test_matches_numpy(name, n):
    for d in (1, 0.25, -3.0, 1 / 48000):
        assert_close(getattr(jfft, name)(n, d), getattr(np.fft, name)(n, d), 2e-7)


@pytest.mark.parametrize("dtype", [jnp.bfloat16, jnp.float32, jnp.float64, jnp.complex64])
def test_dtype_is_honoured(dtype, x64):
    result = jfft.fftfreq(1024, dtype=dtype)
    np.testing.assert_array_equal(
        np.asarray(result), np.fft.fftfreq(1024).astype(dtype), strict=True
    )


def test_goes_to_a_device():
    device = jax.devices("cpu")[2]
    assert jfft.rfftfreq(8, device=device).devices() == {device}


@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto])
def test_takes_a_sharding(axis_type):
    sharding = NamedSharding(cpu_mesh(axis_type, bins=4), P("bins"))
    result = jfft.fftfreq(8, device=sharding)
    assert result.sharding == sharding
    np.testing.assert_array_equal(result, np.fft.fftfreq(8))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"n": 0}, ValueError, "n is 0"),
        ({"n": 2.5}, TypeError, "n is 2.5"),
        ({"n": 4, "d": 0}, ValueError, "d is 0"),
        ({"n": 4, "d": [1, 2]}, ValueError, r"d has shape \(2,\)"),
        ({"n": 4, "d": 1j}, ValueError, "Pass a real scalar"),
        ({"n": 4, "dtype": int}, TypeError, "dtype is int32"),
    ],
)
def test_bad_arguments_are_named(options, error, message):
    with pytest.raises(error, match=f"jfft.fftfreq: .*{message}"):
        jfft.fftfreq(**options)


@pytest.mark.optimised
@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
@pytest.mark.parametrize("n", [49, 110, 997])
def test_is_exact_wherever_jax_is(name, n):
    ours = getattr(jfft, name)
    for d in (1 / n, 3 / n, 0.1 / n, 1 / 48000):
        exact = getattr(np.fft, name)(n, d).astype(np.float32)
        with jax.numpy_dtype_promotion("standard"):
            is_exact = np.asarray(getattr(jnp.fft, name)(n, d)) == exact
        np.testing.assert_array_equal(np.asarray(ours(n, d))[is_exact], exact[is_exact])
    whole = np.round(getattr(np.fft, name)(n, 1 / n))
    np.testing.assert_array_equal(ours(n, 1 / n), whole)
    np.testing.assert_array_equal(jax.jit(lambda: ours(n, 1 / n))(), whole)


def test_the_frequencies_of_a_grid_are_exact_too():
    rows, columns = jfft.distributed.frequencies(np.zeros((110, 25)), (110, 49), [1 / 110, 1 / 49])
    np.testing.assert_array_equal(rows[:, 0], np.fft.ifftshift(np.arange(-55, 55)))
    np.testing.assert_array_equal(columns[0], np.arange(25))


def test_accepts_what_jax_does():
    np.testing.assert_array_equal(jfft.fftfreq(8.0), np.fft.fftfreq(8))
    for d in (jnp.array([0.5]), np.array([[0.5], [0.25]])):
        np.testing.assert_array_equal(jfft.fftfreq(8, d), np.fft.fftfreq(8, np.asarray(d)))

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

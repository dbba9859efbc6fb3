import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

import jfft
from tests.helpers import assert_close, cpu_mesh, noise


@st.composite
def shapes_and_axes(draw):
    shape = draw(st.lists(st.integers(1, 6), min_size=1, max_size=4))
    axes = draw(st.permutations(range(len(shape))))
    return tuple(shape), tuple(axes[: draw(st.integers(1, len(shape)))])


@given(shapes_and_axes(), st.booleans())
def test_shifts_match_numpy_and_keep_the_dtype(problem, over_all):
    shape, axes = problem
    x = np.arange(np.prod(shape), dtype=np.int16).reshape(shape)
    for name in ("fftshift", "ifftshift"):
        result = getattr(jfft, name)(x, None if over_all else axes)
        expected = getattr(np.fft, name)(x, None if over_all else axes)
        np.testing.assert_array_equal(np.asarray(result), expected, strict=True)


def test_shifting_nothing():
    assert jfft.fftshift(3.0) == 3.0
    assert jfft.fftshift(np.zeros((0, 3))).shape == (0, 3)


def test_shifting_a_sharded_axis_keeps_the_sharding():
    x = noise((8, 3))
    sharded = jax.device_put(x, NamedSharding(cpu_mesh(rows=4), P("rows")))
    result = jfft.fftshift(sharded)
    np.testing.assert_array_equal(result, np.fft.fftshift(x))
    assert result.sharding.is_equivalent_to(sharded.sharding, 2)


@given(shapes_and_axes())
def test_full_spectrum_turns_rfftn_into_fftn(problem):
    shape, axes = problem
    x = noise(shape, np.float64)
    result = jfft.full_spectrum(np.fft.rfftn(x, axes=axes), shape[axes[-1]], axes)
    assert_close(result, np.fft.fftn(x, axes=axes))


def test_full_spectrum_of_real_data_is_real():
    result = jfft.full_spectrum([4.0, 2.0, 1.0], 5)
    np.testing.assert_array_equal(np.asarray(result), np.float32([4, 2, 1, 1, 2]), strict=True)


def test_full_spectrum_names_the_lengths_that_fit():
    with pytest.raises(ValueError, match=r"3 bins on axis 0, but n=8 has 5. Pass n=4 or n=5"):
        jfft.full_spectrum(np.ones(3), 8)
    with pytest.raises(ValueError, match="axes is empty"):
        jfft.full_spectrum(np.ones(3), 4, axes=())

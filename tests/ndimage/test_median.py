"""Median filters, on both paths and by every method."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from jfft import ndimage, signal
from tests.helpers import memory_of, noise
from tests.ndimage.test_linear import MODES, origins, shapes

# Each has a method of its own without the kernels: a network, counting, and partitions.
SIZES = [7, 31, 151]


@given(st.data(), shapes, st.sampled_from(MODES))
def test_any_footprint_matches_scipy(data, shape, mode):
    axes = sorted(data.draw(st.sets(st.integers(0, len(shape) - 1), min_size=1)))
    # SciPy reads outside a short array if it has to be reflected several times.
    size = [data.draw(st.integers(1, min(6, shape[axis] + 1))) for axis in axes]
    footprint = noise(size, seed=1) < data.draw(st.sampled_from([0.5, np.inf]))
    footprint.flat[0] = True
    origin = [data.draw(origins(length)) for length in size]
    options = {"footprint": footprint, "mode": mode, "cval": 0.25, "origin": origin, "axes": axes}
    x = noise(shape)
    np.testing.assert_array_equal(
        ndimage.median_filter(x, **options), scipy.ndimage.median_filter(x, **options)
    )


@pytest.mark.usefixtures("path")
class TestMethods:
    @pytest.mark.parametrize("size", [*SIZES, (5, 6)])
    def test_the_gradient_goes_to_the_sample_that_a_stable_sort_picks(self, size):
        size = (1, size) if isinstance(size, int) else size
        x = np.round(2 * noise((7, 400))) + np.float32(0)  # It has many ties, and no -0.
        x[3, 100:190:2], x[4, 50], x[4, 51] = np.nan, np.inf, -np.inf
        places = np.arange(x.size, dtype=np.float32).reshape(x.shape)
        widths = [(length // 2, (length - 1) // 2) for length in size]
        values, sources = (
            np.lib.stride_tricks.sliding_window_view(np.pad(a, widths, "wrap"), size).reshape(
                *x.shape, -1
            )
            for a in (x, places)
        )
        middle = np.argsort(values, stable=True)[..., np.prod(size) // 2, None]
        result = jax.jvp(lambda x: ndimage.median_filter(x, size, mode="wrap"), [x], [places])
        for actual, windows in zip(result, (values, sources), strict=True):
            np.testing.assert_array_equal(actual, np.take_along_axis(windows, middle, -1)[..., 0])

    @pytest.mark.parametrize("size", SIZES)
    def test_doubles_that_differ_in_their_last_digits_are_told_apart(self, size, x64):
        x = 1 + 1e-13 * noise(400, float)
        np.testing.assert_array_equal(signal.medfilt(x, size), scipy.signal.medfilt(x, size))

    @pytest.mark.parametrize("size", [25, 101, 1001, (9, 9)])
    def test_memory_does_not_grow_with_the_window(self, size):
        x = jnp.zeros((300, 300) if isinstance(size, tuple) else 90_000)
        gradient = jax.grad(lambda x: (signal.medfilt(x, size) ** 2).sum())
        assert memory_of(gradient, x).temp_size_in_bytes <= 16 * x.nbytes


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int16, np.int32, np.uint32, np.float16])
def test_a_median_keeps_its_dtype_and_the_whole_range(dtype):
    x = np.random.default_rng(0).integers(2**32, size=(9, 11))
    x = x > 2**31 if dtype is bool else noise(x.shape, dtype) if dtype is np.float16 else x
    x = x.astype(dtype)
    result = signal.medfilt2d(x)
    assert result.dtype == dtype
    np.testing.assert_array_equal(result, scipy.signal.medfilt2d(x.astype(float)))


def test_each_size_goes_with_its_axis_in_the_order_given():
    x = noise((9, 11))
    result = ndimage.median_filter(x, (3, 5), axes=(1, 0))
    np.testing.assert_array_equal(result, scipy.ndimage.median_filter(x, (5, 3)))


def test_a_window_longer_than_the_signal_warns_as_scipy_does():
    with pytest.warns(UserWarning, match="exceeds the shape"):
        assert signal.medfilt([5, 6, 7, 8], 5).tolist() == [5, 6, 6, 6]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: signal.medfilt(x, 4), ValueError, "Pass odd lengths"),
        (lambda x: signal.medfilt(x * 1j), TypeError, "has no order"),
        (lambda x: signal.medfilt2d(x[0]), ValueError, "Pass two axes"),
        (lambda x: ndimage.median_filter(x), TypeError, "both None"),
        (lambda x: ndimage.median_filter(x, footprint=[1, 1]), ValueError, "2 axes are filtered"),
        (lambda x: ndimage.median_filter(x, footprint=[[0]]), ValueError, "no true entry"),
        (lambda x: jax.jit(ndimage.median_filter)(x, None, x), TypeError, "footprint"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call(noise((4, 5)))

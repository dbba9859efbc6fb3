"""The linear filters of `jfft.ndimage`, against SciPy in double precision."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.fft
import scipy.ndimage
from hypothesis import given
from hypothesis import strategies as st

import jfft
from jfft import ndimage
from tests.helpers import assert_close, compilations, cpu_mesh, noise, sharded, widened

MODES = ("reflect", "constant", "nearest", "mirror", "wrap")
modes = st.sampled_from([*MODES, "grid-mirror", "grid-constant", "grid-wrap"])
shapes = st.lists(st.integers(1, 9), min_size=1, max_size=3).map(tuple)
dtypes = st.sampled_from([np.float32, np.complex64])


def check(name, x, *args, **options):
    expected = getattr(scipy.ndimage, name)(widened(x), *args, **options)
    result = getattr(ndimage, name)(x, *args, **options)
    assert result.shape == x.shape
    # A derivative or a signed weight can cancel, so the error is measured against the input too.
    scale = max(np.linalg.norm(expected), np.linalg.norm(widened(x)))
    assert np.linalg.norm(widened(result) - expected) <= 1e-6 * scale


def origins(size):
    return st.integers(-(size // 2), (size - 1) // 2)


@given(st.data(), shapes, dtypes, dtypes, modes, st.integers(1, 22), st.booleans())
def test_weights_of_any_length_match_scipy(data, shape, dtype, weights, mode, size, flips):
    options = {"mode": mode, "cval": 1.5, "origin": data.draw(origins(size))}
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    weights = widened(noise(size, weights, seed=1))
    check("convolve1d" if flips else "correlate1d", noise(shape, dtype), weights, axis, **options)


@given(st.data(), shapes, dtypes)
def test_gaussians_match_scipy(data, shape, dtype):
    axes = data.draw(st.permutations(range(len(shape))))[: data.draw(st.integers(0, 3))]

    def each(values):
        return data.draw(values | st.tuples(*[values] * len(axes)))

    sigma, order = each(st.sampled_from([0, 0.8, 1.0, 2.7])), each(st.integers(0, 2))
    options = {"mode": each(modes), "radius": each(st.none() | st.integers(0, 12)), "cval": -2}
    check("gaussian_filter", noise(shape, dtype), sigma, order, axes=axes, truncate=3, **options)


@given(st.data(), shapes, dtypes)
def test_averages_match_scipy(data, shape, dtype):
    size = [data.draw(st.integers(0, 12)) for _ in shape]
    options = {"mode": [data.draw(modes) for _ in shape], "cval": 0.5}
    origin = [data.draw(origins(length or 1)) for length in size]
    check("uniform_filter", noise(shape, dtype), size, origin=origin, **options)


@pytest.mark.parametrize("mode", MODES)
def test_a_filter_that_is_long_enough_for_ffts_matches_scipy(mode):
    check("gaussian_filter1d", noise((700, 2)) + 3, 100, 0, mode=mode, cval=1)


@pytest.mark.optimised
@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_an_average_keeps_its_digits_at_any_scale_and_offset(scale):
    x = (noise(50_000) + np.float32(1e4)) * np.float32(scale)
    assert_close(ndimage.uniform_filter1d(x, 101), scipy.ndimage.uniform_filter1d(widened(x), 101))


@pytest.mark.parametrize("size", [5, 1001])
def test_a_nan_spoils_only_the_averages_that_hold_it(size):
    x = np.where(np.arange(4000) == 2000, np.nan, noise(4000))
    spoilt = np.flatnonzero(np.isnan(ndimage.uniform_filter1d(x, size)))
    assert spoilt.tolist() == [*range(2000 - size // 2, 2001 + size // 2)]


def test_an_offset_does_not_reach_a_slope():
    x = np.float32(101_325 + 10 * np.sin(np.arange(2000) / 100))
    expected = scipy.ndimage.gaussian_filter1d(widened(x), 10, order=1)
    assert_close(ndimage.gaussian_filter1d(x, 10, order=1), expected)


def test_another_name_of_scipys_says_where_to_go():
    with pytest.raises(AttributeError, match=r"Call scipy\.ndimage\.sobel"):
        _ = ndimage.sobel


def test_smoothing_keeps_an_image_positive_and_its_background_zero():
    y = np.asarray(ndimage.gaussian_filter(jnp.zeros((90, 90)).at[10, 10].set(1e6), 5))
    assert (y[:31, :31] > 0).all()
    assert not y[31:].any()


def test_integers_are_smoothed_as_floats():
    x = np.uint8([[0, 255, 0], [255, 0, 255]])
    assert_close(ndimage.gaussian_filter(x, 1), scipy.ndimage.gaussian_filter(x.astype(float), 1))


def test_a_new_sigma_with_the_same_radius_compiles_nothing():
    x = noise((5, 31))
    with compilations() as events:
        for sigma in (1.0, 1.05, 1.1):
            check("gaussian_filter", x, sigma)
    assert len(events) == 1


def test_an_array_of_sigmas_that_jit_closes_over_sets_the_radius():
    x, sigma = noise((9, 12)), jnp.array([1.0, 2.0])
    smooth = jax.jit(lambda x: ndimage.gaussian_filter(x, sigma))
    assert_close(smooth(x), scipy.ndimage.gaussian_filter(widened(x), [1, 2]))


@pytest.mark.parametrize("name", ["gaussian_filter", "uniform_filter", "median_filter"])
def test_a_sharded_axis_may_be_filtered(name):
    x = noise((8, 6))
    result = getattr(ndimage, name)(sharded(x, cpu_mesh(rows=4), jax.P("rows")), 3, mode="nearest")
    assert_close(result, getattr(scipy.ndimage, name)(widened(x), 3, mode="nearest"))


def test_a_traced_sigma_may_reach_zero():
    x = noise(20)
    smooth = jax.jit(jax.vmap(lambda sigma: ndimage.gaussian_filter1d(x, sigma, radius=4)))
    y, slopes = jax.jvp(smooth, [jnp.float32([0, 1e-12, 1e-3])], [jnp.ones(3)])
    np.testing.assert_array_equal(y, [x] * 3)
    assert not slopes.any()


@given(shapes, st.data(), st.booleans())
def test_fourier_shift_matches_scipy(shape, data, is_real):
    shift = [data.draw(st.sampled_from([0, 1, -0.3, 17.25])) for _ in shape]
    axis = data.draw(st.integers(0, len(shape) - 1))
    n = max(2 * shape[axis] - data.draw(st.integers(1, 2)), 1) if is_real else -1
    check("fourier_shift", noise(shape, np.complex64), shift, n, axis)


@pytest.mark.optimised
def test_a_long_shift_keeps_its_phase_in_single_precision():
    check("fourier_shift", noise(200_000, np.complex64), 123_456.789)


def test_the_gradient_of_a_shift_finds_a_delay():
    pulse = np.exp(-(((np.arange(64) - 30) / 5) ** 2))
    target = np.exp(-(((np.arange(64) - 31.5) / 5) ** 2))

    @jax.jit
    @jax.grad
    def slope(shift):
        moved = jfft.irfft(ndimage.fourier_shift(jfft.rfft(pulse), shift, 64))
        return ((moved - target) ** 2).sum()

    assert slope(0.0) < 0 < slope(3.0)
    assert abs(slope(1.5)) < 1e-6


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: ndimage.gaussian_filter(x, -1), ValueError, "sigma is -1"),
        (lambda x: ndimage.gaussian_filter(x, [1, 2, 3]), ValueError, "3 entries, but 2 axes"),
        (lambda x: ndimage.gaussian_filter(x, 1, -1), ValueError, "order is -1"),
        (lambda x: ndimage.gaussian_filter(x, 1, truncate=-1), ValueError, "truncate is -1"),
        (lambda x: ndimage.gaussian_filter(x, 1, mode="edge"), ValueError, "mode is 'edge'"),
        (lambda x: jax.jit(ndimage.gaussian_filter)(x, 1.0), TypeError, "Pass radius="),
        (lambda x: ndimage.uniform_filter(x, 3, origin=2), ValueError, "from -1 to 1"),
        (lambda x: ndimage.uniform_filter1d(x, -1), ValueError, "size is -1"),
        (lambda x: ndimage.uniform_filter(x, cval=1j), ValueError, "cval is complex"),
        (lambda x: ndimage.convolve1d(x, x), ValueError, "weights has shape"),
        (lambda x: ndimage.fourier_shift(x, 1, 0), ValueError, "n is 0"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call(noise((4, 5)))

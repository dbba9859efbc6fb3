"""The chirp-z transform, against SciPy and against sums that are more accurate than it."""

import functools
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.fft
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st

from jfft import signal
from tests.helpers import assert_close, noise, widened

few = settings(max_examples=12)
lengths = st.integers(1, 40)
angles = st.floats(-4, 4)


def spectrum_at(x, frequencies):
    """At cycles per sample, given as long doubles."""
    turns = np.outer(frequencies, np.arange(len(x))) % 1
    return np.exp(-2j * np.pi * turns.astype(float)) @ widened(x)


@pytest.mark.usefixtures("x64")
@few
@given(
    lengths, lengths, angles, angles, st.floats(0.9, 1.1), st.floats(0.999, 1.001), st.booleans()
)
def test_czt_matches_scipy(n, m, start, step, radius, ratio, is_traced):
    x, a, w = noise((n, 2), complex), radius * np.exp(1j * start), ratio * np.exp(1j * step)
    function = functools.partial(signal.czt, x, m, axis=0)
    result = (jax.jit(function) if is_traced else function)(w, a)
    assert_close(result, scipy.signal.czt(x, m, w, a, axis=0), 1e-11)


@pytest.mark.usefixtures("x64")
@few
@given(
    lengths,
    st.integers(2, 40),
    st.lists(angles, min_size=1, max_size=2),
    st.booleans(),
    st.booleans(),
)
def test_zoom_fft_matches_scipy(n, m, band, endpoint, is_traced):
    x, band = noise((2, n), float), np.squeeze(band)
    function = functools.partial(signal.zoom_fft, x, m=m, endpoint=endpoint)
    result = (jax.jit(function) if is_traced else function)(band, fs=3.5)
    assert_close(result, scipy.signal.zoom_fft(x, band, m, fs=3.5, endpoint=endpoint), 1e-12)


@pytest.mark.optimised
@pytest.mark.parametrize("n", [10_000, 300_000])
@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 1e-6), (np.float64, 3e-15)])
def test_the_default_contour_equals_the_fft(n, dtype, error, x64):
    x = noise(n, dtype)
    assert_close(jax.jit(signal.czt)(x), scipy.fft.fft(widened(x)), error)


@pytest.mark.slow
@pytest.mark.optimised
@pytest.mark.parametrize("has_x64", [False, True])
@pytest.mark.parametrize("n", [10_000, 500_000])
def test_a_traced_band_is_accurate_in_single_precision(n, has_x64):
    x, band, m = noise(n), np.float32([1000.3, 17000.7]), 12
    first, last = band.astype(np.longdouble) / np.longdouble(44100.1)
    expected = spectrum_at(x, first + (last - first) * np.arange(m) / m)
    with jax.enable_x64(has_x64):
        function = functools.partial(signal.zoom_fft, m=m, fs=44100.1)
        results = jax.jit(function)(x, band), function(x, band)
    assert results[0].dtype == np.complex64
    assert_close(results, [expected] * 2, 1e-6)


@pytest.mark.optimised
def test_a_known_edge_keeps_its_digits_beside_a_traced_one():
    x = noise(20_000)
    result = jax.jit(lambda f: signal.zoom_fft(x, [0.3, f], 50))(0.5)
    assert_close(result, scipy.signal.zoom_fft(widened(x), [0.3, 0.5], 50), 1e-6)


@pytest.mark.optimised
def test_the_gradient_in_the_band_of_a_long_signal():
    x, band, weights = noise(50_000), np.float32([0.25, 0.26]), noise(8, np.complex64, seed=1)
    gradient = jax.grad(lambda b: (weights * signal.zoom_fft(x, b, 8, fs=1)).real.sum())(band)
    share = np.arange(8) / 8
    frequencies = band.astype(np.longdouble) @ [1 - share, share]
    slopes = (weights * spectrum_at(-2j * np.pi * np.arange(len(x)) * x, frequencies)).real
    assert_close(gradient, [1 - share, share] @ slopes, 3e-6)


@pytest.mark.parametrize("ratio", [0.99, 1.002])
def test_a_steep_spiral_is_accurate(ratio):
    x, a, w = noise(100), 0.98 * np.exp(0.5j), ratio * np.exp(-0.15j)
    points = a * w ** -np.arange(91)
    assert_close(signal.czt(x, 91, w, a), np.polyval(widened(x)[::-1], 1 / points), 1e-6)
    # Tracing rounds a and w, and their powers magnify that.
    assert_close(jax.jit(signal.czt, static_argnums=1)(x, 91, w, a), signal.czt(x, 91, w, a), 1e-3)


def test_a_long_traced_spiral_in_double_precision(x64):
    x, w = noise(600, float), np.exp(1e-6 - 0.01j)
    result = jax.jit(lambda w, a: signal.czt(x, 500, w, a))(w, np.float32(-1))
    assert_close(result, scipy.signal.czt(x, 500, w, -1), 1e-11)


def test_a_steep_spiral_that_is_too_long_warns():
    with pytest.warns(UserWarning, match="about 5 digits are lost"):
        signal.czt(jnp.ones(5000), w=1 - 1e-6)


def test_one_frequency_with_an_endpoint_is_the_first():
    x = noise(9)
    assert_close(signal.zoom_fft(x, [0.5, 1], 1, endpoint=True), spectrum_at(x, [0.25]))


TRANSFORMS = {
    "default": lambda module: module.CZT(5000),
    "arc": lambda module: module.CZT(5000, 7, np.exp(-0.01j), 1j),
    "band": lambda module: module.ZoomFFT(5000, np.array([49.9, 50.3]), 7, fs=250, endpoint=True),
    "from zero": lambda module: module.ZoomFFT(5000, 0.3, 7),
}


@pytest.mark.optimised
@pytest.mark.parametrize("make", TRANSFORMS.values(), ids=TRANSFORMS)
def test_an_object_matches_scipy_after_a_pickle_and_through_jit(make):
    x, stored, theirs = noise((5000, 2)), pickle.dumps(make(signal)), make(scipy.signal)
    assert b"._" not in stored  # It names no private module.
    ours = pickle.loads(stored)
    results = jax.jit(lambda transform, x: (transform(x, axis=0), transform.points()))(ours, x)
    assert_close(results, (theirs(widened(x), axis=0), theirs.points()))
    for name in ("n", "m", "w", "a", "f1", "f2", "fs"):
        assert getattr(ours, name, 0) == pytest.approx(getattr(theirs, name, 0), 1e-15)


def test_the_jax_arrays_in_an_object_can_be_learned():
    x = noise(40)
    made = jax.jit(lambda f: signal.ZoomFFT(40, [0.1, f], 5))(0.5)
    transform = pickle.loads(pickle.dumps(made))
    assert jax.tree.leaves(transform) == [0.5]
    assert_close(transform.points(), scipy.signal.ZoomFFT(40, [0.1, 0.5], 5).points())
    gradient = jax.grad(lambda transform: transform(x).real.sum())(transform)
    ahead, behind = (scipy.signal.zoom_fft(x, [0.1, 0.5 + step], 5) for step in (1e-6, -1e-6))
    assert gradient.f2 == pytest.approx((ahead - behind).real.sum() / 2e-6, 1e-5)


def test_an_object_is_immutable():
    with pytest.raises(AttributeError):
        signal.CZT(4).w = 1


@pytest.mark.optimised
@pytest.mark.parametrize(
    "arguments", [(100_000,), (100_000, np.exp(1e-6 - 2j), 1j), (5, -2, 3), (5, None, 2)]
)
def test_czt_points_match_scipy(arguments):
    points, expected = signal.czt_points(*arguments), scipy.signal.czt_points(*arguments)
    assert points.dtype.kind == expected.dtype.kind
    assert_close(points, expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: signal.czt(np.ones(4), 0), "m is 0"),
        (lambda: signal.czt(np.ones(0)), "length 0"),
        (lambda: signal.czt(np.ones(4), w=0), "w is 0"),
        (lambda: signal.czt(np.ones(4), a=[1, 2]), r"a is \[1, 2\]"),
        (lambda: signal.zoom_fft(np.ones(4), [0, 1, 2]), "one finite frequency, or two"),
        (lambda: signal.zoom_fft(np.ones(4), np.inf), "fn is inf"),
        (lambda: signal.zoom_fft(np.ones(4), 1, fs=0), "fs is 0"),
        (lambda: signal.czt_points(0), "czt_points: m is 0"),
        (lambda: signal.CZT(0), "CZT: n is 0"),
        (lambda: signal.CZT(4, w=0), "CZT: w is 0"),
        (lambda: signal.CZT(4)(np.ones(5)), "5 samples on axis -1.*length 4"),
        (lambda: signal.ZoomFFT(4, [0, 1, 2]), "ZoomFFT: fn is"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call()

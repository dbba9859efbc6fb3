"""Convolution and correlation, against SciPy."""

import re
import warnings

import jax
import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from jfft import signal
from tests.helpers import assert_close, fft_types, lowered, noise

pytestmark = pytest.mark.usefixtures("x64")

ERROR = 1e-13
sampled = st.sampled_from
modes = sampled(["full", "same", "valid"])
dtypes = sampled([float, float, complex])


@st.composite
def operands(draw, ranks):
    large = [draw(st.integers(1, 9)) for _ in range(draw(ranks))]
    small = [draw(st.integers(1, size)) for size in large]
    shapes = draw(st.permutations([large, small]))
    return [noise(shape, draw(dtypes), seed) for seed, shape in enumerate(shapes)]


@given(operands(st.integers(0, 3)), modes, sampled(["convolve", "correlate"]))
def test_every_method_in_any_dimension(pair, mode, name):
    def methods(x, h):
        results = [getattr(signal, name)(x, h, mode, method) for method in ("direct", "fft")]
        return [*results, *([signal.oaconvolve(x, h, mode)] * (name == "convolve"))]

    for result in jax.jit(methods)(*pair):
        assert_close(result, getattr(scipy.signal, name)(*pair, mode, "direct"), ERROR)


@pytest.mark.parametrize("mode", ["full", "same", "valid", "causal"])
@pytest.mark.parametrize(
    ("first", "second", "axes", "dtype"),
    [
        ((3, 5000), (1, 40), -1, float),
        ((70, 2), (3000, 2), 0, float),
        ((2, 9000), (2, 1500), 1, float),
        ((1500, 2, 6), (9, 1, 3), (0, 2), complex),
    ],
)
def test_long_signals_in_batches(first, second, axes, dtype, mode):
    x, h = noise(first, dtype), noise(second, float, seed=1)
    expected = scipy.signal.fftconvolve(x, h, mode.replace("causal", "full"), axes)
    expected = expected[*map(slice, first)] if mode == "causal" else expected
    functions = signal.oaconvolve, signal.fftconvolve, signal.convolve
    for result in jax.jit(lambda x, h: [f(x, h, mode, axes=axes) for f in functions])(x, h):
        assert_close(result, expected, ERROR)


@given(
    operands(st.just(2)),
    modes,
    sampled(["fill", "wrap", "symm"]),
    sampled([0, 1.5]),
    sampled(["convolve2d", "correlate2d"]),
)
def test_matrices_with_a_boundary(pair, mode, boundary, fill, name):
    args = *pair, mode, boundary, fill
    assert_close(getattr(signal, name)(*args), getattr(scipy.signal, name)(*args), ERROR)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize(("n", "m"), [(5, 3), (4, 4), (6, 3), (5, 2), (3, 6), (2, 5), (3, 5)])
def test_the_lags_are_those_of_correlate(n, m, mode):
    x, h = noise(n, float), noise(m, float, seed=1)
    lags = np.array(signal.correlation_lags(n, m, mode))
    assert_close(
        np.correlate(x, h, "full")[lags + m - 1], scipy.signal.correlate(x, h, mode), ERROR
    )


@pytest.mark.parametrize("method", ["auto", "fft"])
@pytest.mark.parametrize(("dtype", "bound"), [(np.int64, 2**27), (np.uint8, 256), (bool, 2)])
def test_integers_are_exact(dtype, bound, method):
    x, h = (np.random.default_rng(n).integers(bound, size=(3, n)).astype(dtype) for n in (500, 60))
    expected = np.stack(list(map(np.convolve, x, h)))
    np.testing.assert_array_equal(
        signal.convolve(x, h, method=method, axes=1), expected, strict=True
    )


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32, np.uint64, np.int64])
def test_long_integers_are_exact_by_ffts(dtype):
    limits = np.iinfo(dtype)
    x = np.random.default_rng(0).integers(limits.min, limits.max, (2, 4000), dtype)
    x[0], h = limits.max, np.full(3000, limits.max, dtype)  # These have the largest rounding.
    convolve = jax.vmap(lambda x: signal.convolve(x, h))
    with jax.enable_x64(limits.bits == 64):
        assert fft_types(lowered(convolve, x, platform="cpu"))
        assert not fft_types(lowered(convolve, x, platform="tpu"))
        result = convolve(x)
    np.testing.assert_array_equal(result, np.stack([np.convolve(r, h) for r in x]), strict=True)


def test_integer_matrices_are_exact_by_ffts():
    x, h = (np.random.default_rng(n).integers(-99, 99, (n, n)) for n in (64, 50))
    with jax.enable_x64(False):
        assert fft_types(lowered(lambda x, h: signal.correlate2d(x, h, "same"), x, h))
        result = signal.correlate2d(x, h, "same")
    np.testing.assert_array_equal(result, scipy.signal.correlate2d(x, h, "same"))


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("correlate", (np.full(8, 20_000), np.full(8, 20_000), "valid")),
        ("convolve", ([2**32 + 1, 0], [1, 1])),
        ("convolve", (2**40, 3)),
        ("convolve2d", ([[1, 2]], [[3, 3]], "full", "fill", 2**30)),
    ],
)
@pytest.mark.parametrize("transform", [lambda f: f, jax.jit], ids=["eager", "jit"])
def test_integers_that_overflow_32_bits_become_floats(name, args, transform):
    with jax.enable_x64(False), pytest.warns(UserWarning, match="does not fit in int32"):
        result = transform(lambda: getattr(signal, name)(*args))()
    assert_close(result, getattr(scipy.signal, name)(*args), 1e-7)


def test_large_integers_stay_exact_if_the_result_fits():
    x, h = np.array([2**31 - 1, 2**31 - 2, 2**31 - 5]), np.array([1000, -1000])
    with jax.enable_x64(False), warnings.catch_warnings(action="error"):
        result = signal.convolve(x, h, "valid")
    np.testing.assert_array_equal(result, np.int32([-1000, -3000]), strict=True)


@pytest.mark.parametrize("scales", [(1e-21, 1), (1e19, 1), (1e19, 1e-21), (1e-21, 1e-9)])
def test_no_step_leaves_the_range_of_single_precision(scales):
    x, h = noise(4000) * np.float32(scales[0]), noise(1500, seed=1) * np.float32(scales[1] / 40)
    expected = np.convolve(x.astype(float), h.astype(float))
    for function in (signal.fftconvolve, signal.oaconvolve):
        assert_close(function(x, h), expected)


def test_an_fft_has_a_fast_length_and_is_real():
    program = lowered(
        lambda x, h: signal.fftconvolve(x, h, axes=-1), noise((16, 1000)), noise((1, 10))
    )
    assert set(fft_types(program)) == {"RFFT", "IRFFT"}
    assert set(re.findall(r"length = \[(\d+)\]", program)) == {"1024"}


def test_same_keeps_a_batch_that_only_the_kernel_has():
    x, h = noise((1, 20), float), noise((3, 5), float)
    expected = np.stack([np.convolve(x[0], row, "same") for row in h])
    assert_close(signal.fftconvolve(x, h, "same", axes=1), expected, ERROR)


def test_the_direct_sum_keeps_a_nan_within_the_kernels_reach():
    x = np.where(np.arange(64) == 30, np.nan, 1.0)
    assert np.isnan(signal.convolve(x, np.ones(5), method="direct")).sum() == 5
    assert np.isnan(signal.upfirdn(np.ones(5), x, 3)).sum() == 5


def test_the_choice_follows_the_kernels_length():
    x = np.ones(100_000, np.float32)
    assert [signal.choose_conv_method(x, x[:n]) for n in (3, 5000)] == ["direct", "fft"]
    assert fft_types(lowered(lambda x: signal.lfilter(x[:5000], 1, x), x))


X = np.ones((3, 4))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: signal.convolve(X, X[0]), ValueError, "same number of axes"),
        (lambda: signal.convolve(X, X.T, "valid"), ValueError, "as large on every axis"),
        (lambda: signal.convolve(X, X[:2], axes=1), ValueError, "make it broadcast"),
        (lambda: signal.convolve(X, X[:, :0]), ValueError, "at least one sample"),
        (lambda: signal.convolve(X, X, method="fast"), ValueError, "method is 'fast'"),
        (lambda: signal.correlate(X, X, "causal"), ValueError, "mode is 'causal'"),
        (lambda: signal.convolve2d(X, X[0]), ValueError, "two matrices"),
        (lambda: signal.convolve2d(X, X, fillvalue=1j), TypeError, "fillvalue is complex"),
        (lambda: signal.choose_conv_method(X, X, measure=True), NotImplementedError, "measure"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=rf"jfft\.signal\.\w+: .*{message}"):
        call()

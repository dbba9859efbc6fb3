"""Finite filters at sizes that take banded matrices, combs of taps, and each length of block."""

import functools

import jax
import numpy as np
import pytest
import scipy.signal

from jfft._primitives.convolution.block_fir import convolve_by_blocks
from jfft._primitives.convolution.fir import apply_fir
from tests.helpers import assert_close, lowered, noise, widened

pytestmark = pytest.mark.usefixtures("kernels", "x64")

ERROR = {np.float32: 1e-6, np.float64: 1e-14}


def terms(taps, inputs, outputs, offset, up, down):
    """Return the tap, the sample and the output of each term of the sum."""
    i, t = np.indices((outputs, -(-taps // up)))
    k, j = (offset + down * i) % up + up * t, (offset + down * i) // up - t
    is_term = (k < taps) & (j >= 0) & (j < inputs)
    return k[is_term], j[is_term], i[is_term]


def summed(products, places, length):
    return np.array([np.bincount(places, row, length) for row in products.astype(float)])


def by_terms(h, x, y, offset, up, down):
    """Return the filtered x, and the cotangents of h and x for the cotangent y."""
    k, j, i = terms(h.shape[-1], x.shape[-1], y.shape[-1], offset, up, down)
    taps, samples, outputs = widened(h)[..., k], widened(x)[:, j], widened(y)[:, i]
    with np.errstate(invalid="ignore"):
        dh = summed(samples * outputs, k, h.shape[-1])
        value, dx = summed(taps * samples, i, y.shape[-1]), summed(taps * outputs, j, x.shape[-1])
        return value, dh if h.ndim > 1 else dh.sum(0), dx


def with_adjoints(function, h, x, y):
    value, pull_back = jax.vjp(function, h, x)
    return value, *pull_back(y)


def compiled(function, is_portable, *args):
    """An export takes the lowerings that have no kernels."""
    everything = jax.jit(functools.partial(with_adjoints, function))
    return jax.jit(jax.export.export(everything)(*args).call) if is_portable else everything


# The shapes of the taps and the signal, the outputs, the offset, up, down, and the precision.
RATES = [
    ((8821,), (3, 9000), 3266, 4410, 160, 441, np.float32),
    ((600,), (1, 3000), 1100, -40, 1, 3, np.float32),
    ((2, 200), (2, 4000), 5000, 700, 6, 4, np.float64),
    ((700,), (41, 90), 100, 350, 21, 20, np.float32),
    ((3,), (2, 900), 4000, 1, 5, 1, np.float32),
]


@pytest.mark.parametrize(
    ("case", "is_portable"), [*((case, False) for case in RATES), *((c, True) for c in RATES[1:4])]
)
def test_a_change_of_rate_has_exactly_the_terms_of_the_sum(case, is_portable):
    taps, signals, outputs, offset, up, down, precision = case
    shapes = taps, signals, (signals[0], outputs)
    clean = [noise(shape, precision, seed) for seed, shape in enumerate(shapes)]
    function = functools.partial(apply_fir, outputs=outputs, offset=offset, up=up, down=down)
    run = compiled(function, is_portable, *clean)
    assert_close(run(*clean), by_terms(*clean, offset, up, down), ERROR[precision])

    # Only the kernel leaves out the products of an infinite tap with the zeros around the signal.
    damage = [(1, np.nan), (1, -np.inf), (1, 1e30), (2, np.nan)] + [(0, np.inf)] * (not is_portable)
    for operand, value in damage:
        arrays = [array.copy() for array in clean]
        arrays[operand].flat[arrays[operand].shape[-1] // 2] = value
        results = zip(run(*arrays), by_terms(*arrays, offset, up, down), strict=True)
        for actual, expected in results:
            np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-3)


def test_the_direct_sum_with_combs_of_every_length():
    x, y = noise((2, 300), seed=1), noise((2, 333), seed=2)
    filters = [noise(taps) for taps in (1, 5, 11, 20, 31, 40, 64, 123)]
    function = functools.partial(apply_fir, outputs=333, offset=3)
    results = jax.jit(lambda hs: [with_adjoints(function, h, x, y) for h in hs])(filters)
    for h, result in zip(filters, results, strict=True):
        assert_close(result, by_terms(h, x, y, 3, 1, 1), ERROR[np.float32])


@pytest.mark.parametrize(
    ("filters", "taps", "precision"),
    [((), 1, np.float32), ((), 130, np.float64), ((2,), 1025, np.float32)],
)
def test_blocks_of_every_length(filters, taps, precision):
    """One pair of blocks is cheapest, so these rows take each first radix at several depths."""
    for length in (7, 700, 1000, 1200, 1700, 2700, 3700, 4800, 5900, 30_001):
        h, x = noise((*filters, taps), precision), noise((2, length), precision, seed=1)
        y = noise((2, length + taps - 1), precision, seed=2)
        # The cotangent of one tap is a single sum. This keeps it from cancelling to almost zero,
        # where its relative error would measure the draw and not the kernel.
        y[:, :length] += 2 * x / x.size**0.5
        function = functools.partial(convolve_by_blocks, outputs=y.shape[1], offset=0, block=8192)
        convolve = functools.partial(scipy.signal.fftconvolve, axes=1)
        rows = np.broadcast_to(widened(h), (2, taps))
        dh = convolve(widened(y), widened(x)[:, ::-1], "valid")
        dx = convolve(widened(y), rows[:, ::-1], "valid")
        expected = convolve(widened(x), rows), dh if filters else dh.sum(0), dx
        assert_close(compiled(function, False)(h, x, y), expected, 4 * ERROR[precision])


def test_blocks_keep_rows_apart_and_a_nan_within_two_blocks():
    h, x, y = noise((3, 100)), noise((3, 20_000), seed=1), noise((3, 20_000), seed=2)
    scales = np.float32([[1], [1e-20], [1e20]])
    function = functools.partial(convolve_by_blocks, outputs=20_000, offset=0, block=1024)
    program = lowered(functools.partial(with_adjoints, function), h, x, y, platform="cpu")
    assert "@jfft_correlate" in program
    run = compiled(function, False)
    value, dh, _ = map(np.asarray, run(h, x, y))
    x = x * scales
    x[0, 10_000] = np.nan
    scaled, scaled_dh, _ = run(h, x, y)
    assert_close([(scaled / scales)[1:], (scaled_dh / scales)[1:]], [value[1:], dh[1:]], 1e-6)
    assert abs(np.flatnonzero(np.isnan(scaled[0])) - 10_000).max() < 2 * 1024


@pytest.mark.parametrize(
    "function", [functools.partial(convolve_by_blocks, block=1024), apply_fir], ids=["fft", "sum"]
)
def test_an_empty_batch_gives_the_taps_no_gradient(function):
    x = np.zeros((0, 500), np.float32)
    function = functools.partial(function, outputs=500, offset=0)
    value, dh, dx = compiled(function, False)(noise(40), x, x)
    assert value.shape == dx.shape == x.shape
    np.testing.assert_array_equal(dh, np.zeros(40))

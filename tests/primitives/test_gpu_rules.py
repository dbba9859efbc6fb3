"""Runs the lowerings that only a GPU gets on the CPU, against independent references."""

import functools

import jax
import numpy as np
import pytest
import scipy.signal

import jfft
from jfft._primitives.convolution import fir_sums
from jfft._primitives.fourier import dft
from jfft._primitives.spread import portable

pytestmark = pytest.mark.usefixtures("as_gpu")
RANDOM = np.random.default_rng(0)


def noise(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def assert_close(actual, expected, tolerance=2e-6):
    assert actual.shape == expected.shape
    assert np.linalg.norm(np.asarray(actual) - expected) <= tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("taps", "length", "up", "down", "products"),
    [
        (40, 90, 1, 1, 2**29),
        (53, 90, 1, 1, 5000),
        (107, 91, 3, 2, 6000),
        (45, 90, 1, 4, 2**29),
        (3, 20, 7, 5, 2**29),
    ],
)
def test_a_finite_filter_and_its_gradients(taps, length, up, down, products, monkeypatch):
    monkeypatch.setattr(fir_sums, "_PRODUCTS_PER_PASS", products)
    monkeypatch.setattr(fir_sums, "_ROUNDS_PER_PART", 1)
    h, x = noise(taps), noise(2, length)
    reference = functools.partial(scipy.signal.upfirdn, up=up, down=down)
    expected = reference(np.float64(h), x)
    c = noise(*expected.shape)

    @jax.jit
    def run(h, x, c):
        y, pull = jax.vjp(functools.partial(jfft.signal.upfirdn, up=up, down=down), h, x)
        return y, *pull(c)

    y, dh, dx = run(h, x, c)
    assert_close(y, expected)
    assert_close(dh, np.array([np.vdot(reference(unit, x), c) for unit in np.eye(taps)]))
    assert_close(dx, c @ reference(np.float64(h), np.eye(length)).T)


def test_a_nan_reaches_only_the_sums_that_have_it_as_a_term():
    direct = functools.partial(jfft.signal.convolve, method="direct")
    x, h, c = noise(9001), noise(40), noise(9040)
    x[-1] = h[5] = c[2] = np.nan
    y, pull = jax.vjp(lambda h: direct(x[:100], h), h)
    np.testing.assert_array_equal(np.isnan(y), np.isnan(np.convolve(x[:100], h)))
    np.testing.assert_array_equal(np.isnan(pull(c[:139])[0]), np.arange(40) <= 2)
    # Only the first tap meets the last sample in a causal convolution.
    dh = jax.grad(lambda h: direct(x, h, "causal").sum())(h)
    np.testing.assert_array_equal(np.isnan(dh), np.arange(40) == 0)


def test_many_taps_keep_integers_exact():
    x, h = (RANDOM.integers(-99, 99, n, np.int16) for n in (200, 50))
    np.testing.assert_array_equal(jfft.signal.convolve(x, h, method="direct"), np.convolve(x, h))


@pytest.mark.parametrize("weights", [2**26, 1])
def test_the_nufft_in_one_chunk_and_in_several(weights, monkeypatch):
    monkeypatch.setattr(portable, "_WEIGHTS_PER_FUSED_CHUNK", weights)
    count = 600 + (weights == 1)  # A new shape is lowered anew.
    points, c, f = noise(count), noise(2, count), noise(2, 12)
    matrix = np.exp(1j * np.outer(np.float64(points), np.arange(-6, 6)))
    assert_close(jfft.nufft1(12, c, points, eps=1e-5), c @ matrix, 1e-5)
    assert_close(jfft.nufft2(f, points, eps=1e-5), f @ matrix.conj().T, 1e-5)


@pytest.mark.parametrize(
    ("flags", "is_chunked"),
    [
        ("", False),
        ("--xla_gpu_deterministic_ops=false", False),
        ("--xla_gpu_deterministic_ops=true", True),
        ("--xla_gpu_exclude_nondeterministic_ops", True),
    ],
)
def test_a_deterministic_scatter_keeps_its_chunks_small(flags, is_chunked, monkeypatch):
    jax.devices()  # The backend has to start with the real flags.
    monkeypatch.setenv("XLA_FLAGS", flags)
    jax.clear_caches()
    points = jax.ShapeDtypeStruct((10**6,), np.float32)
    text = jax.jit(functools.partial(jfft.nufft1, 64)).lower(points, points).as_text()
    assert ("tensor<1000000x2xi32>" not in text) == is_chunked


@pytest.mark.parametrize("shape", [(3, 8), (2, 7), (4, 5, 6), (2, 3, 4, 1)])
def test_a_huge_inverse_takes_only_forward_ffts(shape, monkeypatch):
    monkeypatch.setattr(dft, "_MOST_SCALED_ON_GPU", 0)
    z, axes = noise(*shape) + 1j * noise(*shape), tuple(range(1, len(shape)))
    half = z[..., : shape[-1] // 2 + 1]

    @jax.jit
    def run(z, half):
        forward = functools.partial(jfft.rfftn, axes=axes)
        pulled = jax.linear_transpose(forward, z.real)(half)[0]
        return jfft.ifftn(z, axes=axes), jfft.irfftn(half, shape[1:], axes), pulled

    text = run.lower(z, half).as_text()
    assert "RFFT" in text
    assert "IFFT" not in text
    assert "IRFFT" not in text
    inverse, real, pulled = run(z, half)
    assert_close(inverse, np.fft.ifftn(z, axes=axes))
    assert_close(real, np.fft.irfftn(half, shape[1:], axes))
    assert_close(pulled, np.fft.fftn(half, shape[1:], axes).real)

"""The promised accuracy at every kind of length, against SciPy in a higher precision."""

import itertools

import jax
import numpy as np
import pytest
import scipy.fft

import jfft
from tests.helpers import FFT_ERROR, noise, relative_error, widened

# Each butterfly, Rader's algorithm plain and padded, and two large primes together.
QUICK = [1, 2, 3, 11, 13, 14, 15, 16, 17, 47, 64, 97, 323, 400, 1009, 4096, 6250, 10007, 2**17]

POWERS = [*(2**k for k in range(10, 23)), 3**7, 3**13, 5**9, 7**7, 11**5, 13**5]
MIXED = [1000, 6000, 44100, 48000, 30030, 510510, 10**6, 2 * 1009, 1009**2, 2**22 - 1]
PRIMES = [521, 1021, 2039, 4099, 8191, 16381, 65537, 131071, 524287, 1048573, 4194301]

precisions = pytest.mark.parametrize("precision", [np.float32, np.float64])


def references(n, batch, precision):
    """Yield each transform's name, input and result. One slow, wide FFT gives the first three."""
    z = noise((batch, n), np.promote_types(precision, np.complex64), seed=n)
    spectrum = scipy.fft.fft(widened(z))
    mirrored, bins = np.roll(spectrum[:, ::-1], 1, -1), n // 2 + 1
    yield "fft", z, spectrum
    yield "ifft", z, mirrored / n
    yield "rfft", z.real, (spectrum[:, :bins] + mirrored[:, :bins].conj()) / 2
    yield "irfft", z[:, :bins], scipy.fft.irfft(widened(z[:, :bins]), n)


def check_lengths(lengths, precision):
    """One line alone and a batch take different routes through the kernel."""
    inputs, expected = {}, {}
    for n in lengths:
        batch = 1 if n > 2**16 else max(2, min(19, 2**17 // n))
        for (name, x, y), rows in itertools.product(references(n, batch, precision), {1, batch}):
            inputs[name, rows, n], expected[name, rows, n] = x[:rows], y[:rows]

    def transform(inputs):
        return {key: getattr(jfft, key[0])(x, key[2]) for key, x in inputs.items()}

    for key, result in jax.jit(transform)(inputs).items():
        assert relative_error(result, expected[key]) <= FFT_ERROR[np.dtype(precision)], key


@precisions
@pytest.mark.parametrize("n", QUICK)
def test_sample_of_lengths(n, precision, x64):
    check_lengths([n], precision)


@pytest.mark.slow
@precisions
@pytest.mark.parametrize("first", range(1, 513, 64))
def test_every_short_length(first, precision, x64):
    check_lengths(range(first, first + 64), precision)
    jax.clear_caches()


@pytest.mark.slow
@precisions
@pytest.mark.parametrize("n", POWERS + MIXED + PRIMES)
def test_long_lengths(n, precision, x64):
    check_lengths([n], precision)

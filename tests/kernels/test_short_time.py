"""The short-time kernels, against the definition."""

import jax
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from jfft._primitives.short_time.spectrogram import Spectrogram
from jfft._primitives.short_time.transform import Framing, ShortTime
from tests.helpers import FFT_ERROR, assert_close, lowered, noise, widened

pytestmark = pytest.mark.usefixtures("kernels", "x64")


@st.composite
def transforms(draw):
    size, hop, frames = draw(st.integers(3, 50)), draw(st.integers(1, 60)), draw(st.integers(8, 90))
    start = draw(st.integers(-2 * size, size))
    length = max(
        start + (frames - 1) * hop + size + draw(st.integers(-2 * size, size)), 2 * size + hop
    )
    n = size + draw(st.integers(0, 9))
    choices = range(n), range(3), (-1, 1), (1, 2)
    return ShortTime(
        Framing(length, size, hop, frames, start), n, *(draw(st.sampled_from(c)) for c in choices)
    )


def by_definition(transform, x, spectra, window):
    """The analysis of x, and the synthesis from the spectra."""
    framing, n = transform.framing, transform.n
    j, k = np.arange(framing.size), np.arange(n // 2 + 1)[:, None]
    matrix = np.exp(transform.sign * 2j * np.pi * (k * (j + transform.shift) % n) / n) * window
    matrix *= np.where(2 * k % n == 0, 1, transform.interior_weight)
    trends = np.linalg.qr(np.vander(j - j.mean(), 2, increasing=True))[0][
        :, : transform.trend_terms
    ]
    matrix -= matrix @ trends @ trends.T

    places = framing.start + framing.hop * np.arange(framing.frames) + j[:, None]
    places = np.where((places >= 0) & (places < framing.length), places, -1)
    sums = np.zeros((len(x), framing.length + 1))
    np.add.at(sums, (slice(None), places), (matrix.T @ spectra).real)
    return matrix @ np.pad(x, [(0, 0), (0, 1)])[:, places], sums[:, :-1]


@settings(max_examples=50)
@given(transforms(), st.sampled_from([np.float32, np.float64]))
@example(ShortTime(Framing(150_000, 400, 160, 938, -200), 400, trend_terms=1), np.float32)
@example(ShortTime(Framing(90_000, 600, 120, 751, -300), 1024, 212), np.float64)
def test_each_kernel_computes_the_definition(transform, precision):
    n, frames = transform.n, transform.framing.frames
    x, window = (
        noise((2, transform.framing.length), precision),
        noise(transform.framing.size, precision),
    )
    spectra = noise((2, n // 2 + 1, frames), np.promote_types(precision, np.complex64))
    filters = np.triu(abs(noise((3, n // 2 + 1), precision)))

    def everything(x, spectra, window):
        return (
            transform.analyze(x, window),
            transform.synthesize(spectra, window),
            Spectrogram(transform, 1)(x, window),
            Spectrogram(transform)(x, window, filters),
            Spectrogram(transform, 2, 2, is_summed=True)(x, window),
        )

    assert lowered(everything, x, spectra, window, platform="cpu").count("custom_call @jfft_s") == 5
    analysis, synthesis = by_definition(
        transform, *(np.asarray(a, np.result_type(a, float)) for a in (x, spectra, window))
    )
    power, gain = abs(analysis) ** 2, np.where(2 * np.arange(n // 2 + 1) % n == 0, 1, 2)
    expected = analysis, synthesis, abs(analysis), filters @ power, power.sum(-1) * gain
    assert_close(
        jax.jit(everything)(x, spectra, window), expected, 2 * FFT_ERROR[np.dtype(precision)]
    )


def test_a_large_offset_costs_the_trend_no_accuracy():
    transform = ShortTime(Framing(4096, 256, 128, 31), 256, trend_terms=2)
    x, window = 1e4 + noise((1, 4096)), np.ones(256, np.float32)
    expected, _ = by_definition(transform, widened(x), np.zeros((1, 129, 31)), window)
    assert_close(transform.analyze(jax.numpy.array(x), jax.numpy.array(window)), expected)

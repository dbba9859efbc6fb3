"""The kernels that take a loss or a spectrogram back to its signal, against the definition."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from jfft._primitives.short_time.distance import Distance, Signal
from jfft._primitives.short_time.spectrogram import Spectrogram
from jfft._primitives.short_time.transform import Framing, ShortTime
from jfft.audio import melspectrogram, multi_resolution_stft_loss
from jfft.signal import welch
from tests.helpers import FFT_ERROR, assert_close, lowered, noise
from tests.kernels.test_short_time import by_definition, transforms

pytestmark = pytest.mark.usefixtures("kernels", "x64")

precisions = st.sampled_from([np.float32, np.float64])

# One row this long is shared among threads.
LONG = ShortTime(Framing(60_000, 400, 160, 376, -200), 400)


def analysis_of(transform, x, window):
    silence = np.zeros((len(x), transform.n // 2 + 1, transform.framing.frames))
    return by_definition(transform, x.astype(float), silence, window.astype(float))[0]


def pulled_back(transform, x, window, spectra, slopes):
    """Return the gradient in x of a function with these derivatives in the squared magnitudes."""
    cotangent = 2 * slopes * spectra.conj()
    return by_definition(transform, x.astype(float), cotangent, window.astype(float))[1]


@settings(max_examples=6)
@given(transforms(), precisions)
@example(LONG, np.float32)
def test_the_gradient_of_each_spectrogram_is_that_of_the_definition(transform, precision):
    bins, framing = transform.n // 2 + 1, transform.framing
    x, window = noise((2, framing.length), precision), noise(framing.size, precision)
    filters = np.triu(abs(noise((5, bins), precision)))
    filters[1] = 0
    shapes = (2, bins, framing.frames), (2, 5, framing.frames), (2, bins)
    weights = [noise(shape, precision, seed=1) for shape in shapes]

    def gradients(x):
        functions = (
            lambda x: Spectrogram(transform, 1)(x, window),
            lambda x: Spectrogram(transform)(x, window, filters),
            lambda x: Spectrogram(transform, 2, 2, is_summed=True, divisor=3)(x, window),
        )
        return [jax.vjp(f, x)[1](w) for f, w in zip(functions, weights, strict=True)]

    assert lowered(gradients, x, platform="cpu").count("@jfft_spectrogram_pullback_v1") == 3
    spectra = analysis_of(transform, x, window)
    gain = np.where(2 * np.arange(bins) % transform.n == 0, 1, 2)
    slopes = (
        weights[0] / np.maximum(2 * abs(spectra), 1e-100),
        filters.T.astype(float) @ weights[1],
        (weights[2] * gain / 3)[..., None],
    )
    of_magnitudes, *of_powers = jax.jit(gradients)(x)
    expected = [pulled_back(transform, x, window, spectra, each) for each in slopes]
    # The direction of a small bin magnifies its rounding.
    assert_close(of_magnitudes, expected[0], 30 * FFT_ERROR[np.dtype(precision)])
    assert_close(of_powers, expected[1:], 3 * FFT_ERROR[np.dtype(precision)])


@settings(max_examples=6)
@given(transforms(), precisions, st.booleans())
@example(LONG, np.float32, True)
def test_the_distance_and_its_gradient_are_those_of_the_definition(transform, precision, reflects):
    """The rows have each order of the gains, and the floor is high enough to catch many bins."""
    framing, eps = transform.framing, precision(transform.framing.size / 8)
    x, y = (noise((3, framing.length), precision, seed) for seed in (1, 2))
    window, weights = noise(framing.size, precision), noise((4, 3), precision, seed=3)
    x_gain, y_gain = precision([[1], [8], [0.5]]), precision([[1], [2], [4]])

    frames = precision([[framing.frames], [framing.frames // 2 + 1], [framing.frames - 1]])
    distance = Distance(transform, reflects and max(framing.margins) < framing.length)

    def sums_and_gradient(x):
        def sums_of(x):
            return jnp.stack(
                distance(Signal(x, x_gain), Signal(y, y_gain), window, jnp.asarray(eps), frames)
            )

        sums, pullback = jax.vjp(sums_of, x)
        return sums, pullback(weights)

    assert lowered(sums_and_gradient, x, platform="cpu").count("@jfft_spectral_distance_v2") == 2
    margins = framing.margins if distance.is_reflected else (0, 0)
    places = np.pad(np.arange(framing.length), margins, "reflect")
    padded = transform.after_padding(*margins)
    spectra, wanted = (analysis_of(padded, each[:, places], window) for each in (x, y))
    p, t = (np.maximum(abs(z), float(eps) ** 0.5) for z in (spectra, wanted))
    gain, counts = (
        np.minimum(x_gain, y_gain)[..., None],
        np.arange(framing.frames) < frames[..., None],
    )
    errors = gain * (p - t)
    terms = [
        counts * term
        for term in (errors**2, abs(errors), (y_gain[..., None] * t) ** 2, abs(np.log(t / p)))
    ]
    per_square, per_error, _, per_log = weights[..., None, None]
    slopes = (
        per_square * gain * 2 * errors + (per_error * gain + per_log / p) * np.sign(p - t)
    ) / (2 * p)
    slopes = slopes * counts * (abs(spectra) ** 2 > eps)
    expected = np.zeros(x.shape)
    np.add.at(
        expected, (slice(None), places), pulled_back(padded, x[:, places], window, spectra, slopes)
    )

    sums, gradient = jax.jit(sums_and_gradient)(x)
    error = 3 * FFT_ERROR[np.dtype(precision)]
    assert_close(list(sums), [term.sum((1, 2)) for term in terms], error)
    assert_close(gradient, expected, error)


def test_vmap_keeps_the_gradient_of_the_loss_fused():
    x = noise((3, 3000))
    program = lowered(jax.vmap(jax.grad(multi_resolution_stft_loss)), x, x, platform="cpu")
    assert set(re.findall(r"custom_call @(\w+)", program)) == {"jfft_spectral_distance_v2"}


def test_the_loss_has_no_gradient_where_the_signals_agree():
    """Both signals have to round alike, or the sign of their difference would be noise."""
    x = noise((2, 3000))
    gradient = jax.jit(jax.grad(lambda y: multi_resolution_stft_loss(y, x).sum()))(x)
    np.testing.assert_array_equal(gradient, 0)


@pytest.mark.parametrize("levels", [lambda x: welch(x)[1], melspectrogram], ids=["welch", "mel"])
def test_the_gradient_of_a_loud_logarithm_does_not_underflow(levels):
    gradient = jax.jit(jax.grad(lambda x: jnp.log(levels(x)).sum()))
    # With a larger gain, the derivative of the logarithm would itself underflow.
    x, gain = noise(50_000), np.float32(2.0**58)
    assert_close(gain * gradient(gain * x), gradient(x))

"""Ill-conditioned recurrences whose coefficients are traced, complex or changing, on both paths."""

import jax
import numpy as np
import pytest
import scipy.signal

from jfft import signal
from tests import references
from tests.helpers import assert_close, noise, relative_error, widened

pytestmark = [pytest.mark.optimised, pytest.mark.usefixtures("path")]

SECTIONS = {
    "20 Hz high-pass": scipy.signal.butter(2, 20, "high", fs=48000, output="sos"),
    "50 Hz notch": np.concatenate(scipy.signal.iirnotch(50, 100, fs=48000))[None],
    "double pole": np.array([[1, 0, 0, 1, -2 * 0.999, 0.999**2]]),
    "oscillator": np.array([[1, 0, 0, 1, -2 * np.cos(0.01), 1]]),
    "double integrator": np.array([[1, 0, 0, 1, -2, 1]]),
    "48 Hz high-pass of order 5": scipy.signal.butter(5, 48, "high", fs=16000, output="sos"),
    "wide band-stop": scipy.signal.butter(3, [0.02, 0.97], "stop", output="sos"),
    "narrow band": scipy.signal.ellip(6, 1, 60, [0.01, 0.012], "band", output="sos"),
    "near Nyquist": scipy.signal.cheby1(8, 1, 0.99, "high", output="sos"),
    "eleven sections": scipy.signal.butter(11, [0.2, 0.3], "band", output="sos"),
}
POLYNOMIALS = {
    "order 3": scipy.signal.butter(3, 0.01),
    "high-pass": scipy.signal.butter(4, 0.03, "high"),
    "chebyshev": scipy.signal.cheby1(4, 1, 0.012),
    "two oscillators": ([1], np.convolve([1, -1.5, 1], [1, -1.75, 1])),
    "order 6": scipy.signal.butter(6, 0.08),
    "band": scipy.signal.butter(3, [0.1, 0.15], "band"),
    "order 8": scipy.signal.butter(8, 0.15),
}


def assert_meets_the_bar(ours, reference, *arrays):
    """The bar is 1e-5 in single precision, or four times the reference's own error."""
    exact = reference(*map(widened, arrays))
    floor = 1e-5 if np.finfo(arrays[-1].dtype).bits == 32 else 1e-14
    bar = max(floor, 4 * relative_error(reference(*arrays), exact))
    result = jax.jit(ours)(*arrays)
    assert np.finfo(result.dtype).dtype == np.finfo(arrays[-1].dtype).dtype
    assert relative_error(result, exact) <= bar


@pytest.mark.slow
@pytest.mark.parametrize("name", SECTIONS)
def test_traced_sections(name):
    sos = np.float32(SECTIONS[name])
    assert_meets_the_bar(signal.sosfilt, scipy.signal.sosfilt, sos, noise(200_000))


@pytest.mark.parametrize("name", POLYNOMIALS)
def test_traced_polynomials(name):
    b, a = map(np.float32, POLYNOMIALS[name])
    assert_meets_the_bar(signal.lfilter, scipy.signal.lfilter, b, a, noise(200_000))


def test_traced_sections_on_an_offset_and_on_a_tiny_signal():
    high = np.float32(scipy.signal.bessel(7, 0.99, "high", output="sos"))
    assert_meets_the_bar(signal.sosfilt, scipy.signal.sosfilt, high, noise(200_000) + 1000)
    # Its first section has a gain of 1e-17.
    low, x = np.float32(scipy.signal.butter(8, 0.005, output="sos")), noise(200_000) * 1e-21
    assert_close(jax.jit(signal.sosfilt)(low, x), scipy.signal.sosfilt(widened(low), x), 1e-5)


@pytest.mark.parametrize("name", ["wide band-stop", "eleven sections"])
def test_traced_sections_carry_their_state(name):
    def in_two_parts(sosfilt):
        def function(sos, x):
            first, state = sosfilt(sos, x[:1000], zi=np.zeros((len(sos), 2), x.dtype))
            return first + sosfilt(sos, x[1000:], zi=state)[0]

        return function

    functions = map(in_two_parts, (signal.sosfilt, scipy.signal.sosfilt))
    assert_meets_the_bar(*functions, np.float32(SECTIONS[name]), noise(2000) + 3)


@pytest.mark.slow
@pytest.mark.parametrize("factor", [1, 1j])
def test_a_narrow_polynomial_in_double_precision(factor, x64):
    b, a = scipy.signal.butter(4, [1, 4], "band", fs=500)
    x = noise((4, 16_000), float)
    assert_meets_the_bar(signal.lfilter, scipy.signal.lfilter, b * factor, a, x)


@pytest.mark.parametrize("order", [2, 4])
def test_complex_poles(order):
    turns = np.exp(0.7j * np.arange(order + 1))
    b, a = (np.complex64(c * turns) for c in scipy.signal.butter(order, 0.001 * order**2))
    assert_meets_the_bar(signal.lfilter, scipy.signal.lfilter, b, a, noise(50_000))


@pytest.mark.slow
def test_a_triple_integrator():
    b, a, x = [1], [1, -3, 3, -1], noise((4, 1_000_000))
    exact = x.astype(np.longdouble).cumsum(-1).cumsum(-1).cumsum(-1)
    scipys_error = relative_error(scipy.signal.lfilter(b, a, widened(x)), exact)
    assert_close(signal.lfilter(b, a, x), exact, 4 * scipys_error)
    # In single precision, SciPy overflows on a signal much longer than this.
    assert_meets_the_bar(signal.lfilter, scipy.signal.lfilter, *map(np.float32, (b, a, x[:, :500])))


def sweeping(order, cutoff, length):
    """Return a low-pass denominator for each sample, whose cut-off wanders by a tenth."""
    steps = [scipy.signal.butter(order, cutoff * (1 + k / 100))[1][1:] for k in range(11)]
    return np.repeat(steps, -(-length // 11), axis=0)[:length]


@pytest.mark.parametrize(("order", "cutoff"), [(2, 0.001), (4, 0.008), (8, 0.1)])
def test_allpole(order, cutoff):
    x, a = noise(20_000), np.float32(scipy.signal.butter(order, cutoff)[1])

    def fixed(a, x):
        return scipy.signal.lfilter(a[:1], a, x)

    assert_meets_the_bar(lambda a, x: signal.allpole(a[None, 1:].repeat(len(x), 0), x), fixed, a, x)
    changing = np.float32(sweeping(order, 2 * cutoff, len(x)))
    assert_meets_the_bar(signal.allpole, references.allpole, changing, x)


def test_silence_does_not_overflow_in_an_unstable_filter():
    late, sos = np.pad(np.ones(3, np.float32), (50_000, 0)), np.float32([[1, 0, 0, 1, -2, 0]])
    np.testing.assert_array_equal(signal.sosfilt(sos, late)[-4:], [0, 1, 3, 7])
    growing = np.asarray(signal.sosfilt(sos, late[::-1]))
    assert_close(growing[:100], scipy.signal.sosfilt(widened(sos), late[::-1])[:100], 1e-6)
    assert not np.isfinite(growing[130:]).any()


def test_a_nan_in_a_coefficient_shows():
    sos = np.float32([[1, 0, 0, 1, np.nan, 0]])
    assert np.isnan(signal.sosfilt(sos, noise(300))[1:]).all()

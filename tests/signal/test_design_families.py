"""Elliptic, Bessel and comb filters, and `iirfilter`, with concrete and with traced parameters."""

import warnings

import jax
import numpy as np
import pytest
import scipy.signal

from jfft import signal
from tests.helpers import assert_close

ERROR = 1e-10
BANDS = ("lowpass", "highpass", "bandpass", "bandstop")


def edges_of(band, rng):
    return np.sort(rng.uniform(0.02, 0.98, 2)) if "band" in band else rng.uniform(0.02, 0.98)


@pytest.mark.parametrize(
    "ftype",
    [
        *("butter", "Butterworth", "cheby1", "chebyshev1", "chebyshevI", "cheby2", "chebyshev2"),
        *("chebyshevII", "ellip", "elliptic", "cauer", "bessel", "bessel_delay", "bessel_mag"),
    ],
)
def test_iirfilter_is_scipys_for_concrete_parameters(ftype, x64):
    rng = np.random.default_rng(0)
    for band in BANDS:
        for output in ("ba", "zpk", "sos"):
            args = 3.0, edges_of(band, rng), 1, 40, band, bool(rng.integers(2)), ftype, output
            assert_close(signal.iirfilter(*args), scipy.signal.iirfilter(*args), 1e-15)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("order", "band", "analog", "output"),
    [
        (1, "highpass", False, "ba"),
        (2, "lowpass", False, "zpk"),
        (3, "bandpass", True, "ba"),
        (5, "bandstop", False, "sos"),
        (5, "lowpass", True, "zpk"),
        (8, "bandpass", False, "sos"),
    ],
)
def test_a_traced_elliptic_filter_is_scipys(order, band, analog, output, x64):
    traced = jax.jit(lambda *args: signal.ellip(order, *args, band, analog, output))
    rng = np.random.default_rng(order)
    for _ in range(30):
        args = 10 ** rng.uniform(-3, 0.7), rng.uniform(15, 150), edges_of(band, rng)
        expected = scipy.signal.ellip(order, *args, band, analog, output)
        assert_close(traced(*args), expected, ERROR)


def test_a_stopband_may_be_barely_below_the_passband(x64):
    traced = jax.jit(lambda rs: signal.ellip(2, 3, rs, 1, analog=True, output="zpk"))
    for rs in (3.003, 3.1, 5.0):
        _, (edge, far) = scipy.signal.freqs_zpk(*map(np.array, traced(rs)), [1, 1e9])
        np.testing.assert_allclose(20 * np.log10(np.abs([edge, far])), [-3, -rs], rtol=1e-7)


@pytest.mark.parametrize(
    ("order", "band", "norm", "output"),
    [(3, "bandpass", "phase", "sos"), (4, "highpass", "mag", "zpk"), (9, "lowpass", "delay", "ba")],
)
def test_a_bessel_filter_is_scipys(order, band, norm, output, x64):
    def design(edges, module=signal):
        return module.bessel(order, edges, band, False, output, norm, 100)

    traced, rng = jax.jit(design), np.random.default_rng(order)
    for edges in (50 * edges_of(band, rng) for _ in range(10)):
        assert_close([design(edges), traced(edges)], [design(edges, scipy.signal)] * 2, ERROR)


@pytest.mark.optimised
def test_a_traced_elliptic_filter_keeps_its_response_in_single_precision():
    traced = jax.jit(lambda *args: signal.ellip(6, *args, output="sos"))
    rng = np.random.default_rng(0)
    for _ in range(30):
        args = np.float32([rng.uniform(0.05, 3), rng.uniform(40, 120), rng.uniform(0.1, 0.9)])
        designs = np.float64(traced(*args)), scipy.signal.ellip(6, *args.tolist(), output="sos")
        actual, expected = (scipy.signal.freqz_sos(sos, 4096)[1] for sos in designs)
        assert abs(actual - expected).max() < 1e-4


def test_an_analog_gain_fits_in_single_precision_where_the_product_of_the_poles_does_not():
    gain = jax.jit(lambda w: signal.cheby2(9, 60, w, analog=True, output="zpk")[2])(1e5)
    assert gain == pytest.approx(scipy.signal.cheby2(9, 60, 1e5, "low", True, "zpk")[2], rel=1e-5)


@pytest.mark.parametrize("ftype", ["notch", "Peak"])
@pytest.mark.parametrize("pass_zero", [False, True])
def test_a_comb_is_scipys(ftype, pass_zero, x64):
    def design(quality, module=signal):
        return module.iircomb(60, quality, ftype, 420, pass_zero=pass_zero)

    traced = jax.jit(design)
    for quality in (1.5, 30.0, 1000.0):
        assert_close([design(quality), traced(quality)], [design(quality, scipy.signal)] * 2, ERROR)


def test_a_comb_of_thousands_of_teeth_is_judged_by_one(monkeypatch):
    monkeypatch.delattr(np, "roots")
    with warnings.catch_warnings(action="error"):
        design = signal.iircomb(10, 30, fs=48000)
    assert all(isinstance(part, jax.Array) for part in design)
    assert_close(design, scipy.signal.iircomb(10, 30, fs=48000), 1e-7)
    with pytest.warns(UserWarning, match="float64 NumPy"):
        design = signal.iircomb(10, 1e7, fs=48000)
    assert_close(design, scipy.signal.iircomb(10, 1e7, fs=48000), 1e-15)


def test_a_fundamental_in_single_precision_divides_the_rate_to_that_precision():
    assert_close(signal.iircomb(jax.numpy.array(0.1), 30), scipy.signal.iircomb(0.1, 30), 1e-7)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: signal.ellip(4, 40, 1, 0.2), ValueError, "rs is 1.0, and rp is 40"),
        (lambda: signal.ellip(4, 0, 40, 0.2), ValueError, "rp is 0"),
        (lambda: signal.ellip(2.5, 1, 40, 0.2), TypeError, "N is 2.5"),
        (lambda: signal.bessel(4, 0.2, norm="gain"), ValueError, "norm is 'gain'"),
        (lambda: signal.iirfilter(4, 0.2), ValueError, "bandpass filter, pass two"),
        (lambda: signal.iirfilter(4, [0.2, 0.3], ftype="cheby"), ValueError, "ftype is 'cheby'"),
        (lambda: signal.iirfilter(4, [0.2, 0.3], 1, ftype="ellip"), ValueError, "rs is None"),
        (lambda: signal.iircomb(60, 30, fs=1000), ValueError, r"not divide.*such as 58\.82"),
        (lambda: signal.iircomb(500, 30, fs=1000), ValueError, "Nyquist"),
        (lambda: signal.iircomb(0.5, -1), ValueError, "Q is -1"),
        (lambda: signal.iircomb(0.5, 30, "comb"), ValueError, "ftype is 'comb'"),
        (lambda: jax.jit(signal.iircomb)(0.5, 30), TypeError, "w0 is traced"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=rf"jfft\.signal\.\w+: .*{message}"):
        call()

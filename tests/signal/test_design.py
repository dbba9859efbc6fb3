"""Filter design and frequency responses, with parameters that are known and that are traced."""

import warnings

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal

from jfft import signal
from tests.derivatives import check_second_derivatives
from tests.helpers import assert_close, noise

pytestmark = pytest.mark.usefixtures("x64")

ERROR = 1e-10
RIPPLES = {"butter": [], "cheby1": [0.7], "cheby2": [35.0]}
EDGES = {
    "low": [9.0, 41.0],
    "high": [3.0, 33.0],
    "band": [[7.0, 12.0], [2.0, 44.0]],
    "stop": [[29.0, 37.0], [3.0, 41.0]],
}


def in_order(result):
    """Roots as the polynomial that has them."""
    return (
        (*(np.atleast_1d(np.poly(roots)) for roots in result[:2]), result[2])
        if isinstance(result, tuple) and len(result) == 3
        else result
    )


@pytest.mark.parametrize("family", RIPPLES)
@pytest.mark.parametrize("band", EDGES)
@pytest.mark.parametrize("order", [pytest.param(4, marks=pytest.mark.slow), 5])
def test_classical_designs(family, band, order):
    def designs(module, edges, *ripple):
        design = getattr(module, family)
        digital = [
            design(order, *ripple, edges, band, output=o, fs=100) for o in ("ba", "zpk", "sos")
        ]
        return digital + [design(order, *ripple, edges, band, True, o) for o in ("ba", "zpk")]

    traced = jax.jit(lambda *args: designs(signal, *args))
    for edges in EDGES[band]:
        args = np.array(edges), *RIPPLES[family]
        expected = list(map(in_order, designs(scipy.signal, *args)))
        for result in (designs(signal, *args), traced(*args)):
            assert_close(list(map(in_order, result)), expected, ERROR)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("design", "args"),
    [
        (lambda w: signal.butter(1, w, "high", output="sos"), (0.3,)),
        (lambda r, w: signal.cheby1(3, r, w, "band", output="sos"), (1.0, np.array([0.1, 0.7]))),
        (lambda r, w: signal.cheby2(3, r, w, "stop"), (30.0, np.array([0.2, 0.4]))),
        (
            lambda w: signal.butter(3, w, "band", output="sos")[:, 3:].prod(0),
            (np.array([0.25, 0.75]),),
        ),
        (lambda w: signal.butter(1, w, "stop"), (np.array([0.25, 0.75]),)),
        (lambda w, q: signal.iirpeak(w, q), (0.3, 4.0)),
        (lambda f, q, g: signal.biquad("lowshelf", f, q, g, fs=10), (1.0, 0.8, 5.0)),
        (lambda w, beta: signal.firwin(9, w, window=("kaiser", beta)), (np.array([0.2, 0.5]), 3.0)),
    ],
)
def test_parameters_are_differentiable_twice(design, args):
    check_second_derivatives(design, args)


def test_a_gain_too_small_for_single_precision_is_shared_between_sections():
    with jax.enable_x64(False):
        design = lambda w: signal.butter(24, w, output="sos")  # noqa: E731
        for sos in (design(0.01), jax.jit(design)(0.01)):
            assert signal.sosfilt(sos, jnp.ones(20_000))[-1] == pytest.approx(1, abs=2e-3)


def both_ways(function, *args):
    return [function(*args), jax.jit(function)(*args)]


@pytest.mark.parametrize("name", ["iirnotch", "iirpeak"])
def test_notch_and_peak(name):
    expected = getattr(scipy.signal, name)(50, 20, 800)
    assert_close(both_ways(getattr(signal, name), 50, 20, 800), [expected] * 2, ERROR)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("lowpass", [1, -3j, 0]),
        ("highpass", [0, 3j, 1]),
        ("bandpass", [0, 1, 0]),
        ("notch", [1, 0, 1]),
        ("allpass", [1, -1, 1]),
        ("peaking", [1, 100, 1]),
        ("lowshelf", [100, 10 * (9 + 10**0.5 / 3 * 1j) / (-9 + 10**0.5 / 3 * 1j), 1]),
        ("highshelf", [1, 10 * (-9 + 10**0.5 / 3 * 1j) / (9 + 10**0.5 / 3 * 1j), 100]),
    ],
)
def test_a_biquad_has_its_prototypes_response_at_zero_its_frequency_and_nyquist(kind, expected):
    frequencies = np.array([[700.0], [3100.0]])
    for rows in both_ways(
        lambda f: signal.biquad(kind, f, np.full(3, 3), 40, fs=8000), frequencies
    ):
        assert rows.shape == (2, 3, 6)
        for row, (frequency,) in zip(np.array(rows[:, 0]), frequencies, strict=True):
            _, response = scipy.signal.freqz_sos(row[None], np.array([0, frequency, 4000]), fs=8000)
            np.testing.assert_allclose(response, expected, atol=1e-9)


@pytest.mark.parametrize(
    ("taps", "cutoff", "options"),
    [
        (1, 0.3, {}),
        (12, 0.3, {"window": ("kaiser", 4.0)}),
        (13, 20.0, {"pass_zero": "highpass", "fs": 100, "width": 9}),
        (14, [0.2, 0.5], {"pass_zero": False, "scale": False}),
        (15, [0.2, 0.5], {"pass_zero": "bandstop"}),
        (21, [0.1, 0.3, 0.6], {"pass_zero": False}),
    ],
)
def test_firwin(taps, cutoff, options):
    results = both_ways(lambda c: signal.firwin(taps, c, **options), np.array(cutoff))
    assert_close(results, [scipy.signal.firwin(taps, cutoff, **options)] * 2, ERROR)


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize(
    "options",
    [{}, {"worN": 3, "whole": True}, {"worN": 0}, {"worN": 1.5}, {"worN": [1, 7.5], "fs": 20}],
)
def test_responses(dtype, options):
    b, a = noise(9, dtype), noise(4, dtype, seed=1)
    sos = np.insert(noise((3, 5), dtype), 3, 1, axis=1)
    assert_close(signal.freqz(b, a, **options), scipy.signal.freqz(b, a, **options), ERROR)
    assert_close(signal.freqz_sos(sos, **options), scipy.signal.freqz_sos(sos, **options), ERROR)


@pytest.mark.parametrize(
    "options", [{"worN": 5, "include_nyquist": True}, {"worN": np.arange(4.0)}]
)
def test_freqz_broadcasts_the_other_axes(options):
    b, a = noise((6, 2, 1), float), noise((3, 3, 1, 1), float)
    assert_close(signal.freqz(b, a, **options), scipy.signal.freqz(b, a, **options), ERROR)


def test_freqz_names_a_traced_flag():
    with pytest.raises(TypeError, match="include_nyquist is traced"):
        jax.jit(lambda flag: signal.freqz([1.0, 1.0], include_nyquist=flag))(True)


def test_the_response_of_a_narrow_filter_is_accurate_in_single_precision():
    sos = np.float32(scipy.signal.butter(4, 20, "high", fs=48000, output="sos"))
    frequencies = np.geomspace(5, 200, 20)
    _, expected = scipy.signal.freqz_sos(sos.astype(float), frequencies, fs=48000)
    assert_close(
        signal.freqz_sos(np.stack([sos, sos]), frequencies, fs=48000)[1][1], expected, 2e-6
    )


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: signal.butter(4, 600, fs=1000), ValueError, "Nyquist frequency, 500"),
        (lambda: signal.butter(4, [0.3, 0.2], "band"), ValueError, "increase"),
        (lambda: signal.butter(4, [0.2, 0.3]), ValueError, "pass one frequency"),
        (lambda: signal.butter(0, 0.2), ValueError, "N is 0"),
        (lambda: signal.butter(2, 1, analog=True, fs=8), ValueError, "no rate"),
        (lambda: signal.cheby1(4, -1, 0.2), ValueError, "rp is -1"),
        (
            lambda: jax.jit(lambda w: signal.butter(2, w, "low", True, "sos"))(1.0),
            NotImplementedError,
            "analog",
        ),
        (lambda: signal.iirnotch(1.5, 30), ValueError, "Nyquist"),
        (lambda: signal.biquad("peak", 1, 1, fs=8), ValueError, "kind is 'peak'"),
        (lambda: signal.biquad("notch", [1, 5], 1, fs=8), ValueError, "Nyquist"),
        (lambda: signal.biquad("notch", 1, 0, fs=8), ValueError, "q is 0"),
        (lambda: signal.firwin(10, 0.3, pass_zero=False), ValueError, "odd length"),
        (lambda: signal.firwin(11, 0.3, pass_zero="bandpass"), ValueError, "at least two"),
        (lambda: signal.firwin(11, 1.0), ValueError, "Nyquist"),
        (lambda: signal.freqz([1], worN=-1), ValueError, "worN is -1"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=rf"jfft\.signal\.\w+: .*{message}"):
        call()


FRAGILE = {
    "butter": lambda m: m.butter(4, [12, 15], "bandpass", fs=200),
    "near Nyquist": lambda m: m.cheby1(4, 1, 0.9999, output="sos"),
    "roots": lambda m: m.cheby2(4, 40, [0.1, 0.100001], "band", output="zpk"),
    "analog": lambda m: m.butter(6, [100, 101], "band", analog=True),
    "too large": lambda m: m.butter(8, 1e5, analog=True),
    "notch": lambda m: m.iirnotch(50, 1000, fs=48000),
    "peak": lambda m: m.iirpeak(50, 1000, fs=48000),
}
STURDY = {
    "butter": lambda m: m.butter(4, 0.2),
    "band": lambda m: m.butter(4, [12, 15], "bandpass", fs=200, output="sos"),
    "roots": lambda m: m.cheby2(4, 40, 0.01, output="zpk"),
    "analog": lambda m: m.butter(4, 100, analog=True),
    "analog sections": lambda m: m.butter(3, 100, "high", analog=True, output="sos"),
    "notch": lambda m: m.iirnotch(50, 30, fs=1000),
}


@pytest.mark.parametrize("name", FRAGILE)
def test_a_design_that_float32_cannot_hold_is_scipys_own(name):
    with jax.enable_x64(False), pytest.warns(UserWarning, match="float64 NumPy.*through jit"):
        design = FRAGILE[name](signal)
    assert not any(isinstance(part, jax.Array) for part in jax.tree.leaves(design))
    assert_close(design, FRAGILE[name](scipy.signal), ERROR)


@pytest.mark.parametrize("name", STURDY)
def test_any_other_design_is_a_jax_array(name):
    with jax.enable_x64(False), warnings.catch_warnings(action="error"):
        design = STURDY[name](signal)
    assert all(isinstance(part, jax.Array) for part in jax.tree.leaves(design))
    assert_close(design, STURDY[name](scipy.signal), 1e-7)


def test_one_fragile_biquad_keeps_all_the_rows_double():
    expected = signal.biquad("highpass", [2, 2000], 0.7, fs=96000)
    with jax.enable_x64(False):
        assert signal.biquad("highpass", [1000, 2000], 0.7, fs=96000).dtype == np.float32
        assert signal.biquad("highpass", [], 0.7, fs=96000).shape == (0, 6)
        with pytest.warns(UserWarning, match="float64 NumPy"):
            rows = signal.biquad("highpass", [2, 2000], 0.7, fs=96000)
    np.testing.assert_array_equal(rows, expected)

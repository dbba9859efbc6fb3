"""Analog responses, responses from zeros and poles, and group delays. x64 is off by default."""

import functools
from fractions import Fraction

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal

from jfft import signal
from tests.helpers import assert_close, compilations, noise, widened

pytestmark = pytest.mark.filterwarnings("error:jfft")

ERROR = 3e-7  # The result is computed in double precision, and rounded once.
ERROR_IN_SINGLE = 3e-6
SEEDS = range(12)


def random_design(seed, **options):
    """Return a band-pass filter of order 6, from any family."""
    rng = np.random.default_rng(seed)
    low = 10 ** rng.uniform(-4, 9) if options.get("analog") else 10 ** rng.uniform(-1.3, -0.5)
    family = ("butter", "cheby1", "cheby2", "ellip")[seed % 4]
    edges = [low, low * rng.uniform(1.5, 2.5)]
    return scipy.signal.iirfilter(3, edges, 1, 40, "band", ftype=family, **options)


def assert_close_everywhere(actual, expected, error):
    """Compare each value to its own size, so that the stopband counts."""
    for a, b in zip(actual, expected, strict=True):
        assert (a.shape, a.real.dtype) == (b.shape, np.float32)
        np.testing.assert_allclose(a, b, error, 1e-37, equal_nan=False)


@pytest.mark.parametrize(("name", "output"), [("freqs", "ba"), ("freqs_zpk", "zpk")])
def test_analog_responses_match_scipy_at_any_scale(name, output):
    for seed in SEEDS:
        design = random_design(seed, analog=True, output=output)
        expected = getattr(scipy.signal, name)(*design)
        assert_close_everywhere(getattr(signal, name)(*design), expected, ERROR)


@pytest.mark.parametrize("options", [{}, {"worN": 7, "whole": True, "fs": 9}, {"worN": [1, 2]}])
def test_freqz_zpk_matches_scipy(options):
    for seed in SEEDS:
        design = noise(3, complex, seed), noise(2, float, seed), 1.5 - seed
        expected = scipy.signal.freqz_zpk(*design, **options)
        assert_close_everywhere(signal.freqz_zpk(*design, **options), expected, ERROR)


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("freqs", ([1, 0], [1], 8.0)),
        ("freqs", ([0, 2j], [1, 3], [[0, -1], [2, -7]])),
        ("freqs", ([1], [1, 3], 0)),
        ("freqs_zpk", ([], [], [2], None)),
        ("freqz_zpk", (0.5, [], 2, np.int8(3))),
        ("sosfreqz", ([[1, 2, 3, 1, 0, 0.5]], 3, True, 10)),
    ],
)
def test_scalars_lists_and_empty_arguments(name, args):
    result = getattr(signal, name)(*args)
    assert_close_everywhere(result, getattr(scipy.signal, name)(*args), ERROR)


def test_a_complex_frequency_with_no_imaginary_part_is_real():
    assert_close_everywhere(signal.freqs([1, 0], [1], 8 + 0j), np.array([[8], [8j]]), ERROR)


def test_coefficients_beyond_float32_keep_their_digits_when_closed_over():
    w = np.float32([1e3, 1e5, 3e5])
    for name, design in [
        ("freqs", scipy.signal.butter(10, 1e5, analog=True)),
        ("freqs_zpk", scipy.signal.butter(10, 1e5, analog=True, output="zpk")),
        ("freqz_zpk", scipy.signal.butter(20, 0.05, output="zpk", fs=2e3)),
    ]:
        points = w / 1e9 if name == "freqz_zpk" else w
        result = jax.jit(functools.partial(getattr(signal, name), *design))(points)
        expected = getattr(scipy.signal, name)(*design, widened(points))
        assert_close_everywhere(result, expected, ERROR)


@pytest.mark.parametrize(
    ("name", "output", "order", "kind"),
    [("freqs", "ba", 4, "low"), ("freqs", "ba", 4, "high"), ("freqs_zpk", "zpk", 12, "high")],
)
def test_traced_analog_filters_do_not_overflow(name, output, order, kind):
    def power(module, *args):
        return (abs(getattr(module, name)(*args)[1]) ** 2).sum()

    function = jax.jit(getattr(signal, name))
    slope = jax.jit(jax.grad(functools.partial(power, signal), len(output)))
    for cutoff in (1e-7, 1, 1e9):
        design = scipy.signal.butter(order, cutoff, kind, True, output)
        w = cutoff * np.array([0.1, 0.9, 1.2, 10, 1000])
        assert_close_everywhere(
            function(*design, w), getattr(scipy.signal, name)(*design, w), ERROR_IN_SINGLE
        )
        ratio = (w / cutoff) ** (2 * order)
        expected = (1 if kind == "high" else -1) * 2 * order * ratio / (1 + ratio) ** 2 / w
        assert_close(slope(*design, w), expected, 1e-5)


def test_a_long_product_of_traced_factors_does_not_overflow():
    roots = np.float32([-1, -0.99]).repeat(400).reshape(2, -1)
    expected = ((1j - widened(roots[0, 0])) / (1j - widened(roots[1, 0]))) ** 400
    assert_close(jax.jit(signal.freqs_zpk)(*roots, 1, 1.0)[1], expected[None], 1e-4)


def test_a_bank_of_analog_filters_shares_frequencies_that_cover_all_of_it():
    designs = [scipy.signal.butter(2, cutoff, analog=True) for cutoff in (3, 3000)]
    b, a = (np.stack(side, -1)[..., None] for side in zip(*designs, strict=True))
    w, h = signal.freqs(b, a, 9)
    first, last = (scipy.signal.freqs(*design)[0] for design in designs)
    assert_close(w, np.geomspace(first[0], last[-1], 9), ERROR)
    assert_close(h, np.stack([scipy.signal.freqs(*d, widened(w))[1] for d in designs]), ERROR)


def test_freqs_calls_plot_with_its_result():
    calls = []
    w, h = signal.freqs([1], [1, 3], 0, lambda *args: calls.append(args))
    assert [tuple(map(id, call)) for call in calls] == [(id(w), id(h))]


def test_another_design_compiles_nothing():
    def responses(cutoff):
        signal.freqs(*scipy.signal.butter(2, cutoff, analog=True))
        signal.group_delay(scipy.signal.butter(6, cutoff))

    responses(0.2)
    with compilations() as compiled:
        responses(0.3)
    assert compiled == []


def exact_delay(c, angle):
    """Return Re(sum k c[k] z^k / sum c[k] z^k), in rationals at a point exactly on the circle."""
    t = Fraction(np.tan(angle / 2))
    turn = np.array([[1 - t * t, 2 * t], [-2 * t, 1 - t * t]]) / (1 + t * t)
    sums = np.zeros((2, 2), object)
    for k, term in reversed(list(enumerate(map(Fraction, c)))):
        sums = turn @ sums + np.array([[term, k * term], [0, 0]])
    value, ramped = sums.T
    return float(value @ ramped / (value @ value))


@pytest.mark.parametrize("options", [{}, {"w": 5, "whole": True, "fs": 9}, {"w": [0.5, 7]}])
def test_group_delay_matches_scipy(options):
    for seed in SEEDS:
        system = noise(7, complex, seed), noise(3, float, seed)
        expected = scipy.signal.group_delay(system, **options)
        assert_close(signal.group_delay(system, **options), expected, ERROR)


def test_group_delay_is_right_beside_repeated_zeros():
    """SciPy's own result is wrong at both ends of this range."""
    w = np.array([0.002, 0.05, 0.3, 1, 3.14])
    for seed in SEEDS:
        b, a = random_design(seed)
        expected = [exact_delay(b, angle) - exact_delay(a, angle) for angle in w]
        np.testing.assert_allclose(signal.group_delay((b, a), w)[1], expected, 1e-6, 1e-6)


def test_group_delay_of_traced_taps_is_exact_deep_in_the_stopband():
    taps = scipy.signal.firwin(101, 0.2, window=("kaiser", 14))
    scales = np.float32([1, 1e-25, 1e25])
    bank = np.float32(taps + taps[::-1])[:, None, None] * scales[:, None]
    np.testing.assert_array_equal(jax.jit(signal.group_delay)((bank, 1))[1], np.full((3, 512), 50))


def test_a_singular_delay_is_zero_with_a_warning_and_has_no_gradient():
    with pytest.warns(UserWarning, match=r"singular, and set to 0, at w = \[0\]"):
        _, delay = signal.group_delay(([1, -1], 1), 2)
    assert delay.tolist() == [0, 0.5]
    gradient = jax.grad(lambda b: signal.group_delay((b, 1), 2)[1][0])(jnp.array([1.0, -1.0]))
    assert gradient.tolist() == [0, 0]


def test_a_delay_that_rounding_spoils_gets_a_warning():
    with pytest.warns(UserWarning, match=r"over 1% off at \d+ frequencies from .*sections"):
        signal.group_delay(scipy.signal.butter(6, 0.003), np.linspace(0, 0.01, 9))


def test_a_nan_coefficient_gives_a_nan_delay():
    assert np.isnan(signal.group_delay(([1, np.nan], 1), 2)[1]).all()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: signal.freqs([], [1]), ValueError, "empty"),
        (lambda: signal.freqs([1], [1], -2), ValueError, "worN is -2"),
        (lambda: signal.freqs([1], [1], [1j]), TypeError, "worN is complex"),
        (lambda: signal.freqs([1], [1, np.inf]), ValueError, "NaN or infinity"),
        (lambda: signal.freqs(np.ones((2, 3)), 1, [1, 2]), ValueError, r"b has shape \(2, 3\)"),
        (lambda: jax.jit(signal.freqs)(1.0, 1.0), TypeError, "traced filter. Pass an array"),
        (lambda: signal.freqs_zpk([], np.ones((2, 1)), [1, 2, 3]), ValueError, r"k has \(3,\)"),
        (lambda: signal.freqz_zpk([], [], 1, fs=0), ValueError, "fs is 0"),
        (lambda: signal.sosfreqz([1, 2]), ValueError, "sos has shape"),
        (lambda: signal.group_delay([1, 2, 3]), ValueError, "not a pair"),
        (lambda: signal.group_delay((1, 1), -1), ValueError, "w is -1"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=rf"jfft\.signal\.\w+: .*{message}"):
        call()

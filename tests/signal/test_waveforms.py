"""Sweeps, pulses and periodic waves, with x64 off unless a test turns it on."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal

from jfft import signal
from tests.derivatives import check_second_derivatives
from tests.helpers import assert_close, compilations

# Every 97th sample of 10 seconds at 48 kHz.
TIMES = np.arange(0, 480_000, 97) / 48_000
ROUNDING = 3e-7  # Of an angle up to pi, and then of its cosine.


def assert_rounded(actual, expected):
    for a, b in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        assert (a.shape, a.real.dtype) == (np.shape(b), np.float32)
        np.testing.assert_allclose(a, b, rtol=0, atol=ROUNDING)


@pytest.mark.optimised
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "quad", "phi": -90},
        {"method": "q", "vertex_zero": False},
        {"method": "logarithmic", "complex": True},
        {"method": "hyp"},
    ],
)
def test_a_long_sweep_matches_scipy_to_the_rounding_of_float32(options):
    rng = np.random.default_rng(0)
    drawn = rng.uniform([1, 3, 1], [20_000, 20, 20_000], (10, 3))
    for sweep in [(20, 10, 20_000), (20_000, 10, 20), (440.1, 1, 440.1), (-30, 7, -9000), *drawn]:
        expected = scipy.signal.chirp(TIMES, *sweep, **options)
        assert_rounded(signal.chirp(TIMES, *sweep, **options), expected)


@pytest.mark.optimised
def test_concrete_times_stay_exact_beside_a_traced_frequency():
    def with_slope(f1):
        return jax.jvp(lambda f1: signal.chirp(TIMES, 20, 10, f1), (f1,), (1.0,))

    sweep, slope = jax.jit(with_slope)(20_000.0)
    expected = scipy.signal.chirp(TIMES, 20, 10, 20_000, complex=True)
    assert_rounded(sweep, expected.real)
    assert_close(slope, -np.pi * TIMES**2 / 10 * expected.imag)


@pytest.mark.parametrize(
    "t", [np.float32(TIMES), 2**30 + np.arange(5), jnp.arange(2**30, 2**30 + 5), [0, 1], 0.3]
)
def test_times_of_any_type_are_taken_at_their_exact_values(t):
    expected = scipy.signal.chirp(np.float64(t), 0.01, 1, 0.01)
    assert_rounded(signal.chirp(t, 0.01, 1, 0.01), expected)


@pytest.mark.parametrize("method", ["logarithmic", "hyperbolic"])
def test_a_steady_tone_is_a_smooth_case_of_a_sweep(method, x64):
    t = np.array([-0.3, 0, 0.2, 0.5])
    f1 = np.array([[1], [1.001], [1.004], [1.3]])  # The series gives way between these.
    sweep = functools.partial(signal.chirp, t, 1, 1, method=method)
    expected = [scipy.signal.chirp(t, 1, 1, f, method) for f in f1[:, 0]]
    assert_close(sweep(f1), np.array(expected), 1e-12)
    check_second_derivatives(sweep, (f1,))


def test_default_arguments_pass_the_transfer_guard():
    t = jnp.zeros(2)
    with jax.transfer_guard("disallow"):
        results = signal.sawtooth(t), signal.unit_impulse(2)
    assert [y.tolist() for y in results] == [[-1, -1], [1, 0]]


def test_a_new_parameter_compiles_nothing():
    signal.chirp(TIMES, 1, 2, 3)
    with compilations() as compiled:
        signal.chirp(TIMES + 1, 4.5, 6, 7, phi=8)
    assert compiled == []


@pytest.mark.optimised
@pytest.mark.parametrize("name", ["sawtooth", "square"])
def test_a_periodic_wave_jumps_at_the_samples_where_scipys_does(name):
    t = 2 * np.pi * 1000 * (np.arange(-480_000, 480_000, 12) / 48_000)  # Each is on a quarter turn.
    fractions = np.array([0, 0.25, 0.3, 0.5, 1, -0.1, 1.1])[:, None]
    assert_rounded(getattr(signal, name)(t, fractions), getattr(scipy.signal, name)(t, fractions))


@pytest.mark.parametrize("wave", [signal.sawtooth, signal.square])
def test_a_time_or_a_fraction_that_is_not_finite_gives_nan(wave):
    assert np.isnan(wave([np.nan, np.inf, 1], [0.5, 0.5, np.nan])).all()


def test_a_square_wave_has_no_slope():
    assert jax.value_and_grad(signal.square, (0, 1))(4.0, 0.7) == (1, (0, 0))


def test_a_ramp_has_its_slopes_at_either_end_of_the_widths():
    t, width = np.float32([1, 1, -1e-30]), np.float32([0, 1, 1])
    value, slopes = jax.vmap(jax.value_and_grad(signal.sawtooth, (0, 1)))(t, width)
    assert_close(value, np.array([1 - 1 / np.pi, 1 / np.pi - 1, 1]))
    assert_close([s[:2] for s in slopes], list(np.array([[-1, 1], [2 * np.pi - 1, -1]]) / np.pi))
    assert np.isfinite(slopes).all()


@pytest.mark.optimised
@pytest.mark.parametrize("options", [{}, {"retenv": True}, {"retquad": True, "retenv": True}])
def test_gausspulse_matches_scipy(options):
    t = TIMES - 5
    for pulse in [(1000, 0.5, -6), (20_000, 1e-5, -3), (0.3, 2, -40), (0, 1, -6)]:
        expected = scipy.signal.gausspulse(t, *pulse, **options)
        result = signal.gausspulse(t, *pulse, **options)
        assert jax.tree.structure(result) == jax.tree.structure(expected)
        assert_rounded(result, expected)


def test_the_cutoff_time_is_a_double_unless_it_is_traced():
    expected = scipy.signal.gausspulse("cutoff", 5, 0.3, -3, -40)
    cutoff = functools.partial(signal.gausspulse, "cutoff", bw=0.3, bwr=-3, tpr=-40)
    assert cutoff(5) == pytest.approx(expected, 1e-14)
    assert_close(cutoff([5, 10]), np.array([expected, expected / 2]))
    assert_close(jax.value_and_grad(cutoff)(5.0), (expected, -expected / 5))


def test_the_times_set_the_precision(x64):
    for wave in (
        lambda t: signal.chirp(t, 1, 2, 3),
        signal.gausspulse,
        signal.sawtooth,
        signal.square,
    ):
        for given, wanted in [("f2", "f4"), ("f4", "f4"), ("f8", "f8"), ("i4", "f8")]:
            assert jax.eval_shape(wave, np.ones(2, given)).dtype == wanted


@pytest.mark.parametrize(
    "args",
    [
        (7,),
        (7, -2, int),
        (7, [1, 4], bool),
        ((3, 4), "mid", complex),
        ((3, 4), 2),
        ([3, 4], (0, -1)),
        ((3, 4), [0, 2]),
        ((3, 4), ([0, 2], [1, 3])),
    ],
)
def test_unit_impulse_matches_scipy(args):
    expected = jnp.asarray(scipy.signal.unit_impulse(*args))
    np.testing.assert_array_equal(signal.unit_impulse(*args), expected, strict=True)


def test_a_traced_index_out_of_range_gives_no_impulse():
    impulses = jax.vmap(functools.partial(signal.unit_impulse, 2))(np.array([-3, -1, 0, 2]))
    assert impulses.tolist() == [[0, 0], [0, 1], [1, 0], [0, 0]]


@pytest.mark.parametrize(
    ("name", "args", "error", "message"),
    [
        ("chirp", (TIMES, 1, 2, 3, "cubic"), ValueError, "method is 'cubic'"),
        ("chirp", (TIMES, 1, 0, 3), ValueError, "t1 is 0"),
        ("chirp", (TIMES, 0, 2, 3, "log"), ValueError, "f0 is 0"),
        ("chirp", (TIMES, 1, 2, 0, "hyp"), ValueError, "f1 is 0"),
        ("chirp", (TIMES, -1, 2, 3, "log"), ValueError, "one sign"),
        (
            "chirp",
            (TIMES, [1, 2], 2, 3),
            ValueError,
            r"f0 has shape \(2,\).*broadcast together",
        ),
        ("sawtooth", (1j,), TypeError, "t is complex"),
        ("square", (TIMES, None), TypeError, "duty is None"),
        ("gausspulse", ("cut",), ValueError, "t is 'cut'"),
        ("gausspulse", (TIMES, -1), ValueError, "fc is -1"),
        ("gausspulse", (TIMES, 1, 0), ValueError, "bw is 0"),
        ("gausspulse", (TIMES, 1, 1, 0), ValueError, "bwr is 0"),
        ("gausspulse", ("cutoff", 1, 1, -6, 0), ValueError, "tpr is 0"),
        ("unit_impulse", (-1,), ValueError, "shape is -1"),
        ("unit_impulse", (4, "end"), ValueError, "idx is 'end'"),
        ("unit_impulse", (4, 1.5), TypeError, "idx has 1.5"),
        ("unit_impulse", (4, 4), IndexError, "idx has 4"),
        ("unit_impulse", (4, (1, 1)), IndexError, "one position for each axis"),
    ],
)
def test_bad_arguments_are_named(name, args, error, message):
    with pytest.raises(error, match=f"jfft.signal.{name}: .*{message}"):
        getattr(signal, name)(*args)

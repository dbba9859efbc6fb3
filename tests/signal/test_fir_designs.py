"""`firwin2`, `firls` and batches of `firwin`, with x64 off unless a test turns it on."""

import functools

import jax
import numpy as np
import pytest
import scipy.linalg
import scipy.signal

from jfft import signal
from jfft.signal._design.toeplitz import solve_toeplitz
from tests.derivatives import check_first_derivatives, check_second_derivatives
from tests.helpers import assert_close, noise


def looped(design, *batches):
    return np.array([design(*(np.float64(x) for x in row)) for row in zip(*batches, strict=True)])


def assert_rows_close(actual, expected, error):
    assert actual.shape == expected.shape
    assert_close(list(np.asarray(actual)), list(expected), error)


def rising(rng, shape):
    """Draw float32 frequencies between 0 and 1 that increase along the last axis."""
    sums = rng.uniform(0.2, 1, (*shape[:-1], shape[-1] + 1)).cumsum(-1)
    return np.float32(sums[..., :-1] / sums[..., -1:])


@pytest.mark.parametrize(("edges", "pass_zero"), [(1, True), (1, False), (2, False), (3, True)])
def test_firwin_designs_a_batch(edges, pass_zero):
    cutoffs = rising(np.random.default_rng(edges), (6, edges))
    ours, theirs = (
        functools.partial(m.firwin, 21, pass_zero=pass_zero) for m in (signal, scipy.signal)
    )
    for design in (ours, jax.jit(ours)):
        taps = design(cutoffs.reshape(2, 3, edges))
        assert_rows_close(taps.reshape(6, 21), looped(theirs, cutoffs), 2e-6)


@pytest.mark.optimised
@pytest.mark.parametrize(
    ("numtaps", "options"),
    [
        (1, {}),
        (1001, {"window": ("kaiser", 8)}),
        (16, {"window": None, "nfreqs": 41}),
        (15, {"antisymmetric": True}),
        (32, {"antisymmetric": True, "fs": 48000}),
    ],
)
def test_firwin2_matches_scipy_on_random_responses_with_steps(numtaps, options):
    rng = np.random.default_rng(numtaps)
    inner = rising(rng, (20, 4))
    inner[:5, 1] = inner[:5, 2]
    inner[5:10] = [0.125, 0.5, 0.5, 0.75]  # This step lies on the grid.
    freq = np.pad(inner, [(0, 0), (1, 1)], constant_values=(0, 1)) * options.get("fs", 2) / 2
    gain = np.float32(rng.standard_normal((20, 6)) * 10.0 ** rng.integers(-12, 12, (20, 1)))
    is_antisymmetric = options.get("antisymmetric", False)
    gain[:, 0] *= not is_antisymmetric
    gain[:, -1] *= numtaps % 2 != is_antisymmetric
    ours, theirs = (
        functools.partial(m.firwin2, numtaps, **options) for m in (signal, scipy.signal)
    )
    expected = looped(theirs, freq, gain)
    assert_rows_close(ours(freq, gain), expected, 2e-7)
    taps = np.asarray(jax.jit(ours)(freq, gain))
    assert_rows_close(taps, expected, 1e-6)
    np.testing.assert_allclose(taps[:, ::-1], -taps if is_antisymmetric else taps, rtol=2e-7)


def test_firwin2_keeps_the_digits_of_concrete_frequencies_beside_traced_gains():
    freq, gain = [0, 0.5, 0.5 + 1e-9, 1], np.float32([1, 1, 0, 0])
    taps = jax.jit(lambda gain: signal.firwin2(9, freq, gain))(gain)
    assert_close(taps, scipy.signal.firwin2(9, freq, np.float64(gain)))


def test_a_nyquist_frequency_that_float32_rounds_is_accepted():
    edges, gains = np.array([0, 5, 10, 22.15]), [1, 1, 0, 0]
    for name in ("firwin2", "firls"):
        for fs in (44.3, np.float32(44.3)):
            taps = getattr(signal, name)(9, np.float32(edges), gains, fs=fs)
            assert_close(taps, getattr(scipy.signal, name)(9, edges, gains, fs=44.3))


def test_firwin2_is_differentiable_in_its_window(x64):
    def design(beta, corner):
        return signal.firwin2(8, [0, corner, 4], [1, 0.7, 0], window=beta, fs=8)

    check_first_derivatives(design, (3.0, 1.3))


@pytest.mark.optimised
@pytest.mark.parametrize("numtaps", [1, 31])
def test_firls_matches_scipy_on_random_bands(numtaps):
    rng = np.random.default_rng(numtaps)
    bands = rising(rng, (20, 6)).reshape(20, 3, 2) * 4000
    bands[:, 0, 0], bands[:, -1, -1], bands[:5, 1, 0] = 0, 4000, bands[:5, 0, 1]
    desired = np.float32(rng.uniform(0, 1, (20, 3, 2)) * 10.0 ** rng.integers(-12, 12, (20, 1, 1)))
    weight = np.float32(rng.uniform(1, 10, (20, 3)))
    ours, theirs = (
        lambda bands, desired, weight, m=m: m.firls(numtaps, bands, desired, weight=weight, fs=8000)
        for m in (signal, scipy.signal)
    )
    for design in (ours, jax.jit(ours)):
        assert_rows_close(
            design(bands, desired, weight), looped(theirs, bands, desired, weight), 1e-6
        )


@pytest.mark.optimised
def test_a_traced_firls_whose_system_is_singular_fits_its_bands_and_stays_small_between():
    edges = [[0, 0.3, 0.4, 1], [0, 0.1, 0.5, 1], [0, 0.01, 0.99, 1], [0, 0.001, 0.999, 1]]
    bands = np.float32(edges).reshape(-1, 2, 2)
    batch = jax.jit(lambda bands: signal.firls(1001, bands, [1, 1, 0, 0]))(bands)
    for taps, (passband, stopband) in zip(np.float64(batch), bands, strict=True):
        f, response = scipy.signal.freqz(taps, worN=8192, fs=2)
        np.testing.assert_allclose(abs(response[f <= passband[1]]), 1, atol=1e-5)
        assert abs(response[f >= stopband[0]]).max() < 1e-5
        assert abs(response).max() < 1.1


def test_the_toeplitz_solver_matches_a_dense_one_to_second_order(x64):
    column, b = 0.6 ** np.arange(5.0), noise(5, np.float64)
    assert_close(
        solve_toeplitz(column, b), np.linalg.solve(scipy.linalg.toeplitz(column), b), 1e-13
    )
    check_second_derivatives(solve_toeplitz, (column, b))


def test_the_gradient_of_firls_is_accurate_with_x64_off():
    def energy(module, edge):
        return (module.firls(51, [0, edge, 0.5, 1], [1, 1, 0, 0]) ** 2).sum()

    expected = (energy(scipy.signal, 0.375 + 1e-5) - energy(scipy.signal, 0.375 - 1e-5)) / 2e-5
    assert jax.jit(jax.grad(functools.partial(energy, signal)))(0.375) == pytest.approx(
        expected, 1e-5
    )


@pytest.mark.parametrize("batch", [(0,), (2, 1)])
def test_a_batch_of_gains_shares_its_frequencies(batch):
    edges, gains = [0, 0.25, 0.5, 1], np.ones((*batch, 4))
    for design in (
        lambda gains: signal.firwin(5, gains[..., :1] / 2),
        lambda gains: signal.firwin2(5, edges, gains),
        lambda gains: signal.firls(5, edges, gains.reshape(*batch, 2, 2)),
    ):
        assert design(gains).shape == jax.jit(design)(gains).shape == (*batch, 5)


EDGES, GAINS = [0, 0.3, 0.5, 1], [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("name", "args", "options", "message"),
    [
        ("firwin", (9, [0.1, 0.2]), {"pass_zero": "lowpass"}, r"a batch of shape \(n, 1\)"),
        ("firwin", (9, [[0.1, 0.2], [0.4, 0.3]]), {}, "frequencies that increase"),
        ("firwin2", (9, EDGES, GAINS[1:]), {}, "a gain for each"),
        ("firwin2", (9, [EDGES] * 2, [GAINS] * 3), {}, "broadcast together"),
        ("firwin2", (9, EDGES, GAINS), {"nfreqs": 9}, "nfreqs is 9"),
        ("firwin2", (9, EDGES, GAINS), {"fs": 4}, "end it at fs / 2, 2.0"),
        ("firwin2", (9, [0.1, 0.3, 0.5, 1], GAINS), {}, "Start it at 0"),
        ("firwin2", (9, [0, 0.5, 0.3, 1], GAINS), {}, "do not decrease"),
        ("firwin2", (9, [0, np.nan, 0.3, 1], GAINS), {}, "do not decrease"),
        ("firwin2", (9, [0, 0, 0.3, 1], GAINS), {}, "0 and fs / 2 once"),
        ("firwin2", (9, [0, 0.3, 0.3, 0.3, 1], [1, *GAINS]), {}, "at most twice"),
        ("firwin2", (8, EDGES, GAINS[::-1]), {}, "1.0 at the Nyquist .* change numtaps"),
        ("firwin2", (9, EDGES, GAINS[::-1]), {"antisymmetric": True}, "at the Nyquist"),
        ("firwin2", (8, EDGES, GAINS), {"antisymmetric": True}, "at frequency 0"),
        ("firls", (8, EDGES, GAINS), {}, "odd length"),
        ("firls", (9, EDGES[1:], GAINS), {}, r"bands has shape \(3,\)"),
        ("firls", (9, EDGES, GAINS[2:]), {}, "desired covers 1 bands"),
        ("firls", (9, EDGES, GAINS), {"weight": [1, 2, 3]}, "weight covers 3 bands"),
        ("firls", (9, EDGES, GAINS), {"weight": [1, -2]}, "weight is .* not negative"),
        ("firls", (9, EDGES, [1, -1, 0, 0]), {}, "desired is .* not negative"),
        ("firls", (9, EDGES, GAINS), {"fs": 1}, "up to the Nyquist frequency, 0.5"),
        ("firls", (9, [0, 0.5, 0.3, 1], GAINS), {}, "do not overlap"),
        ("firls", (9, [0, 0, 0.3, 1], GAINS), {}, "have a width"),
    ],
)
def test_bad_arguments_are_named(name, args, options, message):
    with pytest.raises(ValueError, match=f"(?s)jfft.signal.{name}: .*{message}"):
        getattr(signal, name)(*args, **options)

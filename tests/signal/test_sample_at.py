"""Interpolation between samples."""

import jax
import numpy as np
import pytest

from jfft.signal import sample_at
from tests.audio import references
from tests.helpers import assert_close, noise


@pytest.mark.parametrize(
    ("half_width", "dtype"), [(1, np.float32), (16, np.complex64), (40, float)]
)
def test_matches_a_direct_sum_inside_and_past_the_ends(half_width, dtype, x64):
    x, positions = noise((2, 50), dtype), np.linspace(-45, 95, 333)
    expected = references.sample_at(x, positions, half_width=half_width)
    assert_close(sample_at(x, positions, half_width=half_width), expected)


def test_whole_positions_give_the_samples_and_far_ones_zero():
    x = noise(20)
    assert_close(sample_at(x, np.arange(20)), x)
    far = np.float32([-1e30, np.inf, 3e9, np.nan])
    for positions in (far, jax.numpy.asarray(far)):
        np.testing.assert_array_equal(sample_at(x, positions), [0, 0, 0, np.nan])


def test_the_error_is_below_minus_90_db_up_to_78_percent_of_the_band():
    frequencies, positions = np.pi * np.linspace(0, 0.78, 60)[:, None], np.linspace(40, 41, 33)
    result = sample_at(np.exp(1j * frequencies * np.arange(80)), positions)
    assert abs(result - np.exp(1j * frequencies * positions)).max() < 10 ** (-90 / 20)


def test_positions_keep_their_fractions_far_into_a_signal():
    times = np.arange(300_000)
    delays = 5 + 3 * np.sin(times / 999)
    tone, expected = np.sin(times), np.sin(times - delays)[50:-50]
    assert_close(sample_at(tone, times - delays)[50:-50], expected, 2e-5)
    traced = jax.jit(lambda delays: sample_at(tone, -delays, relative=True))(delays)
    assert_close(traced[50:-50], expected, 2e-5)


def test_the_derivative_in_a_delay_is_the_slope_at_whole_positions_too():
    times = np.arange(100.0)
    slope = jax.jit(jax.jacfwd(lambda shift: sample_at(np.sin(times), shift, relative=True)))
    for shift in (0.0, -2.5):
        assert_close(slope(shift)[20:-20], np.cos(times + shift)[20:-20], 2e-4)


def test_shapes_and_axes():
    x, positions = noise((30, 2)), 15 + 4 * noise((3, 7, 2))
    expected = references.sample_at(x.T, positions.mT).mT
    assert_close(sample_at(x, positions, axis=0), expected, 1e-6)
    assert_close(sample_at(x, positions[0, :, 0], axis=0)[:, 0], expected[0, :, 0], 1e-6)
    assert_close(sample_at(x, 4, axis=0), x[4])
    assert_close(sample_at(x, [[0, -1]], axis=0, relative=True)[1:], np.c_[x[1:, 0], x[:-1, 1]])
    assert sample_at(x, [], axis=0).shape == (0, 2)


@pytest.mark.parametrize(
    ("positions", "options", "error", "message"),
    [
        ([1j], {}, TypeError, "real values"),
        (np.ones((3, 5)), {}, ValueError, "broadcast"),
        (np.ones(5), {"relative": True}, ValueError, "one for each sample"),
        (1, {"half_width": 0}, ValueError, "at least 1"),
    ],
)
def test_bad_arguments(positions, options, error, message):
    with pytest.raises(error, match=message):
        sample_at(noise((2, 9)), positions, **options)

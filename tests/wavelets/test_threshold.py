"""Thresholds, against PyWavelets."""

import jax
import numpy as np
import pytest
import pywt

from jfft import wavelets
from tests.helpers import assert_close, noise, widened

SHRINKING = ["soft", "hard", "garrote"]


@pytest.mark.parametrize("mode", [*SHRINKING, "greater", "less"])
def test_each_mode_matches_at_the_threshold_too(mode):
    x = np.float32([-np.inf, -3, -2, -0.5, 0, 1, 2, 2.5, np.nan])
    for value, substitute in [(2.0, 0.0), (2.0, 7.0), (-1.0, 0.0)]:
        with np.errstate(all="ignore"):
            expected = pywt.threshold(x, value, mode, substitute)
        result = wavelets.threshold(x, value, mode, substitute)
        np.testing.assert_allclose(np.delete(result, 4), np.delete(expected, 4), 1e-6)


@pytest.mark.parametrize("mode", SHRINKING)
@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_values_match_and_gradients_are_finite_at_any_scale_and_at_zero(mode, dtype):
    for scale in np.float32([1, 1e-25, 1e25]):
        x, values = scale * noise((3, 9), dtype), scale * np.float32([[0], [0.5], [1]])
        expected = pywt.threshold(widened(x), widened(values), mode)
        x[:, 0] = expected[:, 0] = 0
        y, pullback = jax.vjp(lambda x, v: wavelets.threshold(x, v, mode), x, values)
        assert_close(y, expected)
        slopes, of_values = pullback(np.ones_like(x))
        assert np.isfinite(slopes).all()
        assert np.isfinite(of_values).all()
        assert slopes[:, 0].tolist() == [1, 0, 0]


def test_complex_data_has_no_order():
    with pytest.raises(ValueError, match="needs an order"):
        wavelets.threshold([1j], 1, "greater")

"""The filter bank's kernels, on rows of every width, across tiles and threads."""

import jax.numpy as jnp
import numpy as np
import pytest
import pywt

from jfft._primitives.filter_bank.pair import analyse, synthesise
from jfft._primitives.filter_bank.shape import Bank
from tests.helpers import assert_close, inner, noise, widened

pytestmark = pytest.mark.usefixtures("kernels", "x64")

# Each is (signals, length, columns).
SHAPES = [(1, 70_001, 1), (300, 7, 1), (2, 3001, 2), (2, 1500, 3), (3, 300, 21), (2, 70, 64)]
SHAPES += [(1, 41, 2051), (2, 1, 1), (0, 9, 2)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("dtype", "count", "mode", "filters"),
    [
        (np.float32, 8, "smooth", 2),
        (np.float64, 12, "periodization", 2),
        (np.complex64, 4, "periodization", 1),
        (np.complex128, 2, "zero", 2),
    ],
)
def test_analysis_matches_pywavelets_and_synthesis_is_its_transpose(
    shape, dtype, count, mode, filters
):
    x, taps = noise(shape, dtype), 1 + noise((2, count), np.finfo(dtype).dtype, seed=1)
    expected = pywt.dwt(widened(x), pywt.Wavelet(filter_bank=[*taps[:, ::-1]] * 2), mode, 1)
    lead = count // 2 - 1 if mode == "periodization" else count - 2
    bank = Bank(-2, shape[1], expected[0].shape[1], count, 2, lead, mode)
    check(taps[:filters], x, bank, expected[:filters])


@pytest.mark.parametrize("shape", SHAPES)
def test_a_step_of_one_is_a_circular_correlation(shape):
    x, taps = noise(shape), noise((2, 6), seed=1)
    shifted = np.stack([np.roll(widened(x), 2 - k, 1) for k in range(6)])
    bank = Bank(-2, shape[1], shape[1], 6, 1, 2, "periodic")
    check(taps, x, bank, [*np.tensordot(taps, shifted, 1)])


def check(taps, x, bank, expected):
    bands = analyse(taps, x, bank)
    assert_close(bands, expected, 10 * np.finfo(x.dtype).eps)
    others = [noise(y.shape, x.dtype, seed) for seed, y in enumerate(bands, 2)]
    pulled = widened(synthesise(taps, dict(enumerate(map(jnp.asarray, others))), bank))
    error = 100 * np.finfo(x.dtype).eps * np.sqrt(x.size)
    assert inner(pulled, x) == pytest.approx(inner(others, expected), abs=error)

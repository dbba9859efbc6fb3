"""`envelope` and `hilbert2`, against SciPy."""

import jax
import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from jfft import signal
from tests.helpers import assert_close, noise, widened


@st.composite
def lengths_and_bands(draw):
    n = draw(st.integers(2, 13))
    edges = st.lists(st.integers(-(n // 2), (n + 1) // 2), min_size=2, max_size=2, unique=True)
    start, stop = sorted(draw(edges))
    return n, (draw(st.sampled_from([start, None])), stop or None)


@given(
    lengths_and_bands(),
    st.sampled_from([np.float32, np.complex64]),
    st.none() | st.integers(1, 20),
    st.booleans(),
    st.sampled_from(["lowpass", "all", None]),
)
def test_envelope_matches_scipy(length_and_band, dtype, n_out, squared, residual):
    n, band = length_and_band
    z = noise((n, 3), dtype)
    options = {"n_out": n_out, "squared": squared, "residual": residual, "axis": 0}
    expected = scipy.signal.envelope(z, band, **options)
    result = signal.envelope(z, band, **options)
    assert result.dtype == expected.dtype
    assert_close(result, scipy.signal.envelope(widened(z), band, **options), 2e-6)


@pytest.mark.parametrize(("n", "n_out"), [(8, None), (8, 12), (12, 8), (9, 6)])
def test_the_residual_keeps_the_nyquist_frequency(n, n_out):
    x = np.arange(n) ** 2 % 5
    options = {"bp_in": (1, 2), "n_out": n_out, "residual": "all"}
    assert_close(signal.envelope(x, **options), scipy.signal.envelope(x, **options))


def test_a_band_may_end_at_zero():
    tone = 3 * np.exp(-2j * np.pi * np.arange(8) / 8)
    result = signal.envelope(tone + 5, (None, 0), residual="all")
    assert_close(result, np.repeat([[3], [5]], 8, 1))


def test_the_envelope_of_silence_has_no_gradient():
    assert not jax.grad(lambda x: signal.envelope(x, residual=None).sum())(np.zeros(8)).any()


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((7,), {}),
        ((2, 16, 18), {}),
        ((4, 5), {"N": 6}),
        ((5, 2, 6), {"N": [3, 8], "axes": (2, 0)}),
    ],
)
def test_hilbert2_matches_scipy(shape, options):
    x = noise(shape)
    assert_close(signal.hilbert2(x, **options), scipy.signal.hilbert2(widened(x), **options))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: signal.envelope(np.ones(8), (1, 5)), "from -4 to 4"),
        (lambda: signal.envelope(np.ones(8), (2, 2)), "two bins that increase"),
        (lambda: signal.envelope(np.ones(8), 3), "Pass a pair"),
        (lambda: signal.envelope(np.ones(8), n_out=0), "n_out is 0"),
        (lambda: signal.envelope(np.ones(8), residual="high"), "residual is 'high'"),
        (lambda: signal.hilbert2(np.ones((2, 2)), (2, 0)), r"N is \(2, 0\)"),
        (lambda: signal.hilbert2(np.ones((2, 2)), (2,)), r"N is \(2,\)"),
        (lambda: signal.hilbert2(np.ones((2, 2)), axes=(1, -1)), "repeats an axis"),
        (lambda: signal.hilbert2(np.ones((2, 2)), axes=0), "Pass two axes"),
        (lambda: signal.hilbert2(np.ones((2, 0))), "length 0"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call()

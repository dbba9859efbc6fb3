"""The continuous transform against a direct sum, and its inverse."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st

from jfft import wavelets
from jfft.wavelets._mothers import as_mother
from tests import references
from tests.helpers import assert_close, compilations, memory_of, noise, widened

NAMES = [
    *("mexh", "morl", "cmor1.5-1.0", "cmor20-0.3", "shan0.5-1.0", "shan1.5-1", "fbsp3-1.5-2"),
    *(f"{family}{order}" for family in ("gaus", "cgau") for order in range(1, 9)),
]


@pytest.mark.filterwarnings("ignore:.*without parameters")
@pytest.mark.parametrize("name", [*NAMES, "cmor", "shan", "fbsp"])
def test_a_wavelet_has_the_values_bounds_and_frequency_of_pywavelets(name):
    values, times = pywt.ContinuousWavelet(name).wavefun(10)
    mother = as_mother(name)
    assert (mother.lower_bound, mother.upper_bound) == (times[0], times[-1])
    assert_close(mother.at(np, times), values, 2e-6)  # PyWavelets rounds its parameters to float32.
    assert mother.frequency() == pytest.approx(pywt.central_frequency(name, 12))


@pytest.mark.filterwarnings("ignore:.*hold aliases")
@given(st.data(), st.sampled_from(NAMES), st.sampled_from([np.float32, np.complex64]))
def test_cwt_matches_a_direct_sum(data, name, dtype):
    x = noise((2, data.draw(st.integers(1, 300))), dtype)
    scales = np.geomspace(
        0.93, data.draw(st.sampled_from([2.1, 61.7])), data.draw(st.integers(1, 19))
    )
    y, frequencies = wavelets.cwt(x.T, scales, name, 0.01, axis=0)
    assert_close(y.mT, references.cwt(widened(x), scales, name), 5e-6)
    assert_close(frequencies, pywt.scale2frequency(name, scales, 12) / 0.01)


@pytest.mark.parametrize("name", ["morl", "gaus3", "cmor1.5-1.0"])
def test_cwt_is_near_pywavelets_at_large_scales(name):
    """PyWavelets averages over each sample, and is half a sample late."""
    x, scales = noise(2000), [40, 50]
    assert_close(wavelets.cwt(x, scales, name)[0], pywt.cwt(x, scales, name, precision=16)[0], 0.1)


def test_a_long_signal_matches_a_convolution():
    x, t = noise(60_000), np.arange(-40, 41) / 5
    expected = np.convolve(widened(x), np.exp(-t * t / 2) * np.cos(5 * t) / 5**0.5, "same")
    assert_close(wavelets.cwt(x, 5, "morl")[0], expected[None], 1e-6)


def test_the_attributes_of_a_wavelet_object_are_read():
    wavelet = pywt.ContinuousWavelet("fbsp2-1-1")
    wavelet.fbsp_order, wavelet.center_frequency, wavelet.upper_bound = 3, 0.25, 4
    assert as_mother(wavelet) == ("fbsp", (3, 1, 0.25), -20, 4)


def test_nearby_scales_compile_nothing():
    with compilations() as events:
        for largest in (9.0, 10.0, 13.5):
            wavelets.cwt(noise(997), [2.0, largest], "mexh")
    assert len(events) == 1


@pytest.mark.parametrize("name", ["morl", "cmor1.5-1.0"])
@pytest.mark.parametrize("shape", [(4000,), (3, 50_000)])
def test_scratch_memory_is_less_than_the_result(name, shape):
    """Traced scales are the worst case, since their filters are twice as long as the signal."""
    memory = memory_of(lambda x, s: wavelets.cwt(x, s, name), noise(shape), jnp.arange(1.0, 101))
    assert memory.temp_size_in_bytes <= memory.output_size_in_bytes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "dtype"),
    [("mexh", np.complex64), ("gaus1", np.float32), ("morl", np.float32), ("cmor1.5-1.0", "f4")],
)
def test_icwt_recovers_what_the_scales_cover(name, dtype):
    times = np.arange(400)
    x = (np.cos(0.9 * times + 1) + np.sin(0.1 * times + 2e-4 * times**2)) * noise((2, 1), dtype)
    x, scales = x.astype(dtype), as_mother(name).frequency() / np.geomspace(0.5, 1e-3, 45)
    y, _ = wavelets.cwt(x, scales, name)
    result = wavelets.icwt(y, scales, name, iterations=60 if name == "gaus1" else 10)
    assert result.dtype == dtype
    assert_close(result, x, 2e-3)
    assert_close(wavelets.icwt(y, scales, name, iterations=0)[:, 50:-50], x[:, 50:-50], 5e-2)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["morl", "mexh", "shan1.5-1.0"])
def test_icwt_does_not_diverge_where_the_scales_leave_gaps(name):
    tone, scales = np.sin(np.arange(1000) / 5), np.arange(3, 65.0)
    y, _ = wavelets.cwt(tone, scales, name)
    first, last = (abs(wavelets.icwt(y, scales, name, iterations=n) - tone) for n in (0, 100))
    assert np.linalg.norm(last) <= np.linalg.norm(first)
    assert last[200:-200].max() < 0.02


def test_a_scale_that_aliases_gets_a_warning():
    with pytest.warns(UserWarning, match="down to 1, and below 1.625"):
        wavelets.cwt(noise(50), [1, 2], "morl")


def test_the_gradient_in_a_scale_points_to_a_tone():
    tone = np.cos(2 * np.pi * np.arange(600) / 20)
    slope = jax.grad(lambda s: abs(wavelets.cwt(tone, s, "cmor1.5-1.0")[0][0, 300]))
    assert slope(18.0) > 0 > slope(22.0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: wavelets.cwt(x, [1], "db2"), "wavelet is 'db2'"),
        (lambda x: wavelets.cwt(x, [1], "cmor0-1"), "bandwidth above zero"),
        (lambda x: wavelets.cwt(x, [0, 1], "morl"), "above zero"),
        (lambda x: wavelets.cwt(x, [], "morl"), "scales has shape"),
        (lambda x: wavelets.cwt(x, [1], "morl", 0), "sampling_period is 0"),
        (lambda x: wavelets.icwt(x, [1, 2], "morl"), "one scale for each"),
        (lambda x: wavelets.icwt(x, [1, 2, 3], "morl", iterations=-1), "iterations is -1"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(noise((3, 8)))

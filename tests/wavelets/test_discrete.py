"""The discrete and the stationary transforms, against PyWavelets in double precision."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st

from jfft import wavelets
from jfft.wavelets import _banks
from jfft.wavelets._elsewhere import FROM_PYWAVELETS
from tests.helpers import (
    assert_close,
    compilations,
    cpu_mesh,
    lowered,
    noise,
    sharded,
    widened,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*(boundar|not orthogonal)")

names = st.sampled_from(["haar", "db2", "sym5", "coif1", "bior1.3", "rbio3.1", "bior4.4"])
modes = st.sampled_from(pywt.Modes.modes)
dtypes = st.sampled_from([np.float32, np.complex64])


def assert_same(actual, expected, error=1e-6):
    """Compare all bands together, since one of them may be no more than rounding."""
    assert jax.tree.structure(actual) == jax.tree.structure(expected)
    assert jax.tree.map(np.shape, actual) == jax.tree.map(np.shape, expected)
    flat = (np.concatenate([*map(np.ravel, jax.tree.leaves(t))]) for t in (actual, expected))
    assert_close(*flat, error)


def check_both_ways(forward, inverse, x, wavelet, only_forward, **options):
    """Compare a transform, and its inverse on noise, and return the round trip."""
    coeffs = getattr(wavelets, forward)(x, wavelet, **only_forward, **options)
    assert_same(coeffs, getattr(pywt, forward)(widened(x), wavelet, **only_forward, **options))
    seeds = iter(range(1000))
    others = jax.tree.map(lambda y: noise(y.shape, y.dtype, next(seeds)), coeffs)
    expected = getattr(pywt, inverse)(jax.tree.map(widened, others), wavelet, **options)
    assert_same(getattr(wavelets, inverse)(others, wavelet, **options), expected)
    return np.asarray(getattr(wavelets, inverse)(coeffs, wavelet, **options))


@pytest.mark.usefixtures("path")
class TestOnBothPaths:
    @pytest.mark.parametrize("mode", pywt.Modes.modes)
    def test_each_mode_extends_a_signal_that_is_shorter_than_its_filter(self, mode):
        signals = [noise(n) for n in (2, 3, 21)]
        results = jax.jit(lambda xs: [wavelets.dwt(x, "db4", mode) for x in xs])(signals)
        assert_same(results, [pywt.dwt(widened(x), "db4", mode) for x in signals])

    @given(st.data(), names, modes, dtypes, st.integers(0, 3))
    def test_wavedec_matches_and_reconstructs(self, data, name, mode, dtype, level):
        shape, axis = (data.draw(st.integers(9, 70)), 2), data.draw(st.sampled_from([0, -1]))
        x = np.moveaxis(noise(shape, dtype), 0, axis)
        y = check_both_ways("wavedec", "waverec", x, name, {"level": level}, mode=mode, axis=axis)
        assert_close(np.take(y, range(shape[0]), axis), x, 1e-5)

    def test_a_long_filter_matches(self):
        check_both_ways("wavedec", "waverec", noise(301), "dmey", {"level": 1}, mode="reflect")


@given(st.data(), dtypes, st.integers(1, 2))
def test_wavedecn_matches_with_a_wavelet_and_a_mode_for_each_axis(data, dtype, level):
    shape = data.draw(st.lists(st.integers(4, 9), min_size=1, max_size=3))
    axes = data.draw(st.permutations(range(len(shape))))[: data.draw(st.integers(1, 3))]
    wavelet, mode = (tuple(data.draw(values) for _ in axes) for values in (names, modes))
    x = noise(shape, dtype)
    y = check_both_ways("wavedecn", "waverecn", x, wavelet, {"level": level}, mode=mode, axes=axes)
    assert_close(y[*map(slice, shape)], x, 1e-3 if "smooth" in mode else 2e-5)


@pytest.mark.parametrize("axes", [(-2, -1), (2, 0)])
def test_an_image_has_its_bands_in_the_order_of_pywavelets(axes):
    x = noise((13, 14, 15))
    check_both_ways("wavedec2", "waverec2", x, "db2", {}, axes=axes)
    check_both_ways("dwt2", "idwt2", x, "db2", {}, axes=axes)
    check_both_ways("dwtn", "idwtn", x, "db2", {}, axes=axes)


def test_an_axis_that_is_named_twice_is_transformed_twice():
    check_both_ways("dwtn", "idwtn", noise((3, 20)), "db2", {}, axes=(1, 1))


@given(st.data(), names, dtypes, st.integers(1, 3), st.booleans(), st.booleans())
def test_swt_matches_and_reconstructs(data, name, dtype, level, trim_approx, norm):
    x = noise((data.draw(st.integers(1, 5)) << level, 3), dtype)
    forward = {"level": level, "trim_approx": trim_approx}
    assert_close(check_both_ways("swt", "iswt", x, name, forward, norm=norm, axis=0), x, 2e-6)


@pytest.mark.parametrize("trim_approx", [False, True])
def test_swt2_matches_and_reconstructs(trim_approx):
    x, forward = noise((8, 12)), {"level": 2, "trim_approx": trim_approx}
    assert_close(check_both_ways("swt2", "iswt2", x, ("db2", "haar"), forward, norm=True), x, 1e-6)


def test_swt_may_start_at_a_later_level():
    x = noise(48)
    assert_same(wavelets.swt(x, "db3", 2, 1), pywt.swt(widened(x), "db3", 2, 1))


def test_missing_bands_are_zeros():
    low, coarse, fine = pywt.wavedec(noise(21, float), "db2", level=2)
    for coeffs in ([None, coarse, fine], [low, None, fine], [low, coarse, None]):
        assert_same(wavelets.waverec(coeffs, "db2"), pywt.waverec(coeffs, "db2"))
    bands = {"ad": noise((4, 5), float), "dd": None}
    assert_same(wavelets.idwtn(bands, "db2"), pywt.idwtn(bands, "db2"))


def test_a_reconstructed_approximation_may_be_one_longer_than_its_details():
    low, coarse, fine = pywt.wavedec(noise(19, float), "db2", level=2)
    coeffs = [pywt.idwt(low, coarse, "db2"), fine]
    assert len(coeffs[0]) == len(fine) + 1
    assert_same(wavelets.waverec(coeffs, "db2"), pywt.waverec(coeffs, "db2"))


def test_a_wavelet_may_be_an_object_or_four_arrays_of_odd_length():
    filters, x = noise((4, 5), float), noise((2, 2, 2, 9))
    wavelet = pywt.Wavelet(filter_bank=filters)
    expected = pywt.dwtn(widened(x), wavelet)
    for form in (
        wavelet,
        filters,
        filters.tolist(),
        tuple(jnp.array(filters)),
        [filters] * 4,
        [wavelet],
    ):
        assert_same(wavelets.dwtn(x, form), expected)


def test_modes_may_have_their_numbers_and_short_names():
    for name in pywt.Modes.modes:
        assert _banks.boundary_modes(getattr(pywt.Modes, name), 1) == (name,)
    assert _banks.boundary_modes(["per", "ppd"], 2) == ("periodization", "periodic")


def test_only_a_name_needs_pywavelets(monkeypatch):
    monkeypatch.setitem(sys.modules, "pywt", None)
    _banks._named.cache_clear()
    with pytest.raises(ImportError, match=r"wavelets.dwt: .*pip install PyWavelets"):
        wavelets.dwt([1, 2], "haar")
    bands = wavelets.dwt([1, 2], [[1, 1], [-1, 1], [1, 1], [1, -1]])
    assert np.ravel(bands).tolist() == [3, -1]


@pytest.mark.parametrize("taps", [2, 3, 8, 62])
def test_dwt_max_level_matches(taps):
    for samples in [*range(300), 2**40]:
        assert wavelets.dwt_max_level(samples, taps) == pywt.dwt_max_level(samples, taps)


def test_too_many_levels_warn():
    with pytest.warns(UserWarning, match="above level 1"):
        wavelets.wavedec(noise(10), "db2", level=2)


def test_another_wavelet_of_the_same_length_compiles_nothing():
    with compilations() as events:
        for name in ("db4", "sym4"):
            wavelets.wavedec(noise(83), name)
    assert len(events) == 1


@pytest.mark.parametrize(
    ("given", "wanted"), [(np.uint8, np.float32), (np.float16, np.float32), (bool, np.float32)]
)
def test_other_dtypes_become_floats(given, wanted):
    x = np.arange(8).astype(given)
    y = wavelets.waverec(wavelets.wavedec(x, "haar"), "haar")
    assert y.dtype == wanted
    assert_close(y, x.astype(float))


def test_a_sharded_axis_may_be_transformed():
    x = noise((8, 6))
    result = wavelets.dwt2(sharded(x, cpu_mesh(rows=4), jax.P("rows")), "db2")
    assert_same(result, pywt.dwt2(widened(x), "db2"))


def test_no_axis_is_transposed():
    def round_trip(x):
        return wavelets.waverecn(wavelets.wavedecn(x, "db2", level=1), "db2")

    assert "stablehlo.transpose" not in lowered(round_trip, noise((8, 8, 8)))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: wavelets.dwt(x, "morl"), ValueError, "goes with cwt"),
        (lambda x: wavelets.dwt(x, 4), TypeError, "wavelet is 4"),
        (lambda x: wavelets.dwt(x, [[1, 1], [1, -1]]), ValueError, "the four arrays"),
        (lambda x: wavelets.dwt(x, 1j * x), TypeError, "Pass real values"),
        (lambda x: wavelets.dwt(x, "haar", "wrap"), ValueError, "mode is 'wrap'"),
        (lambda x: wavelets.dwt(x[:, :0], "haar"), ValueError, "length 0"),
        (lambda x: wavelets.dwt2(x, ["haar"] * 3), ValueError, "3 entries, but 2 axes"),
        (lambda x: wavelets.dwt2(x, "haar", axes=[0]), ValueError, "Pass two axes"),
        (lambda x: wavelets.idwt(None, None, "haar"), ValueError, "every band"),
        (lambda x: wavelets.idwt(x, x[:, 1:], "haar"), ValueError, "bands of one shape"),
        (lambda x: wavelets.idwt(x, x, "db8"), ValueError, "gives at least 8"),
        (lambda x: wavelets.idwtn({"ax": x}, "haar"), ValueError, "the key 'ax'"),
        (lambda x: wavelets.wavedec(x, "haar", level=-1), ValueError, "level is -1"),
        (lambda x: wavelets.wavedecn(x, "haar", axes=(0, 0)), ValueError, "repeats an axis"),
        (lambda x: wavelets.waverec(x, "haar"), ValueError, "not a list"),
        (lambda x: wavelets.waverec([x, (x, x, x)], "haar"), ValueError, "bands of one shape"),
        (lambda x: wavelets.waverec2([x, x], "haar"), ValueError, "not three arrays"),
        (lambda x: wavelets.swt(x, "haar", 2), ValueError, r"multiples of 2\*\*2"),
        (lambda x: wavelets.iswt([x, x, x], "haar"), ValueError, r"multiples of 2\*\*2"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call(noise((4, 6)))


@pytest.mark.parametrize("mode", ["symmetric", "periodization"])
def test_none_stands_for_zeros_at_any_level(mode):
    coeffs = pywt.wavedec(noise(1001, np.float64), "db4", mode, level=5)
    for missing in ({1}, {2}, {3, 4}, {1, 2, 3, 4}):
        zeros, nones = (
            [blank(band) if i in missing else band for i, band in enumerate(coeffs)]
            for blank in (np.zeros_like, lambda band: None)
        )
        assert_close(wavelets.waverec(nones, "db4", mode), pywt.waverec(zeros, "db4", mode), 1e-6)


def test_names_that_describe_wavelets_are_those_of_pywavelets():
    assert all(getattr(wavelets, name) is getattr(pywt, name) for name in FROM_PYWAVELETS)
    with pytest.raises(AttributeError, match=r"call pywt\.WaveletPacket"):
        _ = wavelets.WaveletPacket

"""Nothing is dropped silently on the way into a public function."""

import warnings

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jfft
from jfft._core.arrays import as_array, as_signal
from jfft._core.host import concrete_or_none
from tests.contract.cases import CASES
from tests.helpers import assert_close

MASKED = np.ma.array([1.0, 2.0, 1e9, 4.0], mask=[0, 0, 1, 0])
WIDE = np.array([2**32 + 1, 0, -(2**40), 0])


def test_every_array_argument_refuses_a_masked_sample():
    for case in CASES:
        arrays = [np.array(x) for x in case.inputs()]
        for i, x in enumerate(arrays):
            masked = np.ma.array(x, mask=np.arange(x.size).reshape(x.shape) == 0)
            with pytest.raises(ValueError, match="has masked samples"):
                case.function(*arrays[:i], masked, *arrays[i + 1 :])


@pytest.mark.parametrize(
    "call",
    [
        lambda x: jfft.rfft([[x], [x]]),
        lambda x: jfft.into(jnp.zeros(4), jnp.negative, x),
        lambda x: jfft.plan(jfft.rfft, jnp.zeros(4))(x),
        lambda x: jfft.plan(jfft.add, jnp.zeros(4), x2=x)(jnp.zeros(4)),
    ],
    ids=["list", "into", "plan", "keyword of a plan"],
)
def test_a_mask_matters_only_if_it_hides_a_sample(call):
    np.testing.assert_array_equal(call(np.ma.array(MASKED.data, mask=False)), call(MASKED.data))
    with pytest.raises(ValueError, match="has masked samples"):
        call(MASKED)


@pytest.mark.parametrize(
    ("x", "fault"),
    [
        (np.array([1.0, -1e39]), "overflows"),
        (np.array([np.nan, np.inf, 1e39]), "overflows"),
        (np.array([[1, 1e39j], [0, 0]]).T, "overflows"),
        ([1e-40, 0.0], "underflows"),
        (np.array([0, 1e-50j], ">c16"), "underflows"),
        (1e-60, "underflows"),
        (10**40, "overflows"),
    ],
)
def test_doubles_that_float32_cannot_hold_get_a_warning(x, fault):
    with pytest.warns(UserWarning, match=f"magnitude in z .* {fault} .* Rescale .*x64"):
        jfft.magnitude(x)
    with warnings.catch_warnings(action="error"):
        np.testing.assert_array_equal(concrete_or_none(as_array("x", x)), x)
        with jax.enable_x64(True):
            as_signal("x", x)


@pytest.mark.parametrize(
    "x", [[1.0, 1e-300], [0.0], [np.inf, np.nan], [], [3e38, -2e-38j], np.float32([1e-40]), 0.0]
)
def test_other_values_get_no_warning(x):
    with warnings.catch_warnings(action="error"):
        as_signal("x", x)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (jfft.fftshift, np.fft.fftshift(WIDE)),
        (lambda x: jfft.add(x, x), 2 * WIDE),
        (lambda x: jfft.as_strided(x, 2, 2), WIDE[::2]),
        (lambda x: jfft.slice_scatter(x, x[::-1]), WIDE[::-1]),
    ],
)
def test_wide_integers_do_not_wrap(call, expected):
    with pytest.warns(UserWarning, match="more than 32 bits"):
        assert_close(call(WIDE), expected)
    assert call(np.arange(4)).dtype == np.int32
    with jax.enable_x64(True):
        np.testing.assert_array_equal(call(WIDE), expected, strict=True)


def test_constants_pass_the_transfer_guard_under_jit():
    def constants_inside(x):
        sos = jfft.signal.butter(2, 0.1, output="sos")
        windowed = jfft.fht(x, 0.1, 0) * jfft.signal.get_window("hann", 64)
        return jfft.signal.decimate(jfft.signal.sosfilt(sos, windowed), 2)

    x = jnp.ones(64)
    with jax.transfer_guard("disallow"):
        guarded = jax.jit(constants_inside)(x)
    assert_close(guarded, constants_inside(x), 1e-5)


@pytest.mark.filterwarnings("error")
def test_integers_that_fit_uint32_stay_exact():
    def unsigned(x):
        return x.astype(np.uint32)

    word, base = np.array([0xDEADBEEF]), jnp.zeros(2, np.uint32)
    plan = jfft.plan(unsigned, word)
    assert jfft.into(jnp.zeros(1, np.uint32), unsigned, word).tolist() == [0xDEADBEEF]
    assert plan(word).tolist() == [0xDEADBEEF]
    assert plan(np.array([7])).tolist() == [7]
    assert jfft.slice_scatter(base, word, 0, 0, 1).tolist() == [0xDEADBEEF, 0]
    assert jfft.select_scatter(base, word[0], 0, 1).tolist() == [0, 0xDEADBEEF]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("call", "too_large"),
    [
        (lambda n: jfft.multiply(np.array([n, 1]), np.array([n, 2**30])), 50_000),
        (lambda n: jfft.subtract(np.array([-n]), n), 2**30 + 5),
        (lambda n: jfft.signal.overlap_add(np.full((4, 2), n), 1), 2**30 + 5),
    ],
)
def test_a_result_that_wraps_only_with_x64_off_gets_a_warning(call, too_large):
    with pytest.warns(UserWarning, match="int32 cannot hold, so they wrap"):
        call(too_large)
    fitting = call(too_large * 3 // 4)
    with jax.enable_x64(True):
        np.testing.assert_array_equal(fitting, call(too_large * 3 // 4))
        call(too_large)


@pytest.mark.filterwarnings("error")
def test_a_tiny_number_gets_a_warning_as_a_factor_but_not_as_a_term():
    x = jnp.ones(2)
    assert jfft.add(x, 1e-300).tolist() == jfft.subtract(x, 1e-300).tolist() == [1, 1]
    with pytest.warns(UserWarning, match="x2 .* underflows"):
        jfft.multiply(x, 1e-300)


def test_offsets_and_coordinates_pass_the_transfer_guard_in_eager_code():
    x, src, square = jnp.arange(256.0), jnp.ones(5), jnp.zeros((5, 5))
    fs, window = jnp.asarray(8.0), jnp.ones(64)

    def results():
        f, t, spectra = jfft.signal.stft(x, fs, window, 64)
        return [
            jfft.slice_scatter(x, src, 0, 3, 8),
            jfft.select_scatter(square, src, 0, 2),
            jfft.diagonal_scatter(square, src),
            jfft.as_strided(x, (3,), (2,), 4),
            *(f, t, spectra),
            *jfft.signal.welch(x, fs, window),
            *jfft.signal.istft(spectra, fs, window),
        ]

    with jax.transfer_guard("disallow"):
        guarded = results()
    for actual, expected in zip(guarded, results(), strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)

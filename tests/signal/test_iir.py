"""Recursive filters, against SciPy."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st

from jfft import saved_for_backward, signal
from tests import references
from tests.derivatives import check_first_derivatives
from tests.helpers import assert_close, noise

pytestmark = pytest.mark.usefixtures("x64")

ERROR = 1e-12
sampled = st.sampled_from
few = settings(max_examples=15)
dtypes = sampled([float, float, complex])
layouts = sampled([((), -1), ((2,), -1), ((3,), 0), ((2, 3), -2)])


def denominator(shape, dtype=float):
    """Its other terms sum to less than the first, so it is stable."""
    a = noise(shape, dtype, seed=2)
    a /= 1.2 * abs(a).sum(-1, keepdims=True)
    a[..., 0] = 1
    return a


def sections(*shape, dtype=float):
    return np.concatenate([noise((*shape, 3), dtype, seed=3), denominator((*shape, 3), dtype)], -1)


def along(layout, length, dtype, seed=0):
    return np.moveaxis(noise((*layout[0], length), dtype, seed), -1, layout[1])


@settings(max_examples=25)
@given(
    sampled([1, 2, 3, 5, 40]),
    sampled([1, 2, 3, 6, 30]),
    sampled([1, 3, 150]),
    layouts,
    dtypes,
    dtypes,
    st.booleans(),
)
def test_lfilter(taps, poles, length, layout, kind, dtype, has_state):
    b, a, x = noise(taps, kind), 2 * denominator(poles, kind), along(layout, length, dtype)
    zi = along(layout, max(taps, poles) - 1, dtype, seed=1) if has_state else None
    expected = scipy.signal.lfilter(b, a, x, layout[1], zi)
    assert_close(signal.lfilter(b, a, x, layout[1], zi), expected, ERROR)


@few
@given(st.integers(1, 5), sampled([1, 70, 300]), layouts, dtypes, dtypes, st.booleans())
def test_sosfilt(count, length, layout, kind, dtype, has_state):
    sos, x = sections(count, dtype=kind), along(layout, length, dtype)
    zi = np.stack([along(layout, 2, dtype, seed) for seed in range(count)]) if has_state else None
    expected = scipy.signal.sosfilt(sos, x, layout[1], zi)
    assert_close(signal.sosfilt(sos, x, layout[1], zi), expected, ERROR)


@pytest.mark.parametrize(
    ("padtype", "padlen"), [("odd", None), ("even", 7), ("constant", None), (None, None)]
)
def test_zero_phase_filters(padtype, padlen):
    x, design = noise((60, 2), float), (3, 0.2, "high")
    for name, coefficients in [
        ("filtfilt", scipy.signal.butter(*design)),
        ("filtfilt", (np.hanning(6), 1)),
        ("sosfiltfilt", [scipy.signal.butter(*design, output="sos")]),
    ]:
        args = *coefficients, x, 0, padtype, padlen
        assert_close(getattr(signal, name)(*args), getattr(scipy.signal, name)(*args), ERROR)


def test_each_example_has_its_own_sections_and_its_own_padding_even_if_traced():
    sos, x = sections(3, 2), noise(40, float)
    sos[1, 0, [2, 5]] = sos[2, :, 2] = sos[2, :, 5] = 0
    for name in ("sosfilt", "sosfiltfilt"):
        ours, expected = (
            getattr(signal, name),
            np.stack([getattr(scipy.signal, name)(s, x) for s in sos]),
        )
        assert_close([ours(sos, x), jax.jit(ours)(sos, x)], [expected] * 2, ERROR)
        assert_close(ours(sos, np.stack([x] * 3, 1), axis=0), expected.T, ERROR)
    assert_close(signal.sosfilt_zi(sos), np.stack([*map(scipy.signal.sosfilt_zi, sos)], 1), ERROR)


def test_chunks_in_a_scan_equal_one_pass():
    sos, x = sections(3), noise((2, 120), float)

    def step(state, chunk):
        return signal.sosfilt(sos, chunk, zi=state)[::-1]

    _, y = jax.lax.scan(step, jnp.zeros((3, 2, 2)), x.reshape(2, 6, 20).swapaxes(0, 1))
    assert_close(np.concatenate(y, -1), scipy.signal.sosfilt(sos, x), ERROR)


def test_an_empty_signal_keeps_the_state():
    for a in ([1, 0.5], [1]):
        y, final = signal.lfilter([1, 2], a, [], zi=[7])
        assert (y.shape, final.tolist()) == ((0,), [7])


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("length", [1, 150])
def test_varying_filters_match_a_loop(dtype, length):
    x = noise((2, length), float)
    a, zi = denominator((length, 4), dtype)[..., 1:], noise((2, 3), dtype)
    assert_close(signal.allpole(a, x, zi), references.allpole(a, x, zi), ERROR)
    sos, zi = 2 * sections(2, length, 2, dtype=dtype), noise((2, 2, 2), float)
    assert_close(signal.sosfilt_varying(sos, x, zi), references.sosfilt_varying(sos, x, zi), ERROR)


def test_constant_sections_give_sosfilt_and_its_state():
    sos, x, zi = sections(2), noise(30, float), noise((2, 2), float)
    result = signal.sosfilt_varying(np.broadcast_to(sos, (30, 2, 6)), x, zi)
    assert_close(result, scipy.signal.sosfilt(sos, x, zi=zi), ERROR)


@pytest.mark.parametrize(
    ("function", "coefficients", "state"),
    [
        (lambda c, x, zi: signal.sosfilt(c, x, zi=zi), sections(2), (2, 2)),
        (lambda c, x, zi: signal.lfilter(c[0], c[1], x, zi=zi), denominator((2, 2), complex), (1,)),
        (signal.allpole, denominator((9, 3))[:, 1:], (2,)),
    ],
)
def test_signal_coefficients_and_state_are_differentiable(function, coefficients, state):
    args = coefficients, noise(9, float), noise(state, float)
    check_first_derivatives(function, args)


@pytest.mark.parametrize("has_state", [False, True])
def test_a_derivative_in_the_sections_can_be_transposed_in_the_signal(has_state):
    sos, x, g = sections(2), noise(9, float), noise(9, float, seed=1)
    change = noise(sos.shape, float)

    def filtered(sos, x):
        if has_state:
            return signal.sosfilt(sos, x, zi=x[:4].reshape(2, 2))[0]
        return signal.sosfilt(sos, x)

    def pushed(x):
        return jax.jvp(lambda sos: filtered(sos, x), (sos,), (change,))[1]

    (pulled,) = jax.jit(jax.linear_transpose(pushed, x))(g)
    assert_close(pulled, np.stack([jax.jit(pushed)(unit) for unit in np.eye(9)]) @ g, ERROR)


def test_the_backward_pass_can_be_transposed_again():
    sos, x = sections(2), noise((2, 30), float)
    y, pullback = jax.vjp(signal.sosfilt, sos, x)
    tangents = noise(sos.shape, float, seed=1), noise(x.shape, float, seed=2)
    (twice,) = jax.linear_transpose(pullback, y)(tangents)
    assert_close(twice, jax.jvp(signal.sosfilt, (sos, x), tangents)[1], ERROR)


@pytest.mark.parametrize(
    ("function", "passes"),
    [
        (signal.sosfilt, 1),
        (lambda sos, x: signal.sosfilt(sos, x, zi=np.ones((4, 2), np.float32)), 1),
        (signal.sosfiltfilt, 2),
    ],
)
def test_the_backward_pass_keeps_one_signal_for_each_pass(function, passes):
    sos, x = sections(4).astype(np.float32), jax.ShapeDtypeStruct((100_000,), np.float32)
    short = jax.ShapeDtypeStruct((50,), np.float32)
    kept = [[k.size for k in saved_for_backward(lambda x: function(sos, x), y)] for y in (x, short)]
    assert kept[0] == kept[1]
    assert sum(kept.size > 1000 for kept in saved_for_backward(function, sos, x)) == passes


def test_a_nan_does_not_reach_earlier_samples():
    x = np.where(np.arange(200) == 100, np.nan, 1.0)
    for y in (signal.sosfilt(sections(2), x), signal.lfilter([1], denominator(4), x)):
        np.testing.assert_array_equal(np.isnan(y), np.arange(200) >= 100)


@pytest.mark.parametrize("dtype", [jnp.bfloat16, np.float16, np.float32])
def test_the_signal_sets_the_dtype(dtype):
    x = jnp.ones(30, dtype)
    results = (
        signal.sosfilt(sections(1), x),
        signal.convolve(x, np.ones(3)),
        signal.resample_poly(x, 1, 2),
    )
    assert [y.dtype for y in results] == [dtype] * 3


X, SOS = np.ones((2, 12)), sections(2)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: signal.lfilter([1], [0, 1], X), ValueError, r"a\[0\] is 0"),
        (lambda: signal.lfilter([], [1], X), ValueError, r"b has shape \(0,\)"),
        (lambda: signal.lfilter([1], [1, 0.5], X, zi=[0]), ValueError, r"shape \(2, 1\)"),
        (lambda: signal.sosfilt(SOS[:, :5], X), ValueError, r"sos has shape \(2, 5\)"),
        (lambda: signal.sosfilt(0 * SOS, X), ValueError, "holds a 0"),
        (lambda: signal.sosfilt(SOS, X, zi=np.ones((2, 2))), ValueError, r"shape \(2, 2, 2\)"),
        (lambda: signal.sosfilt(sections(3, 2), X), ValueError, "broadcast"),
        (lambda: signal.sosfiltfilt(SOS, X), ValueError, "12 samples, but padlen is 15"),
        (lambda: signal.filtfilt([1], [1], X, padlen=12), ValueError, "padlen is 12"),
        (lambda: signal.filtfilt([1], [1], X, method="gust"), NotImplementedError, "gust"),
        (lambda: signal.lfilter_zi([1], [1, -1]), ValueError, "no steady state"),
        (lambda: signal.allpole(np.ones((5, 2)), X), ValueError, "5 steps, but x has 12"),
        (lambda: signal.sosfilt_varying(SOS, X), ValueError, "time, sections, 6"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=rf"jfft\.signal\.\w+: .*{message}"):
        call()


def test_filtfilt_takes_scalar_coefficients():
    assert_close(signal.filtfilt(2, 1, np.arange(9.0)), 4 * np.arange(9.0))


def test_a_filter_with_a_state_can_be_transposed():
    x, y = noise(40, float), noise(40, float, seed=1)

    def smooth(x):
        return signal.sosfiltfilt(sections(2), x)

    (pulled,) = jax.linear_transpose(smooth, x)(y)
    assert np.vdot(pulled, x) == pytest.approx(np.vdot(y, smooth(x)), rel=1e-12)

"""Every route through the recursive and the finite filter kernels."""

import functools

import jax
import numpy as np
import pytest
import scipy.signal
from hypothesis import example, given
from hypothesis import strategies as st

from jfft import signal
from jfft._primitives.convolution.fir import apply_fir
from tests import references
from tests.helpers import assert_close, lowered, noise, relative_error, widened

pytestmark = pytest.mark.usefixtures("kernels", "x64")

precisions = pytest.mark.parametrize("precision", [np.float32, np.float64])
ERROR = {np.float32: 3e-7, np.float64: 1e-13}


@precisions
@pytest.mark.parametrize("order", [2, 5, 14])
@pytest.mark.parametrize("shape", [(19, 531), (1, 100_003), (2, 50_000), (3, 1)])
def test_cascade_forwards_and_backwards(shape, order, precision):
    sos = scipy.signal.cheby1(order, 1, 0.2, output="sos").astype(precision)
    x, zi = noise(shape, precision), noise((len(sos), shape[0], 2), precision) / 100

    def everything(x):
        return signal.sosfilt(sos, x, zi=zi), jax.linear_transpose(
            lambda x: signal.sosfilt(sos, x), x
        )(x)

    assert lowered(everything, x, platform="cpu").count("custom_call @jfft_cascade") == 2

    def with_scipy(sos):
        return *scipy.signal.sosfilt(sos, x, zi=zi), scipy.signal.sosfilt(sos, x[:, ::-1])[:, ::-1]

    # A double state beats single precision outright, and is as good as SciPy's own in double.
    exact = with_scipy(widened(sos))
    scipys_error = max(map(relative_error, with_scipy(sos.astype(float)), exact))
    assert_close(jax.jit(everything)(x), exact, max(ERROR[precision], 4 * scipys_error))


@pytest.mark.parametrize("kind", ["lowpass", "highpass"])
@pytest.mark.parametrize(("order", "cutoff"), [(2, 1e-5), (8, 1e-5), (7, 1e-4), (4, 1 - 1e-4)])
def test_segments_lose_no_accuracy_with_poles_close_together(order, cutoff, kind):
    # The error is so narrow in band that one signal's varies fivefold by chance, SciPy's too.
    sos, x = scipy.signal.butter(order, cutoff, kind, output="sos"), noise((6, 200_001), float)
    exact = scipy.signal.sosfilt(widened(sos), x)
    scipys_error = relative_error(scipy.signal.sosfilt(sos, x), exact)
    assert_close(np.stack([signal.sosfilt(sos, row) for row in x]), exact, 4 * scipys_error)


@pytest.mark.parametrize(("radius", "angle"), [(1, 1.0), (1 - 1e-6, 1.0), (1 - 1e-6, 0.3)])
def test_segments_keep_a_resonator_in_phase(radius, angle):
    sos = np.array([[1, 0, 0, 1, -2 * radius * np.cos(angle), radius**2]])
    x = noise(2**20, float)
    exact = scipy.signal.sosfilt(widened(sos), x)
    scipys_error = relative_error(scipy.signal.sosfilt(sos, x), exact)
    assert_close(signal.sosfilt(sos, x), exact, 4 * scipys_error)


@pytest.mark.parametrize("is_backwards", [False, True])
@pytest.mark.parametrize(
    ("shape", "order", "cutoff", "precision"),
    [
        ((19, 531), 10, 0.2, np.float32),
        ((3, 1), 2, 0.2, np.float64),
        ((1, 100_003), 4, 0.2, np.float64),  # It forgets within a segment,
        ((2, 20_001), 5, 0.002, np.float64),  # and this one does not.
        ((1, 32_768), 6, 0.01, np.float32),
    ],
)
def test_the_gradient_of_a_cascade(shape, order, cutoff, precision, is_backwards):
    sos = scipy.signal.butter(order, cutoff, "highpass", output="sos").astype(precision)
    x, g = noise(shape, precision), noise(shape, precision, seed=1)
    time = slice(None, None, -1 if is_backwards else 1)

    def filtered(sos, x):
        forwards = functools.partial(signal.sosfilt, sos)
        return jax.linear_transpose(forwards, x)(x)[0] if is_backwards else forwards(x)

    def slope(row, column):
        """By a complex step, which has no cancellation."""
        moved = sos.astype(complex)
        moved[row, column] += 1e-30j
        return np.sum(g[:, time] * scipy.signal.sosfilt(moved, x[:, time]).imag) / 1e-30

    pullback = jax.jit(lambda sos, x: jax.vjp(filtered, sos, x)[1](g))
    assert "custom_call @jfft_pullback" in lowered(pullback, sos, x, platform="cpu")
    d_sos, dx = pullback(sos, x)
    error, columns = {np.float32: 1e-6, np.float64: 1e-10}[precision], [0, 1, 2, 4, 5]
    assert_close(
        d_sos[:, columns],
        [np.array([[slope(i, j) for j in columns] for i in range(len(sos))])],
        error,
    )
    expected = scipy.signal.sosfilt(widened(sos), g[:, time][:, ::-1])[:, ::-1][:, time]
    assert_close(dx, expected, error)


@pytest.mark.parametrize(
    ("shape", "cutoff"), [((11, 131), 0.2), ((2, 1), 0.2), ((1, 40_003), 0.2), ((1, 9_001), 5e-4)]
)
def test_the_gradient_of_a_cascade_with_a_state(shape, cutoff):
    sos = scipy.signal.butter(5, cutoff, "highpass", output="sos")
    args = sos, noise(shape, float), noise((3, shape[0], 2), float)
    cotangents = tuple(noise(x.shape, float, seed=1) for x in args[1:])

    @jax.jit
    def pullback(*args):
        return jax.vjp(lambda sos, x, zi: signal.sosfilt(sos, x, zi=zi), *args)[1](cotangents)

    assert "custom_call @jfft_pullback" in lowered(pullback, *args, platform="cpu")
    gradients = pullback(*args)
    _, with_fixed_sections = jax.vjp(lambda x, zi: signal.sosfilt(args[0], x, zi=zi), *args[1:])
    assert_close(with_fixed_sections(cotangents), gradients[1:], 1e-13)
    for i, gradient in enumerate(gradients):
        direction = noise(args[i].shape, float, seed=2) * (np.arange(6) != 3 if i == 0 else 1)
        sos, x, zi = (x + 1e-30j * direction if k == i else x for k, x in enumerate(args))
        moved = zip(scipy.signal.sosfilt(sos, x, zi=zi), cotangents, strict=True)
        expected = sum(np.vdot(y.imag, g) for y, g in moved) / 1e-30
        np.testing.assert_allclose(np.vdot(gradient, direction), expected, rtol=1e-8)


def test_a_nan_in_the_cotangent_reaches_every_earlier_sample_and_no_later():
    x, sos = noise(50_000), scipy.signal.butter(4, 0.3, output="sos").astype(np.float32)
    g = np.where(np.arange(50_000) == 30_000, np.float32(np.nan), x)
    _, dx = jax.vjp(signal.sosfilt, sos, x)[1](g)
    np.testing.assert_array_equal(np.isnan(dx), np.arange(50_000) <= 30_000)


@pytest.mark.parametrize("place", [100, 26_000])
def test_a_nan_early_in_a_segment_reaches_the_later_ones(place):
    x, sos = noise(50_000), scipy.signal.butter(4, 0.3, output="sos").astype(np.float32)
    x[place] = np.nan
    np.testing.assert_array_equal(np.isnan(signal.sosfilt(sos, x)), np.arange(50_000) >= place)


def test_the_gradient_for_an_empty_signal_is_zero():
    sos = scipy.signal.butter(4, 0.3, output="sos")
    assert not jax.grad(lambda sos: signal.sosfilt(sos, np.zeros((2, 0))).sum())(sos).any()


@precisions
@pytest.mark.parametrize("order", [1, 3, 6])
def test_any_order_and_varying(order, precision):
    x, zi = noise((9, 2500), precision), noise((9, order), precision)
    b, a = (c.astype(precision) for c in scipy.signal.butter(order, 0.4))
    expected = scipy.signal.lfilter(widened(b), a, x, zi=zi)
    assert_close(signal.lfilter(b, a, x, zi=zi), expected, ERROR[precision])
    varying = np.tanh(noise((9, 2500, order), precision)) / (order + 1)
    assert_close(
        signal.allpole(varying, x), references.allpole(widened(varying), x), ERROR[precision]
    )


def test_segments_keep_a_nan_out_of_the_past_and_silence_out_of_an_overflow():
    x = noise(50_000)
    x[30_000] = np.nan
    y = signal.sosfilt(scipy.signal.butter(4, 0.1, output="sos"), x)
    np.testing.assert_array_equal(np.isnan(y), np.arange(50_000) >= 30_000)
    late = np.pad(np.ones(3, np.float32), (50_000, 0))
    np.testing.assert_array_equal(signal.sosfilt([[1, 0, 0, 1, -2, 0]], late)[-4:], [0, 1, 3, 7])


@given(
    st.integers(1, 70),
    st.integers(1, 400),
    st.integers(1, 400),
    st.integers(-40, 120),
    st.sampled_from([(1, 1), (1, 1), (1, 3), (4, 1), (3, 7), (6, 4), (90, 2)]),
    st.sampled_from([(), (2,)]),
    st.sampled_from([np.float32, np.float64]),
)
@example(31, 70_000, 70_000, 15, (1, 1), (), np.float32)
@example(41, 20_000, 10_000, 20, (1, 2), (2,), np.float32)
def test_finite_filter_and_its_adjoints(taps, inputs, outputs, offset, rates, batch, precision):
    up, down = rates
    h, x, y = (
        noise(shape, precision, i)
        for i, shape in enumerate([(*batch, taps), (2, inputs), (2, outputs)])
    )

    def everything(h, x):
        value, pullback = jax.vjp(lambda h, x: apply_fir(h, x, outputs, offset, up, down), h, x)
        return value, *pullback(y)

    places, remainders = np.divmod(
        offset + down * np.arange(outputs) - np.arange(taps)[:, None], up
    )
    places = np.where((remainders == 0) & (places >= 0) & (places < inputs), places, -1)
    samples, rows = (
        np.pad(x.astype(float), [(0, 0), (0, 1)])[:, places],
        np.broadcast_to(h, (2, taps)),
    )
    dh, dx = np.einsum("bki,bi->bk", samples, y), np.zeros((2, inputs + 1))
    np.add.at(dx, (slice(None), places), rows[..., None].astype(float) * y[:, None])
    expected = np.einsum("bki,bk->bi", samples, rows), dh if batch else dh.sum(0), dx[:, :-1]
    assert_close(jax.jit(everything)(h, x), expected, 4 * ERROR[precision])


@precisions
@pytest.mark.parametrize(
    ("signals", "kernels"), [((3, 40_001), (1, 255)), ((3, 9000), (3, 2049)), ((1, 5), (2, 3))]
)
def test_blocks_and_their_adjoints(signals, kernels, precision):
    x, h = noise(signals, precision), noise(kernels, precision, seed=1)

    def with_adjoints(convolve):
        y, pullback = jax.vjp(lambda x, h: convolve(x, h, "same", axes=1), x, h)
        return y, pullback(y)

    result = jax.jit(lambda: with_adjoints(signal.oaconvolve))()
    assert_close(result, jax.jit(lambda: with_adjoints(signal.fftconvolve))(), 4 * ERROR[precision])
    full = scipy.signal.fftconvolve(widened(x), widened(h), axes=1)
    start = (kernels[1] - 1) // 2
    assert_close(result[0], full[:, start : start + signals[1]], 2 * ERROR[precision])

"""Resampling and the analytic signal, against SciPy."""

import jax
import numpy as np
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st
from jax.sharding import AxisType

import jfft
from jfft import audio, signal
from tests.helpers import assert_close, cpu_mesh, memory_of, noise, sharded

pytestmark = pytest.mark.usefixtures("x64")

sampled = st.sampled_from
rates = st.integers(1, 7)
dtypes = sampled([float, float, complex])
MODES = [
    "constant",
    "symmetric",
    "reflect",
    "edge",
    "wrap",
    "smooth",
    "antisymmetric",
    "antireflect",
    "line",
]


def compare(name, *args, **options):
    expected = getattr(scipy.signal, name)(*args, **options)
    assert_close(getattr(signal, name)(*args, **options), expected, 1e-11)


@given(st.integers(1, 40), st.integers(2, 30), rates, rates, sampled(MODES), dtypes, dtypes)
def test_upfirdn(taps, length, up, down, mode, kind, dtype):
    compare("upfirdn", noise(taps, kind), noise((length, 2), dtype), up, down, 0, mode, 0.5)


@settings(max_examples=25)
@given(
    st.integers(2, 90),
    rates,
    rates,
    sampled([("kaiser", 5.0), "hann", np.hanning(8), np.hanning(11)]),
    sampled(["constant", "line", "wrap", "mean", "median", "minimum", "maximum"]),
)
def test_resample_poly(length, up, down, window, padtype):
    compare("resample_poly", noise((2, length), float), up, down, 1, window, padtype)


@pytest.mark.parametrize("ftype", ["iir", "fir"])
@pytest.mark.parametrize(
    ("q", "n", "zero_phase"), [(3, None, True), (4, 5, True), (2, None, False)]
)
def test_decimate(ftype, q, n, zero_phase):
    compare("decimate", noise((101, 2), float), q, n, ftype, 0, zero_phase)


@settings(max_examples=60)
@given(
    st.integers(3, 10),
    st.integers(3, 10),
    dtypes,
    sampled([None, "hann", np.cos, "array"]),
    sampled(["time", "freq"]),
)
def test_resample(n, num, dtype, window, domain):
    window = noise(n, float, seed=1) if window == "array" else window
    x = noise((n, 2), complex if domain == "freq" else dtype)
    compare("resample", x, num, np.arange(n) / 4, window=window, domain=domain)


@pytest.mark.parametrize("n", [None, 1, 2, 7, 20])
def test_hilbert(n):
    compare("hilbert", noise((12, 2), float), n, 0)


@pytest.mark.parametrize(
    "t", [600 + np.arange(48000) / 48000, 10**18 + 3 * 10**4 * np.arange(48000)]
)
def test_resample_keeps_times_that_single_precision_would_merge(t):
    x = noise(48000)
    with jax.enable_x64(False):
        times = signal.resample(x, 16000, t)[1]
    expected = scipy.signal.resample(x, 16000, t)[1]
    assert abs(times - expected).max() <= 1e-9 * (expected[1] - expected[0])


@pytest.mark.parametrize("start", [0, 120])
def test_resample_returns_other_times_as_a_jax_array(start):
    x, t = noise(48000), start + np.arange(48000) / 48000
    with jax.enable_x64(False):
        times = signal.resample(x, 16000, t)[1]
    assert isinstance(times, jax.Array)
    assert_close(times, scipy.signal.resample(x, 16000, t)[1], 1e-7)


@pytest.mark.parametrize("padtype", ["median", "minimum", "maximum"])
@pytest.mark.parametrize("length", [20, 21])
def test_complex_levels_are_ordered_by_real_part_and_then_imaginary(padtype, length):
    x = noise((2, length), complex)
    compare("resample_poly", x.real.round() + 1j * x.imag, 2, 3, 1, padtype=padtype)


@pytest.mark.parametrize(("up", "down"), [(1, 10**9), (10**9, 10**9 - 1), (10**10, 3 * 10**9 + 1)])
def test_huge_rates_need_little_memory_on_the_portable_path(up, down):
    h, x = noise(31, float), noise(400, float, seed=1)
    with_gradients = jax.jit(
        jax.value_and_grad(lambda h, x: (signal.upfirdn(h, x, up, down) ** 2).sum() / 2, (0, 1))
    )
    portable = jax.export.export(with_gradients)(h, x).call
    assert memory_of(portable, h, x).temp_size_in_bytes < 2**20

    sample, tap = np.divmod(down * np.arange((399 * up + 30) // down + 1), up)
    sample, tap = sample[tap < 31], tap[tap < 31]
    y = h[tap] * x[sample]
    gradients = np.bincount(tap, y * x[sample], 31), np.bincount(sample, y * h[tap], 400)
    assert_close(portable(h, x), (y @ y / 2, gradients), 1e-13)


def test_lengths_come_from_integer_arithmetic():
    x = jax.ShapeDtypeStruct((43779,), np.float32)
    assert jax.eval_shape(lambda x: signal.resample_poly(x, 16000, 43779), x).shape == (16000,)
    assert jax.eval_shape(lambda x: audio.resample(x, orig_sr=43779, target_sr=16000), x).shape == (
        16000,
    )


def test_memory_does_not_grow_with_the_product_of_the_rates():
    x = np.sin(np.arange(32002) / 50).astype(np.float32)
    resample = lambda x: signal.resample_poly(x, 16000, 16001)  # noqa: E731
    assert memory_of(resample, x).temp_size_in_bytes < 2**24
    assert_close(resample(x)[50:-50], np.sin(np.arange(32000) * 16001 / 16000 / 50)[50:-50], 2e-3)


@pytest.mark.parametrize(
    ("orig_sr", "target_sr"), [(44100, 16000), (48000.0, 24000), (8000, 12000)]
)
def test_audio_resampling_keeps_the_passband_and_rejects_100_db(orig_sr, target_sr):
    def tones(frequencies, rate, count):
        return np.cos(2 * np.pi * frequencies[:, None] * np.arange(count) / rate)

    limit = min(orig_sr, target_sr) / 2
    kept, stopped = np.linspace(0, 0.9 * limit, 12), np.linspace(limit, orig_sr / 2, 40)
    frequencies = np.concatenate([kept, stopped[: 40 * (orig_sr > target_sr)]])
    y = audio.resample(
        np.float32(tones(frequencies, orig_sr, 3001)), orig_sr=orig_sr, target_sr=target_sr
    )
    assert y.shape[-1] == np.ceil(3001 * target_sr / orig_sr)
    expected = tones(frequencies, target_sr, y.shape[-1]) * (frequencies < limit)[:, None]
    assert abs(np.array(y) - expected)[:, 200:-200].max() < 1e-5


def test_audio_resampling_is_differentiable_and_maps():
    def resample(y):
        return audio.resample(y, orig_sr=3, target_sr=2)

    x, y = noise((2, 30), float), noise((2, 20), float)
    value, pullback = jax.vjp(jax.vmap(resample), x)
    assert_close(value, resample(x), 1e-14)
    assert np.vdot(pullback(y)[0], x) == pytest.approx(np.vdot(y, value))


X = np.ones(20)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: signal.upfirdn([], X), ValueError, "h has shape"),
        (lambda: signal.upfirdn(X, X, 0), ValueError, "up is 0"),
        (lambda: signal.resample_poly(X, 1.5, 2), TypeError, "up is 1.5"),
        (lambda: signal.resample_poly(X, 1, 2, padtype="edge", cval=1), ValueError, "cval is 1"),
        (lambda: signal.decimate(X, 2), ValueError, "needs more than 27"),
        (lambda: signal.decimate(X, 2, ftype=scipy.signal.dlti(1, 1)), ValueError, "ftype is"),
        (lambda: signal.resample(X, 5, window=X[:3]), ValueError, "window has shape"),
        (lambda: signal.hilbert(X * 1j), TypeError, "Pass real values"),
        (
            lambda: audio.resample(X, orig_sr=22050.5, target_sr=8000),
            TypeError,
            "orig_sr is 22050.5",
        ),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=rf"jfft\.\w+\.\w+: .*{message}"):
        call()


@pytest.mark.slow
@pytest.mark.parametrize(
    "total",
    [
        lambda signal, x, value: signal.upfirdn([1, 2, 3, 4], x, 3, 2, cval=value).sum(),
        lambda signal, x, value: signal.resample_poly(x, 2, 3, -1, cval=value).sum(),
        lambda signal, x, value: signal.convolve2d(x, np.eye(3), fillvalue=value).sum(),
        lambda signal, x, value: signal.correlate2d(x, np.eye(3), "same", fillvalue=value).sum(),
    ],
    ids=["upfirdn", "resample_poly", "convolve2d", "correlate2d"],
)
def test_the_value_past_the_ends_is_differentiable_and_keeps_no_residual(total):
    x = 2 + noise((3, 120))
    slope = total(scipy.signal, x.astype(float), 1.0) - total(scipy.signal, x.astype(float), 0.0)
    assert jax.grad(lambda value: total(signal, x, value))(1.0) == pytest.approx(slope, rel=1e-5)
    kept = jfft.saved_for_backward(lambda x: total(signal, x, 1.0), x)
    assert max((array.size for array in kept), default=0) < 100


@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto], ids=lambda t: t.name)
def test_a_long_sharded_batch_has_the_gradients_of_a_whole_one(axis_type):
    h, x = noise(45), noise((2, 3000), seed=1)
    loss = jax.grad(lambda h, x: (signal.upfirdn(h, x, 3, 2) ** 2).sum(), (0, 1))
    mesh = cpu_mesh(axis_type, batch=2)
    with jax.set_mesh(mesh):
        gradients = jax.jit(loss)(h, sharded(x, mesh, jax.P("batch")))
    assert_close(gradients, jax.jit(loss)(h, x), 1e-5)


def test_audio_resample_warns_once_of_doubles_that_float32_cannot_hold():
    with jax.enable_x64(False), pytest.warns(UserWarning, match="magnitude in y ") as caught:
        jfft.audio.resample(np.full(40, 1e-60), orig_sr=2, target_sr=1)
    assert len(caught) == 1

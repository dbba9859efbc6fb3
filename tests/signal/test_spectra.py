"""The function-style transforms and spectra, against SciPy."""

import warnings

import jax
import jax.numpy as jnp
import librosa
import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from jfft import signal
from tests.helpers import assert_close, compilations, noise
from tests.references import overlap_add

pytestmark = pytest.mark.usefixtures("x64")

ERROR = 1e-12
sampled = st.sampled_from


def halved(segments):
    return segments / 2


@st.composite
def analyses(draw):
    """A signal, and the arguments that all of the functions take."""
    size = draw(st.integers(4, 24))
    shape, axis = draw(sampled([((), -1), ((2,), -1), ((3,), 0), ((2, 3), 1), ((2, 3), -2)]))
    is_complex = draw(sampled([False, False, False, True]))
    x = noise((*shape, size + draw(st.integers(0, 200))), complex if is_complex else float)
    return np.moveaxis(x, -1, axis), {
        "fs": draw(sampled([1.0, 48.0])),
        "window": draw(sampled(["hamming", ("tukey", 0.3), 2 + np.sin(np.arange(size))])),
        "nperseg": size,
        "noverlap": draw(st.none() | st.integers(-3, size - 1)),
        "nfft": draw(st.none() | st.integers(size, size + 5)),
        "detrend": draw(sampled([False, "constant", "linear", halved])),
        "return_onesided": not is_complex and draw(sampled([True, True, False])),
        "axis": axis,
    }


def compare(name, *args, **options):
    expected = getattr(scipy.signal, name)(*args, **options)
    result = getattr(signal, name)(*args, **options)
    assert [y.dtype for y in result] == [y.dtype for y in expected]
    for actual, wanted in zip(result, expected, strict=True):
        assert actual.shape == wanted.shape
        np.testing.assert_allclose(
            actual, wanted, rtol=ERROR, atol=ERROR * max(abs(wanted).max(), 1)
        )


@given(
    analyses(),
    sampled(["zeros", "even", "odd", "constant", None]),
    st.booleans(),
    sampled(["spectrum", "psd"]),
)
def test_stft(analysis, boundary, padded, scaling):
    x, options = analysis
    compare("stft", x, **options, boundary=boundary, padded=padded, scaling=scaling)


@given(analyses(), sampled(["density", "spectrum"]), sampled(["psd", "complex", "magnitude"]))
def test_spectrogram(analysis, scaling, mode):
    compare("spectrogram", analysis[0], **analysis[1], scaling=scaling, mode=mode)


@pytest.mark.parametrize("mode", ["angle", "phase"])
def test_the_angles_of_a_spectrogram(mode):
    options = {"nperseg": 16, "return_onesided": False, "detrend": False, "axis": 0}
    compare("spectrogram", noise((200, 2), complex), **options, mode=mode)


@given(analyses(), sampled(["density", "spectrum"]), sampled(["mean", "median"]))
def test_welch(analysis, scaling, average):
    compare("welch", analysis[0], **analysis[1], scaling=scaling, average=average)


@given(analyses(), sampled(["mean", "median"]))
def test_csd(analysis, average):
    x, options = analysis
    compare("csd", x, noise(x.shape, x.dtype, seed=1), **options, average=average)


@pytest.mark.parametrize("dtype", [float, complex])
def test_coherence(dtype):
    x, y = noise((3, 300), dtype), noise((1, 300), dtype, seed=1)
    compare("coherence", x, y, 10.0, "hamming", 25, 7, 30, "linear")


def test_csd_pads_the_shorter_signal_and_broadcasts():
    x, y = noise((3, 100), float), noise(77, float, seed=1)
    expected = scipy.signal.csd(x, np.pad(y, (0, 23))[None], nperseg=16)
    assert_close(signal.csd(x, y, nperseg=16), expected, ERROR)


@pytest.mark.parametrize("nfft", [None, 1, 10, 33, 40])
@pytest.mark.parametrize("window", [None, "hamming"])
def test_periodogram(nfft, window):
    compare("periodogram", noise((33, 2), float), 3.0, window, nfft, axis=0)


@given(
    st.data(),
    st.integers(2, 20),
    st.integers(2, 30),
    st.booleans(),
    st.booleans(),
    sampled(["spectrum", "psd"]),
)
def test_istft_of_any_spectra(data, size, frames, is_onesided, boundary, scaling):
    n = size + data.draw(st.integers(0, 3))
    axes = data.draw(st.permutations(range(3)))[:2]
    spectra = np.moveaxis(
        noise((2, n // 2 + 1 if is_onesided else n, frames), complex), (1, 2), axes
    )
    args = 5.0, "hamming", size, data.draw(st.integers(0, size - 1)), n, is_onesided, boundary
    options = {"freq_axis": axes[0], "time_axis": axes[1], "scaling": scaling}
    t, x = signal.istft(spectra, *args, **options)
    assert_close(x, scipy.signal.istft(spectra, *args, **options)[1], ERROR)
    assert_close(t, np.arange(x.size // 2) / 5)


@pytest.mark.parametrize("nperseg", [16, 15])
def test_a_boxcar_with_no_overlap_goes_there_and_back(nperseg):
    x, options = noise(64, float), {"window": "boxcar", "nperseg": nperseg, "noverlap": 0}
    compare("stft", x, **options)
    spectra = scipy.signal.stft(x, **options)[2]
    compare("istft", spectra, **options)
    assert_close(signal.istft(spectra, **options)[1][:64], x, ERROR)


@given(st.data(), st.integers(1, 24), sampled([1e-8, 1, -1e6]), sampled([np.float32, np.float64]))
def test_the_round_trip_is_exact_for_any_invertible_window(data, size, scale, dtype):
    hop = data.draw(st.integers(1, size))
    window = scale * (1.5 + np.sin(np.arange(size) ** 2))
    x = noise(data.draw(st.integers(size, 300)), dtype)
    options = {"window": window, "nperseg": size, "noverlap": size - hop}
    restored = signal.istft(signal.stft(x, **options)[2], **options, nfft=size)[1]
    assert restored.dtype == dtype
    assert_close(restored[: len(x)], x, 20 * np.finfo(dtype).eps)


def test_a_window_that_cannot_be_inverted_gets_a_warning_that_names_the_cause():
    spectra, window = noise((9, 12), complex), np.repeat([1.0, 0.0], [4, 12])
    with pytest.warns(
        UserWarning, match="istft: .*overlap-add .* condition at a hop of 8"
    ) as caught:
        x = signal.istft(spectra, window=window, noverlap=8)[1]
    assert caught[0].filename == __file__
    assert (np.asarray(x).reshape(-1, 8)[:, 4:] == 0).all()
    with pytest.warns(UserWarning, match="fails at the ends .* 1 of its samples"):
        signal.istft(spectra, boundary=False)
    with warnings.catch_warnings(action="error"):
        signal.istft(spectra)
        assert_close(jax.jit(lambda w: signal.istft(spectra, window=w, noverlap=8)[1])(window), x)


@pytest.mark.filterwarnings("ignore:nperseg ?=")
@pytest.mark.parametrize("name", ["stft", "spectrogram", "welch"])
def test_a_named_window_shrinks_to_a_short_signal(name):
    with pytest.warns(UserWarning, match="nperseg is 256, but the signal has 10 samples"):
        compare(name, noise(10, float))


@pytest.mark.filterwarnings("ignore:Input data is complex")
def test_complex_input_is_two_sided():
    with pytest.warns(UserWarning, match="x is complex"):
        compare("stft", noise(40, complex), nperseg=8)
    compare("welch", noise(40, complex), nperseg=8)


def test_gradients_are_finite_on_silence():
    def everything(x):
        modes = [signal.spectrogram(x, nperseg=8, mode=m)[2] for m in ("psd", "magnitude", "phase")]
        return sum(y.sum() for y in [*modes, signal.coherence(x, x + 1, nperseg=8)[1]])

    value, gradient = jax.value_and_grad(everything)(jnp.zeros(100, np.float32))
    assert value == 0
    np.testing.assert_array_equal(gradient, 0)


def test_the_sampling_rate_may_be_traced():
    x = noise(100, float)
    assert_close(
        jax.jit(lambda fs: signal.welch(x, fs, nperseg=16))(8.0),
        scipy.signal.welch(x, 8.0, nperseg=16),
        ERROR,
    )


@given(st.data(), st.integers(1, 30), sampled(["linear", "constant"]), sampled([float, complex]))
def test_detrend(data, n, type, dtype):
    x, breaks = noise((2, n, 3), dtype), data.draw(st.lists(st.integers(0, n), max_size=3))
    expected = scipy.signal.detrend(x, 1, type, np.array(breaks, int))
    np.testing.assert_allclose(signal.detrend(x, 1, type, breaks), expected, atol=ERROR)


@given(st.integers(1, 40), st.integers(1, 12), st.integers(0, 50), sampled([-1, -2, 0, 1]))
def test_frame_and_overlap_add(size, hop, extra, axis):
    x = np.moveaxis(np.arange(2 * (size + extra), dtype=np.int32).reshape(2, -1), -1, axis)
    frames = librosa.util.frame(x, frame_length=size, hop_length=hop, axis=axis)
    np.testing.assert_array_equal(signal.frame(x, size, hop, axis), frames, strict=True)
    last = np.moveaxis(frames, (axis - 1 if axis < 0 else axis + 1, axis), (-2, -1))
    expected = np.moveaxis(overlap_add(last, hop), -1, axis)
    np.testing.assert_array_equal(signal.overlap_add(frames, hop, axis), expected, strict=True)


X = np.ones(300)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: signal.stft(X, noverlap=256), ValueError, "noverlap is 256"),
        (lambda: signal.stft(X, nfft=100), ValueError, "nfft is 100"),
        (lambda: signal.stft(X, window=np.ones(8)), ValueError, "length 8, but nperseg is 256"),
        (lambda: signal.stft(X, boundary="wrap"), ValueError, "boundary is 'wrap'"),
        (lambda: signal.stft(X, detrend=True), ValueError, "detrend is True"),
        (lambda: signal.stft(X[:0]), ValueError, "length 0"),
        (lambda: signal.stft(1.0), IndexError, "not a scalar"),
        (lambda: jax.jit(signal.stft)(X, nperseg=8), TypeError, "nperseg is traced"),
        (lambda: signal.istft(X), IndexError, "at least 2 axes"),
        (lambda: signal.welch(X, 0), ValueError, "fs is 0"),
        (lambda: signal.welch(X, window=np.ones(400)), ValueError, "signal has 300 samples"),
        (lambda: signal.welch(X, window=np.ones((2, 8))), ValueError, r"shape \(2, 8\)"),
        (lambda: signal.welch(X, window=X * 1j), TypeError, "Pass a real window"),
        (lambda: signal.welch(X, average="max"), ValueError, "average is 'max'"),
        (lambda: signal.csd(np.ones((2, 300)), np.ones((3, 300))), ValueError, "broadcast"),
        (lambda: signal.detrend(X, bp=301), ValueError, r"bp is \(301,\)"),
        (lambda: signal.frame(X, 301, 1), ValueError, "x has 300 samples"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=rf"jfft\.signal\.\w+: .*{message}"):
        call()


@pytest.mark.parametrize("scale", [1e-18, 1e-13, 1e15])
def test_coherence_does_not_depend_on_units(scale):
    x, y = noise(500), noise(500, seed=1)
    total = jax.value_and_grad(lambda x: signal.coherence(scale * x, y, 1e3, nperseg=32)[1].sum())
    value, gradient = total(x)
    assert value == pytest.approx(scipy.signal.coherence(x, y, nperseg=32)[1].sum(), rel=1e-5)
    assert jnp.isfinite(gradient).all()


def test_a_length_may_be_a_whole_float():
    compare("welch", noise(100, float), nperseg=16.0, noverlap=4.0, nfft=20.0)


def test_lengths_may_be_whole_floats():
    x = noise(256)
    assert_close(signal.periodogram(x, nfft=64.0), signal.periodogram(x, nfft=64), 0)
    spectra = signal.stft(x, nperseg=64.0, nfft=128.0)[2]
    assert_close(signal.istft(spectra, nperseg=64.0, noverlap=32.0, nfft=128.0)[1], x, 1e-6)


@pytest.mark.optimised
@pytest.mark.parametrize("has_x64", [False, True])
@pytest.mark.parametrize("fs", [110, 44100, 1000 / 3])
def test_frequencies_and_times_are_scipys_rounded_once(fs, has_x64):
    x = noise(3000)

    def coordinates(module, x):
        transform = module.ShortTimeFFT(np.ones(110), 33, fs, fft_mode="centered")
        *axes, spectra = module.stft(x, fs, nperseg=110)
        return [
            *axes,
            module.istft(spectra, fs)[0],
            *module.spectrogram(x, fs, nperseg=75, return_onesided=False)[:2],
            module.welch(x, fs, nperseg=110)[0],
            transform.f,
            transform.t(3000, k_offset=7),
        ]

    expected = coordinates(scipy.signal, x)
    with jax.enable_x64(has_x64):
        results = coordinates(signal, x), jax.jit(lambda x: coordinates(signal, x))(x)
    for result in results:
        for actual, wanted in zip(result, expected, strict=True):
            np.testing.assert_array_equal(actual, wanted.astype(actual.dtype))


def test_a_traced_sampling_rate_gives_the_same_frequencies_and_times():
    def coordinates(fs):
        f, t, spectra = signal.stft(noise(100, float), fs, nperseg=15, return_onesided=False)
        return f, t, signal.istft(spectra, fs, input_onesided=False)[0]

    values, slopes = jax.jvp(coordinates, [8.0], [1.0])
    f, t, samples = coordinates(8.0)
    assert_close([values, slopes], [f, t, samples, f / 8, -t / 8, -samples / 8], ERROR)


@pytest.mark.parametrize(
    "estimate",
    [
        lambda module, x, detrend: module.coherence(*x, nperseg=16, detrend=detrend)[1],
        lambda module, x, detrend: module.ShortTimeFFT(np.ones(16), 8, 1).stft_detrend(
            x[0], detrend
        ),
    ],
    ids=["coherence", "ShortTimeFFT"],
)
def test_a_detrend_function_is_called_afresh_and_a_new_one_compiles_nothing(estimate):
    x, baseline = 5 * noise((2, 100), float), np.zeros(1)

    def detrend(frames):
        return np.asarray(frames) - baseline

    for baseline[0] in (1, 2):
        assert_close(estimate(signal, x, detrend), estimate(scipy.signal, x, detrend), ERROR)
    with compilations() as compiled:
        estimate(signal, x, lambda frames: detrend(frames))
    assert not compiled


def test_a_detrend_function_is_differentiated_in_what_it_closes_over():
    x = noise(100, float)
    power = jax.jit(
        jax.grad(lambda k: signal.welch(x, nperseg=16, detrend=lambda s: k * s)[1].sum())
    )
    assert_close(power(3.0), 6 * scipy.signal.welch(x, nperseg=16, detrend=False)[1].sum(), ERROR)

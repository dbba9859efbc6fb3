"""Signals of 1e-21 and 1e19 in single precision, with the kernels and without.

Their squares leave float32's range. A result is right wherever it fits, and a warning says where
it does not.
"""

import contextlib
import functools
import warnings
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import librosa
import numpy as np
import pytest
import scipy.signal

import jfft
from jfft import audio, signal, stream
from tests import references
from tests.contract import filter_cases, spectral_cases
from tests.contract.cases import CASES
from tests.helpers import assert_close, cpu_mesh, noise, sharded, widened

SCALES = (1e-21, 1e19)
LIMITS = np.finfo(np.float32)


class Row(NamedTuple):
    ours: Callable  # Of the signals.
    reference: Callable  # Of the same, in double precision.
    signals: tuple[np.ndarray, ...]
    error: float = 2e-6
    degree: int | None = None  # The power of the scale that the result has, to check a gradient.


def row_of(case, scaled):
    """Return a contract case as a function of the arguments at those positions."""
    inputs = [np.asarray(x) for x in case.inputs(batch=2)]

    def of_signals(function):
        def call(*signals):
            return function(
                *(dict(enumerate(inputs)) | dict(zip(scaled, signals, strict=True))).values()
            )

        return call

    signals = tuple(inputs[i] for i in scaled)
    error = case.tolerance_factor * 6e-7
    return Row(of_signals(case.function), of_signals(case.expected), signals, error)


# The positions of the arguments that carry units, where that is not just the first. Scaling only
# one operand of a convolution, or a filter's numerator, keeps the result in range.
SCALED = {
    **dict.fromkeys(["csd", "coherence", "multi_resolution_stft_loss"], (0, 1)),
    **dict.fromkeys(["sosfilt", "sosfiltfilt", "allpole", "sosfilt_varying", "upfirdn"], (1,)),
    "lfilter": (2, 3),
    "filtfilt": (2,),
    "db_to_power": (1,),
    "lombscargle": (1,),
}
# Four take nothing with units. The last squares its spectra itself, and has other rows below.
LEFT_OUT = ("sosfilt_zi", "freqz_sos", "db_to_amplitude", "czt_points", "ShortTimeFFT")
SELECTED = [
    *spectral_cases.PRIMITIVE,
    *spectral_cases.COMPOSED,
    *filter_cases.PRIMITIVE,
    *filter_cases.COMPOSED,
    *(case for case in CASES if case.name in ("phase", "signal.czt", "signal.zoom_fft")),
]
ROWS = {
    case.name: row_of(case, SCALED.get(case.name.split(".")[-1], (0,)))
    for case in SELECTED
    if case.id == case.name and not case.name.endswith(LEFT_OUT)
}

# The contract's signals are short, so these rows add long ones, and the options that square.
X, Y = noise((2, 4000)), noise((2, 4000), seed=1)
Z = noise((2, 1000), np.complex64)
MEL = {"sr": 22050, "n_fft": 64, "hop_length": 32, "n_mels": 6}
RESOLUTION = {"n_ffts": (256,), "hop_lengths": (64,), "win_lengths": (200,)}
LOW_PASS = scipy.signal.butter(8, 0.005, output="sos").astype(np.float32)
TAPS = scipy.signal.firwin(301, 0.2)


def estimate(name, *signals, degree, **options):
    ours, theirs = (getattr(module, name) for module in (signal, scipy.signal))
    calls = (lambda *xs, f=f: f(*xs, **options)[-1] for f in (ours, theirs))
    return Row(*calls, signals, degree=degree)


def mel(name, degree=None, **options):
    theirs = functools.partial(getattr(librosa.feature, name), dtype=float, **MEL, **options)
    ours = functools.partial(getattr(audio, name), **MEL, **options)
    return Row(ours, lambda y: theirs(y=y), (X,), degree=degree)


def sliced_power(module, x):
    transform = module.ShortTimeFFT.from_window("hann", 100, 64, 32, scale_to="psd")
    return transform.spectrogram(x)


def there_and_back(x):
    transform = signal.ShortTimeFFT.from_window("hann", 100, 64, 32, scale_to="psd")
    return transform.istft(transform.stft(x), k1=x.shape[-1])


def one_step(operation, x):
    return operation.step(operation.init(x), x)[1][..., operation.latency :]


ROWS |= {
    "magnitude": Row(jfft.magnitude, np.abs, (Z,), degree=1),
    "squared magnitude": Row(lambda z: jfft.magnitude(z, 2), lambda z: abs(z) ** 2, (Z,)),
    "magnitudes": estimate("spectrogram", X, mode="magnitude", degree=1),
    "two-sided magnitudes": estimate(
        "spectrogram", Z, mode="magnitude", return_onesided=False, degree=1
    ),
    "angles": estimate(
        "spectrogram", Z, mode="angle", return_onesided=False, detrend=False, degree=0
    ),
    "powers": estimate("spectrogram", X, degree=None),
    "long welch": estimate("welch", X, nperseg=64, degree=2),
    "median welch": estimate("welch", X, nperseg=64, average="median", degree=None),
    "two-sided welch": estimate("welch", Z, nperseg=16, return_onesided=False, degree=2),
    "long csd": estimate("csd", X, X + Y / 4, nperseg=64, degree=2),
    "long coherence": estimate("coherence", X, X + Y, fs=4096, nperseg=64, degree=0),
    "sliced powers": Row(
        *(functools.partial(sliced_power, m) for m in (signal, scipy.signal)), (X,)
    ),
    "sliced round trip": Row(there_and_back, lambda x: x, (X,)),
    "mel powers": mel("melspectrogram", 2),
    "mel magnitudes": mel("melspectrogram", 1, power=1),
    "mel roots": mel("melspectrogram", power=0.5),
    "mfcc of a signal": mel("mfcc"),
    "long loss": Row(
        functools.partial(audio.multi_resolution_stft_loss, **RESOLUTION),
        functools.partial(references.stft_loss, **RESOLUTION),
        (X, Y * (np.arange(4000) < 3000)),
    ),
    "low cut-off": Row(
        functools.partial(signal.sosfilt, LOW_PASS),
        functools.partial(scipy.signal.sosfilt, widened(LOW_PASS)),
        (X,),
        error=1e-3,  # Sections with so low a cut-off magnify rounding at any scale.
    ),
    "long taps": Row(
        functools.partial(signal.lfilter, TAPS, 1),
        functools.partial(scipy.signal.lfilter, TAPS, 1),
        (X,),
    ),
    "audio.resample": Row(
        functools.partial(audio.resample, orig_sr=3, target_sr=2),
        # Its filter has no reference, so it is held to its own result at unit scale.
        lambda x: x[0, 0] / X[0, 0] * widened(audio.resample(X, orig_sr=3, target_sr=2)),
        (X,),
    ),
    "stream.convolve": Row(
        functools.partial(one_step, stream.convolve(TAPS)),
        functools.partial(scipy.signal.lfilter, TAPS, 1),
        (X,),
    ),
    "stream.resample_poly": Row(
        functools.partial(one_step, stream.resample_poly(1, 2)),
        lambda x: scipy.signal.resample_poly(x, 1, 2, -1)[:, :-10],
        (X,),
    ),
    "stream.stft": Row(
        functools.partial(one_step, stream.stft(64, 16)),
        lambda x: librosa.stft(x, n_fft=64)[..., :-2],
        (X,),
    ),
    "stream.istft": Row(
        functools.partial(one_step, stream.istft(8, 2)),
        lambda z: librosa.istft(z)[:, :-2],
        (Z.reshape(2, 5, -1),),
    ),
}


def scaled(signals, scale):
    return [x * np.float32(scale) for x in signals]


@contextlib.contextmanager
def recorded_warnings():
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield caught


def assert_right_where_it_fits(actual, expected, error):
    assert jnp.finfo(actual.dtype).dtype == np.float32
    fits = abs(expected) < 0.999 * LIMITS.max
    actual, expected = widened(actual)[fits], expected[fits]
    flushed = float(LIMITS.tiny) * np.sqrt(expected.size)
    assert np.linalg.norm(actual - expected) <= error * np.linalg.norm(expected) + flushed


@pytest.mark.slow
@pytest.mark.parametrize("name", ROWS)
def test_a_result_is_right_wherever_it_fits_and_loud_elsewhere(name, path):
    row = ROWS[name]
    for scale in SCALES:
        signals = scaled(row.signals, scale)
        expected = jax.tree.leaves(row.reference(*map(widened, signals)))
        with recorded_warnings() as caught:
            actual = jax.tree.leaves(row.ours(*signals))
        for a, b in zip(actual, expected, strict=True):
            assert_right_where_it_fits(a, b, row.error)
        peak = max(np.maximum(abs(y.real), abs(y.imag)).max() for y in expected)
        is_lost = peak > LIMITS.max or 0 < peak < LIMITS.tiny
        assert ["jax_enable_x64" in str(w.message) for w in caught] == [True] * int(is_lost)


def gradient_of(function, signals):
    """Return the gradient of a fixed random combination of the results, as a function."""
    result = jax.eval_shape(function, *signals)
    cotangent = noise(result.shape, result.dtype, seed=2)
    return jax.jit(lambda *signals: jax.vjp(function, *signals)[1](cotangent))


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, row in ROWS.items() if row.degree is not None])
def test_a_gradient_scales_as_its_function_does(name, path):
    """The contract test holds the gradient at unit scale to finite differences."""
    row = ROWS[name]
    gradient = gradient_of(row.ours, row.signals)
    at_one = gradient(*row.signals)
    for scale in 2.0 ** np.round(np.log2(SCALES)):  # Powers of two round nothing differently.
        expected = [widened(part) * scale ** (row.degree - 1) for part in at_one]
        assert_close(gradient(*scaled(row.signals, scale)), expected, row.error)


@pytest.mark.parametrize("name", ["mfcc of a signal", "long loss"])
def test_the_gradient_of_a_logarithm_is_that_of_double_precision(name):
    row = ROWS[name]
    signals = scaled(row.signals, 1e19)
    cotangent = noise(jax.eval_shape(row.ours, *signals).shape, seed=2)
    gradient = jax.jit(lambda weights, *xs: jax.vjp(row.ours, *xs)[1](weights))
    with jax.enable_x64(True):
        expected = jax.device_get(gradient(*map(widened, (cotangent, *signals))))
    # The logarithm of a bin that is nearly zero magnifies its rounding.
    assert_close(gradient(cotangent, *signals), expected, 1e-3)
    assert not np.any(gradient(cotangent, *scaled(row.signals, 1e-21)))  # All is under the floor.


@pytest.mark.parametrize("scale", [1e-33, 1e20, 1e33])
def test_magnitudes_are_right_far_past_the_range_of_their_squares(scale, path):
    row = ROWS["magnitudes"]
    (x,) = scaled(row.signals, scale)
    assert_close(row.ours(x), row.reference(widened(x)), 1e-4 if scale < 1 else row.error)


def test_quiet_frames_keep_their_magnitudes_beside_loud_ones_and_gaps(path):
    row = ROWS["magnitudes"]
    x = X * np.where(np.arange(4000) < 2000, np.float32(1), np.float32(1e-28))
    x[0, 0], x[1] = np.nan, x[1] * 1e20
    for actual, expected in zip(row.ours(x), row.reference(widened(x)), strict=True):
        assert_close(actual[:, 1:8], expected[:, 1:8], row.error)
        assert_close(actual[:, 9:], expected[:, 9:], row.error)


def test_a_density_just_above_underflow_is_right_and_quiet(path):
    row = ROWS["long welch"]
    (x,) = scaled(row.signals, 3e-19)
    with warnings.catch_warnings(action="error"):
        assert_close(row.ours(x), row.reference(widened(x)), row.error)


def test_the_loss_compares_signals_of_different_scales():
    row = ROWS["long loss"]
    for scales in [(1e19, 1), (1, 1e19), (1e-21, 1e12)]:
        signals = [x * np.float32(scale) for x, scale in zip(row.signals, scales, strict=True)]
        assert_close(row.ours(*signals), row.reference(*map(widened, signals)), row.error)


@pytest.mark.parametrize("convert", [np.asarray, jnp.asarray, np.ndarray.tolist])
def test_strain_gets_a_warning_that_names_the_remedies(convert):
    strain = noise((4000, 2), float) * [1, 1e-21]
    with pytest.warns(UserWarning, match="welch: .*float32.*Rescale.*jax_enable_x64") as caught:
        signal.welch(convert(strain), fs=4096, axis=0)
    assert caught[0].filename == __file__


def test_strain_is_right_in_double_precision(x64):
    strain = noise(4000, float) * 1e-21
    with warnings.catch_warnings(action="error"):
        assert_close(signal.welch(strain, 4096), scipy.signal.welch(strain, 4096), 1e-12)


def test_silence_gaps_and_small_units_that_fit_get_no_warning():
    x = np.stack([0 * X[0], 0 * X[0] + 1e-12, X[0] * 1e-13, X[0] * 1e15, X[0]])
    x[-1, 0] = np.nan
    with warnings.catch_warnings(action="error"):
        signal.welch(x, fs=1000)
        signal.spectrogram(x, fs=1000)


def test_an_ordinary_call_does_not_read_its_result_and_leaves_its_input_donatable(monkeypatch):
    x, read = jnp.array(X, device=jax.devices("cpu")[0]), []
    monkeypatch.setattr(jax, "device_get", read.append)
    signal.welch(x)[1].block_until_ready()
    assert not read
    before = x.unsafe_buffer_pointer()
    assert jfft.add(x, x, out=x).unsafe_buffer_pointer() == before


def test_arrays_that_need_a_copy_are_checked_on_the_first_call_with_their_shape():
    x = sharded(X[:, :333] * np.float32(1e-21), cpu_mesh(rows=2), jax.P("rows"))
    with pytest.warns(UserWarning, match="csd: .*jax_enable_x64"):
        signal.csd(x, x)
    with warnings.catch_warnings(action="error"):
        signal.csd(x, x)


def test_decibels_come_back_where_only_their_ratio_does_not_fit():
    assert_close(audio.db_to_power([400.0], ref=1e-21), np.array([1e19]), 1e-5)


def test_a_floor_that_does_not_fit_gets_a_warning_and_keeps_the_logarithm_finite():
    with pytest.warns(UserWarning, match="amin is 1e-50.*float32"):
        assert jnp.isfinite(audio.power_to_db(np.zeros(3), amin=1e-50)).all()


@pytest.mark.slow
def test_eps_keeps_the_gradient_of_phase_finite_over_a_filters_decaying_tail():
    def loss(cutoff, pulse):
        y = signal.lfilter(*signal.butter(2, cutoff), pulse)
        return jnp.cos(jfft.phase(audio.stft(y, n_fft=256), eps=1e-12)).sum()

    gradient = jax.jit(jax.grad(loss))
    for cutoff in (0.02, 0.1):
        assert 0 < abs(gradient(cutoff, np.pad(noise(100), (0, 3900)))) < np.inf


@pytest.mark.parametrize(
    "feature",
    [
        lambda y: signal.spectrogram(y, noverlap=248, mode="angle")[2],
        lambda y: audio.melspectrogram(y, power=0.3, **MEL),
        functools.partial(audio.mfcc, **MEL),
    ],
    ids=["angle", "root", "mfcc"],
)
def test_gradients_are_finite_where_a_signal_dies_away(feature):
    y = X[0] * np.exp(np.arange(4000, dtype=np.float32) / -40)
    gradient = jax.jit(jax.grad(lambda y: 1e3 * jnp.cos(feature(y)).sum()))(y)
    assert 0 < abs(gradient).max() < np.inf


@pytest.mark.filterwarnings("error")
def test_a_sound_after_the_last_frame_is_no_underflow():
    assert not signal.welch(np.r_[np.zeros(999), 1.0])[1].any()
    with pytest.warns(UserWarning, match="come back as zeros"):
        signal.welch(np.r_[1e-25 * noise(999, float), 1.0])


def test_whole_decades_of_decibels_are_exact():
    assert audio.db_to_power(30.0) == audio.db_to_amplitude(60.0) == 1000

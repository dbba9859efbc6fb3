import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st

from jfft.signal import ShortTimeFFT, get_window
from tests.helpers import assert_close, compilations, noise

pytestmark = pytest.mark.usefixtures("x64")

ERROR = 1e-12
sampled = st.sampled_from


def both(window, *args, **options):
    return (
        cls(window.copy(), *args, **options) for cls in (ShortTimeFFT, scipy.signal.ShortTimeFFT)
    )


@settings(max_examples=400)
@given(
    st.integers(0, 6), st.integers(1, 6), st.integers(0, 9), st.integers(1, 14), st.integers(0, 30)
)
def test_counts_frames_as_scipy_does(before, size, after, hop, extra):
    ours, theirs = both(np.pad(np.ones(size), (before, after)), hop, 2.0, fft_mode="centered")
    n = (before + size + after + 1) // 2 + extra
    for name in ("p_min", "k_min", "m_num", "m_num_mid", "f_pts", "T", "delta_t", "invertible"):
        assert getattr(ours, name) == getattr(theirs, name), name
    for name in ("p_max", "k_max", "p_num", "extent"):
        assert getattr(ours, name)(n) == pytest.approx(getattr(theirs, name)(n)), name
    assert ours.extent(n, "ft", True) == pytest.approx(theirs.extent(n, "ft", True))


@st.composite
def pairs(draw, longest_hop):
    size, mode = (
        draw(st.integers(4, 20)),
        draw(sampled(["onesided", "onesided2X", "twosided", "centered"])),
    )
    dtype = float if mode.startswith("one") else draw(sampled([float, complex]))
    window = (
        3 + np.tanh(noise(size, float)) + noise(size, dtype).imag * (1j if dtype is complex else 0)
    )
    options = {
        "fft_mode": mode,
        "mfft": size + draw(st.integers(0, 4)),
        "scale_to": draw(sampled(["magnitude", "psd"] + [None] * (mode != "onesided2X"))),
        "phase_shift": draw(st.none() | st.integers(1 - size, size - 1)),
    }
    x = noise(size + draw(st.integers(2, 100)), dtype, seed=1)
    return *both(window, draw(st.integers(1, longest_hop(size))), 7.0, **options), x


@given(
    pairs(lambda size: size + 3),
    sampled(["zeros", "edge", "even", "odd"]),
    sampled([None, "constant", "linear"]),
)
def test_analysis_matches_scipy(pair, padding, detrend):
    ours, theirs, x = pair
    expected = theirs.stft_detrend(x, detrend, padding=padding)
    assert_close(ours.stft_detrend(x, detrend, padding=padding), expected, ERROR)
    assert_close(ours.spectrogram(x, None, detrend, padding=padding), abs(expected) ** 2, ERROR)
    assert_close(
        (ours.f, ours.t(len(x)), ours.win), (theirs.f, theirs.t(len(x)), theirs.win), ERROR
    )


@given(st.data(), pairs(lambda size: size))
def test_synthesis_matches_scipy_and_inverts(data, pair):
    ours, theirs, x = pair
    assert_close(ours.istft(ours.stft(x), k1=len(x)), x, ERROR)
    spectra = noise((theirs.f_pts, theirs.p_num(len(x))), complex)
    k0, k1 = data.draw(sampled([(0, None), (2, len(x))]))
    assert_close(ours.istft(spectra, k0, k1), theirs.istft(spectra)[k0:k1], ERROR)
    assert_close(ours.dual_win, theirs.dual_win, ERROR)


def test_ranges_axes_and_a_given_dual_window():
    window, x, y = np.hanning(9), noise((2, 50, 3), float), noise((1, 50, 3), float, seed=1)
    ours, theirs = both(window, 2, 3.0, dual_win=window + 1, scale_to="psd")
    for transform in (ours, theirs):
        spectra = transform.stft(x, axis=1)
        results = (
            transform.stft(x, 3, 20, k_offset=-4, axis=-2),
            transform.spectrogram(x, y, p0=0, axis=1),
            transform.t(50, 3, 20, -4),
            transform.istft(np.asarray(spectra), f_axis=1),
        )
        if transform is ours:
            actual = results
    assert_close(actual, results, ERROR)


@pytest.mark.parametrize("symmetric", [False, True])
def test_from_window(symmetric):
    ours, theirs = (
        cls.from_window(("kaiser", 5.0), 10, 16, 12, symmetric_win=symmetric, scale_to="magnitude")
        for cls in (ShortTimeFFT, scipy.signal.ShortTimeFFT)
    )
    assert_close(ours.stft(noise(40, float)), theirs.stft(noise(40, float)), ERROR)


def test_passes_through_jit_with_the_same_frames():
    transform, x = ShortTimeFFT.from_window("hann", 1.0, 8, 4), noise(17, np.float32)
    analyze = jax.jit(ShortTimeFFT.stft)
    assert_close(analyze(transform, x), transform.stft(x))
    assert analyze(transform, x).dtype == np.complex64
    other = ShortTimeFFT.from_window("bartlett", 1.0, 8, 4)
    with compilations() as compiled:
        analyze(other, x)
    assert compiled == []
    made_inside = jax.jit(lambda x: ShortTimeFFT.from_window("hann", 1.0, 8, 4).stft(x))
    assert_close(made_inside(x), transform.stft(x))


def test_a_learned_window_still_inverts():
    transform, x = ShortTimeFFT.from_window("hann", 1.0, 16, 12), noise(100, float)
    gradient = jax.grad(lambda transform: transform.spectrogram(x).sum())(transform)
    learned = jax.tree.map(lambda w, g: w - 1e-4 * g, transform, gradient)
    assert learned.spectrogram(x).sum() < transform.spectrogram(x).sum()
    assert_close(learned.istft(learned.stft(x), k1=100), x, ERROR)


def test_is_immutable_and_can_be_pickled():
    transform = ShortTimeFFT(np.ones(4), 2, 1.0)
    with pytest.raises(AttributeError, match="immutable"):
        transform.fs = 2.0
    copy = pickle.loads(pickle.dumps(transform))
    assert repr(copy) == repr(transform)
    np.testing.assert_array_equal(copy.win, transform.win)


def test_a_window_that_cannot_be_inverted_gets_a_warning():
    transform = ShortTimeFFT(np.repeat([1.0, 0.0], [4, 12]), 8, 1.0)
    assert not transform.invertible
    with pytest.warns(UserWarning, match="overlap-add .* condition at a hop of 8"):
        assert jnp.isfinite(transform.istft(transform.stft(jnp.ones(64)))).all()


def make(window=(1.0,) * 8, hop=2, fs=1.0, **options):
    return ShortTimeFFT(window, hop, fs, **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: make(hop=0), "hop is 0"),
        (lambda: make(fs=-1), "fs is -1"),
        (lambda: make([1.0, np.nan]), "not finite"),
        (lambda: make([1j, 1]), "the window is complex"),
        (lambda: make(mfft=4), "mfft is 4"),
        (lambda: make(dual_win=[1.0]), "dual_win has shape"),
        (lambda: make(fft_mode="onesided2X"), "needs scale_to"),
        (lambda: make(phase_shift=8), "phase_shift is 8"),
        (lambda: make().stft(np.ones(3)), "at least half a window"),
        (lambda: make().stft(np.ones(9) * 1j), "x is complex"),
        (lambda: make().stft(np.ones(9), 0, 99), "p1 is 99"),
        (lambda: make().istft(np.ones((4, 9))), "4 bins"),
        (lambda: make().istft(np.ones((5, 9)), k1=99), "k1 is 99"),
        (lambda: make(fft_mode="twosided").extent(9), "not in order"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=f"jfft.signal.ShortTimeFFT.*: .*{message}"):
        call()


def test_a_learned_window_keeps_the_zeros_that_its_frames_rest_on():
    transform = ShortTimeFFT(np.pad(np.hanning(20), 6), 8, 1.0)
    learned, x = jax.tree.map(lambda w: w + 0.2, transform), noise(67, float)
    assert_close(learned.istft(learned.stft(x), k1=67), x, ERROR)


def test_a_window_from_get_window_is_known_under_jit():
    def analyze(x):
        return ShortTimeFFT(get_window("hann", 8), 4, 1.0).stft(x)

    assert jax.eval_shape(analyze, jnp.ones(17)).shape == analyze(jnp.ones(17)).shape

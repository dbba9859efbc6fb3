"""`fbank` against kaldi-native-fbank, which is Kaldi's own code for these features."""

import jax
import kaldi_native_fbank as kaldi
import numpy as np
import pytest

from jfft import audio
from tests.audio.references import music
from tests.helpers import assert_close

Y = 32768 * music(2, 5000, sr=16000) + 40
Y[1, 3000:] = 0

THEIR_NAMES = {
    "sample_frequency": "samp_freq",
    "frame_length": "frame_length_ms",
    "frame_shift": "frame_shift_ms",
    "preemphasis_coefficient": "preemph_coeff",
    "num_mel_bins": "num_bins",
}


def their_options(**options):
    theirs = kaldi.FbankOptions()
    for name, value in {"dither": 0, **options}.items():
        name = THEIR_NAMES.get(name, name)
        (group,) = (x for x in (theirs, theirs.frame_opts, theirs.mel_opts) if hasattr(x, name))
        setattr(group, name, value)
    return theirs


def by_kaldi(y, **options):
    extractor = kaldi.OnlineFbank(their_options(**options))
    extractor.accept_waveform(options.get("sample_frequency", 16000), y.tolist())
    extractor.input_finished()
    return np.array([extractor.get_frame(i) for i in range(extractor.num_frames_ready)])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"num_mel_bins": 80, "snip_edges": False, "high_freq": -400},
        {"sample_frequency": 22050, "frame_shift": 12.5, "window_type": "hamming", "low_freq": 0},
        {"use_energy": True, "window_type": "blackman", "blackman_coeff": 0.45, "energy_floor": 9},
        {"use_energy": True, "raw_energy": False, "htk_compat": True, "window_type": "sine"},
        {"sample_frequency": 15000, "frame_length": 8.2, "frame_shift": 8.2, "num_mel_bins": 9},
        {"use_power": False, "remove_dc_offset": False, "window_type": "rectangular"},
        {"round_to_power_of_two": False, "preemphasis_coefficient": 0, "window_type": "hanning"},
    ],
)
def test_matches_kaldi(options):
    expected = [by_kaldi(row, **options) for row in Y]
    np.testing.assert_allclose(audio.fbank(Y, **options), expected, atol=2e-3)


@pytest.mark.parametrize("warp", [0.9, 1.15])
def test_a_traced_warp_gives_kaldis_filters(warp):
    options = their_options()
    filters = kaldi.MelBanks(options.mel_opts, options.frame_opts, warp).get_matrix()
    spectrum = abs(np.fft.rfft(Y[0, :400], 512)) ** 2
    plain = {"window_type": "rectangular", "preemphasis_coefficient": 0, "remove_dc_offset": False}
    warped = jax.jit(lambda w: audio.fbank(Y[0, :400], vtln_warp=w, use_log_fbank=False, **plain))
    np.testing.assert_allclose(warped(warp)[0], filters @ spectrum, rtol=1e-3)


@pytest.mark.parametrize("snip_edges", [True, False])
def test_a_padded_example_has_the_features_that_it_has_alone(snip_edges):
    y = np.where(np.arange(5000) < [[5000], [1777]], Y, np.nan)
    features = audio.fbank(y, lengths=[5000, 1777], snip_edges=snip_edges, subtract_mean=True)
    alone = by_kaldi(Y[1, :1777], snip_edges=snip_edges)
    np.testing.assert_allclose(features[1, : len(alone)], alone - alone.mean(0), atol=2e-3)
    assert not features[1, len(alone) :].any()


def test_dither_has_kaldis_level_and_follows_its_key():
    silence, options = np.zeros(48000, np.float32), {"dither": 2.0, "use_log_fbank": False}
    first, again, other = (
        audio.fbank(silence, key=jax.random.key(i), **options) for i in (0, 0, 1)
    )
    np.testing.assert_array_equal(first, again)
    assert (first != other).all()
    assert_close(first.mean(0), by_kaldi(silence, **options).mean(0), 0.1)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"dither": 1}, ValueError, "needs a random key"),
        ({"dither": 1, "key": 3}, TypeError, "a JAX key"),
        ({"frame_length": 400}, ValueError, "too few for a frame of 6400"),
        ({"frame_shift": 0.01}, ValueError, "under one sample"),
        ({"high_freq": 9000}, ValueError, "within 0 to 8000"),
        ({"vtln_warp": 1.1, "vtln_low": 10}, ValueError, "a range inside"),
        ({"window_type": "hann"}, ValueError, "hanning"),
        ({"n_mels": 80}, TypeError, "n_mels is not an argument"),
    ],
)
def test_bad_arguments(options, error, message):
    with pytest.raises(error, match=message):
        audio.fbank(Y, **options)

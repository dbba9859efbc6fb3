"""What users pickled with a release has to load in every later one.

The files in stored/ were written by version 0.1.0, and must never be written again.
"""

import copy
import functools
import pickle
import pickletools
from pathlib import Path

import numpy as np
import pytest

import jfft
from tests.helpers import assert_close, noise, run_python

STORED = Path(__file__).with_name("stored")


def load(name):
    return pickle.loads((STORED / f"{name}.pickle").read_bytes())


def test_a_short_time_fft_gives_the_spectra_that_were_stored_with_it():
    x, pairs = np.sin(np.arange(500)), load("short_time_fft_v1")
    assert len(pairs) == 3
    for transform, spectra in pairs:
        assert type(transform) is jfft.signal.ShortTimeFFT
        assert_close(transform.stft(x), spectra)
        assert_close(transform.istft(spectra, k1=500), x)


def test_pickles_load_before_jfft_is_imported():
    source = f"""
        import pathlib, pickle
        print(pickle.loads(b"cjfft.signal._iir\\nsosfilt\\n.").__name__)
        path = pathlib.Path({str(STORED)!r}, "short_time_fft_v1.pickle")
        print(pickle.loads(path.read_bytes())[1][0].scaling)
    """
    assert run_python(source).split() == ["sosfilt", "psd"]


def test_every_function_loads_as_the_one_of_its_name():
    for name, function in load("objects_v1")["functions"].items():
        assert function is functools.reduce(getattr, name.split("."), jfft)


def test_records_keep_their_fields():
    info, memory = load("objects_v1")["records"]
    assert (info.maxsize, memory.argument, memory.output) == (64, 32, 40)


def test_streams_go_on_as_new_ones_do():
    made = [
        (jfft.stream.convolve(np.arange(4.0)), noise(12)),
        (jfft.stream.resample_poly(2, 3), noise(60)),
        (jfft.stream.stft(8, 2), noise(12)),
        (jfft.stream.istft(8, 2), noise((5, 6), np.complex64)),
    ]
    for old, (new, chunk) in zip(load("objects_v1")["streams"], made, strict=True):
        assert repr(old) == repr(new)
        ours, theirs = (each.step(each.init(chunk), chunk)[1] for each in (old, new))
        assert_close(ours[..., new.latency :], theirs[..., new.latency :])


@pytest.mark.parametrize("dual_win", [None, np.full(8, 0.25)])
def test_a_new_pickle_of_a_short_time_fft_names_only_a_public_module(dual_win):
    window = np.r_[0, 1:7, 0]
    transform = jfft.signal.ShortTimeFFT(window, 2, 5.0, mfft=12, dual_win=dual_win, scale_to="psd")
    stored = pickle.dumps(transform)
    strings = {value for _, value, _ in pickletools.genops(stored) if isinstance(value, str)}
    assert {string for string in strings if string.startswith("jfft")} == {"jfft.signal"}
    for loaded in (pickle.loads(stored), copy.deepcopy(transform)):
        assert repr(loaded) == repr(transform)
        np.testing.assert_array_equal(loaded.dual_win, transform.dual_win)
        np.testing.assert_array_equal(loaded.stft(noise(20)), transform.stft(noise(20)))

"""The manual's tables of conventions, held to Whisper's own code and to models of the others."""

import re

import numpy as np
import pytest
import scipy.fft
import scipy.signal
import transformers

import jfft
from tests.helpers import assert_close, noise
from tests.references import hann, stft_loss, torch_stft
from tests.test_docs import ROOT

PAGE, MOVING = ((ROOT / f"docs/{name}.md").read_text() for name in ("spectra", "moving"))
CALLS = dict(re.findall(r"^\| `((?:torch|whisper|auraloss).*?)` \| `(.*)` \|$", MOVING, re.M))
B, A = [0.5, 0.3], [1, -0.6]


def power(x, hop):
    return abs(torch_stft(x, 400, hop, hann(400))) ** 2


def torchaudio_mel(x):
    mels = np.linspace(0, 2595 * np.log10(1 + 8000 / 700), 66)
    corners, hz = 700 * (10 ** (mels / 2595) - 1), np.linspace(0, 8000, 201)
    return np.array([np.interp(hz, corners[i : i + 3], [0, 1, 0]) for i in range(64)]) @ power(
        x, 200
    )


def decibels(power):
    return 10 * np.log10(np.maximum(power, 1e-10))


def torchaudio_mfcc(x):
    levels = decibels(torchaudio_mel(x))
    return scipy.fft.dct(np.maximum(levels, levels.max() - 80), axis=-2, norm="ortho")[:, :13]


def torchaudio_deltas(x):
    padded = np.pad(x, [(0, 0), (2, 2)], "edge")
    return np.lib.stride_tricks.sliding_window_view(padded, 5, -1) @ np.arange(-2, 3) / 10


def torchaudio_lowpass(x):
    angle = 2 * np.pi * 1000 / 16000
    alpha, cosine = np.sin(angle) / 2 / 0.707, np.cos(angle)
    b = (1 - cosine) * np.array([0.5, 1, 0.5])
    return scipy.signal.lfilter(b, [1 + alpha, -2 * cosine, 1 - alpha], x).clip(-1, 1)


def whisper(x):
    extract = transformers.WhisperFeatureExtractor()
    return extract(
        list(x), sampling_rate=16000, padding="longest", return_tensors="np"
    ).input_features


MODELS = [
    lambda x: torch_stft(x, 512, 128, np.ones(512)),
    lambda x: torch_stft(x, 512, 160, hann(400)),
    lambda x: torch_stft(x, 512, 128, hann(512), center=False, normalized=True),
    lambda x: power(x, 200),
    torchaudio_mel,
    torchaudio_mfcc,
    lambda x: decibels(x**2),
    torchaudio_deltas,
    lambda x: scipy.signal.lfilter([1, -0.97], 1, x),
    lambda x: scipy.signal.fftconvolve(x, np.roll(x, 9, -1), axes=-1),
    lambda x: scipy.signal.lfilter(B, A, x).clip(-1, 1),
    torchaudio_lowpass,
    whisper,
    lambda x: stft_loss(x, np.roll(x, 9, -1), convergence="batch", eps=1e-8).mean(),
]


@pytest.mark.parametrize(("theirs", "model"), list(zip(CALLS, MODELS, strict=True)))
def test_a_setting_carries_over(theirs, model):
    x = noise((2, 5000)) * (np.arange(5000) < 4000) * np.float32([[1], [0.01]])
    names = {"jfft": jfft, "audio": jfft.audio, "signal": jfft.signal, "b": B, "a": A}
    result = eval(CALLS[theirs], names | {"x": x, "y": np.roll(x, 9, -1)})
    assert_close(result, model(x.astype(float)), 1e-6)


def test_the_conventions_have_the_frames_and_scales_that_the_guide_gives():
    x = np.ones(1000, np.float32)
    spectra = [
        jfft.audio.stft(x, n_fft=256, hop_length=64),
        jfft.signal.ShortTimeFFT.from_window("hann", 1, 256, 192).stft(x),
        jfft.signal.stft(x, nperseg=256, noverlap=192)[2],
    ]
    counts = re.findall(r"^\| `\w+\.(?:stft|ShortTimeFFT)` \| [^|]+ \| (\d+)", PAGE, re.MULTILINE)
    assert [z.shape[-1] for z in spectra] == [int(count) for count in counts]
    assert [z[0, 8].real for z in spectra] == pytest.approx([128, 128, 1])


@pytest.mark.parametrize(
    ("name", "advice"),
    [("feature", "jfft.audio.mfcc"), ("filters", "mel_filters"), ("load", "call librosa's")],
)
def test_a_name_of_librosas_says_where_to_go(name, advice):
    with pytest.raises(AttributeError, match=advice):
        getattr(jfft.audio, name)

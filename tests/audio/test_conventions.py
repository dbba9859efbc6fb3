"""The tables in docs/spectra.md, held to models of the libraries that they name."""

import re

import librosa
import numpy as np
import pytest

import jfft
from tests.helpers import assert_close, noise
from tests.references import hann, torch_stft
from tests.test_docs import ROOT

PAGE = (ROOT / "docs/spectra.md").read_text()
CALLS = dict(re.findall(r"^\| `((?:torch|whisper).*?)` \| `(.*)` \|$", PAGE, re.MULTILINE))


def power(x, hop):
    return abs(torch_stft(x, 400, hop, hann(400))) ** 2


def torchaudio_mel(x):
    mels = np.linspace(0, 2595 * np.log10(1 + 8000 / 700), 66)
    corners, hz = 700 * (10 ** (mels / 2595) - 1), np.linspace(0, 8000, 201)
    return np.array([np.interp(hz, corners[i : i + 3], [0, 1, 0]) for i in range(64)]) @ power(
        x, 200
    )


def whisper(x):
    """Whisper takes its floor from all that it is given, and is given one clip at a time."""
    mel = librosa.filters.mel(sr=16000, n_fft=400, n_mels=80) @ power(x, 160)[..., :-1]
    logarithm = np.log10(np.maximum(mel, 1e-10))
    return (np.maximum(logarithm, logarithm.max((-2, -1), keepdims=True) - 8) + 4) / 4


MODELS = [
    lambda x: torch_stft(x, 512, 128, np.ones(512)),
    lambda x: torch_stft(x, 512, 160, hann(400)),
    lambda x: torch_stft(x, 512, 128, hann(512), center=False, normalized=True),
    lambda x: power(x, 200),
    torchaudio_mel,
    whisper,
]


@pytest.mark.parametrize(("theirs", "model"), list(zip(CALLS, MODELS, strict=True)))
def test_a_setting_carries_over(theirs, model):
    x = noise((2, 5000)) * (np.arange(5000) < 4000) * np.float32([[1], [0.1]])
    result = eval(CALLS[theirs], {"jfft": jfft, "audio": jfft.audio, "x": x})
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

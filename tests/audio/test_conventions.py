"""The tables in docs/spectra.md, held to Whisper's own code and to models of the others."""

import re

import numpy as np
import pytest
import transformers

import jfft
from tests.helpers import assert_close, noise
from tests.references import hann, stft_loss, torch_stft
from tests.test_docs import ROOT

PAGE = (ROOT / "docs/spectra.md").read_text()
CALLS = dict(re.findall(r"^\| `((?:torch|whisper|auraloss).*?)` \| `(.*)` \|$", PAGE, re.MULTILINE))


def power(x, hop):
    return abs(torch_stft(x, 400, hop, hann(400))) ** 2


def torchaudio_mel(x):
    mels = np.linspace(0, 2595 * np.log10(1 + 8000 / 700), 66)
    corners, hz = 700 * (10 ** (mels / 2595) - 1), np.linspace(0, 8000, 201)
    return np.array([np.interp(hz, corners[i : i + 3], [0, 1, 0]) for i in range(64)]) @ power(
        x, 200
    )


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
    whisper,
    lambda x: stft_loss(x, np.roll(x, 9, -1), convergence="batch", eps=1e-8).mean(),
]


@pytest.mark.parametrize(("theirs", "model"), list(zip(CALLS, MODELS, strict=True)))
def test_a_setting_carries_over(theirs, model):
    x = noise((2, 5000)) * (np.arange(5000) < 4000) * np.float32([[1], [0.01]])
    result = eval(
        CALLS[theirs], {"jfft": jfft, "audio": jfft.audio, "x": x, "y": np.roll(x, 9, -1)}
    )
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

"""What a GPU is asked to run, for a call and for its gradient. No GPU is needed to count it."""

import collections
import functools
import re

import jax
import jax.numpy as jnp
import pytest

import jfft
from jfft import audio, signal
from tests.helpers import lowered

COUNTED = ("fft", "transpose", "gather", "scatter", "while")
SIGNAL, TAPS, SOS, IMAGE, POINTS = (8, 160_000), (31,), (1, 6), (128, 128), (100_000,)

# The function, its arguments' shapes, and the most operations of each kind in the call and in its
# gradient for the first argument. A transpose around an STFT is the layout that librosa returns.
ROWS = {
    "dct": (jfft.dct, [SIGNAL], (1, 0, 0, 0, 0), (2, 0, 0, 0, 0)),
    "dst4": (lambda x: jfft.dst(x, 4), [SIGNAL], (1, 0, 0, 0, 0), (2, 0, 0, 0, 0)),
    "fht": (lambda x: jfft.fht(x, 0.01, 0), [(8, 4096)], (2, 0, 0, 0, 0), (4, 0, 0, 0, 0)),
    "zoom_fft": (lambda x: signal.zoom_fft(x, 0.5), [(8, 4096)], (2, 0, 0, 0, 0), (4, 0, 0, 0, 0)),
    "nufft1": (
        lambda c, x: jfft.nufft1(128, c, x, x),
        [POINTS, POINTS],
        (1, 3, 0, 1, 1),
        (2, 6, 1, 1, 2),
    ),
    "nufft2": (
        lambda f, x: jfft.nufft2(f, x, x),
        [IMAGE, POINTS],
        (1, 3, 1, 0, 1),
        (2, 6, 1, 1, 2),
    ),
    "stft": (
        lambda x: audio.stft(x, n_fft=400, hop_length=160),
        [SIGNAL],
        (1, 1, 0, 0, 0),
        (2, 2, 0, 0, 0),
    ),
    "mel": (audio.melspectrogram, [SIGNAL], (1, 2, 0, 0, 0), (2, 5, 0, 0, 0)),
    "welch": (lambda x: signal.welch(x)[1], [SIGNAL], (1, 1, 0, 0, 0), (2, 2, 0, 0, 0)),
    "direct": (
        lambda x, h: signal.convolve(x, h, method="direct", axes=-1),
        [SIGNAL, TAPS],
        (0, 0, 0, 0, 0),
        (0, 0, 0, 0, 0),
    ),
    "blocks": (
        lambda x, h: signal.oaconvolve(x, h, axes=-1),
        [SIGNAL, (255,)],
        (3, 0, 0, 0, 0),
        (6, 0, 0, 0, 0),
    ),
    "halving": (
        lambda x: signal.resample_poly(x, 1, 2, -1),
        [SIGNAL],
        (0, 0, 0, 0, 1),
        (0, 0, 1, 0, 1),
    ),
    "hilbert": (signal.hilbert, [SIGNAL], (2, 0, 0, 0, 0), (4, 0, 0, 0, 0)),
    "sosfilt": (
        lambda x, sos: signal.sosfilt(sos, x),
        [SIGNAL, SOS],
        (0, 6, 1, 0, 4),
        (0, 12, 2, 0, 8),
    ),
}


def census(program):
    """A function's operations count once for each call of it, and a loop's count once."""
    bodies = dict(re.findall(r"func\.func \w+ @(\S+?)\((.*?)(?=\n  func\.func |\Z)", program, re.S))

    @functools.cache
    def within(name):
        own = collections.Counter(
            re.findall(rf"(?<!#)stablehlo\.({'|'.join(COUNTED)})\b", bodies[name])
        )
        return sum(map(within, re.findall(r"call @(\S+?)\(", bodies[name])), own)

    return within("main")


@pytest.mark.parametrize(("function", "shapes", "call", "gradient"), ROWS.values(), ids=ROWS)
def test_counts(function, shapes, call, gradient):
    specs = [jax.ShapeDtypeStruct(shape, jnp.float32) for shape in shapes]
    power = jax.grad(lambda *args: jfft.magnitude(function(*args), 2).sum())
    for program, most in ((function, call), (power, gradient)):
        text = lowered(program, *specs)
        assert census(text) <= collections.Counter(dict(zip(COUNTED, most, strict=True)))
        # No table of indices is anywhere near as large as the signal.
        sizes = re.findall(r"stablehlo\.constant .*?: tensor<(\d+)[\dx]*xu?i32>", text)
        assert all(int(size) < 10_000 for size in sizes)

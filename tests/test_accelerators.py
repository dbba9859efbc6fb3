"""What a GPU is asked to run, for a call and for its gradient. No GPU is needed to count it."""

import collections
import functools
import math
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal

import jfft
from jfft import audio, signal
from tests.helpers import lowered

COUNTED = ("fft", "transpose", "gather", "scatter", "while")
SIGNAL, TAPS, SOS, IMAGE, POINTS = (8, 160_000), (31,), (4, 6), (128, 128), (100_000,)

# Each function, and its arguments' shapes. The gradient is for the first argument.
PROGRAMS = {
    "dct": (jfft.dct, SIGNAL),
    "dst4": (lambda x: jfft.dst(x, 4), SIGNAL),
    "fht": (lambda x: jfft.fht(x, 0.01, 0), (8, 4096)),
    "zoom_fft": (lambda x: signal.zoom_fft(x, 0.5), (8, 4096)),
    "nufft1": (lambda c, x: jfft.nufft1(128, c, x, x), POINTS, POINTS),
    "nufft2": (lambda f, x: jfft.nufft2(f, x, x), IMAGE, POINTS),
    "stft": (lambda x: audio.stft(x, n_fft=400, hop_length=160), SIGNAL),
    "istft": (lambda s: audio.istft(s, hop_length=160), (8, 201, 1001)),
    "mel": (audio.melspectrogram, SIGNAL),
    "mfcc": (audio.mfcc, SIGNAL),
    "loss": (audio.multi_resolution_stft_loss, SIGNAL, SIGNAL),
    "welch": (lambda x: signal.welch(x)[1], SIGNAL),
    "direct": (lambda x, h: signal.convolve(x, h, method="direct", axes=-1), SIGNAL, TAPS),
    "taps": (lambda h, x: signal.convolve(x, h, method="direct", axes=-1), TAPS, SIGNAL),
    "blocks": (lambda x, h: signal.oaconvolve(x, h, axes=-1), SIGNAL, (255,)),
    "guarded": (lambda x, b: signal.lfilter(b, 1, x), SIGNAL, (4097,)),
    "halving": (lambda x: signal.resample_poly(x, 1, 2, -1), SIGNAL),
    "160/441": (lambda x: signal.resample_poly(x, 160, 441, -1), SIGNAL),
    "hilbert": (signal.hilbert, SIGNAL),
    "concrete": (lambda x: signal.lfilter(*scipy.signal.butter(8, 0.2), x), SIGNAL),
    "sosfilt": (lambda x, sos: signal.sosfilt(sos, x), SIGNAL, SOS),
    "sections": (signal.sosfilt, SOS, SIGNAL),
    "sosfiltfilt": (lambda x, sos: signal.sosfiltfilt(sos, x), SIGNAL, SOS),
    "lfilter": (lambda x, b, a: signal.lfilter(b, a, x), SIGNAL, (5,), (5,)),
    "allpole": (lambda x, a: signal.allpole(a, x), SIGNAL, (*SIGNAL, 2)),
}

# The most operations of each counted kind, and then the most steps of any loop: in the call, and in
# its gradient. A transpose around an STFT is the layout that librosa returns.
LIMITS = {
    "dct": ((1, 0, 0, 0, 0, 0), (2, 0, 0, 0, 0, 0)),
    "dst4": ((1, 0, 0, 0, 0, 0), (2, 0, 0, 0, 0, 0)),
    "fht": ((2, 0, 0, 0, 0, 0), (4, 0, 0, 0, 0, 0)),
    "zoom_fft": ((2, 0, 0, 0, 0, 0), (4, 0, 0, 0, 0, 0)),
    "nufft1": ((1, 2, 0, 1, 1, 3), (2, 5, 1, 1, 2, 3)),
    "nufft2": ((1, 3, 1, 0, 1, 3), (2, 5, 1, 1, 2, 3)),
    "stft": ((1, 1, 0, 0, 0, 0), (2, 2, 0, 0, 0, 0)),
    "istft": ((1, 1, 0, 0, 0, 0), (2, 2, 0, 0, 0, 0)),
    "mel": ((1, 2, 0, 0, 0, 0), (2, 5, 0, 0, 0, 0)),
    "mfcc": ((2, 4, 0, 0, 0, 0), (4, 9, 0, 0, 0, 0)),
    "loss": ((6, 6, 0, 0, 0, 0), (9, 9, 0, 0, 0, 0)),
    "welch": ((1, 1, 0, 0, 0, 0), (2, 2, 0, 0, 0, 0)),
    "direct": ((0, 0, 0, 0, 0, 0), (0, 0, 0, 0, 0, 0)),
    "taps": ((0, 0, 0, 0, 0, 0), (0, 1, 0, 0, 1, 31)),
    "blocks": ((3, 0, 0, 0, 0, 0), (6, 0, 0, 0, 0, 0)),
    # Clean data runs one branch, with three FFTs for each convolution and no loop.
    "guarded": ((9, 0, 0, 0, 3, 25), (18, 0, 0, 0, 6, 25)),
    "halving": ((0, 0, 0, 0, 1, 2), (0, 0, 1, 0, 1, 2)),
    "160/441": ((0, 0, 25, 0, 1, 3), (0, 0, 47, 0, 1, 3)),
    "hilbert": ((2, 0, 0, 0, 0, 0), (4, 0, 0, 0, 0, 0)),
    # The transposes of sections are those of their small tables, and none moves the signal.
    "concrete": ((0, 9, 0, 0, 0, 0), (0, 27, 0, 0, 0, 0)),
    "sosfilt": ((0, 31, 2, 0, 6, 18), (0, 62, 4, 0, 12, 18)),
    "sections": ((0, 31, 2, 0, 6, 18), (0, 128, 8, 0, 25, 18)),
    # A third of the gradient's is a filter whose result is unused, which XLA removes.
    "sosfiltfilt": ((0, 62, 4, 0, 12, 18), (0, 320, 20, 0, 56, 18)),
    # Above order 2, a state is only accurate if it passes through the chunks in turn.
    "lfilter": ((0, 4, 0, 0, 5, 174), (0, 8, 0, 0, 10, 174)),
    "allpole": ((0, 3, 0, 0, 4, 13), (0, 6, 0, 0, 8, 13)),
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


def counts(program):
    ends = re.findall(r"dense<(\d+)> : tensor<i\d+>\s+%\w+ = stablehlo.compare\s+LT", program)
    operations = census(program)
    return *(operations[kind] for kind in COUNTED), max(map(int, ends), default=0)


def index_table_sizes(program):
    """Return the size of each constant array of integers. JAX 0.12 passes large ones as inputs."""
    table = r"tensor<([\dx]+)xu?i(?:16|32|64)>"
    shapes = re.findall(rf"stablehlo\.constant .*?: {table}", program)
    shapes += re.findall(rf"{table} {{[^}}]*jax\.const = true", program)
    return [math.prod(map(int, shape.split("x"))) for shape in shapes]


def programs_of(function, *shapes):
    specs = [jax.ShapeDtypeStruct(shape, jnp.float32) for shape in shapes]
    power = jax.grad(lambda *args: jfft.magnitude(function(*args), 2).sum())
    return lowered(function, *specs), lowered(power, *specs)


@pytest.mark.parametrize("name", PROGRAMS)
def test_counts(name):
    for program, limits in zip(programs_of(*PROGRAMS[name]), LIMITS[name], strict=True):
        assert np.less_equal(counts(program), limits).all(), counts(program)
        # No table of indices is anywhere near as large as the signal.
        assert max(index_table_sizes(program), default=0) < 10_000


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int64])
def test_an_index_table_is_measured_along_all_its_axes(dtype, x64):
    table = np.arange(8 * 2000, dtype=dtype).reshape(8, 2000)
    program = lowered(lambda x: x[table], jax.ShapeDtypeStruct((table.size,), np.float32))
    assert max(index_table_sizes(program)) == table.size

"""What a GPU is asked to run, for a call and for its gradient, mostly before XLA optimises it.

These checks need no GPU compiler. The budgets in tests/h100 count what is left after it.
"""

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

# The most FFTs in the call and in its gradient, for functions that are only FFTs and arithmetic.
FFTS = {
    "dct": (1, 2),
    "dst4": (1, 2),
    "fht": (2, 4),
    "zoom_fft": (2, 4),
    "stft": (1, 2),
    "istft": (1, 2),
    "mel": (1, 2),
    "mfcc": (2, 4),
    "loss": (6, 9),
    "welch": (1, 2),
    "blocks": (3, 6),
    "hilbert": (2, 4),
}


def operations_in(program):
    """A function's operations count once for each call of it, and a loop's count once."""
    bodies = dict(re.findall(r"func\.func \w+ @(\S+?)\((.*?)(?=\n  func\.func |\Z)", program, re.S))

    @functools.cache
    def within(name):
        own = collections.Counter(re.findall(r"(?<!#)stablehlo\.(\w+)", bodies[name]))
        return sum(map(within, re.findall(r"call @(\S+?)\(", bodies[name])), own)

    return within("main")


def loop_lengths(program):
    ends = re.findall(r"dense<(\d+)> : tensor<i\d+>\s+%\w+ = stablehlo.compare\s+LT", program)
    return [int(end) for end in ends]


def index_table_sizes(program):
    """Return the size of each constant array of integers. JAX 0.12 passes large ones as inputs."""
    table = r"tensor<([\dx]+)xu?i(?:16|32|64)>"
    shapes = re.findall(rf"stablehlo\.constant .*?: {table}", program)
    shapes += re.findall(rf"{table} {{[^}}]*jax\.const = true", program)
    return [math.prod(map(int, shape.split("x"))) for shape in shapes]


def call_and_gradient_of(name):
    """Return the two functions, and their arguments' types."""
    function, *shapes = PROGRAMS[name]
    power = jax.grad(lambda *args: jfft.magnitude(function(*args), 2).sum())
    return (function, power), [jax.ShapeDtypeStruct(shape, jnp.float32) for shape in shapes]


@functools.cache
def programs_of(name):
    functions, specs = call_and_gradient_of(name)
    return [lowered(function, *specs) for function in functions]


@pytest.mark.slow
@pytest.mark.parametrize("name", FFTS)
def test_takes_the_fewest_ffts(name, as_gpu):
    """These are counted after compiling, since a pullback repeats transforms that XLA merges."""
    functions, specs = call_and_gradient_of(name)
    for function, most in zip(functions, FFTS[name], strict=True):
        assert 0 < jax.jit(function).lower(*specs).compile().as_text().count(" fft(") <= most


@pytest.mark.parametrize("name", FFTS)
def test_takes_no_indexing_or_loop(name):
    for program in programs_of(name):
        operations = operations_in(program)
        assert operations["fft"] > 0
        assert not operations.keys() & {"gather", "scatter", "while"}


@pytest.mark.parametrize("name", PROGRAMS)
def test_no_loop_steps_through_the_samples(name):
    for program in programs_of(name):
        assert max(loop_lengths(program), default=0) < 200


@pytest.mark.parametrize("name", PROGRAMS)
def test_no_table_of_indices_is_nearly_as_large_as_the_signal(name):
    for program in programs_of(name):
        assert max(index_table_sizes(program), default=0) < 10_000


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int64])
def test_an_index_table_is_measured_along_all_its_axes(dtype, x64):
    table = np.arange(8 * 2000, dtype=dtype).reshape(8, 2000)
    program = lowered(lambda x: x[table], jax.ShapeDtypeStruct((table.size,), np.float32))
    assert max(index_table_sizes(program)) == table.size


def test_a_loop_is_measured():
    program = lowered(lambda x: jax.lax.map(jnp.sin, x), jax.ShapeDtypeStruct((300,), np.float32))
    assert loop_lengths(program) == [300]

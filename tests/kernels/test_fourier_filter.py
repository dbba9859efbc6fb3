"""Every route through the filter's kernel, on each instruction set and under the sanitizers."""

import itertools

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jfft
from jfft._primitives.fourier.fourier_filter import FourierFilter
from tests.helpers import (
    FFT_ERROR,
    address,
    assert_close,
    lowered,
    memory_of,
    noise,
    owned,
    widened,
)

pytestmark = pytest.mark.usefixtures("kernels", "x64")

# The batches of the signal and of the response, and the inputs, lengths and outputs.
ROUTES = {
    "lines across lanes": ((67,), (1,), (48,), (48,), (48,)),
    "odd lines, padded": ((35,), (1,), (20,), (45,), (31,)),
    "lines by Rader": ((33,), (1,), (70,), (74,), (74,)),
    "a response for each line": ((5, 7), (1, 7), (30,), (64,), (30,)),
    "a response for each group of lines": ((3, 20), (3, 1), (18,), (18,), (18,)),
    "one line": ((), (), (3600,), (3600,), (3600,)),
    "one odd line": ((), (), (3**7,), (3**7,), (3**7,)),
    "long lines, padded": ((3,), (3,), (4001,), (9000,), (5003,)),
    "a few samples in a long line": ((2,), (1,), (3,), (4096,), (4096,)),
    "one line on several threads": ((), (), (3 * 2**16,), (3 * 2**16,), (3 * 2**16,)),
    "small planes": ((9,), (9,), (12, 18), (12, 18), (12, 18)),
    "odd planes, padded": ((2,), (1,), (9, 10), (21, 25), (13, 25)),
    "one large plane": ((), (), (330, 420), (330, 420), (330, 420)),
    "one large plane, padded on its first axis": ((), (), (260, 512), (300, 512), (260, 512)),
    "a large volume": ((), (), (40, 50, 70), (40, 50, 70), (40, 50, 70)),
    "a volume, padded": ((2,), (2,), (3, 9, 10), (8, 18, 20), (5, 7, 11)),
    "four axes": ((), (), (2, 3, 8, 16), (4, 5, 9, 16), (3, 2, 9, 16)),
}


def expected_of(x, response, spec):
    axes = range(-len(spec.lengths), 0)
    x, response = widened(x), widened(response)
    if spec.sign > 0:
        x, response = x.conj(), response.conj()
    is_complex = np.iscomplexobj(x)
    forward, inverse = (np.fft.fftn, np.fft.ifftn) if is_complex else (np.fft.rfftn, np.fft.irfftn)
    y = inverse(forward(x, spec.lengths, axes) * response, spec.lengths, axes)
    return (y.conj() if spec.sign > 0 else y)[..., *map(slice, spec.outputs)]


def operands_of(batch, shared, inputs, lengths, dtype, response_dtype):
    bins = lengths if np.dtype(dtype).kind == "c" else (*lengths[:-1], lengths[-1] // 2 + 1)
    return noise((*batch, *inputs), dtype), noise((*shared, *bins), response_dtype, seed=1)


def check(batch, shared, inputs, lengths, outputs, dtypes, sign):
    x, response = operands_of(batch, shared, inputs, lengths, *dtypes)
    spec = FourierFilter(lengths, outputs, sign)
    error = 2 * FFT_ERROR[x.real.dtype]  # There are two transforms.
    assert_close(jax.jit(spec)(x, response), expected_of(x, response, spec), error)


@pytest.mark.parametrize("route", ROUTES)
def test_route(route):
    batch, shared, inputs, lengths, outputs = ROUTES[route]
    operands = operands_of(batch, shared, inputs, lengths, "f", "F")
    program = lowered(FourierFilter(lengths, outputs), *operands, platform="cpu")
    assert "@jfft_fourier_filter_v1" in program
    for dtypes, sign in zip(["fF", "FF", "dD", "Dd", "ff"], itertools.cycle([-1, 1])):
        check(*ROUTES[route], dtypes, sign)


@settings(max_examples=40)
@given(st.data(), st.sampled_from(["ff", "fF", "Ff", "FF", "dD", "DD"]), st.sampled_from([-1, 1]))
def test_any_padding_and_cropping(data, dtypes, sign):
    one_line = st.builds(lambda a, b: (a * b,), *[st.sampled_from([1, 2, 7, 24, 45, 64, 110])] * 2)
    lengths = data.draw(one_line | st.lists(st.integers(16, 40), min_size=2, max_size=3).map(tuple))
    inputs, outputs = (tuple(data.draw(st.integers(-(-n // 2), n)) for n in lengths) for _ in "io")
    rows = data.draw(st.sampled_from([1, 3, 19]))
    check((rows,), (data.draw(st.sampled_from([1, rows])),), inputs, lengths, outputs, dtypes, sign)


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
@pytest.mark.parametrize("route", [name for name, row in ROUTES.items() if row[2] == row[4]])
def test_works_in_place(route, dtype):
    batch, shared, inputs, lengths, outputs = ROUTES[route]
    original, response = operands_of(batch, shared, inputs, lengths, dtype, np.complex64)
    x = owned(original)
    before = address(x)
    y = (jfft.rfft_filter if dtype is np.float32 else jfft.fft_filter)(x, response, lengths, out=x)
    assert address(y) == before
    expected = expected_of(original, response, FourierFilter(lengths, outputs))
    assert_close(y, expected, 2 * FFT_ERROR[np.dtype(np.float32)])


@pytest.mark.parametrize("shape", [(2**18,), (512, 512), (64, 64, 64)])
def test_real_data_is_filtered_with_no_temporary(shape):
    response = noise((*shape[:-1], shape[-1] // 2 + 1))
    memory = memory_of(lambda x, h: jfft.rfft_filter(x, h, out=x), noise(shape), response, donate=0)
    assert memory.temp_size_in_bytes == 0

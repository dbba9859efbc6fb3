"""Every public function and its gradient compile for an H100, into a program that stays on it."""

import functools
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import AxisType
from jax.sharding import PartitionSpec as P

from benchmarks import h100, hlo
from jfft import distributed
from tests.contract.cases import CASES
from tests.contract.transformations import value_and_gradient_of
from tests.helpers import collectives_in, input_dtype

pytestmark = [pytest.mark.h100, pytest.mark.slow, pytest.mark.optimised]

# XLA's own calls of NVIDIA's libraries. Any other is a kernel of jfft's or a callback to the host.
LIBRARY_CALL = re.compile(r"__cublas\$|__cudnn\$|xla\.gpu\.ext\.cub_")
# A product of single-precision numbers, which uses TF32 unless it asks for the highest precision.
PRODUCT = re.compile(r"= \(?(f32|c64)\[.* (dot\(|convolution\(|custom-call\(.*\$(gemm|lt|conv))")
HIGHEST = re.compile(r"operand_precision\W+highest\W+highest", re.IGNORECASE)

# The most launches of a row's value and gradient together. Those that need more have a loop.
USUAL_LAUNCHES = 30
LAUNCHES = {
    "Nufft:normal": 47,
    "audio.compressor": 130,
    "audio.fbank": 52,
    "audio.griffinlim": 90,
    "audio.lpc": 140,
    "ndimage.median_filter": 80,
    "signal.allpole": 195,
    "signal.bessel": 65,
    "signal.bilinear_zpk": 85,
    "signal.butter": 80,
    "signal.cheby1": 80,
    "signal.cheby2": 125,
    "signal.deconvolve": 75,
    "signal.detrend:many_pieces": 80,
    "signal.ellip": 265,
    "signal.envelope_follower": 55,
    "signal.filtfilt": 160,
    "signal.find_peaks": 410,
    "signal.firls": 215,
    "signal.firwin2": 40,
    "signal.freqs_zpk": 95,
    "signal.freqz_zpk": 95,
    "signal.iirfilter": 60,
    "signal.lfilter": 90,
    "signal.multitaper": 345,
    "signal.peak_prominences": 160,
    "signal.peak_widths": 255,
    "signal.sos2tf": 95,
    "signal.sosfilt": 70,
    "signal.sosfilt_varying": 625,
    "signal.sosfiltfilt": 130,
    "signal.windows.kaiser:and every other shape": 50,
    "signal.zpk2tf": 85,
    "wavelets.cwt": 125,
    "wavelets.icwt": 570,
}


def foreign_calls(text):
    targets = re.findall(r'custom_call_target="(.*?)"', text)
    return [target for target in targets if not LIBRARY_CALL.match(target)]


def tf32_products(text):
    return [line for line in text.splitlines() if PRODUCT.search(line) and not HIGHEST.search(line)]


def compile_and_check(function, *arguments):
    lowered = h100.lower(function, *arguments)
    program = lowered.compile()
    text = program.as_text()
    assert hlo.count(text).launches > 0
    assert foreign_calls(text) == []
    assert "is_host_transfer=true" not in text
    # XLA rewrites a small product as a sum, so the program that it was given is searched too.
    assert tf32_products(text) == tf32_products(lowered.as_text("hlo")) == []
    return program


# The one row that is split is on a mesh of CPUs. The next test takes its place.
@pytest.mark.parametrize("case", [c for c in CASES if not c.is_split], ids=lambda case: case.id)
def test_a_function_and_its_gradient_compile_within_their_budget(case):
    arguments = [jax.ShapeDtypeStruct(x.shape, x.dtype) for x in case.inputs()]
    program = compile_and_check(value_and_gradient_of(case.function), *arguments)
    assert hlo.count(program.as_text()).launches <= LAUNCHES.get(case.id, USUAL_LAUNCHES)


@pytest.mark.parametrize(
    ("name", "shape", "spec", "axis_type"),
    [
        ("fftn", (16, 16, 16), P("a", "b"), AxisType.Auto),
        ("fftn", (1024,), P(("a", "b")), AxisType.Explicit),
        ("ifftn", (16, 16, 16), P(("a", "b")), AxisType.Explicit),
        ("rfftn", (16, 16, 16), P("a", "b"), AxisType.Explicit),
        ("rfftn", (32, 32), P(("a", "b")), AxisType.Auto),
        ("irfftn", (16, 16, 9), P(("a", "b")), AxisType.Auto),
    ],
)
def test_a_sharded_fft_and_its_gradient_compile_and_gather_nothing(name, shape, spec, axis_type):
    sharding = jax.NamedSharding(h100.mesh(axis_type, a=2, b=2), spec)
    x = jax.ShapeDtypeStruct(shape, input_dtype(name, np.float32), sharding=sharding)
    transform = functools.partial(getattr(distributed, name), sharding=sharding)
    program = compile_and_check(value_and_gradient_of(transform), x)
    assert set(collectives_in(program)) == {"all-to-all"}


@pytest.mark.parametrize("size", [4, 512])
def test_a_product_at_the_default_precision_is_caught(size):
    x = jax.ShapeDtypeStruct((size, size), np.float32)
    compile_and_check(functools.partial(jnp.matmul, precision="highest"), x, x)
    with pytest.raises(AssertionError, match="dot"):
        compile_and_check(jnp.matmul, x, x)


def test_a_callback_to_the_host_is_caught():
    x = jax.ShapeDtypeStruct((4,), np.float32)
    traced = jax.jit(lambda y: jax.pure_callback(np.sin, x, y)).trace(x)
    assert len(foreign_calls(traced.lower().as_text("hlo"))) == 1

"""The FFT and FFT gradient groups."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import ducc0
import jax
import jax.numpy as jnp
import numpy as np
import pyfftw
import scipy.fft
import torch

import jfft
from benchmarks.harness import FLOOR, OURS, Group, Workload
from benchmarks.peers import CORES, copied, jitted, noise
from benchmarks.torch_peers import torch_gradient, with_torch

POINTS = 2**20

# The function, the shape of the signal, how many axes it transforms, and the precision.
TRANSFORMS = [
    *(("fft", (POINTS // n, n), 1, np.float32) for n in (64, 1024, 16384, 1000, 1009)),
    ("fft", (POINTS,), 1, np.float32),
    ("fft", (512, 1024), 1, np.float64),
    *(
        (name, shape, 1, np.float32)
        for name in ("rfft", "irfft")
        for shape in ((POINTS // 400, 400), (1024, 1024), (POINTS,))
    ),
    ("fft2", (1024, 1024), 2, np.float32),
    ("fft2", (64, 128, 128), 2, np.float32),
    ("rfftn", (128, 128, 128), 3, np.float32),
]


def describe(name: str, shape: tuple[int, ...], precision: type = np.float32) -> str:
    return f"{name} {' x '.join(map(str, shape))}{', double' if precision is np.float64 else ''}"


def fftw(name: str, x: np.ndarray, expected: np.ndarray, rank: int) -> Callable[[], Any]:
    """A measured plan on all cores, with its own aligned input and output."""
    is_inverse = name.startswith("i")
    real = np.finfo(x.dtype).dtype
    source = pyfftw.empty_aligned(x.shape, x.dtype)
    target = pyfftw.empty_aligned(expected.shape, real if is_inverse else np.result_type(real, 1j))
    direction = "FFTW_BACKWARD" if is_inverse else "FFTW_FORWARD"
    axes = tuple(range(-rank, 0))

    @functools.cache  # Measuring takes seconds, so it waits for the first call.
    def plan() -> pyfftw.FFTW:
        made = pyfftw.FFTW(source, target, axes, direction, ("FFTW_MEASURE",), threads=CORES)
        source[...] = x
        return made

    def run() -> np.ndarray:
        plan().execute()
        return target

    return run


def ducc(name: str, x: np.ndarray, expected: np.ndarray, rank: int) -> Callable[[], Any]:
    """An unscaled transform on all cores, into a buffer that it keeps."""
    options = {"axes": tuple(range(x.ndim - rank, x.ndim)), "nthreads": CORES}
    if name == "irfft":
        out = np.empty(expected.shape, x.real.dtype)
        return functools.partial(
            ducc0.fft.c2r, x, lastsize=out.shape[-1], forward=False, out=out, **options
        )
    out = np.empty(expected.shape, np.result_type(x, 1j))
    return functools.partial(
        ducc0.fft.r2c if "rfft" in name else ducc0.fft.c2c, x, out=out, **options
    )


def transform(name: str, shape: tuple[int, ...], rank: int, precision: type) -> Workload:
    complex_dtype = np.complex128 if precision is np.float64 else np.complex64
    x = noise(shape, precision if "rfft" in name else complex_dtype)
    # FFTW cannot scale, so the inverse is unscaled for everyone.
    x, norm = (scipy.fft.rfft(x), "forward") if name == "irfft" else (x, "backward")
    ours, numpys, scipys, torchs = (
        functools.partial(getattr(library, name), norm=norm)
        for library in (jfft, jnp.fft, scipy.fft, torch.fft)
    )
    expected = scipys(x.astype(np.result_type(x, float)))
    contenders = {
        OURS: jitted(ours, x),
        "FFTW": fftw(name, x, expected, rank),
        "ducc0": ducc(name, x, expected, rank),
        "PyTorch": with_torch(torchs, x),
        "SciPy": functools.partial(scipys, x, workers=CORES),
        "jnp.fft": jitted(numpys, x),
        FLOOR: copied(x),
    }
    return Workload(describe(name, shape, precision), expected, contenders)


def transforms() -> Iterator[Workload]:
    for name, shape, rank, precision in TRANSFORMS:
        with jax.enable_x64(precision is np.float64):
            yield transform(name, shape, rank, precision)


def gradient(name: str, shape: tuple[int, ...]) -> Workload:
    """The gradient of a weighted sum of the power spectrum."""
    x = noise(shape, np.float32)
    weights = abs(noise((*shape[:-1], shape[-1] // 2 + 1), np.float32, seed=1))

    def loss(library: Any, x: Any, weights: Any) -> Any:
        spectrum = getattr(library, name)(x)
        return (weights * (spectrum.real**2 + spectrum.imag**2)).sum()

    torch_loss = functools.partial(loss, torch.fft)
    contenders = {
        OURS: jitted(jax.grad(functools.partial(loss, jfft)), x, weights),
        "PyTorch": torch_gradient(torch_loss, x, weights),
        "jnp.fft": jitted(jax.grad(functools.partial(loss, jnp.fft)), x, weights),
        FLOOR: copied(x),
    }
    expected = torch_gradient(torch_loss, x.astype(float), weights.astype(float))()
    return Workload(describe(name, shape), expected, contenders)


def gradients() -> Iterator[Workload]:
    yield gradient("rfft", (1024, 1024))
    yield gradient("rfft2", (1024, 1024))
    yield gradient("rfft2", (64, 128, 128))


GROUPS = {
    "fft": Group("FFT", transforms, target=1.4, least=1.0),
    "fft-gradient": Group("FFT gradient", gradients, target=1.5),
}

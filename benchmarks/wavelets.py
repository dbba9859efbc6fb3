"""The wavelets group. PyWavelets' `cwt` runs by the faster of its two methods."""

import functools
import warnings
from collections.abc import Iterator

import jax
import numpy as np
import pywt

from benchmarks.harness import FLOOR, OURS, Group, Workload
from benchmarks.peers import copied, jitted, noise
from jfft import wavelets

Shape = tuple[int, ...]
SCALES = np.arange(1, 101)
warnings.filterwarnings("ignore", ".*hold aliases")  # Scripts start at scale 1 all the same.


def label(name: str, wavelet: str, shape: Shape) -> str:
    return f"{name} {wavelet}, {' x '.join(map(str, shape))}"


def discrete(name: str, wavelet: str, shape: Shape) -> Workload:
    """All bands are computed. The last approximation is checked, which depends on every level."""
    on_device = jax.device_put(x := noise(shape, np.float32))
    ours = jax.jit(functools.partial(getattr(wavelets, name), wavelet=wavelet))
    theirs = functools.partial(getattr(pywt, name), wavelet=wavelet)
    contenders = {
        OURS: lambda: jax.block_until_ready(ours(on_device))[0],
        "PyWavelets": lambda: theirs(x)[0],
        FLOOR: copied(x),
    }
    return Workload(label(name, wavelet, shape), theirs(x.astype(float))[0], contenders)


def continuous(wavelet: str, shape: Shape) -> Workload:
    """PyWavelets' table is some way from the true wavelet, so the check is a loose one."""
    x = noise(shape, np.float32)
    contenders = {
        OURS: jitted(lambda x: wavelets.cwt(x, SCALES, wavelet)[0], x),
        "PyWavelets": lambda: pywt.cwt(x, SCALES, wavelet, method="fft")[0],
        FLOOR: copied(x),
    }
    with jax.enable_x64(True):
        expected = np.asarray(wavelets.cwt(x.astype(float), SCALES, wavelet)[0])
    return Workload(label("cwt", wavelet, shape), expected, contenders, largest_error=0.4)


def workloads() -> Iterator[Workload]:
    yield discrete("wavedec", "db4", (1_000_000,))
    yield discrete("wavedec", "sym8", (64, 16_000))
    yield discrete("wavedec2", "db4", (1024, 1024))
    yield discrete("wavedec2", "bior4.4", (16, 250, 300))
    yield discrete("wavedecn", "db2", (128, 128, 128))
    yield continuous("morl", (4096,))
    yield continuous("cmor1.5-1.0", (30_000,))
    yield continuous("mexh", (16, 5000))


GROUPS = {"wavelets": Group("Wavelets", workloads, 8.0, 4.0)}

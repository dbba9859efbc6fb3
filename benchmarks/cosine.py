"""The DCT/DST group."""

import functools
from collections.abc import Iterator

import ducc0
import jax.scipy.fft
import numpy as np
import scipy.fft

import jfft
from benchmarks.harness import FLOOR, OURS, Group, Workload
from benchmarks.peers import CORES, copied, jitted, noise

SHAPE = (2048, 1024)


def transform(name: str, kind: int) -> Workload:
    x = noise(SHAPE, np.float32)
    contenders = {
        OURS: jitted(functools.partial(getattr(jfft, name), type=kind), x),
        "ducc0": functools.partial(
            getattr(ducc0.fft, name), x, kind, axes=(1,), out=np.empty_like(x), nthreads=CORES
        ),
        "SciPy": functools.partial(getattr(scipy.fft, name), x, kind, workers=CORES),
        FLOOR: copied(x),
    }
    if (name, kind) == ("dct", 2):
        contenders["JAX"] = jitted(jax.scipy.fft.dct, x)
    if (name, kind) == ("dct", 3):
        contenders["JAX"] = jitted(lambda x: jax.scipy.fft.idct(x) * (2 * SHAPE[-1]), x)
    expected = getattr(scipy.fft, name)(x.astype(float), kind)
    return Workload(f"{name} type {kind}, {SHAPE[0]} x {SHAPE[1]}", expected, contenders)


def transforms() -> Iterator[Workload]:
    return (transform(name, kind) for name in ("dct", "dst") for kind in (2, 3, 4))


COLUMNS = (OURS, "ducc0", "SciPy", "JAX", FLOOR)
GROUPS = {"dct": Group("DCT and DST", transforms, target=1.6, least=1.2, columns=COLUMNS)}

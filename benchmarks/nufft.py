"""The NUFFT group, and the chirp-z and Hankel transforms."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import finufft
import jax
import numpy as np
import scipy.fft
import scipy.signal

import jfft
from benchmarks.harness import OURS, Group, Workload
from benchmarks.peers import CORES, jitted, noise

POINTS = 500_000


def uniform(rank: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(-np.pi, np.pi, (rank, POINTS))


def radial(rank: int) -> np.ndarray:
    """Spokes through the centre, where the points crowd."""
    k = np.outer(np.exp(1j * np.arange(POINTS // 500) * 1.9416), np.linspace(-np.pi, np.pi, 500))
    return np.stack([k.real.ravel(), k.imag.ravel()])


def planned(kind: int, modes: tuple[int, ...], data: np.ndarray, eps: float) -> Any:
    count = len(data) if data.ndim > (1 if kind == 1 else len(modes)) else 1
    return finufft.Plan(kind, modes, count, eps, dtype=data.dtype, nthreads=CORES)


def transform(
    kind: int,
    modes: tuple[int, ...],
    batch: tuple[int, ...] = (),
    pattern: Callable[[int], np.ndarray] = uniform,
    dtype: type = np.complex64,
    eps: float = 1e-4,
) -> Workload:
    points = pattern(len(modes)).astype(np.finfo(dtype).dtype)
    data = noise((*batch, *((POINTS,) if kind == 1 else modes)), dtype)
    exact = planned(kind, modes, data.astype(complex), 1e-12)
    exact.setpts(*points.astype(float))
    plan = planned(kind, modes, data, eps)

    def with_finufft() -> np.ndarray:
        plan.setpts(*points)
        return plan.execute(data)

    ours = functools.partial(jfft.nufft1, modes) if kind == 1 else jfft.nufft2
    contenders = {
        OURS: jitted(functools.partial(ours, eps=eps), data, *points),
        "FINUFFT": with_finufft,
    }
    notes = [f"batch of {batch[0]}"] if batch else []
    notes += ["radial"] * (pattern is radial) + [f"double, {eps:.0e}"] * (dtype is np.complex128)
    label = ", ".join([f"type {kind}", " x ".join(map(str, modes)), *notes])
    return Workload(label, exact.execute(data.astype(complex)), contenders, 20 * eps)


def transforms() -> Iterator[Workload]:
    for kind in (1, 2):
        yield transform(kind, (256, 256))
        yield transform(kind, (256, 256), pattern=radial)
        yield transform(kind, (256, 256), batch=(8,))
        yield transform(kind, (1024,))
        yield transform(kind, (64, 64, 64))
        with jax.enable_x64(True):
            yield transform(kind, (256, 256), dtype=np.complex128, eps=1e-9)


def others() -> Iterator[Workload]:
    for shape in ((64, 4096), (10**6,)):
        x, band = noise(shape, np.float32), (0.2, 0.3)
        plan = scipy.signal.ZoomFFT(shape[-1], band)
        contenders = {
            OURS: jitted(functools.partial(jfft.signal.zoom_fft, fn=band), x),
            "SciPy": functools.partial(plan, x),
        }
        with scipy.fft.set_workers(CORES):
            yield Workload(f"zoom_fft {' x '.join(map(str, shape))}", plan(x), contenders)
    a, parameters = noise((256, 2048), np.float32), {"dln": 0.01, "mu": 0.5}
    contenders = {
        OURS: jitted(functools.partial(jfft.fht, **parameters), a),
        "SciPy": functools.partial(scipy.fft.fht, a, **parameters),
    }
    with scipy.fft.set_workers(CORES):
        yield Workload("fht 256 x 2048", scipy.fft.fht(a.astype(float), **parameters), contenders)


GROUPS = {
    "nufft": Group("NUFFT", transforms, target=1.0, least=0.7),
    "czt": Group("Chirp-z and Hankel", others, target=1.0),
}

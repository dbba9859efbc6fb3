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
    is_fixed: bool = False,
) -> Workload:
    """Both sides take the points anew in each call, or both keep them if they are fixed."""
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
    if is_fixed:
        plan.setpts(*points)
        nufft = jfft.Nufft(modes, *points, eps=eps, toeplitz=False)
        method = jfft.Nufft.adjoint if kind == 1 else jfft.Nufft.forward
        contenders = {OURS: jitted(method, nufft, data), "FINUFFT": lambda: plan.execute(data)}
    notes = [f"batch of {batch[0]}"] if batch else []
    notes += ["radial"] * (pattern is radial) + [f"double, {eps:.0e}"] * (dtype is np.complex128)
    label = ", ".join([f"type {kind}", " x ".join(map(str, modes)), *notes, *["fixed"] * is_fixed])
    return Workload(label, exact.execute(data.astype(complex)), contenders, 20 * eps)


def type3(rank: int, cells: int, eps: float = 1e-4) -> Workload:
    """The targets span as many frequencies as that many modes do."""
    sources = uniform(rank).astype(np.float32)
    targets = np.float32(cells / (2 * np.pi) * uniform(rank)[::-1, ::-1])
    c, (x, t) = (
        noise((POINTS,), np.complex64),
        ([*p, *[None] * (3 - rank)] for p in (sources, targets)),
    )
    plan = finufft.Plan(3, rank, eps=eps, dtype=c.dtype, nthreads=CORES)

    def with_finufft() -> np.ndarray:
        plan.setpts(*x, *t)
        return plan.execute(c)

    exact = getattr(finufft, f"nufft{rank}d3")(
        *np.float64(sources), c.astype(complex), *np.float64(targets), eps=1e-9
    )
    bounds = (-np.pi, np.pi), (-cells / 2, cells / 2)
    ours = functools.partial(jfft.nufft3, eps=eps, bounds=bounds)
    contenders = {OURS: jitted(ours, c, tuple(sources), tuple(targets)), "FINUFFT": with_finufft}
    return Workload(f"type 3, {' x '.join([str(cells)] * rank)}", exact, contenders, 20 * eps)


def normal(n: int, coils: int) -> Workload:
    """A radial scan at the Nyquist rate, whose readouts have twice as many samples as the image."""
    angles = np.pi * np.arange(spokes := round(np.pi * n / 2)) / spokes
    k = np.outer(np.exp(1j * angles), np.linspace(-np.pi, np.pi, 2 * n, endpoint=False))
    nufft = jfft.Nufft(n, np.float32(k.real), np.float32(k.imag), eps=1e-4)
    f = noise((coils, n, n), np.complex64)
    contenders = {
        OURS: jitted(jfft.Nufft.normal, nufft, f),
        "in steps": jitted(lambda nufft, f: nufft.adjoint(nufft.forward(f)), nufft, f),
    }
    points = [np.float32(part).ravel().astype(float) for part in (k.real, k.imag)]
    values = finufft.nufft2d2(*points, f.astype(complex), eps=1e-9)
    exact = finufft.nufft2d1(*points, values, (n, n), eps=1e-9)
    return Workload(f"{coils} x {n} x {n}", exact, contenders, 2e-3)


def normals() -> Iterator[Workload]:
    yield from (normal(n, coils) for n, coils in [(256, 1), (256, 8), (320, 4)])


def transforms() -> Iterator[Workload]:
    for kind in (1, 2):
        yield transform(kind, (256, 256))
        yield transform(kind, (256, 256), pattern=radial)
        yield transform(kind, (256, 256), batch=(8,))
        yield transform(kind, (1024,))
        yield transform(kind, (64, 64, 64))
        with jax.enable_x64(True):
            yield transform(kind, (256, 256), dtype=np.complex128, eps=1e-9)
        yield transform(kind, (256, 256), is_fixed=True)
        yield transform(kind, (256, 256), batch=(8,), pattern=radial, is_fixed=True)
        yield transform(kind, (64, 64, 64), is_fixed=True)
    yield from (type3(rank, cells) for rank, cells in [(1, 1024), (2, 256), (3, 32)])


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
    "nufft": Group("NUFFT", transforms, target=1.5, least=1.0),
    "normal": Group("Normal operator", normals, target=3.0, least=3.0),
    "czt": Group("Chirp-z and Hankel", others, target=1.0),
}

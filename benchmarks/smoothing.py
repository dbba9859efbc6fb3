"""The smoothing group."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.ndimage
import scipy.signal

import jfft
from benchmarks.harness import FLOOR, OURS, Group, Workload
from benchmarks.peers import copied, jitted

Shape = tuple[int, ...]


def recording(shape: Shape) -> np.ndarray:
    """Return noise on a wandering level, since the time of a median depends on the data."""
    steps, noise = np.random.default_rng(0).standard_normal((2, *shape))
    return (100 + 0.1 * steps.cumsum(-1) + noise).astype(np.float32)


def workload(
    label: str, shape: Shape, ours: Callable[..., Any], theirs: Callable[..., Any]
) -> Workload:
    x = recording(shape)
    contenders = {OURS: jitted(ours, x), "SciPy": lambda: theirs(x), FLOOR: copied(x)}
    return Workload(f"{label}, {' x '.join(map(str, shape))}", theirs(x.astype(float)), contenders)


def savgol(length: int, shape: Shape) -> Workload:
    return workload(
        f"savgol_filter {length}",
        shape,
        lambda x: jfft.signal.savgol_filter(x, length, 3),
        lambda x: scipy.signal.savgol_filter(x, length, 3),
    )


def medfilt(size: int, shape: Shape) -> Workload:
    """SciPy has a fast method for one axis alone, so it gets one row at a time."""
    return workload(
        f"medfilt {size}",
        shape,
        lambda x: jfft.signal.medfilt(x, (1, size)),
        lambda x: [scipy.signal.medfilt(row, size) for row in x],
    )


def medfilt2d(size: int, shape: Shape) -> Workload:
    return workload(
        f"medfilt2d {size}",
        shape,
        lambda x: jfft.signal.medfilt2d(x, size),
        lambda x: scipy.signal.medfilt2d(x, size),
    )


def gaussian(sigma: float, shape: Shape) -> Workload:
    return workload(
        f"gaussian_filter {sigma}",
        shape,
        lambda x: jfft.ndimage.gaussian_filter(x, sigma),
        lambda x: scipy.ndimage.gaussian_filter(x, sigma),
    )


def workloads() -> Iterator[Workload]:
    yield savgol(11, (1_000_000,))
    yield savgol(51, (64, 20_000))
    for size in (7, 151):
        yield medfilt(size, (1, 1_000_000))
        yield medfilt(size, (64, 20_000))
    yield medfilt2d(5, (512, 512))
    yield medfilt2d(5, (1080, 1920))
    yield gaussian(2, (512, 512))
    yield gaussian(5, (1080, 1920))
    yield gaussian(1.5, (128, 128, 128))


GROUPS = {"smoothing": Group("Smoothing", workloads, 5.0, 2.0)}

"""The music group: the constant-Q transform, time stretching and pitch tracking."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import librosa
import numpy as np

from benchmarks.harness import FLOOR, OURS, Group, Workload
from benchmarks.peers import copied, jitted, noise
from jfft import audio

SR = 22050


def notes(rows: int, seconds: int) -> np.ndarray:
    """A new note with overtones four times a second, over a little noise."""
    steps = np.random.default_rng(0).integers(36, size=(rows, 4 * seconds))
    hertz = 110 * 2 ** (steps[:, 4 * np.arange(seconds * SR) // SR] / 12)
    phases = 2 * np.pi * hertz.cumsum(-1) / SR
    tones = sum(np.sin(k * phases) / k**2 for k in range(1, 5))
    return np.float32(0.3 * tones + 0.01 * noise(hertz.shape, np.float32))


def workload(
    theirs: Callable[..., Any], rows: int, seconds: int, error: float, **options: Any
) -> Workload:
    """`error` allows for librosa's own resampler, and for the phases that it sums in float32."""
    name, y = theirs.__name__, notes(rows, seconds)
    contenders = {
        OURS: jitted(functools.partial(getattr(audio, name), **options), y),
        "librosa": lambda: theirs(y, **options),
        FLOOR: copied(y),
    }
    expected = theirs(y.astype(float), **options)
    settings = "".join(f" {value}" for value in options.values())
    return Workload(
        f"{name}{settings}, {rows} x {seconds} s", expected, contenders, largest_error=error
    )


def workloads() -> Iterator[Workload]:
    for rows, seconds in [(1, 60), (16, 5)]:
        yield workload(librosa.cqt, rows, seconds, 0.02)
    yield workload(librosa.cqt, 1, 60, 0.02, bins_per_octave=36, n_bins=252)
    yield workload(librosa.effects.time_stretch, 1, 60, 0.1, rate=1.25)
    yield workload(librosa.effects.time_stretch, 16, 5, 0.1, rate=0.8)
    for rows, seconds in [(1, 60), (16, 5)]:
        yield workload(librosa.yin, rows, seconds, 0.01, fmin=65, fmax=2093)


GROUPS = {"music": Group("Music", workloads, 5.0, 2.5)}

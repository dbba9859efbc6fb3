"""How time, memory and compile time grow with ten times the data."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np
import scipy.signal

import jfft
from benchmarks.distributed import bytes_held
from benchmarks.harness import median_seconds
from benchmarks.peers import noise
from benchmarks.results import Table

LENGTHS = (10**6, 10**7)
SOS, TAPS = scipy.signal.butter(8, 0.2, output="sos"), noise((255,), np.float32)

FUNCTIONS: dict[str, Callable[[jax.Array], Any]] = {
    "rfft": jfft.rfft,
    "dct": jfft.dct,
    "stft": jfft.audio.stft,
    "convolve": lambda x: jfft.signal.convolve(x, TAPS),
    "sosfilt": lambda x: jfft.signal.sosfilt(SOS, x),
    "nufft1": lambda x: jfft.nufft1(256, x, x, x[::-1]),
}


def measured(function: Callable[[jax.Array], Any], n: int, rounds: int) -> list[float]:
    x = jax.device_put(noise((n,), np.float32))
    start = time.perf_counter()
    program = jax.jit(function).lower(x).compile()
    compiling = time.perf_counter() - start
    (seconds,) = median_seconds({"": lambda: program(x).block_until_ready()}, rounds).values()
    return [seconds * 1e3, bytes_held(program) / 2**20, compiling * 1e3]


def report(rounds: int) -> Iterator[Table]:
    measures = ("ms", "MiB", "compile, ms")
    headings = [f"{n // 10**6}M, {measure}" for measure in measures for n in LENGTHS]
    table = Table("Growth", ["Samples", *headings])
    for name, function in FUNCTIONS.items():
        columns = zip(*(measured(function, n, rounds) for n in LENGTHS), strict=True)
        table.add(name, (value for column in columns for value in column))
    yield table

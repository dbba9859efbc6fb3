"""The memory that a process really takes. Each case runs in a process of its own."""

import resource
import sys
from collections.abc import Callable, Iterator

import jax
import jax.numpy as jnp

import jfft
from benchmarks.harness import apart
from benchmarks.results import Table

GIB, MIB = 2**30, 2**20
PEAK_TARGET_GIB = 1.15
CALLS = 10_000
HOUR = 3600 * 48000

TRANSFORMS: dict[str, Callable[[jax.Array], jax.Array]] = {
    "jfft, out=x": lambda x: jfft.fft(x, out=x),
    "jfft": jfft.fft,
    "jnp.fft": jnp.fft.fft,
    "jnp.fft, donating": jax.jit(jnp.fft.fft, donate_argnums=0),
}


def peak_bytes() -> int:
    """The most that the device, or for a CPU the process, has held so far."""
    if statistics := jax.devices()[0].memory_stats():
        return statistics["peak_bytes_in_use"]
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def peak_of_transform(name: str, shape: tuple[int, ...]) -> int:
    TRANSFORMS[name](jnp.ones(8, jnp.complex64)).block_until_ready()
    idle = peak_bytes()
    spectrum = TRANSFORMS[name](jnp.ones(shape, jnp.complex64))
    if abs(spectrum[(0,) * len(shape)] / shape[-1] - 1) > 1e-5:
        raise RuntimeError(f"{name} has a wrong result")
    return peak_bytes() - idle


def growth_over_calls() -> int:
    def peak_after(calls: int) -> int:
        nonlocal x
        for _ in range(calls):
            x = jfft.fft(x, norm="ortho", out=x)
        x.block_until_ready()
        return peak_bytes()

    x = jnp.ones((16, 1024), jnp.complex64)
    warm = peak_after(100)
    return peak_after(CALLS) - warm


def peak_of_filter() -> int:
    sos = jfft.signal.butter(8, 0.1, output="sos")
    jfft.signal.sosfilt(sos, jnp.ones(8)).block_until_ready()
    idle = peak_bytes()
    if abs(jfft.signal.sosfilt(sos, jnp.ones(HOUR))[-1] - 1) > 1e-4:
        raise RuntimeError("sosfilt has a wrong result")
    return peak_bytes() - idle


def report() -> Iterator[Table]:
    shapes = [(2**17, 2**10), (2**27,)]
    table = Table("Memory", ["Peak above idle, GiB", *(" x ".join(map(str, s)) for s in shapes)])
    for name in TRANSFORMS:
        table.add(name, (apart(peak_of_transform, name, shape) / GIB for shape in shapes))
    verdict = "met" if table.rows["jfft, out=x"][0] < PEAK_TARGET_GIB else "MISSED"
    ratio = apart(peak_of_filter) / (4 * HOUR)
    table.notes += [
        f"Target under {PEAK_TARGET_GIB} GiB in place: {verdict}. "
        f"{CALLS:,} calls with `out=` raise the peak by {apart(growth_over_calls) / MIB:.2f} MiB.",
        f"An hour of 48 kHz audio through `sosfilt` peaks at {ratio:.2f} times its size "
        "(target 3).",
    ]
    yield table

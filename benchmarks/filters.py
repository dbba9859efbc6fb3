"""The FIR group, and the check on how a convolution method is chosen."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.scipy.signal
import numpy as np
import scipy.ndimage
import scipy.signal
from jax import lax

import jfft
from benchmarks.harness import FLOOR, OURS, Group, Workload, median_seconds
from benchmarks.peers import copied, jitted, noise
from benchmarks.results import Table

SHAPE = (16, 160_000)


def fastest(candidates: list[Callable[[], Any]]) -> Callable[[], Any]:
    return candidates[
        min(median_seconds(dict(enumerate(candidates)), 1).items(), key=lambda p: p[1])[0]
    ]


def finite(shape: tuple[int, int], taps: int) -> Workload:
    x, h = noise(shape, np.float32), noise((1, taps), np.float32, seed=1)
    with_scipy = [
        functools.partial(method, x, h, "same", axes=-1)
        for method in (scipy.signal.oaconvolve, scipy.signal.fftconvolve)
    ]
    by_fft = jax.vmap(functools.partial(jax.scipy.signal.fftconvolve, mode="same"), (0, None))
    with_jax = [jitted(by_fft, x, h[0])]
    if taps < 100:
        with_scipy.append(functools.partial(scipy.ndimage.convolve1d, x, h[0], mode="constant"))
        with_scipy.append(lambda: [scipy.signal.convolve(row, h[0], "same", "direct") for row in x])
        with_jax.append(jitted(lambda x, h: jax.scipy.signal.convolve(x, h, "same"), x, h))
    contenders = {
        OURS: jitted(lambda x, h: jfft.signal.convolve(x, h, "same", axes=-1), x, h),
        "SciPy": fastest(with_scipy),
        "JAX": fastest(with_jax),
        FLOOR: copied(x),
    }
    expected = scipy.signal.oaconvolve(x.astype(float), h.astype(float), "same", axes=-1)
    return Workload(f"convolve {shape[0]} rows, {taps} taps", expected, contenders)


def by_channels(x: jax.Array, taps: np.ndarray, up: int, down: int, rounds: int) -> jax.Array:
    """Resample by one strided convolution, with a channel for each of `rounds * up` outputs."""
    count, channels, stride = -(-x.shape[-1] * up // down), rounds * up, rounds * down
    half = len(taps) // 2
    places = np.arange(-(half // up), (half + (channels - 1) * down) // up + 1)
    index = half + down * np.arange(channels)[:, None] - up * places
    bank = np.where((index >= 0) & (index < len(taps)), up * taps.take(index, mode="clip"), 0)
    after = (count - 1) // channels * stride + places[-1] + 1 - x.shape[-1]
    y = lax.conv_general_dilated(
        x[:, None],
        np.float32(bank[:, None]),
        [stride],
        [(-places[0], after)],
        dimension_numbers=("NCH", "OIH", "NHC"),
    )
    return y.reshape(len(x), -1)[:, :count]


def resampled_by_jax(x: np.ndarray, taps: np.ndarray, up: int, down: int) -> Callable[[], Any]:
    """With few phases, a convolution is faster if it takes several rounds of them as channels."""
    resample = functools.partial(by_channels, taps=taps, up=up, down=down)
    choices = sorted({-(-channels // up) for channels in (16, 32, 64)})
    return fastest([jitted(functools.partial(resample, rounds=n), x) for n in choices])


def resampling(up: int, down: int) -> Workload:
    x = noise(SHAPE, np.float32)
    taps = scipy.signal.firwin(20 * down + 1, 1 / down, window=("kaiser", 5.0))
    contenders = {
        OURS: jitted(lambda x: jfft.signal.resample_poly(x, up, down, -1), x),
        "SciPy": functools.partial(scipy.signal.resample_poly, x, up, down, -1),
        "JAX": resampled_by_jax(x, taps, up, down),
        FLOOR: copied(x),
    }
    expected = scipy.signal.resample_poly(x.astype(float), up, down, -1)
    return Workload(f"resample_poly {up}/{down}", expected, contenders)


def finites() -> Iterator[Workload]:
    yield from (finite(SHAPE, taps) for taps in (31, 255, 4097))
    yield from (finite((12, 200_000), taps) for taps in (300, 6000))
    yield resampling(160, 441)
    yield resampling(1, 2)


def report_damage(rounds: int) -> Iterator[Table]:
    """What it costs to keep damage local, against FFTs of blocks that do not look for it."""
    x, times = noise(SHAPE, np.float32), np.arange(SHAPE[1])
    signals = {
        "clean": x,
        "silences": x * (times // 20_000 % 2),
        "a decay": x * np.exp(-times / 1000),
        "a NaN": np.where(times == 10_000, np.nan, x),
        "a spike": np.where(times == 10_000, 1e12, x),
    }
    table = Table("Keeping damage local", ["Median time, ms", "oaconvolve", *signals])
    for taps in (255, 4097):
        h = noise((taps,), np.float32, seed=1)
        calls = {"": jitted(lambda x, h: jfft.signal.oaconvolve(x, h, "causal", -1), x, h)}
        for name, y in signals.items():
            calls[name] = jitted(lambda x, h: jfft.signal.lfilter(h, 1, x), np.float32(y), h)
        seconds = median_seconds(calls, rounds, pause=0).values()
        table.add(f"lfilter, {taps} taps", (time * 1e3 for time in seconds))
    yield table


def report_methods(rounds: int) -> Iterator[Table]:
    methods = {
        "auto": jfft.signal.convolve,
        "direct": functools.partial(jfft.signal.convolve, method="direct"),
        "one FFT": jfft.signal.fftconvolve,
        "blocks": jfft.signal.oaconvolve,
    }
    table = Table("Choice of convolution method", ["Median time, ms", *methods])
    for shape, taps in [
        *((SHAPE, (n,)) for n in (15, 63, 127, 511)),
        ((64, 2000), (50,)),
        ((64, 2000), (1000,)),
        *(((512, 512), (n, n)) for n in (3, 9)),
    ]:
        x, h, axes = noise(shape, np.float32), noise(taps, np.float32), range(-len(taps), 0)
        calls = {k: jitted(functools.partial(f, axes=axes), x, h) for k, f in methods.items()}
        times = median_seconds(calls, rounds, pause=0).values()
        label = " by ".join(" x ".join(map(str, sizes)) for sizes in (shape, taps))
        table.add(label, (time * 1e3 for time in times))
    yield table
    yield from report_damage(rounds)


GROUPS = {
    "fir": Group("FIR", finites, 7.0, 3.5, (OURS, "SciPy", "JAX", FLOOR)),
}

"""The audio resampling group.

soxr's filter is not jfft's, so the two agree only on a signal inside both passbands. This one is a
sum of tones that fade in and out, and each result is checked against that formula at the new rate.
"""

import functools
import math
from collections.abc import Iterator

import numpy as np
import scipy.signal
import soxr

import jfft
from benchmarks.filters import resampled_by_jax
from benchmarks.harness import FLOOR, OURS, Group, Workload
from benchmarks.peers import copied, jitted

RATES = [(44_100, 16_000), (48_000, 16_000), (16_000, 22_050)]
ROWS_AND_SECONDS = [(12, 4), (1, 60), (128, 0.5)]
TONES = 8
HIGHEST_HZ = 5000  # soxr's passband droops as it nears the 8 kHz that the lower rate holds.


def tones(rows: int, seconds: float, rate: int) -> np.ndarray:
    """Sample the same band-limited signals at any rate."""
    random, times = np.random.default_rng(0), np.arange(round(seconds * rate)) / rate
    waves = np.sin(2 * np.pi * np.linspace(50, HIGHEST_HZ, TONES)[:, None] * times)
    return random.standard_normal((rows, TONES)) @ waves * np.sin(np.pi * times / seconds) ** 2


def lowpass(rate: int) -> np.ndarray:
    """Design a filter like that of `audio.resample`, for plain JAX to apply."""
    taps, beta = scipy.signal.kaiserord(106, 0.1 / rate)
    return scipy.signal.firwin(taps | 1, 0.95 / rate, window=("kaiser", beta))


def audio(orig_sr: int, target_sr: int, rows: int, seconds: float) -> Workload:
    x = tones(rows, seconds, orig_sr).astype(np.float32)
    up, down = (rate // math.gcd(orig_sr, target_sr) for rate in (target_sr, orig_sr))
    resample = functools.partial(jfft.audio.resample, orig_sr=orig_sr, target_sr=target_sr)
    contenders = {
        OURS: jitted(resample, x),
        "soxr": lambda: [soxr.resample(row, orig_sr, target_sr, "HQ") for row in x],
        "JAX": resampled_by_jax(x, lowpass(max(up, down)), up, down),
        FLOOR: copied(x),
    }
    label = f"{orig_sr / 1000:g} to {target_sr / 1000:g} kHz, {rows} x {seconds} s"
    return Workload(label, tones(rows, seconds, target_sr), contenders)


def audios() -> Iterator[Workload]:
    return (audio(*rates, *size) for size in ROWS_AND_SECONDS for rates in RATES)


GROUPS = {"resampling": Group("Audio resampling", audios, 2.0, 1.3)}

"""The group of `fft_filter` and `rfft_filter`, beside jfft's own three steps."""

import functools
from collections.abc import Iterator
from typing import Any

import jax.numpy as jnp
import numpy as np
import scipy.fft

import jfft
from benchmarks.harness import OURS, Group, Workload
from benchmarks.peers import jitted, noise

# The shape of the signal, how many axes are transformed, and the factor that they are padded by.
PROBLEMS = [
    ((1024, 1024), 2, 1),
    ((64, 128, 128), 2, 1),
    ((128, 128, 128), 3, 1),
    ((500, 500), 2, 2),
    ((64, 64, 64), 3, 2),
    ((2**20,), 1, 1),
    ((16, 48_000), 1, 2),
]


def three_steps(library: Any, x: Any, response: Any, s: tuple[int, ...]) -> Any:
    is_real = not jnp.iscomplexobj(x)
    forward, inverse = (library.rfftn, library.irfftn) if is_real else (library.fftn, library.ifftn)
    return inverse(forward(x, s) * response, s)[*map(slice, x.shape)]


def filtering(name: str, shape: tuple[int, ...], rank: int, padding: int) -> Workload:
    is_real, s = name == "rfft_filter", tuple(padding * n for n in shape[-rank:])
    x = noise(shape, np.float32 if is_real else np.complex64)
    response = noise((*s[:-1], s[-1] // 2 + 1) if is_real else s, np.complex64, seed=1)
    contenders = {
        OURS: jitted(functools.partial(getattr(jfft, name), s=s), x, response),
        "3 steps": jitted(functools.partial(three_steps, jfft, s=s), x, response),
    }
    expected = three_steps(scipy.fft, x.astype(np.result_type(x, float)), response, s)
    label = f"{name} {' x '.join(map(str, shape))}, {rank}-D{', padded' if padding > 1 else ''}"
    return Workload(label, expected, contenders)


def workloads() -> Iterator[Workload]:
    for name in ("fft_filter", "rfft_filter"):
        yield from (filtering(name, *problem) for problem in PROBLEMS)


GROUPS = {"fft-filter": Group("FFT filters", workloads, target=1.4, least=1.1)}

"""What a call costs apart from its arithmetic."""

import time
from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np

import jfft
from benchmarks.fft import describe
from benchmarks.harness import OURS, Group, Workload, print_row
from benchmarks.peers import noise


def eager_call(name: str, dtype: type) -> Workload:
    x = jnp.asarray(noise((1024,), dtype))
    ours, theirs = getattr(jfft, name), getattr(jnp.fft, name)
    contenders = {
        OURS: lambda: ours(x).block_until_ready(),
        "jnp.fft": lambda: theirs(x).block_until_ready(),
    }
    expected = getattr(np.fft, name)(np.asarray(x, np.result_type(dtype, float)))
    return Workload(describe(name, x.shape), expected, contenders)


def eager_calls() -> Iterator[Workload]:
    yield eager_call("fft", np.complex64)
    yield eager_call("rfft", np.float32)


def report_first_calls() -> None:
    """Lengths that nothing else here uses, so that neither a program nor a table is cached."""
    print("\n## First call\n")
    print_row("Time, ms", ["compile", "run", "rerun"])
    print_row("-" * 28, ["-------:"] * 3)
    for n in (2**9, 2**15, 2**21, 1000003):
        x = jnp.asarray(noise((n,), np.complex64))
        marks = [time.perf_counter()]
        compiled = jax.jit(jfft.fft).lower(x).compile()
        marks.append(time.perf_counter())
        for _ in range(2):
            compiled(x).block_until_ready()
            marks.append(time.perf_counter())
        print_row(describe("fft", x.shape), (f"{t * 1e3:.3g}" for t in np.diff(marks)))


GROUPS = {"eager": Group("Eager call", eager_calls, target=1.0, least=1.0)}

"""What a call costs apart from its arithmetic."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import jfft
from benchmarks.fft import describe
from benchmarks.harness import OURS, Group, Workload, median_seconds
from benchmarks.peers import noise
from benchmarks.results import Table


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


def report_first_calls() -> Iterator[Table]:
    """Lengths that nothing else here uses, so that neither a program nor a table is cached."""
    table = Table("First call", ["Time, ms", "compile", "run", "rerun"])
    for n in (2**9, 2**15, 2**21, 1000003):
        x = jnp.asarray(noise((n,), np.complex64))
        marks = [time.perf_counter()]
        compiled = jax.jit(jfft.fft).lower(x).compile()
        marks.append(time.perf_counter())
        for _ in range(2):
            compiled(x).block_until_ready()
            marks.append(time.perf_counter())
        table.add(describe("fft", x.shape), np.diff(marks) * 1e3)
    yield table


def report_compile_times() -> Iterator[Table]:
    """One second of audio and ten minutes should cost the compiler the same."""
    programs: dict[str, Callable[[jax.Array], Any]] = {
        "istft of stft": lambda x: jfft.audio.istft(jfft.audio.stft(x)),
        "mfcc": jfft.audio.mfcc,
        "welch": jfft.signal.welch,
        "gradient of the STFT loss": jax.grad(
            lambda x: jfft.audio.multi_resolution_stft_loss(x, x[::-1])
        ),
    }
    table = Table("Compile time", ["Tracing and compiling, ms", "1 s", "10 min"])
    for name, program in programs.items():
        times = []
        for seconds in (2, 1, 600):  # The first pays for imports.
            start = time.perf_counter()
            jax.jit(program).lower(jax.ShapeDtypeStruct((seconds * 16000,), np.float32)).compile()
            times.append((time.perf_counter() - start) * 1e3)
        table.add(name, times[1:])
    yield table


def report_plans(rounds: int) -> Iterator[Table]:
    """A transform so short that dispatch is nearly all of the time."""
    x = jnp.asarray(noise((64,), np.complex64))
    jitted, plan = jax.jit(jfft.fft), jfft.plan(jfft.fft, x)
    buffer = jnp.zeros_like(x)

    def overwriting(function: Callable[[jax.Array], jax.Array]) -> Callable[[], None]:
        def run() -> None:
            nonlocal buffer
            buffer = function(buffer).block_until_ready()

        return run

    contenders = {
        "jax.jit": lambda: jitted(x).block_until_ready(),
        "a plan": lambda: plan(x).block_until_ready(),
        "jax.jit, donating": overwriting(jax.jit(lambda x: jfft.fft(x, out=x), donate_argnums=0)),
        "a plan, in place": overwriting(jfft.plan(jfft.fft, x, inplace=True)),
        "an eager call, with out=": overwriting(lambda x: jfft.fft(x, out=x)),
    }
    table = Table("Planned call", ["fft 64", "µs"])
    for name, seconds in median_seconds(contenders, rounds).items():
        table.add(name, [seconds * 1e6])
    yield table


GROUPS = {"eager": Group("Eager call", eager_calls, target=1.0, least=1.0)}

"""Random shapes, axes and precisions beside jnp.fft, to find where the kernel should step aside."""

import functools
import statistics
from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np

import jfft
from benchmarks.fft import describe
from benchmarks.harness import OURS, Workload, checked_error, median_seconds
from benchmarks.peers import jitted, noise
from benchmarks.results import Table

COUNT, SHOWN = 200, 10


def random_shape(rng: np.random.Generator) -> tuple[int, ...]:
    """From a hundred to two million points. Half of the lengths are rounded to fast ones."""
    shares = rng.dirichlet(np.ones(rng.integers(1, 5)))
    lengths = np.ceil(10 ** (rng.uniform(2, 6.3) * shares)).astype(int)
    return tuple(jfft.next_fast_len(n) if rng.random() < 0.5 else int(n) for n in lengths)


def workloads() -> Iterator[Workload]:
    rng = np.random.default_rng(0)
    for _ in range(COUNT):
        shape, name = random_shape(rng), str(rng.choice(["fftn", "ifftn", "rfftn", "irfftn"]))
        count = rng.integers(1, min(len(shape), 3) + 1)
        axes = tuple(sorted(rng.permutation(len(shape))[:count].tolist()))
        precision = np.float64 if rng.random() < 0.3 else np.float32
        x = noise(shape, precision if "rfft" in name else np.result_type(precision, 1j).type)
        x = np.fft.rfftn(x, axes=axes) if name == "irfftn" else x
        ours, theirs, reference = (
            functools.partial(getattr(library, name), s=[shape[axis] for axis in axes], axes=axes)
            for library in (jfft, jnp.fft, np.fft)
        )
        with jax.enable_x64(precision is np.float64):
            contenders = {OURS: jitted(ours, x), "jnp.fft": jitted(theirs, x)}
            yield Workload(
                f"{describe(name, shape, precision)}, {axes=}",
                reference(x.astype(np.result_type(x, float))),
                contenders,
            )


def report(rounds: int) -> Iterator[Table]:
    rows = []
    for workload in workloads():
        checked_error(workload)
        # The first turn meets the spinning threads of that check, so a median needs three.
        seconds = median_seconds(workload.contenders, max(rounds // 3, 3), pause=0)
        rows.append((seconds["jnp.fft"] / seconds[OURS], workload.label, seconds.values()))
    table = Table("Random transforms", ["Median time, ms", OURS, "jnp.fft", "ratio"])
    for ratio, label, times in sorted(rows, key=lambda row: row[0])[:SHOWN]:
        table.add(label, [*(time * 1e3 for time in times), ratio])
    mean = statistics.geometric_mean(row[0] for row in rows)
    table.notes.append(f"These are the lowest of {COUNT}, whose geometric mean is {mean:.2f}.")
    yield table

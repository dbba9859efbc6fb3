"""The narrower builds of the kernels, and none at all. Each needs a process of its own."""

from collections.abc import Iterator

import jax

from benchmarks.groups import GROUPS
from benchmarks.harness import OURS, apart, checked_error, measure, median_seconds
from benchmarks.results import HELD_TO_AVX2, Table
from jfft._kernels import loader

WITH_PLAIN_JAX = ("fft", "fft-gradient", "dct", "stft", "losses", "fir", "resampling", "varying")
PLAIN_JAX = {"jnp.fft", "JAX", "lax.scan"}


def _every_group(rounds: int) -> list[Table]:
    return [
        measure(group._replace(name=group.name + HELD_TO_AVX2), rounds) for group in GROUPS.values()
    ]


def report_avx2(rounds: int) -> Iterator[Table]:
    """Repeat every group as most laptops run jfft. The peers keep the wider vectors."""
    if jax.default_backend() == "cpu" and loader.load().instruction_set == "avx512":
        yield from apart(_every_group, rounds, JFFT_KERNELS="avx2")


def _ratios(rounds: int) -> dict[str, float]:
    ratios = {}
    for group in map(GROUPS.__getitem__, WITH_PLAIN_JAX):
        for workload in group.workloads():
            for peer in PLAIN_JAX.intersection(workload.contenders):
                pair = {name: workload.contenders[name] for name in (OURS, peer)}
                checked_error(workload._replace(contenders=pair))
                seconds = median_seconds(pair, rounds)
                ratios[f"{group.name}: {workload.label}"] = seconds[peer] / seconds[OURS]
    return ratios


def report(rounds: int) -> Iterator[Table]:
    """Compare the kernels without AVX2, and jfft without kernels, with plain JAX."""
    if jax.default_backend() != "cpu" or not loader.load().instruction_set:
        return
    builds = ("baseline", "off")
    columns = [apart(_ratios, rounds, JFFT_KERNELS=build) for build in builds]
    table = Table("Other builds", ["Ratio, with JFFT_KERNELS set to", *builds])
    for label in columns[0]:
        table.add(label, (ratios[label] for ratios in columns))
    yield table

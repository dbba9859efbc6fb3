"""The narrower builds of the kernels, and none at all. Each needs a process of its own."""

import statistics

import jax

from benchmarks import harness
from benchmarks.groups import GROUPS
from benchmarks.harness import OURS, apart, checked_error, median_seconds, print_row
from jfft._kernels import loader

WITH_PLAIN_JAX = ("fft", "fft-gradient", "dct", "stft", "losses", "fir", "resampling", "varying")
PLAIN_JAX = {"jnp.fft", "JAX", "lax.scan"}


def _outcomes(rounds: int) -> list[harness.Outcome]:
    return [
        harness.report(group._replace(name=f"{group.name}, AVX2"), rounds)
        for group in GROUPS.values()
    ]


def report_avx2(rounds: int) -> None:
    """Repeat every group as most laptops run jfft. The peers keep the wider vectors."""
    if jax.default_backend() == "cpu" and loader.load().instruction_set == "avx512":
        harness.summarize(apart(_outcomes, rounds, JFFT_KERNELS="avx2"))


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


def report(rounds: int) -> None:
    """Compare each build with plain JAX."""
    best = loader.load().instruction_set
    if jax.default_backend() != "cpu" or not best:
        return
    builds = (*reversed(loader.INSTRUCTION_SETS[: loader.INSTRUCTION_SETS.index(best)]), "off")
    columns = [apart(_ratios, rounds, JFFT_KERNELS=build) for build in builds]
    print("\n## Other builds, against plain JAX\n")
    print_row("Ratio, with JFFT_KERNELS set to", builds, width=40)
    print_row("-" * 40, ["-------:"] * len(builds), width=40)
    for label in columns[0]:
        print_row(label, (f"{ratios[label]:.2f}" for ratios in columns), width=40)
    means = (statistics.geometric_mean(ratios.values()) for ratios in columns)
    print_row("Geometric mean", (f"{mean:.2f}" for mean in means), width=40)

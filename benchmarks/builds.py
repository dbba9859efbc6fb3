"""Each narrower build of the kernels, and none at all, beside plain JAX."""

import statistics

import jax

from benchmarks import cosine, fft, filters, stft
from benchmarks.harness import OURS, apart, checked_error, median_seconds, print_row
from jfft._kernels import loader

GROUPS = fft.GROUPS | stft.GROUPS | cosine.GROUPS | {"fir": filters.GROUPS["fir"]}
PLAIN_JAX = {"jnp.fft", "JAX"}


def _ratios(rounds: int) -> dict[str, float]:
    ratios = {}
    for group in GROUPS.values():
        for workload in group.workloads():
            for peer in PLAIN_JAX.intersection(workload.contenders):
                pair = {name: workload.contenders[name] for name in (OURS, peer)}
                checked_error(workload._replace(contenders=pair))
                seconds = median_seconds(pair, rounds)
                ratios[f"{group.name}: {workload.label}"] = seconds[peer] / seconds[OURS]
    return ratios


def report(rounds: int) -> None:
    """The build is chosen on import, so each has a process of its own."""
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

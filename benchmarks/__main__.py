import argparse
import functools
import platform
import subprocess
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path

import ducc0
import pyfftw

from benchmarks import (
    builds,
    distributed,
    filters,
    growth,
    harness,
    lengths,
    memory,
    overhead,
    results,
    sweep,
)
from benchmarks.groups import GROUPS
from benchmarks.peers import CORES
from benchmarks.results import Run, Table
from jfft._kernels import loader

PACKAGES = ("jax", "scipy", "torch", "librosa", "soxr", "finufft", "PyWavelets", "exponax")


def describe_setup(machine: str, rounds: int) -> dict[str, str]:
    """A peer's speed depends on how it was built, so every report says that."""
    return {
        "machine": f"{machine}, {CORES} cores",
        "kernels": loader.load().instruction_set or "off",
        "rounds": str(rounds),
        "Python": platform.python_version(),
        **{name: version(name) for name in PACKAGES},
        "FFTW": pyfftw.fftw_version,
        "ducc0": f"{ducc0.__version__}, vector lengths {ducc0.misc.native_vector_lengths()}",
    }


def report_gpu_counts() -> Iterable[Table]:
    """XLA's GPU compiler needs another version of JAX, so this prints from its own environment."""
    root = Path(__file__).parent.parent
    subprocess.run(["make", "--no-print-directory", "gpu-counts"], cwd=root, check=True)
    return []


def every_report(rounds: int) -> dict[str, Callable[[], Iterable[Table]]]:
    return {
        **{name: lambda g=group: [harness.measure(g, rounds)] for name, group in GROUPS.items()},
        "avx2": functools.partial(builds.report_avx2, rounds),
        "builds": functools.partial(builds.report, rounds),
        "sharded": functools.partial(distributed.report, rounds),
        "first-call": overhead.report_first_calls,
        "compile": overhead.report_compile_times,
        "convolution-methods": functools.partial(filters.report_methods, rounds),
        "memory": memory.report,
        "lengths": lengths.report,
        "growth": functools.partial(growth.report, rounds),
        "plan": functools.partial(overhead.report_plans, rounds),
        "sweep": functools.partial(sweep.report, rounds),
        "gpu-counts": report_gpu_counts,
    }


def print_summary(tables: list[Table]) -> None:
    rows = [
        [table.title, results.outcome_cell(table), results.target_cell(table)]
        for table in tables
        if table.target
    ]
    if rows:
        columns = ["Group", "Geometric mean of the ratios (lowest)", "Target"]
        print(f"\n## Summary\n\n{results.markdown_table(columns, rows)}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument(
        "names",
        nargs="*",
        help="the reports to run; 'groups' is all that have a target (default: all but lengths)",
    )
    parser.add_argument("--rounds", type=int, default=5, help="of timing (default: %(default)s)")
    parser.add_argument(
        "--results",
        type=Path,
        default=Path("jfft-bench.jsonl"),
        help="the data file to write; its other tables stay if they have the same setup "
        "(default: %(default)s)",
    )
    parser.add_argument("--machine", default=platform.machine(), help="its name, for that file")
    options = parser.parse_args()

    reports = every_report(options.rounds)
    if unknown := set(options.names) - {"groups", *reports}:
        parser.error(f"no report is named {', '.join(unknown)}; there are {', '.join(reports)}")
    names = [each for name in options.names for each in (GROUPS if name == "groups" else [name])]
    # Compiling a program for each of 3,000 lengths takes several minutes.
    names = names or [name for name in reports if name != "lengths"]

    run = Run(describe_setup(options.machine, options.rounds), {})
    if options.results.exists() and (earlier := results.load(options.results)).setup == run.setup:
        run = earlier
    for name, value in run.setup.items():
        print(f"{name:<13}{value}")

    measured = []
    for name in names:
        for table in reports[name]():
            print(f"\n## {table.title}\n\n{table.markdown()}", flush=True)
            measured.append(table)
            run.tables[table.title] = table
            results.save(options.results, run)
    print_summary(measured)


if __name__ == "__main__":
    main()

import argparse
import functools
import pathlib
import subprocess

import ducc0
import pyfftw
import soxr
import torch

import jfft
from benchmarks import (
    builds,
    distributed,
    filters,
    growth,
    harness,
    lengths,
    memory,
    overhead,
    sweep,
)
from benchmarks.groups import GROUPS
from benchmarks.peers import CORES


def show_peers() -> None:
    """A peer's speed depends on how it was built, so every report says that."""
    lines = {
        "cores": CORES,
        "PyTorch": f"{torch.__version__}, {'with' if torch.cuda.is_available() else 'no'} GPU",
        "FFTW": pyfftw.fftw_version,
        "ducc0": f"{ducc0.__version__}, vector lengths {ducc0.misc.native_vector_lengths()}",
        "soxr": soxr.__libsoxr_version__,
    }
    for name, line in lines.items():
        print(f"{name:<13}{line}")


def report_gpu_counts() -> None:
    """XLA's GPU compiler needs another version of JAX, so this runs in its own environment."""
    root = pathlib.Path(__file__).parent.parent
    subprocess.run(["make", "--no-print-directory", "gpu-counts"], cwd=root, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", help="the reports to print (default: all but lengths)")
    parser.add_argument("--rounds", type=int, default=5, help="of timing (default: %(default)s)")
    options = parser.parse_args()

    reports = {
        name: functools.partial(harness.report, group, options.rounds)
        for name, group in GROUPS.items()
    }
    reports["avx2"] = functools.partial(builds.report_avx2, options.rounds)
    reports["builds"] = functools.partial(builds.report, options.rounds)
    reports["sharded"] = functools.partial(distributed.report, options.rounds)
    reports["first-call"] = overhead.report_first_calls
    reports["compile"] = overhead.report_compile_times
    reports["convolution-methods"] = functools.partial(filters.report_methods, options.rounds)
    reports["memory"] = memory.report
    reports["lengths"] = lengths.report
    reports["growth"] = functools.partial(growth.report, options.rounds)
    reports["plan"] = functools.partial(overhead.report_plans, options.rounds)
    reports["sweep"] = functools.partial(sweep.report, options.rounds)
    reports["gpu-counts"] = report_gpu_counts
    if unknown := set(options.names) - set(reports):
        parser.error(f"no report is named {', '.join(unknown)}; there are {', '.join(reports)}")

    jfft.show_config()
    show_peers()
    # Compiling 3,000 programs takes several minutes.
    names = options.names or [name for name in reports if name != "lengths"]
    outcomes = [reports[name]() for name in names]
    if any(outcomes):
        harness.summarize(filter(None, outcomes))


if __name__ == "__main__":
    main()

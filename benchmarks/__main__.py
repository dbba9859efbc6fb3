import argparse
import functools
import pathlib
import subprocess

import torch

import jfft
from benchmarks import (
    builds,
    cosine,
    distributed,
    fft,
    filters,
    growth,
    harness,
    lengths,
    memory,
    nufft,
    overhead,
    stft,
    sweep,
)
from benchmarks.peers import CORES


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
        for name, group in (
            fft.GROUPS
            | stft.GROUPS
            | cosine.GROUPS
            | filters.GROUPS
            | nufft.GROUPS
            | overhead.GROUPS
        ).items()
    }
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
    print(f"{'cores':<13}{CORES}")
    print(
        f"{'PyTorch':<13}{torch.__version__}, {'with' if torch.cuda.is_available() else 'no'} GPU"
    )
    # Compiling 3,000 programs takes several minutes.
    names = options.names or [name for name in reports if name != "lengths"]
    outcomes = [reports[name]() for name in names]
    if any(outcomes):
        harness.summarize(filter(None, outcomes))


if __name__ == "__main__":
    main()

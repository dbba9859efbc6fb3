"""Times each job beside the peers that are installed, after checking that they agree."""

import importlib.util
import sys
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from benchmarks.device.jobs import Job, jobs
from benchmarks.harness import OURS, median_seconds, one_line, print_row, relative_error
from benchmarks.peers import jitted

ROUNDS = 3
TORCH_LIBRARIES = [name for name in ("torch", "torchaudio") if importlib.util.find_spec(name)]
COLUMNS = [OURS, "JAX", *TORCH_LIBRARIES]
LABEL_WIDTH = 40


def contender(name: str, job: Job) -> Callable[[], Any] | None:
    if name in TORCH_LIBRARIES:
        from benchmarks.device import with_torch

        return with_torch.contender(name, job)
    function = job.ours if name == OURS else job.plain
    return jitted(jax.grad(function) if job.is_gradient else function, *job.arrays)


def print_note(job: Job, text: str) -> None:
    print_row(job.name, [text.replace("|", "/")], LABEL_WIDTH)


def time_job(job: Job) -> bool:
    """Print the job's row, and return whether jfft ran and agreed with every peer that did."""
    calls, results = {}, {}
    for name in COLUMNS:
        try:
            if call := contender(name, job):
                results[name], calls[name] = call(), call
        except Exception as error:
            print_note(job, f"{name} could not run it. {one_line(error)}")
    if OURS not in results:
        return False

    ours = results.pop(OURS)
    differences = [relative_error(ours, result) for result in results.values()]
    difference = np.max(differences) if differences else np.nan
    if not (agrees := difference <= job.largest_difference):
        print_note(job, f"FAILED: it is not confirmed to {job.largest_difference:.0e}.")

    seconds = median_seconds(calls, ROUNDS)
    times = [f"{seconds[name] * 1e3:.3g}" if name in seconds else "" for name in COLUMNS]
    ratio = f"{min(map(seconds.__getitem__, results)) / seconds[OURS]:.2f}" if results else ""
    shape = " x ".join(map(str, max(job.arrays, key=np.size).shape))
    print_row(f"{job.name}, {shape}", [*times, ratio, f"{difference:.0e}"], LABEL_WIDTH)
    return bool(agrees)


def main() -> int:
    print(
        "\n## Timings\n\n"
        "Each is one jitted call on data that is on the device, until its result is ready.\n"
        "The ratio is the fastest peer's time over jfft's.\n"
        "The difference is the largest relative one from a peer.\n"
    )
    print_row("Median time, ms", [*COLUMNS, "ratio", "difference"], LABEL_WIDTH)
    print_row("-" * LABEL_WIDTH, ["-------:"] * (len(COLUMNS) + 2), LABEL_WIDTH)
    # A GPU needs larger batches, or the time is only that of a launch.
    batch = 8 if jax.default_backend() == "cpu" else 64
    passed = [time_job(job) for job in jobs(batch)]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())

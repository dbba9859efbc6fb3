"""Checks contenders against a reference, times them side by side, and tabulates the times."""

import concurrent.futures
import multiprocessing
import os
import statistics
import textwrap
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from benchmarks.results import FLOOR, OURS, Table, markdown_row

# Threads of PyTorch and FFTW spin for a while after a call, and would slow the next contender.
PAUSE_SECONDS = 0.05
SLICE_SECONDS = 0.04
LONG_SECONDS = 1  # A call that takes longer needs no warming, and is not repeated in a turn.
LARGEST_ERROR = 1e-4


class Workload(NamedTuple):
    """Each contender runs the work to completion and returns its result."""

    label: str
    expected: Any
    contenders: dict[str, Callable[[], Any]]
    largest_error: float = LARGEST_ERROR


class Group(NamedTuple):
    name: str
    workloads: Callable[[], Iterable[Workload]]
    target: float  # For the geometric mean of the ratios.
    least: float | None = None  # For each ratio.
    columns: tuple[str, ...] = ()  # All contenders, if a workload may lack some.


def relative_error(*results: Any) -> float:
    """Of the first from the second. Either may be PyTorch's, on a GPU."""
    actual, expected = (np.asarray(x.cpu() if hasattr(x, "cpu") else x) for x in results)
    return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))


def time_slice(run: Callable[[], Any], pause: float) -> float:
    """The median time of the calls that fit in one slice, after one that warms the caches."""
    time.sleep(pause)
    start = time.perf_counter()
    run()
    if (first := time.perf_counter() - start) > LONG_SECONDS:
        return first
    times: list[float] = []
    end = time.perf_counter() + SLICE_SECONDS
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def median_seconds(
    contenders: dict[str, Callable[[], Any]], rounds: int, pause: float = PAUSE_SECONDS
) -> dict[str, float]:
    """Interleaves the contenders, so that all of them meet the same noise."""
    slices = [
        {name: time_slice(run, pause) for name, run in contenders.items()} for _ in range(rounds)
    ]
    return {name: statistics.median(times[name] for times in slices) for name in contenders}


def checked_error(workload: Workload) -> float:
    """Our error, once every contender has been seen to compute the same thing."""
    errors = {
        name: relative_error(run(), workload.expected)
        for name, run in workload.contenders.items()
        if name != FLOOR
    }
    if not all(error <= workload.largest_error for error in errors.values()):
        raise RuntimeError(f"{workload.label} has a wrong result; the errors are {errors}")
    return errors[OURS]


def _set_environment(variables: dict[str, str]) -> None:
    os.environ.update(variables)


def apart(function: Callable[..., Any], *args: Any, **environment: str) -> Any:
    """The function's result, from a fresh process with these further environment variables."""
    # A child inherits its parent's peak, unless it comes from a small server process.
    context = multiprocessing.get_context("forkserver")
    with concurrent.futures.ProcessPoolExecutor(
        1, context, _set_environment, (environment,)
    ) as pool:
        return pool.submit(function, *args).result()


def print_row(label: str, cells: Iterable[str], width: int = 28) -> None:
    print(markdown_row(label, cells, width), flush=True)


def measure(group: Group, rounds: int) -> Table:
    """Time every workload of the group. A ratio is the fastest peer's time over ours."""
    table = Table(group.name, [], target=group.target, least=group.least)
    for workload in group.workloads():
        error = checked_error(workload)
        seconds = median_seconds(workload.contenders, rounds)
        names = group.columns or tuple(seconds)
        table.columns = ["Median time, ms", *names, "ratio", "error"]
        fastest_peer = min(time for name, time in seconds.items() if name not in (OURS, FLOOR))
        times = (seconds[name] * 1e3 if name in seconds else None for name in names)
        table.add(workload.label, [*times, fastest_peer / seconds[OURS], float(f"{error:.0e}")])
    return table


def one_line(error: Exception) -> str:
    """Describe an error in one line of a report."""
    return textwrap.shorten(f"{type(error).__name__}: {error}", 300)

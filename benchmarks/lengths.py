"""What a process keeps, in a loop over recordings that all have different lengths.

It reads /proc, and so needs Linux. `python -m benchmarks.lengths COUNT` tries another count.
"""

import resource
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy.signal

import jfft
from benchmarks.harness import LARGEST_ERROR, apart, relative_error
from benchmarks.results import Table

LENGTHS, SHORTEST, ROWS = 3000, 10_000, 10
MIB = 2**20
PROCESS = Path("/proc/self")

# Over the second half of the loop, as a share of what the first half added.
GROWTH_TARGET = 0.25


def usage() -> np.ndarray:
    """Return the resident memory in MiB, and the number of memory maps."""
    pages = int((PROCESS / "statm").read_text().split()[1])
    maps = (PROCESS / "maps").read_bytes().count(b"\n")
    return np.array([pages * resource.getpagesize() / MIB, maps])


def filter_recordings(count: int) -> Table:
    """Return the usage after each share of the loop."""
    columns = ["Lengths through sosfiltfilt", "MiB", "maps", "CPU ms each"]
    table = Table("A loop over lengths", columns)
    sos = scipy.signal.butter(4, 0.1, output="sos")
    noise = np.random.default_rng(0).standard_normal(SHORTEST + count + 1, np.float32)
    jfft.signal.sosfiltfilt(sos, noise).block_until_ready()
    usages = [usage()]
    table.add("0", [*usages[-1], None])
    for share in np.array_split(np.arange(count), ROWS):
        start = time.process_time()
        for length in SHORTEST + share:
            filtered = jfft.signal.sosfiltfilt(sos, noise[:length]).block_until_ready()
        milliseconds = (time.process_time() - start) / len(share) * 1e3
        if relative_error(filtered, scipy.signal.sosfiltfilt(sos, noise[:length])) > LARGEST_ERROR:
            raise RuntimeError(f"sosfiltfilt has a wrong result for {length} samples")
        usages.append(usage())
        table.add(f"{share[-1] + 1:,}", [*usages[-1], milliseconds])

    memory, maps = (usages[-1] - usages[ROWS // 2]) / np.maximum(usages[ROWS // 2] - usages[0], 1)
    verdict = "met" if max(memory, maps) < GROWTH_TARGET else "MISSED"
    table.notes.append(
        f"The second half adds {memory:.0%} of the memory and {maps:.0%} of the maps that the "
        f"first did. Target under {GROWTH_TARGET:.0%}: {verdict}."
    )
    return table


def report(count: int = LENGTHS) -> Iterator[Table]:
    if PROCESS.exists():
        yield apart(filter_recordings, count)
    else:
        print("The loop over lengths is skipped: it needs Linux.")


if __name__ == "__main__":
    for table in report(*map(int, sys.argv[1:])):
        print(table.markdown())

"""Runs the checks and then the timings, and writes one report in Markdown.

Each part is a process of its own with a deadline, so a crash or a hang costs only its own rows.
"""

import argparse
import importlib.metadata
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

# The seconds from the start by which each part has to end. Time that one leaves goes to the next.
DEADLINES = {"setup": 40, "checks": 290, "timings": 470}


def run_part(name: str, seconds: float, write: Callable[[str], None]) -> bool:
    """Copy the output of a part into the report, and return whether the part passed."""
    command = [sys.executable, "-u", "-m", f"benchmarks.device.{name}"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        timer = threading.Timer(seconds, process.kill)
        timer.start()
        for line in process.stdout or ():
            write(line)
        status, was_stopped = process.wait(), timer.finished.is_set()
        timer.cancel()
    if was_stopped:
        write(f"\n**The {name} were stopped after {seconds:.0f} s, and the rest did not run.**\n")
    elif status:
        write(f"\n**The {name} failed, with exit status {status}.**\n")
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.device", description=__doc__)
    parser.add_argument("--report", type=Path, default=Path("jfft-report.md"), help="its file")
    path, start = parser.parse_args().report, time.monotonic()
    if (platforms := os.environ.get("JAX_PLATFORMS")) and "cpu" not in platforms:
        os.environ["JAX_PLATFORMS"] = f"{platforms},cpu"  # The checks need both.
    if importlib.metadata.version("jaxlib").startswith("0.11."):
        # There, two threaded FFTs that run at once on a CPU can wait for each other for good.
        flags = os.environ.get("XLA_FLAGS", "")
        os.environ["XLA_FLAGS"] = f"{flags} --xla_cpu_multi_thread_eigen=false".strip()

    with path.open("w", buffering=1) as report:

        def write(text: str) -> None:
            report.write(text)
            print(text, end="", flush=True)

        passed = [
            run_part(name, start + deadline - time.monotonic(), write)
            for name, deadline in DEADLINES.items()
        ]
        verdict = "Everything passed" if all(passed) else "Something failed"
        write(f"\n{verdict}, in {time.monotonic() - start:.0f} s.\n")
    print(f"The report is in {path}.")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())

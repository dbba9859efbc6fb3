"""Draws the README's chart from the tables of docs/performance.md: `python -m benchmarks.chart`."""

import re
import statistics
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

DOCS = Path(__file__).parent.parent / "docs"

# Each table's heading, and its label with the peers.
GROUPS = {
    "FFT": "FFT\nFFTW, MKL, SciPy, jnp.fft",
    "FFT gradient": "FFT gradient\nPyTorch, jnp.fft",
    "NUFFT": "Non-uniform FFT\nFINUFFT",
    "DCT and DST": "DCT and DST\nSciPy, JAX",
    "STFT": "STFT, mel, Welch\nPyTorch, librosa, SciPy, JAX",
    "FIR": "Convolution, resampling\nSciPy, JAX",
    "IIR": "Recursive filters\nSciPy, lax.scan",
}


def ratios_under(heading: str) -> list[float]:
    section = (DOCS / "performance.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return [float(ratio) for ratio in re.findall(r"([\d.]+) \| +\de-\d+ \|$", section, re.M)]


def main() -> None:
    figure = Figure(figsize=(7.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for row, heading in enumerate(GROUPS):
        ratios = ratios_under(heading)
        mean = statistics.geometric_mean(ratios)
        axes.barh(row, mean - 1, left=1, height=0.6, color="#9ecae1")
        axes.plot(ratios, [row] * len(ratios), ".", color="#08519c")
        axes.annotate(f"{mean:.1f}x", (1.01, row), xycoords=("axes fraction", "data"), va="center")
    axes.axvline(1, color="black", linewidth=1)
    axes.set(
        xscale="log", xlabel="Times as fast as the fastest peer (dots: workloads; bars: their mean)"
    )
    axes.set_xticks([1, 2, 5, 10, 20, 50, 100], ["1", "2", "5", "10", "20", "50", "100"])
    axes.set_yticks(range(len(GROUPS)), list(GROUPS.values()), fontsize=8)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "jfft"}):
        figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()

"""Draws the README's chart from the tables of docs/performance.md: `python -m benchmarks.chart`."""

import re
import statistics
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

DOCS = Path(__file__).parent.parent / "docs"
NEWEST = "#d94801"

# Each table's heading, and its label with the peers.
GROUPS = {
    "FFT": "FFT\nFFTW, ducc0, MKL, SciPy, jnp.fft",
    "FFT on Intel": "FFT, on an Intel processor\nthe same, where MKL is at home",
    "Audio resampling": "Audio resampling\nsoxr, JAX by hand",
    "FFT gradient": "FFT gradient\nPyTorch, jnp.fft",
    "NUFFT": "Non-uniform FFT\nFINUFFT",
    "DCT and DST": "DCT and DST\nducc0, SciPy, JAX",
    "STFT": "STFT, mel, Welch\nPyTorch, librosa, SciPy, JAX",
    "Loss gradients": "Gradients of audio losses\nJAX by hand",
    "FIR": "Convolution, resample_poly\nSciPy, JAX by hand",
    "IIR": "Recursive filters\nSciPy, lax.scan",
    "Wavelets": "Wavelets\nPyWavelets",
    "Music": "Music\nlibrosa",
    "Smoothing": "Median, Gaussian, Savitzky-Golay\nSciPy",
}


def section(heading: str) -> str:
    return (DOCS / "performance.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]


def ratios_under(heading: str) -> list[float]:
    return list(map(float, re.findall(r"([\d.]+) \| +\de[-+]\d+ \|$", section(heading), re.M)))


def newest_means(heading: str) -> list[float]:
    """Return the group's mean on the newest JAX, or nothing if the page has none."""
    return list(
        map(float, re.findall(rf"^\| {heading} \| ([\d.]+)x", section("The newest JAX"), re.M))
    )


def main() -> None:
    figure = Figure(figsize=(7.5, 5.6), layout="constrained")
    axes = figure.subplots()
    for row, heading in enumerate(GROUPS):
        ratios = ratios_under(heading)
        mean, newest = statistics.geometric_mean(ratios), newest_means(heading)
        bar = axes.barh(row, mean - 1, left=1, height=0.6, color="#9ecae1")
        (dots,) = axes.plot(ratios, [row] * len(ratios), ".", color="#08519c")
        style: dict[str, Any] = {"color": NEWEST, "markersize": 18, "markeredgewidth": 2.5}
        (mark,) = axes.plot(newest, [row] * len(newest), "|", **style)
        for x, value, color in (
            (1.01, mean, "#08519c"),
            *((1.12, each, NEWEST) for each in newest),
        ):
            place = {"xycoords": ("axes fraction", "data"), "va": "center"}
            axes.annotate(f"{value:.1f}x", (x, row), color=color, **place)
    labels = ["A workload, oldest JAX", "Their geometric mean", "The mean on the newest JAX"]
    axes.legend(
        [dots, bar, mark], labels, loc="upper right", fontsize=8, frameon=False, labelspacing=1.2
    )
    axes.axvline(1, color="black", linewidth=1)
    axes.set(xscale="log", xlabel="Times as fast as the fastest peer")
    axes.set_xticks([1, 2, 5, 10, 20, 50], ["1", "2", "5", "10", "20", "50"])
    axes.set_yticks(range(len(GROUPS)), list(GROUPS.values()), fontsize=8)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "jfft"}):
        figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()

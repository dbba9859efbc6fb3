"""Draws the README's chart of speed, from the runs in benchmarks/runs."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from docs.tools.speed import every_series

DARK, LIGHT = "#08519c", "#9ecae1"
MARKS = [("|", "#d94801"), ("x", "#238b45"), ("+", "#6a51a3")]

# Each group that has peers outside jfft, and its label with those peers.
LABELS = {
    "FFT": "FFT\nFFTW, ducc0, MKL, SciPy, jnp.fft",
    "FFT gradient": "FFT gradient\nPyTorch, jnp.fft",
    "DCT and DST": "DCT and DST\nducc0, SciPy, JAX",
    "NUFFT": "Non-uniform FFT\nFINUFFT",
    "Audio resampling": "Audio resampling\nsoxr, JAX by hand",
    "STFT": "STFT, mel, Welch\nPyTorch, librosa, SciPy, JAX",
    "Loss gradients": "Gradients of audio losses\nJAX by hand",
    "FIR": "Convolution, resample_poly\nSciPy, JAX by hand",
    "IIR": "Recursive filters\nSciPy, lax.scan",
    "Wavelets": "Wavelets\nPyWavelets",
    "Music": "Constant-Q, stretching, pitch\nlibrosa",
    "Smoothing": "Median, Gaussian, Savitzky-Golay\nSciPy",
}


def main() -> None:
    figure = Figure(figsize=(7.5, 5.4), layout="constrained", facecolor="white")
    axes = figure.subplots()
    first, *others = every_series()
    rows = range(len(LABELS))

    means = [first.groups[title].mean for title in LABELS]
    label = f"Their geometric mean, {first.label}"
    bars = axes.barh(rows, [mean - 1 for mean in means], 0.6, 1, color=LIGHT, label=label)
    for row, title in enumerate(LABELS):
        ratios = list(first.groups[title].ratios.values())
        (dots,) = axes.plot(ratios, [row] * len(ratios), ".", color=DARK, label="A workload")
        place = {"xycoords": ("axes fraction", "data"), "va": "center"}
        axes.annotate(f"{means[row]:.1f}x", (1.01, row), color=DARK, **place)
    marks = [
        axes.plot(
            [series.groups[title].mean for title in LABELS],
            rows,
            marker,
            color=color,
            markersize=9,
            markeredgewidth=2,
            label=f"The mean, {series.label}",
        )[0]
        for series, (marker, color) in zip(others, MARKS, strict=False)
    ]

    axes.legend(
        handles=[dots, bars, *marks], bbox_to_anchor=(0.93, 1), loc="upper right", fontsize=8
    )
    axes.axvline(1, color="black", linewidth=1)
    axes.set(xscale="log", xlabel="Times as fast as the fastest peer")
    axes.set_xticks([1, 2, 5, 10, 20, 50], ["1", "2", "5", "10", "20", "50"])
    axes.set_yticks(rows, list(LABELS.values()), fontsize=8)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "jfft"}):
        path = Path(__file__).parents[1] / "speed.svg"
        figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()

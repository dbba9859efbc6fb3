"""Draws the README's picture of four things that jfft makes."""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from matplotlib import cbook
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import jfft
from jfft import audio, signal, wavelets

IMAGE = {"origin": "lower", "aspect": "auto", "cmap": "magma"}


def constant_q(axes: Axes) -> None:
    time = np.arange(8192)[:, None] / 22050
    harmonics = np.arange(1, 7)
    notes = [
        np.sin(2 * np.pi * 131 * 2 ** (step / 12) * harmonics * time)
        * np.exp(-8 * time)
        / harmonics
        for step in (0, 4, 7, 12, 16, 12, 7, 5, 2, 0)
    ]
    spectra = audio.cqt(
        np.concatenate(notes).sum(1), hop_length=256, n_bins=144, bins_per_octave=24, fmin=65
    )
    axes.imshow(audio.amplitude_to_db(abs(spectra), ref=jnp.max, top_db=45), **IMAGE)
    axes.set_title("A melody, by audio.cqt")


def scalogram(axes: Axes) -> None:
    time = np.arange(2000) / 2000
    x = signal.chirp(time, 15, 1, 400, "logarithmic") + np.sin(
        160 * np.pi * time + 9 * np.sin(15 * time)
    )
    coefficients, _ = wavelets.cwt(x, np.geomspace(200, 4, 200), "cmor3-1")
    axes.imshow(abs(coefficients), **IMAGE)
    axes.set_title("Two chirps, by wavelets.cwt")


def learned_filter(axes: Axes) -> None:
    frequencies = np.geomspace(30, 16000, 300)

    @jax.jit
    def decibels(settings: jax.Array) -> jax.Array:
        octaves, gains = settings
        bands = signal.biquad("peaking", 1000 * 2**octaves, 1.2, 10 * gains, fs=48000)
        return 20 * jnp.log10(abs(signal.freqz_sos(bands, frequencies, fs=48000)[1]))

    target = decibels(jnp.array([[-3, -0.4, 2.5], [0.8, -0.9, 0.6]]))
    slope = jax.jit(jax.grad(lambda settings: jnp.mean((decibels(settings) - target) ** 2)))
    settings = jnp.array([[-2.0, 0.3, 3.2], [0, 0, 0]])
    for step in range(120):
        if step % 3 == 0:
            axes.semilogx(frequencies, decibels(settings), color="#08519c", alpha=0.3, linewidth=1)
        settings -= 0.015 * slope(settings)
    axes.semilogx(frequencies, target, "--", color="#d94801")
    axes.set_title("An equaliser, learned by jax.grad")


def radial_scan(axes: Axes) -> None:
    with cbook.get_sample_data("s1045.ima.gz") as file:
        image = np.frombuffer(file.read(), ">u2").reshape(256, 256).astype(np.complex64)
    k = np.outer(np.exp(1j * np.pi * np.arange(200) / 200), np.linspace(-np.pi, np.pi, 512))
    nufft = jfft.Nufft(256, k.real, k.imag)
    gridded = nufft.adjoint(nufft.forward(image))
    solved, _ = jax.scipy.sparse.linalg.cg(nufft.normal, gridded, maxiter=40)
    axes.imshow(abs(solved)[20:230, 5:220], cmap="gray", aspect="auto")
    axes.set_title("A radial MRI scan, by Nufft")


def main() -> None:
    figure = Figure(figsize=(12, 3.1), layout="constrained")
    panels = (constant_q, scalogram, learned_filter, radial_scan)
    for draw, axes in zip(panels, figure.subplots(1, len(panels)), strict=True):
        draw(axes)
        axes.set(xticks=[], yticks=[])
        axes.minorticks_off()
    figure.savefig(Path(__file__).parents[1] / "overview.png", dpi=110, metadata={"Software": None})


if __name__ == "__main__":
    main()

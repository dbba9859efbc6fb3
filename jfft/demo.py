"""Reconstructs an MRI slice from a third of its k-space, and then learns a recursive filter."""

import argparse
import functools
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

import jfft

__all__ = ["main"]

_SIZE = 256
_SAMPLED_FRACTION = 1 / 3
_CENTRE_RADIUS = 0.05  # Fully sampled, in cycles per pixel.
_VARIATION_WEIGHT = 2e-3
_SMOOTHING = 1e-2  # Rounds the corner of the total variation, so that it has a gradient.
# The reciprocal of the loss's largest curvature: 1 for the data, and 8 w / s for the variation.
_STEP_SIZE = 1 / (1 + 8 * _VARIATION_WEIGHT / _SMOOTHING)
_MOMENTUM = 0.9
_FORMATS = (".png", ".jpg", ".pdf", ".svg")

_RATE, _TRUE_BAND, _FIRST_BAND = 16000, (300.0, 3400.0), (800.0, 1200.0)
_FILTER_STEPS, _FILTER_STEP_SIZE = 200, 0.5

_Transform = Callable[..., jax.Array]


class _Scan(NamedTuple):
    mask: jax.Array
    samples: jax.Array


class _Descent(NamedTuple):
    image: jax.Array
    velocity: jax.Array


def _load_slice() -> jax.Array:
    from matplotlib import cbook

    with cbook.get_sample_data("s1045.ima.gz") as file:  # type: ignore[union-attr]
        pixels = np.frombuffer(file.read(), ">u2").reshape(_SIZE, _SIZE)
    return jnp.asarray(pixels / pixels.max(), jnp.float32)


def _acquire(image: jax.Array, key: jax.Array) -> _Scan:
    """Keep the centre of k-space, and random points elsewhere."""
    frequencies = jfft.fftfreq(_SIZE)
    is_central = jnp.hypot(frequencies[:, None], frequencies[None, :]) < _CENTRE_RADIUS
    mask = is_central | jax.random.bernoulli(key, _SAMPLED_FRACTION, image.shape)
    return _Scan(mask, jnp.where(mask, jfft.fft2(image, norm="ortho"), 0))


def _loss(image: jax.Array, scan: _Scan, fft2: _Transform) -> jax.Array:
    residual = jnp.where(scan.mask, fft2(image, norm="ortho") - scan.samples, 0)
    down, across = (jnp.roll(image, -1, axis) - image for axis in (0, 1))
    variation = jnp.sqrt(down**2 + across**2 + _SMOOTHING**2)
    return jfft.magnitude(residual, 2).sum() / 2 + _VARIATION_WEIGHT * variation.sum()


@functools.partial(jax.jit, static_argnames="fft2")
def _step(state: _Descent, scan: _Scan, fft2: _Transform) -> _Descent:
    """Gradient descent with Nesterov's momentum."""
    coasting = _MOMENTUM * state.velocity
    velocity = coasting - _STEP_SIZE * jax.grad(_loss)(state.image + coasting, scan, fft2)
    return _Descent(state.image + velocity, velocity)


def _psnr(image: jax.Array, truth: jax.Array) -> float:
    return float(-10 * jnp.log10(jnp.mean((image - truth) ** 2)))


def _seconds_per_step(state: _Descent, scan: _Scan) -> dict[str, float]:
    """Medians over interleaved rounds, of which the first compiles."""
    rounds, steps = 11, 20
    contenders: dict[str, _Transform] = {"jfft": jfft.fft2, "jnp.fft": jnp.fft.fft2}
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, fft2 in contenders.items():
            start = time.perf_counter()
            for _ in range(steps):
                state = _step(state, scan, fft2)
            jax.block_until_ready(state)
            times[name].append((time.perf_counter() - start) / steps)
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}


def _learn_band() -> None:
    """Recover a band-pass filter's edges from its output, through its design and its recursion."""
    noise = jax.random.normal(jax.random.key(1), (4000,))

    def filtered(log_edges: jax.Array) -> jax.Array:
        sos = jfft.signal.butter(1, jnp.exp(log_edges), "bandpass", output="sos", fs=_RATE)
        return jfft.signal.sosfilt(sos, noise)

    heard = filtered(jnp.log(jnp.array(_TRUE_BAND)))
    slope = jax.jit(jax.grad(lambda edges: jnp.mean((filtered(edges) - heard) ** 2) / heard.var()))
    log_edges = jnp.log(jnp.array(_FIRST_BAND))
    for _ in range(_FILTER_STEPS):
        log_edges -= _FILTER_STEP_SIZE * slope(log_edges)
    first, found, true = (
        "{:.0f} to {:.0f} Hz".format(*band)
        for band in (_FIRST_BAND, jnp.exp(log_edges), _TRUE_BAND)
    )
    print(f"\nLearning a Butterworth band-pass of {true} from its output")
    print(f"Band: {first} before, {found} after")


def _save_figure(panels: dict[str, jax.Array], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(3 * len(panels), 3.3), layout="constrained")
    for axes, (title, image) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        axes.imshow(image, cmap="gray", vmin=0, vmax=1)
        axes.set_title(title)
        axes.set_axis_off()
    figure.savefig(path, dpi=120)


def _parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m jfft.demo", description=__doc__)
    parser.add_argument(
        "--steps", type=int, default=300, help="steps of gradient descent (default: %(default)s)"
    )
    parser.add_argument(
        "--output",
        type=Path,
        default="jfft-demo.png",
        help="where to save the figure (default: %(default)s)",
    )
    options = parser.parse_args(argv)
    if options.steps < 1:
        parser.error(f"--steps is {options.steps}; pass at least 1")
    if not options.output.parent.is_dir():
        parser.error(f"--output is in {options.output.parent}, which is not a directory")
    if options.output.suffix.lower() not in _FORMATS:
        parser.error(f"--output is {options.output}; end it with one of {', '.join(_FORMATS)}")
    return options


def main(argv: list[str] | None = None) -> None:
    """Run the demo with these command-line arguments; by default, those of the process."""
    options = _parse(argv)
    try:
        truth = _load_slice()
    except ModuleNotFoundError:
        sys.exit("The demo needs matplotlib, for its data and its figure: pip install matplotlib")
    jfft.show_config()

    scan = _acquire(truth, jax.random.key(0))
    kept = f"{float(scan.mask.mean()):.0%}"
    print(f"\nReconstructing a {_SIZE} x {_SIZE} MRI slice from {kept} of its k-space")
    zero_filled = jfft.ifft2(scan.samples, norm="ortho").real
    state = _Descent(zero_filled, jnp.zeros_like(zero_filled))
    for step in range(1, options.steps + 1):
        state = _step(state, scan, jfft.fft2)
        if step % max(options.steps // 10, 1) == 0:
            print(
                f"  step {step:4}/{options.steps}  {_psnr(state.image, truth):5.1f} dB", flush=True
            )

    before, after = _psnr(zero_filled, truth), _psnr(state.image, truth)
    print(f"PSNR: {before:.1f} dB before, {after:.1f} dB after")
    times = (f"{t * 1e3:.2f} ms with {name}" for name, t in _seconds_per_step(state, scan).items())
    print("Time per step:", ", ".join(times))
    panels = {
        "Original": truth,
        f"Sampled k-space ({kept})": jfft.fftshift(scan.mask),
        f"Zero-filled ({before:.1f} dB)": zero_filled,
        f"Reconstructed ({after:.1f} dB)": state.image,
    }
    _save_figure(panels, options.output)
    print(f"Saved {options.output}")
    _learn_band()


if __name__ == "__main__":
    main()

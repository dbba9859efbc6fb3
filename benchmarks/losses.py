"""The gradients that audio models train on, against the same written carefully in JAX."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy.signal
from jax import lax

import jfft
from benchmarks.harness import OURS, Group, Workload
from benchmarks.peers import jitted, noise
from benchmarks.plain_jax import RESOLUTIONS, power

RATE = 16000
BATCH, LONG_ROW, SHORT_ROWS = (12, 48_000), (1, 576_000), (96, 6000)
MEL_FLOOR = 1e-5


def powers(x: jax.Array, n: int, hop: int, size: int, mode: str) -> jax.Array:
    """Return (batch, frames, bins). The frames hold only the samples that lie under the window."""
    padded = jnp.pad(x, ((0, 0), (n // 2, n // 2)), mode)
    starts = (n - size) // 2 + hop * jnp.arange(1 + x.shape[1] // hop)
    cut = jax.vmap(lambda start: lax.dynamic_slice_in_dim(padded, start, size, 1), out_axes=1)
    return power(
        jnp.fft.rfft(cut(starts) * scipy.signal.get_window("hann", size).astype(x.dtype), n)
    )


def plain_loss(x: jax.Array, target: jax.Array, resolutions: Sequence[Any]) -> jax.Array:
    losses = []
    for n, hop, size in resolutions:
        made, wanted = (
            jnp.sqrt(jnp.maximum(powers(y, n, hop, size, "reflect"), 1e-7)) for y in (x, target)
        )
        error = ((wanted - made) ** 2).sum((1, 2)) / (wanted**2).sum((1, 2))
        losses.append(jnp.sqrt(error) + abs(jnp.log(wanted / made)).mean((1, 2)))
    return jnp.stack(losses).mean(0)


def gradient_workload(
    label: str, ours: Callable[..., Any], plain: Callable[..., Any], *signals: np.ndarray
) -> Workload:
    """Differentiate the sum of each function's result, with respect to the first signal."""
    our_gradient, plain_gradient = (
        jax.grad(lambda *signals, f=f: f(*signals).sum()) for f in (ours, plain)
    )
    with jax.enable_x64(True):
        expected = np.asarray(jitted(plain_gradient, *(x.astype(float) for x in signals))())
    contenders = {OURS: jitted(our_gradient, *signals), "JAX": jitted(plain_gradient, *signals)}
    rows, samples = signals[0].shape
    return Workload(f"{label}, {rows} x {samples}", expected, contenders)


def stft_loss(shape: tuple[int, int], resolutions: Sequence[Any] = RESOLUTIONS) -> Workload:
    names = "n_ffts", "hop_lengths", "win_lengths"
    options: dict[str, Any] = dict(zip(names, zip(*resolutions, strict=True), strict=True))
    workload = gradient_workload(
        "STFT loss" if resolutions is RESOLUTIONS else f"STFT loss {resolutions[0][0]}",
        functools.partial(jfft.audio.multi_resolution_stft_loss, **options),
        functools.partial(plain_loss, resolutions=resolutions),
        *(noise(shape, np.float32, seed) for seed in range(2)),
    )
    # The logarithm of a bin that is nearly zero magnifies its rounding, for every contender.
    return workload._replace(largest_error=1e-2)


def log_mel(shape: tuple[int, int], n: int, hop: int, bands: int = 80) -> Workload:
    options: dict[str, Any] = {"sr": RATE, "n_fft": n, "n_mels": bands}
    filters = np.asarray(jfft.audio.mel_filters(**options))
    return gradient_workload(
        f"log-mel {n}",
        lambda x: jnp.log(jfft.audio.melspectrogram(x, hop_length=hop, **options) + MEL_FLOOR),
        lambda x: jnp.log(powers(x, n, hop, n, "constant") @ filters.T + MEL_FLOOR),
        noise(shape, np.float32),
    )


def workloads() -> Iterator[Workload]:
    for shape in (BATCH, LONG_ROW, SHORT_ROWS):
        yield stft_loss(shape)
        yield log_mel(shape, 1024, 256)
    yield stft_loss(BATCH, [(400, 160, 400)])
    yield log_mel(BATCH, 400, 160)


GROUPS = {"losses": Group("Loss gradients", workloads, target=4.0, least=3.0)}

"""The STFT group. Each peer is given the settings that make it compute the same values."""

import functools
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import jax.scipy.signal
import librosa
import numpy as np
import scipy.signal
import torch

import jfft
from benchmarks.harness import FLOOR, OURS, Group, Workload
from benchmarks.peers import copied, jitted, noise
from benchmarks.torch_peers import torch_gradient, torch_stft, torch_stft_loss, with_torch

RATE = 16000
SIGNAL = noise((8, 160_000), np.float32)


def scipy_stft(module: Any, x: Any, n: int, hop: int) -> Any:
    """Its scale is undone on the signal, which is smaller than the result."""
    return module.stft(x * (n / 2), nperseg=n, noverlap=n - hop, padded=False)[2]


def forward(n: int, hop: int) -> Workload:
    contenders = {
        OURS: jitted(functools.partial(jfft.audio.stft, n_fft=n, hop_length=hop), SIGNAL),
        "PyTorch": with_torch(lambda x: torch_stft(x, n, hop), SIGNAL),
        "librosa": functools.partial(librosa.stft, SIGNAL, n_fft=n, hop_length=hop),
        "SciPy": functools.partial(scipy_stft, scipy.signal, SIGNAL, n, hop),
        "JAX": jitted(lambda x: scipy_stft(jax.scipy.signal, x, n, hop), SIGNAL),
        FLOOR: copied(SIGNAL),
    }
    expected = librosa.stft(SIGNAL.astype(float), n_fft=n, hop_length=hop)
    return Workload(f"stft {n}/{hop}", expected, contenders)


def gradient(n: int, hop: int) -> Workload:
    """Of the squared error of the magnitudes."""
    wanted = abs(librosa.stft(noise(SIGNAL.shape, np.float32, seed=1), n_fft=n, hop_length=hop))
    wanted = np.ascontiguousarray(wanted)

    def ours(x: jax.Array, wanted: jax.Array) -> jax.Array:
        return ((jfft.magnitude(jfft.audio.stft(x, n_fft=n, hop_length=hop)) - wanted) ** 2).sum()

    def with_jax(x: jax.Array, wanted: jax.Array) -> jax.Array:
        return ((jnp.abs(scipy_stft(jax.scipy.signal, x, n, hop)) - wanted) ** 2).sum()

    def torch_loss(x: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        return ((torch_stft(x, n, hop).abs() - wanted) ** 2).sum()

    by_frame = np.ascontiguousarray(wanted.mT).mT  # As PyTorch lays out its own spectra.
    contenders = {
        OURS: jitted(jax.grad(ours), SIGNAL, wanted),
        "PyTorch": torch_gradient(torch_loss, SIGNAL, by_frame),
        "JAX": jitted(jax.grad(with_jax), SIGNAL, wanted),
        FLOOR: copied(SIGNAL),
    }
    expected = torch_gradient(torch_loss, SIGNAL.astype(float), wanted.astype(float))()
    return Workload(f"magnitude gradient {n}/{hop}", expected, contenders)


def loss_gradient() -> Workload:
    target = noise(SIGNAL.shape, np.float32, seed=1)

    def ours(x: jax.Array, target: jax.Array) -> jax.Array:
        return jfft.audio.multi_resolution_stft_loss(x, target).sum()

    contenders = {
        OURS: jitted(jax.grad(ours), SIGNAL, target),
        "PyTorch": torch_gradient(torch_stft_loss, SIGNAL, target),
        FLOOR: copied(SIGNAL),
    }
    expected = torch_gradient(torch_stft_loss, SIGNAL.astype(float), target.astype(float))()
    # The logarithm of a bin that is nearly zero magnifies its rounding, for every contender.
    return Workload("multi-resolution gradient", expected, contenders, largest_error=1e-2)


def mel(n: int, hop: int) -> Workload:
    options: dict[str, Any] = {"sr": RATE, "n_fft": n, "n_mels": 80}
    filters = librosa.filters.mel(**options)

    def from_spectra(filters: Any, spectra: Any) -> Any:
        return filters @ (spectra.real**2 + spectra.imag**2)

    with_librosa = functools.partial(librosa.feature.melspectrogram, hop_length=hop, **options)
    contenders = {
        OURS: jitted(lambda x: jfft.audio.melspectrogram(x, hop_length=hop, **options), SIGNAL),
        "PyTorch": with_torch(lambda x, f: from_spectra(f, torch_stft(x, n, hop)), SIGNAL, filters),
        "librosa": functools.partial(with_librosa, y=SIGNAL),
        "JAX": jitted(
            lambda x: from_spectra(filters, scipy_stft(jax.scipy.signal, x, n, hop)), SIGNAL
        ),
        FLOOR: copied(SIGNAL),
    }
    return Workload(f"mel {n}/{hop}", with_librosa(y=SIGNAL.astype(float)), contenders)


def welch(n: int) -> Workload:
    contenders = {
        OURS: jitted(lambda x: jfft.signal.welch(x, nperseg=n)[1], SIGNAL),
        "SciPy": lambda: scipy.signal.welch(SIGNAL, nperseg=n)[1],
        "JAX": jitted(lambda x: jax.scipy.signal.welch(x, nperseg=n)[1], SIGNAL),
        FLOOR: copied(SIGNAL),
    }
    return Workload(
        f"welch {n}", scipy.signal.welch(SIGNAL.astype(float), nperseg=n)[1], contenders
    )


def workloads() -> Iterator[Workload]:
    for make in (forward, gradient, mel):
        yield make(1024, 256)
        yield make(400, 160)
    yield loss_gradient()
    yield welch(1024)


COLUMNS = (OURS, "PyTorch", "librosa", "SciPy", "JAX", FLOOR)
GROUPS = {"stft": Group("STFT", workloads, target=3.0, least=1.5, columns=COLUMNS)}

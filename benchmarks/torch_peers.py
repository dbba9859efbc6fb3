"""Contenders in PyTorch."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import torch

from benchmarks.peers import CORES
from benchmarks.plain_jax import RESOLUTIONS

torch.set_num_threads(CORES)


def with_torch(function: Callable[..., Any], *arrays: np.ndarray) -> Callable[[], Any]:
    """Make a call on tensors that are already in place: on a GPU, if JAX has one too."""
    is_on_gpu = jax.default_backend() == "gpu" and torch.cuda.is_available()
    tensors = [torch.tensor(x, device="cuda" if is_on_gpu else "cpu") for x in arrays]

    def run() -> Any:
        result = function(*tensors)
        if is_on_gpu:
            torch.cuda.synchronize()
        return result

    return run


def torch_gradient(loss: Callable[..., Any], *arrays: np.ndarray) -> Callable[[], Any]:
    """For the first array."""

    def gradient(x: torch.Tensor, *others: torch.Tensor) -> torch.Tensor:
        return torch.autograd.grad(loss(x.requires_grad_(), *others), x)[0]

    return with_torch(gradient, *arrays)


def torch_stft(x: torch.Tensor, n: int, hop: int, size: int = 0, mode: str = "constant") -> Any:
    window = hann(size or n, x.dtype, x.device)
    return torch.stft(x, n, hop, len(window), window, pad_mode=mode, return_complex=True)


@functools.cache
def hann(size: int, dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    return torch.hann_window(size, dtype=dtype, device=device)


def torch_stft_loss(*signals: torch.Tensor) -> Any:
    """Sum `jfft.audio.multi_resolution_stft_loss`, at its defaults, over a batch."""
    total = 0
    for resolution in RESOLUTIONS:
        spectra = (torch_stft(x, *resolution, "reflect") for x in signals)
        made, wanted = ((z.real**2 + z.imag**2).clamp(1e-7).sqrt() for z in spectra)
        total += ((wanted - made).norm(dim=(1, 2)) / wanted.norm(dim=(1, 2))).sum()
        total += (wanted.log() - made.log()).abs().mean((1, 2)).sum()
    return total / len(RESOLUTIONS)

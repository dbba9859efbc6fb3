"""The jobs in PyTorch and in torchaudio, by name. Each takes its job's arrays as tensors."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

import jax
import torch

from benchmarks.device.jobs import HOP, N_FFT, Job
from benchmarks.plain_jax import convolve_by_fft, power
from benchmarks.torch_peers import torch_gradient, torch_stft, torch_stft_loss, with_torch

# With TF32, a peer would compute something else.
torch.backends.cudnn.allow_tf32 = False


def _correlated(x: torch.Tensor, h: torch.Tensor, padding: int, stride: int = 1) -> torch.Tensor:
    return torch.nn.functional.conv1d(x[:, None], h.reshape(1, 1, -1), None, stride, padding)[:, 0]


def _sosfilt(sos: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    for section in sos:
        x = _torchaudio().lfilter(x, section[3:], section[:3], clamp=False)
    return x


def _torchaudio() -> Any:
    return importlib.import_module("torchaudio.functional")


FUNCTIONS: dict[str, dict[str, Callable[..., Any]]] = {
    "torch": {
        "fft": torch.fft.fft,
        "rfft2": torch.fft.rfft2,
        "irfft2": torch.fft.irfft2,
        "rfft2, gradient": lambda x: power(torch.fft.rfft2(x)).sum(),
        "stft": lambda x: torch_stft(x, N_FFT, HOP),
        "mel": lambda x, filters: filters @ power(torch_stft(x, N_FFT, HOP)),
        "STFT loss, gradient": torch_stft_loss,
        "convolve, short": lambda x, h: _correlated(x, h.flip(-1), h.shape[-1] - 1),
        "convolve, long": functools.partial(convolve_by_fft, torch.fft),
        "resample_poly by 1/2": lambda x, h: _correlated(x, h, len(h) // 2, 2),
    },
    "torchaudio": {
        "convolve, short": lambda x, h: _torchaudio().convolve(x, h),
        "convolve, long": lambda x, h: _torchaudio().fftconvolve(x, h),
        "sosfilt, traced": _sosfilt,
        "sosfilt, gradient": lambda sos, x: (_sosfilt(sos, x) ** 2).sum(),
    },
}


def contender(library: str, job: Job) -> Callable[[], Any] | None:
    """Make a library's call for a job, or return None if it has none."""
    if (function := FUNCTIONS[library].get(job.name)) is None:
        return None
    if jax.default_backend() != "cpu" and not torch.cuda.is_available():
        raise RuntimeError("PyTorch has no GPU here, so its time would not compare.")
    return (torch_gradient if job.is_gradient else with_torch)(function, *job.arrays)

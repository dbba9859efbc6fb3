"""Data and contenders that the groups share."""

import os
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import torch

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
torch.set_num_threads(CORES)
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # PyTorch shares the GPU.
jax.config.update("jax_default_matmul_precision", "highest")  # With TF32, a peer fails its check.


def noise(shape: tuple[int, ...], dtype: type, seed: int = 0) -> np.ndarray:
    parts = np.random.default_rng(seed).standard_normal((2, *shape))
    is_complex = np.issubdtype(dtype, np.complexfloating)
    return (parts[0] + 1j * parts[1] if is_complex else parts[0]).astype(dtype)


def jitted(function: Callable[..., Any], *arrays: np.ndarray) -> Callable[[], Any]:
    """A call of the compiled function on data that is already on the device."""
    compiled, on_device = jax.jit(function), jax.device_put(arrays)
    return lambda: compiled(*on_device).block_until_ready()


def with_torch(function: Callable[..., Any], *arrays: np.ndarray) -> Callable[[], Any]:
    """The same for PyTorch, on a GPU if both it and JAX have one."""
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


def copied(x: np.ndarray) -> Callable[[], Any]:
    """The memory floor: what reading the input and writing as much costs in JAX."""
    return jitted(jax.numpy.copy, x)

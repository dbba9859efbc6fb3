"""Data and contenders that the groups share."""

import os
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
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


def copied(x: np.ndarray) -> Callable[[], Any]:
    """The memory floor: what reading the input and writing as much costs in JAX."""
    return jitted(jax.numpy.copy, x)

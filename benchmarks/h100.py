"""Compile for an H100 with XLA's GPU compiler, which needs no GPU, and count what would run.

It needs the `h100` dependency group, and `JAX_PLATFORMS=cpu` where CUDA's libraries are missing.
Nothing runs, so the counts are evidence about a program and are not times.
"""

import functools
import importlib.metadata
import os
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.experimental import topologies

from benchmarks import hlo

_PLUGIN, _ASSEMBLER = "jax-cuda13-plugin", "nvidia-cuda-nvcc"
_LEAST_JAX = (0, 12, 1)

# What XLA would otherwise ask the driver, as the text of its GpuTargetConfigProto.
_TARGET = """
platform_name: "CUDA"
device_description_str: "NVIDIA H100 80GB HBM3"
dnn_version_info { major: 9 minor: 10 }
gpu_device_info {
  cuda_compute_capability { major: 9 feature_extension: ACCELERATED_FEATURES }
  core_count: 132
  fpus_per_core: 128
  clock_rate_ghz: 1.98
  threads_per_warp: 32
  threads_per_block_limit: 1024
  threads_per_core_limit: 2048
  block_dim_limit_x: 2147483647
  block_dim_limit_y: 65535
  block_dim_limit_z: 65535
  registers_per_block_limit: 65536
  registers_per_core_limit: 65536
  shared_memory_per_block: 49152
  shared_memory_per_block_optin: 232448
  shared_memory_per_core: 233472
  l2_cache_size: 52428800
  device_memory_size: 84942979072
  memory_bandwidth: 3352320000000
}
"""


class Cost(NamedTuple):
    """What one call costs on each device. `benchmarks.hlo` defines launches and traffic."""

    launches: int
    traffic: float  # In multiples of the bytes of the arguments and results.
    temporaries: float  # In MB.


def why_unavailable() -> str | None:
    """Say why this process cannot compile for an H100, or return None if it can."""
    remedy = "Install the h100 dependency group, on Linux with Python 3.12 or later."
    for package in (_PLUGIN, _ASSEMBLER):
        if not any(importlib.metadata.distributions(name=package)):
            return f"{package} is not installed. {remedy}"
    if jax.__version_info__ < _LEAST_JAX:
        return f"JAX {jax.__version__} is too old. {remedy}"
    try:
        devices()
    except NotImplementedError:
        return "JAX could not load its CUDA plugin. Without CUDA, set JAX_PLATFORMS=cpu."
    return None


@functools.cache
def devices() -> tuple[jax.Device, ...]:
    """Return four H100s of one host. They can be compiled for, and cannot hold an array."""
    # XLA takes a ptxas from the PATH before that of NVIDIA's package.
    tools = importlib.metadata.distribution(_ASSEMBLER).locate_file("nvidia/cu13/bin")
    os.environ["PATH"] = f"{tools}{os.pathsep}{os.environ['PATH']}"
    host = topologies.get_topology_desc(platform="cuda", target_config=_TARGET, topology="1x1x4")
    return tuple(host.devices)


def mesh(axis_type: jax.sharding.AxisType, **sizes: int) -> jax.sharding.Mesh:
    """Arrange the first devices along axes with these names and sizes."""
    shape = tuple(sizes.values())
    grid = np.reshape(devices()[: np.prod(shape)], shape)
    return jax.sharding.Mesh(grid, tuple(sizes), axis_types=(axis_type,) * len(shape))


def lower(function: Callable[..., Any], *arguments: jax.ShapeDtypeStruct) -> jax.stages.Lowered:
    """Lower for the H100s that the arguments are sharded over, or else for one."""
    one = jax.NamedSharding(mesh(jax.sharding.AxisType.Auto, device=1), jax.P())
    placed = jax.tree.map(lambda x: x if x.sharding else x.update(sharding=one), arguments)
    # With every argument unused, JAX would otherwise lower for its default backend.
    return jax.jit(function, keep_unused=True).lower(*placed)


def cost(function: Callable[..., Any], *arguments: jax.ShapeDtypeStruct) -> Cost:
    """Compile the function, and count what one call of it does."""
    program: Any = lower(function, *arguments).compile()
    counts, memory = hlo.count(program.as_text()), program.memory_analysis()
    traffic = counts.bytes_moved / (memory.argument_size_in_bytes + memory.output_size_in_bytes)
    return Cost(counts.launches, traffic, memory.temp_size_in_bytes / 1e6)

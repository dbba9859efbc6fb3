"""Transforms along sharded axes, beside jnp.fft on the same array."""

import functools
import math
import re
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import jfft
from benchmarks.harness import OURS, Workload, apart, checked_error, median_seconds
from benchmarks.peers import noise
from benchmarks.results import Table

MIB = 2**20
SIMULATED_DEVICES = 4
ITEM_BYTES = {"f32": 4, "c64": 8}

SLABS, PENCILS = jax.P(("a", "b")), jax.P("a", "b")
# The function, the shape, the layout, and what to call that.
TRANSFORMS = [
    ("fftn", (128, 128, 128), SLABS, "slabs"),
    ("fftn", (128, 128, 128), PENCILS, "pencils"),
    ("rfftn", (256, 256, 256), SLABS, "slabs"),
    ("irfftn", (256, 256, 129), SLABS, "slabs"),
    ("rfftn", (2048, 2048), SLABS, "rows"),
    ("fftn", (2**22,), SLABS, "line"),
]


def bytes_received(program: Any) -> float:
    """By one device, from the collectives in the compiled program, less its own part of each."""
    total = 0.0
    pattern = r"= (.*?) (?:all-to-all|all-gather)(?:-start)?\(.*?replica_groups=(.*?)(?:, \w+=|$)"
    for result, groups in re.findall(pattern, program.as_text(), re.MULTILINE):
        arrays = re.findall(r"(f32|c64)\[([\d,]+)\]", result)
        size = sum(ITEM_BYTES[t] * math.prod(map(int, dims.split(","))) for t, dims in arrays)
        total += size * (1 - 1 / _peers(groups))
    return total


def _peers(groups: str) -> int:
    """XLA writes groups as {{0,1},{2,3}}, as [2,2]<=[4], or as mesh['x'=2,'y'=2] {'y'}."""
    if groups.startswith("{"):
        return groups.split("}")[0].count(",") + 1
    if groups.startswith("["):
        return int(groups.split("]")[0].split(",")[1])
    sizes = dict(re.findall(r"('\w+')=(\d+)", groups))
    return math.prod(int(sizes[name]) for name in re.findall(r"'\w+'", groups.rpartition("{")[2]))


def bytes_held(program: Any) -> int:
    sizes = program.memory_analysis()
    return sizes.argument_size_in_bytes + sizes.output_size_in_bytes + sizes.temp_size_in_bytes


def rows(mesh: jax.sharding.Mesh, rounds: int) -> Iterator[tuple[str, list[float]]]:
    for name, shape, spec, layout in TRANSFORMS:
        signal = noise(shape, np.float32 if "rfft" in name else np.complex64)
        if name == "irfftn":
            signal = np.fft.rfftn(signal, (*shape[:-1], 2 * shape[-1] - 2), range(len(shape)))
        sharding = jax.NamedSharding(mesh, spec)
        x = jax.device_put(signal, sharding)
        functions = {
            OURS: functools.partial(getattr(jfft.distributed, name), sharding=sharding),
            "jnp.fft": getattr(jnp.fft, name),
        }
        programs = {
            contender: jax.jit(function, out_shardings=sharding).lower(x).compile()
            for contender, function in functions.items()
        }
        contenders = {
            contender: lambda program=program, x=x: program(x).block_until_ready()
            for contender, program in programs.items()
        }
        label = f"{name} {' x '.join(map(str, shape))}, {layout}"
        checked_error(
            Workload(
                label,
                getattr(np.fft, name)(signal.astype(np.result_type(signal, float))),
                contenders,
            )
        )
        cells = [seconds * 1e3 for seconds in median_seconds(contenders, rounds).values()]
        cells += [f(p) / MIB for f in (bytes_held, bytes_received) for p in programs.values()]
        yield label, cells


def _table(rounds: int) -> Table:
    jax.config.update("jax_num_cpu_devices", SIMULATED_DEVICES)
    devices = jax.devices() if jax.device_count() >= SIMULATED_DEVICES else jax.devices("cpu")
    count = 2 ** int(math.log2(len(devices)))
    # jnp.fft refuses an array that is split along a transformed axis of an explicit mesh.
    types = (jax.sharding.AxisType.Auto,) * 2
    mesh = jax.make_mesh((2, count // 2), ("a", "b"), types, devices=devices[:count])
    measures = ("ms", "MiB held", "MiB received")
    columns = [f"{name}, {measure}" for measure in measures for name in (OURS, "jnp.fft")]
    table = Table("Sharded FFT", [f"On each of {count} x {devices[0].device_kind}", *columns])
    for label, cells in rows(mesh, rounds):
        table.add(label, cells)
    return table


def report(rounds: int) -> Iterator[Table]:
    """Measure in a fresh process, since the count of simulated devices is fixed at the start."""
    yield apart(_table, rounds)

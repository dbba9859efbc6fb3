"""Random data, error measures and program inspection."""

import contextlib
import os
import re
import subprocess
import sys
import textwrap

import jax
import numpy as np
from jax.sharding import AxisType

# The accuracy that jfft promises for an FFT, as a relative L2 error.
FFT_ERROR = {np.dtype(np.float32): 6e-7, np.dtype(np.float64): 2e-15}

FAMILIES = ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")


def takes_real(name):
    return name.startswith(("rfft", "ihfft"))


def gives_real(name):
    return name.startswith(("irfft", "hfft"))


def input_dtype(name, precision):
    return np.dtype(precision) if takes_real(name) else np.promote_types(precision, np.complex64)


def noise(shape, dtype=np.float32, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal(shape)
    if np.issubdtype(dtype, np.complexfloating):
        values = values + 1j * rng.standard_normal(shape)
    return np.asarray(values, dtype)


def widened(x):
    """x in the next precision up, for a reference."""
    x = np.asarray(x)
    is_single = x.dtype in (np.float32, np.complex64)
    return x.astype(np.promote_types(x.dtype, np.float64 if is_single else np.longdouble))


def relative_error(actual, expected):
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    difference = np.linalg.norm((widened(actual) - expected).ravel())
    return float(difference / (np.linalg.norm(expected.ravel()) or 1))


def assert_close(actual, expected, error=None):
    """Compare trees of arrays, by default at the accuracy promised for an FFT."""
    for a, b in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        assert relative_error(a, b) <= (error or FFT_ERROR[np.finfo(a.dtype).dtype])


def inner(a, b):
    """JAX's pairing of cotangents with tangents, which has no conjugate."""
    pairs = zip(jax.tree.leaves(a), jax.tree.leaves(b), strict=True)
    return sum(np.sum(np.asarray(x) * np.asarray(y)).real for x, y in pairs)


def lowered(function, *args, platform="cuda"):
    return jax.jit(function).trace(*args).lower(lowering_platforms=(platform,)).as_text()


def fft_types(program):
    return re.findall(r"stablehlo\.fft .*?type =\s+(\w+)", program)


def collectives(function, *args):
    return collectives_in(jax.jit(function).lower(*args).compile())


def collectives_in(compiled):
    names = "all-gather|all-to-all|all-reduce|collective-permute"
    return re.findall(rf" ({names})(?:-start)?\(", compiled.as_text())


def cpu_mesh(axis_type=AxisType.Explicit, **sizes):
    devices = jax.devices("cpu")[: np.prod(list(sizes.values()))]
    types = (axis_type,) * len(sizes)
    return jax.make_mesh(tuple(sizes.values()), tuple(sizes), types, devices=devices)


def sharded(x, mesh, spec):
    return jax.device_put(x, jax.NamedSharding(mesh, spec))


def run_python(source, **environment):
    """Run a script in a fresh process, and return what it prints."""
    process = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(source)],
        env={**os.environ, "JAX_PLATFORMS": "cpu", **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


def owned(x):
    """A JAX array that shares no memory with NumPy, and so can be donated."""
    return jax.numpy.array(x, copy=True)


def address(x):
    if isinstance(x, jax.Ref):
        return x.unsafe_buffer_pointer()
    return [shard.data.unsafe_buffer_pointer() for shard in x.addressable_shards]


def memory_of(function, *args, donate=()):
    return jax.jit(function, donate_argnums=donate).lower(*args).compile().memory_analysis()


@contextlib.contextmanager
def compilations():
    """Yields a list that gets an entry for each program compiled in the block."""
    events = []

    def listen(event, seconds, **details):
        if event.endswith("backend_compile_duration"):
            events.append(details)

    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        yield events
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)

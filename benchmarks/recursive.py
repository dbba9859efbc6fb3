"""Recursive filters: fixed ones, their gradients, and time-varying ones."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy.signal

import jfft
from benchmarks import plain_jax, scans
from benchmarks.harness import FLOOR, OURS, Group, Workload, median_seconds
from benchmarks.peers import copied, jitted, noise

SOS = scipy.signal.butter(8, 0.2, output="sos").astype(np.float32)
SHAPES = [(16, 160_000), (1, 2_000_000), (256, 8000)]
RATE = 48_000


def recursive(shape: tuple[int, int]) -> Workload:
    x = noise(shape, np.float32)
    contenders = {
        OURS: jitted(jfft.signal.sosfilt, SOS, x),
        "SciPy": functools.partial(scipy.signal.sosfilt, SOS, x),
        "lax.scan": jitted(plain_jax.sosfilt_by_steps, SOS, x),
        FLOOR: copied(x),
    }
    expected = scipy.signal.sosfilt(SOS.astype(float), x)
    return Workload(f"sosfilt {shape[0]} x {shape[1]}", expected, contenders)


def recursive_gradient(shape: tuple[int, int]) -> Workload:
    def gradient_of(sosfilt: Callable[..., Any]) -> Callable[..., jax.Array]:
        def gradient(sos: jax.Array, x: jax.Array) -> jax.Array:
            d_sos, dx = jax.grad(lambda *args: (sosfilt(*args) ** 2).sum(), (0, 1))(sos, x)
            return dx.at[0, : sos.size].set(100 * d_sos.ravel() / jnp.abs(d_sos).max())

        return gradient

    x = noise(shape, np.float32)
    with jax.enable_x64(True):
        expected = np.array(
            jax.jit(gradient_of(plain_jax.sosfilt_by_steps))(SOS.astype(float), x.astype(float))
        )
    contenders = {
        OURS: jitted(gradient_of(jfft.signal.sosfilt), SOS, x),
        "lax.scan": jitted(gradient_of(plain_jax.sosfilt_by_steps), SOS, x),
        FLOOR: copied(x),
    }
    return Workload(f"gradient {shape[0]} x {shape[1]}", expected, contenders, largest_error=1e-3)


def wandering(shape: tuple[int, int], count: int) -> np.ndarray:
    """Return `count` slow sines for each row, along a new last axis."""
    phases = 2 * np.pi * noise((shape[0], 1, count), np.float64)
    return np.sin(phases + np.arange(shape[1])[:, None] * (2 * np.pi / RATE))


def sweeping_sections(shape: tuple[int, int], count: int) -> np.ndarray:
    """Peaks of 6 dB with a Q of 2, which move between 250 Hz and 4 kHz."""
    angle = 2 * np.pi * 1000 / RATE * 4 ** wandering(shape, count)
    width, middle, gain = np.sin(angle) / 4, -2 * np.cos(angle), 2**0.5
    rows = [[1 + width * factor, middle, 1 - width * factor] for factor in (gain, 1 / gain)]
    return np.stack([*rows[0], *rows[1]], -1, dtype=np.float32)


def predictors(shape: tuple[int, int], order: int) -> np.ndarray:
    """Stable denominators, from reflection coefficients that fall with the lag as in speech."""
    a = (0.9 * wandering(shape, order) / np.arange(1, order + 1) ** 0.5).astype(np.float32)
    for k in range(1, order):
        a[..., :k] += a[..., k, None] * a[..., k - 1 :: -1]
    return a


def with_gradient(function: Callable[..., jax.Array]) -> Callable[..., Any]:
    return jax.grad(lambda *args: (function(*args) ** 2).sum(), (0, 1))


def first_result(function: Callable[..., Any], *arrays: jax.Array) -> Callable[[], Any]:
    """A call of the compiled function, which computes all its results and returns the first."""
    compiled = jax.jit(function)
    return lambda: jax.tree.leaves(jax.block_until_ready(compiled(*arrays)))[0]


def varying(name: str, label: str, coefficients: np.ndarray, is_gradient: bool) -> Workload:
    """The peer is the fastest of the scans, which differs with the shape and with JAX's version."""
    x = noise(coefficients.shape[:2], np.float32)
    ours, *peers = (
        with_gradient(function) if is_gradient else function
        for function in (getattr(jfft.signal, name), *scans.variants(name, len(x)))
    )
    with jax.enable_x64(True):
        doubles = jax.device_put((coefficients.astype(float), x.astype(float)))
        expected = np.array(first_result(peers[0], *doubles)())
    arrays = jax.device_put((coefficients, x))
    calls = {str(i): first_result(peer, *arrays) for i, peer in enumerate(peers)}
    seconds = median_seconds(calls, 2, pause=0)
    contenders = {
        OURS: first_result(ours, *arrays),
        "lax.scan": calls[min(seconds, key=seconds.__getitem__)],
    }
    label = f"{label}, {len(x)} x {x.shape[1]}{', gradient' if is_gradient else ''}"
    return Workload(label, expected, contenders, largest_error=1e-3)


def varyings() -> Iterator[Workload]:
    batch, row = (16, RATE), (1, 10 * RATE)
    for name, label, make, shape, size in [
        ("sosfilt_varying", "2 sections", sweeping_sections, batch, 2),
        ("sosfilt_varying", "4 sections", sweeping_sections, batch, 4),
        ("sosfilt_varying", "2 sections", sweeping_sections, row, 2),
        ("allpole", "order 16", predictors, batch, 16),
        ("allpole", "order 26", predictors, batch, 26),
        ("allpole", "order 20", predictors, row, 20),
    ]:
        coefficients = make(shape, size)
        for is_gradient in (False, True):
            yield varying(name, label, coefficients, is_gradient)


GROUPS = {
    "iir": Group("IIR", lambda: map(recursive, SHAPES), 6.0, 3.0),
    "iir-gradient": Group("IIR gradients", lambda: map(recursive_gradient, SHAPES), 6.0, 3.0),
    "varying": Group("Time-varying filters", varyings, 8.0, 4.0),
}

"""Programs that are written in `jnp.fft`, with `jfft.accelerate` and without."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import jfft
from benchmarks.harness import OURS, Group, Workload
from benchmarks.peers import noise

Program = Callable[..., jax.Array]


def compiled(program: Program, arrays: tuple[Any, ...], is_accelerated: bool) -> Callable[[], Any]:
    """A program that is compiled ahead of time keeps its FFT, so the two can take turns."""
    on_device = jax.device_put(arrays)
    with jfft.accelerate(is_accelerated):
        executable = jax.jit(program).lower(*on_device).compile()
    return lambda: executable(*on_device).block_until_ready()


def compared(label: str, program: Program, *arrays: np.ndarray) -> Workload:
    """The error is that of the accelerated program from the plain one."""
    plain = compiled(program, arrays, False)
    return Workload(label, plain(), {OURS: compiled(program, arrays, True), "jnp.fft": plain})


def repeated(step: Program, state: jax.Array, count: int) -> jax.Array:
    return jax.lax.fori_loop(0, count, lambda _, state: step(state), state)


def wavenumbers(shape: tuple[int, ...], is_real: bool = False) -> list[np.ndarray]:
    """Those of a periodic box with sides of 2 pi, shaped to broadcast against a spectrum."""
    along = [np.fft.fftfreq(n, 1 / n) for n in shape]
    if is_real:
        along[-1] = np.fft.rfftfreq(shape[-1], 1 / shape[-1])
    return [k.astype(np.float32) for k in np.meshgrid(*along, indexing="ij", sparse=True)]


def smooth_fields(count: int, shape: tuple[int, ...]) -> np.ndarray:
    """Random periodic fields of unit variance, made of long waves."""
    axes = range(1, 1 + len(shape))
    envelope = np.exp(-sum(k**2 for k in wavenumbers(shape, is_real=True)) / 50)
    spectra = np.fft.rfftn(noise((count, *shape), np.float64), axes=axes) * envelope
    fields = np.fft.irfftn(spectra, shape, axes)
    return (fields / fields.std()).astype(np.float32)


def kuramoto_sivashinsky(count: int, n: int, steps: int = 50) -> Workload:
    """An ensemble, stepped by second-order exponential time differencing."""
    dt, k = 0.05, np.fft.rfftfreq(n, 0.25 / (2 * np.pi))
    z = dt * (k**2 - k**4)
    safe = np.where(z == 0, 1, z)
    decay, first, second = np.float32(
        [
            np.exp(z),
            dt * np.where(z == 0, 1, np.expm1(safe) / safe),
            dt * np.where(z == 0, 0.5, (np.expm1(safe) - safe) / safe**2),
        ]
    )
    derivative = np.complex64(-0.5j * k * (k < 2 / 3 * k[-1]))

    def advection(spectrum: jax.Array) -> jax.Array:
        return derivative * jnp.fft.rfft(jnp.fft.irfft(spectrum, n) ** 2)

    def step(spectrum: jax.Array) -> jax.Array:
        before = advection(spectrum)
        guess = decay * spectrum + first * before
        return guess + second * (advection(guess) - before)

    def solve(u: jax.Array) -> jax.Array:
        return jnp.fft.irfft(repeated(step, jnp.fft.rfft(u), steps), n)

    return compared(f"1-D stepper, {count} x {n}", solve, smooth_fields(count, (n,)))


def split_step(n: int, steps: int = 10) -> Workload:
    """The Schrödinger equation in a random potential."""
    dt, (potential, psi) = 1e-3, smooth_fields(2, (n, n))
    drift = np.exp(-0.5j * dt * sum(k**2 for k in wavenumbers((n, n))))
    kick = np.exp(-1j * dt * potential)

    def solve(psi: jax.Array, drift: jax.Array, kick: jax.Array) -> jax.Array:
        return repeated(lambda psi: jnp.fft.ifft2(jnp.fft.fft2(psi * kick) * drift), psi, steps)

    return compared(f"2-D split step, {n} x {n}", solve, *np.complex64([psi, drift, kick]))


def phase_field_gradient(n: int, steps: int = 4) -> Workload:
    """The gradient of a misfit in the initial state, through steps of the Allen-Cahn equation."""
    dt, shape = 0.1, (n, n, n)
    diffusion = np.exp(-dt * 1e-2 * sum(k**2 for k in wavenumbers(shape, is_real=True)))

    def misfit(u: jax.Array, observed: jax.Array, diffusion: jax.Array) -> jax.Array:
        def step(u: jax.Array) -> jax.Array:
            return jnp.fft.irfftn(diffusion * jnp.fft.rfftn(u + dt * (u - u**3)), shape)

        return jnp.sum((repeated(step, u, steps) - observed) ** 2)

    fields = smooth_fields(2, shape) / 2
    return compared(f"3-D gradient, {n} x {n} x {n}", jax.grad(misfit), *fields, diffusion)


def programs() -> Iterator[Workload]:
    yield kuramoto_sivashinsky(1, 4096)
    yield kuramoto_sivashinsky(64, 1024)
    yield split_step(256)
    yield split_step(1024)
    yield phase_field_gradient(64)
    yield phase_field_gradient(96)


GROUPS = {"accelerate": Group("accelerate", programs, target=2.0, least=1.4)}

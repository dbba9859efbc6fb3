"""What a skilled user would write in JAX without jfft."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy.fft
import scipy.signal
from jax import lax

RESOLUTIONS = [(1024, 120, 600), (2048, 240, 1200), (512, 50, 240)]


def stft(x: jax.Array, n: int, hop: int, size: int = 0, mode: str = "constant") -> jax.Array:
    """Return librosa's centred spectra of a batch, of shape (batch, bins, frames)."""
    window = np.float32(scipy.signal.get_window("hann", size or n))
    window = np.pad(window, (n - len(window)) // 2)
    x = jnp.pad(x, [(0, 0), (n // 2, n // 2)], mode)
    starts = hop * jnp.arange((x.shape[1] - n) // hop + 1)
    frames = jax.vmap(lambda start: lax.dynamic_slice_in_dim(x, start, n, 1), 0, 1)(starts)
    return jnp.fft.rfft(frames * window).mT


def power(z: Any) -> Any:
    return z.real**2 + z.imag**2


def stft_loss(*signals: jax.Array) -> jax.Array:
    """Sum `jfft.audio.multi_resolution_stft_loss`, at its defaults, over a batch."""
    total = jnp.zeros(())
    for resolution in RESOLUTIONS:
        made, wanted = (
            jnp.sqrt(jnp.maximum(power(stft(x, *resolution, "reflect")), 1e-7)) for x in signals
        )
        errors, sizes = (jnp.linalg.norm(y, axis=(1, 2)) for y in (wanted - made, wanted))
        total += (errors / sizes + abs(jnp.log(wanted) - jnp.log(made)).mean((1, 2))).sum()
    return total / len(RESOLUTIONS)


def allpole(a: jax.Array, x: jax.Array) -> jax.Array:
    def step(past: jax.Array, inputs: Any) -> tuple[jax.Array, jax.Array]:
        feedback, value = inputs
        y = value - (feedback * past).sum(-1)
        return jnp.hstack([y[:, None], past[:, :-1]]), y

    return lax.scan(step, jnp.zeros_like(a[:, 0]), (a.swapaxes(0, 1), x.T))[1].T


def sosfilt(sos: jax.Array, x: jax.Array) -> jax.Array:
    """Take one step for each sample, with the sections unrolled."""
    rows = [tuple(row / row[3]) for row in sos]

    def step(states: Any, value: jax.Array) -> tuple[Any, jax.Array]:
        following = []
        for (b0, b1, b2, _, a1, a2), (z0, z1) in zip(rows, states, strict=True):
            y = b0 * value + z0
            following.append((b1 * value - a1 * y + z1, b2 * value - a2 * y))
            value = y
        return following, value

    rest = jnp.zeros(len(x), x.dtype)
    return lax.scan(step, [(rest, rest)] * len(sos), x.T)[1].T


def strided(x: jax.Array, taps: jax.Array, down: int) -> jax.Array:
    padding = [(len(taps) // 2,) * 2]
    return lax.conv_general_dilated(x[:, None], taps[None, None], [down], padding)[:, 0]


def convolve_by_fft(fft: Any, x: Any, h: Any) -> Any:
    """Convolve in full along the last axis, with `jnp.fft` or another module like it."""
    length = x.shape[-1] + h.shape[-1] - 1
    n = scipy.fft.next_fast_len(length, real=True)
    return fft.irfft(fft.rfft(x, n) * fft.rfft(h, n), n)[..., :length]

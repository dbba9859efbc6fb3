"""What a careful user would write in JAX alone, to compare jfft with."""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy.fft
import scipy.signal
from jax import lax

RESOLUTIONS = [(1024, 120, 600), (2048, 240, 1200), (512, 50, 240)]

# The NUFFT's window, for an error near 1e-5 on a grid that is twice as fine as the modes.
WIDTH = 6
STEEPNESS = 2.3 * WIDTH

# A 2 x 2 matrix by rows, and then a vector: the map from one state of a section to another.
Affine = tuple[jax.Array, ...]


def delayed(x: jax.Array, steps: int) -> jax.Array:
    return jnp.pad(x, ((0, 0), (steps, 0)))[:, : x.shape[1]]


def composed(first: Affine, second: Affine) -> Affine:
    (a, b, c, d, u, v), (e, f, g, h, s, t) = first, second
    matrix = e * a + f * c, e * b + f * d, g * a + h * c, g * b + h * d
    return *matrix, e * u + f * v + s, g * u + h * v + t


def sosfilt(sos: jax.Array, x: jax.Array) -> jax.Array:
    """Run each section as an associative scan. Its coefficients may change with each sample."""

    def section(x: jax.Array, row: jax.Array) -> tuple[jax.Array, None]:
        b0, b1, b2, _, a1, a2 = row / row[3:4]
        step = -a1, 1.0, -a2, 0.0, (b1 - a1 * b0) * x, (b2 - a2 * b0) * x
        steps = tuple(jnp.broadcast_to(part, x.shape) for part in step)
        *_, state, _ = lax.associative_scan(composed, steps, axis=1)
        return b0 * x + delayed(state, 1), None

    return lax.scan(section, x, jnp.moveaxis(jnp.asarray(sos, x.dtype), (-2, -1), (0, 1)))[0]


def allpole(a: jax.Array, x: jax.Array) -> jax.Array:
    """Step through the samples, since an associative scan would store a matrix for each."""

    def step(past: jax.Array, now: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        y = now[1] - (now[0] * past).sum(-1)
        return jnp.concatenate([y[:, None], past[:, :-1]], -1), y

    return lax.scan(step, jnp.zeros_like(a[:, 0]), (a.swapaxes(0, 1), x.T), unroll=8)[1].T


def convolve(x: jax.Array, h: jax.Array) -> jax.Array:
    """Add up shifted copies, which XLA fuses."""
    x = jnp.pad(x, ((0, 0), (0, len(h) - 1)))
    return functools.reduce(jnp.add, (h[lag] * delayed(x, lag) for lag in range(len(h))))


def window(distance: jax.Array) -> jax.Array:
    return jnp.exp(STEEPNESS * (jnp.sqrt(jnp.maximum(1 - (2 * distance / WIDTH) ** 2, 0)) - 1))


def footprints(modes: tuple[int, ...], *points: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Return the flat indices of the cells of the fine grid near each point, and their weights."""
    indices, weights = jnp.zeros((1, 1), np.int32), jnp.ones((1, 1))
    for n, x in zip(modes, points, strict=True):
        position = x[:, None] * (n / np.pi)
        cells = jnp.ceil(position - WIDTH / 2) + np.arange(WIDTH, dtype=x.dtype)[None]
        indices = indices[:, :, None] * (2 * n) + cells.astype(np.int32)[:, None] % (2 * n)
        weights = weights[:, :, None] * window(cells - position)[:, None]
        indices, weights = indices.reshape(len(x), -1), weights.reshape(len(x), -1)
    return indices, weights


def window_spectrum(modes: tuple[int, ...]) -> jax.Array:
    """Integrate the window against each mode, by Gaussian quadrature."""
    nodes, weights = jnp.array(np.polynomial.legendre.leggauss(4 * WIDTH)) * (WIDTH / 2)
    waves = (jnp.cos(jnp.outer((np.arange(n) - n // 2) * (np.pi / n), nodes)) for n in modes)
    factors = [(each * (weights * window(nodes))[None]).sum(1) for each in waves]
    return functools.reduce(jnp.multiply, jnp.meshgrid(*factors, indexing="ij", sparse=True))


def nufft1(modes: tuple[int, ...], c: jax.Array, *points: jax.Array) -> jax.Array:
    """Scatter real and imaginary parts apart, since a GPU has no atomic complex addition."""
    indices, weights = footprints(modes, *points)
    fine = tuple(2 * n for n in modes)
    empty = jnp.zeros(math.prod(fine))
    grid = lax.complex(*(empty.at[indices].add(z[:, None] * weights) for z in (c.real, c.imag)))
    spectrum = jnp.fft.fftshift(jnp.fft.ifftn(grid.reshape(fine), norm="forward"))
    centre = tuple(slice(n // 2, n // 2 + n) for n in modes)
    return spectrum[centre] / window_spectrum(modes).astype(c.dtype)


def nufft2(f: jax.Array, *points: jax.Array) -> jax.Array:
    indices, weights = footprints(f.shape, *points)
    spectrum = jnp.pad(
        f / window_spectrum(f.shape).astype(f.dtype), [(n // 2,) * 2 for n in f.shape]
    )
    grid = jnp.fft.fftn(jnp.fft.ifftshift(spectrum))
    return (grid.ravel()[indices] * weights.astype(f.dtype)).sum(1)


def medfilt(x: jax.Array, size: int) -> jax.Array:
    """Sort every window of each row."""
    padded = jnp.pad(x, ((0, 0), (size // 2,) * 2))
    return jnp.sort(padded[:, jnp.arange(x.shape[1])[:, None] + jnp.arange(size)[None]])[
        ..., size // 2
    ]


def spectra(x: jax.Array, n: int, hop: int, size: int, mode: str = "constant") -> jax.Array:
    """Transform centred frames of length n, under a Hann window of that size. Bins come last."""
    hann = np.pad(scipy.signal.get_window("hann", size).astype(x.dtype), (n - size) // 2)
    padded = jnp.pad(x, ((0, 0), (n // 2, n // 2)), mode)
    places = hop * jnp.arange(1 + x.shape[1] // hop)[:, None] + jnp.arange(n)[None]
    return jnp.fft.rfft(padded[:, places] * hann[None, None])


def power(z: Any) -> Any:
    return z.real**2 + z.imag**2


def stft(x: jax.Array, n: int, hop: int) -> jax.Array:
    return spectra(x, n, hop, n).mT


def melspectrogram(x: jax.Array, filters: np.ndarray, n: int, hop: int) -> jax.Array:
    return jnp.einsum("mf,btf->bmt", filters, power(spectra(x, n, hop, n)), precision="highest")


def stft_loss(prediction: jax.Array, target: jax.Array) -> jax.Array:
    norm = functools.partial(jnp.linalg.norm, axis=(1, 2))
    losses = []
    for resolution in RESOLUTIONS:
        made, wanted = (
            jnp.sqrt(jnp.maximum(power(spectra(x, *resolution, "reflect")), 1e-7))
            for x in (prediction, target)
        )
        losses.append(norm(wanted - made) / norm(wanted) + abs(jnp.log(wanted / made)).mean((1, 2)))
    return jnp.stack(losses).mean(0)


def sosfilt_by_steps(sos: jax.Array, x: jax.Array) -> jax.Array:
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

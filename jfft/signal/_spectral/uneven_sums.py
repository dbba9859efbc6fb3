"""Fourier sums over unevenly spaced times, in double precision, for a Lomb-Scargle periodogram.

For times t and each angular frequency f, these are the sums of

    values * exp(i f t)    for each row of `values`,    and    weights * exp(2 i f t).

Each method returns them as a real array of shape (2, rows + 1, frequencies). That holds the real
and the imaginary parts, with the sum over the weights as the last row.
"""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._primitives.arrays import pad_last
from jfft._primitives.stored import stored
from jfft._transforms.nonuniform.modes import nufft1

_PAIRS_PER_CHUNK = 2**18  # Of a time and a frequency.
_SINE_TERMS = 11  # They reach double precision up to a quarter of a turn.

_NUFFT_ERROR = 1e-13
_FEWEST_PAIRS_FOR_NUFFT = 2**18
_PAIRS_PER_NUFFT_POINT = 32  # A NUFFT spends the time of this many pairs on each point or mode.

# Frequencies in single precision miss an even grid by their rounding. A Taylor series in that
# offset corrects the sums, to 1e-7 as long as it shifts no phase by more than this many radians.
_LARGEST_SHIFT = 0.25
_SHIFT_TERMS = 8


def nufft_terms(count: int, times: np.ndarray | None, freqs: np.ndarray | None) -> int:
    """Return how many Taylor terms the NUFFT needs, or 0 if the sums have to be direct.

    There are `count` times. An array is None if it is traced.
    """
    if freqs is None or not np.isfinite(freqs).all():
        return 0
    fewest = max(_FEWEST_PAIRS_FOR_NUFFT, _PAIRS_PER_NUFFT_POINT * (count + len(freqs)))
    if count * len(freqs) < fewest:
        return 0
    freqs = freqs.astype(float)
    offset = abs(freqs - np.linspace(freqs[0], freqs[-1], len(freqs))).max()
    few_roundings = 4 * abs(freqs).max()
    if offset <= few_roundings * np.finfo(float).eps:
        return 1
    is_even = offset <= few_roundings * np.finfo(np.float32).eps
    is_near = times is None or offset * np.ptp(times.astype(float)) <= _LARGEST_SHIFT
    return _SHIFT_TERMS if is_even and is_near else 0


def fourier_sums(
    values: jax.Array, weights: jax.Array, t: jax.Array, freqs: jax.Array, terms: int
) -> jax.Array:
    """Compute the sums by the method that `nufft_terms` chose."""
    if not terms:
        return _direct(values, weights, t, freqs)
    by_nufft = functools.partial(_by_nufft, terms=terms)
    # A TPU has no FFT in double precision.
    return lax.platform_dependent(values, weights, t, freqs, tpu=_direct, default=by_nufft)


@jax.custom_jvp
def cos_and_sin(angle: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Evaluate both by polynomials, since XLA's own are not vectorised on a CPU."""
    turns = angle / (2 * np.pi)
    half = np.pi * (turns - lax.round(turns, lax.RoundingMethod.TO_NEAREST_EVEN))
    square = half * half

    def series(first_power: int) -> jax.Array:
        factors = [(-1) ** k / math.factorial(2 * k + first_power) for k in range(_SINE_TERMS)]
        return functools.reduce(lambda total, factor: total * square + factor, factors[::-1])

    cos, sin = _doubled(series(0), half * series(1))
    return stored(cos), stored(sin)


@cos_and_sin.defjvp
def _cos_and_sin_jvp(primals: Any, tangents: Any) -> Any:
    cos, sin = cos_and_sin(*primals)
    return (cos, sin), (-sin * tangents[0], cos * tangents[0])


def _doubled(cos: jax.Array, sin: jax.Array) -> tuple[jax.Array, jax.Array]:
    return 1 - 2 * sin * sin, 2 * sin * cos


def _direct(values: jax.Array, weights: jax.Array, t: jax.Array, freqs: jax.Array) -> jax.Array:
    """Sum for a chunk of the frequencies at a time. The backward pass recomputes the sinusoids."""

    @jax.checkpoint
    def of_chunk(freqs: jax.Array) -> jax.Array:
        single = cos_and_sin(jnp.outer(freqs, t))
        pairs = zip(single, _doubled(*single), strict=True)
        return jnp.stack([jnp.stack([*(a @ row for row in values), b @ weights]) for a, b in pairs])

    count = min(-(-len(t) * len(freqs) // _PAIRS_PER_CHUNK), len(freqs))
    size = -(-len(freqs) // count)
    sums = lax.map(of_chunk, pad_last(freqs, 0, -len(freqs) % size).reshape(-1, size))
    return lax.collapse(jnp.moveaxis(sums, 0, 2), 2)[..., : len(freqs)]


def _by_nufft(
    values: jax.Array, weights: jax.Array, t: jax.Array, freqs: jax.Array, *, terms: int
) -> jax.Array:
    """Take each frequency as `middle + mode * step + offset`, with a whole mode and tiny offset."""
    count = len(freqs)
    step = (freqs[-1] - freqs[0]) / (count - 1)
    middle = freqs[0] + count // 2 * step
    offsets = freqs - (freqs[0] + jnp.arange(count, dtype=float) * step)
    # Traced times were not checked, so the offsets are cut to where the series converges.
    limit = _LARGEST_SHIFT / lax.stop_gradient(jnp.where(weights > 0, abs(t), 0)).max()
    offsets = jnp.clip(offsets, -limit, limit)

    def sums(rows: jax.Array, t: jax.Array) -> jax.Array:
        shifted = rows.astype(complex) * lax.complex(*cos_and_sin(middle * t))[None]
        moments = jnp.stack([shifted * (t**k).astype(complex)[None] for k in range(terms)])
        spectra = nufft1(count, moments, step * t, eps=_NUFFT_ERROR)
        total = spectra[-1]
        for k in range(terms - 1, 0, -1):
            total = spectra[k - 1] + total * (1j / k * offsets.astype(complex))[None]
        return total

    both = jnp.concatenate([sums(values, t), sums(weights[None], 2 * t)])
    return jnp.stack([both.real, both.imag])

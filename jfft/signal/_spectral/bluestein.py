"""Bluestein's algorithm for y[k] = sum of x[j] a^-j w^(j k), with chirps that lose no precision.

Since 2 j k = j^2 + k^2 - (k - j)^2, it is a convolution with the chirp w^(-j^2 / 2), between two
products with that chirp's reciprocal. The chirp's phase is millions of turns, so it is reduced
exactly: in integers on the host, or in two floats on the device.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
import scipy.fft
from jax import lax

from jfft._primitives import phases
from jfft._primitives.fourier.dft import Dft, Kind
from jfft._primitives.fourier.fourier_filter import FourierFilter
from jfft._primitives.parametric import apply_at
from jfft._primitives.stored import stored

_WORD = 2**64


class Log(NamedTuple):
    """The number exp(growth + 2 pi i turns). Turns are a Fraction on the host, or a TwoFloat."""

    growth: Any
    turns: Any

    def packed(self, dtype: np.dtype) -> np.ndarray:
        """Return a concrete number as an operand: its growth, and both parts of its turns."""
        return np.array([self.growth, *phases.split(self.turns, dtype)], dtype)

    def power(self, exponents: np.ndarray, divisor: int) -> np.ndarray:
        """Raise to `exponents / divisor` on the host. Products of 64-bit words wrap as turns do."""
        word, rest = divmod(self.turns / divisor % 1 * _WORD, 1)
        wrapped = (exponents.astype(np.uint64) * np.uint64(word)).astype(np.int64)
        turns = (wrapped + exponents * float(rest)) / float(_WORD)
        return np.exp(self.growth / divisor * exponents + 2j * np.pi * turns)


@functools.lru_cache(maxsize=4)
def powers(n: int, m: int, start: Log, step: Log, precision: np.dtype) -> np.ndarray:
    """Return the matrix of the transform, computed on the host."""
    j, k = np.ogrid[:n, :m]
    phase = start._replace(growth=0).power(j, -1) * step._replace(growth=0).power(j * k, 1)
    with np.errstate(over="ignore", invalid="ignore"):
        matrix = phase * np.exp(j * (k * step.growth - start.growth))
        return matrix.astype(np.promote_types(precision, np.complex64))


def traced_powers(n: int, m: int, start: Log, step: Log) -> jax.Array:
    """Return the matrix of the transform, computed on the device."""

    def power(z: Log, exponents: jax.Array) -> tuple[jax.Array, jax.Array]:
        """Return a phasor, and the logarithm of the rest, which has the whole derivative."""
        turns = lax.stop_gradient(z.turns)
        rest = lax.complex(z.growth, 2 * np.pi * (z.turns.high - turns.high))
        return phases.phasor(phases.multiple(turns, exponents)), rest * exponents.astype(rest.dtype)

    j, k = jnp.ogrid[:n, :m]
    (a_phase, a_rest), (w_phase, w_rest) = power(start, -j), power(step, j * k)
    return a_phase * w_phase * jnp.exp(a_rest + w_rest)


@functools.lru_cache(maxsize=16)
def tables_on_host(n: int, m: int, start: Log, step: Log, precision: np.dtype) -> list[np.ndarray]:
    """Return the three tables that `convolved` takes, computed on the host."""
    j = np.arange(max(n, m))
    with np.errstate(all="ignore"):
        chirp = step.power(j**2, 2)
        before = start.power(j[:n], -1) * chirp[:n]
        tables = before, scipy.fft.fft(_wrapped(np, 1 / chirp, n, m)), chirp[:m]
        return [table.astype(np.promote_types(precision, np.complex64)) for table in tables]


def convolved(x: jax.Array, *tables: jax.Array, sign: int = -1) -> jax.Array:
    """Scale by the first table, convolve with the chirp whose spectrum is the second, and scale."""
    before, spectrum, after = (lax.broadcast_to_rank(table, x.ndim) for table in tables)
    cyclic = FourierFilter(spectrum.shape[-1:], after.shape[-1:], sign)
    return cyclic(x * before, spectrum) * after


def traced(x: jax.Array, m: int, start: Log, step: Log) -> jax.Array:
    """Apply the transform, with its tables computed on the device."""
    n, real = x.shape[-1], x.real.dtype
    logs = (lax.complex(z.growth, 2 * np.pi * z.turns.high).astype(x.dtype) for z in (start, step))
    (a_growth, a_turns), (w_growth, w_turns) = (
        (z.growth.astype(real), z.turns.narrowed(real)) for z in lax.stop_gradient((start, step))
    )
    j = jnp.arange(max(n, m))
    index = j.astype(real)
    chirp = phases.phasor(phases.multiple(phases.multiple(w_turns.map(lambda t: t / 2), j), j))
    ramp = phases.phasor(phases.multiple(a_turns, -j[:n]))
    swell = w_growth * index**2 / 2

    def table(z: jax.Array, growth: jax.Array) -> jax.Array:
        return stored(z * jnp.exp(growth).astype(z.dtype))

    before = table(ramp * chirp[:n], swell[:n] - a_growth * index[:n])
    taps = _wrapped(jnp, table(chirp.conj(), -swell), n, m)
    spectrum = Dft(Kind.COMPLEX, (0,), len(taps), -1)(taps)
    after = table(chirp[:m], swell[:m])
    return apply_at(_ChirpZ(), x, jnp.stack(list(logs)), before, spectrum, after)


def _wrapped(numpy: Any, chirp: Any, n: int, m: int) -> Any:
    """Lay out the chirp at lags 1 - n to m - 1 for a circular convolution of a fast length."""
    gap = scipy.fft.next_fast_len(n + m - 1) - (n + m - 1)
    return numpy.concatenate([numpy.pad(chirp[:m], (0, gap)), chirp[1:n][::-1]])


class _ChirpZ(NamedTuple):
    """A `parametric.Operator`, whose parameter is the logarithms of a and w."""

    is_transposed: bool = False

    @property
    def transposed(self) -> Self:
        return self._replace(is_transposed=not self.is_transposed)

    def apply(self, x: jax.Array, *tables: jax.Array) -> jax.Array:
        return convolved(x, *tables[::-1], sign=+1) if self.is_transposed else convolved(x, *tables)

    # Through the chirps, three terms of size j^2 would cancel. Directly, each entry of the matrix
    # changes by j (k d log w - d log a) times itself.
    def varied(
        self, at: Callable[[jax.Array], jax.Array], x: jax.Array, logs: jax.Array, change: jax.Array
    ) -> tuple[jax.Array, jax.Array]:
        da, dw = change
        y, moment = jnp.unstack(at(jnp.stack([x, _times_index(x)], -2)), axis=-2)
        if self.is_transposed:
            return y, _times_index(moment * dw - y * da)
        return y, _times_index(moment) * dw - moment * da


def _times_index(z: jax.Array) -> jax.Array:
    return z * lax.broadcast_to_rank(jnp.arange(z.shape[-1]).astype(z.dtype), z.ndim)

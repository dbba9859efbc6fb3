"""The steps that the short-time transforms of every convention share."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp

from jfft._core.axes import resolve_axes
from jfft._core.dtypes import to_complex, to_inexact, to_precision
from jfft._core.errors import value_error
from jfft._ops.padding import extend
from jfft._ops.short_time.detrending import Detrender
from jfft._primitives.dft import Kind
from jfft._primitives.short_time import ShortTime, windowed
from jfft._sharded.gather import gather_axes

TREND_TERMS = {"constant": 1, "c": 1, "linear": 2, "l": 2}

_PERIODIC_MODES = ("reflect", "symmetric", "wrap")


def as_trend(name: str, detrend: Any) -> tuple[int, Detrender | None]:
    """How many terms of a polynomial to remove from each frame, or else a function to apply."""
    if callable(detrend):
        return 0, detrend
    if detrend is None or detrend is False:
        return 0, None
    if not isinstance(detrend, str) or detrend not in TREND_TERMS:
        raise value_error(f'{name} is {detrend!r}. Pass "constant", "linear", a function or False.')
    return TREND_TERMS[detrend], None


def with_padding(
    transform: ShortTime, x: jax.Array, mode: str, widths: tuple[int, int] | None = None
) -> tuple[ShortTime, jax.Array]:
    """The signal extended as far as its frames reach, or by `widths`. Zeros need no copy."""
    framing = transform.framing
    if mode == "constant":
        return transform, x
    end = framing.start + framing.reach
    before, after = widths or (max(-framing.start, 0), max(end - framing.length, 0))
    x = (_repeat if mode in _PERIODIC_MODES else extend)(x, before, after, mode)
    framing = dataclasses.replace(framing, length=x.shape[-1], start=framing.start + before)
    return dataclasses.replace(transform, framing=framing), x


def _repeat(x: jax.Array, before: int, after: int, mode: str) -> jax.Array:
    """Like `extend`, whose program grows with each time that the signal fits into the padding."""
    n = x.shape[-1]
    if max(before, after) < n:
        return extend(x, before, after, mode)
    rest_of_period = {"reflect": max(n - 2, 0), "symmetric": n, "wrap": 0}[mode]
    period = extend(x, 0, rest_of_period, mode)
    first = -before % period.shape[-1]
    stop = first + before + n + after
    return jnp.tile(period, -(-stop // period.shape[-1]))[..., first:stop]


def analyze(
    transform: ShortTime,
    x: jax.Array,
    window: jax.Array,
    *,
    is_onesided: bool = True,
    detrender: Detrender | None = None,
) -> jax.Array:
    """From (..., length) to (..., bins, frames). Only one-sided transforms are fused."""
    if is_onesided and detrender is None:
        return transform.analyze(x, window)
    segments = transform.segments(x)
    if detrender is not None:
        segments = to_precision(detrender(segments), x)
    if is_onesided:
        return transform.spectra_of(windowed(segments, window))
    return transform.spectra_of(windowed(to_complex(segments), window), Kind.COMPLEX)


def synthesize(
    transform: ShortTime, spectra: jax.Array, window: jax.Array, *, is_onesided: bool = True
) -> jax.Array:
    """The inverse DFT of each frame, times the window, overlapped and added."""
    inverse = dataclasses.replace(transform, sign=+1, interior_weight=2 if is_onesided else 1)
    window = window / transform.n
    if is_onesided:
        return inverse.synthesize(spectra, window)
    return inverse.framing.add(windowed(inverse.segments_of(spectra, Kind.COMPLEX), window))


def spectra_last(name: str, x: jax.Array, axes: tuple[int, int]) -> jax.Array:
    """As complex numbers, with the frequency and time axes whole and moved to the end."""
    x = to_complex(to_inexact(name, x))
    resolved = resolve_axes(axes, x.shape)
    return jnp.moveaxis(gather_axes(x, resolved), resolved, (-2, -1))


def peak_or_one(x: jax.Array, axes: tuple[int, ...]) -> jax.Array:
    """Return the largest magnitude, or 1 for silence, as a constant to divide by."""
    peak = jnp.abs(jax.lax.stop_gradient(x)).max(axes, keepdims=True)
    return jnp.where(peak > jnp.finfo(x.dtype).tiny, peak, 1)


def fit_bins(spectra: jax.Array, bins: int) -> jax.Array:
    """Crop the frequency axis or pad it with zeros, as an inverse FFT of a given length does."""
    missing = max(bins - spectra.shape[-2], 0)
    return jnp.pad(spectra[..., :bins, :], [(0, 0)] * (spectra.ndim - 2) + [(0, missing), (0, 0)])

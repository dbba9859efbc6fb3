"""The mel scale, triangular filters on it, and the spectrogram that they give."""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import (
    one_of,
    positive_scalar,
    real_scalar,
    static_flag,
    static_length,
    static_positive,
)
from jfft._core.errors import value_error, warn
from jfft._core.parameters import all_concrete
from jfft._dispatch.run import run
from jfft._ops.short_time.stft import Stft
from jfft._primitives.roots import raised
from jfft._primitives.short_time.spectrogram import apply_filters

# Slaney's scale is linear up to 1 kHz, which is 15 mels, and then has 27 mels to a factor of 6.4.
_KNEE_HZ, _KNEE_MELS, _LOG_STEP = 1000.0, 15.0, math.log(6.4) / 27
# HTK's scale has 2595 mels to a factor of 10 in 1 + hz / 700.
_HTK_HZ, _HTK_MELS = 700.0, 2595 / math.log(10)


def mel_levels(
    stft: Stft, y: jax.Array, window: jax.Array, filters: jax.Array, power: float
) -> jax.Array:
    """Return `filters @ abs(stft(y)) ** power`."""
    filters = filters.astype(y.dtype)
    if power in (1, 2):
        return stft.levels(y, window, filters, exponent=int(power))
    return apply_filters(raised(stft.levels(y, window, exponent=1), power), filters)


def filter_bank(
    sr: Any,
    n_fft: int,
    n_mels: int,
    fmin: Any,
    fmax: Any,
    htk: bool,
    norm: str | float | None,
    *,
    warns: bool = True,
) -> Any:
    """Check the arguments of `mel_filters`, and return the filters in JAX's default float.

    If the frequencies are concrete, the result is a NumPy array computed in double precision.
    Without `warns`, filters that hold no bin get a warning only if `fmax` is too high.
    """
    if isinstance(norm, str | None):
        one_of("norm", norm, ("slaney", None))
    else:
        norm = static_positive("norm", norm)
    options: dict[str, Any] = {
        "n_fft": static_length("n_fft", n_fft),
        "n_mels": static_length("n_mels", n_mels),
        "htk": static_flag("htk", htk),
        "norm": norm,
    }
    sr = positive_scalar("sr", sr)
    fmin, fmax = real_scalar("fmin", fmin), sr / 2 if fmax is None else fmax
    frequencies = sr, fmin, positive_scalar("fmax", fmax)
    if (concrete := all_concrete(*frequencies)) is None:
        return run(_traced_bank, *frequencies, **options)

    sr, fmin, fmax = map(float, concrete)
    if not 0 <= fmin < fmax:
        raise value_error(f"fmin is {fmin} and fmax is {fmax}. Pass 0 <= fmin < fmax.")
    dtype = jax.dtypes.canonicalize_dtype(float)
    filters, empty = _concrete_bank(sr, fmin, fmax, dtype, **options)
    if empty and (warns or fmax > sr / 2):
        warn(
            f"{empty} of the {n_mels} mel filters lie between bins or above sr / 2, and are all "
            f"zero. Pass a smaller n_mels or a larger n_fft, and an fmax of at most sr / 2."
        )
    return filters


@functools.lru_cache(maxsize=16)
def _concrete_bank(
    sr: float, fmin: float, fmax: float, dtype: Any, **options: Any
) -> tuple[Any, int]:
    """Return the filters, and how many of them are all zero."""
    filters = _bank(np, sr, fmin, fmax, **options).astype(dtype)
    filters.flags.writeable = False
    return filters, int(np.count_nonzero(~filters.any(axis=1)))


def _traced_bank(*frequencies: jax.Array, **options: Any) -> jax.Array:
    return _bank(jnp, *(value.astype(float) for value in frequencies), **options)


def _bank(
    numpy: Any, sr: Any, fmin: Any, fmax: Any, *, n_fft: int, n_mels: int, htk: bool, norm: Any
) -> Any:
    corners = evenly_spaced(numpy, fmin, fmax, count=n_mels + 2, htk=htk)
    filters = triangles(numpy, numpy.arange(n_fft // 2 + 1, dtype=float) * (sr / n_fft), corners)
    if norm is None:
        return filters
    if norm == "slaney":
        return filters * 2 / (corners[2:] - corners[:-2])[:, None]
    is_empty = (filters == 0).all(axis=1, keepdims=True)
    return filters / numpy.linalg.norm(numpy.where(is_empty, 1, filters), norm, 1, keepdims=True)


def triangles(numpy: Any, places: Any, corners: Any) -> Any:
    """Evaluate, in each row, a triangle that peaks at one corner and ends at its neighbours."""
    left, peak, right = corners[:-2, None], corners[1:-1, None], corners[2:, None]
    rising, falling = (places[None] - left) / (peak - left), (right - places[None]) / (right - peak)
    return numpy.maximum(0, numpy.minimum(rising, falling))


def evenly_spaced(numpy: Any, fmin: Any, fmax: Any, *, count: int, htk: bool) -> Any:
    """Return frequencies in hertz that are evenly spaced in mels."""
    low, high = (to_mels(numpy, hz, htk) for hz in (fmin, fmax))
    steps = numpy.arange(count, dtype=low.dtype) / max(count - 1, 1)
    return to_hertz(numpy, low + (high - low) * steps, htk)


def to_mels(numpy: Any, hz: Any, htk: bool) -> Any:
    if htk:
        return _HTK_MELS * numpy.log1p(hz / _HTK_HZ)
    above = _KNEE_MELS + numpy.log(numpy.maximum(hz, _KNEE_HZ) / _KNEE_HZ) / _LOG_STEP
    return numpy.where(hz > _KNEE_HZ, above, hz * _KNEE_MELS / _KNEE_HZ)


def to_hertz(numpy: Any, mels: Any, htk: bool) -> Any:
    if htk:
        return _HTK_HZ * numpy.expm1(mels / _HTK_MELS)
    above = _KNEE_HZ * numpy.exp((mels - _KNEE_MELS) * _LOG_STEP)
    return numpy.where(mels > _KNEE_MELS, above, mels * _KNEE_HZ / _KNEE_MELS)

"""Triangular filters on the mel scale."""

from __future__ import annotations

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike

from jfft._core.arguments import (
    one_of,
    positive_scalar,
    real_scalar,
    static_flag,
    static_float,
    static_length,
)
from jfft._core.arrays import ArrayLike
from jfft._core.dtypes import optional_dtype
from jfft._core.errors import value_error, warn
from jfft._core.parameters import all_concrete
from jfft._core.public import public
from jfft._dispatch.run import run

# Slaney's scale is linear up to 1 kHz, which is 15 mels, and then has 27 mels to a factor of 6.4.
_KNEE_HZ, _KNEE_MELS, _LOG_STEP = 1000.0, 15.0, math.log(6.4) / 27
_HTK_HZ = 700.0


@public
def mel_filters(
    *,
    sr: ArrayLike,
    n_fft: int,
    n_mels: int = 128,
    fmin: ArrayLike = 0.0,
    fmax: ArrayLike | None = None,
    htk: bool = False,
    norm: str | float | None = "slaney",
    dtype: DTypeLike = np.float32,
) -> jax.Array:
    """Make the matrix that turns FFT bins into mel bands, as `librosa.filters.mel`.

    A filter that covers no bin is all zero, and gets a warning unless a frequency is traced.

    Args:
        sr: The sampling rate, in hertz. Differentiable.
        n_fft: The length of the FFT.
        n_mels: The number of mel bands.
        fmin: The frequency at which the first filter starts, in hertz. Differentiable.
        fmax: The frequency at which the last filter ends, in hertz. None means `sr / 2`.
            Differentiable.
        htk: Whether to use HTK's mel scale. Otherwise it is Slaney's.
        norm: How to scale each triangular filter: "slaney" for an area of 1 in hertz, a number p
            for a p-norm of 1, or None for a peak of 1.
        dtype: The real dtype of the result.

    Returns:
        An array of shape (n_mels, 1 + n_fft // 2), with one triangular filter in each row.

    Examples:
        >>> jfft.audio.mel_filters(sr=16000, n_fft=400, n_mels=80).shape
        (80, 201)
    """
    filters = filter_bank(sr, n_fft, n_mels, fmin, fmax, htk, norm)
    return jnp.array(filters, optional_dtype(dtype, np.floating))


def filter_bank(
    sr: Any, n_fft: int, n_mels: int, fmin: Any, fmax: Any, htk: bool, norm: str | float | None
) -> Any:
    """Check the arguments of `mel_filters`, and return the filters in JAX's default float.

    If the frequencies are concrete, the result is a NumPy array computed in double precision.
    """
    if isinstance(norm, str | None):
        one_of("norm", norm, ("slaney", None))
    else:
        norm = positive_scalar("norm", static_float("norm", norm))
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
    if empty:
        warn(
            f"{empty} of the {n_mels} mel filters lie between bins or above sr / 2, and are all "
            f"zero. Pass a smaller n_mels or a larger n_fft."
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
    low, high = (_to_mels(numpy, hz, htk) for hz in (fmin, fmax))
    steps = numpy.arange(n_mels + 2, dtype=float)[:, None] / (n_mels + 1)
    corners = _to_hertz(numpy, low + (high - low) * steps, htk)
    left, peak, right = corners[:-2], corners[1:-1], corners[2:]
    hz = numpy.arange(n_fft // 2 + 1, dtype=float)[None] * (sr / n_fft)
    filters = numpy.maximum(
        0, numpy.minimum((hz - left) / (peak - left), (right - hz) / (right - peak))
    )
    if norm is None:
        return filters
    if norm == "slaney":
        return filters * 2 / (right - left)
    is_empty = (filters == 0).all(axis=1, keepdims=True)
    return filters / numpy.linalg.norm(numpy.where(is_empty, 1, filters), norm, 1, keepdims=True)


def _to_mels(numpy: Any, hz: Any, htk: bool) -> Any:
    if htk:  # HTK's constant factor is left out, here and in `_to_hertz`, since it cancels.
        return numpy.log1p(hz / _HTK_HZ)
    above = _KNEE_MELS + numpy.log(numpy.maximum(hz, _KNEE_HZ) / _KNEE_HZ) / _LOG_STEP
    return numpy.where(hz > _KNEE_HZ, above, hz * _KNEE_MELS / _KNEE_HZ)


def _to_hertz(numpy: Any, mels: Any, htk: bool) -> Any:
    if htk:
        return _HTK_HZ * numpy.expm1(mels)
    above = _KNEE_HZ * numpy.exp((mels - _KNEE_MELS) * _LOG_STEP)
    return numpy.where(mels > _KNEE_MELS, above, mels * _KNEE_HZ / _KNEE_MELS)

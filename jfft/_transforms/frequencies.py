"""The frequency of each bin of a Fourier transform."""

from __future__ import annotations

from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike

from jfft._core.arguments import int_if_whole, static_length
from jfft._core.arrays import ArrayLike, as_array, is_ref, shape_of
from jfft._core.dtypes import computing_dtype, to_inexact
from jfft._core.errors import type_error, value_error
from jfft._core.narrowing import check_range
from jfft._core.public import public
from jfft._dispatch.run import run

_Placement: TypeAlias = "jax.Device | jax.sharding.Sharding | None"


@public
def fftfreq(
    n: int, d: ArrayLike = 1.0, *, dtype: DTypeLike | None = None, device: _Placement = None
) -> jax.Array:
    """Compute the frequency of each bin of `jfft.fft`, as `jax.numpy.fft.fftfreq`.

    Args:
        n: The length of the signal, at least 1.
        d: The spacing of its samples, which is not zero: a real scalar, or an array of shape (...,
            1) for several spacings. Differentiable.
        dtype: The floating-point dtype of the result. None means JAX's default float.
        device: A device or a sharding for the result. None leaves the choice to JAX.

    Returns:
        The frequencies in cycles per unit of `d`, of shape (n,), or (..., n) for several spacings.
        Zero comes first, then the positive frequencies, and then the negative ones, rising towards
        zero.

    Examples:
        >>> jfft.fftfreq(4, d=0.5)
        Array([ 0. ,  0.5, -1. , -0.5], dtype=float32)
    """
    return _frequencies(n, d, dtype, device, is_half=False)


@public
def rfftfreq(
    n: int, d: ArrayLike = 1.0, *, dtype: DTypeLike | None = None, device: _Placement = None
) -> jax.Array:
    """Compute the frequency of each bin of `jfft.rfft`, as `jax.numpy.fft.rfftfreq`.

    Args:
        n: The length of the signal, at least 1.
        d: The spacing of its samples, which is not zero: a real scalar, or an array of shape (...,
            1) for several spacings. Differentiable.
        dtype: The floating-point dtype of the result. None means JAX's default float.
        device: A device or a sharding for the result. None leaves the choice to JAX.

    Returns:
        The frequencies in cycles per unit of `d`, of shape (n // 2 + 1,), or (..., n // 2 + 1) for
        several spacings. They rise from zero.

    Examples:
        >>> jfft.rfftfreq(4, d=0.5)
        Array([0. , 0.5, 1. ], dtype=float32)
    """
    return _frequencies(n, d, dtype, device, is_half=True)


def _frequencies(
    n: int, d: ArrayLike, dtype: DTypeLike | None, device: _Placement, *, is_half: bool
) -> jax.Array:
    n = static_length("n", int_if_whole(n))
    dtype = jax.dtypes.canonicalize_dtype(float if dtype is None else dtype)
    if not jnp.issubdtype(dtype, np.inexact):
        raise type_error(f"dtype is {dtype}. Pass a floating-point dtype.")
    d = as_array("d", d)
    if shape_of(d)[-1:] not in ((), (1,)):
        raise value_error(
            f"d has shape {d.shape}. Pass a real scalar, or several along further axes, "
            f"as in d[:, None]."
        )
    spacing, is_extent = spacing_or_extent(d, n)
    result = run(bin_frequencies, spacing, n=n, dtype=dtype, is_half=is_half, is_extent=is_extent)
    return result if device is None else jax.device_put(result, device)


def spacing_or_extent(d: Any, n: Any) -> tuple[Any, bool]:
    """Return `n * d` and True if `d` is on the host, and otherwise `d` and False.

    The product has to be formed before `d` is rounded: 110 * (1 / 110) is 1 in double precision,
    which makes the frequencies whole numbers, but 110 * float32(1 / 110) is not.
    """
    if isinstance(d, jax.Array) or is_ref(d):
        return d, False
    if not np.all(d):
        raise value_error(f"d is {d}. Pass the spacing of the samples, which is not zero.")
    extent = np.asarray(np.multiply(d, np.asarray(n, float)))
    check_range("n * d", extent)
    return extent, True


def bin_frequencies(
    d: jax.Array, *, n: int, dtype: np.dtype, is_half: bool, is_extent: bool
) -> jax.Array:
    """Return the bins' frequencies. `d` is the spacing, or `n` times that if `is_extent`."""
    d = to_inexact("d", d)
    if jnp.iscomplexobj(d):
        raise value_error(f"d has dtype {d.dtype}. Pass a real scalar.")
    cycles = jnp.arange(n // 2 + 1 if is_half else n)
    if not is_half:
        cycles = jnp.where(cycles < (n + 1) // 2, cycles, cycles - n)
    precision = jnp.finfo(computing_dtype(dtype)).dtype
    extent = d if is_extent else d.astype(np.promote_types(d.dtype, precision)) * float(n)
    cycles = jax.lax.broadcast_to_rank(cycles.astype(precision), max(d.ndim, 1))
    return (cycles / extent.astype(precision)).astype(dtype)

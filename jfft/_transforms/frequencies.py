"""The frequency of each bin."""

from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike

from jfft import _arguments
from jfft._arguments import ArrayLike
from jfft._memory.run import run

_Placement: TypeAlias = "jax.Device | jax.sharding.Sharding | None"


def fftfreq(
    n: int, d: ArrayLike = 1.0, *, dtype: DTypeLike | None = None, device: _Placement = None
) -> jax.Array:
    """The frequencies of `fft`'s bins, in cycles per unit of `d`, as `jax.numpy.fft.fftfreq`.

    Args:
        n: the length of the signal.
        d: the spacing of its samples, a scalar. Differentiable.
        dtype: of the result; by default JAX's default float.
        device: a device or a sharding for the result.

    Examples:
        >>> jfft.fftfreq(4, d=0.5)
        Array([ 0. ,  0.5, -1. , -0.5], dtype=float32)
    """
    return _frequencies("jfft.fftfreq", n, d, dtype, device, is_half=False)


def rfftfreq(
    n: int, d: ArrayLike = 1.0, *, dtype: DTypeLike | None = None, device: _Placement = None
) -> jax.Array:
    """The frequencies of `rfft`'s `n // 2 + 1` bins, as `jax.numpy.fft.rfftfreq`.

    The arguments are those of `fftfreq`. Differentiable in `d`.

    Examples:
        >>> jfft.rfftfreq(4, d=0.5)
        Array([0. , 0.5, 1. ], dtype=float32)
    """
    return _frequencies("jfft.rfftfreq", n, d, dtype, device, is_half=True)


def _frequencies(
    caller: str, n: int, d: ArrayLike, dtype: DTypeLike | None, device: _Placement, *, is_half: bool
) -> jax.Array:
    n = _arguments.static_length(caller, "n", n)
    dtype = jax.dtypes.canonicalize_dtype(float if dtype is None else dtype)
    if not jnp.issubdtype(dtype, np.inexact):
        raise TypeError(f"{caller}: dtype is {dtype}. Pass a floating-point dtype.")
    d = _arguments.as_signal(caller, "d", d)
    check_spacing(caller, d)
    result = run(caller, grid, d, n=n, dtype=dtype, is_half=is_half)
    return result if device is None else jax.device_put(result, device)


def check_spacing(caller: str, d: Any) -> None:
    if isinstance(d, float | np.ndarray) and not np.all(d):
        raise ValueError(f"{caller}: d is {d}. Pass the spacing of the samples, which is not zero.")


def grid(caller: str, d: jax.Array, *, n: int, dtype: np.dtype, is_half: bool) -> jax.Array:
    d = _arguments.to_inexact(caller, "d", d)
    if d.ndim or jnp.iscomplexobj(d):
        raise ValueError(
            f"{caller}: d has shape {d.shape} and dtype {d.dtype}. Pass a real scalar; "
            f"jax.vmap maps over several."
        )
    cycles = jnp.arange(n // 2 + 1 if is_half else n)
    if not is_half:
        cycles = jnp.where(cycles < (n + 1) // 2, cycles, cycles - n)
    precision = jnp.finfo(_arguments.computing_dtype(dtype)).dtype
    return (cycles.astype(precision) / (d.astype(precision) * float(n))).astype(dtype)

"""Resampling of a periodic signal, by cropping or padding its spectrum."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, overload

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import one_of, static_int, static_length
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.axes import length_along
from jfft._core.dtypes import cast_to_input_dtype, promote, to_coefficients, to_complex, to_real
from jfft._core.errors import value_error
from jfft._core.host import as_constants
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.signals import signal_last
from jfft._ops.windows import Window, is_named, named_window
from jfft._primitives.arrays import pad_last
from jfft._transforms.complex import fft, ifft
from jfft._transforms.real import irfft, rfft

_LARGEST_TIME_ERROR = 0.25  # As a fraction of the time between samples.


@overload
def resample(
    x: ArrayLike,
    num: int,
    t: None = ...,
    axis: int = ...,
    window: Window | Callable[[np.ndarray], ArrayLike] | None = ...,
    domain: str = ...,
) -> jax.Array: ...
@overload
def resample(
    x: ArrayLike,
    num: int,
    t: ArrayLike = ...,
    axis: int = ...,
    window: Window | Callable[[np.ndarray], ArrayLike] | None = ...,
    domain: str = ...,
) -> tuple[jax.Array, jax.Array]: ...
@public
def resample(
    x: ArrayLike,
    num: int,
    t: ArrayLike | None = None,
    axis: int = 0,
    window: Window | Callable[[np.ndarray], ArrayLike] | None = None,
    domain: str = "time",
) -> jax.Array | tuple[jax.Array, jax.Array]:
    """Resample a periodic signal to `num` samples with the FFT, as `scipy.signal.resample`.

    Args:
        x: The signal, a real or complex array. Differentiable.
        num: The number of samples in the result.
        t: The evenly spaced times of `x`, a 1-D array of which only the first two are used. With
            None, no times are returned.
        axis: The time axis. By default it is the first.
        window: A taper for the spectrum, or None for no taper. It is a window's name, a tuple of a
            name and its parameters, a number for a Kaiser window with that beta, an array with a
            value for each bin of `x` in the order of `fftfreq`, or a function that maps those
            frequencies to such an array. Differentiable.
        domain: What `x` holds: "time" for a signal, or "freq" for its FFT.

    Returns:
        The resampled signal `y`, with `num` samples along `axis` and the precision of `x`. It is
        complex if `x` is, or if `domain` is "freq". If `t` is given, the pair `(y, new_times)`,
        whose times have shape (num,). They are a JAX array, with one exception: if `t` holds NumPy
        doubles or integers, `jax_enable_x64` is off, and float32 would move them by over a quarter
        of their spacing, they are a float64 NumPy array.

    Examples:
        >>> jfft.signal.resample(jnp.array([3.0, 1.0]), 4)
        Array([3., 2., 1., 2.], dtype=float32)
    """
    x, axis = as_signal("x", x), static_int("axis", axis)
    length = length_along("x", x, axis)
    taper: Any = None
    if window is not None:
        taper = window(np.fft.fftfreq(length)) if callable(window) else window
        taper = named_window(taper, length) if is_named(taper) else taper
        taper = as_signal("window", taper)
        if (shape := shape_of(taper)) != (length,):
            raise value_error(f"window has shape {shape}. Pass one of shape ({length},).")
    num = static_length("num", num)
    times, new_times = None, None
    if t is not None:
        times = as_signal("t", t)
        if len(shape := shape_of(times)) != 1 or shape[0] < 2:
            raise value_error(f"t has shape {shape}. Pass at least two times, on one axis.")
        is_exact = times.dtype == np.float64 or times.dtype.kind in "iu"
        if is_exact and isinstance(times, np.ndarray):
            times, new_times = None, _times_on_host(np.asarray(t), length, num)
    is_spectrum = one_of("domain", domain, ("time", "freq")) == "freq"
    options = {"num": num, "axis": axis, "is_spectrum": is_spectrum, "is_centred": is_named(window)}
    result = run(_resample, x, taper, times, **options)
    return result if new_times is None else (result, new_times)


def _times_on_host(t: np.ndarray, length: int, num: int) -> Any:
    """Return the new times as a JAX array if that can hold them, and else as NumPy doubles."""
    # Integers are subtracted before they are rounded, since timestamps may exceed 2^53.
    step = float(t[1].item() - t[0].item()) * (length / num)
    times = float(t[0]) + step * np.arange(num)
    rounded = times.astype(jax.dtypes.canonicalize_dtype(float))
    if abs(rounded - times).max() > _LARGEST_TIME_ERROR * abs(step):
        return times
    return as_constants(rounded)


def _resample(
    signal: jax.Array,
    taper: jax.Array | None,
    t: jax.Array | None,
    *,
    num: int,
    axis: int,
    is_spectrum: bool,
    is_centred: bool,
) -> Any:
    x = signal_last("x", signal, axis)
    n, is_real = x.shape[-1], not (is_spectrum or jnp.iscomplexobj(x))
    spectrum = rfft(x) if is_real else to_complex(x) if is_spectrum else fft(x)
    if taper is not None:
        taper = to_coefficients("window", taper, x)
        taper = jnp.roll(taper, n // 2) if is_centred else taper
        taper = ((taper + jnp.roll(taper[::-1], 1)) / 2)[: n // 2 + 1] if is_real else taper
        spectrum = jnp.multiply(*promote(spectrum, taper))

    # Only the bins that both lengths have are kept. If their count is even, the highest pair is one
    # bin in the shorter signal: downsampling adds the two, and upsampling gives each a half.
    shared = min(n, num)
    top, has_pair = shared // 2, shared % 2 == 0 and n != num
    positive = spectrum[..., : top + 1] * (num / n)
    if is_real:
        pair = positive[..., top:] * (2 if num < n else 0.5) if has_pair else positive[..., top:]
        y = irfft(jnp.concatenate([positive[..., :top], pair], -1), num)
    else:
        negative = spectrum[..., n - (top if has_pair else (shared - 1) // 2) :] * (num / n)
        if has_pair and num > n:
            positive = jnp.concatenate([positive[..., :top], positive[..., top:] / 2], -1)
            negative = jnp.concatenate([negative[..., :1] / 2, negative[..., 1:]], -1)
        y = ifft(
            pad_last(positive, 0, num - top - 1) + pad_last(negative, num - negative.shape[-1], 0)
        )
    y = cast_to_input_dtype(jnp.moveaxis(y, -1, axis), signal)
    if t is None:
        return y
    t = to_real("t", t)
    return y, t[0] + (t[1] - t[0]) * (n / num) * jnp.arange(num, dtype=t.dtype)

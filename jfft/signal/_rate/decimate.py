"""Downsampling by an integer, after a low-pass filter."""

from __future__ import annotations

import jax
import numpy as np
from jax import lax

from jfft._core.arguments import one_of, static_flag, static_int, static_length
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import length_along
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.lowpass import windowed_lowpass
from jfft._ops.polyphase import run_polyphase
from jfft.signal._filter.iir import sosfilt
from jfft.signal._filter.zero_phase import sosfiltfilt


@public
def decimate(
    x: ArrayLike,
    q: int,
    n: int | None = None,
    ftype: str = "iir",
    axis: int = -1,
    zero_phase: bool = True,
) -> jax.Array:
    """Apply a low-pass filter and keep every `q`-th sample, as `scipy.signal.decimate`.

    Args:
        x: The signal, a real or complex array. The zero-phase IIR filter needs more than
            `3 * (n + 1)` samples. Differentiable.
        q: The downsampling factor, a positive integer.
        n: The order of the filter. None means 8 for "iir", and `20 * q` for "fir".
        ftype: The kind of filter: "iir" for Chebyshev type I, or "fir" for a design with a Hamming
            window. SciPy's `dlti` objects are not supported.
        axis: The time axis.
        zero_phase: Whether to cancel the filter's delay. The IIR filter then runs forwards and
            backwards.

    Returns:
        The downsampled signal, with the precision of `x`. It has `ceil(length / q)` samples along
        `axis`, for the `length` of `x` there.

    Examples:
        >>> jfft.signal.decimate(jnp.ones((2, 1001)), 4).shape
        (2, 251)
    """
    x, axis = as_signal("x", x), static_int("axis", axis)
    q = static_length("q", q)
    is_fir = one_of("ftype", ftype, ("iir", "fir")) == "fir"
    n = (20 * q if is_fir else 8) if n is None else static_length("n", n)
    is_centred = static_flag("zero_phase", zero_phase)
    length = length_along("x", x, axis)
    if not is_fir:
        if is_centred and length <= 3 * (n + 1):
            raise value_error(
                f"x has {length} samples, but the padding needs more than {3 * (n + 1)}. "
                f'Pass a longer signal, or ftype="fir".'
            )
        return run(_decimate_iir, x, q=q, order=n, axis=axis, is_centred=is_centred)
    h = np.ones(1) if q == 1 else windowed_lowpass(n + 1, 1 / q, "hamming")
    offset = (len(h) - 1) // 2 if is_centred else 0
    count = -(-length // q)
    return run_polyphase(
        h, x, 0, "constant", axis=axis, up=1, down=q, offset=offset, count=count, gain=1
    )


def _decimate_iir(x: jax.Array, *, q: int, order: int, axis: int, is_centred: bool) -> jax.Array:
    import scipy.signal  # It takes longer to import than all of jfft.

    sos = scipy.signal.cheby1(order, 0.05, 0.8 / q, output="sos")
    y = (sosfiltfilt if is_centred else sosfilt)(sos, x, axis)
    return lax.slice_in_dim(y, 0, None, q, axis)

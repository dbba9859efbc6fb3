"""The analytic signal."""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core.arguments import static_int, static_length
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import length_along
from jfft._core.dtypes import to_precision, to_real
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.signals import signal_last
from jfft._primitives.arrays import pad_last
from jfft._primitives.fourier_filter import FourierFilter


@public
def hilbert(x: ArrayLike, N: int | None = None, axis: int = -1) -> jax.Array:
    """Compute the analytic signal, as `scipy.signal.hilbert`.

    Its real part is `x`, and its imaginary part is the Hilbert transform of `x`.

    Args:
        x: A real array. Differentiable.
        N: The length of the FFT. `x` is cropped or padded with zeros to it. None means the length
            of `x`.
        axis: The time axis.

    Returns:
        A complex array in the precision of `x`, with its shape except for `N` samples along `axis`.

    Examples:
        >>> tone = 3 * jnp.cos(2 * jnp.pi * jnp.arange(4) / 4)
        >>> abs(jfft.signal.hilbert(tone)).round()  # The magnitude is the envelope.
        Array([3., 3., 3., 3.], dtype=float32)
    """
    x, axis = as_signal("x", x), static_int("axis", axis)
    n = length_along("x", x, axis) if N is None else static_length("N", N)
    return run(_analytic, x, n=n, axis=axis)


def _analytic(x: jax.Array, *, n: int, axis: int) -> jax.Array:
    x = signal_last("x", to_real("x", x), axis)
    x = pad_last(x, 0, n - x.shape[-1])
    # Multiplying by -i makes the zero and Nyquist bins imaginary, so the inverse ignores them.
    quadrature = FourierFilter((n,), (n,))(x, to_precision(jnp.asarray(-1j), x))
    return jnp.moveaxis(lax.complex(x, quadrature), -1, axis)

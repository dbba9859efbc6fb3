"""The analytic signal, in one dimension or two."""

from __future__ import annotations

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import Integers, static_int, static_ints, static_length
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.axes import length_along, resolve_axes
from jfft._core.dtypes import to_precision, to_real
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.signals import signal_last, spectra_last
from jfft._primitives.arrays import pad_last, resize
from jfft._primitives.fourier.fourier_filter import FourierFilter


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


@public
def hilbert2(x: ArrayLike, N: Integers | None = None, axes: Integers = (-2, -1)) -> jax.Array:
    """Compute the analytic signal of an image, as `scipy.signal.hilbert2`.

    Along each of two axes in turn, it doubles the positive frequencies, and removes the negative
    ones and the Nyquist frequency. Its real part is therefore not `x` in general.

    Args:
        x: A real array. With fewer than two axes it counts as one row. Differentiable.
        N: The lengths of the FFT, or one length for both axes. `x` is cropped or padded with zeros
            to them. None means the lengths of `x`.
        axes: The two axes of the image.

    Returns:
        A complex array in the precision of `x`, with its shape except for the lengths `N` along
        `axes`.

    Examples:
        >>> wave = jnp.cos(2 * jnp.pi * jnp.arange(4) / 4)
        >>> abs(jfft.signal.hilbert2(3 * jnp.outer(wave, wave)))[0].round()
        Array([3., 3., 3., 3.], dtype=float32)
    """
    x, axes = as_signal("x", x), static_ints("axes", axes)
    if len(axes) != 2:
        raise value_error(f"axes is {axes}. Pass two axes.")
    shape = (1, 1, *shape_of(x))[-max(len(shape_of(x)), 2) :]
    axes = resolve_axes(axes, shape)
    if N is None:
        image = jax.ShapeDtypeStruct(shape, np.float32)
        lengths = tuple(length_along("x", image, axis) for axis in axes)
    else:
        lengths = static_ints("N", N) * (1 if np.ndim(N) else 2)
        if len(lengths) != 2 or min(lengths) < 1:
            raise value_error(f"N is {N}. Pass a length of at least 1, or two.")
    return run(_analytic_image, x, lengths=lengths, axes=axes)


def _analytic(x: jax.Array, *, n: int, axis: int) -> jax.Array:
    x = signal_last("x", to_real("x", x), axis)
    x = pad_last(x, 0, n - x.shape[-1])
    # Multiplying by -i makes the zero and Nyquist bins imaginary, so the inverse ignores them.
    quadrature = FourierFilter((n,), (n,))(x, to_precision(jnp.asarray(-1j), x))
    return jnp.moveaxis(lax.complex(x, quadrature), -1, axis)


def _analytic_image(x: jax.Array, *, lengths: tuple[int, int], axes: tuple[int, int]) -> jax.Array:
    z = spectra_last("x", jnp.atleast_2d(to_real("x", x)), axes)
    z = resize(z, dict(enumerate(lengths, z.ndim - 2)))
    rows, columns = (jnp.where(2 * jnp.arange(n) < n, 2, 0).at[0].set(1) for n in lengths)
    response = jnp.outer(rows, columns).astype(z.real.dtype)
    return jnp.moveaxis(FourierFilter(lengths, lengths)(z, response), (-2, -1), axes)

"""A shift by any fraction of a sample, applied to a spectrum."""

from __future__ import annotations

from fractions import Fraction

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import real_scalar, static_int
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.axes import for_each_axis, resolve_axis
from jfft._core.dtypes import to_complex, to_inexact, to_real
from jfft._core.errors import value_error
from jfft._core.host import concrete_or_none
from jfft._core.public import public
from jfft._core.twofloat import TwoFloat, lost_on_entry
from jfft._dispatch.run import run
from jfft._primitives import phases


@public
def fourier_shift(input: ArrayLike, shift: ArrayLike, n: int = -1, axis: int = -1) -> jax.Array:
    """Multiply a spectrum by the phases that shift its signal, as `scipy.ndimage.fourier_shift`.

    Args:
        input: The FFT of a signal over all its axes. Differentiable.
        shift: How many samples to move the signal towards higher indices: one value, or one for
            each axis. It is circular, and need not be whole. Differentiable.
        n: If `input` comes from a real FFT, the length of the signal along `axis`. A negative value
            means that it comes from a complex FFT.
        axis: The axis of the real FFT.

    Returns:
        A complex array with the shape and precision of `input`.

    Examples:
        >>> spectrum = jfft.ndimage.fourier_shift(jfft.rfft([1, 2, 3, 4]), 1, n=4)
        >>> jfft.irfft(spectrum).round()
        Array([4., 1., 2., 3.], dtype=float32)
    """
    x, n = as_signal("input", input), static_int("n", n)
    if n == 0:
        raise value_error("n is 0. Pass the length of the real signal, or -1 for a complex FFT.")
    shape = shape_of(x)
    axis = resolve_axis(static_int("axis", axis), shape)
    shifts = for_each_axis("shift", shift, len(shape), real_scalar)
    moving = {
        moved: (amount, lost_on_entry(amount))
        for moved, amount in enumerate(shifts)
        if (concrete := concrete_or_none(amount)) is None or concrete != 0
    }
    return run(_shift, x, moving, n=n, real_axis=axis if n > 0 else None)


def _shift(
    x: jax.Array, shifts: dict[int, tuple[jax.Array, jax.Array]], *, n: int, real_axis: int | None
) -> jax.Array:
    y = to_complex(to_inexact("input", x))
    for axis, (shift, lost) in shifts.items():
        if (length := y.shape[axis]) > 1:
            bins = jnp.arange(length, dtype=np.int32)
            if axis != real_axis:
                bins = jnp.where(2 * bins < length, bins, bins - length)
            ramp = _ramp(to_real("shift", shift), lost, bins, n if axis == real_axis else length, y)
            y *= lax.expand_dims(ramp, [other for other in range(y.ndim) if other != axis])
    return y


def _ramp(
    shift: jax.Array, lost: jax.Array, bins: jax.Array, period: int, like: jax.Array
) -> jax.Array:
    """Return exp(-2 pi i shift bins / period), with no digit spent on whole turns."""
    dtype = np.promote_types(shift.dtype, jnp.finfo(like.dtype).dtype)
    shift = shift.astype(dtype)
    fixed = lax.stop_gradient(shift)
    step = TwoFloat(fixed, lost.astype(dtype)).times(phases.constant(Fraction(-1, period), dtype))
    ramp = phases.phasor(phases.multiple(step, bins))
    # This angle is zero, and carries the derivatives.
    angle = (fixed - shift) * (2 * np.pi / period) * bins.astype(dtype)
    return (ramp * lax.complex(jnp.cos(angle), jnp.sin(angle))).astype(like.dtype)

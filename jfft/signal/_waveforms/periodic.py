"""Waves of straight lines, with a period of 2 pi."""

from __future__ import annotations

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arrays import ArrayLike
from jfft._core.public import public
from jfft._ops.double_formulas import real_operand
from jfft.signal._waveforms.times import sample


@public
def sawtooth(t: ArrayLike, width: ArrayLike = 1) -> jax.Array:
    """Sample a sawtooth or triangle wave with a period of 2 pi, as `scipy.signal.sawtooth`.

    It rises from -1 to 1 and falls back, and is not band-limited. The phase is reduced in double
    precision, with x64 off too. The derivatives are those between the jumps, and so do not show
    that a jump moves.

    Args:
        t: The phases to sample at, in radians. Differentiable.
        width: The fraction of each period in which the wave rises: 1 gives a rising ramp, 0 a
            falling one and 0.5 a triangle. Outside [0, 1] the result is NaN. It broadcasts with
            `t`. Differentiable.

    Returns:
        The wave, with the broadcast shape and in the precision of `t`.

    Examples:
        >>> jfft.signal.sawtooth([0, jnp.pi / 2, jnp.pi, 3 * jnp.pi / 2], width=0.5)
        Array([-1.,  0.,  1.,  0.], dtype=float32)
    """
    return sample(_sawtooth, {"t": real_operand("t", t), "width": real_operand("width", width)})[0]


@public
def square(t: ArrayLike, duty: ArrayLike = 0.5) -> jax.Array:
    """Sample a square wave with a period of 2 pi, as `scipy.signal.square`.

    It is 1 and then -1, and is not band-limited. The phase is reduced in double precision, with x64
    off too. Both arguments may be traced, but the wave is flat between its jumps, so its
    derivatives are zero.

    Args:
        t: The phases to sample at, in radians.
        duty: The fraction of each period in which the wave is 1. Outside [0, 1] the result is NaN.
            It broadcasts with `t`, so an array modulates the width of the pulses.

    Returns:
        The wave, with the broadcast shape and in the precision of `t`.

    Examples:
        >>> jfft.signal.square([0, 1, 2, 3, 4, 5, 6, 7], duty=0.25)
        Array([ 1.,  1., -1., -1., -1., -1., -1.,  1.], dtype=float32)
    """
    return sample(_square, {"t": real_operand("t", t), "duty": real_operand("duty", duty)})[0]


def _sawtooth(t: jax.Array, width: jax.Array, *, dtype: np.dtype) -> list[jax.Array]:
    phase, peak = t % (2 * np.pi), 2 * np.pi * width
    is_rising = phase < peak
    # A tiny negative t has a phase of 2 pi, on the falling side even if that has no length.
    length = jnp.where(is_rising, peak, jnp.where(width == 1, 1, peak - 2 * np.pi))
    return _where_defined(1 + 2 * (phase - peak) / length, t, width, dtype)


def _square(t: jax.Array, duty: jax.Array, *, dtype: np.dtype) -> list[jax.Array]:
    return _where_defined(jnp.where(t % (2 * np.pi) < 2 * np.pi * duty, 1.0, -1.0), t, duty, dtype)


def _where_defined(
    wave: jax.Array, t: jax.Array, fraction: jax.Array, dtype: np.dtype
) -> list[jax.Array]:
    is_defined = jnp.isfinite(t) & (fraction >= 0) & (fraction <= 1)
    return [jnp.where(is_defined, wave, np.nan).astype(dtype)]

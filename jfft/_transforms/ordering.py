"""Rearrangements of a spectrum's bins."""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core.arguments import Integers, static_int, static_ints, static_length
from jfft._core.arrays import ArrayLike, as_exact, as_signal
from jfft._core.axes import resolve_axes
from jfft._core.dtypes import to_inexact
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._primitives.fourier.dft import negate_indices
from jfft._sharded.gather import gather_axes, reshard_like


@public
def fftshift(x: ArrayLike, axes: Integers | None = None) -> jax.Array:
    """Move the zero frequency to the centre of a spectrum, as `scipy.fft.fftshift`.

    Args:
        x: An array of any numeric dtype, with the zero frequency first. Differentiable.
        axes: The axes to shift, each named once. None means all, including batch axes.

    Returns:
        An array with the shape and dtype of `x`, rolled forward by `n // 2` on each shifted axis of
        length `n`.

    Examples:
        >>> jfft.fftshift(jnp.array([0, 1, 2, -2, -1]))
        Array([-2, -1,  0,  1,  2], dtype=int32)
    """
    return _shift(x, axes, +1)


@public
def ifftshift(x: ArrayLike, axes: Integers | None = None) -> jax.Array:
    """Move the zero frequency from the centre back to the start, as `scipy.fft.ifftshift`.

    This undoes `jfft.fftshift`, and differs from it only at odd lengths.

    Args:
        x: An array of any numeric dtype, with the zero frequency in the centre. Differentiable.
        axes: The axes to shift, each named once. None means all, including batch axes.

    Returns:
        An array with the shape and dtype of `x`, rolled backward by `n // 2` on each shifted axis
        of length `n`.

    Examples:
        >>> jfft.ifftshift(jnp.array([-2, -1, 0, 1, 2]))
        Array([ 0,  1,  2, -2, -1], dtype=int32)
    """
    return _shift(x, axes, -1)


@public
def full_spectrum(half: ArrayLike, n: int, axes: Integers | None = (-1,)) -> jax.Array:
    """Restore the negative frequencies that `jfft.rfft` or `jfft.rfftn` leaves out.

    Args:
        half: The half spectrum of a real signal, with `n // 2 + 1` bins on the last of `axes`.
            Differentiable.
        n: The length of the signal on the last of `axes`.
        axes: The axes that were transformed. None means all.

    Returns:
        The spectrum that `jfft.fftn` would give, in the shape of `half` with `n` bins on the last
        of `axes`. It has the precision of `half`, and at least single. A real `half`, such as a
        power spectrum, gives a real result.

    Examples:
        >>> jfft.full_spectrum(jnp.array([10, -2 + 2j, -2]), n=4)
        Array([10.+0.j, -2.+2.j, -2.+0.j, -2.-2.j], dtype=complex64)
    """
    half = as_signal("half", half)
    n = static_length("n", n)
    axes = None if axes is None else static_ints("axes", axes)
    return run(_mirror, half, n=n, axes=axes)


def _shift(x: ArrayLike, axes: Integers | None, direction: int) -> jax.Array:
    axes = None if axes is None else static_ints("axes", axes)
    return run(_roll_by_half, as_exact("x", x), axes=axes, direction=direction)


def _roll_by_half(x: jax.Array, *, axes: tuple[int, ...] | None, direction: int) -> jax.Array:
    axes = resolve_axes(range(x.ndim) if axes is None else axes, x.shape)
    if not axes:
        return x
    shifts = [direction * (x.shape[axis] // 2) for axis in axes]
    return reshard_like(jnp.roll(gather_axes(x, axes), shifts, axes), x)


def _mirror(half: jax.Array, *, n: int, axes: tuple[int, ...] | None) -> jax.Array:
    axes = resolve_axes(range(half.ndim) if axes is None else axes, half.shape)
    if not axes:
        raise value_error("axes is empty. Pass the axes that were transformed.")
    *_, bins = (static_int(f"axis {a} of half", half.shape[a]) for a in axes)
    last = axes[-1]
    if bins != n // 2 + 1:
        lengths = " or ".join(f"n={m}" for m in (2 * bins - 2, 2 * bins - 1) if m > 0)
        raise value_error(
            f"half has {bins} bins on axis {last}, but n={n} has {n // 2 + 1}. "
            f"Pass {lengths or 'at least one bin'}."
        )
    half = gather_axes(to_inexact("half", half), axes)
    # A real signal has X[-k] = conj(X[k]).
    interior = lax.slice_in_dim(half, 1, (n + 1) // 2, axis=last)
    mirrored = jnp.conj(negate_indices(jnp.flip(interior, last), axes[:-1]))
    return jnp.concatenate([half, mirrored], axis=last)

"""The frequency responses of digital filters."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arrays import ArrayLike
from jfft._core.dtypes import promote
from jfft._core.public import public
from jfft.signal._design.evaluation import (
    Grid,
    Pair,
    as_ratio,
    check_bank_layout,
    frequencies_of,
    on_unit_circle,
    run_response,
)
from jfft.signal._design.factored_response import as_factors, from_factors
from jfft.signal._filter.coefficients import as_sos


@public
def freqz(
    b: ArrayLike,
    a: ArrayLike = 1,
    worN: ArrayLike | None = 512,
    whole: bool = False,
    plot: Callable[[jax.Array, jax.Array], Any] | None = None,
    fs: ArrayLike = 2 * np.pi,
    include_nyquist: bool = False,
) -> tuple[jax.Array, jax.Array]:
    """Compute the frequency response of the filter `b / a`, as `scipy.signal.freqz`.

    Concrete coefficients are evaluated in double precision, even if `jax_enable_x64` is off.

    Args:
        b: The numerator, in powers of 1/z along the first axis. Any other axes broadcast with the
            frequencies, so shape (taps, filters, 1) gives a row for each filter. Differentiable.
        a: The denominator, in the same layout as `b`. Differentiable.
        worN: The number of evenly spaced frequencies from 0, or an array of frequencies in the unit
            of `fs`. None means 512. An array is differentiable.
        whole: Whether evenly spaced frequencies run up to `fs`, instead of `fs / 2`.
        plot: A function to call as `plot(w, h)` with the result, or None.
        fs: The sampling rate. The default gives frequencies in radians per sample. Differentiable.
        include_nyquist: Whether evenly spaced frequencies include `fs / 2` as their last. It has no
            effect if `whole` is true.

    Returns:
        The frequencies and the complex response `(w, h)`. `w` has shape (worN,), or that of an
        array `worN`, and `h` has that shape broadcast with `b[0]` and `a[0]`. Both have the
        precision of `b`, which is single unless `jax_enable_x64` is set.

    Examples:
        >>> jfft.signal.freqz([1, 1], worN=2, whole=True, fs=2)
        (Array([0., 1.], dtype=float32), Array([2.+0.j, 0.+0.j], dtype=complex64))
    """
    filter_ = as_ratio(b, a)
    grid, operands = Grid.from_arguments("worN", worN, whole, fs, include_nyquist)
    result = run_response(_polynomial_response, filter_, operands, grid=grid)
    if plot is not None:
        plot(*result)
    return result


@public
def freqz_sos(
    sos: ArrayLike, worN: ArrayLike | None = 512, whole: bool = False, fs: ArrayLike = 2 * np.pi
) -> tuple[jax.Array, jax.Array]:
    """Compute the frequency response of second-order sections, as `scipy.signal.freqz_sos`.

    Concrete coefficients are evaluated in double precision, even if `jax_enable_x64` is off.

    Args:
        sos: Rows of `b0, b1, b2, a0, a1, a2`, of shape (..., sections, 6). Leading axes hold
            separate filters. Differentiable.
        worN: The number of evenly spaced frequencies from 0, or an array of frequencies in the unit
            of `fs`. None means 512. An array is differentiable.
        whole: Whether evenly spaced frequencies run up to `fs`, instead of `fs / 2`. That end is
            left out.
        fs: The sampling rate. The default gives frequencies in radians per sample. Differentiable.

    Returns:
        The frequencies and the complex response `(w, h)`. `w` has shape (worN,), or that of an
        array `worN`, and `h` has shape `(..., *w.shape)`, with the leading axes of `sos`. Both have
        the precision of `sos`, which is single unless `jax_enable_x64` is set.

    Examples:
        >>> _, h = jfft.signal.freqz_sos(jfft.signal.butter(6, 0.3, output="sos"), [0.3], fs=2)
        >>> print(f"{abs(h[0]) ** 2:.3f}")
        0.500
    """
    grid, operands = Grid.from_arguments("worN", worN, whole, fs)
    return run_response(_sections_response, [as_sos(sos)], operands, grid=grid)


@public
def sosfreqz(
    sos: ArrayLike, worN: ArrayLike | None = 512, whole: bool = False, fs: ArrayLike = 2 * np.pi
) -> tuple[jax.Array, jax.Array]:
    """Compute the frequency response of second-order sections, as `scipy.signal.sosfreqz`.

    This is the older name of `freqz_sos`. Concrete coefficients are evaluated in double precision,
    even if `jax_enable_x64` is off.

    Args:
        sos: Rows of `b0, b1, b2, a0, a1, a2`, of shape (..., sections, 6). Leading axes hold
            separate filters. Differentiable.
        worN: The number of evenly spaced frequencies from 0, or an array of frequencies in the unit
            of `fs`. None means 512. An array is differentiable.
        whole: Whether evenly spaced frequencies run up to `fs`, instead of `fs / 2`. That end is
            left out.
        fs: The sampling rate. The default gives frequencies in radians per sample. Differentiable.

    Returns:
        The frequencies and the complex response `(w, h)`. `w` has shape (worN,), or that of an
        array `worN`, and `h` has shape `(..., *w.shape)`, with the leading axes of `sos`. Both have
        the precision of `sos`, which is single unless `jax_enable_x64` is set.

    Examples:
        >>> jfft.signal.sosfreqz([[1, 2, 1, 1, 0, 0]], worN=1)
        (Array([0.], dtype=float32), Array([4.+0.j], dtype=complex64))
    """
    grid, operands = Grid.from_arguments("worN", worN, whole, fs)
    return run_response(_sections_response, [as_sos(sos)], operands, grid=grid)


@public
def freqz_zpk(
    z: ArrayLike,
    p: ArrayLike,
    k: ArrayLike,
    worN: ArrayLike | None = 512,
    whole: bool = False,
    fs: ArrayLike = 2 * np.pi,
) -> tuple[jax.Array, jax.Array]:
    """Compute a digital filter's response from its zeros and poles, as `scipy.signal.freqz_zpk`.

    The response is `k * prod(q - z) / prod(q - p)` at `q = exp(2j * pi * w / fs)`. Concrete zeros,
    poles and gains are evaluated in double precision, even if `jax_enable_x64` is off.

    Args:
        z: The zeros, along the last axis. Any leading axes hold separate filters, and broadcast
            with those of `p` and with `k`. Differentiable.
        p: The poles, in the same layout. Differentiable.
        k: The gain of each filter. Differentiable.
        worN: The number of evenly spaced frequencies from 0, or an array of frequencies in the unit
            of `fs`. None means 512. An array is differentiable.
        whole: Whether evenly spaced frequencies run up to `fs`, instead of `fs / 2`. That end is
            left out.
        fs: The sampling rate. The default gives frequencies in radians per sample. Differentiable.

    Returns:
        The frequencies and the complex response `(w, h)`. `w` has shape (worN,), or that of an
        array `worN`, and `h` has shape `(..., *w.shape)`, with the filters' leading axes. Both have
        the precision of `p`, which is single unless `jax_enable_x64` is set.

    Examples:
        >>> _, h = jfft.signal.freqz_zpk(*jfft.signal.butter(6, 0.3, output="zpk"), [0.3], fs=2)
        >>> print(f"{abs(h[0]) ** 2:.3f}")
        0.500
    """
    filter_ = as_factors(z, p, k)
    grid, operands = Grid.from_arguments("worN", worN, whole, fs)
    return run_response(_factored_response, filter_, operands, grid=grid)


def _polynomial_response(
    b: jax.Array, a: jax.Array, fs: jax.Array, given: Any = None, *, grid: Grid | None
) -> Pair:
    b, a = jnp.atleast_1d(b, a)
    frequencies, angles = frequencies_of(grid, b, fs, given)
    check_bank_layout(b, a, "worN", angles)
    return frequencies, jnp.divide(*promote(*(on_unit_circle(c, angles, grid) for c in (b, a))))


def _factored_response(
    p: jax.Array, z: jax.Array, k: jax.Array, fs: jax.Array, given: Any = None, *, grid: Grid | None
) -> Pair:
    frequencies, angles = frequencies_of(grid, p, fs, given)
    # Points and roots are measured from 1, near which a narrow filter's differences would cancel.
    points = lax.complex(-2 * jnp.sin(angles / 2) ** 2, jnp.sin(angles))
    return frequencies, from_factors(z - 1, p - 1, k, points)


def _sections_response(
    sos: jax.Array, fs: jax.Array, given: Any = None, *, grid: Grid | None
) -> Pair:
    frequencies, angles = frequencies_of(grid, sos, fs, given)
    drop, sin = (
        f.ravel().astype(sos.dtype) for f in (2 * jnp.sin(angles / 2) ** 2, jnp.sin(angles))
    )

    def evaluate(c: jax.Array) -> jax.Array:
        """Evaluate z c(z), expanded around z = 1, where the terms of a narrow filter cancel."""
        c0, c1, c2, d, s = promote(c[..., :1], c[..., 1:2], c[..., 2:], drop, sin)
        even, odd = (c0 + c1) + c2 - (c0 + c2) * d, (c0 - c2) * s
        return even + 1j * odd if jnp.iscomplexobj(even) else lax.complex(even, odd)

    first, *others = jnp.unstack(evaluate(sos[..., :3]) / evaluate(sos[..., 3:]), axis=-2)
    for section in others:
        first *= section
    return frequencies, first.reshape(*first.shape[:-1], *angles.shape)

"""The group delay of a digital filter, which is that of its numerator less that of its denominator.

A polynomial C(w) = sum of c[k] exp(-i k w), whose middle is at k = m, delays by m + Re(C' / C)
samples, where C' is the same sum with the coefficients (k - m) c[k]. Near a zero on the unit circle
that quotient is almost imaginary, and rounding would swamp its real part.

So c is split into a part that is even about m and one that is odd, with the sums E and O. Each
part alone delays by exactly m, so its products with itself drop out, and the delay is

    m + Re(E' conj(O) + O' conj(E)) / |C|^2.

That is exact for a linear-phase polynomial, such as the numerator of a Butterworth filter.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core import compat
from jfft._core.arrays import ArrayLike
from jfft._core.dtypes import promote
from jfft._core.errors import value_error, warn
from jfft._core.host import concrete_or_none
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

# A delay gets a warning if rounding may change it by this share of itself, or of one sample.
_TOLERANCE = 0.01
_MOST_LISTED = 6


@public
def group_delay(
    system: Sequence[ArrayLike],
    w: ArrayLike | None = 512,
    whole: bool = False,
    fs: ArrayLike = 2 * np.pi,
) -> tuple[jax.Array, jax.Array]:
    """Compute the group delay of a digital filter in samples, as `scipy.signal.group_delay`.

    That is minus the slope of the phase. It is evaluated in double precision, even for traced
    coefficients and with `jax_enable_x64` off.

    Where the numerator or the denominator is zero, the delay is singular, and it and its gradient
    are set to 0. An eager call warns of those frequencies, and of any where rounding may change the
    delay by over 1%. Under a transformation there is no warning.

    Args:
        system: The pair `(b, a)` of the numerator and the denominator, in powers of 1/z along the
            first axis. Any other axes broadcast with the frequencies, so shape (taps, filters, 1)
            gives a row for each filter. Differentiable.
        w: The number of evenly spaced frequencies from 0, or an array of frequencies in the unit of
            `fs`. None means 512. An array is differentiable.
        whole: Whether evenly spaced frequencies run up to `fs`, instead of `fs / 2`. That end is
            left out.
        fs: The sampling rate. The default gives frequencies in radians per sample. Differentiable.

    Returns:
        The frequencies and the delay `(w, gd)`. The frequencies have shape (w,), or that of an
        array `w`, and `gd` has that shape broadcast with `b[0]` and `a[0]`. Both have the precision
        of `b`, which is single unless `jax_enable_x64` is set.

    Examples:
        >>> jfft.signal.group_delay(([1, 3, 1], 1), w=2, fs=8)
        (Array([0., 2.], dtype=float32), Array([1., 1.], dtype=float32))
    """
    try:
        b, a = system
    except (TypeError, ValueError):
        raise value_error(
            "system is not a pair. Pass (b, a), or add up the delays of second-order sections."
        ) from None
    filter_ = as_ratio(b, a)
    grid, operands = Grid.from_arguments("w", w, whole, fs)
    frequencies, delay, error = run_response(
        _group_delay, filter_, operands, is_always_double=True, grid=grid
    )
    _warn_of_singularities(frequencies, error)
    return frequencies, delay


def _warn_of_singularities(frequencies: jax.Array, error: jax.Array) -> None:
    if compat.is_transforming() or not error.is_fully_addressable:
        return
    errors: Any = concrete_or_none(error)
    if not (errors > _TOLERANCE).any():
        return
    every = np.broadcast_to(np.asarray(concrete_or_none(frequencies)), errors.shape)
    faults = {
        "is singular, and set to 0,": np.isinf(errors),
        "may be over 1% off": np.isfinite(errors) & (errors > _TOLERANCE),
    }
    found = [f"{fault} at {_listed(every[at])}" for fault, at in faults.items() if at.any()]
    warn(
        f"the group delay {', and '.join(found)}. The numerator or the denominator is nearly zero "
        f"there. Leave out those frequencies, or add up the delays of second-order sections."
    )


def _listed(frequencies: np.ndarray) -> str:
    distinct = np.unique(frequencies)
    if len(distinct) > _MOST_LISTED:
        return f"{len(distinct)} frequencies from {distinct[0]:.5g} to {distinct[-1]:.5g}"
    return f"w = [{', '.join(f'{frequency:.5g}' for frequency in distinct)}]"


def _group_delay(
    b: jax.Array, a: jax.Array, fs: jax.Array, given: Any = None, *, grid: Grid | None
) -> tuple[jax.Array, ...]:
    """Return the frequencies, the delay, and its relative error, which is infinite if singular."""
    b, a = jnp.atleast_1d(b, a)
    frequencies, angles = frequencies_of(grid, b, fs, given)
    check_bank_layout(b, a, "w", angles)
    of_b, b_error, of_a, a_error = promote(*_delay(b, angles, grid), *_delay(a, angles, grid))
    delay, error = of_b - of_a, b_error + a_error
    delay = jnp.where(error == np.inf, 0, delay)
    return frequencies, delay, lax.stop_gradient(error / jnp.maximum(abs(delay), 1))


def _delay(c: jax.Array, angles: jax.Array, grid: Grid | None) -> Pair:
    """Return one polynomial's delay and its likely error, which is infinite if it is singular."""
    middle, mirrored = (len(c) - 1) / 2, c[::-1].conj()
    lags = lax.broadcasted_iota(c.dtype, (len(c), *[1] * (c.ndim - 1)), 0) - middle
    parts = (c + mirrored) / 2, (c - mirrored) / 2
    terms = jnp.stack([*parts, *(lags * part for part in parts)])
    sums = jax.vmap(lambda row: on_unit_circle(row, angles, grid))(terms)

    value = sums[0] + sums[1]

    # A part's sum moves with the rounding of its terms, and at its slope with that of the angle.
    magnitudes = abs(value), abs(angles), *abs(terms[:2]).sum(1), *abs(sums[2:])
    size, turn, even_weight, odd_weight, even_slope, odd_slope = promote(
        *lax.stop_gradient(magnitudes)
    )
    even_noise = jnp.finfo(c.dtype).eps * (even_weight + even_slope * turn)
    odd_noise = jnp.finfo(c.dtype).eps * (odd_weight + odd_slope * turn)
    is_lost = size <= 2 * (even_noise + odd_noise)
    is_linear_phase = (even_weight == 0) | (odd_weight == 0)

    even, odd, even_ramp, odd_ramp = sums / jnp.where(is_lost, 1, value)[None]
    excess = jnp.where(is_lost, 0, (even_ramp * odd.conj() + odd_ramp * even.conj()).real)
    error = (
        even_noise * (abs(odd_ramp) + middle * abs(odd) + abs(excess))
        + odd_noise * (abs(even_ramp) + middle * abs(even) + abs(excess))
    ) / size
    is_singular = (size == 0) | (is_lost & ~is_linear_phase)
    return middle + excess, jnp.where(is_singular, np.inf, error)

"""Design of FIR filters by sampling a frequency response."""

from __future__ import annotations

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import positive_scalar, static_flag, static_int, static_length
from jfft._core.arrays import ArrayLike
from jfft._core.axes import broadcast_named
from jfft._core.errors import value_error
from jfft._core.host import as_constants, concrete_or_none
from jfft._core.parameters import all_concrete
from jfft._core.public import public
from jfft._ops.double_formulas import evaluate_in_double, real_operand
from jfft._ops.windows import WindowName, checked_name, named_window, traced_precision
from jfft._transforms.real import irfft

# A point of the grid counts as on a step if it is this close, as a fraction of Nyquist.
_STEP_WIDTH = float(np.finfo(np.float64).eps)


@public
def firwin2(
    numtaps: int,
    freq: ArrayLike,
    gain: ArrayLike,
    *,
    nfreqs: int | None = None,
    window: WindowName | None = "hamming",
    antisymmetric: bool = False,
    fs: ArrayLike | None = None,
) -> jax.Array:
    """Design a linear-phase FIR filter from gains at some frequencies, as `scipy.signal.firwin2`.

    The gains are joined by straight lines, sampled on a grid, transformed to time and windowed.
    Any axes of `freq` and `gain` before the last broadcast to a batch of filters. Traced values are
    not checked.

    Args:
        numtaps: The number of taps. A symmetric filter of even length needs a gain of 0 at the
            Nyquist frequency.
        freq: Frequencies that rise from 0 to the Nyquist frequency. One that is given twice makes a
            step. Differentiable, though the grid hides a small move of a step.
        gain: The gain at each of those frequencies. Differentiable.
        nfreqs: The size of the grid, which is above `numtaps`. None takes the least such size that
            is 1 more than a power of 2.
        window: A name such as "hamming", a tuple of a name and its parameters, a number for a
            Kaiser window with that beta, or None for no window. Its shape parameters are
            differentiable, except for "dpss".
        antisymmetric: Whether the taps are antisymmetric. Then the gain must be 0 at frequency 0,
            and for an odd length at the Nyquist frequency too.
        fs: The sampling rate, in the unit of `freq`. With None, frequencies are fractions of the
            Nyquist frequency. It may be traced.

    Returns:
        The real taps, of shape (..., numtaps). They have JAX's default float dtype, or the
        precision of the traced parameters.

    Examples:
        >>> values = jfft.signal.firwin2(5, [0, 0.5, 1], [1, 1, 0], window=None)
        >>> [round(value, 3) for value in values.tolist()]
        [-0.107, 0.205, 0.75, 0.205, -0.107]
    """
    count = static_length("numtaps", numtaps)
    size = 1 + (1 << (count - 1).bit_length()) if nfreqs is None else static_int("nfreqs", nfreqs)
    if size <= count:
        raise value_error(f"nfreqs is {size}. Pass more than numtaps, {count}, or None.")
    is_antisymmetric = static_flag("antisymmetric", antisymmetric)
    freq, gain = real_operand("freq", freq), real_operand("gain", gain)
    fs = real_operand("fs", 2 if fs is None else positive_scalar("fs", fs))
    _check_shapes(freq.shape, gain.shape)
    _check_frequencies(concrete_or_none(freq), concrete_or_none(fs))
    _check_gains(concrete_or_none(gain), count, is_antisymmetric)
    taper = named_window(checked_name("boxcar" if window is None else window), count, False)

    operands = freq, gain, fs, taper
    if (values := all_concrete(*operands)) is not None:
        return as_constants(_from_scipy(*values, size=size, is_antisymmetric=is_antisymmetric))
    dtype = traced_precision(operands)
    return evaluate_in_double(
        _traced, *operands, size=size, is_antisymmetric=is_antisymmetric, dtype=dtype
    )[0]


def _check_shapes(freq: tuple[int, ...], gain: tuple[int, ...]) -> None:
    if not freq or freq[-1] < 2 or freq[-1:] != gain[-1:]:
        raise value_error(
            f"freq has shape {freq} and gain has shape {gain}. "
            f"Pass at least two frequencies on the last axis, and a gain for each."
        )
    broadcast_named({"freq": freq, "gain": gain})


def _check_frequencies(freq: np.ndarray | None, fs: np.ndarray | None) -> None:
    if freq is None:
        return
    # In single precision, the last frequency can miss a double's half by its rounding.
    rounding = 0 if fs is None else max(_rounding_of(freq), _rounding_of(fs))
    if (freq[..., 0] != 0).any() or (
        fs is not None and not (abs(freq[..., -1].astype(float) - fs / 2) <= rounding * fs).all()
    ):
        nyquist = "" if fs is None else f", {fs / 2}"
        raise value_error(f"freq is {freq}. Start it at 0, and end it at fs / 2{nyquist}.")
    steps = np.diff(freq.astype(float))
    if not (steps >= 0).all():
        raise value_error(f"freq is {freq}. Pass frequencies that do not decrease.")
    if not (steps[..., 1:] + steps[..., :-1]).all() or not steps[..., [0, -1]].all():
        raise value_error(
            f"freq is {freq}. Pass 0 and fs / 2 once, and any other frequency at most twice."
        )


def _rounding_of(values: np.ndarray) -> float:
    return float(jnp.finfo(values.dtype).eps) if jnp.issubdtype(values.dtype, np.floating) else 0


def _check_gains(gain: np.ndarray | None, count: int, is_antisymmetric: bool) -> None:
    """Check the gains at the ends, where the symmetry of the taps can force a zero."""
    zeros = {
        "frequency 0": (0, is_antisymmetric),
        "the Nyquist frequency": (-1, count % 2 == is_antisymmetric),
    }
    for where, (end, is_forced) in zeros.items():
        if gain is not None and is_forced and gain[..., end].any():
            raise value_error(
                f"gain is {gain[..., end]} at {where}, but {count} "
                f"{'antisymmetric' if is_antisymmetric else 'symmetric'} taps have none there. "
                f"Pass 0, or change {'numtaps' if end else 'antisymmetric'}."
            )


def _from_scipy(*values: np.ndarray, size: int, is_antisymmetric: bool) -> np.ndarray:
    import scipy.signal  # It takes longer to import than all of jfft.

    freq, gain, _, taper = values
    freq, gain = np.broadcast_arrays(freq, gain)
    design = functools.partial(
        scipy.signal.firwin2, nfreqs=size, window=None, antisymmetric=is_antisymmetric
    )
    taps = np.empty((*freq.shape[:-1], len(taper)))
    for row in np.ndindex(taps.shape[:-1]):
        try:
            taps[row] = design(len(taper), freq[row], gain[row], fs=2 * freq[row][-1])
        except ValueError as error:
            raise value_error(f"freq is {freq[row]}, which SciPy refuses: {error}") from None
    return taps * taper


def _traced(*operands: jax.Array, size: int, is_antisymmetric: bool, dtype: Any) -> list[jax.Array]:
    freq, gain, fs, taper = operands
    count, grid = len(taper), jnp.arange(size, dtype=freq.dtype) / (size - 1)
    sampled = jnp.vectorize(functools.partial(_interpolate, grid), signature="(n),(n)->(m)")
    response = sampled(freq / (fs / 2), gain)
    # The delay puts the centre of the impulse response in the middle of the first `count` samples.
    angle = np.pi / 2 * (int(is_antisymmetric) - (count - 1) * grid)
    real, imaginary = response * jnp.cos(angle), response * jnp.sin(angle)
    taps = irfft(lax.complex(real.astype(dtype), imaginary.astype(dtype)))[..., :count]
    # The mean with the mirror image has the symmetry to the last bit, and so linear phase.
    taps = (taps - taps[..., ::-1] if is_antisymmetric else taps + taps[..., ::-1]) / 2
    return [taps * taper.astype(dtype)]


def _interpolate(grid: jax.Array, freq: jax.Array, gain: jax.Array) -> jax.Array:
    """Join the gains by straight lines. On a step, take the mean of the lines on its two sides."""
    sides = jnp.stack([grid - _STEP_WIDTH, grid + _STEP_WIDTH])
    left = jnp.clip(jnp.searchsorted(freq, sides) - 1, 0, len(freq) - 2)
    width = freq[left + 1] - freq[left]
    fraction = (grid - freq[left]) / jnp.where(width == 0, 1, width)
    return (gain[left] + fraction * (gain[left + 1] - gain[left])).mean(0)

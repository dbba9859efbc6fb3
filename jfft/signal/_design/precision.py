"""Returns a concrete design in float32 if that holds its response, and otherwise as doubles."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jfft._core.dtypes import has_x64
from jfft._core.errors import warn
from jfft._core.host import as_constants
from jfft._core.parameters import all_concrete
from jfft._ops.doubles import in_single
from jfft._ops.formulas import evaluate
from jfft.signal._filter.coefficients import SECTIONS_ADVICE
from jfft.signal._filter.rounding import GRID_POINTS, TOLERANCE, poles_of, through_single

# A response changes fastest within a few times a pole's distance from the edge of stability.
_OFFSETS = np.array([-2, -1, -0.5, 0, 0.5, 1, 2])

# A pole this close to the edge of stability was meant to be on it.
_ON_EDGE = 1e-12


def evaluate_design(
    formula: Callable[..., Any], output: str, *parameters: Any, **options: Any
) -> Any:
    """Evaluate the formula of a digital filter. A concrete result goes through `as_design`."""
    if (values := all_concrete(*parameters)) is not None:
        return as_design(formula(np, *values, **options), output)
    return evaluate(formula, *parameters, **options)


def as_design(design: Any, output: str, *, is_analog: bool = False) -> Any:
    """Convert a design to JAX arrays. If rounding would spoil it, warn and return it unchanged.

    Args:
        design: The coefficients, as NumPy doubles. Leading axes are a batch of filters, which is
            converted as a whole or not at all.
        output: Their form, which is "ba", "zpk", "sos", "biquads" for separate rows, or "comb" for
            polynomials that have one term after the first.
        is_analog: Whether the filter is a function of s, and not of z.
    """
    return _rounded_if_harmless(design, output, "s" if is_analog else "z")


def as_transfer_function(polynomials: Any, poles: np.ndarray) -> Any:
    """Do what `as_design` does, for a `(b, a)` that may be either analog or digital.

    A filter with a pole in the right half-plane is judged as a function of z. Any other is judged
    as one of s, and of z too if it is stable as that.
    """
    poles = poles[np.isfinite(poles)]
    if not poles.size or (poles.real > _ON_EDGE).any():
        planes = "z"
    else:
        planes = "sz" if (abs(poles) < 1 - _ON_EDGE).all() else "s"
    return _rounded_if_harmless(polynomials, "ba", planes)


def _rounded_if_harmless(design: Any, output: str, planes: str) -> Any:
    if has_x64():
        return as_constants(design)
    rounded = jax.tree.map(through_single, design)
    is_for_lfilter = output == "ba" and "z" in planes
    if is_for_lfilter:
        rounded = _rounded_numerator(design[0]), rounded[1]
    if all(_holds_response(design, rounded, output, plane == "s") for plane in planes):
        return as_constants(rounded)
    is_long = is_for_lfilter and design[1].shape[-1] > 3
    warn(
        "float32 cannot hold this filter's response to 0.1%, so it is returned as float64 NumPy "
        "arrays. jfft's filters apply those whole, eagerly or closed over in jit, but passing "
        "them through jit as arguments rounds them. " + SECTIONS_ADVICE * is_long,
    )
    return design


def _rounded_numerator(b: np.ndarray) -> np.ndarray:
    """Round b so that a filter that blocks an offset still does: its terms have to sum to zero."""
    rounded, peak = through_single(b), abs(b).max(-1, keepdims=True)
    with np.errstate(all="ignore"):
        blocks_offset = abs(b.sum(-1, keepdims=True)) <= 1e-12 * peak
        leaks = blocks_offset & (rounded.sum(-1, keepdims=True) != 0)
        unit = 2 * np.spacing(in_single(peak)).astype(float)
        on_grid = np.round(b / unit) * unit
        is_largest = np.arange(b.shape[-1]) == abs(b).argmax(-1, keepdims=True)
        return np.where(leaks, on_grid - is_largest * on_grid.sum(-1, keepdims=True), rounded)


def _holds_response(design: Any, rounded: Any, output: str, is_analog: bool) -> bool:
    """Return whether rounding changes the response by under 0.1% of its peak, everywhere."""
    with np.errstate(all="ignore"):
        exact, rounded = _factors(design, output), _factors(rounded, output)
        poles = poles_of(exact[1])
        is_biquad = poles.shape[-1] in (1, 2) and exact[0].shape[-1] <= 3
        # A single biquad only needs testing near its poles and at the two ends of the band.
        points = _points_to_compare(poles, 2 if is_biquad else GRID_POINTS, is_analog)
        before, after = (_product(b, points) / _product(a, points) for b, a in (exact, rounded))
        # An integrator has no finite response at zero frequency, and rounding may keep that so.
        counts = np.isfinite(before) | np.isfinite(after)
        peak = np.where(np.isfinite(before), abs(before), 0).max(-1, keepdims=True)
        return bool((abs(after - before) <= TOLERANCE * peak).all(where=counts))


def _factors(design: Any, output: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the factors of the numerator and the denominator, each (..., factors, order + 1)."""
    if output == "biquads":
        return _factors(design[..., None, :], "sos")
    if output == "sos":
        return design[..., :3], design[..., 3:]
    if output == "comb":  # Its response is that of a first-order filter, repeated.
        return _factors([np.stack([c[..., 0], c[..., 1:].sum(-1)], -1) for c in design], "ba")
    if output == "ba":
        b, a = design
        return b[..., None, :], a[..., None, :]
    zeros, poles, gain = design
    of_zeros, of_poles = (np.stack([np.ones_like(roots), -roots], -1) for roots in (zeros, poles))
    of_zeros = np.broadcast_to(of_zeros, (*np.shape(gain), *of_zeros.shape[-2:]))
    of_gain = np.stack([np.zeros_like(gain), gain], -1)[..., None, :]
    return np.concatenate([of_zeros, of_gain], -2), of_poles


def _points_to_compare(poles: np.ndarray, grid_points: int, is_analog: bool) -> np.ndarray:
    """Choose values of s or z around each pole's frequency, and across the whole band."""
    frequencies = poles.imag if is_analog else np.angle(poles)
    widths = abs(poles.real) if is_analog else 1 - abs(poles)
    near = frequencies[..., None] + widths[..., None] * _OFFSETS
    grid = np.linspace(0, 1, grid_points)
    top = 2 * abs(poles).max(-1, keepdims=True) if is_analog else np.pi
    batch = poles.shape[:-1]
    every = [
        near.reshape(*batch, poles.shape[-1] * len(_OFFSETS)),
        np.broadcast_to(top * grid, (*batch, len(grid))),
    ]
    imaginary = 1j * np.concatenate(every, -1)
    return imaginary if is_analog else np.exp(imaginary)


def _product(factors: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Evaluate the product of the polynomials `factors` at each of the points."""
    terms = np.moveaxis(factors, -1, 0)[..., None]
    start = np.zeros_like(points[..., None, :])
    values = functools.reduce(lambda total, c: total * points[..., None, :] + c, terms, start)
    return values.prod(-2)

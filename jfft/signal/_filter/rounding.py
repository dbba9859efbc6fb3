"""Judges, on the host, what rounding to single precision would do to a recursive filter."""

import functools
from typing import Any

import jax
import numpy as np

from jfft._core.errors import warn
from jfft._core.host import as_constants
from jfft._ops.doubles import has_x64, in_single
from jfft._primitives.recurrence.lattice import HIGHEST_ORDER
from jfft.signal._filter.coefficients import SECTIONS_ADVICE

# The relative error above which a result in single precision counts as wrong.
TOLERANCE = 1e-3

# A response changes fastest within a few times a pole's distance from the edge of stability.
_OFFSETS = np.array([-2, -1, -0.5, 0, 0.5, 1, 2])
_GRID_POINTS = 256


def as_design(design: Any, output: str, *, is_analog: bool = False) -> Any:
    """Convert a design to JAX arrays. If rounding would spoil it, warn and return it unchanged.

    Args:
        design: The coefficients, as NumPy doubles.
        output: Their form, which is "ba", "zpk", "sos", or "biquads" for separate rows.
        is_analog: Whether the filter is a function of s, and not of z.
    """
    if has_x64():
        return as_constants(design)
    rounded = jax.tree.map(_rounded, design)
    if output == "ba" and not is_analog:
        rounded = _rounded_numerator(design[0]), rounded[1]
    if _holds_response(design, rounded, output, is_analog):
        return as_constants(rounded)
    is_long = output == "ba" and len(design[1]) > 3 and not is_analog
    warn(
        "float32 cannot hold this filter's response to 0.1%, so it is returned as float64 NumPy "
        "arrays. jfft's filters apply those whole, eagerly or closed over in jit, but passing "
        "them through jit as arguments rounds them. " + SECTIONS_ADVICE * is_long,
    )
    return design


def _rounded_numerator(b: np.ndarray) -> np.ndarray:
    """Round b so that a filter that blocks an offset still does: its terms have to sum to zero."""
    if not _rounded(b).sum() or abs(b.sum()) > 1e-12 * abs(b).max():
        return _rounded(b)
    unit = 2.0 * np.spacing(np.float32(abs(b).max())).item()
    b = np.round(b / unit) * unit
    b[abs(b).argmax()] -= b.sum()
    return b


def _holds_response(design: Any, rounded: Any, output: str, is_analog: bool) -> bool:
    """Return whether rounding changes the response by under 0.1% of its peak, everywhere."""
    with np.errstate(all="ignore"):
        exact, rounded = _factors(design, output), _factors(rounded, output)
        points = _points_to_compare(_poles(exact[1]), is_analog)
        before, after = (_product(b, points) / _product(a, points) for b, a in (exact, rounded))
        return bool((abs(after - before).max(-1) <= TOLERANCE * abs(before).max(-1)).all())


def holds_state(sections: np.ndarray) -> bool:
    """Return whether rounding the state once changes the output that follows by under 0.1%.

    `sections` has shape (..., sections, 2, order + 1). In a batch, only the sharpest filter is
    tested.
    """
    # Longer denominators are delay lines, whose roots would take seconds to find.
    is_design = sections[..., 1, 1:].any() and sections.shape[-1] <= HIGHEST_ORDER + 1
    if not is_design or not np.isfinite(sections).all():
        return True
    filters = sections.reshape(-1, *sections.shape[-3:])
    if len(filters) > 1:
        a = filters[:, :, 1]
        least = abs(np.fft.fft(a / a[..., :1], max(_GRID_POINTS, a.shape[-1]))).min((1, 2))
        filters = filters[least.argmin(), None]
    return _holds_state(filters[0].astype(complex).tobytes(), filters.shape[1:])


def _rounded(values: Any) -> np.ndarray:
    return in_single(values) + np.float64(0)


def _factors(design: Any, output: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the factors of the numerator and the denominator, each (..., factors, order + 1)."""
    if output == "biquads":
        return _factors(design[..., None, :], "sos")
    if output == "sos":
        return design[..., :3], design[..., 3:]
    if output == "ba":
        b, a = design
        return b[None], a[None]
    zeros, poles, gain = design
    of_zeros, of_poles = (np.stack([np.ones_like(roots), -roots], -1) for roots in (zeros, poles))
    return np.concatenate([of_zeros, [[0, gain]]]), of_poles


def _poles(a: np.ndarray) -> np.ndarray:
    """Return all roots of the factors `a` along the last axis."""
    if a.shape[-1] != 3 or not a[..., 0].all():
        return np.concatenate([np.roots(factor) for factor in a])
    a0, a1, a2 = np.moveaxis(a, -1, 0)
    root = np.sqrt(a1**2 - 4 * a0 * a2 + 0j)
    return np.concatenate([(root - a1) / (2 * a0), (-root - a1) / (2 * a0)], -1)


def _points_to_compare(poles: np.ndarray, is_analog: bool) -> np.ndarray:
    """Choose values of s or z around each pole's frequency, and across the whole band."""
    frequencies = abs(poles.imag if is_analog else np.angle(poles))
    widths = abs(poles.real) if is_analog else 1 - abs(poles)
    near = frequencies[..., None] + widths[..., None] * _OFFSETS
    # A single biquad only needs testing near its poles and at the two ends of the band.
    grid = np.linspace(0, 1, _GRID_POINTS if poles.shape[-1] > 2 else 2)
    top = 2 * abs(poles).max() if is_analog else np.pi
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
    return functools.reduce(lambda total, c: total * points[..., None, :] + c, terms).prod(-2)


@functools.lru_cache(maxsize=64)
def _holds_state(data: bytes, shape: tuple[int, ...]) -> bool:
    """Filter noise on an offset until the filter settles, and follow the rounding of its state."""
    import scipy.signal  # It takes longer to import than all of jfft.

    sections = np.frombuffer(data, complex).reshape(shape)
    sections = sections if sections.imag.any() else sections.real
    with np.errstate(all="ignore"):
        decay = 1 - abs(_poles(sections[:, 1])).max(initial=0)
        length = int(np.clip(4 / abs(decay), 256, 2**15))
        y = np.random.default_rng(0).standard_normal((4, length)) + 1
        error = np.zeros_like(y)
        for b, a in sections:
            y, state = scipy.signal.lfilter(b, a, y, zi=np.zeros((len(y), len(a) - 1)))
            # Rounding is done at a size of 1, since the size of the user's signal is not known.
            size = abs(state).max() or 1
            lost = _rounded(state / size * np.pi) * size / np.pi - state
            error, _ = scipy.signal.lfilter(b, a, error, zi=lost)
        return not abs(error).max() > TOLERANCE * y.std()

"""Judges, on the host, whether a recursive filter's state survives rounding to single precision."""

import functools
from typing import Any

import numpy as np

from jfft._ops.doubles import in_single
from jfft._primitives.recurrence.lattice import HIGHEST_ORDER

# The relative error above which a result in single precision counts as wrong.
TOLERANCE = 1e-3

# A response is sampled at this many evenly spaced frequencies.
GRID_POINTS = 256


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
        least = abs(np.fft.fft(a / a[..., :1], max(GRID_POINTS, a.shape[-1]))).min((1, 2))
        filters = filters[least.argmin(), None]
    return _holds_state(filters[0].astype(complex).tobytes(), filters.shape[1:])


def through_single(values: Any) -> np.ndarray:
    """Round to single precision, and return the result as doubles."""
    return in_single(values) + np.float64(0)


@np.errstate(all="ignore")
def poles_of(a: np.ndarray) -> np.ndarray:
    """Return the roots of denominators of shape (..., factors, order + 1), along one last axis.

    A factor with leading zeros has fewer roots than its order, and zeros take their places. So they
    do for a factor that is not finite.
    """
    *batch, factors, size = a.shape
    if size == 2 and a[..., 0].all():
        return -a[..., 1] / a[..., 0]
    if size == 3 and a[..., 0].all():
        a0, a1, a2 = np.moveaxis(a, -1, 0)
        root = np.sqrt(a1**2 - 4 * a0 * a2 + 0j)
        return np.concatenate([(root - a1) / (2 * a0), (-root - a1) / (2 * a0)], -1)
    poles = np.zeros((*batch, factors, size - 1), complex)
    for index in map(tuple, np.argwhere(np.isfinite(a).all(-1))):
        roots = np.roots(a[index])
        poles[index][: len(roots)] = roots
    return poles.reshape(*batch, factors * (size - 1))


@functools.lru_cache(maxsize=64)
def _holds_state(data: bytes, shape: tuple[int, ...]) -> bool:
    """Filter noise on an offset until the filter settles, and follow the rounding of its state."""
    import scipy.signal  # It takes longer to import than all of jfft.

    sections = np.frombuffer(data, complex).reshape(shape)
    sections = sections if sections.imag.any() else sections.real
    with np.errstate(all="ignore"):
        decay = 1 - abs(poles_of(sections[:, 1])).max(initial=0)
        length = int(np.clip(4 / abs(decay), 256, 2**15))
        y = np.random.default_rng(0).standard_normal((4, length)) + 1
        error = np.zeros_like(y)
        for b, a in sections:
            y, state = scipy.signal.lfilter(b, a, y, zi=np.zeros((len(y), len(a) - 1)))
            # Rounding is done at a size of 1, since the size of the user's signal is not known.
            size = abs(state).max() or 1
            lost = through_single(state / size * np.pi) * size / np.pi - state
            error, _ = scipy.signal.lfilter(b, a, error, zi=lost)
        return not abs(error).max() > TOLERANCE * y.std()

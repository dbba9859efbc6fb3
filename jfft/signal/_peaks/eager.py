"""Pads the arrays of an eager call to a few shapes, and trims its results on the host.

These programs take seconds to compile, and a script meets a new count of peaks in every signal.
"""

from typing import Any

import jax
import numpy as np

from jfft._core import compat
from jfft._core.errors import warn
from jfft._core.host import concrete_or_none

_SHORTEST = 1024
_SAMPLES_FOR_EACH_PEAK = 32  # The room that is tried first is for peaks at least this far apart.


def padded(values: np.ndarray, length: int, fill: float) -> np.ndarray:
    return np.concatenate([values, np.full(length - len(values), fill, values.dtype)])


def padded_to_shared_length(values: Any) -> Any:
    """Pad a NumPy vector of floats to one of four lengths in each octave, and leave all else.

    The padding is NaN, which ends every search just as the end of the signal does.
    """
    if not isinstance(values, np.ndarray) or not values.ndim:
        return values
    step = max(_SHORTEST, 1 << len(values).bit_length() >> 3)
    return padded(values, max(-(-len(values) // step), 1) * step, np.nan)


def room_for(count: int, length: int) -> int:
    """Round a count up, to one of two sizes for all the counts of peaks that a signal can have."""
    most = max(length // 2, 1)
    usual = min(max(_SHORTEST, length // _SAMPLES_FOR_EACH_PEAK), most)
    return usual if count <= usual else most << ((count - 1) // most).bit_length()


def on_host(array: Any) -> np.ndarray:
    copy = concrete_or_none(array)
    assert copy is not None
    return copy


def to_device_of(signal: Any, results: Any) -> Any:
    """Send a pytree of NumPy arrays to the signal's device, which compiles nothing."""
    is_placed = compat.is_concrete(signal) and signal.committed and len(signal.devices()) == 1
    with jax.transfer_guard_host_to_device("allow"):
        return jax.device_put(results, signal.sharding if is_placed else None)


def warn_of_zeros(measure: str, values: np.ndarray) -> None:
    if not values.all():
        others = ", that rel_height is above 0," if measure == "width" else ""
        warn(
            f"some peaks have a {measure} of 0. Check that each is a local maximum{others} and "
            f"that wlen reaches beyond its plateau."
        )

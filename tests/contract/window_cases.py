"""The rows for windows, FIR designs and waveforms."""

import numpy as np
import scipy.signal
from scipy.interpolate import make_interp_spline

import jfft
from tests.contract.case import Argument, Case, near, unbatched
from tests.contract.design_cases import design

# Each window that takes a traced parameter, with its arguments. A row costs the same whatever its
# size, so these share one, whose result is a list of all the windows.
SHAPED_WINDOWS = {
    "chebwin": (8, near(60, within=5)),
    "exponential": (7, near(2.5, within=0.3), near(3, within=1), False),
    "gaussian": (7, near(2, within=1)),
    "general_cosine": (7, near(0.5, 0.4, 0.1, within=0.05)),
    "general_gaussian": (7, near(1.5, within=0.4), near(2, within=0.5)),
    "general_hamming": (7, near(0.6, within=0.1)),
    "kaiser": (7, near(4, within=1)),
    "kaiser_bessel_derived": (8, near(4, within=1)),
    "taylor": (7, 3, near(30, within=5)),
    "tukey": (7, near(0.5, within=0.1)),
}

# These have no argument that may be traced. tests/signal/test_windows.py compares them with SciPy.
CONSTANT_WINDOWS = {
    *("barthann", "bartlett", "blackman", "blackmanharris", "bohman", "boxcar", "cosine", "dpss"),
    *("flattop", "hamming", "hann", "lanczos", "nuttall", "parzen", "triang"),
}


def every_window_of(module):
    return lambda calls: [getattr(module, name)(*args) for name, args in calls.items()]


def from_zero_to_one(noise):
    return np.float32([0, 0.3, 0.7, 1]) + np.float32([0, 0.03, 0.03, 0]) * np.tanh(noise)


def sampled_design(numtaps, freq, gain):
    """Sample the lines first, since SciPy refuses a `freq` whose ends finite differences moved."""
    grid = np.linspace(0, 1, 9)
    return scipy.signal.firwin2(numtaps, grid, make_interp_spline(freq, gain, k=1)(grid))


def impulse(shape, idx):
    return scipy.signal.unit_impulse(shape, int(idx))


TIMES = Argument((9,))

COMPOSED = [
    design(
        "signal.windows.kaiser",
        SHAPED_WINDOWS,
        label="and every other shape",
        call=every_window_of(jfft.signal.windows),
        reference=every_window_of(scipy.signal.windows),
    ),
    design(
        "signal.firwin2",
        *(7, unbatched(4, into_domain=from_zero_to_one), near(1, 0.8, 0.3, 0.1, within=0.1)),
        reference=sampled_design,
    ),
    design(
        "signal.firls",
        *(5, near(0.1, 0.3, 0.5, 0.9, within=0.05), near(1, 0.8, 0.3, 0.2, within=0.1)),
        weight=near(1, 2, within=0.5),
        tolerance_factor_in_double=30,  # The ridge and the rounding grow by the condition number.
    ),
    Case(
        "signal.chirp",
        *(TIMES, near(0.1, within=0.02), near(2, within=0.5), near(0.3, within=0.05), "log"),
        phi=near(30, within=5),
    ),
    Case("signal.gausspulse", TIMES, near(0.3, within=0.1), near(0.5, within=0.1), retquad=True),
    Case("signal.sawtooth", TIMES, near(0.4, within=0.2)),
    # Integer times leave out its gradient, a constant zero that a mesh has no reason to shard.
    design("signal.square", Argument((9,), kind=int, into_domain=lambda x: 10 * x), 0.4),
    design("signal.unit_impulse", 7, Argument((), kind=int, has_batch=False), reference=impulse),
]

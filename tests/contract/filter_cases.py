"""The rows for filtering, convolution, resampling and streams."""

import numpy as np
import scipy.signal

from tests import references
from tests.contract.case import Argument, Case


def stable(noise):
    """Sections with an a0 of 1, and with their poles well inside the unit circle."""
    return np.tanh(noise) * np.float32([1, 1, 1, 0, 0.5, 0.3]) + np.float32([0, 0, 0, 1, 0, 0])


def denominator(noise):
    return np.tanh(noise) / 4 + np.float32([2, 0, 0, 0])


SIGNAL = Argument((40,))
TAPS = Argument((5,), has_batch=False)
SOS = Argument((2, 6), has_batch=False, shaped=stable)
A = Argument((4,), has_batch=False, shaped=denominator)
MATRICES = Argument((6, 5), has_batch=False), Argument((2, 3), has_batch=False)


def with_unit_a0(function):
    """SciPy refuses any other, and finite differences move it."""
    return lambda sos, *args, **options: function(sos / sos[..., 3:4], *args, **options)


def case(name, arguments, reference=None, *, is_linear=False, is_sibling=False, **options):
    reference = reference or getattr(scipy.signal, name)
    has_axes = name.startswith("freqz")
    return Case(
        f"signal.{name}", reference, arguments, options, is_linear, 3, has_axes, None, is_sibling
    )


def by_rows(name):
    def reference(x, h, axes, **options):
        pairs = zip(x, np.broadcast_to(h, (len(x), h.shape[-1])), strict=True)
        return np.stack([getattr(scipy.signal, name)(*pair, **options) for pair in pairs])

    return reference


CASES = [
    case("sosfilt", (SOS, SIGNAL), with_unit_a0(scipy.signal.sosfilt)),
    case("lfilter", (TAPS, A, SIGNAL, Argument((4,), keyword="zi"))),
    case("sosfiltfilt", (SOS, SIGNAL), with_unit_a0(scipy.signal.sosfiltfilt), is_sibling=True),
    case("filtfilt", (TAPS, A, SIGNAL), is_sibling=True),
    case("lfilter_zi", (TAPS, A), is_sibling=True),
    case("sosfilt_zi", (SOS,), with_unit_a0(scipy.signal.sosfilt_zi), is_sibling=True),
    case(
        "allpole", (Argument((40, 2), shaped=lambda x: np.tanh(x) / 3), SIGNAL), references.allpole
    ),
    case(
        "sosfilt_varying",
        (Argument((40, 2, 6), shaped=stable), SIGNAL),
        references.sosfilt_varying,
        is_sibling=True,
    ),
    case("freqz", (TAPS, A), worN=6, is_sibling=True),
    case("freqz_sos", (SOS,), with_unit_a0(scipy.signal.freqz_sos), worN=6, is_sibling=True),
    case("convolve", (SIGNAL, TAPS), by_rows("convolve"), axes=-1, method="direct"),
    case(
        "correlate", (SIGNAL, Argument((7,), True)), by_rows("correlate"), axes=-1, is_sibling=True
    ),
    case("fftconvolve", (SIGNAL, Argument((7,))), axes=-1, mode="same", is_sibling=True),
    case("oaconvolve", (Argument((2100,)), TAPS), by_rows("oaconvolve"), axes=-1, is_sibling=True),
    case("convolve2d", MATRICES, mode="same", boundary="symm", is_sibling=True),
    case("correlate2d", MATRICES, mode="same", is_sibling=True),
    case("upfirdn", (TAPS, SIGNAL), up=3, down=2),
    case("resample_poly", (SIGNAL,), up=2, down=3, axis=1, is_linear=True, is_sibling=True),
    case("decimate", (SIGNAL,), q=2, n=2, is_linear=True, is_sibling=True),
    case("resample", (SIGNAL,), num=26, axis=1, is_linear=True, is_sibling=True),
    case("hilbert", (SIGNAL,), is_linear=True, is_sibling=True),
]

"""The rows for responses, as functions of their filters and frequencies."""

import numpy as np
import scipy.signal

from tests.contract.case import Argument, chained, near, unbatched
from tests.contract.filter_cases import DENOMINATOR, SOS, TAPS, sections_case

FREQUENCIES = near(0.5, 2, within=0.25)  # One lies on each side of 1, where `freqs` changes form.
ZEROS, GAIN = unbatched(2), near(2, within=1)
POLES = Argument((3,), kind=complex, into_domain=lambda x: x / (8 + 4 * np.abs(x)) - 0.5)


def factored_case(name):
    """SciPy takes one filter at a time."""
    one = getattr(scipy.signal, name)
    reference = np.vectorize(one, signature="(z),(p),(),(w)->(w),(w)")
    args = ZEROS, POLES, GAIN, FREQUENCIES
    return chained(f"signal.{name}", *args, reference=reference, returns_axes=True)


COMPOSED = [
    chained("signal.freqs", TAPS, near(1, 2, 1, within=0.25), FREQUENCIES, returns_axes=True),
    factored_case("freqs_zpk"),
    factored_case("freqz_zpk"),
    sections_case("sosfreqz", SOS, worN=3, returns_axes=True),
    chained("signal.group_delay", (near(3, 1, within=0.5), DENOMINATOR), w=3, returns_axes=True),
]

"""The rows for filters, windows and other constants, as functions of their parameters."""

import functools

import numpy as np
import scipy.signal

from jfft import signal
from tests.contract.case import Argument, chained, imported, near
from tests.contract.transformations import looped

EDGE, BAND = near(0.3, within=0.1), near(0.2, 0.6, within=0.1)
QUALITY, GAIN = near(4, within=1), near(2, within=1)

design = functools.partial(chained, returns_default_float=True)


def peaking_biquad(kind, frequency, q, gain_db, fs):
    """Transform the analogue prototype, with the frequency axis warped to keep its centre."""
    assert kind == "peaking"
    gain = 10 ** (gain_db / 40)
    b, a = [1, gain / q, 1], [1, 1 / (gain * q), 1]
    rates = 0.5 / np.tan(np.pi * frequency / fs)
    return np.array([np.concatenate(scipy.signal.bilinear(b, a, rate)) for rate in rates])


def with_float_rate(function):
    """SciPy takes no array for `fs`, which is the last argument."""
    return lambda *args: function(*args[:-1], float(args[-1]))


def filter_bank(order, edges, **options):
    return looped(lambda edge: scipy.signal.iirfilter(order, edge, **options))(edges)


COMPOSED = [
    design("signal.butter", 3, EDGE, "high"),
    design("signal.cheby1", 2, near(1, within=0.5), BAND, "band", output="sos"),
    design("signal.cheby2", 3, near(30, within=5), EDGE),
    design("signal.ellip", 2, near(1, within=0.5), near(30, within=5), EDGE),
    design("signal.bessel", 2, EDGE, norm="mag"),
    design(
        "signal.iirfilter",
        *(2, near(0.2, 0.4, 0.6, within=0.1)),
        btype="high",
        reference=filter_bank,
    ),
    design("signal.iircomb", 0.5, QUALITY),
    design("signal.zpk2tf", near(-1, 2, within=0.5), near(-0.5, 0.3, within=0.1), GAIN),
    design("signal.sos2tf", Argument((2, 6)), reference=looped(scipy.signal.sos2tf)),
    design(
        "signal.bilinear",
        *(near(1, 2, within=0.5), near(1, 2, 3, within=0.5), near(2, within=1)),
        reference=with_float_rate(scipy.signal.bilinear),
    ),
    design(
        "signal.bilinear_zpk",
        *(near(-1, -3, within=0.5), near(-1, -2, -3, within=0.5)),
        *(GAIN, near(4, within=1)),
        reference=with_float_rate(scipy.signal.bilinear_zpk),
        # Its results have two shapes, so an eager call compiles two copies from the host.
        call=functools.partial(signal.bilinear_zpk),
    ),
    design("signal.iirnotch", EDGE, QUALITY),
    design("signal.iirpeak", EDGE, QUALITY),
    design(
        "signal.biquad",
        *("peaking", Argument((), into_domain=lambda x: 2 + np.tanh(x))),
        *(QUALITY, near(5, within=1)),
        fs=10,
        reference=peaking_biquad,
    ),
    design("signal.firwin", 9, BAND, window=("kaiser", near(3, within=1))),
    design("signal.get_window", ("gaussian", near(3, within=1)), 9),
    design(
        "audio.mel_filters",
        sr=4000,
        n_fft=16,
        n_mels=3,
        fmin=near(100, within=50),
        fmax=near(1800, within=100),
        dtype=float,
        reference=imported("librosa:filters.mel"),
    ),
    design("fhtoffset", near(0.5, within=0.1), near(2, within=0.2)),
]

"""The rows for filtering, convolution and resampling."""

import dataclasses
import functools

import numpy as np
import scipy.signal

from tests import references
from tests.contract.case import Argument, chained, near, unbatched


def stable(noise):
    """Make sections with an a0 of 1, and with their poles well inside the unit circle."""
    return np.tanh(noise) * np.float32([1, 1, 1, 0, 0.5, 0.3]) + np.float32([0, 0, 0, 1, 0, 0])


SIGNAL, LONG_SIGNAL = Argument((40,)), Argument((2100,))
TAPS = unbatched(5)
# Their norm is 1. The loss is the sine of each output, and would magnify a large one's rounding.
LONG_TAPS = unbatched(2000, into_domain=lambda x: x / 2000**0.5)
SOS = unbatched(2, 6, into_domain=stable)
DENOMINATOR = near(2, 0, 0, 0, within=0.25)
DENOMINATORS = Argument((4,), into_domain=DENOMINATOR.into_domain)  # One for each example.
MATRICES = unbatched(6, 5), unbatched(2, 3)
INTEGERS = Argument((600,), kind=int, into_domain=lambda x: 500 * x)
DESIGN = scipy.signal.butter(2, 0.3, output="sos")

linear = functools.partial(chained, is_linear=True)


def sections_case(name, *args, **options):
    """SciPy refuses an a0 other than 1, and finite differences move it, so it is divided out."""

    def reference(sos, *args, **options):
        return getattr(scipy.signal, name)(sos / sos[..., 3:4], *args, **options)

    return chained(f"signal.{name}", *args, reference=reference, **options)


def rowwise_case(name, *args, **options):
    """SciPy's convolution has no `axes`, or does not broadcast, so it gets one row at a time."""

    def reference(x, h, axes, method=None):
        pairs = zip(x, np.broadcast_to(h, (len(x), h.shape[-1])), strict=True)
        direct = getattr(scipy.signal, name.removeprefix("oa"))
        return np.stack([direct(*pair, method="direct") for pair in pairs])

    return chained(f"signal.{name}", *args, axes=-1, reference=reference, **options)


# SciPy's functions take one filter at a time.
lfilter_zi = np.vectorize(scipy.signal.lfilter_zi, signature="(m),(n)->(k)")
lfiltic = np.vectorize(scipy.signal.lfiltic, signature="(m),(n),(i),(j)->(k)")
deconvolve = np.vectorize(scipy.signal.deconvolve, signature="(n),(m)->(k),(n)")


def audio_resample(y, orig_sr, target_sr):
    """A Kaiser low-pass filter that falls by 106 dB over the last tenth of the band."""
    taps, beta = scipy.signal.kaiserord(106, 0.1 / orig_sr)
    h = scipy.signal.firwin(taps | 1, 0.95 / orig_sr, window=("kaiser", beta))
    return scipy.signal.resample_poly(y, target_sr, orig_sr, -1, h)


PRIMITIVE = [
    sections_case("sosfilt", SOS, SIGNAL),
    chained("signal.lfilter", TAPS, DENOMINATOR, SIGNAL, zi=Argument((4,))),
    sections_case("sosfiltfilt", dataclasses.replace(SOS, shape=(1, 6)), SIGNAL),
    # With x64 off, a constant filter runs in double precision, or from tables made on the host.
    linear("signal.sosfilt", DESIGN, SIGNAL, label="concrete_doubles"),
    linear("signal.sosfilt", np.float32(DESIGN), SIGNAL, label="concrete_singles"),
    chained(
        "signal.allpole",
        *(Argument((40, 2), into_domain=lambda x: np.tanh(x) / 3), SIGNAL),
        reference=references.allpole,
    ),
    chained(
        "signal.sosfilt_varying",
        *(Argument((40, 2, 6), into_domain=stable), SIGNAL),
        reference=references.sosfilt_varying,
    ),
    chained("signal.upfirdn", TAPS, SIGNAL, up=3, down=2),
    rowwise_case("oaconvolve", LONG_SIGNAL, TAPS),
    # Long operands go by FFTs: guarded against NaNs, or cut into limbs if they are integers.
    rowwise_case("convolve", Argument((4000,)), LONG_TAPS, label="long"),
    rowwise_case("convolve", INTEGERS, INTEGERS, method="fft", label="integers"),
]

COMPOSED = [
    chained("signal.filtfilt", TAPS, DENOMINATOR, SIGNAL),
    chained("signal.lfilter_zi", TAPS, DENOMINATORS, reference=lfilter_zi),
    chained("signal.lfiltic", TAPS, DENOMINATOR, *[Argument((3,))] * 2, reference=lfiltic),
    chained("signal.deconvolve", Argument((7,)), near(2, 0, within=0.5), reference=deconvolve),
    sections_case("sosfilt_zi", SOS),
    chained("signal.freqz", TAPS, DENOMINATOR, worN=6, returns_axes=True),
    sections_case("freqz_sos", SOS, worN=6, returns_axes=True),
    rowwise_case("convolve", SIGNAL, TAPS, method="direct"),
    rowwise_case("correlate", SIGNAL, Argument((7,), kind=complex)),
    chained("signal.fftconvolve", SIGNAL, Argument((7,)), axes=-1, mode="same"),
    chained("signal.convolve2d", *MATRICES, mode="same", boundary="symm"),
    chained("signal.correlate2d", *MATRICES, mode="same"),
    linear("signal.resample_poly", SIGNAL, up=2, down=3, axis=1),
    linear("signal.decimate", SIGNAL, q=2, n=2),
    linear("signal.resample", SIGNAL, num=26, axis=1),
    linear("signal.hilbert", SIGNAL),
    linear("audio.resample", SIGNAL, orig_sr=3, target_sr=2, reference=audio_resample),
]

"""The rows for `jfft.wavelets`."""

from jfft import wavelets
from jfft._core.arrays import as_signal
from tests import references
from tests.contract.case import Argument, Case, chained, imported, near, unbatched
from tests.helpers import noise

SIGNAL, BAND, IMAGE, PLANE = Argument((8,)), Argument((5,)), Argument((4, 6)), Argument((2, 4))
FILTERS, SCALES = unbatched(4, 4), near(1.1, 2.3, 4.6, within=0.01)

# These are arrays, since `make gpu` may lack PyWavelets. Any filters will do.
SHORT, LONG = (noise((4, taps)) / taps**0.5 for taps in (2, 4))


def filters_case(name, data, *args, filters=FILTERS, **options):
    """PyWavelets takes four filters only inside an object."""

    def reference(data, *args, wavelet, **options):
        wavelet = imported("pywt:Wavelet")(filter_bank=wavelet)
        return imported(f"pywt:{name}")(data, *args, wavelet=wavelet, **options)

    return chained(f"wavelets.{name}", data, *args, wavelet=filters, reference=reference, **options)


def linear(name, data, filters, **options):
    return filters_case(name, data, filters=filters, is_linear=True, **options)


def batch_first(transform):
    """The contract looks for the batch on the first axis, where the scales are."""
    return lambda *args: transform(*args).swapaxes(0, 1)


PRIMITIVE = [
    filters_case("dwt", SIGNAL, mode="antireflect"),
    filters_case("idwt", BAND, BAND),
    chained(
        "wavelets.cwt",
        *(Argument((40,)), SCALES, "cmor1.5-0.5"),
        call=batch_first(lambda *args: wavelets.cwt(*args)[0]),
        reference=batch_first(references.cwt),
    ),
]

COMPOSED = [
    linear("dwt2", IMAGE, SHORT),
    linear("idwt2", (PLANE, (PLANE, None, None)), SHORT),
    linear("dwtn", Argument((6, 2), kind=complex), LONG, axes=[1]),
    linear("idwtn", {"ad": PLANE}, LONG, mode="periodization", axes=(1, 2)),
    linear("wavedec", Argument((13,)), LONG, mode="smooth"),
    linear("waverec", [Argument((3,)), Argument((3,)), BAND], SHORT),
    linear("wavedec2", IMAGE, SHORT, level=1),
    linear("waverec2", [PLANE, (None, PLANE, None)], SHORT),
    linear("wavedecn", Argument((5, 2)), SHORT, mode="reflect", axes=[1]),
    linear("waverecn", [PLANE, {"d": PLANE}], LONG, axes=[1]),
    linear("swt", SIGNAL, LONG, level=2, trim_approx=True),
    linear("iswt", [SIGNAL, SIGNAL, SIGNAL], LONG),
    linear("swt2", PLANE, SHORT, level=1),
    linear("iswt2", [(PLANE, (PLANE, PLANE, PLANE))], SHORT),
    Case("wavelets.threshold", Argument((8,), kind=complex), near(0.8, within=0.1), "garrote"),
    chained(
        "wavelets.icwt",
        *(Argument((3, 12)), SCALES, "mexh"),
        call=lambda y, *args: wavelets.icwt(
            as_signal("y", y)[...].swapaxes(0, 1), *args, iterations=1
        ),
        reference=lambda y, *args: references.icwt(y.swapaxes(0, 1), *args, iterations=1),
        tolerance_factor=10,
    ),
]

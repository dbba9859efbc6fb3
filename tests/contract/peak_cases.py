"""The rows for peak finding. Their references are SciPy's results, padded to a fixed size."""

import functools

import numpy as np
import scipy.signal

from tests.contract.case import Case, near, unbatched

PEAKS = np.array([2, 5, 9])
NOISE = unbatched(12)
PEAKED = unbatched(12, into_domain=lambda x: np.tanh(x) + 3 * np.isin(np.arange(12), PEAKS))

search = functools.partial(Case, loops_until_done=True)


def padded(values, size, fill):
    return np.pad(values[:size], (0, max(size - len(values), 0)), constant_values=fill)


def padded_peaks(x, *, size, height, **conditions):
    height = height if isinstance(height, tuple) else float(height)  # SciPy takes no 0-D array.
    peaks, properties = scipy.signal.find_peaks(x, height, **conditions)
    columns = {
        name: padded(values, size, -1 if name.endswith(("bases", "edges")) else 0)
        for name, values in properties.items()
    }
    return padded(peaks, size, -1), columns | {"count": np.array(len(peaks))}


def extrema(name, *args, **keywords):
    def reference(*args, size, **keywords):
        indices = getattr(scipy.signal, name)(*args, **keywords)
        return tuple(padded(each, size, -1) for each in indices)

    return Case(f"signal.{name}", *args, reference=reference, **keywords)


COMPOSED = [
    search(
        "signal.find_peaks",
        NOISE,
        height=near(-1, within=0.1),
        distance=3,
        width=1,
        size=4,
        reference=padded_peaks,
    ),
    search("signal.peak_prominences", PEAKED, PEAKS, 7),
    search("signal.peak_widths", PEAKED, PEAKS, near(0.5, within=0.2)),
    extrema("argrelextrema", NOISE, np.greater_equal, mode="wrap", size=6),
    extrema("argrelmax", unbatched(3, 8), axis=1, order=2, size=6),
    extrema("argrelmin", NOISE, size=3),
]

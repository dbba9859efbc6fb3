"""Filters as people design them, on float32 data with x64 off, against SciPy in float64."""

import warnings

import numpy as np
import pytest
import scipy.signal

from jfft import signal
from tests import references
from tests.helpers import noise, relative_error

pytestmark = [pytest.mark.optimised, pytest.mark.usefixtures("path")]

RIPPLES = {"butter": [], "cheby1": [1], "cheby2": [60], "ellip": [1, 60], "bessel": []}
BANDS = ("lowpass", "highpass", "bandpass", "bandstop")
FILTERS = {"sos": ("sosfilt", "sosfiltfilt"), "ba": ("lfilter", "filtfilt")}

# SciPy counts as accurate where its error against long double is below this.
ACCURATE = 1e-4


def edges_of(band, rng):
    """Draw edges from 1e-4 of Nyquist to within 1e-5 of it. Half the bands are narrow."""

    def edge():
        low, high = 10 ** rng.uniform(-4, -0.3), 1 - 10 ** rng.uniform(-5, -0.3)
        return rng.choice([low, low, high, rng.uniform(0.01, 0.99)])

    if "band" not in band:
        return edge()
    top = edge()
    return sorted([top, edge() if rng.random() < 0.5 else top * (1 - 10 ** rng.uniform(-3, -0.5))])


def recordings():
    """White noise, a drifting signal on a large offset as an electrode gives, and microvolts."""
    white = noise((3, 12_000), float)
    rows = white[0], 2000 + white[1] + np.cumsum(white[1]), 1e-6 * white[2]
    return np.stack(rows).astype(np.float32)


def expected_of(form, design, x):
    """Yield each filter's name, with SciPy's result and SciPy's own error."""
    one_way, zero_phase = (getattr(scipy.signal, name) for name in FILTERS[form])
    exact = one_way(*(c.astype(np.longdouble) for c in design), x.astype(np.longdouble))
    result = one_way(*design, x.astype(float))
    if not (error := worst_error(result, exact)) < ACCURATE or abs(result).max() > 1e6:
        return
    yield FILTERS[form][0], result, error

    sections = design[0].reshape(-1, 2, 3) if form == "sos" else np.array([design])
    taps = len(sections) * (sections.shape[-1] - 1) + 1 - (sections[..., -1] == 0).sum(0).min()
    result = zero_phase(*design, x.astype(float))
    error = worst_error(result, references.zero_phase(sections, x, 3 * taps))
    # The result of a filter that is far longer than the recording may not fit in float32.
    if error < ACCURATE and result.std(-1).min() > 1e-32:
        yield FILTERS[form][1], result, error


def worst_error(actual, expected):
    return np.max(list(map(relative_error, np.asarray(actual), expected)))


@pytest.mark.slow
@pytest.mark.parametrize(
    "order", [4, *(pytest.param(order, marks=pytest.mark.slow) for order in (1, 2, 3, 5, 6, 7, 8))]
)
@pytest.mark.parametrize("form", FILTERS)
def test_any_design_gives_scipys_result(form, order):
    rng, x, checked = np.random.default_rng([order, len(form)]), recordings(), 0
    for family, ripples in RIPPLES.items():
        for band in BANDS * 2:
            arguments = order, *ripples, edges_of(band, rng), band

            def design_with(module, family=family, arguments=arguments):
                with warnings.catch_warnings(action="ignore"):
                    design = getattr(module, family)(*arguments, output=form)
                return [design] if form == "sos" else design

            with np.errstate(all="ignore"):
                cases = list(expected_of(form, design_with(scipy.signal), x))
            for passes, (name, expected, scipys_error) in enumerate(cases, 1):
                result = getattr(signal, name)(*design_with(scipy.signal), x)
                assert result.dtype == np.float32
                bar = max(1e-5, 4 * scipys_error)
                assert worst_error(result, expected) <= bar, (name, family, arguments)
                checked += 1
                if hasattr(signal, family):
                    # A design is within 0.1% of its peak gain, so 0.14% at an edge, in each pass.
                    own = getattr(signal, name)(*design_with(signal), x)
                    assert relative_error(own[0], expected[0]) <= passes * 1.5e-3, (name, arguments)
    assert checked >= (70 if form == "sos" else 10)


@pytest.mark.parametrize("name", ["freqz", "freqs"])
def test_a_response_says_how_to_pass_a_batch_of_designs(name):
    b, a = signal.butter(2, [0.1, 0.2], "low")
    with pytest.raises(ValueError, match=r"b\.T\[\.\.\., None\]"):
        getattr(signal, name)(b, a, np.arange(4.0))


def test_a_column_of_taps_warns_that_it_is_a_bank():
    with pytest.warns(UserWarning, match="one-tap filters"):
        signal.lfilter(np.ones((5, 1)), 1, np.ones(8))

"""The rows for the non-uniform FFT, and the chirp-z and Hankel transforms."""

import functools

import jax
import numpy as np
import scipy.fft
import scipy.signal

import jfft
from tests import references
from tests.contract.case import Argument, Case

SIGNAL = Argument((12,))
POINTS = Argument((7,), has_batch=False, shaped=lambda x: 3 * x)
BAND = Argument((2,), has_batch=False, shaped=lambda x: np.float32([0.2, 0.7]) + np.tanh(x) / 8)
NEAR_ONE = Argument((), True, False, shaped=lambda z: 1 + z / 256)


def to_its_precision(function):
    """With the least eps that the precision of the data allows."""

    def call(data, *points, **options):
        is_double = jax.config.jax_enable_x64 and data.dtype == complex
        return function(data, *points, eps=1e-13 if is_double else 1e-6, **options)

    return call


def nufft_case(name, arguments, *modes, **options):
    ours, theirs = (functools.partial(getattr(m, name), *modes) for m in (jfft, references))
    return Case(
        name, theirs, arguments, options, False, 2, call=to_its_precision(ours), steps_in_double=50
    )


CASES = [
    nufft_case("nufft1", (Argument((7,), True), POINTS, POINTS), (4, 5)),
    nufft_case("nufft2", (Argument((6,), True), POINTS), modeord=1),
    Case("signal.zoom_fft", scipy.signal.zoom_fft, (SIGNAL, BAND), {"m": 5}, False, 3),
    Case(
        "signal.czt",
        scipy.signal.czt,
        (SIGNAL, NEAR_ONE._replace(keyword="w"), NEAR_ONE._replace(keyword="a")),
        {"m": 5},
        False,
        3,
        is_sibling=True,
    ),
    Case("fht", scipy.fft.fht, (SIGNAL,), {"dln": 0.5, "mu": 1, "bias": 0.1}, steps=5),
    Case("ifht", scipy.fft.ifht, (SIGNAL,), {"dln": 0.5, "mu": -2.5}, steps=5, is_sibling=True),
]

"""One row for each public function of arrays. A row gets every test in test_contract.py."""

import functools

import numpy as np
import scipy.fft

import jfft
from tests.contract import filter_cases, further_cases, spectral_cases
from tests.contract.case import Argument, Case
from tests.helpers import FAMILIES, gives_real, takes_real

FOURIER_OPTIONS = {
    "": {"n": 6, "axis": 1},
    "2": {"norm": "ortho"},
    "n": {"s": (6, 5), "axes": (2, 1), "norm": "forward"},
}


def fourier_case(name, options):
    arguments = (Argument((5, 4), is_complex=not takes_real(name)),)
    is_sibling = name not in ("fft", "ifft2", "rfftn", "irfft", "hfft2", "ihfft")
    return Case(name, getattr(scipy.fft, name), arguments, options, is_sibling=is_sibling)


def planar_case(name, options):
    def reference(x, imag=None, **options):
        y = getattr(scipy.fft, name)(x if imag is None else x + 1j * imag, **options)
        return y if gives_real(name) else (y.real, y.imag)

    arguments = (Argument((5, 4)),) * (1 if takes_real(name) else 2)
    is_sibling = name not in ("fft2", "rfft", "irfftn")
    return Case(f"planar.{name}", reference, arguments, options, is_sibling=is_sibling)


def distributed_case(name):
    """On one device. tests/sharded has the transforms of arrays that are split."""
    return fourier_case(name, FOURIER_OPTIONS["n"])._replace(
        name=f"distributed.{name}", is_sibling=True
    )


def frequency_case(name):
    ours, reference = (functools.partial(getattr(module, name), 7) for module in (jfft, scipy.fft))
    return Case(name, reference, (Argument((), has_batch=False),), {}, is_linear=False, call=ours)


def cosine_case(name, type):
    options = {"axes": (2, 1), "norm": "ortho"} if name.endswith("n") else {"n": 6, "axis": 1}
    arguments, is_sibling = (Argument((5, 4)),), name not in ("dct", "idst", "dctn")
    return Case(
        name, getattr(scipy.fft, name), arguments, {"type": type, **options}, is_sibling=is_sibling
    )


def full_spectrum_by_index(half, n, axes):
    assert axes == (1, 2)
    rows = -np.arange(half.shape[1])
    tail = [half[:, rows, n - k].conj() for k in range(half.shape[2], n)]
    return np.dstack([half, *tail])


def assignment(*index):
    def reference(base, src, **options):
        result = base.copy()
        result[:, *index] = src
        return result

    return reference


def flat_places(shape, strides, offset=0):
    return offset + np.tensordot(strides, np.indices(shape), 1)


def flat_assignment(base, src, **view):
    result = base.copy()
    result.flat[flat_places(**view)] = src
    return result


def alone(*shape):
    return Argument(shape, has_batch=False)


BASE = Argument((5, 4))
WINDOWS = {"shape": (4, 3), "strides": (2, 1), "offset": 5}
SPECTRUM = Argument((5, 4), is_complex=True)

CASES = [
    *(
        fourier_case(f + rank, options)
        for f in FAMILIES
        for rank, options in FOURIER_OPTIONS.items()
    ),
    *(
        planar_case(f + rank, options)
        for f in ("fft", "ifft", "rfft", "irfft")
        for rank, options in FOURIER_OPTIONS.items()
    ),
    *(
        cosine_case(name, i % 4 + 1)
        for i, name in enumerate(["dct", "idct", "dst", "idst", "idstn", "dctn", "idctn", "dstn"])
    ),
    *(distributed_case(name) for name in ("fftn", "ifftn", "rfftn", "irfftn")),
    frequency_case("fftfreq"),
    frequency_case("rfftfreq"),
    Case("fftshift", scipy.fft.fftshift, (SPECTRUM,), {"axes": (1, 2)}),
    Case("ifftshift", scipy.fft.ifftshift, (SPECTRUM,), {"axes": 1}),
    Case("full_spectrum", full_spectrum_by_index, (SPECTRUM,), {"n": 7, "axes": (1, 2)}),
    Case("phase", np.angle, (SPECTRUM,), {}, is_linear=False),
    *(
        Case(
            "magnitude", lambda z, exponent: abs(z) ** exponent, (SPECTRUM,), {"exponent": e}, False
        )
        for e in (1, 2)
    ),
    Case("magnitude", lambda z, e: abs(z) ** e, (SPECTRUM, Argument((1, 4))), {}, is_linear=False),
    Case("add", np.add, (BASE, Argument((1, 4))), {}),
    Case("subtract", np.subtract, (SPECTRUM, SPECTRUM), {}),
    Case("multiply", np.multiply, (SPECTRUM, SPECTRUM), {}, is_linear=False),
    Case("divide", np.divide, (SPECTRUM, SPECTRUM), {}, is_linear=False),
    Case(
        "slice_scatter",
        assignment(slice(1, None, 2)),
        (BASE, Argument((2, 4))),
        {"axis": 1, "start": 1, "step": 2},
    ),
    Case("select_scatter", assignment(3), (BASE, Argument((4,))), {"axis": 1, "index": -2}),
    Case(
        "diagonal_scatter",
        assignment([0, 1, 2], [1, 2, 3]),
        (BASE, Argument((3,))),
        {"offset": 1, "axis1": 1, "axis2": 2},
    ),
    Case("as_strided", lambda x, **view: x.flat[flat_places(**view)], (alone(5, 4),), WINDOWS),
    Case("as_strided_scatter", flat_assignment, (alone(5, 4), alone(4, 3)), WINDOWS),
    *further_cases.CASES,
    *spectral_cases.CASES,
    *filter_cases.CASES,
]

# Public names that take no signal, or have no reference to compare with and are tested apart.
NOT_ARRAY_FUNCTIONS = {
    *("next_fast_len", "prev_fast_len", "fhtoffset", "show_config"),
    *("signal.get_window", "audio.mel_filters"),
    *(f"signal.{name}" for name in ("butter", "cheby1", "cheby2", "iirnotch", "iirpeak", "biquad")),
    *(f"signal.{name}" for name in ("firwin", "choose_conv_method", "correlation_lags")),
    *(f"stream.{name}" for name in jfft.stream.__all__),
    *("audio.resample", "distributed.frequencies"),
    *("into", "plan", "Plan", "saved_for_backward"),
    *("plan_cache.clear", "plan_cache.info", "plan_cache.resize"),
}

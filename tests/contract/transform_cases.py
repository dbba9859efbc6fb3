"""The rows for the transforms, the views and the arithmetic."""

import functools

import jax
import numpy as np
import scipy.fft
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

import jfft
from tests import references
from tests.contract.case import Argument, Case, chained, near, unbatched
from tests.helpers import FAMILIES, cpu_mesh, gives_real, takes_real

REAL, COMPLEX = Argument((5, 4)), Argument((5, 4), kind=complex)
SIGNAL = Argument((12,))
POINTS = unbatched(7, into_domain=lambda x: 3 * x)
NEAR_ONE = unbatched(kind=complex, into_domain=lambda z: 1 + z / 256)
WINDOWS = {"shape": (4, 3), "strides": (2, 1), "offset": 5}

# For each suffix of an FFT's name.
FOURIER_OPTIONS = {
    "": {"n": 6, "axis": 1},
    "2": {"norm": "ortho"},
    "n": {"s": (6, 5), "axes": (2, 1), "norm": "forward"},
}
FOURIER_PRIMITIVES = [("fft", ""), ("rfft", "n"), ("irfft", "")]

linear = functools.partial(Case, is_linear=True)


def fourier_case(family, suffix, module=""):
    x = REAL if takes_real(family) else COMPLEX
    return linear(module + family + suffix, x, **FOURIER_OPTIONS[suffix])


def planar_case(family, suffix):
    def reference(x, imag=None, **options):
        y = getattr(scipy.fft, family + suffix)(x if imag is None else x + 1j * imag, **options)
        return y if gives_real(family) else (y.real, y.imag)

    parts = [REAL] if takes_real(family) else [REAL, REAL]
    options = FOURIER_OPTIONS[suffix]
    return linear(f"planar.{family}{suffix}", *parts, reference=reference, **options)


NUFFT_ERRORS = {"tolerance_factor": 2, "tolerance_factor_in_double": 50}


def least_eps(data):
    return 1e-13 if jax.config.jax_enable_x64 and data.dtype == complex else 1e-6


def nufft_case(name, *args, **options):
    """A NUFFT with the least eps that the precision of its data allows."""

    def call(*args, **options):
        return getattr(jfft, name)(*args, eps=least_eps(args[name == "nufft1"]), **options)

    reference = getattr(references, name)
    return Case(name, *args, call=call, reference=reference, **NUFFT_ERRORS, **options)


def forward(f, x):
    return jfft.Nufft(6, x, eps=least_eps(f), toeplitz=False).forward(f)


def normal(f, x, y, weights):
    return jfft.Nufft((4, 3), x, y, eps=least_eps(f), weights=weights).normal(f)


def normal_by_sums(f, x, y, weights):
    return references.nufft1((4, 3), weights * references.nufft2(f, x, y), x, y)


def full_spectrum_by_index(half, n, axes):
    assert axes == (1, 2)
    rows = -np.arange(half.shape[1])
    tail = [half[:, rows, n - k].conj() for k in range(half.shape[2], n)]
    return np.dstack([half, *tail])


def assignment(*index):
    def reference(base, src, *args, **options):
        result = base.copy()
        result[:, *index] = src
        return result

    return reference


def flat_places(shape, strides, offset=0):
    return offset + np.tensordot(strides, np.indices(shape), 1)


def flat_read(x, **view):
    return x.flat[flat_places(**view)]


def flat_assignment(base, src, **view):
    result = base.copy()
    result.flat[flat_places(**view)] = src
    return result


def scatter_into_ones(src, **view):
    """The base sets the precision of the result, so it gets that of `src`."""
    is_double = jax.config.jax_enable_x64 and src.dtype == np.float64
    return jfft.as_strided_scatter(np.ones(20, float if is_double else np.float32), src, **view)


def power_of_abs(z, exponent):
    return abs(z) ** exponent


PRIMITIVE = [
    *(fourier_case(family, suffix) for family, suffix in FOURIER_PRIMITIVES),
    linear(
        "distributed.fftn",
        Argument((8, 4), kind=complex),
        axes=(1, 2),
        sharding=NamedSharding(cpu_mesh(AxisType.Auto, signal=4), P(None, "signal")),
        label="split",
        reference=lambda x, axes, sharding: scipy.fft.fftn(x, axes=axes),
    ),
    chained(
        "rfft_filter",
        *(Argument((10,)), Argument((7,), kind=complex)),
        s=12,
        reference=references.rfft_filter,
    ),
    linear("dct", REAL, type=2, n=6, axis=1),
    Case("magnitude", COMPLEX, exponent=1, reference=power_of_abs),
    linear("as_strided", unbatched(5, 4), **WINDOWS, reference=flat_read),
    linear(
        "slice_scatter",
        *(REAL, Argument((2, 4))),
        axis=1,
        start=1,
        step=2,
        reference=assignment(slice(1, None, 2)),
    ),
    # The tangent of a constant base is made of zeros, which `jfft_tie` keeps out of the residuals.
    Case(
        "as_strided_scatter",
        unbatched(4, 3),
        **WINDOWS,
        label="constant_base",
        call=scatter_into_ones,
        reference=functools.partial(flat_assignment, np.ones(20)),
    ),
    nufft_case("nufft1", (4, 5), Argument((7,), kind=complex), POINTS, POINTS),
    Case(
        "Nufft",
        Argument((6,), kind=complex),
        POINTS,
        call=forward,
        reference=references.nufft2,
        **NUFFT_ERRORS,
    ),
    chained("signal.zoom_fft", SIGNAL, near(0.2, 0.7, within=1 / 8), m=5),
]

COMPOSED = [
    nufft_case("nufft2", Argument((6,), kind=complex), POINTS, modeord=1),
    nufft_case(
        "nufft3", Argument((7,), kind=complex), (POINTS,), (POINTS,), bounds=((-20, 20), (-20, 20))
    ),
    Case(
        "Nufft",
        *(Argument((4, 3), kind=complex), POINTS, POINTS, unbatched(7, into_domain=np.exp)),
        label="normal",
        call=normal,
        reference=normal_by_sums,
        **NUFFT_ERRORS,
    ),
    *(
        fourier_case(family, suffix)
        for family in FAMILIES
        for suffix in FOURIER_OPTIONS
        if (family, suffix) not in FOURIER_PRIMITIVES
    ),
    *(planar_case(family, suffix) for family in FAMILIES[:4] for suffix in FOURIER_OPTIONS),
    *(fourier_case(family, "n", module="distributed.") for family in FAMILIES[:4]),
    chained("fft_filter", COMPLEX, unbatched(6, 1), s=6, axes=1, reference=references.fft_filter),
    linear("idct", REAL, type=1, n=6, axis=1),
    linear("dst", REAL, type=3, n=6, axis=1),
    linear("idst", REAL, type=4, n=6, axis=1),
    linear("idstn", REAL, type=1, axes=(2, 1), norm="ortho"),
    linear("dctn", REAL, type=2, axes=(2, 1), norm="ortho"),
    linear("idctn", REAL, type=3, axes=(2, 1), norm="ortho"),
    linear("dstn", REAL, type=4, axes=(2, 1), norm="ortho"),
    linear("fht", SIGNAL, dln=0.5, mu=1, bias=0.1, tolerance_factor=5),
    linear("ifht", SIGNAL, dln=0.5, mu=-2.5, tolerance_factor=5),
    chained("signal.czt", SIGNAL, m=5, w=NEAR_ONE, a=NEAR_ONE),
    Case("fftfreq", 7, unbatched(), returns_default_float=True),
    Case("rfftfreq", 7, unbatched(), returns_default_float=True),
    linear("fftshift", COMPLEX, axes=(1, 2)),
    linear("ifftshift", COMPLEX, axes=1),
    linear("full_spectrum", COMPLEX, n=7, axes=(1, 2), reference=full_spectrum_by_index),
    Case("phase", COMPLEX, reference=np.angle),
    Case("magnitude", COMPLEX, exponent=2, label="squared", reference=power_of_abs),
    Case("magnitude", COMPLEX, Argument((1, 4)), label="any_power", reference=power_of_abs),
    linear("add", REAL, Argument((1, 4)), reference=np.add),
    linear("subtract", COMPLEX, COMPLEX, reference=np.subtract),
    Case("multiply", COMPLEX, COMPLEX, reference=np.multiply),
    Case("divide", COMPLEX, COMPLEX, reference=np.divide),
    linear("select_scatter", REAL, Argument((4,)), axis=1, index=-2, reference=assignment(3)),
    linear(
        "diagonal_scatter",
        *(REAL, Argument((3,))),
        offset=1,
        axis1=1,
        axis2=2,
        reference=assignment([0, 1, 2], [1, 2, 3]),
    ),
    linear(
        "as_strided_scatter", unbatched(5, 4), unbatched(4, 3), **WINDOWS, reference=flat_assignment
    ),
]

"""One row for each public function of arrays. A row gets every test in test_contract.py."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
import scipy.fft

import jfft
from tests.helpers import FAMILIES, gives_real, noise, takes_real

BATCH = 4


class Argument(NamedTuple):
    shape: tuple[int, ...]
    is_complex: bool = False
    has_batch: bool = True  # If so, an axis of independent examples goes before `shape`.


class Case(NamedTuple):
    name: str  # The path from `jfft`.
    reference: Callable  # Takes the same arguments, as NumPy arrays.
    arguments: tuple[Argument, ...]
    options: dict
    is_linear: bool = True

    @property
    def public(self):
        return functools.reduce(getattr, self.name.split("."), jfft)

    @property
    def function(self):
        return functools.partial(self.public, **self.options)

    def expected(self, *arrays):
        wide = (np.asarray(x, np.promote_types(x.dtype, np.float64)) for x in arrays)
        return self.reference(*wide, **self.options)

    def inputs(self, precision=np.float32, *, batch=BATCH, leading=(), seed=0):
        return tuple(
            jnp.asarray(
                noise(
                    (*leading, *(batch,) * argument.has_batch, *argument.shape),
                    np.promote_types(precision, np.complex64) if argument.is_complex else precision,
                    (seed, position),
                )
            )
            for position, argument in enumerate(self.arguments)
        )


FOURIER_OPTIONS = {
    "": {"n": 6, "axis": 1},
    "2": {"norm": "ortho"},
    "n": {"s": (6, 5), "axes": (2, 1), "norm": "forward"},
}


def fourier_case(name, options):
    arguments = (Argument((5, 4), is_complex=not takes_real(name)),)
    return Case(name, getattr(scipy.fft, name), arguments, options)


def planar_case(name, options):
    def reference(x, imag=None, **options):
        y = getattr(scipy.fft, name)(x if imag is None else x + 1j * imag, **options)
        return y if gives_real(name) else (y.real, y.imag)

    arguments = (Argument((5, 4)),) * (1 if takes_real(name) else 2)
    return Case(f"planar.{name}", reference, arguments, options)


def frequency_case(name):
    class WithLength(Case):
        function = property(lambda self: functools.partial(getattr(jfft, name), 7))

    reference = functools.partial(getattr(scipy.fft, name), 7)
    return WithLength(name, reference, (Argument((), has_batch=False),), {}, is_linear=False)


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
]

# Public names that do not compute on arrays.
NOT_ARRAY_FUNCTIONS = {
    *("next_fast_len", "prev_fast_len", "show_config"),
    *("into", "plan", "Plan", "saved_for_backward"),
    *("plan_cache.clear", "plan_cache.info", "plan_cache.resize"),
}

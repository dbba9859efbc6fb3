"""How a public function is described to the contract test."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

import jfft
from tests.helpers import FFT_ERROR, assert_close, noise

BATCH = 4


class Argument(NamedTuple):
    shape: tuple[int, ...]
    is_complex: bool = False
    has_batch: bool = True  # If so, an axis of independent examples goes before `shape`.
    keyword: str | None = None  # It is passed by that name, after the positional ones.
    shaped: Callable = lambda noise: noise  # Brings it into the function's domain.


class Case(NamedTuple):
    name: str  # The path from `jfft`.
    reference: Callable  # Takes the same arguments, as NumPy arrays.
    arguments: tuple[Argument, ...]
    options: dict
    is_linear: bool = True
    steps: int = 1  # How many times the error of one FFT it may have.
    has_axes: bool = False  # Whether its result comes last, after frequencies or times.
    call: Callable | None = None  # Stands in for a function whose arrays go elsewhere.
    is_sibling: bool = False  # Another row runs much the same code, so `make test` skips this one.
    steps_in_double: int | None = None  # For a function that promises less there.

    @property
    def public(self):
        return functools.reduce(getattr, self.name.split("."), jfft)

    @property
    def function(self):
        return functools.partial(self._apply, self.call or self.public)

    def expected(self, *arrays):
        wide = (np.asarray(x, np.promote_types(x.dtype, np.float64)) for x in arrays)
        return self._apply(self.reference, *wide)

    def _apply(self, function, *arrays, **keywords):
        pairs = list(zip(self.arguments, arrays, strict=True))
        keywords |= {argument.keyword: x for argument, x in pairs if argument.keyword}
        positional = [x for argument, x in pairs if not argument.keyword]
        result = function(*positional, **keywords, **self.options)
        return result[-1] if self.has_axes else result

    def assert_close(self, actual, expected):
        for a, b in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
            precision = np.finfo(a.dtype).dtype
            steps = (precision == np.float64 and self.steps_in_double) or self.steps
            assert_close(a, b, steps * FFT_ERROR[precision])

    def inputs(self, precision=np.float32, *, batch=BATCH, leading=(), seed=0):
        return tuple(
            jnp.asarray(
                argument.shaped(
                    noise(
                        (*leading, *(batch,) * argument.has_batch, *argument.shape),
                        np.promote_types(precision, np.complex64)
                        if argument.is_complex
                        else precision,
                        (seed, position),
                    )
                )
            )
            for position, argument in enumerate(self.arguments)
        )

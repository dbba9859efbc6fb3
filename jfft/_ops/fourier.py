"""SciPy's arguments for an FFT, turned into padding, cropping and one DFT."""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp

from jfft._core.arguments import Integers
from jfft._core.arrays import ArrayLike, Out, as_signal
from jfft._core.axes import resolve_axes
from jfft._core.dtypes import to_complex, to_inexact
from jfft._core.errors import type_error, value_error, warn
from jfft._dispatch.run import run
from jfft._dispatch.visibility import visible_sharding
from jfft._dispatch.writer import OutShapeError
from jfft._ops.fft_options import FftOptions, Norm
from jfft._primitives.fourier.dft import Kind
from jfft._sharded.gather import gather_axes
from jfft._sharded.layout import count_parts, layout_of
from jfft._sharded.primitive import apply_route
from jfft._sharded.route import Problem, Route
from jfft._sharded.search import CannotSplit, find_route


class Family(NamedTuple):
    """One of SciPy's six Fourier transforms, over any number of axes."""

    kind: Kind
    sign: int  # Of the exponent.

    def along(self, n: int | None, axis: int | None, norm: Norm) -> "Fourier":
        return Fourier(self, FftOptions.along(n, axis, norm))

    def over(self, s: Integers | None, axes: Integers | None, norm: Norm = None) -> "Fourier":
        return Fourier(self, FftOptions.over(s, axes, norm))


FFT = Family(Kind.COMPLEX, -1)
IFFT = Family(Kind.COMPLEX, +1)
RFFT = Family(Kind.REAL_TO_HALF, -1)
IRFFT = Family(Kind.HALF_TO_REAL, +1)
HFFT = Family(Kind.HALF_TO_REAL, -1)
IHFFT = Family(Kind.REAL_TO_HALF, +1)


class Fourier(NamedTuple):
    """Everything static about a call. It is hashable, so an eager call is one cached program."""

    family: Family
    options: FftOptions
    route: Route | None = None  # For an array that is split along a transformed axis.

    def run(self, x: ArrayLike, out: Out) -> jax.Array:
        """Transform whatever a user passed."""
        x = as_signal("x", x)
        try:
            return run(_transform, x, out=out, transform=self.with_route_for(x))
        except OutShapeError as error:
            raise error.with_remedy(self._length_to_fit(error.shape, error.expected)) from None

    def with_route_for(self, x: Any) -> Self:
        """Add a route over the devices, if x is visibly split along a transformed axis."""
        if self.route or (sharding := visible_sharding(x)) is None:
            return self
        problem, layout = self.problem(x.shape), layout_of(sharding, x.ndim)
        if all(count_parts(layout[axis], sharding.mesh.shape) == 1 for axis in problem.axes):
            return self
        try:
            return self._replace(route=find_route(problem, sharding.mesh, layout, None))
        except CannotSplit as error:
            warn(f"x is gathered onto every device, because {error}")
            return self

    def __call__(self, x: jax.Array) -> jax.Array:
        """Transform an array that is being traced."""
        x = to_inexact("x", x)
        problem = self.problem(x.shape)
        if problem.kind is not Kind.REAL_TO_HALF:
            x = to_complex(x)
        elif jnp.iscomplexobj(x):
            raise type_error(
                f"x has dtype {x.dtype}, but this transform takes real input. "
                f"Pass x.real, or use a complex transform such as jfft.fft."
            )
        if self.route:
            return apply_route(self.route, x)
        return problem(gather_axes(x, problem.axes)) if problem.axes else x

    def problem(self, shape: tuple[int, ...]) -> Problem:
        """Return the transform of an array of that shape, with all defaults filled in."""
        (kind, sign), options = self.family, self.options
        axes, lengths = options.resolve(shape)
        if not axes and kind is not Kind.COMPLEX:
            raise value_error(
                f"there is no axis to transform in x of shape {shape}. "
                f"A real transform needs at least one."
            )
        if kind is Kind.HALF_TO_REAL and options.lengths is None:
            *others, bins = lengths
            if bins == 1:
                raise value_error(
                    f"x has one bin on axis {axes[-1]}, so the default length 2 * (bins - 1) is 0. "
                    f"Give the signal's length with {options.lengths_name}."
                )
            lengths = (*others, 2 * (bins - 1))
        return Problem(shape, kind, axes, lengths, sign, options.norm_power(sign > 0))

    def _length_to_fit(self, wanted: tuple[int, ...], shape: tuple[int, ...]) -> str:
        """Return the `n` that gives a real result the wanted shape, which users often leave out."""
        takes_n = self.family.kind is Kind.HALF_TO_REAL and self.options.lengths_name == "n"
        if not takes_n or len(wanted) != len(shape):
            return ""
        (axis,) = resolve_axes(self.options.axes or (-1,), shape)
        fitted = (*shape[:axis], wanted[axis], *shape[axis + 1 :])
        return f"n={wanted[axis]}" if fitted == wanted else ""


def _transform(x: jax.Array, *, transform: Fourier) -> jax.Array:
    return transform(x)

"""SciPy's arguments for an FFT, turned into padding, cropping and one DFT."""

from typing import Any, Literal, NamedTuple, Self, TypeAlias, get_args

import jax
import jax.numpy as jnp

from jfft._core.arguments import Integers, one_of, static_int, static_ints, static_length
from jfft._core.arrays import ArrayLike, Out, as_signal
from jfft._core.axes import resolve_axes
from jfft._core.dtypes import to_complex, to_inexact
from jfft._core.errors import warn
from jfft._dispatch.run import run
from jfft._dispatch.visibility import visible_sharding
from jfft._dispatch.writer import OutShapeError
from jfft._primitives.dft import Kind
from jfft._sharded.gather import gather_axes
from jfft._sharded.layout import layout_of, shares
from jfft._sharded.primitive import follow
from jfft._sharded.route import Problem, Route
from jfft._sharded.search import CannotSplit, find_route

_NormName: TypeAlias = Literal["backward", "ortho", "forward"]
Norm: TypeAlias = _NormName | None
_NORMS = get_args(_NormName)

# The kind of each transform and the sign of its exponent.
_FAMILIES = {
    "fft": (Kind.COMPLEX, -1),
    "ifft": (Kind.COMPLEX, +1),
    "rfft": (Kind.REAL_TO_HALF, -1),
    "irfft": (Kind.HALF_TO_REAL, +1),
    "hfft": (Kind.HALF_TO_REAL, -1),
    "ihfft": (Kind.REAL_TO_HALF, +1),
}


class Fourier(NamedTuple):
    """Everything static about a call. It is hashable, so an eager call is one cached program."""

    caller: str  # The public name, such as "jfft.planar.rfft2", which also tells the family.
    lengths: tuple[int, ...] | None
    axes: tuple[int, ...] | None
    norm: Norm
    route: Route | None = None  # For an array that is split along a transformed axis.

    @classmethod
    def along(cls, caller: str, n: int | None, axis: int | None, norm: Norm) -> Self:
        lengths = None if n is None else (static_length(caller, "n", n),)
        # `jnp.fft` reads None as `fftn` does: every axis, or the last if there is a length.
        is_open = axis is None and caller.endswith("fft")
        axes = None if is_open else (static_int(caller, "axis", axis),)
        return cls(caller, lengths, axes, _checked_norm(caller, norm))

    @classmethod
    def over(cls, caller: str, s: Integers | None, axes: Integers | None, norm: Norm) -> Self:
        s = None if s is None else static_ints(caller, "s", s)
        axes = None if axes is None else static_ints(caller, "axes", axes)
        return cls(caller, s, axes, _checked_norm(caller, norm))

    def run(self, x: ArrayLike, out: Out) -> jax.Array:
        """Transform whatever a user passed."""
        x = as_signal(self.caller, "x", x)
        try:
            return run(self.caller, _transform, x, out=out, transform=self.routed(x))
        except OutShapeError as error:
            remedy = self._length_to_fit(error.shape, error.expected)
            raise OutShapeError(self.caller, error.shape, error.expected, remedy) from None

    def routed(self, x: Any) -> Self:
        """With a route, if x can be seen to be split along a transformed axis."""
        if self.route or (sharding := visible_sharding(x)) is None:
            return self
        problem, layout = self.problem(x.shape), layout_of(sharding, x.ndim)
        if all(shares(layout[axis], sharding.mesh.shape) == 1 for axis in problem.axes):
            return self
        try:
            return self._replace(route=find_route(problem, sharding.mesh, layout, None))
        except CannotSplit as error:
            warn(self.caller, f"x is gathered onto every device, because {error}")
            return self

    def __call__(self, x: jax.Array) -> jax.Array:
        """Transform an array that is being traced."""
        x = to_inexact(self.caller, "x", x)
        problem = self.problem(x.shape)
        if problem.kind is not Kind.REAL_TO_HALF:
            x = to_complex(x)
        elif jnp.iscomplexobj(x):
            raise TypeError(
                f"{self.caller}: x has dtype {x.dtype}, but this transform takes real input. "
                f"Pass x.real, or use a complex transform such as jfft.fft."
            )
        if self.route:
            return follow(self.route, x)
        return problem(gather_axes(x, problem.axes)) if problem.axes else x

    def problem(self, shape: tuple[int, ...]) -> Problem:
        kind, sign = _FAMILIES[self.caller.rpartition(".")[2].rstrip("2n")]
        return Problem(shape, kind, *self.resolve(shape, kind), sign, self.norm_power(sign > 0))

    def resolve(
        self, shape: tuple[int, ...], kind: Kind = Kind.COMPLEX
    ) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The axes of the transform, and its lengths on them."""
        axes = self._resolve_axes(shape, kind)
        return axes, self._resolve_lengths(shape, axes, kind)

    def norm_power(self, is_inverse: bool) -> float:
        """The power of the size to divide by. The norm names the direction that divides by it."""
        return 0.5 if self.norm == "ortho" else float((self.norm == "forward") != is_inverse)

    def _length_to_fit(self, wanted: tuple[int, ...], shape: tuple[int, ...]) -> str:
        """The usual slip is to leave out the length of a real result."""
        if not self.caller.endswith((".irfft", ".hfft")) or len(wanted) != len(shape):
            return ""
        (axis,) = resolve_axes(self.caller, self.axes or (-1,), shape)
        fitted = (*shape[:axis], wanted[axis], *shape[axis + 1 :])
        return f"n={wanted[axis]}" if fitted == wanted else ""

    def _resolve_axes(self, shape: tuple[int, ...], kind: Kind) -> tuple[int, ...]:
        caller, lengths, axes = self.caller, self.lengths, self.axes
        if axes is None:
            count = len(shape) if lengths is None else len(lengths)
            if count > len(shape):
                raise ValueError(
                    f"{caller}: s is {lengths}, but x has shape {shape}. "
                    f"Pass at most {len(shape)} lengths."
                )
            axes = tuple(range(-count, 0))
        elif lengths is not None and len(lengths) != len(axes):
            raise ValueError(
                f"{caller}: s is {lengths}, but axes is {axes}. Pass one length for each axis."
            )
        if not axes and kind is not Kind.COMPLEX:
            raise ValueError(
                f"{caller}: there is no axis to transform in x of shape {shape}. "
                f"A real transform needs at least one."
            )
        return resolve_axes(caller, axes, shape)

    def _resolve_lengths(
        self, shape: tuple[int, ...], axes: tuple[int, ...], kind: Kind
    ) -> tuple[int, ...]:
        caller, requested = self.caller, self.lengths
        if requested and any(length < 1 and length != -1 for length in requested):
            raise ValueError(
                f"{caller}: s is {requested}. Pass lengths of at least 1, or -1 for x's own."
            )
        lengths = [
            length if length > 0 else static_int(caller, f"axis {axis} of x", shape[axis])
            for axis, length in zip(axes, requested or (-1,) * len(axes), strict=True)
        ]
        argument = "s" if caller.endswith(("2", "n")) else "n"
        if 0 in lengths:
            raise ValueError(
                f"{caller}: x has shape {shape}, with length 0 on axis {axes[lengths.index(0)]}. "
                f"A transform needs at least one point: pass more, or pad with {argument}."
            )
        if kind is Kind.HALF_TO_REAL and requested is None:
            lengths[-1] = 2 * (lengths[-1] - 1)
            if lengths[-1] == 0:
                raise ValueError(
                    f"{caller}: x has one bin on axis {axes[-1]}, so the default length "
                    f"2 * (bins - 1) is 0. Give the signal's length with {argument}."
                )
        return tuple(lengths)


def _transform(caller: str, x: jax.Array, *, transform: Fourier) -> jax.Array:
    return transform(x)


def _checked_norm(caller: str, norm: Norm) -> Norm:
    return "backward" if norm is None else one_of(caller, "norm", norm, _NORMS)

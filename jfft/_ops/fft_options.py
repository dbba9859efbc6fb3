"""The lengths, axes and norm that SciPy's Fourier and cosine transforms take."""

from typing import Literal, NamedTuple, Self, TypeAlias, get_args

from jfft._core.arguments import Integers, one_of, static_int, static_ints, static_length
from jfft._core.axes import resolve_axes
from jfft._core.errors import value_error

_NormName: TypeAlias = Literal["backward", "ortho", "forward"]
Norm: TypeAlias = _NormName | None
_NORMS = get_args(_NormName)


class FftOptions(NamedTuple):
    """The static arguments of a call, checked as far as is possible without the array's shape."""

    lengths: tuple[int, ...] | None
    axes: tuple[int, ...] | None
    norm: _NormName = "backward"
    lengths_name: Literal["n", "s"] = "s"  # The argument that errors tell the user to pass.

    @classmethod
    def along(cls, n: int | None, axis: int | None, norm: Norm) -> Self:
        """Check a transform along one axis. An axis of None is read as `over` reads it."""
        lengths = None if n is None else (static_length("n", n),)
        axes = None if axis is None else (static_int("axis", axis),)
        return cls(lengths, axes, _checked_norm(norm), "n")

    @classmethod
    def over(cls, s: Integers | None, axes: Integers | None, norm: Norm) -> Self:
        """Check a transform over several axes, which by default are the last `len(s)`, or all."""
        s = None if s is None else static_ints("s", s)
        axes = None if axes is None else static_ints("axes", axes)
        return cls(s, axes, _checked_norm(norm), "s")

    def resolve(self, shape: tuple[int, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Return the axes to transform in an array of that shape, and the lengths on them."""
        axes = self._resolve_axes(shape)
        return axes, self._resolve_lengths(shape, axes)

    def norm_power(self, is_inverse: bool) -> float:
        """Return the power of the transform's size that its result is divided by."""
        return 0.5 if self.norm == "ortho" else float((self.norm == "forward") != is_inverse)

    def _resolve_axes(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        lengths, axes = self.lengths, self.axes
        if axes is None:
            count = len(shape) if lengths is None else len(lengths)
            if count > len(shape):
                raise value_error(
                    f"s is {lengths}, but x has shape {shape}. Pass at most {len(shape)} lengths."
                )
            axes = tuple(range(-count, 0))
        elif lengths is not None and len(lengths) != len(axes):
            raise value_error(f"s is {lengths}, but axes is {axes}. Pass one length for each axis.")
        return resolve_axes(axes, shape)

    def _resolve_lengths(self, shape: tuple[int, ...], axes: tuple[int, ...]) -> tuple[int, ...]:
        requested = self.lengths
        if requested and any(length < 1 and length != -1 for length in requested):
            raise value_error(f"s is {requested}. Pass lengths of at least 1, or -1 for x's own.")
        lengths = tuple(
            length if length > 0 else static_int(f"axis {axis} of x", shape[axis])
            for axis, length in zip(axes, requested or (-1,) * len(axes), strict=True)
        )
        if 0 in lengths:
            raise value_error(
                f"x has shape {shape}, with length 0 on axis {axes[lengths.index(0)]}. "
                f"A transform needs at least one point: pass more, or pad with {self.lengths_name}."
            )
        return lengths


def _checked_norm(norm: Norm) -> _NormName:
    return "backward" if norm is None else one_of("norm", norm, _NORMS)

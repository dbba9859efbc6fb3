"""SciPy's arguments for an FFT, turned into padding, cropping and one DFT."""

import math
from typing import Literal, NamedTuple, Self, TypeAlias, get_args

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft import _arguments
from jfft._arguments import ArrayLike, Integers, Out
from jfft._memory.run import run
from jfft._memory.writer import OutShapeError
from jfft._primitives.dft import Dft, Kind
from jfft._sharded.gather import gather_axes

_NormName: TypeAlias = Literal["backward", "ortho", "forward"]
Norm: TypeAlias = _NormName | None
_NORMS = (None, *get_args(_NormName))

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

    @classmethod
    def along(cls, caller: str, n: int | None, axis: int, norm: Norm) -> Self:
        lengths = None if n is None else (_arguments.static_length(caller, "n", n),)
        axes = (_arguments.static_int(caller, "axis", axis),)
        return cls(caller, lengths, axes, _checked_norm(caller, norm))

    @classmethod
    def over(cls, caller: str, s: Integers | None, axes: Integers | None, norm: Norm) -> Self:
        s = None if s is None else _arguments.static_ints(caller, "s", s)
        axes = None if axes is None else _arguments.static_ints(caller, "axes", axes)
        return cls(caller, s, axes, _checked_norm(caller, norm))

    def run(self, x: ArrayLike, out: Out) -> jax.Array:
        """Transform whatever a user passed."""
        x = _arguments.as_signal(self.caller, "x", x)
        try:
            return run(self.caller, _transform, x, out=out, transform=self)
        except OutShapeError as error:
            remedy = self._length_to_fit(error.shape, error.expected)
            raise OutShapeError(self.caller, error.shape, error.expected, remedy) from None

    def __call__(self, x: jax.Array) -> jax.Array:
        """Transform an array that is being traced."""
        kind, sign = _FAMILIES[self.caller.rpartition(".")[2].rstrip("2n")]
        x = _arguments.to_inexact(self.caller, "x", x)
        if kind is not Kind.REAL_TO_HALF:
            x = _arguments.to_complex(x)
        elif jnp.iscomplexobj(x):
            raise TypeError(
                f"{self.caller}: x has dtype {x.dtype}, but this transform takes real input. "
                f"Pass x.real, or use a complex transform such as jfft.fft."
            )

        x, axes, lengths = self.fit(x, kind)
        if not axes:
            return x
        scale = self.scale(math.prod(lengths), is_inverse=sign > 0)
        return Dft(kind, axes, lengths[-1], sign, scale, 2 if kind is Kind.HALF_TO_REAL else 1)(x)

    def fit(
        self, x: jax.Array, kind: Kind = Kind.COMPLEX
    ) -> tuple[jax.Array, tuple[int, ...], tuple[int, ...]]:
        """x gathered, cropped and padded for the transform; its axes; and its lengths."""
        axes = self._resolve_axes(x.shape, kind)
        lengths = self._resolve_lengths(x.shape, axes, kind)
        points = (*lengths[:-1], lengths[-1] // 2 + 1) if kind is Kind.HALF_TO_REAL else lengths
        return _resize(gather_axes(x, axes), dict(zip(axes, points, strict=True))), axes, lengths

    def scale(self, size: int, is_inverse: bool) -> float:
        """The norm names the direction that divides by the size."""
        if self.norm == "ortho":
            return 1 / math.sqrt(size)
        return 1 / size if (self.norm == "forward") != is_inverse else 1.0

    def _length_to_fit(self, wanted: tuple[int, ...], shape: tuple[int, ...]) -> str:
        """The usual slip is to leave out the length of a real result."""
        if not self.caller.endswith((".irfft", ".hfft")) or len(wanted) != len(shape):
            return ""
        (axis,) = _arguments.resolve_axes(self.caller, self.axes or (), shape)
        fitted = (*shape[:axis], wanted[axis], *shape[axis + 1 :])
        return f"n={wanted[axis]}" if fitted == wanted else ""

    def _resolve_axes(self, shape: tuple[int, ...], kind: Kind) -> tuple[int, ...]:
        caller, lengths, axes, _ = self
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
        return _arguments.resolve_axes(caller, axes, shape)

    def _resolve_lengths(
        self, shape: tuple[int, ...], axes: tuple[int, ...], kind: Kind
    ) -> tuple[int, ...]:
        caller, requested = self.caller, self.lengths
        if requested and any(length < 1 and length != -1 for length in requested):
            raise ValueError(
                f"{caller}: s is {requested}. Pass lengths of at least 1, or -1 for x's own."
            )
        lengths = [
            length
            if length > 0
            else _arguments.static_int(caller, f"axis {axis} of x", shape[axis])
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
    if not isinstance(norm, str | None) or norm not in _NORMS:
        raise ValueError(f'{caller}: norm is {norm!r}. Pass "backward", "ortho" or "forward".')
    return norm


def _resize(x: jax.Array, lengths: dict[int, int]) -> jax.Array:
    """Crop each axis at its end, or pad it there with zeros."""
    growth = [lengths.get(axis, size) - size for axis, size in enumerate(x.shape)]
    if all(amount == 0 for amount in growth):
        return x
    return lax.pad(x, np.zeros((), x.dtype), [(0, amount, 0) for amount in growth])

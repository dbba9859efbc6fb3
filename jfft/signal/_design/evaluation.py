"""What the frequency responses share: their frequencies, their precision and their polynomials."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import positive_scalar, static_count, static_flag
from jfft._core.arrays import ArrayLike, as_array, shape_of
from jfft._core.dtypes import has_x64, promote, to_coefficients, to_inexact, to_precision
from jfft._core.errors import value_error
from jfft._core.host import are_concrete
from jfft._core.parameters import real_parameter
from jfft._ops.doubles import is_double, run_unrounded
from jfft._primitives.arrays import pad_last
from jfft._transforms.complex import fft
from jfft.signal._filter.coefficients import as_pair

Pair = tuple[jax.Array, jax.Array]


def as_ratio(b: ArrayLike, a: ArrayLike) -> list[Any]:
    """Check a numerator and a denominator whose coefficients lie along their first axes."""
    arrays = as_pair(b, a)
    if any(c.shape[:1] == (0,) for c in arrays):
        raise value_error("b or a is empty. Pass at least one coefficient in each.")
    return arrays


def check_bank_layout(b: jax.Array, a: jax.Array, name: str, frequencies: jax.Array) -> None:
    """Check that the axes after the coefficients' broadcast with the frequencies."""
    try:
        jnp.broadcast_shapes(b.shape[1:], a.shape[1:], frequencies.shape)
    except ValueError:
        raise value_error(
            f"b has shape {b.shape}, a has shape {a.shape} and {name} has shape "
            f"{frequencies.shape}. Coefficients lie along the first axis, and the other axes "
            f"broadcast with {name}. Pass a batch of designs as b.T[..., None] and a.T[..., None]."
        ) from None


def count_or_frequencies(name: str, value: Any) -> Any:
    """Return an int for an integer scalar, which is a count, and otherwise real frequencies."""
    value = value if isinstance(value, int) else as_array(name, value)
    if are_concrete(value) and np.iscomplexobj(value) and not np.any(value.imag):
        value = value.real
    if shape_of(value) or jax.dtypes.result_type(value).kind not in "iu":
        return real_parameter(name, value)
    return static_count(name, value)


class Grid(NamedTuple):
    """A grid has the first `size` of `period` evenly spaced points around the unit circle."""

    size: int
    period: int

    @classmethod
    def from_arguments(
        cls, name: str, value: Any, whole: bool, fs: ArrayLike, include_nyquist: bool = False
    ) -> tuple[Self | None, list[Any]]:
        """Return the grid, or None if frequencies were given, and the operands that go with it.

        The operands are `fs` and then any frequencies that were given.
        """
        fs = positive_scalar("fs", fs)
        given = count_or_frequencies(name, 512 if value is None else value)
        if type(given) is not int:
            return None, [fs, given]
        is_whole = static_flag("whole", whole)
        has_nyquist = static_flag("include_nyquist", include_nyquist)
        return cls(given, max(given if is_whole else 2 * (given - has_nyquist), 1)), [fs]


def frequencies_of(grid: Grid | None, like: jax.Array, fs: jax.Array, given: Any) -> Pair:
    """Return the frequencies in the unit of `fs`, and in radians per sample."""
    dtype = jnp.finfo(like.dtype).dtype
    fs = fs.astype(dtype)
    if grid is None:
        frequencies = jnp.atleast_1d(given).astype(dtype)
        return frequencies, 2 * np.pi * (frequencies / fs)
    cycles = jnp.arange(grid.size, dtype=dtype) / grid.period
    return cycles * fs, 2 * np.pi * cycles


def run_response(
    function: Callable[..., Sequence[jax.Array]],
    filter_: Sequence[Any],
    others: Sequence[Any],
    *,
    is_always_double: bool = False,
    **options: Hashable,
) -> Any:
    """Call `function(*filter_, *others, **options)`, and round its results like `filter_[0]`.

    It runs in double precision if the filter is concrete or double already. The terms of a narrow
    filter's polynomials cancel, so single precision would lose digits.
    """
    in_double = is_always_double or are_concrete(*filter_) or any(map(is_double, filter_))
    precision = np.float64 if in_double or has_x64() else np.float32
    others = [
        np.asarray(x, precision) if isinstance(x, np.ndarray | int | float) else x for x in others
    ]
    call = function, len(filter_), in_double, tuple(options.items())
    return run_unrounded(_in_precision, [*filter_, *others], needs_doubles=in_double, call=call)


def _in_precision(*operands: jax.Array, call: Any) -> tuple[jax.Array, ...]:
    function, count, in_double, options = call
    first = to_inexact("the filter", operands[0])
    like: Any = np.zeros((), np.float64) if in_double else first
    filter_ = (to_coefficients("the filter", c, like) for c in operands[:count])
    results = function(*filter_, *operands[count:], **dict(options))
    return tuple(to_precision(result, first) for result in results)


def on_unit_circle(c: jax.Array, angles: jax.Array, grid: Grid | None) -> jax.Array:
    """Sum `c[k] exp(-i k angles)` over the first axis. The other axes broadcast with the angles."""
    if grid is None or (c.ndim > 1 and c.shape[-1] != 1):
        return polynomial_at(c, lax.complex(jnp.cos(angles), -jnp.sin(angles)))
    c = jnp.moveaxis(c if c.ndim == 1 else c[..., 0], 0, -1)
    c = pad_last(c, 0, -c.shape[-1] % grid.period)
    wrapped = c.reshape(*c.shape[:-1], c.shape[-1] // grid.period, grid.period).sum(-2)
    return fft(wrapped)[..., : grid.size]


def polynomial_at(c: jax.Array, points: jax.Array) -> jax.Array:
    """Sum `c[k] points**k` over the first axis. The other axes broadcast with the points."""

    def horner(total: jax.Array, term: jax.Array) -> tuple[jax.Array, None]:
        total, z, term = promote(total, points, term)
        return total * z + term, None

    start = jnp.zeros_like(jnp.multiply(*promote(c[0], points)))
    return lax.scan(horner, start, c, reverse=True, unroll=8)[0]

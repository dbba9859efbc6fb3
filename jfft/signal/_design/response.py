"""The frequency responses of digital filters."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import positive_scalar, static_flag, static_int
from jfft._core.arrays import ArrayLike, as_array, shape_of
from jfft._core.axes import broadcast_shapes
from jfft._core.dtypes import promote, to_coefficients, to_inexact, to_precision
from jfft._core.errors import value_error
from jfft._core.parameters import real_parameter
from jfft._core.public import public
from jfft._ops.doubles import has_x64, is_double, run_unrounded
from jfft._primitives.arrays import pad_last
from jfft._transforms.complex import fft
from jfft.signal._filter.coefficients import are_concrete, as_pair, as_sos, widest

_Pair = tuple[jax.Array, jax.Array]


@public
def freqz(
    b: ArrayLike,
    a: ArrayLike = 1,
    worN: ArrayLike | None = 512,
    whole: bool = False,
    plot: Callable[[jax.Array, jax.Array], Any] | None = None,
    fs: ArrayLike = 2 * np.pi,
    include_nyquist: bool = False,
) -> tuple[jax.Array, jax.Array]:
    """Compute the frequency response of the filter `b / a`, as `scipy.signal.freqz`.

    Concrete coefficients are evaluated in double precision, even if `jax_enable_x64` is off.

    Args:
        b: The numerator, in powers of 1/z along the first axis. Any other axes broadcast with the
            frequencies, so shape (taps, filters, 1) gives a row for each filter. Differentiable.
        a: The denominator, in the same layout as `b`. Differentiable.
        worN: The number of evenly spaced frequencies from 0, or an array of frequencies in the unit
            of `fs`. None means 512. An array is differentiable.
        whole: Whether evenly spaced frequencies run up to `fs`, instead of `fs / 2`.
        plot: A function to call as `plot(w, h)` with the result, or None.
        fs: The sampling rate. The default gives frequencies in radians per sample. Differentiable.
        include_nyquist: Whether evenly spaced frequencies include `fs / 2` as their last. It has no
            effect if `whole` is true.

    Returns:
        The frequencies and the complex response `(w, h)`. `w` has shape (worN,), or that of an
        array `worN`, and `h` has that shape broadcast with `b[0]` and `a[0]`. Both have the
        precision of `b`, which is single unless `jax_enable_x64` is set.

    Examples:
        >>> jfft.signal.freqz([1, 1], worN=2, whole=True, fs=2)
        (Array([0., 1.], dtype=float32), Array([2.+0.j, 0.+0.j], dtype=complex64))
    """
    b, a = as_pair(b, a)
    if 0 in (*b.shape[:1], *a.shape[:1]):
        raise value_error("b or a is empty. Pass at least one coefficient in each.")
    grid, operands = _Grid.from_arguments(worN, whole, fs, include_nyquist)
    result = _run(_polynomial_response, [b, a], operands, grid)
    if plot is not None:
        plot(*result)
    return result


@public
def freqz_sos(
    sos: ArrayLike, worN: ArrayLike | None = 512, whole: bool = False, fs: ArrayLike = 2 * np.pi
) -> tuple[jax.Array, jax.Array]:
    """Compute the frequency response of second-order sections, as `scipy.signal.freqz_sos`.

    Concrete coefficients are evaluated in double precision, even if `jax_enable_x64` is off.

    Args:
        sos: Rows of `b0, b1, b2, a0, a1, a2`, of shape (..., sections, 6). Leading axes hold
            separate filters. Differentiable.
        worN: The number of evenly spaced frequencies from 0, or an array of frequencies in the unit
            of `fs`. None means 512. An array is differentiable.
        whole: Whether evenly spaced frequencies run up to `fs`, instead of `fs / 2`. That end is
            left out.
        fs: The sampling rate. The default gives frequencies in radians per sample. Differentiable.

    Returns:
        The frequencies and the complex response `(w, h)`. `w` has shape (worN,), or that of an
        array `worN`, and `h` has shape `(..., *w.shape)`, with the leading axes of `sos`. Both have
        the precision of `sos`, which is single unless `jax_enable_x64` is set.

    Examples:
        >>> _, h = jfft.signal.freqz_sos(jfft.signal.butter(6, 0.3, output="sos"), [0.3], fs=2)
        >>> print(f"{abs(h[0]) ** 2:.3f}")
        0.500
    """
    grid, operands = _Grid.from_arguments(worN, whole, fs, include_nyquist=False)
    return _run(_sections_response, [as_sos(sos)], operands, grid)


class _Grid(NamedTuple):
    """A grid has the first `size` of `period` evenly spaced points around the unit circle."""

    size: int
    period: int

    @classmethod
    def from_arguments(
        cls, given: Any, whole: bool, fs: ArrayLike, include_nyquist: bool
    ) -> tuple[Self | None, list[Any]]:
        """Return the grid, or None if frequencies were given, and the operands that go with it.

        The operands are `fs` and then any frequencies that were given.
        """
        fs = positive_scalar("fs", fs)
        given = 512 if given is None else given
        given = given if isinstance(given, int) else as_array("worN", given)
        if shape_of(given) or jax.dtypes.result_type(given).kind not in "iu":
            return None, [fs, real_parameter("worN", given)]
        size = static_int("worN", given)
        if size < 0:
            raise value_error(f"worN is {size}. Pass a count that is not negative.")
        is_whole = static_flag("whole", whole)
        has_nyquist = static_flag("include_nyquist", include_nyquist)
        return cls(size, max(size if is_whole else 2 * (size - has_nyquist), 1)), [fs]


def _run(function: Callable[..., _Pair], filter_: list[Any], others: list[Any], grid: Any) -> _Pair:
    """Evaluate the response, in double precision if the filter is concrete or double already.

    The terms of a narrow filter's polynomials cancel, so single precision would lose digits.
    """
    in_double = are_concrete(*filter_) or any(map(is_double, filter_))
    precision = np.float64 if in_double or has_x64() else np.float32
    others = [
        np.asarray(x, precision) if isinstance(x, np.ndarray | int | float) else x for x in others
    ]
    call = function, len(filter_), in_double
    return run_unrounded(_in_precision, [*filter_, *others], call=call, grid=grid)


def _in_precision(*operands: jax.Array, call: Any, grid: _Grid | None) -> _Pair:
    """Call the response function, and round its results to the first coefficient's precision."""
    function, count, in_double = call
    first = to_inexact("the filter", operands[0])
    like = widest(first, *operands) if in_double else first
    filter_ = (to_coefficients("the filter", c, like) for c in operands[:count])
    frequencies, response = function(*filter_, *operands[count:], grid=grid)
    return to_precision(frequencies, first), to_precision(response, first)


def _frequencies(grid: _Grid | None, like: jax.Array, fs: jax.Array, given: Any) -> _Pair:
    """Return the frequencies in the unit of `fs`, and in radians per sample."""
    dtype = jnp.finfo(like.dtype).dtype
    fs = fs.astype(dtype)
    if grid is None:
        frequencies = jnp.atleast_1d(given).astype(dtype)
        return frequencies, 2 * np.pi * (frequencies / fs)
    cycles = jnp.arange(grid.size, dtype=dtype) / grid.period
    return cycles * fs, 2 * np.pi * cycles


def _polynomial_response(
    b: jax.Array, a: jax.Array, fs: jax.Array, given: Any = None, *, grid: _Grid | None
) -> _Pair:
    b, a = jnp.atleast_1d(b, a)
    frequencies, angles = _frequencies(grid, b, fs, given)
    broadcast_shapes(**{"b[0]": b[0], "a[0]": a[0], "worN": angles})
    delay = lax.complex(jnp.cos(angles), -jnp.sin(angles))

    def evaluate(c: jax.Array) -> jax.Array:
        if grid is not None and (c.ndim == 1 or c.shape[-1] == 1):
            c = jnp.moveaxis(c if c.ndim == 1 else c[..., 0], 0, -1)
            c = pad_last(c, 0, -c.shape[-1] % grid.period)
            wrapped = c.reshape(*c.shape[:-1], c.shape[-1] // grid.period, grid.period).sum(-2)
            return fft(wrapped)[..., : grid.size]

        def horner(total: jax.Array, term: jax.Array) -> tuple[jax.Array, None]:
            total, z, term = promote(total, delay, term)
            return total * z + term, None

        start = jnp.zeros_like(jnp.multiply(*promote(c[0], delay)))
        return lax.scan(horner, start, c, reverse=True, unroll=8)[0]

    return frequencies, jnp.divide(*promote(evaluate(b), evaluate(a)))


def _sections_response(
    sos: jax.Array, fs: jax.Array, given: Any = None, *, grid: _Grid | None
) -> _Pair:
    frequencies, angles = _frequencies(grid, sos, fs, given)
    drop, sin = (
        f.ravel().astype(sos.dtype) for f in (2 * jnp.sin(angles / 2) ** 2, jnp.sin(angles))
    )

    def evaluate(c: jax.Array) -> jax.Array:
        """Evaluate z c(z), expanded around z = 1, where the terms of a narrow filter cancel."""
        c0, c1, c2, d, s = promote(c[..., :1], c[..., 1:2], c[..., 2:], drop, sin)
        even, odd = (c0 + c1) + c2 - (c0 + c2) * d, (c0 - c2) * s
        return even + 1j * odd if jnp.iscomplexobj(even) else lax.complex(even, odd)

    first, *others = jnp.unstack(evaluate(sos[..., :3]) / evaluate(sos[..., 3:]), axis=-2)
    for section in others:
        first *= section
    return frequencies, first.reshape(*first.shape[:-1], *angles.shape)

"""Frequency responses."""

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
) -> _Pair:
    """The frequencies and the complex response of the filter `b / a`, as `scipy.signal.freqz`.

    Args:
        b, a: coefficients along the first axis. Any other axes broadcast with the frequencies.
            Differentiable.
        worN: how many evenly spaced frequencies, or an array of them, which is differentiable.
        whole: whether those run up to `fs`, and not to half of it.
        plot: a function to call with the result.
        fs: the sampling rate.
        include_nyquist: whether a grid over half the circle includes its end.

    Examples:
        >>> jfft.signal.freqz([1, 1], worN=2, whole=True, fs=2)
        (Array([0., 1.], dtype=float32), Array([2.+0.j, 0.+0.j], dtype=complex64))
    """
    b, a = as_pair(b, a)
    if 0 in (*b.shape[:1], *a.shape[:1]):
        raise value_error("b or a is empty. Pass at least one coefficient in each.")
    grid, operands = _Grid.of(worN, whole, fs, include_nyquist)
    result = _run(_of_polynomials, [b, a], operands, grid)
    if plot is not None:
        plot(*result)
    return result


@public
def freqz_sos(
    sos: ArrayLike, worN: ArrayLike | None = 512, whole: bool = False, fs: ArrayLike = 2 * np.pi
) -> _Pair:
    """The frequencies and the complex response of a cascade, as `scipy.signal.freqz_sos`.

    For `sos` of shape (..., sections, 6), the response has shape (..., frequencies). The other
    arguments are those of `freqz`. Differentiable in `sos` and the frequencies.

    Examples:
        >>> _, h = jfft.signal.freqz_sos(jfft.signal.butter(6, 0.3, output="sos"), [0.3], fs=2)
        >>> print(f"{abs(h[0]) ** 2:.3f}")
        0.500
    """
    grid, operands = _Grid.of(worN, whole, fs, include_nyquist=False)
    return _run(_of_sections, [as_sos(sos)], operands, grid)


class _Grid(NamedTuple):
    """The first `size` of `period` points around the circle."""

    size: int
    period: int

    @classmethod
    def of(
        cls, given: Any, whole: bool, fs: ArrayLike, include_nyquist: bool
    ) -> tuple[Self | None, list[Any]]:
        """Also the operands: fs, and any frequencies that were given instead of a count."""
        fs, given = positive_scalar("fs", fs), 512 if given is None else given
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
    """A narrow filter's polynomials cancel, so a concrete one is evaluated in double precision."""
    is_wide = are_concrete(*filter_) or any(map(is_double, filter_))
    precision = np.float64 if is_wide or has_x64() else np.float32
    others = [
        np.asarray(x, precision) if isinstance(x, np.ndarray | int | float) else x for x in others
    ]
    call = function, len(filter_), is_wide
    return run_unrounded(_in_precision, [*filter_, *others], call=call, grid=grid)


def _in_precision(*operands: jax.Array, call: Any, grid: _Grid | None) -> _Pair:
    """The first coefficient sets the precision of the result."""
    function, count, is_wide = call
    first = to_inexact("the filter", operands[0])
    like = widest(first, *operands) if is_wide else first
    filter_ = (to_coefficients("the filter", c, like) for c in operands[:count])
    frequencies, response = function(*filter_, *operands[count:], grid=grid)
    return to_precision(frequencies, first), to_precision(response, first)


def _frequencies(grid: _Grid | None, like: jax.Array, fs: jax.Array, given: Any) -> _Pair:
    """In the caller's units, and in radians per sample."""
    dtype = jnp.finfo(like.dtype).dtype
    fs = fs.astype(dtype)
    if grid is None:
        frequencies = jnp.atleast_1d(given).astype(dtype)
        return frequencies, 2 * np.pi * (frequencies / fs)
    cycles = jnp.arange(grid.size, dtype=dtype) / grid.period
    return cycles * fs, 2 * np.pi * cycles


def _of_polynomials(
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


def _of_sections(sos: jax.Array, fs: jax.Array, given: Any = None, *, grid: _Grid | None) -> _Pair:
    frequencies, angles = _frequencies(grid, sos, fs, given)
    drop, sin = (
        f.ravel().astype(sos.dtype) for f in (2 * jnp.sin(angles / 2) ** 2, jnp.sin(angles))
    )

    def evaluate(c: jax.Array) -> jax.Array:
        """z c(z), written around z = 1, where the terms of a narrow filter cancel."""
        c0, c1, c2, d, s = promote(c[..., :1], c[..., 1:2], c[..., 2:], drop, sin)
        even, odd = (c0 + c1) + c2 - (c0 + c2) * d, (c0 - c2) * s
        return even + 1j * odd if jnp.iscomplexobj(even) else lax.complex(even, odd)

    first, *others = jnp.unstack(evaluate(sos[..., :3]) / evaluate(sos[..., 3:]), axis=-2)
    for section in others:
        first *= section
    return frequencies, first.reshape(*first.shape[:-1], *angles.shape)

"""Filters that multiply a spectrum: transform, multiply and transform back, as one operation."""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core.arguments import Integers
from jfft._core.arrays import ArrayLike, Out, as_signal
from jfft._core.dtypes import to_coefficients, to_complex, to_inexact
from jfft._core.errors import type_error, value_error
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.fourier import FFT, IFFT, IRFFT, RFFT, Fourier
from jfft._primitives.arrays import resize
from jfft._primitives.fourier.dft import Kind
from jfft._primitives.fourier.fourier_filter import FourierFilter
from jfft._sharded.gather import gather_axes
from jfft._sharded.layout import partition_spec
from jfft._sharded.route import Problem


@public
def fft_filter(
    x: ArrayLike,
    response: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    *,
    out: Out = None,
) -> jax.Array:
    """Multiply the spectrum of `x` by a frequency response, and transform back.

    This is `ifftn(fftn(x, s, axes) * response, axes=axes)`, cropped to the lengths of `x`. Along
    the last axes of `x`, the CPU kernels multiply while the data is in cache, and skip the rows
    that are only padding or are cropped. For real data, `jfft.rfft_filter` takes half the time.

    Args:
        x: A real or complex array. Differentiable.
        response: A real or complex array that broadcasts against `fftn(x, s, axes)`, so it has the
            zero frequency first. It is converted to the precision of `x`. Differentiable.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            The convolution is circular, and padding keeps it from wrapping around. None keeps every
            length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform. None means the last `len(s)`, or all of them, so name the axes
            if `x` is a batch.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=x`, no
            padding and a response for every bin, the CPU kernels filter the last axes in place.

    Returns:
        A complex array in the precision of `x`. It has the shape of `x`, except on the axes that
        `s` crops or that `response` broadcasts.

    Examples:
        >>> delay = jnp.exp(-2j * jnp.pi * jfft.fftfreq(4))  # By one sample.
        >>> jfft.fft_filter(jnp.array([1.0, 2.0, 3.0, 4.0]), delay).real.round()
        Array([4., 1., 2., 3.], dtype=float32)
    """
    return _run(FFT.over(s, axes), x, response, out)


@public
def rfft_filter(
    x: ArrayLike,
    response: ArrayLike,
    s: Integers | None = None,
    axes: Integers | None = None,
    *,
    out: Out = None,
) -> jax.Array:
    """Multiply the half spectrum of a real `x` by a frequency response, and transform back.

    This is `irfftn(rfftn(x, s, axes) * response, s, axes)`, cropped to the lengths of `x`. Odd
    lengths come back whole. Along the last axes of `x`, the CPU kernels multiply while the data is
    in cache, and skip the rows that are only padding or are cropped.

    Args:
        x: A real array. Differentiable.
        response: A real or complex array that broadcasts against `rfftn(x, s, axes)`, so it has
            `n // 2 + 1` bins on the last of `axes`. It is converted to the precision of `x`.
            Differentiable.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            The convolution is circular, and padding keeps it from wrapping around. None keeps every
            length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform. None means the last `len(s)`, or all of them, so name the axes
            if `x` is a batch.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=x`, no
            padding and a response for every bin, the CPU kernels filter the last axes in place. For
            several axes, the last length has to be even for that.

    Returns:
        A real array in the precision of `x`. It has the shape of `x`, except on the axes that `s`
        crops or that `response` broadcasts.

    Examples:
        >>> taps = jfft.rfft(jnp.array([1.0, 1.0]), 8)
        >>> jfft.rfft_filter(jnp.array([1.0, 2.0, 3.0, 4.0]), taps, s=8).round()
        Array([1., 3., 5., 7.], dtype=float32)
    """
    return _run(RFFT.over(s, axes), x, response, out)


def _run(forward: Fourier, x: ArrayLike, response: ArrayLike, out: Out) -> jax.Array:
    x, response = as_signal("x", x), as_signal("response", response)
    return run(_filter, x, response, out=out, forward=forward.with_route_for(x))


def _filter(x: jax.Array, response: jax.Array, *, forward: Fourier) -> jax.Array:
    problem, x = forward.problem(x.shape), to_inexact("x", x)
    is_real = problem.kind is not Kind.COMPLEX
    if is_real and jnp.iscomplexobj(x):
        raise type_error(f"x has dtype {x.dtype}. Pass real values, or use jfft.fft_filter.")
    _check_response(response.shape, problem)
    response = lax.broadcast_to_rank(to_coefficients("response", response, x), x.ndim)

    # The response may add leading axes, so these count from the back.
    axes = [axis - x.ndim for axis in problem.axes]
    lengths = dict(zip(axes, problem.lengths, strict=True))
    kept = {axis: min(lengths[axis], x.shape[axis]) for axis in sorted(axes)}
    are_last = bool(axes) and min(axes) == -len(axes) and (axes[-1] == -1 or not is_real)
    if are_last and not forward.route:
        x, response = (gather_axes(a, range(a.ndim - len(axes), a.ndim)) for a in (x, response))
        fused = FourierFilter(tuple(lengths[axis] for axis in kept), tuple(kept.values()))
        return fused(_cropped(x if is_real else to_complex(x), kept), response)

    spectrum = lax.broadcast_to_rank(forward(x), response.ndim)
    spectrum *= response.astype(spectrum.dtype)
    inverse = (IRFFT if is_real else IFFT).over(problem.lengths, axes)
    if route := forward.route:
        added = ((),) * (spectrum.ndim - x.ndim)
        sharding = jax.NamedSharding(route.mesh, partition_spec((*added, *route.target)))
        inverse = inverse.with_route_for(
            jax.ShapeDtypeStruct(spectrum.shape, spectrum.dtype, sharding=sharding)
        )
    return _cropped(inverse(spectrum), kept)


def _cropped(x: jax.Array, lengths: dict[int, int]) -> jax.Array:
    return resize(x, {x.ndim + axis: n for axis, n in lengths.items()})


def _check_response(shape: tuple[int, ...], problem: Problem) -> None:
    """Only an axis that is not transformed may grow when the spectrum is multiplied."""
    spectrum = problem.shape_after(problem.axes)
    for axis, size in zip(reversed(range(len(spectrum))), reversed(shape), strict=False):
        if size not in (1, spectrum[axis]) and (spectrum[axis] != 1 or axis in problem.axes):
            raise value_error(
                f"response has shape {shape}, but the spectrum of x has shape {spectrum}. "
                f"Pass a response that broadcasts against it, or other values of s and axes."
            )

"""Arithmetic with `out=`, which stands in for `+=`, `-=`, `*=` and `/=`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arrays import ArrayLike, Out, as_exact
from jfft._core.axes import broadcast_shapes
from jfft._core.narrowing import check_no_wrap, is_wide_integer
from jfft._core.public import public
from jfft._dispatch.run import run


@public
def add(x1: ArrayLike, x2: ArrayLike, *, out: Out = None) -> jax.Array:
    """Add two arrays element by element, as `jax.numpy.add`.

    `x = jfft.add(x, y, out=x)` does `x += y` with no new memory. With `jax_enable_x64` off, a
    result of NumPy int64 arrays that wraps around in int32 gives a warning.

    Args:
        x1: The first term, an array or a scalar. Differentiable.
        x2: The second term, which broadcasts with `x1`. Differentiable.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. Nothing is cast to
            fit it.

    Returns:
        The sum `x1 + x2`, with the broadcast shape of the two and the dtype that JAX promotes them
        to.

    Examples:
        >>> x = jnp.array([1.0, 2.0])
        >>> jfft.add(x, 10, out=x)
        Array([11., 12.], dtype=float32)
    """
    return _elementwise(jnp.add, x1, x2, out)


@public
def subtract(x1: ArrayLike, x2: ArrayLike, *, out: Out = None) -> jax.Array:
    """Subtract one array from another element by element, as `jax.numpy.subtract`.

    `x = jfft.subtract(x, y, out=x)` does `x -= y` with no new memory. With `jax_enable_x64` off, a
    result of NumPy int64 arrays that wraps around in int32 gives a warning.

    Args:
        x1: The array or scalar to subtract from. Differentiable.
        x2: The array or scalar to subtract, which broadcasts with `x1`. Differentiable.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. Nothing is cast to
            fit it.

    Returns:
        The difference `x1 - x2`, with the broadcast shape of the two and the dtype that JAX
        promotes them to.

    Examples:
        >>> x = jnp.array([1, 2])
        >>> jfft.subtract(10, x, out=x)
        Array([9, 8], dtype=int32)
    """
    return _elementwise(jnp.subtract, x1, x2, out)


@public
def multiply(x1: ArrayLike, x2: ArrayLike, *, out: Out = None) -> jax.Array:
    """Multiply two arrays element by element, as `jax.numpy.multiply`.

    `x = jfft.multiply(x, y, out=x)` does `x *= y` with no new memory. With `jax_enable_x64` off, a
    result of NumPy int64 arrays that wraps around in int32 gives a warning.

    Args:
        x1: The first factor, an array or a scalar. Differentiable.
        x2: The second factor, which broadcasts with `x1`. Differentiable.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. Nothing is cast to
            fit it.

    Returns:
        The product `x1 * x2`, with the broadcast shape of the two and the dtype that JAX promotes
        them to.

    Examples:
        >>> spectrum = jfft.rfft(jnp.array([1.0, 2.0, 3.0, 4.0]))
        >>> jfft.multiply(spectrum, jnp.array([0.0, 1.0, 1.0]), out=spectrum).real
        Array([ 0., -2., -2.], dtype=float32)
    """
    return _elementwise(jnp.multiply, x1, x2, out)


@public
def divide(x1: ArrayLike, x2: ArrayLike, *, out: Out = None) -> jax.Array:
    """Divide one array by another element by element, as `jax.numpy.divide`.

    `x = jfft.divide(x, y, out=x)` does `x /= y` with no new memory. The quotient of integers is a
    float, so an integer `out` is refused.

    Args:
        x1: The dividend, an array or a scalar. Differentiable.
        x2: The divisor, which broadcasts with `x1`. Differentiable.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. Nothing is cast to
            fit it.

    Returns:
        The quotient `x1 / x2`, with the broadcast shape of the two and the dtype that JAX promotes
        them to, which is a float for integers.

    Examples:
        >>> x = jnp.array([1.0, 2.0])
        >>> jfft.divide(x, 4, out=x)
        Array([0.25, 0.5 ], dtype=float32)
    """
    return _elementwise(jnp.divide, x1, x2, out)


def _elementwise(
    operation: Callable[..., jax.Array], x1: ArrayLike, x2: ArrayLike, out: Out
) -> jax.Array:
    convert = _as_term if operation in (jnp.add, jnp.subtract) else as_exact
    operands = convert("x1", x1), convert("x2", x2)
    result = run(_combine, *operands, out=out, operation=operation)
    is_on_host = all(isinstance(x, np.ndarray | int) for x in operands)
    is_wide = is_on_host and any(map(is_wide_integer, operands))
    if is_wide and jnp.issubdtype(result.dtype, np.integer):
        unwrapped = getattr(np, operation.__name__)(*operands, dtype=float)
        check_no_wrap(unwrapped, result.dtype)
    return result


def _as_term(name: str, value: ArrayLike) -> Any:
    """Convert a term of a sum. A tiny float may underflow silently, as the sum would lose it."""
    is_small = isinstance(value, float) and abs(value) < 1
    return value if is_small else as_exact(name, value)


def _combine(x1: jax.Array, x2: jax.Array, *, operation: Callable[..., jax.Array]) -> jax.Array:
    broadcast_shapes(x1=x1, x2=x2)
    return operation(x1, x2)

"""The functional form of `+=` and its kin."""

from collections.abc import Callable

import jax
import jax.numpy as jnp

from jfft import _arguments
from jfft._arguments import ArrayLike, Out
from jfft._memory.run import run


def add(x1: ArrayLike, x2: ArrayLike, *, out: Out = None) -> jax.Array:
    """`x1 + x2`, as `jax.numpy.add`; `x = add(x, y, out=x)` is `x += y` with no new memory.

    Args:
        x1, x2: arrays that broadcast together. Differentiable.
        out: a buffer for the result, as in `jfft.into`. It must have the result's dtype: nothing
            is cast to fit.

    Examples:
        >>> x = jnp.array([1.0, 2.0])
        >>> jfft.add(x, 10, out=x)
        Array([11., 12.], dtype=float32)
    """
    return _elementwise("jfft.add", jnp.add, x1, x2, out)


def subtract(x1: ArrayLike, x2: ArrayLike, *, out: Out = None) -> jax.Array:
    """`x1 - x2`, as `jax.numpy.subtract`. The arguments are those of `add`.

    Examples:
        >>> x = jnp.array([1, 2])
        >>> jfft.subtract(10, x, out=x)
        Array([9, 8], dtype=int32)
    """
    return _elementwise("jfft.subtract", jnp.subtract, x1, x2, out)


def multiply(x1: ArrayLike, x2: ArrayLike, *, out: Out = None) -> jax.Array:
    """`x1 * x2`, as `jax.numpy.multiply`. The arguments are those of `add`.

    Examples:
        >>> spectrum = jfft.rfft(jnp.array([1.0, 2.0, 3.0, 4.0]))
        >>> jfft.multiply(spectrum, jnp.array([0.0, 1.0, 1.0]), out=spectrum).real
        Array([ 0., -2., -2.], dtype=float32)
    """
    return _elementwise("jfft.multiply", jnp.multiply, x1, x2, out)


def divide(x1: ArrayLike, x2: ArrayLike, *, out: Out = None) -> jax.Array:
    """`x1 / x2`, as `jax.numpy.divide`. The arguments are those of `add`.

    The quotient of integers is a float, so an integer `out` is refused.

    Examples:
        >>> x = jnp.array([1.0, 2.0])
        >>> jfft.divide(x, 4, out=x)
        Array([0.25, 0.5 ], dtype=float32)
    """
    return _elementwise("jfft.divide", jnp.divide, x1, x2, out)


def _elementwise(
    caller: str, operation: Callable[..., jax.Array], x1: ArrayLike, x2: ArrayLike, out: Out
) -> jax.Array:
    operands = _arguments.as_exact(caller, "x1", x1), _arguments.as_exact(caller, "x2", x2)
    return run(caller, _combine, *operands, out=out, operation=operation)


def _combine(
    caller: str, x1: jax.Array, x2: jax.Array, *, operation: Callable[..., jax.Array]
) -> jax.Array:
    _arguments.broadcast_shapes(caller, x1=x1, x2=x2)
    return operation(x1, x2)

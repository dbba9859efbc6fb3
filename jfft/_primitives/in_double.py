"""Runs a function that computes in double precision, in a program that has x64 off.

JAX's transformations would round its doubles as they trace it again. As a primitive it stays whole
until it is lowered, and only that last trace has x64 on. Each transformation wraps the function
instead, and binds the primitive again. The operands and results are in single precision, and a
concrete double can enter whole as a pair of integers.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.interpreters import ad, mlir

from jfft._core import compat
from jfft._primitives.define import bind, jvp_in, nonzero
from jfft._primitives.tie import zero_tangent

Function = Callable[..., Sequence[jax.Array]]

_SINGLES = {np.float64: np.float32, np.complex128: np.complex64}


def in_double(function: Function, *operands: jax.Array, linear: Collection[int] = ()) -> Any:
    """Return the list `function(*operands)`, rounded to single precision.

    Args:
        function: the function to trace with x64 on. It must not close over arrays.
        operands: its arguments.
        linear: the positions of operands that it is jointly linear in. The backward pass keeps
            none of those, unless another operand is differentiated too.
    """

    def rounded(*operands: jax.Array) -> list[jax.Array]:
        return [y.astype(_SINGLES.get(y.dtype.type, y.dtype)) for y in function(*operands)]

    return bind(_in_double_p, *operands, function=rounded, linear=tuple(linear))


def packed(doubles: np.ndarray) -> np.ndarray:
    """View doubles as 32-bit integers.

    The result has two more axes: the real and imaginary parts, and the two halves of a double.
    """
    return doubles.ravel().view(np.uint32).reshape(*doubles.shape, doubles.itemsize // 8, 2)


def unpacked(halves: jax.Array) -> jax.Array:
    """Undo `packed`, inside a function that `in_double` runs."""
    parts = jnp.unstack(lax.bitcast_convert_type(halves, np.float64), axis=-1)
    return lax.complex(*parts) if len(parts) == 2 else parts[0]


def _results(*avals: Any, function: Function, linear: tuple[int, ...]) -> list[Any]:
    with jax.enable_x64(True):
        return jax.make_jaxpr(function)(*avals).out_avals


def _lower(context: Any, *operands: Any, function: Function, linear: tuple[int, ...]) -> Any:
    return compat.lower_with_x64(function, context, operands, several=True)


def _jvp(
    primals: Sequence[Any], tangents: Sequence[Any], *, function: Function, linear: tuple[int, ...]
) -> tuple[Any, Any]:
    results, moving = in_double(function, *primals, linear=linear), nonzero(tangents)
    if moving.keys() <= set(linear):
        given = next(iter(moving.values()))
        changes = {i: _zeros_like(primals[i], given) for i in linear if i not in moving}
        operands = (dict(enumerate(primals)) | changes | moving).values()
        return results, in_double(function, *operands, linear=linear)

    count, positions = len(primals), tuple(moving)

    def pushed(*operands: jax.Array) -> Any:
        changes = dict(zip(positions, operands[count:], strict=True))
        return jvp_in(function, operands[:count], changes)[1]

    added = range(count, count + len(moving))
    return results, in_double(pushed, *primals, *moving.values(), linear=added)


def _zeros_like(x: jax.Array, tangent: jax.Array) -> jax.Array:
    """Return a zero tangent. For packed doubles, which have none, return constant zeros."""
    is_packed = jnp.issubdtype(x.dtype, np.integer)
    return jnp.zeros_like(x) if is_packed else zero_tangent(jax.typeof(x), tangent)


def _transpose(
    cotangents: Sequence[Any], *operands: Any, function: Function, linear: tuple[int, ...]
) -> list[Any]:
    """Transpose by a VJP at zero, since a linear function is its own derivative."""
    if all(isinstance(cotangent, ad.Zero) for cotangent in cotangents):
        return [None] * len(operands)
    avals = {i: x.aval for i, x in enumerate(operands) if ad.is_undefined_primal(x)}
    fixed = [i for i in range(len(operands)) if i not in avals]

    def pulled(*arrays: jax.Array) -> list[jax.Array]:
        def of_linear(values: dict[int, jax.Array]) -> Any:
            values = values | dict(zip(fixed, arrays, strict=False))
            return function(*(values[i] for i in range(len(values))))

        zeros = {i: ad.instantiate_zeros(ad.Zero(aval)) for i, aval in avals.items()}
        return list(jax.vjp(of_linear, zeros)[1](list(arrays[len(fixed) :]))[0].values())

    arrays = [*(operands[i] for i in fixed), *map(ad.instantiate_zeros, cotangents)]
    gradients = in_double(pulled, *arrays, linear=range(len(fixed), len(arrays)))
    return list(map(dict(zip(avals, gradients, strict=True)).get, range(len(operands))))


def _batch(
    operands: Sequence[Any], axes: Sequence[Any], *, function: Function, linear: tuple[int, ...]
) -> tuple[Any, list[int]]:
    results = in_double(jax.vmap(function, tuple(axes)), *operands, linear=linear)
    return results, [0] * len(results)


_in_double_p = compat.new_primitive("jfft_in_double", _results, several=True)
ad.primitive_jvps[_in_double_p] = _jvp
ad.primitive_transposes[_in_double_p] = _transpose
compat.define_batch_rule(_in_double_p, _batch)
mlir.register_lowering(_in_double_p, _lower)

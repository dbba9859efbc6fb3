"""A linear map, made of other operations, with a rule of its own for the derivative in a parameter.

`jax.custom_jvp` would say the same. But reverse mode inlines it when it transposes the map, and a
second derivative then silently misses the rule. As a primitive it stays whole until it is lowered.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, Protocol, Self

import jax
import jax.numpy as jnp
from jax.interpreters import ad, mlir

from jfft._core import compat
from jfft._primitives.define import bind

# For each vmap, from the outside in: 0 or None for each operand.
_Mapped = tuple[tuple[int | None, ...], ...]


class Operator(Protocol):
    """A hashable linear map, which takes any leading axes of x as a batch.

    Its tables depend on the parameter, and are not differentiated.
    """

    @property
    def transposed(self) -> Self: ...

    def apply(self, x: jax.Array, /, *tables: jax.Array) -> jax.Array: ...

    def varied(
        self,
        at: Callable[[jax.Array], jax.Array],
        x: jax.Array,
        parameter: jax.Array,
        change: jax.Array,
        /,
    ) -> tuple[jax.Array, jax.Array]:
        """Return the map's value `at(x)`, and its derivative for that change in the parameter."""


def apply_at(
    operator: Operator, x: jax.Array, parameter: jax.Array, *tables: jax.Array
) -> jax.Array:
    """Return `operator.apply(x, *tables)`, with a derivative in the parameter of those tables."""
    return bind(_parametric_p, x, parameter, *tables, operator=operator, mapped=())


def _steps(*operands: jax.Array, operator: Operator, mapped: _Mapped) -> jax.Array:
    def apply(x: jax.Array, parameter: jax.Array, *tables: jax.Array) -> jax.Array:
        return operator.apply(x, *tables)

    return _vmapped(apply, mapped)(*operands)


def _vmapped(function: Callable[..., Any], mapped: _Mapped) -> Callable[..., Any]:
    return functools.reduce(jax.vmap, reversed(mapped), function)


def _result(*avals: Any, **params: Any) -> Any:
    return jax.make_jaxpr(functools.partial(_steps, **params))(*avals).out_avals[0]


def _jvp(
    primals: Sequence[Any], tangents: Sequence[Any], *, operator: Operator, mapped: _Mapped
) -> tuple[jax.Array, jax.Array]:
    def rule(dx: Any, change: Any, x: jax.Array, *fixed: jax.Array) -> tuple[jax.Array, jax.Array]:
        def at(x: jax.Array) -> jax.Array:
            return apply_at(operator, x, *fixed)

        if change is None:
            return at(x), at(dx)
        y, dy = operator.varied(at, x, fixed[0], change)
        return y, dy if dx is None else dy + at(dx)

    moving = [None if isinstance(tangent, ad.Zero) else tangent for tangent in tangents[:2]]
    return _vmapped(rule, tuple((*axes[:2], *axes) for axes in mapped))(*moving, *primals)


def _transpose(cotangent: Any, x: Any, *fixed: Any, operator: Operator, mapped: _Mapped) -> Any:
    if isinstance(cotangent, ad.Zero):
        return [None] * (1 + len(fixed))
    pull = functools.partial(apply_at, operator.transposed)
    pulled = _vmapped(pull, tuple((0, *axes[1:]) for axes in mapped))(cotangent, *fixed)
    shared = [level for level, axes in enumerate(mapped) if axes[0] is None]
    return [pulled.sum(shared) if shared else pulled, *[None] * len(fixed)]


def _batch(
    operands: Sequence[jax.Array], axes: Sequence[Any], *, operator: Operator, mapped: _Mapped
) -> tuple[jax.Array, int]:
    pairs = zip(operands, axes, strict=True)
    leading = (x if axis is None else jnp.moveaxis(x, axis, 0) for x, axis in pairs)
    level = tuple(None if axis is None else 0 for axis in axes)
    # The operator handles a batch that shares its tables better than `vmap` would.
    is_batch = not mapped and all(axis is None for axis in level[1:])
    levels = () if is_batch else (level, *mapped)
    return bind(_parametric_p, *leading, operator=operator, mapped=levels), 0


_parametric_p = compat.new_primitive("jfft_parametric", _result)
ad.primitive_jvps[_parametric_p] = _jvp
ad.primitive_transposes[_parametric_p] = _transpose
compat.define_batch_rule(_parametric_p, _batch)
mlir.register_lowering(_parametric_p, mlir.lower_fun(_steps, multiple_results=False))

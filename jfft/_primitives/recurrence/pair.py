"""The derivative of a recursive filter, as a pair of primitives.

Each is the other's transpose, and both take the same operands first: the signal, the coefficients,
and whatever else the backward pass keeps. So one kernel can run all of that pass.

Coefficients that the examples share were broadcast to them, so only the sum of their gradients
counts, and a pullback may give all of it to the first example. Each example's own gradient may be
wanted once `vmap` maps the pullback or the coefficients' tangent, and the sharing ends there.
"""

import functools
from collections.abc import Sequence
from typing import Any

import jax
from jax.interpreters import ad

from jfft._primitives.batches import batch_aligned
from jfft._primitives.define import Rule, bind, define_fused
from jfft._primitives.recurrence.sharing import batch_cascade


def define_pair(name: str, cores: Sequence[int], steps: Rule, **lowerings: Rule) -> Rule:
    """Define the pair of primitives, and return a function that binds the tangent one.

    Args:
        name: the name of the filter's primitive.
        cores: the rank of the core of each operand. The filter's results have the types of the
            first, which is the signal, and of the third, which is the state if there is one.
        steps: `(operands, tangents) -> the results' tangents`. `tangents` has an entry for the
            position of each operand that is differentiated.
        lowerings: rules for the pullback, named as in `define`. They take the operands and then the
            cotangents, and return the gradients of the operands whose positions are in `moving`.
    """
    count = len(cores)
    results = slice(0, min(count, 3), 2)  # The signal, and the state if there is one.

    def push(*operands: jax.Array, moving: tuple[int, ...], **params: Any) -> list[jax.Array]:
        return steps(operands[:count], dict(zip(moving, operands[count:], strict=True)), **params)

    def pull(*operands: jax.Array, moving: tuple[int, ...], **params: Any) -> list[jax.Array]:
        return pull_by_steps(steps, operands[:count], operands[count:], moving, **params)

    def batch_pull(operands: Sequence[Any], axes: Sequence[Any], **params: Any) -> Any:
        rule = batch_aligned(lambda: pull_p, [*cores, *cores[results]])
        return rule(operands, axes, **params | {"is_shared": False})

    def batch_push(operands: Sequence[Any], axes: Sequence[Any], **params: Any) -> Any:
        every = [*cores, *(cores[i] for i in params["moving"])]
        tangent_axes = dict(zip(params["moving"], axes[count:], strict=True))
        params["is_shared"] &= tangent_axes.get(1) is None
        return batch_cascade(lambda: push_p, every)(operands, axes, **params)

    def transpose(
        other: Any, function: Rule, cotangents: Any, *operands: Any, **params: Any
    ) -> Any:
        if all(isinstance(cotangent, ad.Zero) for cotangent in cotangents):
            return [None] * len(operands)
        cotangents = list(map(ad.instantiate_zeros, cotangents))
        if any(map(ad.is_undefined_primal, operands[:count])):  # It is linear in the signal too.
            return pull_at_zero(functools.partial(function, **params), operands, cotangents)
        pulled = [*[None] * count, *bind(other, *operands[:count], *cotangents, **params)]
        return [
            g if ad.is_undefined_primal(x) else None for x, g in zip(operands, pulled, strict=True)
        ]

    def derivative(operands: Sequence[Any], tangents: dict[int, Any], **params: Any) -> Any:
        return bind(push_p, *operands, *tangents.values(), moving=tuple(tangents), **params)

    push_p: Any = define_fused(
        f"{name}_tangent",
        steps=push,
        result=lambda *avals, **params: [x.update(weak_type=False) for x in avals[results]],
        batch=batch_push,
        several=True,
    )
    pull_p: Any = define_fused(
        f"{name}_pullback",
        steps=pull,
        result=lambda *avals, moving, **params: [avals[i].update(weak_type=False) for i in moving],
        batch=batch_pull,
        several=True,
        uses_doubles=True,
        **lowerings,
    )
    ad.primitive_transposes[push_p] = functools.partial(transpose, pull_p, push)
    ad.primitive_transposes[pull_p] = functools.partial(transpose, push_p, pull)
    return derivative


def pull_by_steps(
    steps: Rule,
    operands: Sequence[jax.Array],
    cotangents: Sequence[jax.Array],
    moving: tuple[int, ...],
    **params: Any,
) -> list[jax.Array]:
    """Transpose the `steps` of `define_pair`."""

    def linear(*tangents: jax.Array) -> list[jax.Array]:
        return steps(operands, dict(zip(moving, tangents, strict=True)), **params)

    return list(jax.linear_transpose(linear, *(operands[i] for i in moving))(list(cotangents)))


def pull_at_zero(function: Rule, operands: Sequence[Any], cotangents: list[Any]) -> list[Any]:
    """Transpose a function that is linear in its undefined operands, though JAX cannot see it."""
    by_position = dict(enumerate(operands))
    zeros = {
        i: ad.instantiate_zeros(ad.Zero(x.aval))
        for i, x in by_position.items()
        if ad.is_undefined_primal(x)
    }
    _, pull = jax.vjp(lambda linear: function(*(by_position | linear).values()), zeros)
    (pulled,) = pull(cotangents)
    return [pulled.get(i) for i in by_position]

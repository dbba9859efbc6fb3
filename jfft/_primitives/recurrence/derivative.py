"""The derivative of a cascade of real biquads, as a pair of primitives.

Each is the other's transpose, and both take the cascade's own operands: the signal, the sections
and perhaps a state. So the backward pass keeps only those, and one kernel runs all of it.

Sections that the examples share were broadcast to them, so only the sum of their gradients counts,
and the portable pullback gives all of it to the first example. Each example's own gradient may be
wanted once `vmap` maps the pullback or the sections' tangent, and the sharing ends there.
"""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.interpreters import ad

from jfft._kernels.call import call_kernel
from jfft._kernels.loader import declare_handler
from jfft._primitives.arrays import reversed_if
from jfft._primitives.batches import batch_aligned
from jfft._primitives.define import Rule, Target, bind, define_fused
from jfft._primitives.recurrence.biquads import filter_biquads
from jfft._primitives.recurrence.by_blocks import keeping_the_past
from jfft._primitives.recurrence.sharing import batch_cascade, distinct

_HANDLER = declare_handler("jfft_pullback_v2")

_CORES = 1, 3, 2


def are_real_biquads(sections: jax.Array) -> bool:
    return sections.shape[-1] == 3 and not jnp.iscomplexobj(sections)


def define_derivative(name: str, count: int, steps: Rule) -> Rule:
    """Define the pair of primitives, and return a function that binds the tangent one.

    Args:
        name: the name of the cascade's primitive.
        count: the number of its operands. Its results have the types of the signal and the state.
        steps: `(operands, tangents) -> the results' tangents`. `tangents` has an entry for the
            position of each operand that is differentiated.
    """
    cores = _CORES[:count]

    def push(*operands: jax.Array, moving: tuple[int, ...], **params: Any) -> list[jax.Array]:
        return steps(operands[:count], dict(zip(moving, operands[count:], strict=True)), **params)

    def pull(*operands: jax.Array, moving: tuple[int, ...], **params: Any) -> list[jax.Array]:
        linear = functools.partial(push, *operands[:count], moving=moving, **params)
        transposed = jax.linear_transpose(linear, *(operands[i] for i in moving))
        return list(transposed(list(operands[count:])))

    def pull_native(
        target: Target,
        *operands: jax.Array,
        moving: tuple[int, ...],
        is_backwards: bool = False,
        **params: Any,
    ) -> list[jax.Array]:
        x, cotangent = operands[0], operands[count]
        sections, *state = (values.astype(float) for values in operands[1:count])
        final = [values.astype(float) for values in operands[count + 1 :]]
        gradients = call_kernel(
            _HANDLER,
            [x, sections, *state],
            *(cotangent, x, sections, *state, *final),
            batch_rank=x.ndim - 1,
            attributes={"is_backwards": is_backwards},
        )
        return [gradients[i].astype(operands[i].dtype) for i in moving]

    def pull_portable(
        target: Target, *operands: jax.Array, moving: tuple[int, ...], **params: Any
    ) -> list[jax.Array]:
        x, sections = operands[:2]
        if 0 in x.shape or {jnp.finfo(x.dtype).bits, jnp.finfo(sections.dtype).bits} != {32}:
            return pull(*operands, moving=moving, **params)
        gradients = _pull_by_blocks(target, operands[:count], operands[count:], **params)
        return [gradients[i] for i in moving]

    def batch_pull(operands: Sequence[Any], axes: Sequence[Any], **params: Any) -> Any:
        rule = batch_aligned(lambda: pull_p, cores + cores[::2])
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
            return _pull_at_zero(functools.partial(function, **params), operands, cotangents)
        pulled = [*[None] * count, *bind(other, *operands[:count], *cotangents, **params)]
        return [
            g if ad.is_undefined_primal(x) else None for x, g in zip(operands, pulled, strict=True)
        ]

    def derivative(operands: Sequence[Any], tangents: dict[int, Any], **params: Any) -> Any:
        return bind(push_p, *operands, *tangents.values(), moving=tuple(tangents), **params)

    push_p: Any = define_fused(
        f"{name}_tangent",
        steps=push,
        result=lambda *avals, **params: [x.update(weak_type=False) for x in avals[:count:2]],
        batch=batch_push,
        several=True,
    )
    pull_p: Any = define_fused(
        f"{name}_pullback",
        steps=pull,
        result=lambda *avals, moving, **params: [avals[i].update(weak_type=False) for i in moving],
        batch=batch_pull,
        portable=pull_portable,
        native=pull_native,
        several=True,
        uses_doubles=True,
    )
    ad.primitive_transposes[push_p] = functools.partial(transpose, pull_p, push)
    ad.primitive_transposes[pull_p] = functools.partial(transpose, push_p, pull)
    return derivative


def _pull_by_blocks(
    target: Target,
    operands: Sequence[jax.Array],
    cotangents: Sequence[jax.Array],
    *,
    is_shared: bool,
    is_backwards: bool = False,
) -> list[jax.Array]:
    """Differentiate the block products and their tables, for the whole cascade at once."""

    def filtered(x: jax.Array, sections: jax.Array, *state: jax.Array) -> list[jax.Array]:
        sections, x = distinct(target, sections, is_shared), reversed_if(is_backwards, x)
        y, final = filter_biquads(target, sections, x, *state, is_guarded=False)
        return [y, final][: len(cotangents)]

    def pulled(from_the_end: jax.Array) -> list[jax.Array]:
        """The transpose of a causal filter is causal too, once time is reversed."""
        dx, *others = jax.vjp(filtered, *operands)[1]([from_the_end[..., ::-1], *cotangents[1:]])
        flat = (lax.collapse(gradient, dx.ndim - 1) for gradient in others)
        return [reversed_if(not is_backwards, dx), *flat]

    dx, *flat = keeping_the_past(pulled, reversed_if(not is_backwards, cotangents[0]))
    others = (gradient.reshape(x.shape) for gradient, x in zip(flat, operands[1:], strict=True))
    return [reversed_if(not is_backwards, dx), *others]


def _pull_at_zero(function: Rule, operands: Sequence[Any], cotangents: list[Any]) -> list[Any]:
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

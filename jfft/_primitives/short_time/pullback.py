"""Defines a fused primitive whose gradient for its first operand is fused too.

The derivative in that operand is a pair of primitives, each the other's transpose: one maps the
operand's tangent to the result's, and the other the result's cotangent to the operand's. Both take
the fused primitive's own operands, so the backward pass keeps only those, and one kernel can run
all of it. In plain JAX the pair repeats the forward steps, and XLA merges the copies that fall in
one program.

Every other derivative, and every higher one, is that of the composed steps.
"""

import functools
from collections.abc import Sequence
from typing import Any

import jax
from jax.extend.core import Primitive
from jax.interpreters import ad

from jfft._primitives.batches import align_batches, mapped_to_front
from jfft._primitives.define import Rule, Target, bind, define_fused, jvp_in, nonzero


def define_with_pullback(
    name: str,
    *,
    steps: Rule,
    result: Rule,
    native: Rule,
    native_pullback: Rule,
    cpu_steps: Rule | None = None,
    batched: int = 1,
) -> Primitive:
    """Make a primitive that computes `steps(*operands)`, with a kernel for each direction.

    Args:
        name, steps, result: as for `define_fused`.
        native: as for `define`, but it returns None where the kernel does not apply.
        native_pullback: `(target, cotangent, *operands) -> the first operand's cotangent`, or None.
        cpu_steps: what replaces `steps` in both directions on a CPU, where no kernel runs.
        batched: how many of the leading operands have the result's batch axes and then one axis
            more. The examples share the others.
    """

    def push(tangent: jax.Array, *operands: jax.Array, **params: Any) -> jax.Array:
        return jvp_in(functools.partial(steps, **params), operands, {0: tangent})[1]

    pull = functools.partial(_pull, steps)
    cpu_steps = cpu_steps or steps

    def jvp(primals: Sequence[Any], tangents: Sequence[Any], **params: Any) -> tuple[Any, Any]:
        moving = nonzero(tangents)
        if moving.keys() != {0}:
            return jvp_in(functools.partial(steps, **params), primals, moving)
        return bind(fused_p, *primals, **params), bind(push_p, moving[0], *primals, **params)

    fused_p: Any = define_fused(
        name,
        steps=steps,
        result=result,
        batch=_batch_rule(lambda: fused_p, steps, batched),
        **_cpu_lowerings(native, cpu_steps),
    )
    push_p: Any = define_fused(
        f"{name}_tangent",
        steps=push,
        result=lambda tangent, *avals, **params: result(*avals, **params),
        batch=_batch_rule(lambda: push_p, push, batched, linear=1),
    )
    pull_p: Any = define_fused(
        f"{name}_pullback",
        steps=pull,
        result=lambda cotangent, x, *others, **params: x.update(weak_type=False),
        batch=_batch_rule(lambda: pull_p, pull, batched, linear=1),
        **_cpu_lowerings(native_pullback, functools.partial(_pull, cpu_steps)),
    )
    ad.primitive_jvps[fused_p] = jvp
    ad.primitive_transposes[push_p] = functools.partial(_transpose, pull_p)
    ad.primitive_transposes[pull_p] = functools.partial(_transpose, push_p)
    return fused_p


def _pull(
    steps: Rule, cotangent: jax.Array, x: jax.Array, *others: Any, **params: Any
) -> jax.Array:
    return jax.vjp(lambda x: steps(x, *others, **params), x)[1](cotangent)[0]


def _cpu_lowerings(kernel: Rule, steps: Rule) -> dict[str, Rule]:
    def native(target: Target, *operands: jax.Array, **params: Any) -> jax.Array:
        result = kernel(target, *operands, **params)
        return steps(*operands, **params) if result is None else result

    return {"native": native, "cpu": lambda target, *operands, **params: steps(*operands, **params)}


def _transpose(
    other: Primitive, cotangent: Any, linear: Any, *operands: jax.Array, **params: Any
) -> list[Any]:
    is_zero = isinstance(cotangent, ad.Zero)
    pulled = None if is_zero else bind(other, cotangent, *operands, **params)
    return [pulled, *[None] * len(operands)]


def _batch_rule(primitive: Rule, steps: Rule, batched: int, linear: int = 0) -> Rule:
    """Make a batching rule. `linear` is 1 if a tangent or a cotangent precedes the operands.

    The primitive stays whole if just the operands with batch axes are mapped. Otherwise the rule
    maps `steps`, which does only once whatever the examples share.
    """

    def batch(operands: Sequence[Any], axes: Sequence[Any], **params: Any) -> tuple[Any, int]:
        count = linear + batched
        if None in axes[linear:count] or any(axis is not None for axis in axes[count:]):
            return jax.vmap(functools.partial(steps, **params), tuple(axes))(*operands), 0
        leading = mapped_to_front(operands[:count], axes[:count])
        batch_rank = leading[linear].ndim - 1
        aligned = align_batches(*((x, x.ndim - batch_rank) for x in leading))
        return bind(primitive(), *aligned, *operands[count:], **params), 0

    return batch

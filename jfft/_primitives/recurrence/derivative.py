"""The derivative of a cascade of real biquads, as a pair of primitives.

Each is the other's transpose, and both take the cascade's own operands: the signal, the sections
and perhaps a state. So the backward pass keeps only those, and one kernel runs all of it.
"""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.interpreters import ad

from jfft._kernels.call import call_kernel
from jfft._primitives.batches import batch_aligned
from jfft._primitives.define import Rule, Target, bind, define_fused

_CORES = 1, 3, 2


def are_real_biquads(sections: jax.Array) -> bool:
    return sections.shape[-1] == 3 and not jnp.iscomplexobj(sections)


def define_derivative(name: str, count: int, steps: Rule) -> Rule:
    """`steps`, as a function that binds a primitive.

    Args:
        name: that of the cascade's primitive.
        count: of its operands. Its results are like the signal and the state.
        steps: `(operands, tangents) -> the results' tangents`. `tangents` has an entry for the
            position of each operand that moves.
    """
    cores = _CORES[:count]

    def push(*operands: jax.Array, moving: tuple[int, ...], **params: Any) -> list[jax.Array]:
        return steps(operands[:count], dict(zip(moving, operands[count:], strict=True)), **params)

    def pull(*operands: jax.Array, moving: tuple[int, ...], **params: Any) -> list[jax.Array]:
        linear = functools.partial(push, *operands[:count], moving=moving, **params)
        transposed = jax.linear_transpose(linear, *(operands[i] for i in moving))
        return list(transposed(list(operands[count:])))

    def pull_native(
        target: Target, *operands: jax.Array, moving: tuple[int, ...], is_backwards: bool = False
    ) -> list[jax.Array]:
        (x, sections, *state), (cotangent, *final) = operands[:count], operands[count:]
        gradients = call_kernel(
            "pullback",
            [x, sections, *state],
            *(cotangent, x, sections, *state, *final),
            batch_rank=x.ndim - 1 if target.is_partitioned else None,
            attributes={"is_backwards": is_backwards},
        )
        return [gradients[i] for i in moving]

    def batch_push(operands: Sequence[Any], axes: Sequence[Any], **params: Any) -> Any:
        every = [*cores, *(cores[i] for i in params["moving"])]
        return batch_aligned(lambda: push_p, every)(operands, axes, **params)

    def transpose_push(cotangents: Any, *operands: Any, **params: Any) -> list[Any]:
        if all(isinstance(cotangent, ad.Zero) for cotangent in cotangents):
            return [None] * len(operands)
        pulled = bind(pull_p, *operands[:count], *map(ad.instantiate_zeros, cotangents), **params)
        return _for_linear(operands, count, pulled)

    def transpose_pull(cotangents: Any, *operands: Any, **params: Any) -> list[Any]:
        pushed = bind(push_p, *operands[:count], *map(ad.instantiate_zeros, cotangents), **params)
        return _for_linear(operands, count, pushed)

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
        batch=batch_aligned(lambda: pull_p, cores + cores[::2]),
        native=pull_native,
        several=True,
    )
    ad.primitive_transposes[push_p] = transpose_push
    ad.primitive_transposes[pull_p] = transpose_pull
    return derivative


def _for_linear(operands: Sequence[Any], count: int, cotangents: Sequence[Any]) -> list[Any]:
    pairs = zip(operands, [None] * count + list(cotangents), strict=True)
    return [cotangent if ad.is_undefined_primal(x) else None for x, cotangent in pairs]

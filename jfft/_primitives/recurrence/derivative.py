"""The derivative of a cascade of real biquads, as the pair of primitives of `pair.py`.

They take only the cascade's own operands: the signal, the sections and perhaps a state.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jfft._kernels.call import call_kernel
from jfft._kernels.loader import declare_handler
from jfft._primitives.arrays import reversed_if
from jfft._primitives.define import Rule, Target
from jfft._primitives.recurrence.biquads import filter_biquads
from jfft._primitives.recurrence.by_blocks import keeping_the_past
from jfft._primitives.recurrence.pair import define_pair, pull_by_steps
from jfft._primitives.recurrence.sharing import distinct

_HANDLER = declare_handler("jfft_pullback_v2")

_CORES = 1, 3, 2


def are_real_biquads(sections: jax.Array) -> bool:
    return sections.shape[-1] == 3 and not jnp.iscomplexobj(sections)


def define_derivative(name: str, count: int, steps: Rule) -> Rule:
    """Call `define_pair` for a cascade whose primitive has `count` operands."""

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
            return pull_by_steps(steps, operands[:count], operands[count:], moving, **params)
        gradients = _pull_by_blocks(target, operands[:count], operands[count:], **params)
        return [gradients[i] for i in moving]

    return define_pair(name, _CORES[:count], steps, portable=pull_portable, native=pull_native)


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

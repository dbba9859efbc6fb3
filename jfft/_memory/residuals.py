"""Lists the arrays that a backward pass keeps."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax

from jfft._core import compat
from jfft._core.arrays import as_operand
from jfft._core.public import public
from jfft._dispatch.placement import spec_of
from jfft._memory.user_call import UserCall


@public
def saved_for_backward(fn: Callable[..., Any], *args: Any) -> list[jax.ShapeDtypeStruct]:
    """List the arrays that reverse-mode differentiation of `fn` keeps for its backward pass.

    `fn` is only traced, so nothing is computed or consumed. Under `jit`, XLA may recompute some of
    these arrays and so keep less.

    Args:
        fn: A function that `jax.vjp` can differentiate.
        *args: The arguments of `fn`. It is differentiated with respect to every array, float and
            `jax.ShapeDtypeStruct` among them. Anything else is passed on as it is.

    Returns:
        A list with a `jax.ShapeDtypeStruct` for each kept array. An array is listed once, however
        many steps use it. Arguments, and arrays that `fn` closes over, count if they are kept.

    Examples:
        >>> x = jnp.ones((8, 64))
        >>> jfft.saved_for_backward(jfft.rfft, x)
        []
        >>> jfft.saved_for_backward(lambda x: jfft.rfft(x * x), x)
        [ShapeDtypeStruct(shape=(8, 64), dtype=float32)]
    """
    call, operands = UserCall.split(fn, args, {})

    def pullback(*operands: jax.Array) -> Any:
        return jax.vjp(lambda *operands: call(*operands), *operands)[1]

    specs = (
        x if isinstance(x, jax.ShapeDtypeStruct) else spec_of(as_operand("an argument", x))
        for x in operands
    )
    kept = compat.stored_outputs(jax.make_jaxpr(pullback)(*specs))
    return [jax.ShapeDtypeStruct(aval.shape, aval.dtype) for aval in kept]

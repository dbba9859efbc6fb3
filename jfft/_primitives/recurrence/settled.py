"""The cascade of `fixed.py`, as if its first sample had always been the input.

This is one pass of a zero-phase filter. The kernel finds the state itself and runs in either
direction, which spares XLA most of the loops that it would compile for each new length.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.interpreters import ad

from jfft._kernels.call import call_kernel
from jfft._kernels.loader import declare_handler
from jfft._primitives.arrays import by_parts, reversed_if
from jfft._primitives.batches import align_batches
from jfft._primitives.define import Target, bind, define_fused
from jfft._primitives.recurrence.sharing import are_shared, batch_cascade
from jfft._primitives.recurrence.stateful import from_state
from jfft._primitives.recurrence.steady import steady_state

_HANDLER = declare_handler("jfft_settled_v1")


def from_steady(sections: jax.Array, x: jax.Array, is_backwards: bool = False) -> jax.Array:
    """Filter the last axis of x, from its end if `is_backwards`. Batch axes broadcast."""
    params = {"is_shared": are_shared(sections), "is_backwards": is_backwards}
    x, sections = align_batches((x, 1), (sections, 3))
    if jnp.iscomplexobj(sections):
        return _steps(x, sections, **params)
    return by_parts(lambda x: bind(settled_p, x, sections, **params), x)


def _steps(x: jax.Array, sections: jax.Array, *, is_shared: bool, is_backwards: bool) -> jax.Array:
    x, dtype = reversed_if(is_backwards, x), np.promote_types(x.dtype, sections.dtype)
    state = x[..., None, :1].astype(dtype) * steady_state(sections).astype(dtype)
    return reversed_if(is_backwards, from_state(sections, x, state, is_shared)[0])


def _native(target: Target, x: jax.Array, sections: jax.Array, **params: Any) -> jax.Array:
    doubles, attributes = sections.astype(float), {"is_backwards": params["is_backwards"]}
    return call_kernel(_HANDLER, x, x, doubles, batch_rank=x.ndim - 1, attributes=attributes)


def _transpose(cotangent: Any, x: Any, sections: jax.Array, **params: Any) -> list[Any]:
    if isinstance(cotangent, ad.Zero):
        return [None, None]
    linear = functools.partial(_steps, sections=sections, **params)
    return [*jax.linear_transpose(linear, cotangent)(cotangent), None]


settled_p: Any = define_fused(
    "jfft_settled_recurrence",
    steps=_steps,
    result=lambda x, sections, **params: x.update(weak_type=False),
    batch=batch_cascade(lambda: settled_p, (1, 3)),
    native=_native,
    uses_doubles=True,
)
ad.primitive_transposes[settled_p] = _transpose

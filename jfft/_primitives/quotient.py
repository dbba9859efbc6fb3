"""A division that is rounded as well on a GPU or TPU as on a CPU.

XLA's float32 division on a GPU is up to 2 ulp off, which is enough to move a pole near 1. One step
of refinement with the exact remainder gives the nearest float, except very near to a tie.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.interpreters import ad

from jfft._core import compat
from jfft._core.twofloat import TwoFloat
from jfft._primitives.batches import batch_aligned
from jfft._primitives.define import Target, bind, define


def divide_rows(x: jax.Array, divisor: jax.Array) -> jax.Array:
    """Divide x by an array of the same type, except that its last axis has length 1."""
    return bind(_quotient_p, x, divisor) if x.dtype == np.float32 else x / divisor


def refined(rough: jax.Array, x: jax.Array, divisor: jax.Array) -> jax.Array:
    """Correct a quotient that is a few ulp off. One that is exact or not finite stays as it is."""
    product = TwoFloat.of(rough).times(TwoFloat.of(divisor))
    better = rough + ((x - product.high) - product.low) / divisor
    return jnp.where(jnp.isfinite(better), better, rough)


def _portable(target: Target, x: jax.Array, divisor: jax.Array) -> jax.Array:
    return x / divisor if target.platform == "cpu" else refined(x / divisor, x, divisor)


def _transpose(cotangent: Any, x: Any, divisor: jax.Array) -> list[jax.Array | None]:
    return [None if isinstance(cotangent, ad.Zero) else cotangent / divisor, None]


def _taylor(primals: Sequence[Any], series: Sequence[Any]) -> tuple[jax.Array, Any]:
    return divide_rows(*primals), compat.taylor_series(jnp.divide, primals, series)


_quotient_p: Any = define(
    "jfft_quotient",
    result=lambda x, divisor: x.update(weak_type=False),
    batch=batch_aligned(lambda: _quotient_p, (1, 1)),
    portable=_portable,
)
ad.defjvp2(
    _quotient_p,
    lambda tangent, quotient, x, divisor: tangent / divisor,
    lambda tangent, quotient, x, divisor: tangent * (-quotient / divisor),
)
ad.primitive_transposes[_quotient_p] = _transpose
compat.define_taylor_rule(_quotient_p, _taylor)

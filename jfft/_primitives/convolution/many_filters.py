"""Many filters of one real signal, whose taps a formula makes from one parameter for each.

The kernel shares each block's spectrum among the filters, and writes their outputs from the cache.
"""

from collections.abc import Sequence
from typing import Any, Protocol

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core import compat
from jfft._kernels.call import call_kernel
from jfft._kernels.loader import declare_handler
from jfft._primitives.define import Target, bind, define_fused

_HANDLER = declare_handler("jfft_many_filters_v1")


class Family(Protocol):
    """Filters whose middle tap meets each output's own sample. It compares by value."""

    @property
    def is_complex(self) -> bool: ...

    @property
    def radius(self) -> int: ...

    def taps(self, parameters: jax.Array, rank: int) -> jax.Array:
        """Return `2 * radius + 1` taps for each parameter, on the last of `rank` axes."""

    def steps(self, x: jax.Array, parameters: jax.Array) -> jax.Array:
        """Compute `filter_by_each` in plain JAX."""


def filter_by_each(x: jax.Array, parameters: jax.Array, family: Family) -> jax.Array:
    """Convolve the last axis of x, and return an array of shape (len(parameters), *x.shape)."""
    return bind(many_filters_p, x, parameters, family=family)


def _result(x: Any, parameters: Any, *, family: Family) -> compat.Aval:
    return x.update(
        shape=(*parameters.shape, *x.shape),
        dtype=np.promote_types(x.dtype, np.complex64) if family.is_complex else x.dtype,
        sharding=compat.with_partitions(x.sharding, (None, *compat.partitions(x))),
        weak_type=False,
    )


def _batch(operands: Sequence[Any], axes: Sequence[Any], *, family: Family) -> tuple[Any, int]:
    if axes[1] is not None:
        return jax.vmap(family.steps, tuple(axes))(*operands), 0
    return filter_by_each(jnp.moveaxis(operands[0], axes[0], 0), operands[1], family), 1


def _native(target: Target, x: jax.Array, parameters: jax.Array, *, family: Family) -> jax.Array:
    # The kernel takes all the taps at once, which may not need more memory than the result. Its
    # batch axes do not lead, so they cannot be declared to a partitioner.
    if 2 * family.radius >= x.size or target.is_partitioned:
        return family.steps(x, parameters)
    result = _result(jax.typeof(x), parameters, family=family)
    return call_kernel(_HANDLER, result, x, family.taps(parameters, 2), attributes={})


many_filters_p = define_fused(
    "jfft_many_filters",
    steps=lambda x, parameters, *, family: family.steps(x, parameters),
    result=_result,
    batch=_batch,
    native=_native,
)

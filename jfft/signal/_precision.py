"""The dtype in which a filter computes, and the one that it returns."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft import _arguments


def restored(y: jax.Array, signal: jax.Array) -> jax.Array:
    """A real result in the signal's own dtype, if that is a float narrower than it computed in."""
    is_narrow = jnp.issubdtype(signal.dtype, np.floating) and signal.dtype.itemsize < 4
    return y.astype(signal.dtype) if is_narrow and not jnp.iscomplexobj(y) else y


def like_signal(y: jax.Array, signal: jax.Array, axis: int = -1) -> jax.Array:
    """Move the last axis of a result back to `axis`, and round it to the signal's precision."""
    like: Any = np.zeros((), _arguments.precision_of(signal))
    return restored(jnp.moveaxis(_arguments.to_precision(y, like), -1, axis), signal)


def coefficients(caller: str, name: str, values: jax.Array, signal: jax.Array) -> jax.Array:
    """As floats in the precision of a signal that is being computed on."""
    return _arguments.to_precision(_arguments.to_inexact(caller, name, values), signal)


def alike(*arrays: jax.Array) -> list[jax.Array]:
    """Of one precision already: all complex if any is, and of one rank."""
    is_complex, rank = any(map(jnp.iscomplexobj, arrays)), max(x.ndim for x in arrays)
    ranked = (jax.lax.broadcast_to_rank(x, rank) for x in arrays)
    return [_arguments.to_complex(x) if is_complex else x for x in ranked]

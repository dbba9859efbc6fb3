"""Array helpers that lowerings and transforms share: padding, cropping and complex parts."""

from collections.abc import Callable, Mapping

import jax
import jax.numpy as jnp
import numpy as np


def resize(x: jax.Array, lengths: Mapping[int, int]) -> jax.Array:
    """Crop or zero-pad the end of each axis in `lengths` to its given length."""
    growth = [lengths.get(axis, size) - size for axis, size in enumerate(x.shape)]
    if all(amount == 0 for amount in growth):
        return x
    return jax.lax.pad(x, np.zeros((), x.dtype), [(0, amount, 0) for amount in growth])


def pad_axis(x: jax.Array, axis: int, before: int, after: int) -> jax.Array:
    """Pad one axis, which is counted from the front, with zeros."""
    padding = [(before, after, 0) if i == axis else (0, 0, 0) for i in range(x.ndim)]
    return jax.lax.pad(x, np.zeros((), x.dtype), padding) if before or after else x


def pad_last(x: jax.Array, before: int, after: int) -> jax.Array:
    """Pad the last axis with zeros. A negative amount crops, even past the other end."""
    n, length = x.shape[-1], before + x.shape[-1] + after
    first = min(max(-before, 0), n)
    x = x[..., first : max(first, n + min(after, 0))]
    before = min(max(before, 0), length - x.shape[-1])
    padding = [(0, 0, 0)] * (x.ndim - 1) + [(before, length - before - x.shape[-1], 0)]
    return x if x.shape[-1] == length else jax.lax.pad(x, np.zeros((), x.dtype), padding)


def reversed_if(is_reversed: bool, x: jax.Array) -> jax.Array:
    """Reverse the last axis if `is_reversed` is true."""
    return x[..., ::-1] if is_reversed else x


def by_parts(function: Callable[[jax.Array], jax.Array], x: jax.Array) -> jax.Array:
    """Apply a real linear function to x, or to both parts of x if it is complex."""
    if not jnp.iscomplexobj(x):
        return function(x)
    return jax.lax.complex(function(x.real), function(x.imag))

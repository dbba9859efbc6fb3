"""Shrinks or removes the coefficients on one side of a threshold."""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core.arguments import one_of
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import broadcast_shapes
from jfft._core.dtypes import cast_to_input_dtype, promote, to_coefficients, to_inexact, to_real
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._primitives.polar import is_zero, radius_of

_MODES = ("soft", "hard", "garrote", "garotte", "greater", "less")


@public
def threshold(
    data: ArrayLike, value: ArrayLike, mode: str = "soft", substitute: ArrayLike = 0
) -> jax.Array:
    """Replace the samples below a threshold, and perhaps shrink the rest, as `pywt.threshold`.

    Its gradients are finite everywhere, at zero too.

    Args:
        data: A real or complex array. Differentiable.
        value: The threshold: a number, or an array that broadcasts with `data`. Differentiable in
            the modes "soft" and "garrote".
        mode: "hard" replaces each sample whose magnitude is below `value`. "soft" also takes
            `value` off the magnitude of the others, and "garrote" takes off `value**2 / magnitude`.
            "greater" replaces the real samples that are below `value`, and "less" those above it.
        substitute: What the replaced samples become. Differentiable.

    Returns:
        An array of floats with the precision of `data`.

    Examples:
        >>> jfft.wavelets.threshold([-4, -1, 0, 2, 8], 2)
        Array([-2.,  0.,  0.,  0.,  6.], dtype=float32)
    """
    arrays = {"data": data, "value": value, "substitute": substitute}
    arrays = {name: as_signal(name, array) for name, array in arrays.items()}
    broadcast_shapes(**arrays)
    return run(_threshold, *arrays.values(), mode=one_of("mode", mode, _MODES))


def _threshold(data: jax.Array, value: jax.Array, substitute: jax.Array, *, mode: str) -> jax.Array:
    rank = max(array.ndim for array in (data, value, substitute))
    x = lax.broadcast_to_rank(to_inexact("data", data), rank)
    limit = lax.broadcast_to_rank(to_real("value", value, like=x), rank)
    if mode in ("greater", "less"):
        if jnp.iscomplexobj(x):
            raise value_error(f"data is complex, and mode {mode!r} needs an order. Pass real data.")
        is_replaced = x < limit if mode == "greater" else x > limit
    else:
        size = radius_of(x) if jnp.iscomplexobj(x) else abs(x)
        is_replaced = size < limit
        if mode != "hard":
            x = _shrunk(x, size, limit, is_replaced, is_soft=mode == "soft")
    x, substitute = promote(x, to_coefficients("substitute", substitute, x))
    return cast_to_input_dtype(jnp.where(is_replaced, substitute, x), data)


def _shrunk(
    x: jax.Array, size: jax.Array, limit: jax.Array, is_replaced: jax.Array, *, is_soft: bool
) -> jax.Array:
    if is_soft and not jnp.iscomplexobj(x):
        return x - jnp.sign(x) * limit
    is_unchanged = is_replaced | is_zero(size) | jnp.isinf(size)
    size, limit = jnp.where(is_unchanged, 1, size), jnp.where(is_unchanged, 0, limit)
    # The quotient rule would square the size, which may leave the range of the floats.
    scale = 1 / lax.stop_gradient(size)
    ratio = limit * scale / (size * scale)
    return x * (1 - ratio if is_soft else jnp.maximum(1 - ratio * ratio, 0)).astype(x.dtype)

"""The shapes that a recursive filter's signal, coefficients and state have to agree on."""

import jax
import jax.numpy as jnp

from jfft import _arguments
from jfft.signal._precision import coefficients


def check_batches(caller: str, **batches: tuple[int, ...]) -> tuple[int, ...]:
    try:
        return jnp.broadcast_shapes(*batches.values())
    except ValueError:
        shapes = " and ".join(f"{name} has {shape}" for name, shape in batches.items())
        raise ValueError(f"{caller}: as batch axes, {shapes}. Make them broadcast.") from None


def checked_state(
    caller: str, zi: jax.Array, x: jax.Array, shape: tuple[int, ...], *exact_axes: int
) -> jax.Array:
    """In the signal's precision. Its batch axes may have size 1."""
    fits = zi.ndim == len(shape) and all(
        has == needs or (has == 1 and axis - zi.ndim not in exact_axes)
        for axis, (has, needs) in enumerate(zip(zi.shape, shape, strict=True))
    )
    if not fits:
        raise ValueError(f"{caller}: zi has shape {zi.shape}. Pass a state of shape {shape}.")
    return coefficients(caller, "zi", zi, x)


def from_back(caller: str, axis: int, x: jax.Array) -> int:
    """Counted so, an axis stays right when coefficients add batch axes in front."""
    return _arguments.resolve_axis(caller, axis, x.shape) - x.ndim

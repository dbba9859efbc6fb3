"""Linear prediction by Burg's method."""

from __future__ import annotations

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import static_int, static_length
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import length_along
from jfft._core.dtypes import to_real
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.signals import in_units_of, signal_last
from jfft._primitives.arrays import pad_last
from jfft._primitives.batches import zeros_last
from jfft._primitives.scaling import finite_peak

_State = tuple[jax.Array, jax.Array, jax.Array, jax.Array]


@public
def lpc(y: ArrayLike, *, order: int, axis: int = -1) -> jax.Array:
    """Fit an all-pole model by Burg's method, as `librosa.lpc`.

    `signal.lfilter(a, 1, y)` gives the error of the prediction, and `signal.lfilter(1, a, error)`
    the signal again. The model is stable, except that rounding can spoil one whose signal is almost
    wholly predictable, such as a pure tone: add a little noise to that. Silence gives
    `[1, 0, ..., 0]`, with a gradient of zero.

    Args:
        y: A real signal, or a batch such as its frames. Differentiable.
        order: The number of past samples from which each is predicted, below the signal's length.
        axis: The time axis.

    Returns:
        The denominator `a` in the precision of `y`, with `order + 1` coefficients along `axis`, of
        which the first is 1.

    Examples:
        >>> jfft.audio.lpc(jnp.cos(jnp.pi / 3 * jnp.arange(600)), order=2).round(1)
        Array([ 1., -1.,  1.], dtype=float32)
    """
    y, order, axis = as_signal("y", y), static_length("order", order), static_int("axis", axis)
    if (length := length_along("y", y, axis)) <= order:
        raise value_error(f"order is {order}, but y has {length} samples. Pass a lower order.")
    return run(_burg, y, order=order, axis=axis)


def _burg(y: jax.Array, *, order: int, axis: int) -> jax.Array:
    """Add one stage of a lattice at a time, each minimising its forward and backward errors."""
    y = signal_last("y", to_real("y", y), axis)
    y = in_units_of(y, finite_peak(y))
    times = lax.broadcast_to_rank(lax.iota(np.int32, y.shape[-1]), y.ndim)

    def add_stage(state: _State, stage: jax.Array) -> tuple[_State, None]:
        # A stage pairs each forward error with the backward one of the sample before.
        forward, backward, model, mirrored = state
        forward, backward = (
            jnp.where(times > stage, errors, 0) for errors in (forward, pad_last(backward, 1, -1))
        )
        energy = (forward**2 + backward**2).sum(-1, keepdims=True)
        is_silent = energy < jnp.finfo(y.dtype).tiny ** 0.5
        overlap = (forward * backward).sum(-1, keepdims=True)
        k = jnp.where(is_silent, 0, -2 * overlap / jnp.where(is_silent, 1, energy))
        mirrored = pad_last(mirrored, 1, -1)
        errors = forward + k * backward, backward + k * forward
        return (*errors, model + k * mirrored, mirrored + k * model), None

    one = pad_last(zeros_last(y, 1) + 1, 0, order)
    (_, _, model, _), _ = lax.scan(add_stage, (y, y, one, one), lax.iota(np.int32, order))
    return jnp.moveaxis(model, -1, axis)

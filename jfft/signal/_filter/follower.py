"""The envelope follower, which tracks a signal's level sample by sample."""

from __future__ import annotations

from typing import Any, overload

import jax

from jfft._core.arguments import positive_scalar
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import check_time_last, length_along
from jfft._core.dtypes import like_signal, to_real
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.ballistics import as_time_constant, follow_level
from jfft._ops.signals import all_last
from jfft._primitives.batches import zeros_last
from jfft.signal._filter.states import checked_state


@overload
def envelope_follower(
    x: ArrayLike, attack: ArrayLike, release: ArrayLike, *, fs: ArrayLike, zi: None = ...
) -> jax.Array: ...
@overload
def envelope_follower(
    x: ArrayLike, attack: ArrayLike, release: ArrayLike, *, fs: ArrayLike, zi: ArrayLike
) -> tuple[jax.Array, jax.Array]: ...
@public
def envelope_follower(
    x: ArrayLike,
    attack: ArrayLike,
    release: ArrayLike,
    *,
    fs: ArrayLike,
    zi: ArrayLike | None = None,
) -> jax.Array | tuple[jax.Array, jax.Array]:
    """Follow the magnitude of a signal, rising at one speed and falling at another.

    It computes `y[t] = y[t - 1] + c * (abs(x[t]) - y[t - 1])` with `c = 1 - exp(-1 / (time * fs))`.
    The time is `attack` where the magnitude is above `y[t - 1]`, and `release` elsewhere. After a
    step, the envelope covers 63% of the way in that time. For an RMS envelope, follow `x ** 2` and
    take the root, after adding a small number if you need its gradient on silence.

    Args:
        x: A real signal of shape (..., T). Differentiable.
        attack: The time constant of a rise, in seconds. Zero follows at once. It is a scalar, or
            has a shape (..., 1) that broadcasts with `x`. Differentiable.
        release: The time constant of a fall, in the same form. Differentiable.
        fs: The sampling rate, in hertz. Differentiable.
        zi: The envelope before the first sample, of shape (..., 1). None means zero.
            Differentiable.

    Returns:
        The envelope `y`, of shape (..., T) and with the precision of `x`. If `zi` is given, the
        pair `(y, final_state)`, whose state is the `zi` for the next chunk.

    Examples:
        >>> click = jnp.array([0.0, -1.0, 0.0, 0.0])
        >>> jfft.signal.envelope_follower(click, 0, 1 / jnp.log(2), fs=1).round(2)
        Array([0.  , 1.  , 0.5 , 0.25], dtype=float32)
    """
    x = as_signal("x", x)
    length_along("x", x, -1)
    if zi is None:  # A chunk of a stream may well be short.
        check_time_last("x", x)
    times = as_time_constant("attack", attack), as_time_constant("release", release)
    state = None if zi is None else as_signal("zi", zi)
    return run(_follow, x, *times, positive_scalar("fs", fs), state)


def _follow(
    signal: jax.Array, attack: jax.Array, release: jax.Array, fs: jax.Array, zi: jax.Array | None
) -> Any:
    x, attack, release, fs = all_last(-1, x=signal, attack=attack, release=release, fs=fs)
    shape = jax.lax.broadcast_shapes(x[..., :1].shape, attack.shape, release.shape)
    start = zeros_last(x, 1) if zi is None else checked_state(to_real("zi", zi), x, shape, -1)
    y = follow_level(abs(x), attack * fs, release * fs, start)
    return like_signal(y, signal) if zi is None else (like_signal(y, signal), y[..., -1:])

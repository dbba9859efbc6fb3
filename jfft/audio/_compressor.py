"""A dynamic range compressor."""

from __future__ import annotations

import math

import jax
import jax.numpy as jnp

from jfft._core.arguments import positive_scalar
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import check_time_last
from jfft._core.dtypes import like_signal
from jfft._core.parameters import bounded_parameter, real_parameter
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.ballistics import as_time_constant, follow_level
from jfft._ops.signals import all_last
from jfft._primitives.batches import zeros_last

_DECIBELS_PER_NEPER = 20 / math.log(10)
_SILENCE = 1e-15  # Quieter samples count as this, which is -300 dB.


@public
def compressor(
    y: ArrayLike,
    *,
    sr: ArrayLike,
    threshold_db: ArrayLike,
    ratio: ArrayLike,
    attack: ArrayLike,
    release: ArrayLike,
    knee_db: ArrayLike = 0,
) -> jax.Array:
    """Turn a signal down where it is loud, with separate attack and release.

    Each sample whose level is d decibels over the threshold asks for a reduction of
    `d * (1 - 1 / ratio)` decibels. `signal.envelope_follower` smooths that reduction, which is then
    applied. This is the feed-forward design of Giannoulis, Massberg and Reiss (2012), with their
    smooth branching detector. There is no make-up gain, and each channel is compressed alone.

    The five settings broadcast with `y`, so a shape of (..., 1) gives each example its own.

    Args:
        y: A real signal, with time on the last axis. Differentiable.
        sr: The sampling rate, in hertz. Differentiable.
        threshold_db: The level at which compression starts. A sample of 1 is 0 dB. Differentiable.
        ratio: How many decibels over the threshold give one at the output, at least 1. Infinity
            makes a limiter. Differentiable.
        attack: The time constant with which the reduction grows, in seconds. Differentiable.
        release: The time constant with which it shrinks, in seconds. Differentiable.
        knee_db: The width of the range around the threshold over which the ratio sets in.
            Differentiable.

    Returns:
        The compressed signal, with the precision of `y`.

    Examples:
        >>> settings = dict(threshold_db=-40, ratio=2, attack=0.001, release=0.1)
        >>> jfft.audio.compressor(jnp.ones(1000), sr=16000, **settings)[-1].round(3)
        Array(0.1, dtype=float32)
    """
    y = as_signal("y", y)
    check_time_last("y", y)
    settings = {
        "sr": positive_scalar("sr", sr),
        "threshold_db": real_parameter("threshold_db", threshold_db),
        "ratio": bounded_parameter("ratio", ratio, 1),
        "attack": as_time_constant("attack", attack),
        "release": as_time_constant("release", release),
        "knee_db": bounded_parameter("knee_db", knee_db, 0),
    }
    return run(_compress, y, *settings.values(), names=tuple(settings))


def _compress(signal: jax.Array, *settings: jax.Array, names: tuple[str, ...]) -> jax.Array:
    named = dict(zip(names, settings, strict=True))
    y, sr, threshold, ratio, attack, release, knee = all_last(-1, y=signal, **named)
    over = _DECIBELS_PER_NEPER * jnp.log(jnp.maximum(abs(y), _SILENCE)) - threshold
    bend = jnp.maximum(over + knee / 2, 0) ** 2 / (2 * jnp.where(knee > 0, knee, 1))
    wanted = jnp.where(over > knee / 2, over, bend) * (1 - 1 / ratio)
    reduction = follow_level(wanted, attack * sr, release * sr, zeros_last(y, 1))
    return like_signal(y * jnp.exp(reduction / -_DECIBELS_PER_NEPER), signal)

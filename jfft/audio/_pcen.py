"""Per-channel energy normalisation, a trainable alternative to the logarithm."""

from __future__ import annotations

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import positive_scalar, static_flag, static_int, static_length
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.axes import length_along, negative_axis, resolve_axis
from jfft._core.errors import value_error, warn
from jfft._core.parameters import bounded_parameter, positive_parameter, real_parameter
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.padding import extend
from jfft._ops.signals import all_last, signal_last
from jfft._primitives.arrays import pad_last
from jfft._primitives.polar import radius_of
from jfft._primitives.recurrence.state_space import smooth
from jfft._primitives.roots import raised
from jfft.audio._source import check_not_decibels


@public
def pcen(
    S: ArrayLike,
    *,
    sr: ArrayLike = 22050,
    hop_length: int = 512,
    gain: ArrayLike = 0.98,
    bias: ArrayLike = 2,
    power: ArrayLike = 0.5,
    time_constant: ArrayLike = 0.4,
    eps: ArrayLike = 1e-6,
    b: ArrayLike | None = None,
    max_size: int = 1,
    ref: ArrayLike | None = None,
    axis: int = -1,
    max_axis: int | None = None,
    zi: ArrayLike | None = None,
    return_zf: bool = False,
) -> jax.Array | tuple[jax.Array, jax.Array]:
    """Divide each band by its recent level and compress it, as `librosa.pcen`.

    With the smoothed level `M[t] = (1 - b) * M[t - 1] + b * ref[t]`, the result is

        (S / (eps + M) ** gain + bias) ** power - bias ** power.

    `gain`, `bias`, `power`, `time_constant`, `eps` and `b` broadcast with `S`, so a shape of
    (bands, 1) gives each band its own, to be learned. Gradients are finite on silence. The defaults
    suit magnitudes of a signal in the range of 32-bit integers: multiply `S` by `2.0 ** 31`.

    Args:
        S: Magnitudes, such as a mel spectrogram with `power=1`. Differentiable.
        sr: The sampling rate, in hertz. Differentiable.
        hop_length: The number of samples from one frame to the next.
        gain: How fully the level is divided out, at least 0. Differentiable.
        bias: The offset before the compression, at least 0. Differentiable.
        power: The exponent of the compression, at least 0. Zero takes `log1p`. Differentiable.
        time_constant: The time over which the level is smoothed, in seconds. Differentiable.
        eps: The floor of the level, above 0. Differentiable.
        b: The weight of each new frame in the level, from 0 to 1. None derives it from
            `time_constant`. Differentiable.
        max_size: The number of neighbouring bands whose maximum is smoothed.
        ref: The magnitudes to smooth, or None for `S` after that maximum. Differentiable.
        axis: The time axis.
        max_axis: The axis of the bands. None means the other of the last two.
        zi: The state to start from, with length 1 along `axis`. None starts from a level of 1.
            Differentiable.
        return_zf: Whether to return the final state, which is the `zi` for the next chunk.

    Returns:
        An array with the shape and precision of `S`, or with `return_zf` that and the final state.

    Examples:
        >>> mel = jfft.audio.melspectrogram(jnp.ones(8000), n_mels=40, power=1)
        >>> jfft.audio.pcen(mel * 2.0**31, gain=jnp.full((40, 1), 0.9)).shape
        (40, 16)
    """
    S = as_signal("S", S)
    length_along("S", S, static_int("axis", axis))
    check_not_decibels("S", S)
    axis = negative_axis(axis, S)
    if np.iscomplexobj(S):
        warn("S is complex, so its magnitudes are taken. Pass abs(S).")
    arrays = {
        "gain": bounded_parameter("gain", gain, 0),
        "bias": bounded_parameter("bias", bias, 0),
        "power": bounded_parameter("power", power, 0),
        "eps": positive_parameter("eps", eps),
        "time_constant": positive_parameter("time_constant", time_constant),
        "sr": positive_scalar("sr", sr),
        "b": None if b is None else bounded_parameter("b", b, 0, 1),
        "ref": None if ref is None else real_parameter("ref", ref),
        "zi": None if zi is None else real_parameter("zi", zi),
    }
    if len(state := shape_of(arrays["zi"])) >= -axis and state[axis] != 1:
        raise value_error(f"zi has shape {state}. Pass a state with length 1 along the time axis.")
    size = static_length("max_size", max_size)
    y, final = run(
        _normalize,
        S,
        {name: x for name, x in arrays.items() if x is not None},
        hop=static_length("hop_length", hop_length),
        axis=axis,
        maximum=(size, _axis_of_bands(S, axis, max_axis)) if size > 1 and ref is None else None,
    )
    return (y, final) if static_flag("return_zf", return_zf) else y


def _axis_of_bands(S: Any, axis: int, max_axis: int | None) -> int:
    if max_axis is None and (S.ndim < 2 or axis < -2):
        raise value_error(f"max_size is above 1, and S has shape {S.shape}. Pass max_axis too.")
    return resolve_axis(
        -3 - axis if max_axis is None else static_int("max_axis", max_axis), S.shape
    )


def _maximum_filter(levels: jax.Array, size: int, axis: int) -> jax.Array:
    bands = levels.shape[axis]
    padded = extend(signal_last("S", levels, axis), size // 2, (size - 1) // 2, "edge")
    peaks = functools.reduce(jnp.maximum, (padded[..., i : i + bands] for i in range(size)))
    return jnp.moveaxis(peaks, -1, axis)


def _normalize(
    S: jax.Array,
    given: dict[str, jax.Array],
    *,
    hop: int,
    axis: int,
    maximum: tuple[int, int] | None,
) -> tuple[jax.Array, jax.Array]:
    S = radius_of(S) if jnp.iscomplexobj(S) else S
    named = {"S": S, **given} | ({"ref": _maximum_filter(S, *maximum)} if maximum else {})
    x = dict(zip(named, all_last(axis, **named), strict=True))

    frames = x["time_constant"] * x["sr"] / hop
    b = x.get("b", 2 / (1 + jnp.sqrt(1 + 4 * frames**2)))
    start = pad_last(x.get("zi", 1 - b[..., :1]), 0, S.shape[axis] - 1)
    level = smooth(b, b * x.get("ref", x["S"]) + start)
    # The derivative of a plain power would overflow on silence, with a small eps.
    divided = x["S"] * jnp.exp(-x["gain"] * jnp.log(x["eps"] + level))
    y = _compressed(divided, x["bias"], x["power"])
    final = (1 - b[..., -1:]) * level[..., -1:]
    return jnp.moveaxis(y, -1, axis), jnp.moveaxis(final, -1, axis)


def _compressed(x: jax.Array, bias: jax.Array, power: jax.Array) -> jax.Array:
    """Return `(x + bias) ** power - bias ** power`, and keep the digits of a small x."""
    offset = jnp.where((bias == 0) | (power == 0), 1, bias)
    logarithm = jnp.log1p(x / offset)
    y = jnp.where(bias == 0, raised(x, power), offset**power * jnp.expm1(power * logarithm))
    return jnp.where(power == 0, logarithm, y)

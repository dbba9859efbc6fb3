"""The state-variable filter, whose cut-off and resonance may change at every sample.

It is the analog circuit of two integrators, each integrated by the trapezoidal rule (Zavalishin,
The Art of VA Filter Design). The states are the integrators' own, and a step with no input never
adds to the sum of their squares, whatever its parameters. That is why a sweep cannot blow it up.
"""

from __future__ import annotations

from typing import Any, overload

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import one_of, positive_scalar
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.axes import broadcast_shapes, check_time_last, length_along
from jfft._core.dtypes import like_signal, to_real
from jfft._core.errors import value_error
from jfft._core.parameters import check_frequencies, positive_parameter, real_parameter
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.signals import all_last
from jfft._primitives.arrays import pad_last
from jfft._primitives.batches import align_batches
from jfft._primitives.recurrence.state_space import evolve
from jfft.signal._filter.states import checked_state

_HIGHEST = 0.49  # This part of the sampling rate stands in for a frequency that is too high.

# Each kind is a sum of the input, the band-pass output and the low-pass output, with these weights.
_MIXES = {
    "lowpass": (0, 0, 1),
    "highpass": (1, -1, -1),
    "bandpass": (0, 1, 0),
    "notch": (1, -1, 0),
    "allpass": (1, -2, 0),
}


@overload
def svf(
    x: ArrayLike,
    frequency: ArrayLike,
    q: ArrayLike,
    kind: str = ...,
    *,
    fs: ArrayLike,
    zi: None = ...,
) -> jax.Array: ...
@overload
def svf(
    x: ArrayLike,
    frequency: ArrayLike,
    q: ArrayLike,
    kind: str = ...,
    *,
    fs: ArrayLike,
    zi: ArrayLike,
) -> tuple[jax.Array, jax.Array]: ...
@public
def svf(
    x: ArrayLike,
    frequency: ArrayLike,
    q: ArrayLike,
    kind: str = "lowpass",
    *,
    fs: ArrayLike,
    zi: ArrayLike | None = None,
) -> jax.Array | tuple[jax.Array, jax.Array]:
    """Apply a second-order state-variable filter, which is safe to modulate at every sample.

    With constant parameters it has the response of `biquad(kind, frequency, q, fs=fs)`. Unlike
    `sosfilt_varying`, it stays stable however fast they change, and does not thump when they jump,
    unless it is from within 1% of `fs / 2`.

    Args:
        x: A real signal of shape (..., T). Differentiable.
        frequency: The corner or centre frequency, above 0 and below `fs / 2`. Outside that range
            a traced one counts as 0 or `0.49 * fs`. It broadcasts with `x`, so it may be a scalar,
            have one value for each example as (..., 1), or one for each sample. Differentiable.
        q: The quality factor, above 0, which broadcasts in the same way. `1 / sqrt(2)` gives the
            sharpest corner that has no peak. Differentiable.
        kind: One of "lowpass", "highpass", "bandpass" (with a peak of 0 dB), "notch" and "allpass".
        fs: The sampling rate, a scalar in the unit of `frequency`. Differentiable.
        zi: The state to start from, of shape (..., 2). None starts from rest. Differentiable.

    Returns:
        The filtered signal `y`, of shape (..., T) and with the precision of `x`. If `zi` is given,
        the pair `(y, final_state)`, whose state is the `zi` for the next chunk.

    Examples:
        >>> t = jnp.arange(4800)
        >>> tone, jump = jnp.sin(t / 17) / 2, jnp.where(t < 2400, 8000, 100)
        >>> abs(jfft.signal.svf(tone, jump, 0.7, fs=48000)).max().round(1)
        Array(0.5, dtype=float32)
    """
    x, fs = as_signal("x", x), positive_scalar("fs", fs)
    frequency, q = real_parameter("frequency", frequency), positive_parameter("q", q)
    check_frequencies("frequency", frequency, fs)
    length, shape = length_along("x", x, -1), broadcast_shapes(x=x, frequency=frequency, q=q)
    if shape[-1] != length:
        raise value_error(
            f"x has shape {shape_of(x)}, but the parameters have {shape[-1]} steps. For one value "
            f"for each example, pass a shape of (..., 1)."
        )
    if zi is None:  # A chunk of a stream may well be short.
        check_time_last("x", x)
    state = None if zi is None else as_signal("zi", zi)
    return run(_filter, x, frequency, q, fs, state, kind=one_of("kind", kind, _MIXES))


def _filter(
    signal: jax.Array,
    frequency: jax.Array,
    q: jax.Array,
    fs: jax.Array,
    zi: jax.Array | None,
    *,
    kind: str,
) -> Any:
    x, frequency, q, fs = all_last(-1, x=signal, frequency=frequency, q=q, fs=fs)
    # At the Nyquist frequency the states are undamped, and would build up to a burst.
    cycles = jnp.where(frequency >= fs / 2, _HIGHEST, jnp.maximum(frequency / fs, 0))
    gain = abs(jnp.tan(np.pi * cycles))  # Of the integrators. Rounding may flip its sign.
    to_band = 2 * gain / (1 + gain * (gain + 1 / q))
    to_low = gain * to_band
    changes = jnp.stack(
        [jnp.stack([-to_low - to_band / q, -to_band], -2), jnp.stack([to_band, -to_low], -2)], -3
    )
    drive = jnp.stack([to_band * x, to_low * x], -2)

    start = None
    if zi is not None:
        start = checked_state(to_real("zi", zi), x, (*drive.shape[:-2], 2), -1)[..., None]
    states = evolve(changes, drive, start)
    if start is None:
        before = pad_last(states, 1, -1)
    else:
        before = jnp.concatenate(align_batches((start, 2), (states[..., :-1], 2)), -1)
    # An integrator's output lies halfway between its states before and after the step.
    band, low = jnp.unstack((before + states) / 2, axis=-2)
    first, *others = (
        weight * part
        for weight, part in zip(_MIXES[kind], (x, band / q, low), strict=True)
        if weight
    )
    y = like_signal(sum(others, first), signal)
    return y if zi is None else (y, states[..., -1])

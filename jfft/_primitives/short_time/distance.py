"""The sums that compare two signals' magnitude spectrograms, with no spectrogram in between.

Each signal has a gain, a power of two that keeps its squares in range. Let P and T be the
magnitudes of the prediction and the target after those gains, each raised to a floor, and let r be
the target's gain over the prediction's. The sums over the bins and the example's frames are

    the squared error    sum (T / max(r, 1) - P min(r, 1))^2
    the absolute error   sum |T / max(r, 1) - P min(r, 1)|
    the energy           sum T^2
    the log distance     sum |log T - log P - log r|

so the errors have the gain of the louder signal. A loss is a cheap function of these.
"""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core import compat
from jfft._kernels.loader import declare_handler
from jfft._primitives.batches import align_batches, with_core
from jfft._primitives.define import Target, bind
from jfft._primitives.short_time.pullback import define_with_pullback
from jfft._primitives.short_time.spectrogram import Spectrogram
from jfft._primitives.short_time.transform import ShortTime

_HANDLER = declare_handler("jfft_spectral_distance_v2")


class Signal(NamedTuple):
    """Samples of shape (..., length), and the gain of shape (..., 1) that suits them."""

    samples: jax.Array
    gain: jax.Array


class Sums(NamedTuple):
    """The sums for each example."""

    squared_error: jax.Array
    absolute_error: jax.Array
    energy: jax.Array
    log_distance: jax.Array


@dataclasses.dataclass(frozen=True)
class Distance:
    """Computes the sums. The gradient for the prediction alone has a kernel too."""

    transform: ShortTime
    is_reflected: bool = False  # The frames reach into one mirror image at each end, not zeros.
    needs_absolute: bool = True  # If not, that sum may be left at zero, which saves a GPU a pass.

    def __call__(
        self,
        prediction: Signal,
        target: Signal,
        window: jax.Array,
        eps: jax.Array,
        frames: jax.Array,
    ) -> Sums:
        """Compare signals of the same rank.

        `eps` is the floor of the powers before the gains. `frames` is how many frames of each
        example count, as floats of shape (..., 1).
        """
        gains = prediction.gain, target.gain
        floors = (jnp.maximum(eps * gain * gain, jnp.finfo(eps.dtype).tiny) for gain in gains)
        if prediction.samples.shape != target.samples.shape:
            # A signal that is broadcast is transformed only once.
            signals = prediction.samples, target.samples
            return _sums(-1, self, signals, [*gains, *floors, frames], window)
        columns = prediction.samples, target.samples, *gains, *floors, frames
        x, y, *scales = align_batches(*((column, 1) for column in columns))
        sums = bind(distance_p, x, y, jnp.concatenate(scales, -1), window, distance=self)
        return Sums(*jnp.unstack(sums, axis=-1))


def _powers(transform: ShortTime, x: jax.Array, window: jax.Array, frames_axis: int) -> jax.Array:
    if frames_axis == -1:
        return Spectrogram(transform)(x, window)
    # This keeps the bins last, as the FFT gives them. On a CPU, XLA would move them in memory.
    spectra = transform.analyze(x, window).mT
    return lax.square(spectra.real) + lax.square(spectra.imag)


def _sums(
    frames_axis: int,
    distance: Distance,
    signals: Sequence[jax.Array],
    scales: Sequence[jax.Array],
    window: jax.Array,
) -> Sums:
    """Compute the sums step by step.

    `frames_axis` is -1 or -2: where the frames lie in the spectrograms on the way. `scales` has
    the two gains, the two floors and the number of frames that count.
    """
    transform, gains, floors, frames = distance.transform, scales[:2], scales[2:4], scales[4]
    margins = transform.framing.margins if distance.is_reflected else (0, 0)

    def floored(x: jax.Array, gain: jax.Array, floor: jax.Array) -> jax.Array:
        x = jnp.pad(x * gain, [*[(0, 0)] * (x.ndim - 1), margins], "reflect")
        powers = _powers(transform.after_padding(*margins), x, window, frames_axis)
        return jnp.maximum(powers, floor[..., None])

    predicted, wanted = map(floored, signals, gains, floors)
    ratio = (gains[1] / gains[0])[..., None]
    shrink = 1 / jnp.maximum(ratio, 1)
    error = jnp.sqrt(wanted) * shrink - jnp.sqrt(predicted) * jnp.minimum(ratio, 1)
    gaps = jnp.log(wanted) - jnp.log(predicted) - 2 * jnp.log(ratio)
    # This sign gives abs a derivative that is zero where the two agree, and takes no logarithm.
    sign = jnp.sign(lax.stop_gradient(error))
    index = jnp.arange(transform.framing.frames, dtype=frames.dtype)
    bins_axis = -2 if frames_axis == -1 else -1
    is_counted = jnp.expand_dims(lax.broadcast_to_rank(index, frames.ndim) < frames, bins_axis)

    def total(term: jax.Array) -> jax.Array:
        return jnp.where(is_counted, term, 0).sum((-2, -1))

    squared = total(error**2)
    absolute = total(sign * error) if distance.needs_absolute else jnp.zeros_like(squared)
    return Sums(squared, absolute, total(wanted), total(sign * gaps) / 2)


def _steps(frames_axis: int, *operands: jax.Array, distance: Distance) -> jax.Array:
    *signals, scales, window = operands
    columns = jnp.unstack(scales[..., None], axis=-2)
    return jnp.stack(_sums(frames_axis, distance, signals, columns, window), -1)


def _result(prediction: compat.Aval, *others: Any, distance: Distance) -> compat.Aval:
    return with_core(prediction, 1, [len(Sums._fields)], prediction.dtype)


def _call_kernel(
    target: Target,
    result: Any,
    operands: Sequence[jax.Array],
    *cotangent: jax.Array,
    distance: Distance,
) -> jax.Array | None:
    if not distance.transform.suits_kernel:
        return None
    prediction, *others, window = operands
    arrays = prediction, window, *others, *cotangent
    return distance.transform.call_kernel(
        _HANDLER, target, result, *arrays, is_reflected=distance.is_reflected
    )


def _native(target: Target, *operands: jax.Array, distance: Distance) -> jax.Array | None:
    result = _result(jax.typeof(operands[0]), distance=distance)
    return _call_kernel(target, result, operands, distance=distance)


def _native_pullback(
    target: Target, cotangent: jax.Array, *operands: jax.Array, distance: Distance
) -> jax.Array | None:
    return _call_kernel(target, operands[0], operands, cotangent, distance=distance)


distance_p: Any = define_with_pullback(
    "jfft_spectral_distance",
    steps=functools.partial(_steps, -1),
    cpu_steps=functools.partial(_steps, -2),
    result=_result,
    native=_native,
    native_pullback=_native_pullback,
    batched=3,
)

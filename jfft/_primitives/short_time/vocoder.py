"""The phase vocoder, which reads each bin's frames at another rate.

Output t lies at the time t r, a fraction f after frame i. Its magnitude is interpolated between
frames i and i + 1, and its phase advances to the next output by as much as between those two. The
frames after the last are zeros, and the phase of zero is zero.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core import compat
from jfft._kernels.call import call_kernel
from jfft._kernels.loader import declare_handler
from jfft._primitives.arrays import pad_last
from jfft._primitives.batches import batch_aligned, with_core
from jfft._primitives.define import Target, bind, define_fused
from jfft._primitives.polar import angle_of, is_zero, radius_of

_HANDLER = declare_handler("jfft_vocoder_v1")


def stretch(spectra: jax.Array, rate: float) -> jax.Array:
    """Map complex spectra (..., frames) to (..., ceil(frames / rate))."""
    return bind(vocoder_p, spectra, rate=rate)


def _count_outputs(frames: int, rate: float) -> int:
    return math.ceil(frames / rate)


def _steps(spectra: jax.Array, *, rate: float) -> jax.Array:
    fractions, sources = np.modf(np.arange(_count_outputs(spectra.shape[-1], rate)) * rate)
    spectra = pad_last(spectra, 0, 2)
    radii = radius_of(spectra)
    # The phase of a bin that is lost in its row's rounding means nothing, and has no derivative.
    noise = jnp.finfo(radii.dtype).eps * lax.stop_gradient(radii).max(-1, keepdims=True)
    angles = jnp.where(is_zero(radii), 0, angle_of(spectra, noise))

    def around(values: jax.Array) -> list[jax.Array]:
        places = lax.broadcast_to_rank(sources.astype(np.int32), values.ndim)
        return [
            jnp.take_along_axis(values, places + i, -1, mode="promise_in_bounds") for i in (0, 1)
        ]

    with compat.on_mesh_of(spectra):
        (low, high), (before, after) = around(radii), around(angles)
    weights = lax.broadcast_to_rank(fractions.astype(radii.dtype), radii.ndim)
    magnitudes = (1 - weights) * low + weights * high
    phases = _running_angle(jnp.concatenate([angles[..., :1], (after - before)[..., :-1]], -1))
    return lax.complex(magnitudes * jnp.cos(phases), magnitudes * jnp.sin(phases))


@jax.custom_jvp
def _running_angle(steps: jax.Array) -> jax.Array:
    """Return the cumulative sum modulo a turn. As integers that wrap, the angles lose no digits."""
    bits = jnp.finfo(steps.dtype).bits
    unit = 2 * math.pi / 2.0 ** (bits - 2)  # Two turns either way still fit.
    counts = jnp.round(steps / unit).astype(f"int{bits}")
    sums = lax.cumsum(counts, steps.ndim - 1) << 2
    return jnp.where(jnp.isnan(steps), steps, sums.astype(steps.dtype) * (unit / 4))


_running_angle.defjvps(lambda change, result, steps: lax.cumsum(change, change.ndim - 1))


def _result(spectra: compat.Aval, *, rate: float) -> compat.Aval:
    return with_core(spectra, 1, [_count_outputs(spectra.shape[-1], rate)], spectra.dtype)


def _native(target: Target, spectra: jax.Array, *, rate: float) -> jax.Array:
    result, attributes = _result(jax.typeof(spectra), rate=rate), {"rate": np.float64(rate)}
    return call_kernel(
        _HANDLER, result, spectra, batch_rank=spectra.ndim - 1, attributes=attributes
    )


vocoder_p: Any = define_fused(
    "jfft_vocoder",
    steps=_steps,
    result=_result,
    batch=batch_aligned(lambda: vocoder_p, (1,)),
    native=_native,
)

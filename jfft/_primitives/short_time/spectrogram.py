"""A short-time transform reduced to real levels, with no complex spectrogram in between."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core import compat
from jfft._kernels.loader import declare_handler
from jfft._primitives.batches import with_core
from jfft._primitives.define import Target, bind
from jfft._primitives.polar import radius_of
from jfft._primitives.scaling import magnitude_gain, power_gain
from jfft._primitives.short_time.pullback import define_with_pullback
from jfft._primitives.short_time.transform import ShortTime

_HANDLER = declare_handler("jfft_spectrogram_v2")
_PULLBACK_HANDLER = declare_handler("jfft_spectrogram_pullback_v1")

# The kernel sums runs of this many frames, which keeps threads apart and rounding errors small.
_POOLED_FRAMES = 256


@dataclasses.dataclass(frozen=True)
class Spectrogram:
    """Computes |S| or |S|^2 of shape (..., bins, frames), with the interior bins times a gain.

    That may then be summed over the frames, or else multiplied by filters of shape (bands, bins).
    A result that fits in its dtype is right even where the squares on the way to it would not fit.
    """

    transform: ShortTime
    exponent: int = 2
    interior_gain: int = 1
    is_summed: bool = False
    divisor: int = 1  # The sum over the frames is divided by this.

    def __call__(self, x: jax.Array, window: jax.Array, *filters: jax.Array) -> jax.Array:
        return bind(spectrogram_p, x, window, *filters, spectrogram=self)


def weigh_interior(spectra: jax.Array, n: int, gain: float) -> jax.Array:
    """Scale the bins that stand for two frequencies. Bins are on the axis before the last."""
    if gain == 1:
        return spectra
    bins = lax.broadcast_to_rank(lax.iota(np.uint32, n // 2 + 1)[:, None], spectra.ndim)
    return jnp.where((bins > 0) & (bins < (n + 1) // 2), spectra * gain, spectra)


def apply_filters(levels: jax.Array, filters: jax.Array) -> jax.Array:
    return jnp.einsum("mf,...ft->...mt", filters, levels, precision=lax.Precision.HIGHEST)


def _adds_powers(spectrogram: Spectrogram, filters: Sequence[jax.Array]) -> bool:
    """Return whether the result is a sum of powers, which may fit where its terms would not."""
    return spectrogram.exponent == 2 and (bool(filters) or spectrogram.is_summed)


def _steps(x: jax.Array, window: jax.Array, *filters: jax.Array, spectrogram: Spectrogram) -> Any:
    gain = power_gain(x, window) if _adds_powers(spectrogram, filters) else None
    spectra = spectrogram.transform.analyze(x if gain is None else x * gain, window)
    if spectrogram.exponent == 2:
        levels = lax.square(spectra.real) + lax.square(spectra.imag)
    else:
        levels = radius_of(spectra)
    levels = weigh_interior(levels, spectrogram.transform.n, spectrogram.interior_gain)
    return _finish(apply_filters(levels, *filters) if filters else levels, gain, spectrogram)


def _finish(levels: jax.Array, gain: jax.Array | None, spectrogram: Spectrogram) -> jax.Array:
    """Sum the frames if that is asked for, and then undo any gain that the signal was given."""
    if spectrogram.is_summed:
        levels = levels.sum(-1) / spectrogram.divisor
    if gain is None:
        return levels
    gain = gain if spectrogram.is_summed else gain[..., None]
    return levels / gain**spectrogram.exponent


def _result(x: compat.Aval, window: Any, *filters: Any, spectrogram: Spectrogram) -> compat.Aval:
    transform = spectrogram.transform
    lines = filters[0].shape[0] if filters else transform.n // 2 + 1
    core = [lines] if spectrogram.is_summed else [lines, transform.framing.frames]
    return with_core(x, 1, core, x.dtype)


def _native(
    target: Target, x: jax.Array, window: jax.Array, *filters: jax.Array, spectrogram: Spectrogram
) -> jax.Array | None:
    transform = spectrogram.transform
    if not transform.suits_kernel:
        return None

    gain = None
    if spectrogram.exponent == 1:  # The kernel takes the root of a sum of squares.
        gain = magnitude_gain(x, window)
    elif _adds_powers(spectrogram, filters):
        gain = power_gain(x, window)
    # The gain goes into a window for each row, which saves a copy of the signal.
    weights = window if gain is None else gain * lax.broadcast_to_rank(window, gain.ndim)

    # On several devices, every example would need its own copy of the filters in the kernel.
    fused = () if target.is_partitioned else filters
    pooled = _POOLED_FRAMES * spectrogram.is_summed
    shape = _result(*map(jax.typeof, (x, window, *fused)), spectrogram=spectrogram).shape
    shape = (*shape, -(-transform.framing.frames // pooled)) if pooled else shape
    levels = transform.call_kernel(
        _HANDLER,
        target,
        jax.ShapeDtypeStruct(shape, x.dtype),
        *(x, weights, *fused),
        exponent=spectrogram.exponent,
        interior_gain=spectrogram.interior_gain,
        pooled=pooled,
    )
    if filters and not fused:
        levels = apply_filters(levels, *filters)
    return _finish(levels, gain, spectrogram)


def _native_pullback(
    target: Target, cotangent: jax.Array, *operands: jax.Array, spectrogram: Spectrogram
) -> jax.Array | None:
    if not spectrogram.transform.suits_kernel:
        return None
    x, window, *filters = operands
    if _adds_powers(spectrogram, filters):
        # The cotangent of a loud power may be tiny, and would underflow as it is shared out.
        gain = power_gain(x, window)
        window = gain * lax.broadcast_to_rank(window, gain.ndim)
        cotangent = cotangent / (gain if spectrogram.is_summed else gain[..., None]) ** 2
    if spectrogram.is_summed:
        cotangent = cotangent / spectrogram.divisor
    if filters and target.is_partitioned:
        cotangent = apply_filters(cotangent, filters.pop().T)
    return spectrogram.transform.call_kernel(
        _PULLBACK_HANDLER,
        target,
        x,
        *(x, window, cotangent, *filters),
        exponent=spectrogram.exponent,
        interior_gain=spectrogram.interior_gain,
        pooled=spectrogram.is_summed,
    )


spectrogram_p: Any = define_with_pullback(
    "jfft_spectrogram",
    steps=_steps,
    result=_result,
    native=_native,
    native_pullback=_native_pullback,
)

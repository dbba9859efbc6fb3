"""The least-squares inverse of a short-time transform, and when it exists.

Overlap-add with the window w gives the signal times the envelope E, the sum of |w|^2 over the
frames. Away from the ends E repeats with the hop, so dividing the window by that period leaves only
the ends to correct.
"""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.dtypes import precision_of
from jfft._core.errors import warn
from jfft._core.host import concrete_or_none
from jfft._ops.short_time.stft import Stft
from jfft._ops.signals import to_weights
from jfft._primitives.arrays import resize
from jfft._primitives.short_time.transform import Framing, windowed
from jfft._primitives.strided import pair
from jfft._primitives.strided.view import View


def dual_window(window: jax.Array, hop: int) -> jax.Array:
    """Return the window that inverts `window` wherever frames lie on both sides."""
    envelope = _repeated(_period(jnp, _energy(window), hop), 0, len(window))
    return windowed(window, reciprocal(envelope, window))


def reciprocal(envelope: jax.Array, window: jax.Array) -> jax.Array:
    """Return `1 / envelope`, or zero where the window has lost the signal."""
    return _over(jnp.ones_like(envelope), envelope, _floor(_energy(window)))


def invert(stft: Stft, spectra: jax.Array, window: jax.Array) -> jax.Array:
    """Return the signal. Samples that no window covers come back as zeros.

    The spectra are cropped or padded to the transform's bins, as in an inverse FFT.
    """
    framing, window = stft.framing, to_weights("window", window, spectra)
    spectra = resize(spectra, {spectra.ndim - 2: stft.bins})
    x = stft.synthesize(spectra, dual_window(window, framing.hop))

    ends, cut = _without_middle(framing)
    energy = _energy(window)
    envelope = ends.add(lax.broadcast(energy, (ends.frames,)))
    assumed = _repeated(_period(jnp, energy, ends.hop), -ends.start, ends.length)
    gains = _over(assumed, envelope, _floor(energy))
    # Both ends are read at once. Fused with its own write, a read can make XLA rewrite all of x.
    tail = ends.length - cut
    head_and_tail = jnp.concatenate([x[..., :cut], x[..., framing.length - tail :]], -1)
    corrected = windowed(head_and_tail, gains)
    for at, values in [(0, corrected[..., :cut]), (framing.length - tail, corrected[..., cut:])]:
        x = pair.write(x, values, View((x.ndim - 1,), (at,), values.shape[-1:], (1,)), mode="set")
    return x


def is_invertible(window: np.ndarray, hop: int, dtype: Any) -> bool:
    """Return whether the window meets the nonzero overlap-add condition, in that precision."""
    energy = _energy(window)
    return bool((_period(np, energy, hop) > _floor(energy, dtype)).all())


def warn_of_overlap(hop: int) -> None:
    warn(
        f"the window breaks the nonzero overlap-add (NOLA) condition at a hop of {hop}: some "
        f"samples lie only under its zeros or between frames, and come back as zeros. "
        f"Use a shorter hop or a wider window."
    )


def check_invertible(window: Any, framing: Framing, spectra: Any, remedy: str) -> None:
    """Warn if a window that is not traced loses any of the samples."""
    if (values := concrete_or_none(window)) is None:
        return
    dtype = precision_of(spectra)
    has_gaps, lost = _losses(values.astype(float).tobytes(), _without_middle(framing)[0], dtype)
    if lost and has_gaps:
        warn_of_overlap(framing.hop)
    elif lost:
        warn(
            f"the nonzero overlap-add (NOLA) condition fails at the ends of the signal: no frame's "
            f"window covers {lost} of its samples, which come back as zeros. {remedy}"
        )


@functools.lru_cache(maxsize=64)
def _losses(window_bytes: bytes, framing: Framing, dtype: Any) -> tuple[bool, int]:
    """Return whether the window leaves gaps between frames, and how many samples are lost."""
    window = np.frombuffer(window_bytes)
    places = framing.start + np.arange(framing.size)
    envelope = np.zeros(framing.length)
    for frame in range(framing.frames):
        at = places + frame * framing.hop
        is_inside = (at >= 0) & (at < framing.length)
        envelope[at[is_inside]] += window[is_inside] ** 2
    lost = np.count_nonzero(envelope <= _floor(window**2, dtype))
    return not is_invertible(window, framing.hop, dtype), int(lost)


def _without_middle(framing: Framing) -> tuple[Framing, int]:
    """Cut out the whole hops in which the envelope only repeats, and say where they began."""
    length, size, hop, frames, start = dataclasses.astuple(framing)
    frames = max(min(frames, -((start - length) // hop)), 1)
    cut = max(start + size, 0)
    skipped = max(frames - 2 - -((start - cut) // hop), 0)
    return Framing(length - skipped * hop, size, hop, frames - skipped, start), min(cut, length)


def _energy(window: Any) -> Any:
    return window.real**2 + window.imag**2


def _floor(energy: Any, dtype: Any = None) -> Any:
    """Return the energy of the rounding of the window's peak. Anything smaller is noise."""
    return energy.max() * float(jnp.finfo(dtype or energy.dtype).eps) ** 2


def _period(numpy: Any, energy: Any, hop: int) -> Any:
    """Return one period of the envelope, away from the ends."""
    return numpy.pad(energy, (0, -len(energy) % hop)).reshape(-1, hop).sum(0)


def _repeated(period: jax.Array, first: int, count: int) -> jax.Array:
    return jnp.tile(jnp.roll(period, -first), -(-count // len(period)))[:count]


def _over(a: jax.Array, b: jax.Array, floor: jax.Array) -> jax.Array:
    is_lost = b <= floor
    return jnp.where(is_lost, 0, a / jnp.where(is_lost, 1, b))

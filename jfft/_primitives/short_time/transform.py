"""The short-time DFT and its adjoint, as one primitive that is bilinear in signal and window.

Analysis takes a real signal (..., length) to spectra (..., bins, frames):

    S[k, t] = W[k] sum_j exp(sign 2 pi i k (j + shift) / n) w[j] P(x[start + t hop + :])[j]

where P removes a frame's trend, x is zero outside its length, and W is as in the DFT primitive.
Synthesis is the transpose in x: an inverse transform, the window, P, and overlap-add.
"""

import dataclasses
import functools
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core import compat
from jfft._kernels.call import call_kernel
from jfft._kernels.loader import Handler, declare_handler
from jfft._primitives.arrays import pad_last
from jfft._primitives.batches import batch_leading, with_core, zeros_last
from jfft._primitives.define import Target, bind, define_bilinear
from jfft._primitives.fourier.dft import Dft, Kind
from jfft._primitives.stored import stored
from jfft._primitives.strided import pair
from jfft._primitives.strided.view import View

_HANDLER = declare_handler("jfft_short_time_v2")

# The kernel puts frames in the lanes of a vector, and so needs enough of them, and room in cache.
_KERNEL_LEAST_FRAMES = 8
_KERNEL_MAX_LENGTH = 2**15


@dataclasses.dataclass(frozen=True)
class Framing:
    """Where the frames lie in a signal. They may reach outside it."""

    length: int
    size: int
    hop: int
    frames: int
    start: int = 0

    @property
    def reach(self) -> int:
        """The number of samples from the start of the first frame to the end of the last."""
        return (self.frames - 1) * self.hop + self.size

    @property
    def margins(self) -> tuple[int, int]:
        """The numbers of samples by which the frames reach past the start and the end."""
        return max(-self.start, 0), max(self.start + self.reach - self.length, 0)

    def cut(self, x: jax.Array) -> jax.Array:
        """Cut a signal (..., length) into frames (..., frames, size)."""
        x = pad_last(x, -self.start, self.start + self.reach - self.length)
        return pair.read(x, self._view(x))

    def gather(self, x: jax.Array) -> jax.Array:
        """Cut as `cut` does, by a gather. XLA's code for a CPU copies its slices whole."""
        x = stored(pad_last(x, -self.start, self.start + self.reach - self.length))
        starts = np.uint32(self.hop) * lax.iota(np.uint32, self.frames)
        frame_at = functools.partial(lax.dynamic_slice_in_dim, x, slice_size=self.size, axis=-1)
        return jax.vmap(frame_at, out_axes=-2)(starts)

    def add(self, frames: jax.Array) -> jax.Array:
        """Overlap and add the frames, which is the transpose of `cut`."""
        zeros = zeros_last(frames[..., 0, :], self.reach)
        x = pair.write(zeros, frames, self._view(zeros), mode="add")
        return pad_last(x, self.start, self.length - self.start - self.reach)

    def _view(self, x: jax.Array) -> View:
        return View((x.ndim - 1,), (0,), (self.frames, self.size), (self.hop, 1))


@dataclasses.dataclass(frozen=True)
class ShortTime:
    """Analysis and synthesis. The data and the 1-D window have the same precision."""

    framing: Framing
    n: int
    shift: int = 0
    trend_terms: int = 0  # 1 removes the mean, and 2 a line.
    sign: int = -1
    interior_weight: int = 1

    def analyze(self, x: jax.Array, window: jax.Array) -> jax.Array:
        return bind(short_time_p, x, window, transform=self)

    def synthesize(self, spectra: jax.Array, window: jax.Array) -> jax.Array:
        return bind(short_time_p, spectra, window, transform=self)

    def after_padding(self, before: int, after: int) -> Self:
        """Return the transform that finds the same frames once the signal has been extended."""
        length, start = before + self.framing.length + after, before + self.framing.start
        framing = dataclasses.replace(self.framing, length=length, start=start)
        return dataclasses.replace(self, framing=framing)

    def segments(self, x: jax.Array) -> jax.Array:
        return remove_trend(self.framing.cut(x), self.trend_terms)

    def spectra_of(self, segments: jax.Array, kind: Kind = Kind.REAL_TO_HALF) -> jax.Array:
        """Transform windowed segments (..., frames, size) into spectra (..., bins, frames)."""
        lines = jnp.roll(pad_last(segments, 0, self.n - self.framing.size), self.shift, -1)
        return self.dft(kind, lines.ndim)(lines).mT

    def segments_of(self, spectra: jax.Array, kind: Kind = Kind.HALF_TO_REAL) -> jax.Array:
        """Apply the transpose of `spectra_of`."""
        lines = self.dft(kind, spectra.ndim)(spectra.mT)
        return jnp.roll(lines, -self.shift, -1)[..., : self.framing.size]

    def dft(self, kind: Kind, rank: int) -> Dft:
        return Dft(kind, (rank - 1,), self.n, self.sign, 1.0, self.interior_weight)

    @property
    def suits_kernel(self) -> bool:
        return self.framing.frames >= _KERNEL_LEAST_FRAMES and self.n <= _KERNEL_MAX_LENGTH

    def call_kernel(
        self, handler: Handler, target: Target, result: Any, *operands: jax.Array, **attributes: int
    ) -> jax.Array:
        """Call a short-time kernel on the data, the window and any further operands.

        The window may differ for each row.
        """
        data, window, *others = operands
        batch = data.shape[: -2 if jnp.iscomplexobj(data) else -1]
        # The partitioner wants the batch axes on every operand.
        if target.is_partitioned and window.ndim == 1:
            window = lax.broadcast(window, batch)
        layout = {
            "n": self.n,
            "sign": self.sign,
            "interior_weight": self.interior_weight,
            "frames": self.framing.frames,
            "hop": self.framing.hop,
            "start": self.framing.start,
            "shift": self.shift,
            "trend_terms": self.trend_terms,
        }
        return call_kernel(
            handler,
            result,
            *(data, window, *others),
            batch_rank=len(batch),
            attributes={name: np.int64(value) for name, value in (layout | attributes).items()},
        )


def remove_trend(x: jax.Array, terms: int) -> jax.Array:
    """Remove nothing, the mean or the least-squares line from the last axis: 0, 1 or 2 terms."""
    if terms == 0:
        return x
    n = x.shape[-1]
    x = x - x.mean(-1, keepdims=True)
    if terms == 1 or n == 1:
        return x
    real = jnp.finfo(x.dtype).dtype
    ramp = (jnp.arange(n, dtype=real) - (n - 1) / 2) * (12 / (n**3 - n)) ** 0.5
    ramp = lax.broadcast_to_rank(ramp.astype(x.dtype), x.ndim)
    return x - ramp * (x * ramp).sum(-1, keepdims=True)


def windowed(segments: jax.Array, window: jax.Array) -> jax.Array:
    return segments * lax.broadcast_to_rank(window.astype(segments.dtype), segments.ndim)


def _result(data: compat.Aval, window: Any, *, transform: ShortTime) -> compat.Aval:
    if jnp.issubdtype(data.dtype, np.complexfloating):
        return with_core(data, 2, [transform.framing.length], window.dtype)
    core = transform.n // 2 + 1, transform.framing.frames
    return with_core(data, 1, core, np.promote_types(data.dtype, np.complex64))


def _steps(data: jax.Array, window: jax.Array, *, transform: ShortTime) -> jax.Array:
    if not jnp.iscomplexobj(data):
        return transform.spectra_of(windowed(transform.segments(data), window))
    segments = windowed(transform.segments_of(data), window)
    return transform.framing.add(remove_trend(segments, transform.trend_terms))


def _on_cpu(target: Target, data: jax.Array, window: jax.Array, *, transform: ShortTime) -> Any:
    """Frame by a gather and pad by a mask, since XLA vectorises neither joins nor padding there."""
    framing, n, shift = transform.framing, transform.n, transform.shift
    if jnp.iscomplexobj(data):
        return _steps(data, window, transform=transform)
    after = n - shift - framing.size
    if transform.trend_terms or after < 0 or framing.size == n:
        segments = remove_trend(framing.gather(data), transform.trend_terms)
        return transform.spectra_of(windowed(segments, window))
    whole = dataclasses.replace(framing, size=n, start=framing.start - shift)
    lines = windowed(whole.gather(data), pad_last(window, shift, after))
    # A NaN beside the window must not count.
    is_covered = lax.broadcast_to_rank(
        pad_last(jnp.ones(framing.size, bool), shift, after), lines.ndim
    )
    return transform.dft(Kind.REAL_TO_HALF, lines.ndim)(jnp.where(is_covered, lines, 0)).mT


def _transpose_data(cotangent: jax.Array, data: Any, window: jax.Array, **params: Any) -> jax.Array:
    return bind(short_time_p, cotangent, window, **params)


def _transpose_window(
    cotangent: jax.Array, data: jax.Array, window: Any, *, transform: ShortTime
) -> jax.Array:
    spectra, x = (data, cotangent) if jnp.iscomplexobj(data) else (cotangent, data)
    products = transform.segments_of(spectra) * transform.segments(x)
    return products.sum(tuple(range(products.ndim - 1)))


def _native(target: Target, *operands: jax.Array, transform: ShortTime) -> jax.Array:
    if not transform.suits_kernel:
        return _steps(*operands, transform=transform)
    result = _result(*map(jax.typeof, operands), transform=transform)
    return transform.call_kernel(_HANDLER, target, result, *operands)


short_time_p: Any = define_bilinear(
    "jfft_short_time",
    result=_result,
    transposes=(_transpose_data, _transpose_window),
    batch=batch_leading(lambda: short_time_p, _steps),
    portable=lambda target, *operands, **params: _steps(*operands, **params),
    cpu=_on_cpu,
    native=_native,
)

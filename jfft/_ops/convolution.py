"""A window of the full convolution of two arrays, by the direct sum, one FFT, or FFTs of blocks.

Both arrays have the same rank and precision. The convolved axes are last and are not sharded, and
the others broadcast.
"""

import dataclasses
import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import scipy.fft
from jax import lax

from jfft._kernels import loader
from jfft._ops.fourier import FFT, IFFT, IRFFT, RFFT
from jfft._primitives import block_fir, damage, limbs
from jfft._primitives.define import unify_varying_axes
from jfft._primitives.fir import Fir, apply_fir
from jfft._primitives.guarded import Guarded


class Span(NamedTuple):
    """The lengths of the signal and the kernel on one axis, and which outputs are wanted."""

    length: int
    taps: int
    start: int
    outputs: int

    @property
    def fft_length(self) -> int:
        """A fast length at which nothing wraps around into the wanted outputs."""
        needed = max(self.start + self.outputs, self.length + self.taps - 1 - self.start)
        return 2 * scipy.fft.next_fast_len(-(-needed // 2), real=True)


Spans = tuple[Span, ...]


class _Prices(NamedTuple):
    """Times in nanoseconds on two CPU cores, from `make bench ARGS=convolution-methods`."""

    product: float  # For each term of the direct sum.
    sweep: float  # For each element in a pass through memory.
    butterfly: float  # For each point and factor of 2, in an FFT that fits in cache.


_WITH_KERNELS, _WITH_XLA = _Prices(0.015, 0.2, 0.04), _Prices(0.12, 0.5, 0.12)
_CACHED_POINTS = 2**15
_CHECK_PRICE = 50_000  # For looking for damage, besides its pass through the signal.


def _costs(x: jax.Array, h: jax.Array, spans: Spans, is_local: bool) -> dict[str, float]:
    """Estimate the time of each method from the shapes and dtypes."""
    x, h, spans = _oriented(x, h, spans)
    signals, kernels = (
        math.prod(n for n in a.shape[: -len(spans)] if isinstance(n, int)) for a in (x, h)
    )
    parts = sum(jnp.issubdtype(a.dtype, np.complexfloating) for a in (x, h))
    is_integer = jnp.issubdtype(x.dtype, np.integer)
    has_kernels = jax.default_backend() == "cpu" and loader.load().library and not is_integer
    prices = _WITH_KERNELS if has_kernels else _WITH_XLA
    *outer, last = spans
    rows = max(signals, kernels)

    def by_fft(n: int, blocks: int) -> float:
        points = n * math.prod(span.fft_length for span in outer)
        each = prices.butterfly * math.log2(points) * (1 if points <= _CACHED_POINTS else 2)
        transforms = blocks * (signals + rows) + kernels
        cost = points * transforms * (each + prices.sweep) * (2 if parts else 1)
        return cost + is_local * (_CHECK_PRICE + signals * _sizes(spans)[0] * prices.sweep)

    outputs = rows * math.prod(span.outputs for span in spans)
    sweeps = math.prod(span.taps for span in outer) * (3 if outer else 1)
    terms = math.prod(span.taps for span in spans)
    direct = 2**parts * outputs * (terms * prices.product + sweeps * prices.sweep)
    if is_integer:  # Each limb takes whole FFTs, in double precision.
        count = len(limbs.shifts_of(x.dtype, *_sizes(spans)))
        return {"direct": direct, "fft": 2 * count * by_fft(last.fft_length, 1), "block": math.inf}
    n = _block_length(last)
    return {
        "direct": direct,
        "fft": by_fft(last.fft_length, 1),
        "block": by_fft(n, -(-last.outputs // (n - last.taps + 1))),
    }


def _sizes(spans: Spans) -> tuple[int, int]:
    """Return the number of samples in one signal and in one kernel."""
    return math.prod(span.length for span in spans), math.prod(span.taps for span in spans)


def _block_length(span: Span) -> int:
    """Longer blocks waste less on their overlap, until they no longer fit in cache."""
    n = 1 << round(math.log2(min(8 * span.taps, max(4 * span.taps, _CACHED_POINTS // 2))))
    return min(max(n, 1024), 1 << (span.outputs + span.taps + 15).bit_length())


def _is_swapped(spans: Spans) -> bool:
    samples, taps = _sizes(spans)
    return taps > samples


def _oriented(x: jax.Array, h: jax.Array, spans: Spans) -> tuple[jax.Array, jax.Array, Spans]:
    """Swap the arrays if that makes the smaller one the kernel."""
    if not _is_swapped(spans):
        return x, h, spans
    return h, x, tuple(span._replace(length=span.taps, taps=span.length) for span in spans)


def cheapest(
    x: jax.Array, h: jax.Array, spans: Spans, methods: tuple[str, ...], is_local: bool
) -> str:
    """Choose among the methods. This reads only shapes and dtypes."""
    return min(methods, key=_costs(x, h, spans, is_local).__getitem__)


def convolve(
    x: jax.Array,
    h: jax.Array,
    spans: Spans,
    methods: tuple[str, ...] = ("direct", "fft", "block"),
    is_local: bool = True,
) -> jax.Array:
    """Convolve by the cheapest of the methods. Integers give the direct sum's result exactly.

    With `is_local`, a NaN, an infinity or a huge outlier spoils only the outputs that depend on it.
    """
    name, costs = cheapest(x, h, spans, methods, is_local), _costs(x, h, spans, is_local)
    is_swapped = _is_swapped(spans)
    x, h, spans = _oriented(x, h, spans)
    method, direct = (_Method(each, spans, is_swapped) for each in (name, "direct"))
    if name != "direct" and jnp.issubdtype(x.dtype, np.integer):
        layout = zip(*((span.fft_length, span.start, span.outputs) for span in spans), strict=True)
        return limbs.ByLimbs(direct, *layout)(x, h)
    if name == "direct" or not is_local:
        return method(x, h)
    is_affordable = costs["direct"] <= damage.PRODUCTS_IN_LAYERS * costs[name]
    shapes = tuple(zip(*((span.length, span.taps, span.outputs) for span in spans), strict=True))
    return Guarded(method, direct if is_affordable else None, shapes)(x, h)


@dataclasses.dataclass(frozen=True)
class _Method:
    """A function of the signal and the kernel that compares by value, as a parameter has to."""

    name: str
    spans: Spans
    is_swapped: bool = False  # The kernel here is the caller's signal.

    def __call__(self, x: jax.Array, h: jax.Array) -> jax.Array:
        if self.name == "direct":
            return _direct(x, h, self.spans, drops_padding=self.is_swapped)
        return {"fft": _by_fft, "block": _by_blocks}[self.name](x, h, self.spans)


def along_last(
    x: jax.Array, h: jax.Array, start: int, count: int, up: int = 1, down: int = 1
) -> jax.Array:
    """Convolve along the last axis of arrays of any ranks, keeping damage local.

    A change of rate is always summed directly.
    """
    if (up, down) != (1, 1):
        return apply_fir(h, x, count, start, up, down)
    x, h = (lax.broadcast_to_rank(a, max(x.ndim, h.ndim)) for a in (x, h))
    return convolve(x, h, (Span(x.shape[-1], h.shape[-1], start, count),))


def _direct(x: jax.Array, h: jax.Array, spans: Spans, drops_padding: bool) -> jax.Array:
    """Convolve directly: each row of the kernel filters the signal's rows, and those are added.

    In several dimensions the zeros around the signal are terms of the sum, as in SciPy, so a NaN in
    the kernel reaches every output. With `drops_padding` they are not.
    """
    *outer, last = spans
    if not outer:
        return apply_fir(h, x, last.outputs, last.start)
    first = x.ndim - len(spans)
    margins = [(s.taps - 1 - s.start, s.start + s.outputs - s.length, 0) for s in spans]
    if drops_padding:
        margins[-1] = (0, 0, 0)
    x, h = unify_varying_axes(lax.pad(x, np.zeros((), x.dtype), [(0, 0, 0)] * first + margins), h)
    shape = [span.taps for span in outer]

    @jax.checkpoint
    def row(index: jax.Array) -> jax.Array:
        taps, part, is_inside = h, x, jnp.asarray(True)
        places = jnp.unravel_index(index, shape)
        for axis, (span, place) in enumerate(zip(outer, places, strict=True), first):
            taps = lax.dynamic_slice_in_dim(taps, place, 1, axis)
            part = lax.dynamic_slice_in_dim(part, span.taps - 1 - place, span.outputs, axis)
            source = jnp.arange(span.outputs, dtype=place.dtype) + span.start - place
            others = [other for other in range(x.ndim) if other != axis]
            is_inside &= lax.expand_dims((source >= 0) & (source < span.length), others)
        y = apply_fir(taps, part, last.outputs, last.start + margins[-1][0])
        return jnp.where(is_inside, y, 0) if drops_padding else y

    return lax.fori_loop(1, math.prod(shape), lambda i, total: total + row(i), row(jnp.asarray(0)))


def _cyclic(x: jax.Array, h: jax.Array, lengths: list[int], axes: list[int]) -> jax.Array:
    is_complex = jnp.iscomplexobj(x) or jnp.iscomplexobj(h)
    families = (FFT, IFFT) if is_complex else (RFFT, IRFFT)
    forward, inverse = (family.over(lengths, axes) for family in families)
    return inverse(forward(x) * forward(h))


def _by_fft(x: jax.Array, h: jax.Array, spans: Spans) -> jax.Array:
    y = _cyclic(x, h, [span.fft_length for span in spans], list(range(-len(spans), 0)))
    return y[..., *(slice(span.start, span.start + span.outputs) for span in spans)]


def _by_blocks(x: jax.Array, h: jax.Array, spans: Spans) -> jax.Array:
    """Convolve by overlap-save along the last axis, and by whole FFTs along any others."""
    *outer, (length, taps, start, count) = spans
    n = _block_length(spans[-1])
    if not (outer or jnp.iscomplexobj(x) or jnp.iscomplexobj(h)):
        return block_fir.convolve_by_blocks(h, x, count, start, n)

    blocks = block_fir.framing_of(Fir(taps, length, count, start), n)
    lengths, axes = [*(span.fft_length for span in outer), n], [*range(-len(spans) - 1, -2), -1]
    y = lax.collapse(_cyclic(blocks.cut(x), h[..., None, :], lengths, axes)[..., taps - 1 :], -2)
    return y[..., *(slice(span.start, span.start + span.outputs) for span in outer), :count]

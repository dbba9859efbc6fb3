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

from jfft._core.dtypes import to_complex
from jfft._kernels import loader
from jfft._ops.fourier import FFT, IFFT, IRFFT, RFFT
from jfft._primitives.convolution import block_fir, damage, limbs
from jfft._primitives.convolution.chosen import Choice, Chosen
from jfft._primitives.convolution.fir import apply_fir
from jfft._primitives.convolution.fir_shape import Fir
from jfft._primitives.convolution.guarded import Guarded
from jfft._primitives.define import unify_varying_axes
from jfft._primitives.fourier.fourier_filter import FourierFilter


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
    """Times in nanoseconds."""

    product: float  # For each term of the direct sum.
    sweep: float  # For each element in a pass through memory.
    butterfly: float  # For each point and factor of 2, in an FFT that fits in cache.
    check: float = 50_000  # For looking for damage, besides its pass through the signal.
    launch: float = 0  # For starting each of a GPU's kernels.
    block: float = 0  # For each point and factor of 2 in the kernel for real blocks, both ways.
    masks: float = 0  # For each output of a product in layers, besides the product itself.


# These are measured on two CPU cores, by `make bench ARGS=convolution-methods`.
_WITH_KERNELS = _Prices(product=0.0105, sweep=0.2, butterfly=0.04, block=0.07, masks=1)
_WITH_XLA = _Prices(product=0.12, sweep=0.5, butterfly=0.12)

# These are not measured. They are derived from the operations in compiled programs, and from an
# H100's published 3.35 TB/s and 67 TFLOPS, which is 33,500 instructions a nanosecond.
# - A term and its indices take about ten instructions, most of them at the half rate of integers.
# - A sweep reads and writes 4 bytes.
# - A convolution by two FFTs of 2^10 points is bound by memory, and takes six sweeps in all.
# - A launch is assumed to take 3 microseconds. The check takes seven, and a wait for the host.
_ON_GPU = _Prices(product=0.0005, sweep=0.0024, butterfly=0.0005, check=35_000, launch=3_000)
_LAUNCHES_OF_FFTS, _LAUNCHES_PER_ROW = 8, 3

_CACHED_POINTS = 2**15
_SHORTEST_KERNEL_BLOCK = 384


def _costs(
    x: jax.Array, h: jax.Array, spans: Spans, is_local: bool, prices: _Prices
) -> dict[str, float]:
    """Estimate the time of each method, and of one layer's masks, from the shapes and dtypes."""
    x, h, spans = _oriented(x, h, spans)
    signals, kernels = (
        math.prod(n for n in a.shape[: -len(spans)] if isinstance(n, int)) for a in (x, h)
    )
    parts = sum(jnp.issubdtype(a.dtype, np.complexfloating) for a in (x, h))
    is_integer = jnp.issubdtype(x.dtype, np.integer)
    if is_integer and prices is _WITH_KERNELS:  # The kernels take only floats.
        prices = _WITH_XLA
    *outer, last = spans
    rows = max(signals, kernels)

    check = is_local * (prices.check + signals * _sizes(spans)[0] * prices.sweep)

    def by_fft(n: int, blocks: int) -> float:
        points = n * math.prod(span.fft_length for span in outer)
        each = prices.butterfly * math.log2(points) * (1 if points <= _CACHED_POINTS else 2)
        transforms = blocks * (signals + rows) + kernels
        cost = points * transforms * (each + prices.sweep) * (2 if parts else 1)
        return cost + _LAUNCHES_OF_FFTS * prices.launch + check

    def by_blocks(n: int) -> float:
        if not prices.block or outer or parts or n > block_fir.KERNEL_MAX_BLOCK:
            return by_fft(n, -(-last.outputs // (n - last.taps + 1)))
        # The kernel takes a row's blocks in pairs, and shortens them if one pair covers the row.
        n = max(min(n, last.taps + last.outputs // 2), _SHORTEST_KERNEL_BLOCK)
        blocks = 2 * -(-last.outputs // (2 * (n - last.taps + 1)))
        return (blocks * rows + kernels) * n * math.log2(n) * prices.block + check

    outputs = rows * math.prod(span.outputs for span in spans)
    sweeps = math.prod(span.taps for span in outer) * (3 if outer else 1)
    terms = math.prod(span.taps for span in spans)
    direct = 2**parts * outputs * (terms * prices.product + sweeps * prices.sweep)
    direct += prices.launch * (_LAUNCHES_PER_ROW * terms // last.taps if outer else 1)
    if is_integer:  # Each limb takes whole FFTs, in double precision.
        count = len(limbs.shifts_of(x.dtype, *_sizes(spans)))
        return {"direct": direct, "fft": 2 * count * by_fft(last.fft_length, 1), "block": math.inf}
    return {
        "direct": direct,
        "fft": by_fft(last.fft_length, 1),
        "block": by_blocks(_block_length(last)),
        "masks": outputs * prices.masks,
    }


def _sizes(spans: Spans) -> tuple[int, int]:
    """Return the number of samples in one signal and in one kernel."""
    return math.prod(span.length for span in spans), math.prod(span.taps for span in spans)


def _block_length(span: Span) -> int:
    """Choose a block's length. Longer ones waste less on overlap, until they outgrow the cache."""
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
    """Choose among the methods, for JAX's default backend. This reads only shapes and dtypes."""
    backend = jax.default_backend()
    has_kernels = backend == "cpu" and loader.load().library
    prices = _WITH_KERNELS if has_kernels else _ON_GPU if backend == "gpu" else _WITH_XLA
    return min(methods, key=_costs(x, h, spans, is_local, prices).__getitem__)


def convolve(
    x: jax.Array,
    h: jax.Array,
    spans: Spans,
    methods: tuple[str, ...] = ("direct", "fft", "block"),
    is_local: bool = True,
) -> jax.Array:
    """Convolve by the method that is cheapest on the platform that is compiled for.

    Integers give the direct sum's result exactly. With `is_local`, a NaN, an infinity or a huge
    outlier spoils only the outputs that depend on it.
    """
    costs = [_costs(x, h, spans, is_local, each) for each in (_WITH_KERNELS, _ON_GPU, _WITH_XLA)]
    is_swapped, is_integer = _is_swapped(spans), jnp.issubdtype(x.dtype, np.integer)
    x, h, spans = _oriented(x, h, spans)
    shapes = tuple(zip(*((span.length, span.taps, span.outputs) for span in spans), strict=True))
    direct = _Method("direct", spans, is_swapped)

    def choose(costs: dict[str, float]) -> Choice:
        name = min(methods, key=costs.__getitem__)
        if name == "direct":
            return Choice(direct, has_loop=len(spans) > 1)
        if is_integer:
            layout = zip(*((s.fft_length, s.start, s.outputs) for s in spans), strict=True)
            return Choice(limbs.ByLimbs(direct, *layout))
        fast = _Method(name, spans, is_swapped)
        in_layers = damage.PRODUCTS_IN_LAYERS * (costs[name] + costs["masks"])
        is_affordable = costs["direct"] <= in_layers
        return Choice(
            Guarded(fast, direct if is_affordable else None, shapes) if is_local else fast
        )

    native, gpu, portable = map(choose, costs)
    dtypes = x.dtype, h.dtype, (h if jnp.iscomplexobj(h) else x).dtype
    return Chosen(native, gpu, portable, shapes, dtypes)(x, h)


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


def _by_fft(x: jax.Array, h: jax.Array, spans: Spans) -> jax.Array:
    lengths = tuple(span.fft_length for span in spans)
    if jnp.iscomplexobj(h):
        x = to_complex(x)
    response = (FFT if jnp.iscomplexobj(x) else RFFT).over(lengths, None)(h)
    cyclic = FourierFilter(lengths, tuple(span.start + span.outputs for span in spans))
    # Samples past the length of the transform reach no output that is wanted.
    y = cyclic(x[..., *map(slice, lengths)], response)
    return y[..., *(slice(span.start, None) for span in spans)]


def _by_blocks(x: jax.Array, h: jax.Array, spans: Spans) -> jax.Array:
    """Convolve by overlap-save along the last axis, and by whole FFTs along any others."""
    *outer, (length, taps, start, count) = spans
    n = _block_length(spans[-1])
    is_complex = jnp.iscomplexobj(x) or jnp.iscomplexobj(h)
    if not (outer or is_complex):
        return block_fir.convolve_by_blocks(h, x, count, start, n)

    blocks = block_fir.framing_of(Fir(taps, length, count, start), n)
    lengths, axes = [*(span.fft_length for span in outer), n], [*range(-len(spans) - 1, -2), -1]
    families = (FFT, IFFT) if is_complex else (RFFT, IRFFT)
    forward, inverse = (family.over(lengths, axes) for family in families)
    y = inverse(forward(blocks.cut(x)) * forward(h[..., None, :]))
    y = lax.collapse(y[..., taps - 1 :], -2)
    return y[..., *(slice(span.start, span.start + span.outputs) for span in outer), :count]

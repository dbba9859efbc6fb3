"""Finds the samples that an FFT would spread, and keeps them to the outputs that depend on them.

An FFT carries a NaN or an infinity to every output, and gives every output a rounding error in
proportion to the largest sample. "Damage" is a sample that is not finite, or an outlier: one that
is so much larger than those around it that this error would swamp them. Silence and a gradual
decay are not damage.

Arrays have leading batch axes and then `rank` convolved axes. Each example is judged alone.
"""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._primitives.arrays import pad_last
from jfft._primitives.batches import has_batch
from jfft._primitives.convolution.roles import Product

# Samples are judged by the peaks of short runs, because a single one may be near a zero crossing.
_LONGEST_RUN = 32

# For each precision, the ratio of peaks that makes an outlier, and the ratio within one layer.
_RATIOS = {np.dtype(np.float32): (2.0**14, 2.0**10), np.dtype(np.float64): (2.0**24, 2.0**20)}

# Layer 0 is the ordinary samples. Outliers of up to three sizes follow, then NaN and infinity.
_NOT_FINITE = 4

# The number of convolutions that `in_layers` computes if one operand has every layer.
PRODUCTS_IN_LAYERS = 2 * (_NOT_FINITE + 1)


def is_damaged(x: jax.Array, rank: int) -> jax.Array:
    """Return whether any example has damage. This reads the array once."""
    return _has_damage(_peaks(x, rank)).any()


def _peaks(x: jax.Array, rank: int) -> jax.Array:
    """Return the largest magnitude in each run of samples, with shape (..., runs)."""
    run = min(max(x.shape[-1] // 4, 1), _LONGEST_RUN)
    flat = lax.collapse(_magnitude(x), x.ndim - rank)
    # Magnitudes are ordered as their bits are, with NaN last, and integers reduce faster.
    bits = lax.bitcast_convert_type(flat, np.dtype(f"i{flat.dtype.itemsize}"))
    runs, rest = divmod(bits.shape[-1], run)
    peaks = bits[..., : runs * run].reshape(*bits.shape[:-1], runs, run).max(-1)
    if rest:
        peaks = jnp.concatenate([peaks, bits[..., -run:].max(-1, keepdims=True)], -1)
    return lax.bitcast_convert_type(peaks, flat.dtype)


def _magnitude(x: jax.Array) -> jax.Array:
    return abs(x.real) + abs(x.imag) if jnp.iscomplexobj(x) else abs(x)


def _largest(*arrays: jax.Array) -> Sequence[jax.Array]:
    """Return the maximum of each array of magnitudes along the last axis, which is kept.

    XLA compiles one loop for several arrays, but a tree of loops for a single one.
    """
    zeros = [np.zeros((), x.dtype) for x in arrays]
    maxima = lax.reduce(
        list(arrays), zeros, lambda a, b: list(map(lax.max, a, b)), [arrays[0].ndim - 1]
    )
    return [x[..., None] for x in maxima]


def _has_damage(peaks: jax.Array) -> jax.Array:
    """Return whether each example has damage, given the peaks of its runs, with shape (..., 1).

    An example has an outlier if a loud run is far louder than its neighbour, or if the loud runs
    are far louder than all the others.
    """
    outlier_ratio, layer_ratio = _RATIOS[peaks.dtype]
    previous = pad_last(peaks, 1, -1)
    low, high = lax.min(peaks, previous), lax.max(peaks, previous)
    top, jump = _largest(peaks, jnp.where((low > 0) & (low < high / outlier_ratio), high, 0))
    others, is_not_finite = _largest(
        jnp.where(peaks < top / layer_ratio, peaks, 0), ~lax.is_finite(peaks)
    )
    quiet = top / outlier_ratio
    return is_not_finite | (jump > quiet) | ((others > 0) & (others < quiet))


def _layers(x: jax.Array, rank: int) -> jax.Array:
    """Return the layer of each sample."""
    core = tuple(range(x.ndim - rank, x.ndim))
    is_finite = jnp.isfinite(x)
    sizes = jnp.where(is_finite, _magnitude(x), 0)
    peaks, ratio = _peaks(sizes, rank), _RATIOS[sizes.dtype][1]
    quietest = jnp.where(_has_damage(peaks) & (peaks > 0), peaks, np.inf).min(-1)

    # The loudest of the ordinary samples become outliers, if a whole run is far quieter.
    def peel(layer: jax.Array, layers: jax.Array) -> jax.Array:
        left = jnp.where(layers == 0, sizes, 0)
        cut = left.max(core, keepdims=True) / ratio
        is_outlier = (left > cut) & (cut > lax.expand_dims(quietest, core))
        return jnp.where(is_outlier, layer.astype(np.int8), layers)

    return lax.fori_loop(1, _NOT_FINITE, peel, jnp.where(is_finite, np.int8(0), _NOT_FINITE))


def in_layers(
    product: Product, a: jax.Array, b: jax.Array, zeros: jax.Array, rank: int, is_partitioned: bool
) -> jax.Array:
    """Return `product(a, b)`, a convolution by FFTs, with damage kept to where it belongs.

    Each operand is a sum of layers. Each pair of layers is convolved apart from the rest, and so
    are their masks, which count the terms of each output. An output with no terms gets nothing.

    Args:
        product, a, b: the bilinear function and its operands.
        zeros: zeros of the type of the result.
        rank: the number of convolved axes.
        is_partitioned: whether the batch may be split over devices. An empty layer of a batch is
            then not skipped, since the devices would have to agree on that.
    """
    layers = [_layers(x, rank) for x in (a, b)]

    def add_pair(index: jax.Array, total: jax.Array) -> jax.Array:
        pair = jnp.divmod(index, _NOT_FINITE + 1)
        masks = [of == wanted.astype(np.int8) for of, wanted in zip(layers, pair, strict=True)]
        is_finite = jnp.maximum(*pair) < _NOT_FINITE

        def term() -> jax.Array:
            values = (jnp.where(is_finite, x, _direction(x)) for x in (a, b))
            sums = product(*(jnp.where(m, x, 0) for m, x in zip(masks, values, strict=True)))
            count = product(*(mask.astype(a.dtype) for mask in masks)).real
            # Infinite terms add up to an infinity if all have one sign, and otherwise to NaN.
            infinite = jnp.where(abs(sums) > count - 0.5, sums * np.inf, np.nan)
            return jnp.where((count > 0.5) | (index == 0), jnp.where(is_finite, sums, infinite), 0)

        is_needed = jnp.asarray(True)
        for mask in masks:
            if not (is_partitioned and has_batch(mask, rank)):
                is_needed &= mask.any()
        return lax.cond(is_needed, lambda: total + term(), lambda: total)

    return lax.fori_loop(0, (_NOT_FINITE + 1) ** 2, add_pair, zeros)


def _direction(x: jax.Array) -> jax.Array:
    """Return the sign of a real number, and 0 for NaN and for complex numbers."""
    return jnp.zeros_like(x) if jnp.iscomplexobj(x) else jnp.where(jnp.isnan(x), 0, jnp.sign(x))

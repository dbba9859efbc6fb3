"""The polyphase finite filter. With taps h, input x and output y, all of it is the one form

    sum of h[k] x[j] y[i]   over   k + up j = offset + down i.

Leaving out y gives the filter. Leaving out x gives the filter with its taps reversed and its rates
swapped, and leaving out h gives a correlation. Each is bilinear, and transposes into the others.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core import compat
from jfft._kernels.call import call_kernel
from jfft._kernels.loader import declare_handler
from jfft._primitives.arrays import by_parts, pad_last
from jfft._primitives.batches import align_batches, batch_aligned, with_core
from jfft._primitives.convolution import fir_matrix, fir_sums
from jfft._primitives.convolution.fir_shape import Fir
from jfft._primitives.define import Target, bind, define_bilinear

_FILTER_HANDLER = declare_handler("jfft_fir_v1")
_LAGS_HANDLER = declare_handler("jfft_correlate_v2")

# The portable lowering applies this many taps of each phase in one pass over the signal.
_TAPS_PER_PASS = 16
_MOST_UNROLLED_TAPS = 2 * _TAPS_PER_PASS + 1  # Up to this many take one pass, with no loop.

_SAMPLES_PER_PARTIAL_SUM = 2**16
_BLOCKS_PER_PARTIAL_SUM = 8  # Each partial sum takes an inverse transform.


def apply_fir(
    h: jax.Array, x: jax.Array, outputs: int, offset: int = 0, up: int = 1, down: int = 1
) -> jax.Array:
    """Filter the last axis of x with the taps h.

    The last axes are not sharded, the other axes broadcast, and both arrays have one precision.
    """
    fir = Fir(h.shape[-1], x.shape[-1], outputs, offset, up, down)
    h, x = shared_or_aligned(h, x)

    def of_real_taps(h: jax.Array) -> jax.Array:
        return by_parts(lambda x: bind(fir_p, h, x, fir=fir), x)

    if not jnp.iscomplexobj(h):
        return of_real_taps(h)
    real, imag = of_real_taps(h.real), of_real_taps(h.imag)
    return lax.complex(real.real - imag.imag, real.imag + imag.real)


def shared_or_aligned(h: jax.Array, x: jax.Array) -> list[jax.Array]:
    """Make h one-dimensional if all examples share it, or else give h and x the same batch axes."""
    if all(size == 1 for size in h.shape[:-1]):
        return [h.reshape(-1), lax.broadcast_to_rank(x, max(x.ndim, h.ndim))]
    return align_batches((h, 1), (x, 1))


def _transpose_taps(cotangent: jax.Array, h: Any, x: jax.Array, *, fir: Fir) -> jax.Array:
    sums = bind(lags_p, cotangent, x, fir=fir)
    return sums.sum(tuple(range(sums.ndim - h.aval.ndim)))


def _transpose_input(cotangent: jax.Array, h: jax.Array, x: Any, *, fir: Fir) -> jax.Array:
    return bind(fir_p, h[..., ::-1], cotangent, fir=fir.adjoint)


def mapped_first(operands: Sequence[jax.Array], axes: Sequence[Any]) -> list[jax.Array]:
    """Move the axis that `vmap` maps to the front of h and x."""
    (h, x), (h_axis, x_axis) = operands, axes
    x = x[None] if x_axis is None else jnp.moveaxis(x, x_axis, 0)
    if h_axis is not None:
        h = jnp.moveaxis(h, h_axis, 0)
        h = lax.expand_dims(h, range(1, 1 + x.ndim - h.ndim))
    return shared_or_aligned(h, x)


def _samples(fir: Fir, x: jax.Array) -> Callable[[Any], jax.Array]:
    """Return a function that gives the samples that tap t of each phase reads.

    Output q up + p is the sum over t of h[phases[p] + up t] samples(t)[q, p].
    """
    newest, depth, rounds = fir.newest, fir.depth, fir.rounds
    # The newest samples of one round are at most `down` apart. One that is exactly `down` after
    # the first lies in the next round.
    places = newest - newest[0]
    # A single round may be far shorter than `down`.
    step = fir.down if rounds > 1 else int(places[-1]) + 1
    before = depth - 1 - int(newest[0])
    x = pad_last(x, before, depth + rounds * step - before - fir.inputs)

    def samples(t: Any) -> jax.Array:
        def from_start(start: Any) -> jax.Array:
            run = lax.dynamic_slice_in_dim(x, start, rounds * step, x.ndim - 1)
            return run.reshape(*x.shape[:-1], rounds, step)

        grid = from_start(depth - 1 - t)
        if places[-1] == step:
            grid = jnp.concatenate([grid, from_start(depth - t)[..., -1:]], -1)
        return grid[..., :1] if places[-1] == 0 else grid[..., places]

    return samples


def _may_spoil_padding(fir: Fir, dtype: np.dtype) -> bool:
    """Return whether, at rates of 1, a NaN could be multiplied by a zero that pads the signal."""
    is_valid = fir.taps - 1 <= fir.offset <= fir.inputs - fir.outputs
    return (fir.up, fir.down) == (1, 1) and not is_valid and jnp.issubdtype(dtype, np.floating)


def _needs_check_of_taps(target: Target, h: jax.Array, fir: Fir) -> bool:
    # The devices of an automatic mesh would have to communicate to judge a batch of taps.
    return _may_spoil_padding(fir, h.dtype) and not (target.is_partitioned and h.ndim > 1)


def _without_padding(fir: Fir, t: Any, products: jax.Array) -> jax.Array:
    """Drop the products of tap t with padding."""
    if not _may_spoil_padding(fir, products.dtype):
        return products
    index = lax.broadcast_to_rank(jnp.arange(fir.outputs)[:, None], products.ndim)
    is_inside = (index >= t - fir.offset) & (index < t - fir.offset + fir.inputs)
    return jnp.where(is_inside, products, 0)


def _takes_matrices(target: Target, x: jax.Array, fir: Fir, is_shared: bool) -> bool:
    # The devices of an automatic mesh would have to communicate to learn that x is finite.
    is_one_cpu = target.platform == "cpu" and not target.is_partitioned
    return is_one_cpu and fir_matrix.is_worthwhile(x, fir, is_shared)


def _are_finite(a: jax.Array, b: jax.Array) -> jax.Array:
    """Return True only if both arrays are finite. XLA sums faster than it tests each element."""
    return jnp.isfinite(a.sum() + b.sum())


def _portable(target: Target, h: jax.Array, x: jax.Array, *, fir: Fir) -> jax.Array:
    by_taps = functools.partial(_by_taps, fir=fir)
    if _takes_matrices(target, x, fir, is_shared=h.ndim == 1):

        def by_matrix(h: jax.Array, x: jax.Array) -> jax.Array:
            return fir_matrix.filtered(_table(h, x.ndim, fir), x, fir)

        return lax.cond(_are_finite(h, x), by_matrix, by_taps, h, x)
    if target.platform != "cpu" or not _needs_check_of_taps(target, h, fir):
        return by_taps(h, x)
    # Dropping the padding halves a CPU's speed, and finite taps do not need it.
    plain = functools.partial(by_taps, drops_padding=False)
    careful = functools.partial(by_taps, is_unrolled=False)
    return lax.cond(jnp.isfinite(h).all(), plain, careful, h, x)


def _by_taps(
    h: jax.Array, x: jax.Array, *, fir: Fir, drops_padding: bool = True, is_unrolled: bool = True
) -> jax.Array:
    if 0 in (fir.inputs, fir.outputs):
        return pad_last(x[..., :0], 0, fir.outputs)
    phases, depth, samples = fir.phases, fir.depth, _samples(fir, x)
    table = _table(h, x.ndim, fir)

    def term(t: Any) -> jax.Array:
        products = samples(t) * lax.dynamic_slice_in_dim(table, t, 1, x.ndim - 1)
        return _without_padding(fir, t, products) if drops_padding else products

    # Phases that are one tap shorter must not pick up a NaN through the zero that pads them.
    last = term(depth - 1)
    is_tap = lax.broadcast_to_rank(jnp.asarray(phases + (depth - 1) * fir.up < fir.taps), last.ndim)
    last = jnp.where(is_tap, last, jnp.zeros_like(last))
    unroll = is_unrolled and (True if depth <= _MOST_UNROLLED_TAPS else _TAPS_PER_PASS)
    total = lax.fori_loop(0, depth - 1, lambda t, total: total + term(t), last, unroll=unroll)
    return lax.collapse(total, -2)[..., : fir.outputs]


def _lags_portable(target: Target, y: jax.Array, x: jax.Array, *, fir: Fir) -> jax.Array:
    by_taps = functools.partial(_lags_by_taps, fir=fir)
    if not _takes_matrices(target, x, fir, is_shared=False):
        return by_taps(y, x)

    def by_matrix(y: jax.Array, x: jax.Array) -> jax.Array:
        return _as_taps(fir_matrix.correlated(y, x, fir), fir)

    return lax.cond(_are_finite(y, x), by_matrix, by_taps, y, x)


def _lags_by_taps(y: jax.Array, x: jax.Array, *, fir: Fir) -> jax.Array:
    if 0 in (fir.inputs, fir.outputs):
        return pad_last(x[..., :0], 0, fir.taps)
    phases, samples = fir.phases, _samples(fir, x)
    grid = pad_last(y, 0, -fir.outputs % len(phases))
    grid = grid.reshape(*y.shape[:-1], grid.shape[-1] // len(phases), len(phases))

    def lag(t: jax.Array) -> jax.Array:
        products = _without_padding(fir, t, grid * samples(t))
        # XLA's CPU sum is several times slower if it keeps a last axis of length 1.
        return products[..., 0].sum(-1, keepdims=True) if len(phases) == 1 else products.sum(-2)

    sums = lax.map(lag, jnp.arange(fir.depth))
    return _as_taps(jnp.moveaxis(sums, 0, -2), fir)


def _on_gpu(target: Target, h: jax.Array, x: jax.Array, *, fir: Fir) -> jax.Array:
    is_one_pass = fir.up == 1 and fir.taps <= _MOST_UNROLLED_TAPS
    if is_one_pass or fir_sums.taps_per_pass(x, fir) < min(_TAPS_PER_PASS, fir.depth):
        return _by_taps(h, x, fir=fir)
    return fir_sums.filtered(_table(h, x.ndim, fir), x, fir)


def _lags_on_gpu(target: Target, y: jax.Array, x: jax.Array, *, fir: Fir) -> jax.Array:
    if not fir_sums.taps_per_pass(x, fir):
        return _lags_portable(target, y, x, fir=fir)
    return _as_taps(fir_sums.correlated(y, x, fir), fir)


def _table(h: jax.Array, rank: int, fir: Fir) -> jax.Array:
    """Arrange the taps as (..., depth, phases), with `rank` - 1 batch axes."""
    table = pad_last(lax.broadcast_to_rank(h, rank), 0, fir.depth * fir.period - fir.taps)
    table = table.reshape(*table.shape[:-1], fir.depth, fir.period)
    return table[..., fir.phases] if fir.up > 1 else table


def _as_taps(table: jax.Array, fir: Fir) -> jax.Array:
    """Put sums of shape (..., depth, phases) in the order of the taps. This transposes `_table`."""
    if fir.up > 1:
        table = pad_last(table[..., :0], 0, fir.period).at[..., fir.phases].add(table)
    return lax.collapse(table, -2)[..., : fir.taps]


def _native(target: Target, h: jax.Array, x: jax.Array, *, fir: Fir) -> jax.Array:
    if not _needs_check_of_taps(target, h, fir):
        return run_kernel(target, h, x, fir=fir)

    # At rates of 1 the kernel multiplies some of the padding, which only finite taps leave at zero.
    # At other rates it never does, and the same filter can be written with both rates doubled.
    def doubled(h: jax.Array, x: jax.Array) -> jax.Array:
        spaced = lax.pad(h, np.zeros((), h.dtype), [(0, 0, 0)] * (h.ndim - 1) + [(0, 0, 1)])
        same = Fir(spaced.shape[-1], fir.inputs, fir.outputs, 2 * fir.offset, 2, 2)
        return run_kernel(target, spaced, x, fir=same)

    plain = functools.partial(run_kernel, target, fir=fir)
    return lax.cond(jnp.isfinite(h).all(), plain, doubled, h, x)


def run_kernel(
    target: Target, h: jax.Array, x: jax.Array, *, fir: Fir, block: int = 0
) -> jax.Array:
    """Filter each row: directly, or by FFTs of at most `block` points."""
    if x.dtype not in (np.float32, np.float64):
        return _portable(target, h, x, fir=fir)
    return call_kernel(
        _FILTER_HANDLER,
        jax.ShapeDtypeStruct((*x.shape[:-1], fir.outputs), x.dtype),
        x,
        jnp.broadcast_to(h, (*x.shape[:-1], fir.taps)) if target.is_partitioned else h,
        batch_rank=x.ndim - 1,
        attributes={"up": fir.up, "down": fir.down, "offset": fir.offset, "block": block},
    )


def _lags_native(target: Target, y: jax.Array, x: jax.Array, *, fir: Fir) -> jax.Array:
    if (fir.up, fir.down) != (1, 1):
        return _lags_portable(target, y, x, fir=fir)
    return run_lags_kernel(y, x, fir=fir)


def run_lags_kernel(y: jax.Array, x: jax.Array, *, fir: Fir, block: int = 0) -> jax.Array:
    """Correlate each row at rates of 1: directly, or by FFTs of at most `block` points."""
    parts = fir.outputs // max(_SAMPLES_PER_PARTIAL_SUM, _BLOCKS_PER_PARTIAL_SUM * block) + 1
    return call_kernel(
        _LAGS_HANDLER,
        jax.ShapeDtypeStruct((*x.shape[:-1], parts, fir.taps), x.dtype),
        *(x, y),
        batch_rank=x.ndim - 1,
        attributes={"offset": fir.offset, "block": block},
    ).sum(-2)


def result_of(length: str, other: Any, x: compat.Aval, *, fir: Fir) -> compat.Aval:
    """Return the type of x, with the field of `fir` that `length` names as its last size."""
    return with_core(x, 1, [getattr(fir, length)], x.dtype)


# The filter takes (h, x). The taps have one axis, or else they also have the batch axes of x.
fir_p: Any = define_bilinear(
    "jfft_fir",
    result=functools.partial(result_of, "outputs"),
    transposes=(_transpose_taps, _transpose_input),
    batch=lambda operands, axes, *, fir: (bind(fir_p, *mapped_first(operands, axes), fir=fir), 0),
    portable=_portable,
    gpu=_on_gpu,
    native=_native,
)

# The correlation takes (y, x), and returns taps for each example.
lags_p: Any = define_bilinear(
    "jfft_lags",
    result=functools.partial(result_of, "taps"),
    transposes=(
        lambda h, y, x, *, fir: bind(fir_p, h, x, fir=fir),
        lambda h, y, x, *, fir: _transpose_input(y, h, x, fir=fir),
    ),
    batch=batch_aligned(lambda: lags_p, (1, 1)),
    portable=_lags_portable,
    gpu=_lags_on_gpu,
    native=_lags_native,
)

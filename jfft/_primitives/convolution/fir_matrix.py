"""A change of rate and its correlation as matrix products, for a CPU.

The pattern of taps repeats every round, so one banded matrix takes the samples that a few rounds
read to their outputs. It has zeros outside its band, so these functions are for finite arrays only.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._primitives.arrays import pad_last
from jfft._primitives.convolution.fir_shape import Fir
from jfft._primitives.short_time.transform import Framing

_LEAST_COLUMNS = 32  # XLA multiplies narrower matrices slowly.
_LEAST_FRAMES = 8  # Fewer do not repay the making of a matrix.
_MOST_ENTRIES = 2**24  # In all the matrices of a batch.
_MOST_ENTRIES_PER_TAP = 16


def is_worthwhile(x: jax.Array, fir: Fir, is_shared: bool) -> bool:
    """Return whether matrices beat a loop over the taps. One may be shared by all rows of x."""
    if (fir.up, fir.down) == (1, 1) or fir.outputs < fir.up or x.dtype not in ("f4", "f8"):
        return False
    if any(map(jax.export.is_symbolic_dim, x.shape)) or 0 in x.shape:
        return False
    rows, rounds = math.prod(x.shape[:-1]), _rounds_per_frame(fir)
    matrices, length = 1 if is_shared else rows, fir.depth + rounds * fir.down
    return (
        fir.rounds // rounds * rows >= _LEAST_FRAMES * matrices
        and matrices * length * rounds * fir.up <= _MOST_ENTRIES
        and length <= _MOST_ENTRIES_PER_TAP * fir.depth
    )


def filtered(table: jax.Array, x: jax.Array, fir: Fir) -> jax.Array:
    """Filter x with taps of shape (..., depth, phases), whose batch axes are x's or all 1."""
    framing, newest = _framing(fir), _newest(fir)
    t = jnp.asarray(newest, np.int32)[None] - jnp.arange(framing.size, dtype=np.int32)[:, None]
    phases = np.arange(len(newest), dtype=np.int32)[None] % fir.up
    if math.prod(table.shape[:-2]) == 1:
        table = table.reshape(table.shape[-2:])
    matrix = table.at[..., t, phases].get(mode="fill", fill_value=0, wrap_negative_indices=False)
    # A convolution never stores the frames, but XLA's is fast only in single precision.
    if matrix.ndim == 2 and x.dtype == np.float32:
        y = _convolved(x, matrix, framing)
    else:
        y = jnp.matmul(framing.cut(x), matrix, precision=lax.Precision.HIGHEST)
    return lax.collapse(y, -2)[..., : fir.outputs]


def correlated(y: jax.Array, x: jax.Array, fir: Fir) -> jax.Array:
    """Correlate y with x, and return sums of shape (..., depth, phases)."""
    frames, newest = _framing(fir).cut(x), _newest(fir)
    grid = pad_last(y, 0, frames.shape[-2] * len(newest) - fir.outputs)
    grid = grid.reshape(*frames.shape[:-1], len(newest))
    matrix = jnp.einsum("...qj,...qp->...jp", frames, grid, precision=lax.Precision.HIGHEST)
    j = jnp.asarray(newest, np.int32)[None] - jnp.arange(fir.depth, dtype=np.int32)[:, None]
    band = matrix[..., j, np.arange(len(newest), dtype=np.int32)[None]]
    return band.reshape(*band.shape[:-1], -1, fir.up).sum(-2)


def _rounds_per_frame(fir: Fir) -> int:
    """Longer frames overlap less but have more zeros, so they advance by about half a phase."""
    least = -(-_LEAST_COLUMNS // fir.up)
    return least * max(fir.depth // (2 * least * fir.down), 1)


def _newest(fir: Fir) -> np.ndarray:
    """Return the place in a frame of the last sample that each of its outputs reads."""
    starts = fir.down * np.arange(_rounds_per_frame(fir))[:, None]
    return (starts + fir.newest - fir.newest[0] + fir.depth - 1).ravel()


def _framing(fir: Fir) -> Framing:
    rounds, size = _rounds_per_frame(fir), int(_newest(fir)[-1]) + 1
    start = int(fir.newest[0]) - fir.depth + 1
    return Framing(fir.inputs, size, rounds * fir.down, -(-fir.rounds // rounds), start)


def _convolved(x: jax.Array, matrix: jax.Array, framing: Framing) -> jax.Array:
    """Return `framing.cut(x) @ matrix`."""
    y = lax.conv_general_dilated(
        x.reshape(-1, framing.length, 1),
        matrix[:, None],
        window_strides=[framing.hop],
        padding=[(-framing.start, framing.start + framing.reach - framing.length)],
        dimension_numbers=("NHC", "HIO", "NHC"),
        precision=lax.Precision.HIGHEST,
    )
    return y.reshape(*x.shape[:-1], *y.shape[1:])

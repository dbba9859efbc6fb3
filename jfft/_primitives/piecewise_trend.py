"""Removes the least-squares line from each piece of a signal, in one program for any breakpoints.

That is an orthogonal projection, and so its own transpose.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jfft._primitives.arrays import by_parts
from jfft._primitives.batches import batch_leading, zeros_last
from jfft._primitives.define import bind, define_linear

# A scatter adds its terms one by one. To keep the rounding small, it first sums runs this long.
_RUN = 256


def remove_piecewise_trend(x: jax.Array, bounds: jax.Array) -> jax.Array:
    """Detrend the last axis between `bounds`, which rise from 0 to its length and may repeat."""
    return by_parts(lambda x: bind(_trend_p, x, bounds), x)


def _steps(x: jax.Array, bounds: jax.Array) -> jax.Array:
    index = jnp.arange(x.shape[-1], dtype=bounds.dtype)
    piece = jnp.searchsorted(bounds, index, "right").astype(bounds.dtype) - 1
    run, runs = piece + index // _RUN, len(bounds) + x.shape[-1] // _RUN
    piece_of_run = jnp.zeros(runs, piece.dtype).at[run].max(piece)
    start, length = bounds[piece], (bounds[piece + 1] - bounds[piece]).astype(x.dtype)

    # This line has a mean of zero and a mean square of one on each piece.
    slope = lax.rsqrt(jnp.maximum(length**2 - 1, 1) / 12)
    ramp = ((index - start).astype(x.dtype) - (length - 1) / 2) * slope
    ramp, length = (lax.broadcast_to_rank(a, x.ndim) for a in (ramp, length))

    def mean(values: jax.Array) -> jax.Array:
        sums = zeros_last(x, runs).at[..., run].add(values / length, indices_are_sorted=True)
        return zeros_last(x, len(bounds)).at[..., piece_of_run].add(sums)[..., piece]

    def project(_: jax.Array, x: jax.Array) -> jax.Array:
        centred = x - mean(x)
        return centred - ramp * mean(centred * ramp)

    # The fit to a large offset or slope is rounded, and a second one removes what it leaves.
    return lax.fori_loop(0, 2, project, x)


_trend_p: Any = define_linear(
    "jfft_piecewise_trend",
    result=lambda x, bounds: x.update(weak_type=False),
    transpose=lambda cotangent, x, bounds: [bind(_trend_p, cotangent, bounds)],
    batch=batch_leading(lambda: _trend_p, _steps),
    portable=lambda target, x, bounds: _steps(x, bounds),
)

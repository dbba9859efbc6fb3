"""Band-limited interpolation at any positions, by Farrow's structure.

Between two samples, the interpolating filter's response is a polynomial in the position, to the
signal's precision. So is the interpolated signal, and one fixed filter gives each of its
coefficients. A position then costs one look-up and one polynomial, however long the filter is.
"""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._ops.lowpass import Kaiser
from jfft._primitives.batches import align_batches
from jfft._primitives.convolution.fir import apply_fir

# With this many coefficients, the polynomials are exact in single and in double precision.
_TERMS = {np.dtype(np.float32): 11, np.dtype(np.float64): 18}


def interpolate(
    x: jax.Array, wholes: jax.Array, fractions: jax.Array, lowpass: Kaiser
) -> jax.Array:
    """Evaluate the last axis of a real signal, which is zero past its ends, between its samples.

    A position is a whole number of samples and a fraction from 0 to 1. Batch axes broadcast.
    """
    terms, count = _TERMS[x.dtype], x.shape[-1] + 2 * lowpass.half - 1
    taps = jnp.asarray(_coefficient_filters(lowpass, terms), x.dtype)
    pieces = apply_fir(taps, x, count * terms, up=terms).reshape(*x.shape[:-1], count, terms)

    pieces, places = align_batches((pieces, 2), ((wholes + lowpass.half)[..., None], 2))
    found = jnp.take_along_axis(
        pieces, jnp.clip(places, 0, count - 1), -2, mode="promise_in_bounds"
    )
    coefficients = jnp.unstack(jnp.where((places >= 0) & (places < count), found, 0), axis=-1)
    u = lax.broadcast_to_rank(2 * fractions.astype(x.dtype) - 1, found.ndim - 1)
    return functools.reduce(lambda total, coefficient: total * u + coefficient, coefficients)


@functools.lru_cache(maxsize=8)
def _coefficient_filters(lowpass: Kaiser, terms: int) -> np.ndarray:
    """Fit each piece of the response, and interleave the filters, highest power first.

    The nodes are Chebyshev's and include both ends, so whole positions are exact.
    """
    nodes = np.cos(np.pi * np.arange(terms) / (terms - 1))
    values = lowpass.at((nodes[:, None] + 1) / 2 + np.arange(-lowpass.half, lowpass.half))
    return np.linalg.solve(np.vander(nodes), values).T.ravel()

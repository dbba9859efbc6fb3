"""The normal operator of a non-uniform FFT, as a convolution.

Mode k of adjoint(w forward(f)) is the sum over l of T[k - l] f[l], where T[m] is the sum over the
points of w exp(i m x). On a circle of twice the modes, nothing of that wraps around.
"""

import itertools
import math

import jax
import jax.numpy as jnp
import numpy as np
import scipy.fft
from jax import lax

from jfft._core.twofloat import TwoFloat
from jfft._ops.fourier import HFFT
from jfft._primitives import phases
from jfft._transforms.filtering import fft_filter
from jfft._transforms.nonuniform.gridding import Gridding, scaled
from jfft._transforms.nonuniform.groups import in_groups
from jfft._transforms.ordering import fftshift, ifftshift


def response_of(adjoint: Gridding, points: TwoFloat, weights: jax.Array) -> jax.Array:
    """Return the real spectrum of T, given an adjoint whose modes are centred.

    Each quadrant of T is one adjoint, of the weights times a wave that shifts the modes to that
    quadrant. The grid is then no larger than for the modes themselves. T is Hermitian, so half of
    the quadrants suffice.
    """
    modes = adjoint.modes
    lengths = [2 * scipy.fft.next_fast_len(n, real=True) for n in modes]
    choices = [(n // 2, n // 2 - n) for n in modes]  # For the lags from 0, and for those below it.
    shifts = np.array(list(itertools.product(*choices[:-1], choices[-1][:1])), np.int32)
    lags = adjoint.at(scaled(_waves(points, shifts), weights), points)
    lags = lags.reshape(*[2] * (len(modes) - 1), *modes)
    for axis in range(len(modes) - 1):
        later, earlier = lags
        where = axis - len(modes)
        gap = [
            (0, lengths[axis] - 2 * modes[axis] if i == where else 0) for i in range(-later.ndim, 0)
        ]
        lags = jnp.concatenate([jnp.pad(later, gap), earlier], where)
    return HFFT.over(lengths, None)(lags)


def convolve(f: jax.Array, response: jax.Array, is_centred: bool) -> jax.Array:
    """Convolve the modes with T, whose spectrum `response_of` has returned."""
    axes = tuple(range(-response.ndim, 0))

    def of_group(f: jax.Array) -> jax.Array:
        filtered = fft_filter(
            f if is_centred else fftshift(f, axes), response, response.shape, axes
        )
        return filtered if is_centred else ifftshift(filtered, axes)

    return in_groups(of_group, f, response.ndim, math.prod(response.shape))


def _waves(points: TwoFloat, wavenumbers: np.ndarray) -> jax.Array:
    """Return exp(i k x) as (waves, points), with exact phases, and differentiable in the points."""
    fixed = lax.stop_gradient(points)
    turns = phases.multiple(
        phases.in_turns(fixed), lax.optimization_barrier(wavenumbers[..., None])
    )
    angles = (
        2 * np.pi * turns.high
        + wavenumbers[..., None].astype(fixed.high.dtype) * (points.high - fixed.high)[None]
    )
    angle = angles.sum(1)
    return lax.complex(jnp.cos(angle), jnp.sin(angle))

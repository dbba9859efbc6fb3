"""The adaptive Wiener filter, which smooths where the local variance is low."""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core.arguments import Integers, static_length
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.axes import broadcast_shapes, for_each_axis
from jfft._core.dtypes import cast_to_input_dtype, to_real
from jfft._core.errors import value_error
from jfft._core.parameters import real_parameter
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.smoothing import convolve_along
from jfft._primitives.arrays import pad_last
from jfft._primitives.scaling import finite_peak, safe_gain
from jfft._sharded.gather import gather_axes

_SAMPLES_PER_PASS = 16


@public
def wiener(
    im: ArrayLike, mysize: Integers | None = None, noise: ArrayLike | None = None
) -> jax.Array:
    """Smooth an array where it varies no more than noise does, as `scipy.signal.wiener`.

    Each sample moves towards the mean of the box around it, by the ratio of `noise` to the variance
    in that box, and at most all the way. Samples past the edges are zeros.

    Args:
        im: A real array. `jax.vmap` maps over several. Differentiable.
        mysize: The length of the box: one value for all axes, or one for each. None means 3.
        noise: The variance of the noise, as a number or an array that broadcasts to `im`. None
            means the mean of all the local variances. Differentiable.

    Returns:
        An array of floats with the shape and precision of `im`.

    Examples:
        >>> jfft.signal.wiener([3, 6, 3, 6, 3], 3, noise=2)[1:-1].round(3)
        Array([4., 5., 4.], dtype=float32)
    """
    x = as_signal("im", im)
    shape = shape_of(x)
    if not shape or 0 in shape:
        raise value_error(f"im has shape {shape}. Pass an array with some samples.")
    sizes = for_each_axis("mysize", 3 if mysize is None else mysize, len(shape), static_length)
    if noise is not None:
        noise = real_parameter("noise", noise)
        if broadcast_shapes(im=x, noise=noise) != shape:
            raise value_error(f"noise has shape {shape_of(noise)}. Pass one that fits {shape}.")
    return run(_wiener, x, noise, sizes=tuple(sizes))


def _wiener(im: jax.Array, noise: jax.Array | None, *, sizes: tuple[int, ...]) -> jax.Array:
    x = gather_axes(to_real("im", im), range(im.ndim))
    gain = safe_gain(finite_peak(x.ravel())[0])
    mean = x = x * gain
    variance = jnp.zeros_like(x)
    for axis, size in enumerate(sizes):
        if size > 1:
            pooled = _pooled(mean.swapaxes(axis, -1), variance.swapaxes(axis, -1), size)
            mean, variance = (a.swapaxes(axis, -1) for a in pooled)
    if noise is None:
        noise = variance.mean()
    else:
        noise = lax.broadcast_to_rank(to_real("noise", noise, like=x), x.ndim) * gain * gain
    is_noise = variance <= noise
    kept = jnp.where(is_noise, 0, 1 - noise / jnp.where(is_noise, 1, variance))
    return cast_to_input_dtype((mean + kept * (x - mean)) / gain, im)


def _pooled(means: jax.Array, variances: jax.Array, size: int) -> tuple[jax.Array, jax.Array]:
    """Return the mean and the variance of each `size` neighbouring groups along the last axis.

    Deviations are squared one by one. The mean square less the squared mean would cancel in single
    precision, for data with an offset.
    """
    before, taps = size // 2, jnp.full(size, 1 / size)
    mean = convolve_along(means, taps, -1, before, "constant")
    padded = [pad_last(a, before, size - 1 - before) for a in (means, variances)]

    @jax.checkpoint  # Otherwise a gradient keeps the deviations from every place in the window.
    def square_at(place: jax.Array) -> jax.Array:
        own, variance = (lax.dynamic_slice_in_dim(a, place, mean.shape[-1], -1) for a in padded)
        return (own - mean) ** 2 + variance

    def add(place: jax.Array, total: jax.Array) -> jax.Array:
        return total + square_at(place)

    total = lax.fori_loop(0, size, add, jnp.zeros_like(mean), unroll=min(size, _SAMPLES_PER_PASS))
    return mean, total / size

"""Design of FIR filters by least squares.

The taps h minimise the weighted integral of the squared error over the bands. So they solve the
Toeplitz system `sum(q[i - j] h[j]) = b[i]`, where q is the inverse transform of the weight, and b
that of the weight times the desired gain. Long filters with gaps between their bands make it
ill-conditioned, so it is solved in double precision.
"""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import int_if_whole, positive_scalar, static_length
from jfft._core.arrays import ArrayLike
from jfft._core.axes import broadcast_named
from jfft._core.errors import value_error
from jfft._core.host import as_constants, concrete_or_none
from jfft._core.parameters import all_concrete
from jfft._core.public import public
from jfft._ops.double_formulas import evaluate_in_double, real_operand
from jfft._ops.windows import traced_precision
from jfft.signal._design.toeplitz import solve_toeplitz


@public
def firls(
    numtaps: int,
    bands: ArrayLike,
    desired: ArrayLike,
    *,
    weight: ArrayLike | None = None,
    fs: ArrayLike | None = None,
) -> jax.Array:
    """Design the linear-phase FIR filter with the least squared error, as `scipy.signal.firls`.

    Traced values are not checked. A batch of filters has further axes before the (n, 2) of `bands`
    or `desired`, or before the (n,) of `weight`, and those broadcast.

    Args:
        numtaps: The number of taps, which is odd.
        bands: The lower and the upper edge of each of n bands, in increasing order from 0 to the
            Nyquist frequency, with shape (2 * n,) or (n, 2). The gain between bands is free.
            Differentiable.
        desired: The gain at each edge, in either of those shapes. It is not negative, and follows a
            straight line within a band. Differentiable.
        weight: How much the squared error counts in each band, with shape (n,). It is not negative.
            None weighs the bands equally. Differentiable.
        fs: The sampling rate, in the unit of `bands`. With None, frequencies are fractions of the
            Nyquist frequency. Differentiable.

    Returns:
        The real taps, of shape (..., numtaps). They have JAX's default float dtype, or the
        precision of the traced parameters.

    Examples:
        >>> values = jfft.signal.firls(5, [0, 0.3, 0.5, 1], [1, 1, 0, 0])
        >>> [round(value, 3) for value in values.tolist()]
        [0.094, 0.287, 0.383, 0.287, 0.094]
    """
    count = static_length("numtaps", int_if_whole(numtaps))
    if count % 2 == 0:
        raise value_error(f"numtaps is {count}. Pass an odd length.")
    bands, desired = real_operand("bands", bands), real_operand("desired", desired)
    shapes = {
        "bands": _in_pairs("bands", bands.shape),
        "desired": _in_pairs("desired", desired.shape),
    }
    weight = real_operand("weight", np.ones(shapes["bands"][-2]) if weight is None else weight)
    fs = real_operand("fs", 2 if fs is None else positive_scalar("fs", fs))
    _check_shapes(shapes["bands"], shapes["desired"], weight.shape or (1,))
    _check_values(*map(concrete_or_none, (bands, desired, weight, fs)))

    operands = bands, desired, weight, fs
    if (values := all_concrete(*operands)) is not None:
        return as_constants(_from_scipy(count, *values))
    return evaluate_in_double(_traced, *operands, count=count, dtype=traced_precision(operands))[0]


def _in_pairs(name: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return the shape (..., n, 2) that an array of values at the band edges stands for."""
    if len(shape) == 1 and shape[0] > 0 and shape[0] % 2 == 0:
        return shape[0] // 2, 2
    if len(shape) < 2 or shape[-1] != 2 or shape[-2] == 0:
        raise value_error(
            f"{name} has shape {shape}. Pass two values for each of n bands, with shape (2 * n,) "
            f"or (n, 2), or (..., n, 2) for a batch."
        )
    return shape


def _check_shapes(
    bands: tuple[int, ...], desired: tuple[int, ...], weight: tuple[int, ...]
) -> None:
    for name, given in {"desired": desired[-2], "weight": weight[-1]}.items():
        if given != bands[-2]:
            raise value_error(f"{name} covers {given} bands. Pass it for each of the {bands[-2]}.")
    batches = {"bands": bands[:-2], "desired": desired[:-2], "weight": weight[:-1]}
    broadcast_named({f"the batch of {name}": batch for name, batch in batches.items()})


def _check_values(bands: Any, desired: Any, weight: Any, fs: Any) -> None:
    """Check the parameters that are concrete. The others are None."""
    for name, values in {"bands": bands, "desired": desired, "weight": weight}.items():
        if values is not None and not (np.isfinite(values) & (values >= 0)).all():
            raise value_error(f"{name} is {values}. Pass finite values that are not negative.")
    if bands is None:
        return
    # This compares in the precision of the edges, where the Nyquist frequency may round up.
    if fs is not None and (bands > float(fs) / 2).any():
        raise value_error(f"bands is {bands}. Pass edges up to the Nyquist frequency, {fs / 2}.")
    lower, upper = np.moveaxis(bands.reshape(_in_pairs("bands", bands.shape)), -1, 0)
    if (lower >= upper).any() or (upper[..., :-1] > lower[..., 1:]).any():
        raise value_error(
            f"bands is {bands}. Pass bands that rise, have a width and do not overlap."
        )


def _normalised(numpy: Any, bands: Any, desired: Any, weight: Any, fs: Any) -> Any:
    """Return the edges as fractions of Nyquist, the gains and the weights, in one shape."""
    bands, desired = (x.reshape(_in_pairs("", x.shape)) for x in (bands, desired))
    return numpy.broadcast_arrays(bands / (fs / 2), desired, weight[..., None])


def _from_scipy(count: int, *values: np.ndarray) -> np.ndarray:
    import scipy.signal  # It takes longer to import than all of jfft.

    bands, desired, weight = _normalised(np, *values)
    taps = np.empty((*bands.shape[:-2], count))
    for row in np.ndindex(taps.shape[:-1]):
        edges = np.minimum(bands[row], 1)
        taps[row] = scipy.signal.firls(count, edges, desired[row], weight=weight[row][:, 0])
    return taps


def _traced(*operands: jax.Array, count: int, dtype: Any) -> list[jax.Array]:
    bands, desired, weight = _normalised(jnp, *operands)
    lags = jnp.arange(count, dtype=bands.dtype)
    q = _inverse_transform(bands, weight, lags)
    # The rounding of q, which grows with the lag like its angles, can make the matrix indefinite.
    # A ridge of that size prevents it, and picks small taps among those that fit equally well.
    rounding = np.finfo(q.dtype).eps * (q[..., :1] + lags * abs(q)).sum(-1, keepdims=True)
    q = jnp.where(lags == 0, q + 2 * lax.stop_gradient(rounding), q)
    b = _inverse_transform(bands, weight * desired, lags - count // 2)
    taps = jnp.vectorize(solve_toeplitz, signature="(n),(n)->(n)")(q, b)
    # The mean with the mirror image has the symmetry to the last bit, and so linear phase.
    return [((taps + taps[..., ::-1]) / 2).astype(dtype)]


def _inverse_transform(bands: jax.Array, heights: jax.Array, lags: jax.Array) -> jax.Array:
    """Integrate `cos(pi f lags)` times the lines that have these heights at the band edges."""
    (centre, half_width), (mean, half_rise) = map(_middle_and_half, (bands, heights))
    x, angle = half_width * lags, np.pi * centre * lags
    # A line is an even and an odd part about its band's centre. They give a sinc and its slope.
    slope = (jnp.cos(np.pi * x) - jnp.sinc(x)) / jnp.where(x == 0, 1, np.pi * x)
    parts = mean * jnp.cos(angle) * jnp.sinc(x) + half_rise * jnp.sin(angle) * slope
    return (2 * half_width * parts).sum(-2)


def _middle_and_half(pairs: jax.Array) -> tuple[jax.Array, jax.Array]:
    first, second = pairs[..., :1], pairs[..., 1:]
    return (first + second) / 2, (second - first) / 2

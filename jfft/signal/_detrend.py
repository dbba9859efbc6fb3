"""Removal of a mean or a piecewise linear trend."""

import itertools

import jax
import jax.numpy as jnp

from jfft import _arguments
from jfft._arguments import ArrayLike, Integers
from jfft._memory.run import run
from jfft._primitives.short_time import remove_trend
from jfft._transforms.short_time import TREND_TERMS
from jfft._transforms.signals import length_along, signal_last


def detrend(data: ArrayLike, axis: int = -1, type: str = "linear", bp: Integers = 0) -> jax.Array:
    """`data` less its least-squares line or its mean, as `scipy.signal.detrend`.

    Args:
        data: a real or complex array. Differentiable.
        axis: the axis to fit along.
        type: "linear" or "constant".
        bp: the indices at which a linear fit starts afresh.

    Examples:
        >>> jfft.signal.detrend(jnp.array([1.0, 5.0, 3.0]), type="constant")
        Array([-2.,  2.,  0.], dtype=float32)
    """
    caller = "jfft.signal.detrend"
    data = _arguments.as_signal(caller, "data", data)
    axis = _arguments.static_int(caller, "axis", axis)
    terms = TREND_TERMS[_arguments.choice(caller, "type", type, TREND_TERMS)]
    length = length_along(caller, "data", data, axis)
    breaks = _arguments.static_ints(caller, "bp", bp) if terms == 2 else ()
    if not all(0 <= index <= length for index in breaks):
        raise ValueError(f"{caller}: bp is {breaks}. Pass indices from 0 to the length, {length}.")
    bounds = tuple(sorted({0, *breaks, length}))
    return run(caller, _detrend, data, axis=axis, terms=terms, bounds=bounds)


def _detrend(
    caller: str, data: jax.Array, *, axis: int, terms: int, bounds: tuple[int, ...]
) -> jax.Array:
    x = signal_last(caller, "data", data, axis)
    pieces = [remove_trend(x[..., start:stop], terms) for start, stop in itertools.pairwise(bounds)]
    return jnp.moveaxis(jnp.concatenate(pieces, -1), -1, axis)

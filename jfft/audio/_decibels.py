"""Conversions to and from decibels."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import Integers, static_float, static_ints
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import broadcast_shapes, resolve_axes
from jfft._core.dtypes import to_inexact, to_real
from jfft._core.errors import value_error, warn
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._transforms.polar import magnitude
from jfft.audio._arguments import as_floor

_Reference: TypeAlias = ArrayLike | Callable[..., Any]

_LEAST_POWER, _TOP_DB = 1e-10, 80.0  # These are librosa's default floors.

_MOST_DECADES = 30  # A ratio of up to 10**30 fits in float32 with room to spare.

# Levels this many epsilons apart count as equal. At 100 dB, that is four units in the last place.
_TIE_EPSILONS = 256


@public
def power_to_db(
    S: ArrayLike,
    *,
    ref: _Reference = 1.0,
    amin: ArrayLike = _LEAST_POWER,
    top_db: float | None = _TOP_DB,
    axes: Integers | None = None,
) -> jax.Array:
    """Convert powers to decibels, as `librosa.power_to_db`.

    The result is `10 * log10(S / ref)`, with the two floors `amin` and `top_db`. An entry below
    either floor has a gradient of zero. As in librosa, `top_db` and a `ref` function reduce over
    the whole array, so the examples of a batch affect each other. To keep them apart, pass
    `axes=(-2, -1)` or use `vmap`.

    Args:
        S: The powers. Of a complex array only the magnitude is used, with a warning.
            Differentiable.
        ref: The power that becomes 0 dB. It is a scalar, an array that broadcasts with `S`, or a
            JAX function such as `jnp.max` that computes it from `S`. Differentiable.
        amin: The floor of `S` and `ref`, above zero. If it underflows in the precision of `S`, the
            smallest normal float is used, with a warning.
        top_db: How many decibels below its peak the result may go, or None for no limit.
        axes: The axes that `top_db` and a `ref` function reduce over. The function then has to take
            `axis` and `keepdims`. None means all axes.

    Returns:
        A real array in the precision of `S`, with the broadcast shape of `S` and `ref`.

    Examples:
        >>> jfft.audio.power_to_db(jnp.array([100.0, 1.0, 0.0])).round()
        Array([ 20.,   0., -60.], dtype=float32)
    """
    return _run_to_decibels(10, S, ref, amin, top_db, axes)


@public
def amplitude_to_db(
    S: ArrayLike,
    *,
    ref: _Reference = 1.0,
    amin: ArrayLike = 1e-5,
    top_db: float | None = _TOP_DB,
    axes: Integers | None = None,
) -> jax.Array:
    """Convert amplitudes to decibels, as `librosa.amplitude_to_db`.

    The result is `20 * log10(abs(S) / ref)`, with the two floors `amin` and `top_db`. An entry
    below either floor has a gradient of zero. As in librosa, `top_db` and a `ref` function reduce
    over the whole array, so the examples of a batch affect each other. To keep them apart, pass
    `axes=(-2, -1)` or use `vmap`.

    Args:
        S: The amplitudes. Of a complex array only the magnitude is used, with a warning.
            Differentiable.
        ref: The amplitude that becomes 0 dB. It is a scalar, an array that broadcasts with `S`, or
            a JAX function such as `jnp.max` that computes it from `abs(S)`. Differentiable.
        amin: The floor of `abs(S)` and `ref`, above zero. If it underflows in the precision of `S`,
            the smallest normal float is used, with a warning.
        top_db: How many decibels below its peak the result may go, or None for no limit.
        axes: The axes that `top_db` and a `ref` function reduce over. The function then has to take
            `axis` and `keepdims`. None means all axes.

    Returns:
        A real array in the precision of `S`, with the broadcast shape of `S` and `ref`.

    Examples:
        >>> jfft.audio.amplitude_to_db(jnp.array([100.0, -1.0]), ref=10).round()
        Array([ 20., -20.], dtype=float32)
    """
    return _run_to_decibels(20, S, ref, amin, top_db, axes)


@public
def db_to_power(S_db: ArrayLike, *, ref: ArrayLike = 1.0) -> jax.Array:
    """Convert decibels to powers, as `librosa.db_to_power`.

    Args:
        S_db: A real array of decibels. Differentiable.
        ref: The power of 0 dB, a scalar or an array that broadcasts with `S_db`. Differentiable.

    Returns:
        The real array `ref * 10 ** (S_db / 10)`, in the precision of `S_db`.

    Examples:
        >>> jfft.audio.db_to_power(jnp.array([0.0, 20.0])).round()
        Array([  1., 100.], dtype=float32)
    """
    return _run_from_decibels(10, S_db, ref)


@public
def db_to_amplitude(S_db: ArrayLike, *, ref: ArrayLike = 1.0) -> jax.Array:
    """Convert decibels to amplitudes, as `librosa.db_to_amplitude`.

    Args:
        S_db: A real array of decibels. Differentiable.
        ref: The amplitude of 0 dB, a scalar or an array that broadcasts with `S_db`.
            Differentiable.

    Returns:
        The real array `abs(ref) * 10 ** (S_db / 20)`, in the precision of `S_db`.

    Examples:
        >>> jfft.audio.db_to_amplitude(jnp.array([0.0, 20.0])).round()
        Array([ 1., 10.], dtype=float32)
    """
    return _run_from_decibels(20, S_db, ref)


def power_to_db_after_gain(levels: jax.Array, gain: jax.Array, exponent: float) -> jax.Array:
    """Return `power_to_db(levels / gain**exponent)`, where that quotient may be out of range."""
    # The logarithm of any level above this threshold has a finite derivative.
    is_zero = levels < 8 * jnp.finfo(levels.dtype).tiny
    logarithm = jnp.log(jnp.where(is_zero, 1, levels)) - exponent * jnp.log(gain)
    decibels = jnp.where(is_zero, -np.inf, logarithm * (10 / math.log(10)))
    decibels = jnp.maximum(decibels, 10 * math.log10(_LEAST_POWER))
    return jnp.maximum(decibels, _peak(decibels, None) - _TOP_DB)


def _run_to_decibels(
    per_decade: int,
    levels: ArrayLike,
    ref: _Reference,
    amin: ArrayLike,
    top_db: float | None,
    axes: Integers | None,
) -> jax.Array:
    """Check the arguments, and convert. `per_decade` is 10 for powers and 20 for amplitudes."""
    levels = as_signal("S", levels)
    if np.iscomplexobj(levels):
        advice = "jfft.magnitude(S, 2)" if per_decade == 10 else "jfft.magnitude(S)"
        warn(f"S is complex, so only its magnitude is used. Pass {advice}.")
    if top_db is not None and (top_db := static_float("top_db", top_db)) < 0:
        raise value_error(f"top_db is {top_db}. Pass a range that is not negative, or None.")
    axes = None if axes is None else static_ints("axes", axes)
    reduction = _as_jax_reduction(ref)
    if callable(ref) and reduction is None:
        # A user's function may read something that changes, so no cached program may hold it.
        levels = run(_as_levels, levels, per_decade=per_decade)
        ref = _find_reference(ref, levels, axes)
    return run(
        _to_decibels,
        levels,
        1.0 if callable(ref) else as_signal("ref", ref),
        as_floor("amin", amin, levels),
        per_decade=per_decade,
        reduction=reduction,
        top_db=top_db,
        axes=axes,
    )


def _as_jax_reduction(ref: _Reference) -> Callable[..., Any] | None:
    """Return the JAX version of `ref` if it is a NumPy or `jax.numpy` function, or else None."""
    if callable(ref) and getattr(ref, "__module__", None) in ("numpy", "jax.numpy"):
        return getattr(jnp, getattr(ref, "__name__", ""), None)
    return None


def _as_levels(levels: jax.Array, *, per_decade: int) -> jax.Array:
    levels = to_inexact("S", levels)
    if jnp.iscomplexobj(levels):
        return magnitude(levels)
    return jnp.abs(levels) if per_decade == 20 else levels


def _find_reference(
    reduction: Callable[..., Any], levels: jax.Array, axes: tuple[int, ...] | None
) -> Any:
    if 0 in levels.shape:
        return 1.0
    if not axes:
        return reduction(levels)
    return reduction(levels, axis=resolve_axes(axes, levels.shape), keepdims=True)


def _to_decibels(
    levels: jax.Array,
    ref: jax.Array,
    amin: jax.Array,
    *,
    per_decade: int,
    reduction: Callable[..., Any] | None,
    top_db: float | None,
    axes: tuple[int, ...] | None,
) -> jax.Array:
    levels = _as_levels(levels, per_decade=per_decade)
    axes = None if axes is None else resolve_axes(axes, levels.shape)
    if reduction is not None:
        ref = jnp.asarray(_find_reference(reduction, levels, axes))
    levels, ref = _match_rank_and_precision("S", levels, jnp.abs(ref))
    amin = amin.astype(levels.dtype)

    def decibels(level: jax.Array) -> jax.Array:
        return jnp.log(jnp.maximum(level, amin)) * (per_decade / math.log(10))

    result = decibels(levels) - decibels(ref)
    if top_db is None:
        return result
    return jnp.maximum(result, _peak(result, axes) - top_db)


def _peak(decibels: jax.Array, axes: tuple[int, ...] | None) -> jax.Array:
    """Return the maximum, with a gradient that is shared among the values that nearly equal it.

    The gradient of `max` itself is 0 / 0 if XLA computes the values twice and rounds them
    differently.
    """
    constant = lax.stop_gradient(decibels)
    top = constant.max(axes, keepdims=True, initial=-np.inf)
    is_top = abs(top - constant) <= _TIE_EPSILONS * jnp.finfo(constant.dtype).eps
    count = jnp.maximum(is_top.sum(axes, constant.dtype, keepdims=True), 1)
    mean_of_peaks = jnp.where(is_top, decibels, 0).sum(axes, keepdims=True) / count
    return top + (mean_of_peaks - lax.stop_gradient(mean_of_peaks))


def _run_from_decibels(per_decade: int, decibels: ArrayLike, ref: ArrayLike) -> jax.Array:
    operands = as_signal("S_db", decibels), as_signal("ref", ref)
    return run(_from_decibels, *operands, per_decade=per_decade)


def _from_decibels(decibels: jax.Array, ref: jax.Array, *, per_decade: int) -> jax.Array:
    decibels, ref = _match_rank_and_precision("S_db", to_real("S_db", decibels), ref)
    decades = decibels / per_decade
    # An extreme ratio may be out of range though the result is not, so its root is applied twice.
    is_extreme = jnp.abs(decades) > _MOST_DECADES
    factor = 10 ** jnp.where(is_extreme, decades / 2, decades)
    return (jnp.abs(ref) if per_decade == 20 else ref) * factor * jnp.where(is_extreme, factor, 1)


def _match_rank_and_precision(
    name: str, x: jax.Array, ref: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """Return x and `ref` with the same number of axes, and `ref` in the precision of x."""
    rank = len(broadcast_shapes(**{name: x, "ref": ref}))
    ref = to_real("ref", ref, like=x)
    return lax.broadcast_to_rank(x, rank), lax.broadcast_to_rank(ref, rank)

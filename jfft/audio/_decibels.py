"""Conversions to and from decibels."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft import _arguments
from jfft._arguments import ArrayLike, Integers
from jfft._memory.run import run
from jfft._transforms.polar import magnitude

_Reference: TypeAlias = ArrayLike | Callable[..., Any]

_ROUNDINGS = 256  # Of the precision: four in the last place of a level of 100 dB.


def power_to_db(
    S: ArrayLike,
    *,
    ref: _Reference = 1.0,
    amin: ArrayLike = 1e-10,
    top_db: float | None = 80.0,
    axes: Integers | None = None,
) -> jax.Array:
    """`10 * log10(S / ref)`, with a floor, as `librosa.power_to_db`.

    As in librosa, `top_db` and a `ref` function reduce over the whole array, so the examples of a
    batch affect each other. To keep them apart, pass `axes=(-2, -1)` or use `vmap`.

    Args:
        S: powers. Differentiable, with a gradient of zero below either floor.
        ref: the power of 0 dB, or a JAX function of `S` such as `jnp.max`. Differentiable.
        amin: the least power that `S` and `ref` are taken to have.
        top_db: how far below its peak the result may go, or None for no limit.
        axes: those that `top_db` and a `ref` function reduce over; by default all. The function
            then has to take `axis` and `keepdims`.

    Examples:
        >>> jfft.audio.power_to_db(jnp.array([100.0, 1.0, 0.0])).round()
        Array([ 20.,   0., -60.], dtype=float32)
    """
    return _convert("jfft.audio.power_to_db", 10, S, ref, amin, top_db, axes)


def amplitude_to_db(
    S: ArrayLike,
    *,
    ref: _Reference = 1.0,
    amin: ArrayLike = 1e-5,
    top_db: float | None = 80.0,
    axes: Integers | None = None,
) -> jax.Array:
    """`20 * log10(abs(S) / ref)`, with a floor, as `librosa.amplitude_to_db`.

    The arguments are those of `power_to_db`, as amplitudes. Differentiable in `S` and `ref`.

    Examples:
        >>> jfft.audio.amplitude_to_db(jnp.array([100.0, -1.0]), ref=10).round()
        Array([ 20., -20.], dtype=float32)
    """
    return _convert("jfft.audio.amplitude_to_db", 20, S, ref, amin, top_db, axes)


def db_to_power(S_db: ArrayLike, *, ref: ArrayLike = 1.0) -> jax.Array:
    """`ref * 10 ** (S_db / 10)`, as `librosa.db_to_power`. Differentiable in both.

    Examples:
        >>> jfft.audio.db_to_power(jnp.array([0.0, 20.0])).round()
        Array([  1., 100.], dtype=float32)
    """
    return _revert("jfft.audio.db_to_power", 10, S_db, ref)


def db_to_amplitude(S_db: ArrayLike, *, ref: ArrayLike = 1.0) -> jax.Array:
    """`abs(ref) * 10 ** (S_db / 20)`, as `librosa.db_to_amplitude`. Differentiable in both.

    Examples:
        >>> jfft.audio.db_to_amplitude(jnp.array([0.0, 20.0])).round()
        Array([ 1., 10.], dtype=float32)
    """
    return _revert("jfft.audio.db_to_amplitude", 20, S_db, ref)


def _convert(
    caller: str,
    per_decade: int,
    levels: ArrayLike,
    ref: _Reference,
    amin: ArrayLike,
    top_db: float | None,
    axes: Integers | None,
) -> jax.Array:
    levels = _arguments.as_signal(caller, "S", levels)
    if jnp.issubdtype(jax.dtypes.result_type(levels), np.complexfloating):
        advice = "jfft.magnitude(S, 2)" if per_decade == 10 else "jfft.magnitude(S)"
        _arguments.warn(caller, f"S is complex, so only its magnitude is used. Pass {advice}.")
    if top_db is not None and (top_db := _arguments.static_float(caller, "top_db", top_db)) < 0:
        raise ValueError(
            f"{caller}: top_db is {top_db}. Pass a range that is not negative, or None."
        )
    finder = ref if callable(ref) else None
    if getattr(finder, "__module__", None) == "numpy":  # NumPy's own would not take a tracer.
        finder = getattr(jnp, getattr(finder, "__name__", ""), finder)
    return run(
        caller,
        _to_decibels,
        levels,
        1.0 if callable(ref) else _arguments.as_signal(caller, "ref", ref),
        _arguments.positive(caller, "amin", amin),
        per_decade=per_decade,
        finder=finder,
        top_db=top_db,
        axes=None if axes is None else _arguments.static_ints(caller, "axes", axes),
    )


def _to_decibels(
    caller: str,
    levels: jax.Array,
    ref: jax.Array,
    amin: jax.Array,
    *,
    per_decade: int,
    finder: Callable[..., Any] | None,
    top_db: float | None,
    axes: tuple[int, ...] | None,
) -> jax.Array:
    levels = _arguments.to_inexact(caller, "S", levels)
    if jnp.iscomplexobj(levels):
        levels = magnitude(levels)
    levels = jnp.abs(levels) if per_decade == 20 else levels
    axes = None if axes is None else _arguments.resolve_axes(caller, axes, levels.shape)
    if finder is not None and 0 not in levels.shape:
        ref = jnp.asarray(finder(levels, axis=axes, keepdims=True) if axes else finder(levels))
    levels, ref = _alike(caller, "S", levels, jnp.abs(ref))
    amin = amin.astype(levels.dtype)

    def decibels(level: jax.Array) -> jax.Array:
        return jnp.log(jnp.maximum(level, amin)) * (per_decade / math.log(10))

    result = decibels(levels) - decibels(ref)
    if top_db is None:
        return result
    return jnp.maximum(result, _peak(result, axes) - top_db)


def _peak(decibels: jax.Array, axes: tuple[int, ...] | None) -> jax.Array:
    """As `max`, whose gradient is 0 / 0 if XLA computes the values twice and rounds them apart."""
    fixed = lax.stop_gradient(decibels)
    top = fixed.max(axes, keepdims=True, initial=-np.inf)
    is_top = abs(top - fixed) <= _ROUNDINGS * jnp.finfo(fixed.dtype).eps
    count = jnp.maximum(is_top.sum(axes, fixed.dtype, keepdims=True), 1)
    moved = jnp.where(is_top, decibels, 0).sum(axes, keepdims=True) / count
    return top + (moved - lax.stop_gradient(moved))


def _revert(caller: str, per_decade: int, decibels: ArrayLike, ref: ArrayLike) -> jax.Array:
    operands = (
        _arguments.as_signal(caller, "S_db", decibels),
        _arguments.as_signal(caller, "ref", ref),
    )
    return run(caller, _from_decibels, *operands, per_decade=per_decade)


def _from_decibels(
    caller: str, decibels: jax.Array, ref: jax.Array, *, per_decade: int
) -> jax.Array:
    decibels, ref = _alike(caller, "S_db", _arguments.to_real(caller, "S_db", decibels), ref)
    return (jnp.abs(ref) if per_decade == 20 else ref) * 10 ** (decibels / per_decade)


def _alike(caller: str, name: str, x: jax.Array, ref: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Both in the precision of x, and of one rank."""
    rank = len(_arguments.broadcast_shapes(caller, **{name: x, "ref": ref}))
    ref = _arguments.to_real(caller, "ref", ref, like=x)
    return lax.broadcast_to_rank(x, rank), lax.broadcast_to_rank(ref, rank)

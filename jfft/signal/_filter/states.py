"""The state of a recursive filter: its shape, and the precision that it needs."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core import compat
from jfft._core.arrays import ArrayLike
from jfft._core.dtypes import (
    cast_to_input_dtype,
    has_x64,
    to_coefficients,
    to_inexact,
    to_precision,
)
from jfft._core.errors import value_error, warn
from jfft._dispatch.run import run
from jfft._ops.doubles import as_unrounded, is_double, run_unrounded
from jfft._primitives.recurrence.steady import steady_state
from jfft.signal._filter.coefficients import SECTIONS_ADVICE, concrete_sections, is_single
from jfft.signal._filter.rounding import holds_state

# This converts a filter's coefficients to the form of `concrete_sections`, or to None if traced.
SectionsOf = Callable[..., np.ndarray | None]


def run_with_state(
    function: Callable[..., Any],
    filter_: Sequence[Any],
    x: Any,
    zi: ArrayLike,
    *,
    sections_of: SectionsOf = concrete_sections,
    **options: Hashable,
) -> tuple[jax.Array, Any]:
    """Call `function(*filter_, x, zi, **options)`, which returns y and the final state.

    That state is rounded like the signal, unless the filter needs it in double precision.
    """
    zi = as_unrounded("zi", zi)
    if is_single(x) and needs_double_state(filter_, sections_of):
        if is_double(zi) and (has_x64() or not compat.is_transforming()):
            is_integer = not jnp.issubdtype(jax.dtypes.result_type(x), np.inexact)
            x = jnp.asarray(x[...], float if is_integer else None)
            with jax.enable_x64(True):
                y, final = run(function, *filter_, x, zi, **options)
            return y, final if has_x64() else np.array(final)
        advice = SECTIONS_ADVICE if len(filter_) > 1 else ""
        warn(
            f"rounding this filter's state to float32 changes its output by over 0.1%. Keep zi as "
            f"a float64 NumPy array outside jit, or as float64 with jax_enable_x64. {advice}",
        )
    inner = function, tuple(options.items())
    return run_unrounded(_with_rounded_state, filter_, x, zi, call=inner)


def steady_state_in_double(filter_: Sequence[Any]) -> np.ndarray | None:
    """Return the steady state as NumPy doubles if JAX's float32 would spoil it, and else None.

    Its shape is (..., sections, order).
    """
    if has_x64() or not needs_double_state(filter_):
        return None
    concrete: Any = concrete_sections(*filter_)
    return steady_state(concrete / concrete[..., 1:, :1])


def needs_double_state(filter_: Sequence[Any], sections_of: SectionsOf = concrete_sections) -> bool:
    """Return whether the filter is concrete doubles, and too sensitive for a float32 state."""
    if not any(map(is_double, filter_)) or (concrete := sections_of(*filter_)) is None:
        return False
    return not holds_state(concrete)


def _with_rounded_state(*operands: jax.Array, call: Any) -> tuple[jax.Array, ...]:
    (function, options), (*_, x, zi) = call, operands
    y, final = function(*operands, **dict(options))
    return y, cast_to_input_dtype(to_precision(final, to_inexact("x", x)), zi)


def checked_state(
    zi: jax.Array, like: jax.Array, shape: tuple[int, ...], *exact_axes: int
) -> jax.Array:
    """Check the state against `shape`, and convert it to the precision of `like`.

    Any axis may have size 1, except for `exact_axes`, which are negative.
    """
    fits = zi.ndim == len(shape) and all(
        has == needs or (has == 1 and axis - zi.ndim not in exact_axes)
        for axis, (has, needs) in enumerate(zip(zi.shape, shape, strict=True))
    )
    if not fits:
        raise value_error(f"zi has shape {zi.shape}. Pass a state of shape {shape}.")
    return to_coefficients("zi", zi, like)

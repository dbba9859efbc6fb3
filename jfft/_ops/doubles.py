"""Passes concrete double-precision coefficients to a filter unrounded, with x64 on or off."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arrays import ArrayLike, as_array
from jfft._core.dtypes import has_x64
from jfft._core.host import past_guard
from jfft._dispatch.run import run
from jfft._primitives.in_double import in_double, packed, unpacked


def is_double(array: Any) -> bool:
    return hasattr(array, "dtype") and array.dtype in (np.float64, np.complex128)


def as_unrounded(name: str, value: ArrayLike) -> Any:
    """Convert to an array, reading Python numbers and NumPy integers as doubles."""
    array = as_array(name, value)
    if isinstance(array, int | float | complex):
        return np.array(array + 0.0)
    is_integer = isinstance(array, np.ndarray) and array.dtype.kind in "biu"
    return array.astype(float) if is_integer else array


def in_single(values: Any) -> np.ndarray:
    with np.errstate(over="ignore", under="ignore"):
        return np.asarray(values, np.complex64 if np.iscomplexobj(values) else np.float32)


def narrowed_if_exact(array: Any) -> Any:
    """Convert a NumPy array to single precision if that loses nothing."""
    if isinstance(array, np.ndarray) and np.array_equal(single := in_single(array), array):
        return single
    return array


class _Packed(NamedTuple):
    halves: Any


def pack_doubles(operands: Any) -> Any:
    """Prepare a pytree for `run`, such that NumPy's doubles enter the program whole."""
    if not has_x64():
        operands = jax.tree.map(
            lambda x: _Packed(packed(np.asarray(x))) if is_double(x) else x, operands
        )
    return past_guard(operands)


def unpack_doubles(operands: Any) -> Any:
    """Undo `pack_doubles`, inside a function that `in_double` runs."""
    return jax.tree.map(
        lambda x: unpacked(x.halves) if isinstance(x, _Packed) else x,
        operands,
        is_leaf=lambda node: isinstance(node, _Packed),
    )


def run_unrounded(
    function: Callable[..., Any],
    coefficients: Sequence[Any],
    *inputs: Any,
    tables: Sequence[Any] = (),
    needs_doubles: bool = False,
    **options: Hashable,
) -> Any:
    """Call `function(*coefficients, *inputs, *tables, **options)` as one cached program.

    Coefficients that are NumPy doubles arrive as doubles. The inputs are a signal and perhaps a
    state, in which the function is linear. The signal is rounded as usual, and the state is not.
    With `needs_doubles`, the function may compute in doubles even if no coefficient is one.
    """
    operands = [*coefficients, *inputs, *tables]
    if has_x64() or not (needs_doubles or any(map(is_double, coefficients))):
        return run(function, *operands, **options)
    signal = len(coefficients)
    doubles = tuple(i for i, x in enumerate(operands) if i != signal and is_double(x))
    return run(
        _in_double,
        *(packed(np.asarray(x)) if i in doubles else x for i, x in enumerate(operands)),
        inner=function,
        doubles=doubles,
        linear=range(signal, signal + len(inputs)),
        options=tuple(options.items()),
    )


def _in_double(
    *operands: jax.Array,
    inner: Callable[..., Any],
    doubles: tuple[int, ...],
    linear: range,
    options: tuple[tuple[str, Hashable], ...],
) -> Any:
    def whole(*operands: jax.Array) -> list[jax.Array]:
        arrays = (unpacked(x) if i in doubles else x for i, x in enumerate(operands))
        return jax.tree.leaves(inner(*arrays, **dict(options)))

    # With x64 on, an integer signal would become double.
    floats = (
        x if i in doubles or jnp.issubdtype(x.dtype, np.inexact) else x.astype(float)
        for i, x in enumerate(operands)
    )
    results = in_double(whole, *floats, linear=linear)
    return tuple(results) if len(results) > 1 else results[0]

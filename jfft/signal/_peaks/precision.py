"""Lets the programs that find peaks compute in double precision, with x64 on or off.

Whether a sample is a peak, or meets a condition, can turn on its last digit. So doubles from the
host enter a program whole, and a program rounds only its results.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core import compat
from jfft._core.dtypes import has_x64, precision_of
from jfft._ops.doubles import is_double, unpack_doubles
from jfft._primitives.in_double import in_double
from jfft.signal._peaks.indices import on_automatic_axes


def call_in_double(function: Callable[..., Any], x: Any, *others: Any) -> Any:
    """Call a function with x64 on, on a signal and other pytrees that `pack_doubles` prepared.

    The signal arrives in a float type that holds it exactly, and is not widened beyond that. Floats
    in the result get the signal's precision.
    """
    leaves, structure = jax.tree.flatten((x, *others))
    result_structures = []

    @functools.partial(jax.jit, inline=compat.INLINE)  # The lowering then reuses the first trace.
    def flat(*leaves: jax.Array) -> list[jax.Array]:
        x, *others = unpack_doubles(jax.tree.unflatten(structure, leaves))
        is_float = jnp.issubdtype(x.dtype, np.floating)
        x = x.astype(precision_of(x) if is_float else np.float64)
        results, result_structure = jax.tree.flatten(function(x, *others))
        result_structures.append(result_structure)
        return results

    def rounded(*leaves: jax.Array) -> list[jax.Array]:
        if not has_x64():
            return in_double(flat, *leaves)
        return [y.astype(precision_of(x)) if is_double(y) else y for y in flat(*leaves)]

    results = on_automatic_axes(rounded, *leaves)
    return jax.tree.unflatten(result_structures[0], results)

"""Evaluates a formula that needs double precision on the device, whether or not x64 is on."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arrays import ArrayLike
from jfft._core.dtypes import has_x64
from jfft._core.errors import type_error
from jfft._dispatch.run import run
from jfft._ops.doubles import as_unrounded, pack_doubles, unpack_doubles
from jfft._primitives.in_double import in_double

Formula = Callable[..., Sequence[jax.Array]]


def real_operand(name: str, value: ArrayLike) -> Any:
    """Convert real numbers to an array, keeping all the digits of those that are on the host."""
    array = as_unrounded(name, value)
    if jnp.issubdtype(array.dtype, np.complexfloating):
        raise type_error(f"{name} is complex. Pass real values.")
    return array


def evaluate_in_double(formula: Formula, *operands: Any, **options: Hashable) -> Any:
    """Return the list `formula(*operands, **options)`, as one cached program.

    The operands come from `real_operand`, and the formula gets each as doubles. With x64 off,
    results that are still double are rounded to single precision.
    """
    prepared = (pack_doubles(x) if isinstance(x, np.ndarray | np.generic) else x for x in operands)
    return run(_evaluate, *prepared, formula=formula, **options)


def _evaluate(*operands: Any, formula: Formula, **options: Hashable) -> Any:
    leaves, structure = jax.tree.flatten(operands)

    def widened(*leaves: jax.Array) -> Sequence[jax.Array]:
        doubles = (
            x.astype(np.float64) for x in unpack_doubles(jax.tree.unflatten(structure, leaves))
        )
        with jax.numpy_rank_promotion("allow"):
            return formula(*doubles, **options)

    return widened(*leaves) if has_x64() else in_double(widened, *leaves)

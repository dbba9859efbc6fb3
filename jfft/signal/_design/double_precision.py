"""Evaluates a formula that needs double precision on the device, whether or not x64 is on."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arrays import ArrayLike
from jfft._core.errors import type_error, value_error
from jfft._core.host import past_guard
from jfft._dispatch.run import run
from jfft._ops.doubles import as_unrounded, has_x64, is_double
from jfft._primitives.in_double import in_double, packed, unpacked

Formula = Callable[..., Sequence[jax.Array]]


def real_operand(name: str, value: ArrayLike) -> Any:
    """Convert real numbers to an array, keeping all the digits of those that are on the host."""
    array = as_unrounded(name, value)
    if jnp.issubdtype(array.dtype, np.complexfloating):
        raise type_error(f"{name} is complex. Pass real values.")
    return array


def check_broadcast(shapes: dict[str, tuple[int, ...]]) -> None:
    """Check that the operands with these names and shapes broadcast together."""
    try:
        jnp.broadcast_shapes(*shapes.values())
    except ValueError:
        listed = " and ".join(
            f"{name} has shape {shape}" for name, shape in shapes.items() if shape
        )
        raise value_error(
            f"{listed}, which do not broadcast. Give each axis one length, or a length of 1."
        ) from None


def evaluate_in_double(formula: Formula, *operands: Any, **options: Hashable) -> Any:
    """Return the list `formula(*operands, **options)`, as one cached program.

    The operands come from `real_operand`, and the formula gets each as doubles. With x64 off,
    results that are still double are rounded to single precision.
    """
    are_packed = tuple(is_double(x) and not has_x64() for x in operands)
    arrays = (packed(np.asarray(x)) if p else x for x, p in zip(operands, are_packed, strict=True))
    arrays = (past_guard(x) if isinstance(x, np.ndarray) else x for x in arrays)
    return run(_evaluate, *arrays, formula=formula, are_packed=are_packed, **options)


def _evaluate(
    *operands: jax.Array, formula: Formula, are_packed: tuple[bool, ...], **options: Hashable
) -> Any:
    def widened(*operands: jax.Array) -> Sequence[jax.Array]:
        pairs = zip(operands, are_packed, strict=True)
        doubles = (unpacked(x) if is_packed else x.astype(np.float64) for x, is_packed in pairs)
        with jax.numpy_rank_promotion("allow"):
            return formula(*doubles, **options)

    return widened(*operands) if has_x64() else in_double(widened, *operands)

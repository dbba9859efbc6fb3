"""A call of a user's function, split into its arrays and a hashable remainder."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, Self

import jax
import numpy as np

from jfft._core.arrays import is_array_like, is_ref
from jfft._core.errors import type_error
from jfft._dispatch.visibility import is_hidden, revealing, visible_sharding


@dataclasses.dataclass(frozen=True)
class UserCall:
    """A user's `fn(*args, **kwargs)`, as the function of a Task."""

    fn: Callable[..., Any]
    structure: Any
    # Each leaf of the arguments has an entry: None for an operand, or else its type and value. The
    # type keeps 1, 1.0 and True apart.
    leaves: tuple[tuple[type, Any] | None, ...]
    shardings: tuple[Any, ...]  # The operands' shardings, which tracing may hide.

    @classmethod
    def split(
        cls, fn: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Self, list[Any]]:
        """Return the static part of a call, and its operands: the arrays and positional floats."""
        check_callable(fn)
        leaves, structure = jax.tree.flatten((args, kwargs))
        positional = len(jax.tree.leaves(args))
        is_operand = [
            _is_operand_type(leaf)
            or (i < positional and isinstance(leaf, float | complex | np.inexact))
            for i, leaf in enumerate(leaves)
        ]
        pairs = list(zip(leaves, is_operand, strict=True))
        static = tuple(None if chosen else (type(leaf), leaf) for leaf, chosen in pairs)
        operands = [leaf for leaf, chosen in pairs if chosen]
        shardings = tuple(None if is_hidden(x) else visible_sharding(x) for x in operands)
        return cls(fn, structure, static, shardings), operands

    def __call__(self, *operands: jax.Array) -> Any:
        take = functools.partial(next, iter(operands))
        leaves = [take() if leaf is None else leaf[1] for leaf in self.leaves]
        args, kwargs = jax.tree.unflatten(self.structure, leaves)
        with revealing(operands, self.shardings):
            return self.fn(*args, **kwargs)


def check_callable(fn: object) -> None:
    if not callable(fn):
        raise type_error(f"fn has type {type(fn).__name__}. Pass a function.")


def check_hashable(name: str, value: object) -> None:
    try:
        hash(value)
    except TypeError:
        raise type_error(
            f"{name} has type {type(value).__name__}, which cannot be hashed to find its "
            f"compiled program. Pass an array or a hashable value, or close over it in a function."
        ) from None


def _is_operand_type(leaf: object) -> bool:
    """Return whether this is an array of any library, a Ref or a spec.

    None of those may be static: the cache would find it by its identity, even after a change.
    """
    return isinstance(leaf, jax.Array | jax.ShapeDtypeStruct) or is_ref(leaf) or is_array_like(leaf)

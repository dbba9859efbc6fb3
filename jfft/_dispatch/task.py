"""A call with its arrays taken out: what is left is hashable, and names one compiled program."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jfft._core.errors import running_as


class Task(NamedTuple):
    """The call `function(*operands, **options)`, without the arrays in its operands."""

    name: str  # Of the public function, for errors and for profiles.
    function: Callable[..., Any]
    options: tuple[tuple[str, Hashable], ...] = ()
    structure: Any = None  # Of the tuple of operands as a pytree, or None if each is one array.

    def apply(self, *arrays: jax.Array) -> Any:
        """Make the call, with these arrays as the leaves of its operands."""
        # Without jit, Python numbers and NumPy arrays arrive as they were passed.
        leaves = (x if isinstance(x, jax.Array) else jnp.asarray(x) for x in arrays)
        operands = leaves if self.structure is None else self.structure.unflatten(leaves)
        with running_as(self.name), jax.named_scope(self.name):
            return self.function(*operands, **dict(self.options))

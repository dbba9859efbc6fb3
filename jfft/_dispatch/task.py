"""A call with its arrays taken out: what is left is hashable, and names one compiled program."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp


class Task(NamedTuple):
    """`function(caller, *arrays, **options)`, where `caller` is the public name for errors."""

    caller: str
    function: Callable[..., Any]
    options: tuple[tuple[str, Hashable], ...] = ()

    def apply(self, *arrays: jax.Array) -> Any:
        # Without jit, Python numbers and NumPy arrays arrive as they were passed.
        arrays = tuple(x if isinstance(x, jax.Array) else jnp.asarray(x) for x in arrays)
        with jax.named_scope(self.caller):
            return self.function(self.caller, *arrays, **dict(self.options))

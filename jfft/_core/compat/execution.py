"""Private attributes of JAX's arrays and compiled programs."""

from collections.abc import Callable
from typing import Any

import jax


def replace_donated(consumed: Any, result: jax.Array) -> bool:
    """Point a donated array at the result that replaced it. Return whether JAX allowed that."""
    try:
        consumed._replace_with(result)
    except (AttributeError, RuntimeError, ValueError):
        return False
    return True


def compiled_entry(program: Any) -> Callable[..., Any]:
    """Return the C++ callable of a jitted function, or of a compiled one that has run before."""
    return getattr(program, "_call", None) or program

"""Lets primitives overwrite the operands that nothing needs any more.

XLA reuses memory by itself, except across a kernel, which has to declare that its result aliases
its operand. Declaring that costs a copy if the operand is needed later, and not declaring it costs
a temporary if it is not. So it is decided here, where the whole program can be seen.
"""

from collections.abc import Sequence
from typing import Any

from jfft._core import compat


def reuse_dead_operands(program: Any, is_expendable: Sequence[bool]) -> Any:
    """Return the program with `in_place` set wherever that costs no copy.

    Args:
        program: what `jax.make_jaxpr` returns.
        is_expendable: for each of its inputs, whether its memory may be overwritten.
    """
    return compat.edit_dead_operands(program, is_expendable, _in_place_if_it_fits)


def _in_place_if_it_fits(
    name: str, params: dict[str, Any], operand: compat.Aval, result: compat.Aval
) -> dict[str, Any]:
    if not (name.startswith("jfft_") and "in_place" in params):
        return {}
    fits = (operand.shape, operand.dtype) == (result.shape, result.dtype)
    return {"in_place": True} if fits else {}

"""Lets primitives overwrite the operands that nothing needs any more.

XLA reuses memory by itself, except across a kernel, which has to declare that its result aliases
its operand. Declaring that costs a copy if the operand is needed later, and not declaring it costs
a temporary if it is not. So it is decided here, where the whole program can be seen.
"""

from collections.abc import Sequence
from typing import Any

from jax.extend.core import Var, primitives

from jfft._core import compat


def reuse_dead_operands(program: Any, is_expendable: Sequence[bool]) -> Any:
    """The closed jaxpr with `in_place` set wherever it is free.

    Args:
        program: a closed jaxpr.
        is_expendable: for each of its inputs, whether its memory may be overwritten.
    """
    jaxpr = program.jaxpr
    borrowed = (var for var, free in zip(jaxpr.invars, is_expendable, strict=True) if not free)
    needed = {*borrowed, *jaxpr.constvars, *_variables(jaxpr.outvars)}
    equations = []
    for equation in reversed(jaxpr.eqns):
        operands = _variables(equation.invars)
        is_dead = [
            isinstance(var, Var) and var not in needed and operands.count(var) == 1
            for var in equation.invars
        ]
        needed.update(operands)
        equations.append(_reusing(equation, is_dead))
    return compat.with_equations(program, equations[::-1])


def _reusing(equation: Any, is_dead: list[bool]) -> Any:
    params = equation.params
    if equation.primitive is primitives.jit_p:
        inner = reuse_dead_operands(params["jaxpr"], is_dead)
        return equation.replace(params={**params, "jaxpr": inner})
    if equation.primitive.name.startswith("jfft_") and "in_place" in params and is_dead[0]:
        operand, result = equation.invars[0].aval, equation.outvars[0].aval
        if (operand.shape, operand.dtype) == (result.shape, result.dtype):
            return equation.replace(params={**params, "in_place": True})
    return equation


def _variables(atoms: Sequence[Any]) -> list[Var]:
    return [atom for atom in atoms if isinstance(atom, Var)]

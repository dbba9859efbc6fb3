"""Reads and rewrites jaxprs.

A "program" here is what `jax.make_jaxpr` returns. Older versions of JAX return a `ClosedJaxpr`,
which wraps a `Jaxpr` and its constants. Newer ones return a `Jaxpr` that holds its constants.
"""

from collections.abc import Callable, Sequence
from typing import Any

from jax.extend.core import Jaxpr, Var, primitives

from jfft._core.compat.sharding import Aval

# `(primitive's name, params, first operand, first result) -> the params to change`.
Edit = Callable[[str, dict[str, Any], Aval, Aval], dict[str, Any]]


def edit_dead_operands(program: Any, is_expendable: Sequence[bool], edit: Edit) -> Any:
    """Return the program with `edit` applied to each equation whose first operand is dead.

    An operand is dead if its memory may be overwritten and nothing reads it afterwards. Equations
    inside `jit` are edited too, and those inside control flow are not.

    Args:
        program: the program to rewrite.
        is_expendable: for each of its inputs, whether its memory may be overwritten.
        edit: returns the parameters to change in one such equation.
    """
    jaxpr = _jaxpr_of(program)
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
        equations.append(_edit_equation(equation, is_dead, edit))
    edited = jaxpr.replace(eqns=equations[::-1])
    return edited if program is jaxpr else program.replace(jaxpr=edited)


def stored_outputs(program: Any) -> list[Aval]:
    """Return the types of the program's outputs, leaving out repeats and literals."""
    jaxpr = _jaxpr_of(program)
    stored = [var for var in jaxpr.outvars if not _is_literal(var, jaxpr)]
    return [var.aval for var in dict.fromkeys(stored)]


def _jaxpr_of(program: Any) -> Any:
    return program if isinstance(program, Jaxpr) else program.jaxpr


def _edit_equation(equation: Any, is_dead: list[bool], edit: Edit) -> Any:
    params, changes = equation.params, {}
    if equation.primitive is primitives.jit_p:
        changes = {"jaxpr": edit_dead_operands(params["jaxpr"], is_dead, edit)}
    elif is_dead and is_dead[0] and equation.outvars:
        operand, result = equation.invars[0].aval, equation.outvars[0].aval
        changes = edit(equation.primitive.name, params, operand, result)
    return equation.replace(params=params | changes) if changes else equation


def _is_literal(atom: Any, jaxpr: Any) -> bool:
    """Return whether the atom is a literal, or the output of an inner jit that returns one."""
    for equation in jaxpr.eqns:
        if equation.primitive is primitives.jit_p and any(atom is v for v in equation.outvars):
            inner = _jaxpr_of(equation.params["jaxpr"])
            return _is_literal(inner.outvars[equation.outvars.index(atom)], inner)
    return not isinstance(atom, Var)


def _variables(atoms: Sequence[Any]) -> list[Var]:
    return [atom for atom in atoms if isinstance(atom, Var)]

"""Makes primitives, and registers the rules whose form differs between versions of JAX."""

import functools
from collections.abc import Callable
from typing import Any

import jax
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir

from jfft._core.compat.tracing import shapes_of
from jfft._core.program_cache import ProgramCache

_PRIMITIVES: ProgramCache[Callable[..., Any]] = ProgramCache(capacity=64)


def new_primitive(name: str, result: Callable[..., Any], *, several: bool = False) -> Primitive:
    """Make a primitive that can be traced and run eagerly, once it is given a lowering.

    Args:
        name: its name in jaxprs.
        result: its abstract evaluation, `(*avals, **params) -> aval`.
        several: whether it returns a list of results.
    """
    primitive = Primitive(name)
    primitive.multiple_results = several
    primitive.def_impl(functools.partial(apply_primitive, primitive))
    primitive.def_abstract_eval(result)

    def keep_whole(avals_in: Any, avals_out: Any, *operands: Any, **params: Any) -> Any:
        return primitive.bind(*operands, **params)

    # The `jax_partitioning` flag asks each primitive how to run on an explicit mesh. Every lowering
    # in jfft already handles such a mesh, so the rule leaves the primitive as it is.
    if hasattr(mlir, "decompose_partition_rules"):
        mlir.decompose_partition_rules[primitive] = keep_whole
    return primitive


def define_batch_rule(primitive: Primitive, rule: Callable[..., Any]) -> None:
    """Register `rule(operands, axes, **params) -> (result, axis)` as the rule for `vmap`."""
    define_mapped_rule(primitive, lambda _, *args, **params: rule(*args, **params))


def define_mapped_rule(primitive: Primitive, rule: Callable[..., Any]) -> None:
    """Register a rule for `vmap` whose first argument is `spmd_axis_name`, as a tuple."""

    def batch(data: Any, operands: Any, axes: Any, **params: Any) -> Any:
        if any(axis is not None for axis in axes):
            return rule(tuple(data.spmd_name or ()), operands, axes, **params)
        result = primitive.bind(*operands, **params)
        return result, [None] * len(result) if primitive.multiple_results else None

    batching.fancy_primitive_batchers[primitive] = batch


def apply_primitive(primitive: Primitive, *operands: Any, **params: Any) -> Any:
    """Run a primitive as a cached program of its own, under disable_jit and debug_nans too."""
    key = primitive, tuple(params.items()), shapes_of(operands)
    program = _PRIMITIVES.find_or_make(key, _jit_primitive, primitive, params)
    with jax.disable_jit(False):
        return program(*operands)


def _jit_primitive(primitive: Primitive, params: dict[str, Any]) -> Callable[..., Any]:
    def bind(*operands: jax.Array) -> Any:
        return primitive.bind(*operands, **params)

    bind.__name__ = bind.__qualname__ = primitive.name
    # This tells debug_nans to blame the primitive, and not to run it again step by step.
    bind._apply_primitive = True  # type: ignore[attr-defined]
    return jax.jit(bind)

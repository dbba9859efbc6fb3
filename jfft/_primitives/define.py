"""The registration that every primitive goes through."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from jfft import _compat
from jfft._kernels import loader

Rule = Callable[..., Any]


class Target(NamedTuple):
    """What a lowering may need to know about the program that it is written into."""

    is_cpu: bool
    is_partitioned: bool  # The compiler may yet split the operation over devices.


def define_linear(
    name: str,
    *,
    result: Rule,
    transpose: Rule,
    batch: Rule,
    portable: Rule,
    native: Rule | None = None,
) -> Primitive:
    """Make a primitive that is linear in its operand, and so is its own derivative.

    Every rule also receives the primitive's parameters, as keywords.

    Args:
        name: the name in jaxprs.
        result: `(aval) -> aval`. It must derive the result with `aval.update`, which keeps the
            sharding and the mesh axes that the value varies over.
        transpose: `(cotangent, aval) -> cotangent`.
        batch: `(operand, axis) -> (result, axis)`.
        portable: `(target, operand) -> result` in plain JAX, for any backend.
        native: the same, for when the CPU kernels are loaded. It calls `portable` itself for the
            shapes where that is faster.
    """
    primitive = Primitive(name)
    primitive.def_impl(functools.partial(_compat.apply_primitive, primitive))
    primitive.def_abstract_eval(result)
    ad.deflinear2(
        primitive, lambda cotangent, x, **params: [transpose(cotangent, x.aval, **params)]
    )
    batching.primitive_batchers[primitive] = lambda xs, axes, **params: batch(*xs, *axes, **params)

    def lower(is_cpu: bool, context: _compat.LoweringContext, *operands: Any, **params: Any) -> Any:
        target = Target(is_cpu, _compat.is_partitioned(context))
        # An export has to load where jfft is not installed.
        wants_kernel = is_cpu and not _compat.is_for_export(context)
        if _sharded_axes(context):
            rule = _on_each_shard(functools.partial(primitive.bind, **params), context)
        elif native and wants_kernel and loader.load().library:
            rule = functools.partial(native, target, **params)
        else:
            rule = functools.partial(portable, target, **params)
        return mlir.lower_fun(rule, multiple_results=False)(context, *operands)

    mlir.register_lowering(primitive, functools.partial(lower, False))
    mlir.register_lowering(primitive, functools.partial(lower, True), platform="cpu")
    return primitive


def _sharded_axes(context: _compat.LoweringContext) -> frozenset[str]:
    """The axes of an explicit mesh that any operand is split over."""
    avals: list[Any] = list(context.avals_in)
    return frozenset(jax.tree.leaves([tuple(aval.sharding.spec) for aval in avals]))


def _on_each_shard(function: Rule, context: _compat.LoweringContext) -> Rule:
    """Keep the work local. Left to the partitioner, XLA's FFT gathers its input before JAX 0.12."""
    avals: list[Any] = [*context.avals_in, *context.avals_out]
    *operands, result = (aval.sharding for aval in avals)
    return jax.shard_map(
        function,
        mesh=result.mesh,
        in_specs=tuple(operand.spec for operand in operands),
        out_specs=result.spec,
        axis_names=frozenset(result.mesh.explicit_axes),
    )

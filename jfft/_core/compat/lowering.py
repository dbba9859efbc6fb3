"""Reads the context of a lowering rule, and builds the MLIR that plain JAX cannot express."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
from jax.extend.core import Primitive
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir

LoweringContext = mlir.LoweringRuleContext


def lower_with_x64(
    function: Callable[..., Any], context: LoweringContext, operands: Sequence[Any], several: bool
) -> Any:
    """Lower a function with x64 on, whatever the setting of the program around it."""
    if context.dim_var_values and not jax.enable_x64.value:
        # An export passes its symbolic sizes and its platform to each operation as JAX's default
        # integers. Those become wider here, so operations that were lowered outside do not fit.
        wide = ir.RankedTensorType.get([], ir.IntegerType.get_signless(64))
        context = context.replace(
            module_context=context.module_context.replace(lowering_cache={}),
            dim_var_values=[stablehlo.convert(wide, size) for size in context.dim_var_values],
        )
    with jax.enable_x64(True):
        return mlir.lower_fun(function, multiple_results=several)(context, *operands)


def cpu_lowering(primitive: Primitive) -> Callable[..., Any]:
    """Return the rule that now lowers a primitive for a CPU."""
    own = mlir._platform_specific_lowerings["cpu"].get(primitive)
    return (own or mlir._lowerings[primitive]).rule


def lower_to_xla_fft(
    context: LoweringContext, x: Any, *, fft_type: jax.lax.FftType, fft_lengths: tuple[int, ...]
) -> list[Any]:
    kind = stablehlo.FftTypeAttr.get(fft_type.name)
    return [stablehlo.fft(x, kind, mlir.dense_int_array(fft_lengths))]


def is_for_cpu_alone(context: LoweringContext) -> bool:
    """Return whether the whole program is for a CPU, and not only a part that a GPU offloads."""
    return tuple(context.module_context.platforms) == ("cpu",)


def is_for_export(context: LoweringContext) -> bool:
    return context.module_context.lowering_parameters.for_export


def is_partitioned(context: LoweringContext) -> bool:
    """Return whether the compiler may still split this operation over several devices."""
    axes = context.module_context.axis_context
    if isinstance(axes, mlir.SPMDAxisContext):
        return any(
            size > 1 for name, size in axes.mesh.shape.items() if name not in axes.manual_axes
        )
    return axes.num_devices > 1


def is_manual(context: LoweringContext) -> bool:
    """Return whether this operation is inside `shard_map`."""
    return isinstance(context.module_context.axis_context, mlir.SPMDAxisContext)


def batch_attributes(batch_rank: int, sharding_rule: str) -> Mapping[str, Any]:
    """Return the attributes that declare a custom call's leading axes to be batch axes."""
    return {
        "mhlo.frontend_attributes": mlir.ir_attribute({"num_batch_dims": str(batch_rank)}),
        "sdy.sharding_rule": mlir.ir.Attribute.parse(f"#sdy.op_sharding_rule<{sharding_rule}>"),
    }

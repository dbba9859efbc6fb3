"""The JAX names that carry no promise of stability. No other module uses them."""

from collections.abc import Mapping
from typing import Any

import jax
from jax.interpreters import mlir, xla

Aval = jax.core.ShapedArray
LoweringContext = mlir.LoweringRuleContext

# Runs a primitive as a cached program of its own, under disable_jit and debug_nans too.
apply_primitive = xla.apply_primitive


def is_traced(value: object) -> bool:
    return isinstance(value, jax.core.Tracer)


def is_for_export(context: LoweringContext) -> bool:
    return context.module_context.lowering_parameters.for_export


def is_partitioned(context: LoweringContext) -> bool:
    """Whether the compiler may yet split this operation over several devices."""
    axes = context.module_context.axis_context
    if isinstance(axes, mlir.SPMDAxisContext):
        return any(
            size > 1 for name, size in axes.mesh.shape.items() if name not in axes.manual_axes
        )
    return axes.num_devices > 1


def batch_attributes(batch_rank: int, sharding_rule: str) -> Mapping[str, Any]:
    """What tells the partitioner that a custom call's leading axes are independent."""
    return {
        "mhlo.frontend_attributes": mlir.ir_attribute({"num_batch_dims": str(batch_rank)}),
        "sdy.sharding_rule": mlir.ir.Attribute.parse(f"#sdy.op_sharding_rule<{sharding_rule}>"),
    }

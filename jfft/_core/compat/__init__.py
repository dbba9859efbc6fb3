"""The only package that knows JAX's versions, or uses JAX names that may change without notice.

Other modules import the package, and write `compat.name`.
"""

from jfft._core.compat.execution import compiled_entry, replace_donated
from jfft._core.compat.jaxprs import edit_dead_operands, stored_outputs
from jfft._core.compat.lowering import (
    LoweringContext,
    batch_attributes,
    cpu_lowering,
    is_for_cpu_alone,
    is_for_export,
    is_manual,
    is_partitioned,
    lower_to_xla_fft,
    lower_with_x64,
)
from jfft._core.compat.primitives import (
    apply_primitive,
    define_batch_rule,
    define_mapped_rule,
    new_primitive,
)
from jfft._core.compat.sharding import (
    Aval,
    broadcast,
    current_mesh,
    on_mesh_of,
    partitions,
    varying_axes,
    with_partitions,
)
from jfft._core.compat.taylor import define_taylor_rule, taylor_series
from jfft._core.compat.tracing import (
    INLINE,
    concrete_value,
    is_concrete,
    is_traced,
    is_transforming,
    outside_transformations,
    runs_eagerly,
    shapes_of,
)

__all__ = [
    "INLINE",
    "Aval",
    "LoweringContext",
    "apply_primitive",
    "batch_attributes",
    "broadcast",
    "compiled_entry",
    "concrete_value",
    "cpu_lowering",
    "current_mesh",
    "define_batch_rule",
    "define_mapped_rule",
    "define_taylor_rule",
    "edit_dead_operands",
    "is_concrete",
    "is_for_cpu_alone",
    "is_for_export",
    "is_manual",
    "is_partitioned",
    "is_traced",
    "is_transforming",
    "lower_to_xla_fft",
    "lower_with_x64",
    "new_primitive",
    "on_mesh_of",
    "outside_transformations",
    "partitions",
    "replace_donated",
    "runs_eagerly",
    "shapes_of",
    "stored_outputs",
    "taylor_series",
    "varying_axes",
    "with_partitions",
]

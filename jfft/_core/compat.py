"""The JAX names that carry no promise of stability. No other module uses them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeGuard

import jax
from jax.experimental import jet
from jax.extend.core import Primitive, get_opaque_trace_state
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import batching, mlir

from jfft._core.program_cache import ProgramCache

Aval = jax.core.ShapedArray
LoweringContext = mlir.LoweringRuleContext

_PRIMITIVES: ProgramCache[Callable[..., Any]] = ProgramCache(capacity=64)

# For jit's `inline`: merge the body into the caller's jaxpr while tracing.
INLINE: Any = jax.Inline.JAX_EARLY if hasattr(jax, "Inline") else True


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


def shapes_of(operands: Sequence[Any]) -> tuple[Any, ...]:
    """Return the shapes that a program is compiled for, which include the axes of an eager vmap."""
    return tuple([getattr(_unwrapped(x), "shape", ()) for x in operands])


def runs_at_once(operands: Sequence[Any]) -> bool:
    """Return whether a call is a program of its own: in eager code, or an eager grad or vmap."""
    traced = [_unwrapped(x) for x in operands if is_traced(x)]
    return not any(map(is_traced, traced)) if traced else not is_transforming()


def _unwrapped(x: Any) -> Any:
    """Return what lies inside any tracers of vmap and of derivatives."""
    while isinstance(x, jax.core.Tracer):
        if (inner := getattr(x, "val" if hasattr(x, "batch_dim") else "primal", None)) is None:
            break
        x = inner
    return x


def is_traced(value: object) -> bool:
    return isinstance(value, jax.core.Tracer)


def is_concrete(value: object) -> TypeGuard[jax.Array]:
    """Whether it is a JAX array with memory of its own."""
    return isinstance(value, jax.Array) and not isinstance(value, jax.core.Tracer)


def take_over(consumed: Any, result: jax.Array) -> bool:
    """Make a consumed array stand for the result that replaced it. Return whether JAX could."""
    try:
        consumed._replace_with(result)
    except (AttributeError, RuntimeError, ValueError):
        return False
    return True


def compiled_entry(program: Any) -> Callable[..., Any]:
    """Return the C++ callable of a jitted function, or of a compiled one that has run before."""
    return getattr(program, "_call", None) or program


def value_behind(tracer: Any) -> Any:
    """The array that an eager derivative is tracing, or None."""
    return tracer.to_concrete_value()


outside_transformations = jax.core.eval_context

with outside_transformations():
    _EAGER = get_opaque_trace_state()


def is_transforming() -> bool:
    """Whether this runs under jit, grad, vmap or the like, with or without a tracer at hand."""
    return get_opaque_trace_state() != _EAGER


def current_mesh() -> Any:
    """That of `jax.set_mesh`, with its devices where JAX tells them. It may be empty."""
    return jax.sharding.get_abstract_mesh() if is_transforming() else jax.sharding.get_mesh()


def varying_axes(x: jax.Array) -> frozenset[str]:
    """The mesh axes over which x varies, inside `shard_map`."""
    return jax.typeof(x).manual_axis_type.varying


def partitions(x: Any) -> tuple[Any, ...]:
    """For each axis of an array or aval, the explicit mesh axes that it is split over, or None."""
    aval = x if isinstance(x, Aval) else jax.typeof(x)
    return tuple(aval.sharding.spec.partitions)


def with_partitions(sharding: jax.NamedSharding, parts: Sequence[Any]) -> jax.NamedSharding:
    return sharding.update(spec=sharding.spec.update(partitions=tuple(parts)))


def broadcast(x: Any, shape: Sequence[int], sharding: jax.NamedSharding | None) -> jax.Array:
    """x with more leading axes, and stretched where it has size 1, on an explicit mesh or none."""
    axes = tuple(range(len(shape) - x.ndim, len(shape)))
    if sharding is None or not any(sharding.spec.partitions):
        return jax.lax.broadcast_in_dim(x, shape, axes)
    # With no mesh set, JAX 0.12 ignores the sharding if x itself is on none.
    with jax.sharding.use_abstract_mesh(sharding.mesh.abstract_mesh):
        return jax.lax.broadcast_in_dim(x, shape, axes, out_sharding=sharding)


def define_taylor_rule(primitive: Primitive, rule: Callable[..., Any]) -> None:
    jet.jet_rules[primitive] = rule


def define_mapped_rule(primitive: Primitive, rule: Callable[..., Any]) -> None:
    """A batching rule that is first given vmap's `spmd_axis_name`, as a tuple."""

    def batch(data: Any, operands: Any, axes: Any, **params: Any) -> Any:
        if all(axis is None for axis in axes):
            return primitive.bind(*operands, **params), None
        return rule(tuple(data.spmd_name or ()), operands, axes, **params)

    batching.fancy_primitive_batchers[primitive] = batch


def with_equations(program: Any, equations: list[Any]) -> Any:
    """A closed jaxpr with other equations over the same variables."""
    return program.replace(jaxpr=program.jaxpr.replace(eqns=equations))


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


def is_manual(context: LoweringContext) -> bool:
    """Whether this is inside `shard_map`."""
    return isinstance(context.module_context.axis_context, mlir.SPMDAxisContext)


def batch_attributes(batch_rank: int, sharding_rule: str) -> Mapping[str, Any]:
    """What tells the partitioner that a custom call's leading axes are independent."""
    return {
        "mhlo.frontend_attributes": mlir.ir_attribute({"num_batch_dims": str(batch_rank)}),
        "sdy.sharding_rule": mlir.ir.Attribute.parse(f"#sdy.op_sharding_rule<{sharding_rule}>"),
    }

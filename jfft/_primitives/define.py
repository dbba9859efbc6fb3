"""Defines a primitive from its rules, and chooses among its lowerings."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import jax
from jax.extend.core import Primitive
from jax.interpreters import ad, mlir

from jfft._core import compat
from jfft._kernels import loader
from jfft._primitives.tie import instantiate_tangents

Rule = Callable[..., Any]
Platform = Literal["cpu", "gpu", "tpu", "other"]

# The names under which JAX looks up a lowering. None is for the platforms that are not listed.
_JAX_PLATFORMS: dict[Platform, tuple[str | None, ...]] = {
    "cpu": ("cpu",),
    "gpu": ("cuda", "rocm"),
    "tpu": ("tpu",),
    "other": (None,),
}


class Target(NamedTuple):
    """What a lowering may need to know about the program that it is written into."""

    platform: Platform  # The one that is compiled for, which need not be the default backend.
    is_partitioned: bool  # The compiler may still split the operation over devices.
    is_manual: bool = False  # The operation is inside `shard_map`.


def define(
    name: str,
    *,
    result: Rule,
    batch: Rule,
    portable: Rule,
    cpu: Rule | None = None,
    gpu: Rule | None = None,
    tpu: Rule | None = None,
    native: Rule | None = None,
    several: bool = False,
    uses_doubles: bool = False,
) -> Primitive:
    """Make a primitive, with all its rules but the derivatives.

    Every rule also receives the primitive's parameters, as keywords. One named `in_place` says that
    the result may overwrite the first operand; `out=` sets it where that costs no copy.

    Args:
        name: the name in jaxprs, which starts with "jfft_".
        result: `(*avals) -> aval`. It must derive the result with `aval.update`, which keeps the
            sharding and the mesh axes that the value varies over.
        batch: `(operands, axes) -> (result, axis)`.
        portable: `(target, *operands) -> result` in plain JAX, for any platform.
        cpu, gpu, tpu: rules of the same form that replace `portable` on one platform. "gpu" stands
            for both CUDA and ROCm. An export for several platforms holds the rule of each.
        native: a rule of the same form that may call a kernel. It is preferred on a CPU if the
            kernels are loaded, except in an export. It has to fall back on plain JAX itself for
            the shapes where that is faster.
        several: whether it returns a list of results.
        uses_doubles: whether its lowerings compute in double precision even with x64 off.
    """
    primitive = compat.new_primitive(name, result, several=several)
    compat.define_batch_rule(primitive, batch)
    by_platform = {"cpu": cpu, "gpu": gpu, "tpu": tpu}

    def lower(
        platform: Platform, context: compat.LoweringContext, /, *operands: Any, **params: Any
    ) -> Any:
        target = Target(platform, compat.is_partitioned(context), compat.is_manual(context))
        # An export has to load where jfft is not installed.
        wants_kernel = platform == "cpu" and not compat.is_for_export(context)
        if (mesh := _explicit_mesh(context)) is not None:
            rule = _on_each_shard(
                functools.partial(bind, primitive, **params), mesh, context, several
            )
        elif native and wants_kernel and loader.load().library:
            rule = functools.partial(native, target, **params)
        else:
            rule = functools.partial(by_platform.get(target.platform) or portable, target, **params)
        if uses_doubles:
            return compat.lower_with_x64(rule, context, operands, several)
        return mlir.lower_fun(rule, multiple_results=several)(context, *operands)

    for platform, jax_names in _JAX_PLATFORMS.items():
        lowering = functools.partial(lower, platform)
        for jax_name in jax_names:
            mlir.register_lowering(primitive, lowering, platform=jax_name)
    return primitive


def define_linear(
    name: str, *, linear_operands: int = 1, transpose: Rule, **rules: Any
) -> Primitive:
    """Make a primitive that is linear in its leading operands, and so is its own derivative.

    Args:
        name, rules: as for `define`.
        linear_operands: how many operands it is jointly linear in. Any others are constants.
        transpose: `(cotangent, *operands) -> a cotangent for each linear operand`. It may use
            only the `.aval` of those operands.
    """
    primitive = define(name, **rules)

    def jvp(primals: Sequence[Any], tangents: Sequence[Any], **params: Any) -> tuple[Any, Any]:
        if "in_place" in params:  # The backward pass may need the operand again.
            params["in_place"] = False
        linear = instantiate_tangents(*tangents[:linear_operands])
        return (
            bind(primitive, *primals, **params),
            bind(primitive, *linear, *primals[linear_operands:], **params),
        )

    def taylor(primals: Sequence[Any], series: Sequence[Any], **params: Any) -> tuple[Any, Any]:
        terms = zip(*series[:linear_operands], strict=True)
        constants = primals[linear_operands:]
        return (
            bind(primitive, *primals, **params),
            [bind(primitive, *term, *constants, **params) for term in terms],
        )

    def transposed(cotangent: Any, *operands: Any, **params: Any) -> list[Any]:
        if isinstance(cotangent, ad.Zero):
            return [None] * len(operands)
        pairs = itertools.zip_longest(operands, transpose(cotangent, *operands, **params))
        return [pulled if ad.is_undefined_primal(operand) else None for operand, pulled in pairs]

    ad.primitive_jvps[primitive] = jvp
    ad.primitive_transposes[primitive] = transposed
    compat.define_taylor_rule(primitive, taylor)
    return primitive


def define_bilinear(name: str, *, transposes: tuple[Rule, Rule], **rules: Any) -> Primitive:
    """Make a primitive of two operands that is linear in each, as a product is.

    Args:
        name, rules: as for `define`.
        transposes: for each operand, `(cotangent, *operands) -> its cotangent`. It may use only
            the `.aval` of that operand.
    """
    primitive = define(name, **rules)

    def transposed(cotangent: Any, *operands: Any, **params: Any) -> list[Any]:
        return [
            transpose(cotangent, *operands, **params)
            if ad.is_undefined_primal(operand) and not isinstance(cotangent, ad.Zero)
            else None
            for operand, transpose in zip(operands, transposes, strict=True)
        ]

    def taylor(primals: Sequence[Any], series: Sequence[Any], **params: Any) -> tuple[Any, Any]:
        a, b = ([primal, *terms] for primal, terms in zip(primals, series, strict=True))
        value, *terms = (
            sum(bind(primitive, a[i], b[order - i], **params) for i in range(order + 1))
            for order in range(len(a))
        )
        return value, terms

    ad.defjvp(
        primitive,
        lambda da, a, b, **params: bind(primitive, da, b, **params),
        lambda db, a, b, **params: bind(primitive, a, db, **params),
    )
    ad.primitive_transposes[primitive] = transposed
    compat.define_taylor_rule(primitive, taylor)
    return primitive


def define_recurrence(name: str, *, jvp: Rule, transpose: Rule, **rules: Any) -> Primitive:
    """Make a primitive of a signal and coefficients.

    It is linear in the signal, and its result has the signal's shape and dtype.

    Args:
        name, rules: as for `define`.
        jvp: `(signal, coefficients, *their tangents) -> (result, tangent)`, for when the
            coefficients have a tangent. The signal's may be `ad.Zero`.
        transpose: `(cotangent, coefficients) -> the signal's cotangent`.
    """
    primitive = define(
        name, result=lambda x, _, **params: x.update(weak_type=False), uses_doubles=True, **rules
    )

    def derivative(primals: Sequence[Any], tangents: Sequence[Any], **params: Any) -> Any:
        if not isinstance(tangents[1], ad.Zero):
            return jvp(*primals, *tangents, **params)
        result = bind(primitive, *primals, **params)
        return result, bind(primitive, tangents[0], primals[1], **params)

    def transposed(cotangent: Any, x: Any, coefficients: Any, **params: Any) -> list[Any]:
        is_zero = isinstance(cotangent, ad.Zero)
        return [None if is_zero else transpose(cotangent, coefficients, **params), None]

    ad.primitive_jvps[primitive] = derivative
    ad.primitive_transposes[primitive] = transposed
    return primitive


def define_fused(name: str, *, steps: Rule, **rules: Any) -> Primitive:
    """Make a primitive that computes `steps(*operands)`, and is differentiated as `steps` is.

    A kernel can then fuse the steps wherever no derivative needs their intermediate values.
    """
    rules.setdefault("portable", lambda target, *args, **params: steps(*args, **params))
    primitive = define(name, **rules)

    ad.primitive_jvps[primitive] = lambda primals, tangents, **params: jvp_in(
        functools.partial(steps, **params), primals, nonzero(tangents)
    )
    return primitive


def nonzero(tangents: Sequence[Any]) -> dict[int, jax.Array]:
    """Return the tangents that are not symbolic zeros, by position."""
    return {i: tangent for i, tangent in enumerate(tangents) if not isinstance(tangent, ad.Zero)}


def jvp_in(function: Rule, primals: Sequence[Any], tangents: dict[int, Any]) -> tuple[Any, Any]:
    """Run `jax.jvp` with respect to only the arguments whose positions are keys of `tangents`."""

    def of_moving(moving: dict[int, jax.Array]) -> Any:
        return function(*(dict(enumerate(primals)) | moving).values())

    return jax.jvp(of_moving, [{i: primals[i] for i in tangents}], [tangents])


def bind(primitive: Primitive, *operands: jax.Array, **params: Any) -> Any:
    """Bind a primitive, after making its operands vary over the same mesh axes."""
    return primitive.bind(*unify_varying_axes(*operands), **params)


def unify_varying_axes(*arrays: jax.Array) -> list[jax.Array]:
    """Cast the arrays so that they vary over the same mesh axes.

    Inside `shard_map`, these casts transpose into the sum over devices. Without them, a primitive's
    values are right and the gradient of a replicated operand is silently wrong.
    """
    varying = [compat.varying_axes(x) for x in arrays]
    every = frozenset().union(*varying)
    return [
        x if axes == every else jax.lax.pcast(x, tuple(every - axes), to="varying")
        for x, axes in zip(arrays, varying, strict=True)
    ]


def _explicit_mesh(context: compat.LoweringContext) -> Any:
    """Return the mesh with explicit axes that any operand is on, or None."""
    avals: Sequence[Any] = context.avals_in
    return next((aval.sharding.mesh for aval in avals if aval.sharding.mesh.explicit_axes), None)


def _on_each_shard(function: Rule, mesh: Any, context: Any, several: bool) -> Rule:
    """Wrap a function in `shard_map`, because XLA's FFT gathers its input before JAX 0.12."""
    results = [aval.sharding.spec for aval in context.avals_out]
    return jax.shard_map(
        function,
        mesh=mesh,
        in_specs=tuple(aval.sharding.spec for aval in context.avals_in),
        out_specs=results if several else results[0],
        axis_names=frozenset(mesh.explicit_axes),
    )

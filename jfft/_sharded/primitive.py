"""A route as one linear primitive, which becomes a `shard_map` only when it is lowered.

JAX could differentiate and map the `shard_map` itself. But under `vmap` it would gather a sharded
batch, and its backward pass would keep the four-step algorithm's tables.
"""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.interpreters import ad, mlir

from jfft._core import compat
from jfft._primitives.fourier.dft import Kind
from jfft._sharded.layout import Layout, layout_of, partition_spec, placed, restricted
from jfft._sharded.route import Route


def apply_route(route: Route, x: jax.Array) -> jax.Array:
    """Transform x along the route. x already has the dtype that the transform takes."""
    x = placed(x, route.mesh, route.first)
    y = route_p.bind(x, route=route, batch=(), is_transposed=False)
    return y if route.target == route.last else placed(y, route.mesh, route.target)


def _result(x: compat.Aval, *, route: Route, batch: Layout, is_transposed: bool) -> compat.Aval:
    """Return the result's type. `batch` is the layout of the leading axes that `vmap` has added."""
    problem = route.problem
    if is_transposed:
        shape, layout, is_real = problem.shape, route.first, problem.kind is Kind.REAL_TO_HALF
    else:
        shape, layout = problem.shape_after(problem.axes), route.last
        is_real = problem.kind is Kind.HALF_TO_REAL
    real = jnp.finfo(x.dtype).dtype
    spec = partition_spec(restricted((*batch, *layout), route.mesh.explicit_axes))
    return x.update(
        shape=(*x.shape[: len(batch)], *shape),
        dtype=real if is_real else np.promote_types(real, np.complex64),
        sharding=compat.with_partitions(x.sharding, spec.partitions),
        weak_type=False,
    )


def _transpose(cotangent: Any, x: Any, *, is_transposed: bool, **params: Any) -> list[Any]:
    return [route_p.bind(cotangent, is_transposed=not is_transposed, **params)]


def _batch(
    names: tuple[str, ...],
    operands: Sequence[jax.Array],
    axes: Sequence[int],
    *,
    batch: Layout,
    **params: Any,
) -> tuple[jax.Array, int]:
    x = jnp.moveaxis(operands[0], axes[0], 0)
    names = names or layout_of(jax.typeof(x).sharding, x.ndim)[0]
    return route_p.bind(x, batch=(names, *batch), **params), 0


def _as_shard_map(x: jax.Array, *, route: Route, batch: Layout, is_transposed: bool) -> jax.Array:
    on_shard = functools.reduce(lambda function, _: jax.vmap(function), batch, route.on_shard)
    first, last = (partition_spec((*batch, *layout)) for layout in (route.first, route.last))
    mapped = jax.shard_map(on_shard, mesh=route.mesh, in_specs=first, out_specs=last)
    if not is_transposed:
        return mapped(x)
    signal = _result(jax.typeof(x), route=route, batch=batch, is_transposed=True)
    return jax.linear_transpose(mapped, signal)(x)[0]


route_p = compat.new_primitive("jfft_route", _result)
ad.deflinear2(route_p, _transpose)
compat.define_mapped_rule(route_p, _batch)
mlir.register_lowering(route_p, mlir.lower_fun(_as_shard_map, multiple_results=False))

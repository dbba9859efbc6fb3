"""Checks the shardings that `jfft.distributed` is given, and runs a transform between them."""

from typing import Any, TypeAlias

import jax

from jfft._core import compat
from jfft._core.arrays import ArrayLike, Out, as_signal, is_ref, shape_of
from jfft._core.errors import type_error, value_error
from jfft._dispatch.visibility import is_hidden, visible_sharding
from jfft._dispatch.writer import wrong_sharding
from jfft._ops.fourier import Fourier
from jfft._sharded.layout import Layout, layout_of, names_in, partition_spec
from jfft._sharded.search import CannotSplit, find_route

Placement: TypeAlias = jax.sharding.Sharding | jax.P | None


def run_sharded(
    transform: Fourier, x: ArrayLike, sharding: Placement, out_sharding: Placement, out: Out
) -> jax.Array:
    x = as_signal("x", x)
    problem = transform.problem(shape_of(x))
    visible = visible_sharding(x)
    if sharding is None and is_hidden(x):
        raise value_error(
            "x is traced on an automatic mesh, where JAX hides how it is sharded. "
            "Pass sharding=, or use a mesh with explicit axes."
        )
    mesh = _common_mesh(visible, sharding, out_sharding)
    if mesh is None:
        return transform.run(x, out)

    rank = len(problem.shape)
    source = _checked_layout("sharding", sharding, mesh, rank)
    if source is None:
        source = layout_of(visible, rank) if visible else ((),) * rank
    target = _checked_layout("out_sharding", out_sharding, mesh, rank)
    if not any(source) and not any(target or ()):
        return transform.run(x, out)
    try:
        route = find_route(problem, mesh, source, target)
    except CannotSplit as error:
        raise value_error(str(error)) from None

    if isinstance(mesh, jax.sharding.Mesh) and not compat.is_transforming():
        result = jax.NamedSharding(mesh, partition_spec(route.target))
        has = out.sharding if compat.is_concrete(out) and out.ndim == rank else result
        if not has.is_equivalent_to(result, rank):
            raise wrong_sharding(has, result)
        if visible is None and not is_ref(x):
            # Send each shard straight to its device, since the whole array may not fit on one.
            x = jax.device_put(x, jax.NamedSharding(mesh, partition_spec(source)))
    return transform._replace(route=route).run(x, out)


def _common_mesh(visible: jax.NamedSharding | None, *given: Placement) -> Any:
    """Return the mesh that the shardings share, or None. A concrete mesh is preferred."""
    meshes = [each.mesh for each in (*given, visible) if isinstance(each, jax.NamedSharding)]
    if not meshes and any(isinstance(each, jax.P) for each in given):
        meshes = [compat.current_mesh()]
    concrete = [mesh for mesh in meshes if isinstance(mesh, jax.sharding.Mesh)]
    if len(set(concrete)) > 1 or len({tuple(mesh.shape.items()) for mesh in meshes}) > 1:
        raise value_error(
            f"x, sharding and out_sharding are on different meshes: "
            f"{' and '.join(map(str, dict.fromkeys(meshes)))}. Put them on one."
        )
    if (inner := jax.sharding.get_abstract_mesh()).manual_axes:
        return inner if meshes else None
    return next(iter(concrete + meshes), None)


def _checked_layout(name: str, given: Placement, mesh: Any, rank: int) -> Layout | None:
    """Check a sharding argument, and return the mesh axes that split each axis of the array."""
    if given is None:
        return None
    if not isinstance(given, jax.NamedSharding | jax.P):
        if name == "sharding" and getattr(given, "num_devices", None) == 1:
            return ((),) * rank
        raise type_error(f"{name} is {given!r}. Pass a jax.NamedSharding or a jax.P.")
    spec = given if isinstance(given, jax.P) else given.spec
    if mesh.empty:
        raise value_error(
            f"{name} is {spec}, but x is on no mesh. Pass a jax.NamedSharding, or call "
            f"jax.set_mesh first."
        )
    try:
        if len(spec) > rank or jax.P.UNCONSTRAINED in spec.partitions:
            raise ValueError(f"It needs a mesh axis or None for each of at most {rank} axes.")
        layout = layout_of(jax.NamedSharding(mesh, spec), rank)
    except Exception as error:  # JAX has no common class for these.
        raise value_error(f"{name} is {spec}, which does not fit. {error}") from None
    if manual := [axis for axis in names_in(layout) if axis in mesh.manual_axes]:
        raise value_error(
            f"{name} is {spec}, but inside this shard_map x is one device's part along "
            f"{manual[0]!r}. Call it outside the shard_map."
        )
    return layout

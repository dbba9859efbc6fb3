"""Checks that an `out` lies on the devices where its result will be."""

from collections.abc import Sequence
from typing import Any

import jax
from jax.sharding import Sharding

from jfft._core import compat
from jfft._dispatch.writer import Writer, wrong_sharding


def default_device() -> Any:
    config: Any = jax.config
    device = config.jax_default_device
    return jax.local_devices(backend=device)[0] if isinstance(device, str | None) else device


def is_on_one_device(outs: Sequence[Any], others: Sequence[Any]) -> bool:
    """Return whether a call runs on a single device, and all of the outs are there."""
    committed = set()
    for x in (*outs, *others):
        if (sharding := getattr(x, "sharding", None)) is None:
            continue
        if sharding.num_devices > 1:
            return False
        if x.committed:
            committed |= sharding.device_set
    devices = committed or {default_device()}
    return all(out.sharding.device_set == devices for out in outs)


def check_placement(writer: Writer, outs: Sequence[Any], others: Sequence[Any]) -> None:
    """Check that each out is sharded like an operand, or as the compiler would shard the result."""
    specs = [*outs, *others]
    operands = [specs[source] for source in writer.sources]
    if all(
        any(_lies_like(out, x.sharding) for x in operands if x.ndim == out.ndim) for out in outs
    ):
        return
    traced = jax.jit(writer.task.apply).trace(*operands)
    results = jax.tree.leaves(traced.out_info)[: len(outs)]
    if [result.shape for result in results] != [out.shape for out in outs]:
        return  # The writer says what is wrong.
    for out, natural in zip(
        outs, jax.tree.leaves(traced.lower().compile().output_shardings), strict=False
    ):
        if out.sharding and not _lies_like(out, natural):
            raise wrong_sharding(out.sharding, natural)


def _lies_like(spec: jax.ShapeDtypeStruct, sharding: Sharding | None) -> bool:
    return bool(sharding and spec.sharding and spec.sharding.is_equivalent_to(sharding, spec.ndim))


def spec_of(x: Any) -> jax.ShapeDtypeStruct:
    """Return the type of an array, Ref or scalar, with its sharding if it is committed to one."""
    aval = jax.typeof(x)
    sharding = None if compat.is_traced(x) or not getattr(x, "committed", False) else x.sharding
    weak_type = getattr(aval, "weak_type", False)
    return jax.ShapeDtypeStruct(aval.shape, aval.dtype, sharding=sharding, weak_type=weak_type)

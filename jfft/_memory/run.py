"""Runs a public function as one cached program, into `out` if there is one."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import jax
from jax.sharding import Sharding

from jfft import _compat
from jfft._arguments import is_ref
from jfft._memory.buffers import Buffers, address_of, warn_not_reused
from jfft._memory.task import Task
from jfft._memory.writer import Writer, wrong_sharding


def run(
    caller: str, function: Callable[..., Any], *operands: Any, out: Any = None, **options: Hashable
) -> Any:
    """`function(caller, *operands, **options)`, with the operands traced and the options static."""
    task = Task(caller, function, tuple(options.items()))
    if out is None and not any(map(is_ref, operands)):
        return _apply(task, *operands)

    buffers = Buffers.sort(caller, out, operands)
    outs, others, sources, structure, has_refs = buffers
    writer = Writer(task, sources, structure)
    if out is None:
        return _compute(writer, *others)
    if not may_donate():
        results = writer.write(outs, others)
        return out if has_refs else structure.unflatten(results)

    shardings = _checked_shardings(writer, buffers)
    if has_refs:
        _write(writer, outs, others)
        return out
    program = functools.partial(_donating(shardings), writer)
    return structure.unflatten(donate(caller, program, outs, others))


def may_donate() -> bool:
    """Whether this is plain eager code.

    A transformation may need the buffer later, even where no argument is a tracer. So may
    `debug_nans`, which runs a failed program again.
    """
    config: Any = jax.config
    is_debugging = config.jax_disable_jit or config.jax_debug_nans or config.jax_debug_infs
    return not (is_debugging or _compat.is_transforming())


def donate(
    caller: str, program: Callable[..., list[jax.Array]], outs: list[jax.Array], others: list[Any]
) -> list[jax.Array]:
    """Run a program that takes over `outs`, and warn if it could not."""
    # Only the addresses show that. NumPy views exist on CPU alone, where they are cheap to read.
    watched = [i for i, out in enumerate(outs) if out.size and _is_on_cpu(out.sharding)]
    before = {address_of(outs[i]) for i in watched}
    results = program(outs, others)
    if before != {address_of(results[i]) for i in watched}:
        for out in outs:
            out.delete()
        warn_not_reused(caller)
    return results


@functools.lru_cache(maxsize=64)
def _is_on_cpu(sharding: Any) -> bool:
    return all(device.platform == "cpu" for device in sharding.device_set)


_apply = jax.jit(Task.apply, static_argnums=0, inline=_compat.INLINE)
_compute = jax.jit(Writer.compute, static_argnums=0, inline=_compat.INLINE)
_write = jax.jit(Writer.write, static_argnums=0)


@functools.lru_cache(maxsize=64)
def _donating(shardings: tuple[Sharding, ...] | None) -> Callable[..., list[jax.Array]]:
    placement: dict[str, Any] = {"out_shardings": list(shardings)} if shardings else {}
    return jax.jit(Writer.write, static_argnums=0, donate_argnums=1, **placement)


def _checked_shardings(writer: Writer, buffers: Buffers) -> tuple[Sharding, ...] | None:
    """The shardings of the outs, or None if all is on one device."""
    arrays = [x for x in (*buffers.outs, *buffers.others) if hasattr(x, "sharding")]
    shardings = {x.sharding for x in arrays}
    if all(sharding.num_devices == 1 for sharding in shardings) and (
        len(shardings) < 2 or len({x.sharding for x in arrays if x.committed}) < 2
    ):
        return None
    outs = tuple(spec_of(out).update(sharding=out.sharding) for out in buffers.outs)
    _check_placement(writer, outs, tuple(map(spec_of, buffers.others)))
    return tuple(out.sharding for out in buffers.outs)


@functools.lru_cache(maxsize=256)
def _check_placement(writer: Writer, outs: Sequence[Any], others: Sequence[Any]) -> None:
    """An out has to lie like an operand, or else where the compiler would put the result."""
    specs = [*outs, *others]
    operands = [specs[source] for source in writer.sources]
    if all(
        any(_lies_like(out, x.sharding) for x in operands if x.ndim == out.ndim) for out in outs
    ):
        return
    traced = jax.jit(writer.task.apply).trace(*operands)
    results = jax.tree.leaves(traced.out_info)
    if [result.shape for result in results] != [out.shape for out in outs]:
        return  # The writer says what is wrong.
    for out, natural in zip(
        outs, jax.tree.leaves(traced.lower().compile().output_shardings), strict=True
    ):
        if out.sharding and not _lies_like(out, natural):
            raise wrong_sharding(writer.task.caller, out.sharding, natural)


def _lies_like(spec: jax.ShapeDtypeStruct, sharding: Sharding | None) -> bool:
    return bool(sharding and spec.sharding and spec.sharding.is_equivalent_to(sharding, spec.ndim))


def spec_of(x: Any) -> jax.ShapeDtypeStruct:
    """The type of an array, Ref or scalar, with its sharding if it is committed to one."""
    aval = jax.typeof(x)
    sharding = None if _compat.is_traced(x) or not getattr(x, "committed", False) else x.sharding
    weak_type = getattr(aval, "weak_type", False)
    return jax.ShapeDtypeStruct(aval.shape, aval.dtype, sharding=sharding, weak_type=weak_type)

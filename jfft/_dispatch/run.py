"""Runs a public function as one cached program, into `out` if there is one."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import jax
from jax.sharding import Sharding

from jfft._core import compat
from jfft._core.arrays import PLAIN_TYPES, is_ref
from jfft._core.errors import PUBLIC_NAME, with_name
from jfft._core.program_cache import ProgramCache
from jfft._dispatch.buffers import Buffers, address_of, check_not_consumed, warn_not_reused
from jfft._dispatch.placement import check_placement, is_on_one_device, spec_of
from jfft._dispatch.task import Task
from jfft._dispatch.writer import Writer

_Shardings = tuple[Sharding | None, ...] | None


class Programs:
    """Compiles tasks, and keeps the programs and constants of the most recent ones."""

    def __init__(self, capacity: int) -> None:
        # As static arguments of one jit, the tasks would stay in JAX's own caches for good.
        self._programs: ProgramCache[Callable[..., Any]] = ProgramCache(capacity)
        self._check_placement = functools.lru_cache(maxsize=capacity)(check_placement)

    def clear(self) -> None:
        self._programs.clear()
        self._check_placement.cache_clear()

    def call(self, task: Task, operands: Sequence[Any]) -> Any:
        """Run a task that has no `out` and no Refs. Most eager calls come this way."""
        key = task, compat.shapes_of(operands)
        try:
            return self._programs.find_or_make(key, _jit, Task.apply, task)(*operands)
        except (RuntimeError, ValueError):
            check_not_consumed(operands)
            raise

    def run(self, task: Task, operands: Sequence[Any], out: Any, whole: Any = None) -> Any:
        """Run the task. `whole` is the structure of a result that has more leaves than `out`."""
        if out is None and not any(map(is_ref, operands)):
            return self.call(task, operands)

        outs, others, sources, structure, has_refs = Buffers.sort(out, operands)
        writer, buffers = Writer(task, sources, structure, whole), [*outs, *others]
        if out is None:
            return self._jitted(buffers, Writer.compute, writer)(*others)
        if not may_donate():
            results = writer.write(outs, others, self._jitted(buffers, Writer.evaluate, writer))
        else:
            shardings = self._checked_shardings(writer, outs, others)
            if has_refs:
                results = self._jitted(buffers, Writer.write, writer)(outs, others)
            else:
                program = self._jitted(buffers, Writer.write, writer, True, shardings)
                results = donate(program, outs, others)
        return out if has_refs and whole is None else writer.assemble(outs, results)

    def _jitted(self, operands: Sequence[Any], *recipe: Any) -> Callable[..., Any]:
        """Return `_jit(*recipe)`, for these operands' shapes alone."""
        return self._programs.find_or_make((recipe, compat.shapes_of(operands)), _jit, *recipe)

    def _checked_shardings(self, writer: Writer, outs: list[Any], others: list[Any]) -> _Shardings:
        """Return the outs' shardings, or None if they are on the one device that computes."""
        if is_on_one_device(outs, others):
            return None
        specs = tuple(spec_of(out).update(sharding=out.sharding) for out in outs)
        self._check_placement(writer, specs, tuple(map(spec_of, others)))
        further = 0 if writer.whole is None else writer.whole.num_leaves - len(outs)
        return (*(out.sharding for out in outs), *[None] * further)


def _jit(
    method: Callable[..., Any], owner: Any, is_donating: bool = False, shardings: _Shardings = None
) -> Callable[..., Any]:
    function = functools.partial(method, owner)
    if not is_donating:
        return jax.jit(function, inline=compat.INLINE)
    placement: dict[str, Any] = {"out_shardings": list(shardings)} if shardings else {}
    return jax.jit(function, donate_argnums=0, **placement)


_PROGRAMS = Programs(capacity=256)


def run(function: Callable[..., Any], *operands: Any, out: Any = None, **options: Hashable) -> Any:
    """Return `function(*operands, **options)`, computed by one cached program.

    Args:
        function: a hashable function that JAX can trace.
        operands: arrays, None, or pytrees of them. The function gets JAX arrays, also for NumPy
            arrays, Python numbers and Refs, and a new value compiles nothing.
        out: a buffer for the result, or a pytree of buffers, as in `jfft.into`.
        options: static values. A new one compiles a new program.
    """
    task = Task(PUBLIC_NAME.get(), function, tuple(options.items()))
    for operand in operands:
        if not isinstance(operand, PLAIN_TYPES):
            leaves, structure = jax.tree.flatten(operands)
            return _PROGRAMS.run(task._replace(structure=structure), leaves, out)
    return _PROGRAMS.call(task, operands) if out is None else _PROGRAMS.run(task, operands, out)


def may_donate() -> bool:
    """Return whether this is plain eager code.

    A transformation may need the buffer later, even where no argument is a tracer. So may
    `debug_nans`, which runs a failed program again.
    """
    config: Any = jax.config
    is_debugging = config.jax_disable_jit or config.jax_debug_nans or config.jax_debug_infs
    return not (is_debugging or compat.is_transforming())


def donate(
    program: Callable[..., list[jax.Array]], outs: list[jax.Array], others: list[Any]
) -> list[jax.Array]:
    """Run a program that takes over `outs`, and warn if it could not. Ctrl-C loses no data."""
    # Only a change of address shows that JAX kept a buffer for a NumPy view. Such views exist on
    # CPU alone, where addresses are cheap to read.
    watched = [i for i, out in enumerate(outs) if out.size and _is_on_cpu(out.sharding)]
    before = {address_of(outs[i]) for i in watched}
    finished: list[list[jax.Array]] = []
    try:
        # Python raises for Ctrl-C as soon as a call returns, before its result is assigned. `map`
        # and `extend` store the result with no Python code in between.
        finished.extend(map(compat.compiled_entry(program), [outs], [others]))
        (results,) = finished
        # Simulated CPU devices share a small pool of threads, and XLA can deadlock once a loop has
        # queued more than 32 programs that exchange data. Waiting keeps the queue short.
        if watched and results[0].sharding.num_devices > 1:
            results[0].block_until_ready()
        if before != {address_of(results[i]) for i in watched}:
            warn_not_reused()
            for out in outs:
                out.delete()
        return results
    except KeyboardInterrupt as interrupt:
        # The caller never gets the result, so the arrays that it still holds take it over.
        if finished and all(map(compat.replace_donated, outs, finished[0])):
            interrupt.add_note(with_name("the call had finished, and its out holds the result."))
        raise


@functools.lru_cache(maxsize=64)
def _is_on_cpu(sharding: Any) -> bool:
    return all(device.platform == "cpu" for device in sharding.device_set)

"""The programs behind a plan: one trace, compiled and warmed for each way of passing `out`."""

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import jaxpr_as_fun

from jfft._core import compat
from jfft._core.errors import type_error, value_error
from jfft._dispatch.buffers import Buffers
from jfft._dispatch.run import donate
from jfft._dispatch.task import Task
from jfft._dispatch.visibility import revealing
from jfft._dispatch.writer import Writer, check_fit, wrong_sharding
from jfft._memory.describe import describe_arrays
from jfft._primitives.tie import tie


class CompiledFunction:
    """A function that is traced once for fixed arguments, and the programs compiled from that.

    Attributes:
        specs: The leaves of the arguments.
        argument_structure: The pytree structure of the tuple of arguments.
        input_shardings: The sharding that the programs expect for each of `specs`.
        results: The abstract values of the result's leaves.
        result_structure: The pytree structure of the result.
        task: A replay of the trace, for calls that cannot use a compiled program.
        program: The compiled program for a call with no `out`.
    """

    def __init__(
        self, public_name: str, fn: Callable[..., Any], specs: tuple[Any, ...], inplace: bool
    ) -> None:
        self.argument_structure: Any
        self.specs, self.argument_structure = jax.tree.flatten(specs)

        def traced(*args: Any) -> Any:
            with revealing(jax.tree.leaves(args), [spec.sharding for spec in self.specs]):
                return fn(*args)

        jaxpr, results = jax.make_jaxpr(traced, return_shape=True)(*specs)
        self.results = jaxpr.out_avals
        self.result_structure: Any = jax.tree.structure(results)
        replay = _replay_of(fn, jaxpr, self.result_structure)
        self.task = Task(public_name, replay, structure=self.argument_structure)
        self._has_effects = bool(jaxpr.effects)
        self._out_structure: Any = self.result_structure  # An in-place plan may write only a part.
        self._lock = threading.Lock()
        self._writers: dict[tuple[int, ...], Any] = {}

        plain = jax.jit(_keep_unused_arguments(self.task.apply)).lower(*self.specs).compile()
        self._output_shardings = jax.tree.leaves(plain.output_shardings)
        self.input_shardings = jax.tree.leaves(plain.input_shardings)
        if inplace:
            self.program = self._compile_in_place(specs, results)
        else:
            self.program = self._warm(plain, self.specs)
            for overwritten in (None, *self._arguments_that_fit_as_out()):
                self._writer(self._sources(overwritten))

    @property
    def whole_structure(self) -> Any:
        """The structure of the result if only its first item goes into `out`, or else None."""
        return None if self._out_structure is self.result_structure else self.result_structure

    def describe_arguments(self) -> str:
        return describe_arrays(self.argument_structure.unflatten(self.specs))

    def describe_result(self) -> str:
        return describe_arrays(self.result_structure.unflatten(self.results))

    def write(self, operands: list[Any], out: Any) -> Any:
        """Compute the result in eager code, donating `out` to it."""
        outs, others, sources, structure, _ = Buffers.sort(out, operands)
        # JAX would move an uncommitted out to where it is needed, and then consume the copy.
        shardings = [x.sharding for x in outs]
        if structure != self._out_structure or shardings != self._output_shardings[: len(outs)]:
            self._check_out(outs, structure)
        try:
            results = donate(self._writer(sources), outs, others)
            return self.result_structure.unflatten(results)
        except (TypeError, ValueError):
            self._check_out(outs, structure)
            raise

    def _compile_in_place(self, specs: tuple[Any, ...], results: Any) -> Any:
        """Return the program that writes the result, or its first item, into the first argument."""
        if not specs:
            raise value_error("inplace=True needs an argument to overwrite.")
        first: Any = jax.tree.structure(specs[0])
        if isinstance(results, tuple) and results and first == jax.tree.structure(results[0]):
            self._out_structure = first
        # The compiler may prefer another sharding, but the result has to take the argument's.
        for i, spec in enumerate(jax.tree.leaves(specs[0])[: len(self._output_shardings)]):
            if spec.sharding:
                self._output_shardings[i] = spec.sharding
        self._check_fits_in_place(specs[0])
        return self._writer(self._sources(0))

    def _check_fits_in_place(self, first: Any) -> None:
        has, needs = describe_arrays(first), self.describe_result()
        try:
            self._check_out(*jax.tree.flatten(first))
        except (TypeError, ValueError) as error:
            if has == needs:  # Only the sharding differs, and the error already says so.
                raise
            raise (type_error if isinstance(error, TypeError) else value_error)(
                f"inplace=True writes into the first argument, which is {has}, but the result is "
                f"{needs}. Leave out inplace and call the plan with out=, or plan a function that "
                "returns something like its first argument, alone or first in a tuple."
            ) from None

    def _check_out(self, outs: list[Any], structure: Any) -> None:
        check_fit(outs, structure, self.results[: len(outs)], self._out_structure)
        for out, sharding in zip(outs, self._output_shardings, strict=False):
            if out.sharding and not out.sharding.is_equivalent_to(sharding, out.ndim):
                raise wrong_sharding(out.sharding, sharding)

    def _arguments_that_fit_as_out(self) -> list[int]:
        """Return the index of the first leaf of each argument that could serve as `out`."""
        firsts, first = [], 0
        for argument in self.argument_structure.unflatten(self.specs):
            leaves, structure = jax.tree.flatten(argument)
            try:
                self._check_out(leaves, structure)
                firsts.append(first)
            except (TypeError, ValueError):
                pass
            first += len(leaves)
        return firsts

    def _sources(self, first: int | None) -> tuple[int, ...]:
        """Return `Buffers.sources` for an `out` that is the operands from index `first` on.

        None stands for an `out` that is not among the operands.
        """
        count = self._out_structure.num_leaves
        sources = list(range(count, count + len(self.specs) - (0 if first is None else count)))
        if first is not None:
            sources[first:first] = range(count)
        return tuple(sources)

    def _writer(self, sources: tuple[int, ...]) -> Any:
        """Return the program that donates `out` for these sources, compiling it on first use."""
        if sources not in self._writers:
            with self._lock:
                if sources not in self._writers:
                    self._writers[sources] = self._compile_writer(sources)
        return self._writers[sources]

    def _compile_writer(self, sources: tuple[int, ...]) -> Any:
        is_placed = any(spec.sharding for spec in self.specs)
        outs = [
            jax.ShapeDtypeStruct(aval.shape, aval.dtype, sharding=sharding if is_placed else None)
            for aval, sharding in zip(self.results, self._output_shardings, strict=True)
        ][: self._out_structure.num_leaves]
        others = [spec for spec, at in zip(self.specs, sources, strict=True) if at >= len(outs)]
        placement: dict[str, Any] = {"out_shardings": self._output_shardings} if is_placed else {}
        writer = Writer(self.task, sources, self._out_structure, self.whole_structure)
        jitted = jax.jit(_keep_unused_arguments(writer.write), donate_argnums=0, **placement)
        return self._warm(jitted.lower(outs, others).compile(), (outs, others))

    def _warm(self, program: Any, specs: Sequence[Any]) -> Any:
        """Run the program on zeros, to build cuFFT's plans and the kernels' tables. Return it."""
        if not self._has_effects:
            zeros = jax.tree.map(lambda spec: _zeros_program(spec)(), specs)
            with jax.debug_nans(False), jax.debug_infs(False):
                jax.block_until_ready(program(*zeros))
        return program


@functools.lru_cache(maxsize=16)
def _zeros_program(spec: jax.ShapeDtypeStruct) -> Callable[[], jax.Array]:
    # An eager `jnp.zeros` would leave a program for each shape in JAX's own cache.
    return jax.jit(lambda: jnp.zeros(spec.shape, spec.dtype), out_shardings=spec.sharding)


def _replay_of(fn: Callable[..., Any], jaxpr: Any, result_structure: Any) -> Callable[..., Any]:
    """Return a function that evaluates the trace of `fn`.

    It holds no reference to the plan, so no cycle delays freeing the plan's programs.
    """

    def replay(*args: Any) -> Any:
        operands = jax.tree.leaves(args)
        # Inside shard_map, the trace would lack the casts that make its constants vary.
        if any(map(compat.varying_axes, operands)):
            return fn(*args)
        return result_structure.unflatten(jaxpr_as_fun(jaxpr)(*operands))

    return replay


def _keep_unused_arguments(function: Callable[..., Any]) -> Callable[..., Any]:
    """Tie the first result to every argument, so that `jit` drops none of them.

    `jit`'s own `keep_unused` would do that too, but then JAX 0.12 never frees the program.
    """

    def planned(*args: Any) -> Any:
        results, structure = jax.tree.flatten(function(*args))
        results[:1] = [functools.reduce(tie, jax.tree.leaves(args), x) for x in results[:1]]
        return jax.tree.unflatten(structure, results)

    return planned

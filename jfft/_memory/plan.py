"""A function compiled and warmed for fixed shapes."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
from jax.extend.core import jaxpr_as_fun

from jfft._core import compat
from jfft._core.arrays import is_ref
from jfft._core.errors import running_as, type_error, value_error
from jfft._core.public import public
from jfft._dispatch.buffers import Buffers, check_not_consumed
from jfft._dispatch.placement import spec_of
from jfft._dispatch.run import Programs, donate, may_donate
from jfft._dispatch.task import Task
from jfft._dispatch.visibility import revealing
from jfft._dispatch.writer import Writer, check_fit, wrong_sharding
from jfft._memory.conform import convert_to_specs
from jfft._primitives.tie import tie


class Memory(NamedTuple):
    """Bytes on each device. A call takes `argument + output + temporary - aliased`."""

    argument: int
    output: int
    temporary: int
    aliased: int  # The part of the output that lies in the memory of an argument.


@public
class Plan:
    """A function that is compiled and warmed for fixed shapes. `jfft.plan` makes one.

    It is safe to call from several threads at once. A copy is the plan itself, and a pickle holds
    the arguments of `jfft.plan`, so that loading it compiles again.

    Examples:
        >>> jfft.plan(jfft.rfft, jnp.ones((4, 256)), norm="ortho")
        <Plan rfft(float32[4,256], norm='ortho') -> complex64[4,129] on 1 x ...>
    """

    def __init__(
        self, name: str, fn: Callable[..., Any], specs: tuple[Any, ...], options: str, inplace: bool
    ) -> None:
        self._name, self._options, self._inplace = name, options, inplace
        self._public_name = f"jfft.plan({name})"
        with running_as(self._public_name):
            self._compile(fn, specs)

    def _compile(self, fn: Callable[..., Any], specs: tuple[Any, ...]) -> None:
        self._arguments: Any
        self._structure: Any
        self._specs, self._arguments = jax.tree.flatten(specs)

        def traced(*args: Any) -> Any:
            with revealing(jax.tree.leaves(args), [spec.sharding for spec in self._specs]):
                return fn(*args)

        jaxpr, results = jax.make_jaxpr(traced, return_shape=True)(*specs)
        self._results, self._structure = jaxpr.out_avals, jax.tree.structure(results)
        self._has_effects = bool(jaxpr.effects)
        replay = _replaying(fn, jaxpr, self._structure)
        self._task = Task(self._public_name, replay, structure=self._arguments)
        self._nested = Programs(capacity=8)  # For calls under a transformation, and with Refs.

        self._request: Callable[[], Plan] | None = None  # `jfft.plan` sets it, for pickle.
        self._written = self._structure  # The part of the result that goes into `out`.

        self._lock = threading.Lock()
        self._writers: dict[tuple[int, ...], Any] = {}
        plain = jax.jit(_keeping_arguments(self._task.apply)).lower(*self._specs).compile()
        self._shardings = jax.tree.leaves(plain.output_shardings)
        self._input_shardings = jax.tree.leaves(plain.input_shardings)
        if self._inplace:
            if not specs:
                raise value_error("inplace=True needs an argument to overwrite.")
            first: Any = jax.tree.structure(specs[0])
            if isinstance(results, tuple) and results and first == jax.tree.structure(results[0]):
                self._written = first
            # The compiler may prefer another sharding, but the result has to take this one.
            for i, spec in enumerate(jax.tree.leaves(specs[0])[: len(self._shardings)]):
                if spec.sharding:
                    self._shardings[i] = spec.sharding
            self._check_fits_in_place(specs[0])
            self._program = self._writer(self._sources(0))
        else:
            self._program = self._warmed(plain, self._specs)
            for overwritten in (None, *self._arguments_like_the_result()):
                self._writer(self._sources(overwritten))

    @property
    def memory(self) -> Memory:
        """What XLA sets aside for a call with no `out`, in bytes on each device.

        Its fields are `argument`, `output`, `temporary` and `aliased`. The guide to memory says
        what it cannot see.
        """
        sizes = self._program.memory_analysis()
        kinds = ("argument", "output", "temp", "alias")
        return Memory(*(getattr(sizes, f"{kind}_size_in_bytes") for kind in kinds))

    def __call__(self, *args: Any, out: Any = None) -> Any:
        """Run it on arguments of the planned shapes, dtypes and shardings.

        Args:
            args: one for each spec.
            out: a buffer for the result, as in `jfft.into`.
        """
        is_plain = out is None and not self._inplace and not compat.is_transforming()
        if is_plain and all(compat.is_concrete(x) and not x.is_deleted() for x in args):
            try:
                return self._program(*args)
            except (TypeError, ValueError):
                pass  # The checks below name the mistake.
        with running_as(self._public_name):
            return self._checked_call(args, out)

    def _checked_call(self, args: tuple[Any, ...], out: Any) -> Any:
        operands, structure = jax.tree.flatten(args)
        if self._arguments != structure:
            raise type_error(
                f"the arguments are {_describe(args)}, but it was planned for "
                f"{_describe(self._arguments.unflatten(self._specs))}. Pass arrays in that form."
            )
        check_not_consumed(operands)
        operands = convert_to_specs(operands, self._specs)
        if self._inplace:
            if out is not None and out is not args[0]:
                raise value_error(
                    "it was planned with inplace=True, so the result goes into "
                    "the first argument. Leave out out=, or plan it with inplace=False."
                )
            out = args[0]

        is_eager = not compat.is_transforming() if out is None else may_donate()
        if not is_eager or any(map(is_ref, operands)) or any(map(is_ref, jax.tree.leaves(out))):
            self._check_arguments(operands)
            return self._nested.run(self._task, operands, out, self._whole)
        try:
            return self._program(*operands) if out is None else self._write(operands, out)
        except (TypeError, ValueError):
            # JAX has checked the arguments already, so it is enough to explain a refusal.
            self._check_arguments(operands)
            raise

    def __copy__(self) -> Self:
        return self  # It never changes, so like a function it is its own copy.

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Callable[[], Plan], tuple[()]]:
        """A pickle holds the request, and loading it compiles the plan again."""
        if self._request is None:
            raise TypeError(f"{self._public_name}: only a plan from jfft.plan can be pickled.")
        return self._request, ()

    def __repr__(self) -> str:
        arguments = _describe(self._arguments.unflatten(self._specs))[1:-1].rstrip(",")
        result = _describe(self._structure.unflatten(self._results))
        devices = self._input_shardings[0].device_set if self._specs else jax.devices()[:1]
        place = f"{len(devices)} x {next(iter(devices)).device_kind}"
        sizes = ", ".join(f"{k} {_in_units(size)}" for k, size in self.memory._asdict().items())
        return (
            f"<Plan {self._name}({', '.join(filter(None, [arguments, self._options]))}) -> {result}"
            f"{' in place' * self._inplace} on {place}; {sizes}>"
        )

    @property
    def _whole(self) -> Any:
        return None if self._written is self._structure else self._structure

    def _check_fits_in_place(self, first: Any) -> None:
        has, needs = _describe(first), _describe(self._structure.unflatten(self._results))
        try:
            self._check_out(*jax.tree.flatten(first))
        except (TypeError, ValueError) as error:
            if has == needs:  # It is the sharding, which the error names.
                raise
            raise (type_error if isinstance(error, TypeError) else value_error)(
                f"inplace=True writes into the first argument, which is {has}, but "
                f"the result is {needs}. Leave out inplace and call the plan with out=, or plan a "
                f"function that returns something like its first argument, alone or first in a "
                f"tuple."
            ) from None

    def _write(self, operands: list[Any], out: Any) -> Any:
        outs, others, sources, structure, _ = Buffers.sort(out, operands)
        # JAX would move an uncommitted out to where it is needed, and then consume the copy.
        if structure != self._written or [x.sharding for x in outs] != self._shardings[: len(outs)]:
            self._check_out(outs, structure)
        try:
            results = donate(self._writer(sources), outs, others)
            return self._structure.unflatten(results)
        except (TypeError, ValueError):
            self._check_out(outs, structure)
            raise

    def _arguments_like_the_result(self) -> list[int]:
        """The first leaf of each argument that could serve as `out`."""
        firsts, first = [], 0
        for argument in self._arguments.unflatten(self._specs):
            leaves, structure = jax.tree.flatten(argument)
            try:
                self._check_out(leaves, structure)
                firsts.append(first)
            except (TypeError, ValueError):
                pass
            first += len(leaves)
        return firsts

    def _sources(self, first: int | None) -> tuple[int, ...]:
        """`Buffers.sources` for when `out` is the operands from `first` on, or none of them."""
        count = self._written.num_leaves
        sources = list(range(count, count + len(self._specs) - (0 if first is None else count)))
        if first is not None:
            sources[first:first] = range(count)
        return tuple(sources)

    def _writer(self, sources: tuple[int, ...]) -> Any:
        if sources not in self._writers:
            with self._lock:
                if sources not in self._writers:
                    self._writers[sources] = self._compile_writer(sources)
        return self._writers[sources]

    def _compile_writer(self, sources: tuple[int, ...]) -> Any:
        is_placed = any(spec.sharding for spec in self._specs)
        outs = [
            jax.ShapeDtypeStruct(aval.shape, aval.dtype, sharding=sharding if is_placed else None)
            for aval, sharding in zip(self._results, self._shardings, strict=True)
        ][: self._written.num_leaves]
        others = [spec for spec, at in zip(self._specs, sources, strict=True) if at >= len(outs)]
        placement: dict[str, Any] = {"out_shardings": self._shardings} if is_placed else {}
        writer = Writer(self._task, sources, self._written, self._whole)
        jitted = jax.jit(_keeping_arguments(writer.write), donate_argnums=0, **placement)
        return self._warmed(jitted.lower(outs, others).compile(), (outs, others))

    def _warmed(self, program: Any, specs: Sequence[Any]) -> Any:
        """A first run builds cuFFT's plans and the kernels' tables."""
        if not self._has_effects:
            zeros = jax.tree.map(lambda spec: _zeros_program(spec)(), specs)
            with jax.debug_nans(False), jax.debug_infs(False):
                jax.block_until_ready(program(*zeros))
        return program

    def _check_arguments(self, operands: list[Any]) -> None:
        planned = zip(operands, self._specs, self._input_shardings, strict=True)
        for position, (operand, spec, sharding) in enumerate(planned):
            given = spec_of(operand)
            if (given.shape, given.dtype) != (spec.shape, spec.dtype):
                error: Callable[[str], Exception] = (
                    value_error if given.shape != spec.shape else type_error
                )
                has, needs = _describe(given), _describe(spec)
            elif given.sharding and not given.sharding.is_equivalent_to(sharding, spec.ndim):
                error, has, needs = value_error, f"on {given.sharding}", str(sharding)
            else:
                continue
            raise error(
                f"argument {position} is {has}, but it was planned for {needs}. "
                f"Pass that, or make another plan."
            ) from None

    def _check_out(self, outs: list[Any], structure: Any) -> None:
        check_fit(outs, structure, self._results[: len(outs)], self._written)
        for out, sharding in zip(outs, self._shardings, strict=False):
            if out.sharding and not out.sharding.is_equivalent_to(sharding, out.ndim):
                raise wrong_sharding(out.sharding, sharding)


@functools.lru_cache(maxsize=16)
def _zeros_program(spec: jax.ShapeDtypeStruct) -> Callable[[], jax.Array]:
    """An eager `jnp.zeros` would leave a program for each shape in JAX's own cache."""
    return jax.jit(lambda: jnp.zeros(spec.shape, spec.dtype), out_shardings=spec.sharding)


def _replaying(fn: Callable[..., Any], jaxpr: Any, results: Any) -> Callable[..., Any]:
    """Return fn as it was traced. This holds no reference to the plan, so that is freed at once."""

    def replay(*args: Any) -> Any:
        operands = jax.tree.leaves(args)
        # Inside shard_map, the trace would lack the casts that make its constants vary.
        if any(map(compat.varying_axes, operands)):
            return fn(*args)
        return results.unflatten(jaxpr_as_fun(jaxpr)(*operands))

    return replay


def _keeping_arguments(function: Callable[..., Any]) -> Callable[..., Any]:
    """As jit's `keep_unused`, with which JAX 0.12 never frees the program."""

    def planned(*args: Any) -> Any:
        results, structure = jax.tree.flatten(function(*args))
        results[:1] = [functools.reduce(tie, jax.tree.leaves(args), x) for x in results[:1]]
        return jax.tree.unflatten(structure, results)

    return planned


def _describe(tree: Any) -> str:
    def describe(x: Any) -> str:
        if not hasattr(x, "shape"):
            return type(x).__name__
        return f"{x.dtype}[{','.join(map(str, x.shape))}]"

    return str(jax.tree.map(describe, tree)).replace("'", "")


def _in_units(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, 4)
    return f"{size / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"

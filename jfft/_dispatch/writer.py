"""The traced side of `out=`: compute a result, check that it fits, and tie it to `out`."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
from jax.extend.core import jaxpr_as_fun

from jfft._core import compat
from jfft._core.arrays import is_ref, read_if_ref
from jfft._core.errors import PUBLIC_NAME, type_error, value_error
from jfft._dispatch.in_place import reuse_dead_operands
from jfft._dispatch.task import Task
from jfft._primitives.tie import tie


class OutShapeError(ValueError):
    """Carries the shapes, for a function that knows a second remedy."""

    def __init__(
        self, name: str, shape: tuple[int, ...], expected: tuple[int, ...], remedy: str = ""
    ) -> None:
        super().__init__(name, shape, expected, remedy)
        self.shape, self.expected = shape, expected

    def with_remedy(self, remedy: str) -> "OutShapeError":
        return OutShapeError(self.args[0], self.shape, self.expected, remedy)

    def __str__(self) -> str:
        name, shape, expected, remedy = self.args
        return (
            f"{name}: out has shape {shape}, but the result has shape {expected}. "
            f"Pass {remedy and f'{remedy}, or '}an out of shape {expected}."
        )


class Writer(NamedTuple):
    """A task, and which of its operands are also its outputs (see `Buffers`)."""

    task: Task
    sources: tuple[int, ...]
    structure: Any  # Of `out`.
    whole: Any = None  # The structure of a result in which more follows the part that is written.

    def assemble(self, outs: Sequence[Any], results: Sequence[jax.Array]) -> Any:
        """Return the call's result, given what `write` returned."""
        refs = [out for out in outs if is_ref(out)]
        return (self.structure if self.whole is None else self.whole).unflatten([*refs, *results])

    def compute(self, *buffers: Any) -> Any:
        return self.task.apply(*(read_if_ref(buffers[source]) for source in self.sources))

    def evaluate(self, values: Sequence[jax.Array]) -> Any:
        """Return the task's result from the buffers that it reads, reusing the memory of outs."""
        used = sorted(set(self.sources))

        def compute(*values: jax.Array) -> Any:
            return self.task.apply(*(values[used.index(source)] for source in self.sources))

        program, shapes = jax.make_jaxpr(compute, return_shape=True)(*values)
        is_out = [source < self.structure.num_leaves for source in used]
        results = jaxpr_as_fun(reuse_dead_operands(program, is_out))(*values)
        return jax.tree.unflatten(jax.tree.structure(shapes), results)

    def write(
        self, outs: Sequence[Any], others: Sequence[Any], evaluate: Callable[..., Any] | None = None
    ) -> list[jax.Array]:
        """Return the arrays that replace `outs`, then any others. Refs are written instead.

        Where this is not itself jitted, pass a jitted `evaluate`.
        """
        buffers = [*outs, *others]
        values = [read_if_ref(buffers[source]) for source in sorted(set(self.sources))]
        computed, structure = jax.tree.flatten((evaluate or self.evaluate)(values))
        computed, further = computed[: len(outs)], computed[len(outs) :]
        structure = structure if self.whole is None else self.structure  # Checked by its plan.
        check_fit(outs, self.structure, list(map(jax.typeof, computed)), structure)
        results = []
        for out, result in zip(outs, computed, strict=True):
            if is_ref(out):
                out[...] = result
            else:
                results.append(tie(result, out) if compat.is_traced(out) else result)
        return results + further


def check_fit(outs: Sequence[Any], structure: Any, results: Sequence[Any], expected: Any) -> None:
    """Raise unless the leaves and structure of `out` are those of the result."""
    if structure != expected:
        raise value_error(
            f"out is {_outline(structure)}, but the result is {_outline(expected)}. "
            f"Pass an out of that form."
        )
    for out, result in zip(outs, results, strict=True):
        if out.shape != result.shape:
            raise OutShapeError(PUBLIC_NAME.get(), out.shape, result.shape)
        if out.dtype != result.dtype:
            raise type_error(
                f"out has dtype {out.dtype}, but the result has dtype {result.dtype}. "
                f"Pass an out of dtype {result.dtype}, or convert the arguments."
            )
        has, needs = compat.partitions(out), compat.partitions(result)
        if has != needs:
            raise wrong_sharding(jax.P(*has), jax.P(*needs))


def wrong_sharding(has: object, needs: object) -> ValueError:
    return value_error(
        f"out has sharding {has}, but the result has sharding {needs}. "
        f"Pass an out with that sharding; jax.device_put can move one."
    )


def _outline(structure: Any) -> str:
    if jax.tree_util.treedef_is_leaf(structure) and structure.num_leaves:
        return "one array"
    return str(structure).removeprefix("PyTreeDef(").removesuffix(")").replace("*", "array")

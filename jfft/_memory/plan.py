"""The plan that a user holds. It checks each call, and chooses the program that runs it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import jax

from jfft._core import compat
from jfft._core.arrays import is_ref
from jfft._core.errors import running_as, type_error, value_error
from jfft._core.public import public
from jfft._dispatch.buffers import check_not_consumed
from jfft._dispatch.placement import spec_of
from jfft._dispatch.run import Programs, may_donate
from jfft._memory.compiled import CompiledFunction
from jfft._memory.conform import convert_to_specs
from jfft._memory.describe import describe_arrays, describe_bytes


class Memory(NamedTuple):
    """The bytes on each device. A call takes `argument + output + temporary - aliased`."""

    argument: int
    output: int
    temporary: int
    aliased: int  # The part of the output that lies in the memory of an argument.


@public
class Plan:
    """A function that is compiled and warmed for fixed shapes. Make one with `jfft.plan`.

    It is safe to call from several threads at once. Copying a plan returns the plan itself. A
    pickle holds the arguments of `jfft.plan`, so loading it compiles the plan again.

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
            self._compiled = CompiledFunction(self._public_name, fn, specs, inplace)
        self._program = self._compiled.program
        self._replays = Programs(capacity=8)  # These run calls with Refs or under a transformation.
        self._request: Callable[[], Plan] | None = None  # `jfft.plan` sets it, for pickle.

    @property
    def memory(self) -> Memory:
        """The bytes that XLA sets aside on each device for a call with no `out`.

        It is a named tuple of `argument`, `output`, `temporary` and `aliased`, which is the part of
        the output that lies in an argument. A call takes `argument + output + temporary - aliased`.
        This leaves out cuFFT's plans, the scratch and tables of any FFT library or of jfft's
        kernels, and the arrays that the function closes over.
        """
        sizes = self._program.memory_analysis()
        kinds = ("argument", "output", "temp", "alias")
        return Memory(*(getattr(sizes, f"{kind}_size_in_bytes") for kind in kinds))

    def __call__(self, *args: Any, out: Any = None) -> Any:
        """Run the planned function. This works under `jit`, `grad` and `vmap` too.

        Args:
            *args: One argument for each spec, with its shapes, dtypes and shardings. Any real
                Python or NumPy number may stand for a scalar float. In eager code, a plan with
                `inplace=True` consumes the first argument.
            out: A JAX array or `jax.Ref` with the result's shape, dtype and sharding, or a pytree
                of them, to write the result into. In eager code an array is consumed, so go on with
                the returned one. A plan with `inplace=True` takes no `out` but its first argument.

        Returns:
            The result of the planned function, with the shapes and dtypes in the plan's `repr`.
        """
        is_plain = out is None and not self._inplace and not compat.is_transforming()
        if is_plain and all(compat.is_concrete(x) and not x.is_deleted() for x in args):
            try:
                return self._program(*args)
            except (TypeError, ValueError):
                pass  # The checks below name the mistake.
        with running_as(self._public_name):
            return self._checked_call(args, out)

    def __copy__(self) -> Self:
        return self  # It never changes, so like a function it is its own copy.

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Callable[[], Plan], tuple[()]]:
        """Pickle the call of `jfft.plan`, so that loading compiles the plan again."""
        if self._request is None:
            raise TypeError(f"{self._public_name}: only a plan from jfft.plan can be pickled.")
        return self._request, ()

    def __repr__(self) -> str:
        compiled = self._compiled
        arrays = compiled.describe_arguments()[1:-1].rstrip(",")
        arguments = ", ".join(filter(None, [arrays, self._options]))
        devices = compiled.input_shardings[0].device_set if compiled.specs else jax.devices()[:1]
        place = f"{len(devices)} x {next(iter(devices)).device_kind}"
        sizes = ", ".join(f"{k} {describe_bytes(n)}" for k, n in self.memory._asdict().items())
        return (
            f"<Plan {self._name}({arguments}) -> {compiled.describe_result()}"
            f"{' in place' * self._inplace} on {place}; {sizes}>"
        )

    def _checked_call(self, args: tuple[Any, ...], out: Any) -> Any:
        compiled = self._compiled
        operands, structure = jax.tree.flatten(args)
        if compiled.argument_structure != structure:
            raise type_error(
                f"the arguments are {describe_arrays(args)}, but it was planned for "
                f"{compiled.describe_arguments()}. Pass arrays in that form."
            )
        check_not_consumed(operands)
        operands = convert_to_specs(operands, compiled.specs)
        if self._inplace:
            if out is not None and out is not args[0]:
                raise value_error(
                    "it was planned with inplace=True, so the result goes into the first argument. "
                    "Leave out out=, or plan it with inplace=False."
                )
            out = args[0]

        is_eager = not compat.is_transforming() if out is None else may_donate()
        if not is_eager or any(map(is_ref, operands)) or any(map(is_ref, jax.tree.leaves(out))):
            self._check_arguments(operands)
            return self._replays.run(compiled.task, operands, out, compiled.whole_structure)
        try:
            return self._program(*operands) if out is None else compiled.write(operands, out)
        except (TypeError, ValueError):
            # JAX has checked the arguments already, so it is enough to explain a refusal.
            self._check_arguments(operands)
            raise

    def _check_arguments(self, operands: list[Any]) -> None:
        planned = zip(operands, self._compiled.specs, self._compiled.input_shardings, strict=True)
        for position, (operand, spec, sharding) in enumerate(planned):
            given = spec_of(operand)
            if (given.shape, given.dtype) != (spec.shape, spec.dtype):
                error: Callable[[str], Exception] = (
                    value_error if given.shape != spec.shape else type_error
                )
                has, needs = describe_arrays(given), describe_arrays(spec)
            elif given.sharding and not given.sharding.is_equivalent_to(sharding, spec.ndim):
                error, has, needs = value_error, f"on {given.sharding}", str(sharding)
            else:
                continue
            raise error(
                f"argument {position} is {has}, but it was planned for {needs}. "
                "Pass that, or make another plan."
            ) from None

"""Calls a kernel from a lowering written in plain JAX.

`jax.ffi.ffi_call` cannot declare batch axes, so the partitioner gathers its sharded input onto
every device. The primitive here is the same custom call with the batch axes declared. It exists
only inside lowerings, after all transformations, and so needs no other rules.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import mlir

from jfft._core import compat
from jfft._kernels.loader import Handler


def call_kernel(
    handler: Handler,
    result: Any,
    *operands: jax.Array,
    batch_rank: int = 0,
    in_place: bool = False,
    attributes: Mapping[str, Any],
) -> Any:
    """Run a kernel.

    Args:
        handler: what `declare_handler` returned for the kernel.
        result: the shape and dtype that the kernel writes, or a list of several.
        operands: the arrays that it reads.
        batch_rank: how many leading axes, common to operands and result, may be split over devices.
            It matters only in a program that is partitioned.
        in_place: whether the result takes the first operand's memory. The partitioner may drop
            this, so a kernel has to accept separate buffers too.
        attributes: hashable static arguments. Tuples arrive as arrays of 64-bit integers.
    """
    several = isinstance(result, list)
    results = _kernel_p.bind(
        *operands,
        handler=handler,
        results=tuple(compat.Aval(x.shape, x.dtype) for x in (result if several else [result])),
        batch_rank=batch_rank,
        in_place=in_place,
        attributes=tuple(attributes.items()),
    )
    return results if several else results[0]


def _sharding_rule(shapes: Sequence[tuple[int, ...]], batch_rank: int, count: int) -> str:
    """Write Shardy's rule for arrays that share only their leading `batch_rank` axes.

    The first `count` shapes are those of the operands, and the rest are those of the results.
    """
    names = itertools.chain("ijklmnopqrstuvwxyz", (f"z_{i}" for i in itertools.count(1)))
    batch = {next(names): size for size in shapes[0][:batch_rank]}
    cores = [{next(names): size for size in shape[batch_rank:]} for shape in shapes]
    arrays = [f"[{', '.join([*batch, *core])}]" for core in cores]
    operands, results = ", ".join(arrays[:count]), ", ".join(arrays[count:])
    sizes = (f"{name}={size}" for factors in (batch, *cores) for name, size in factors.items())
    return f"({operands})->({results}) {{{', '.join(sizes)}}}, custom"


def _lower(
    context: compat.LoweringContext,
    *operands: Any,
    handler: str,
    results: tuple[compat.Aval, ...],
    batch_rank: int,
    in_place: bool,
    attributes: tuple[tuple[str, Any], ...],
) -> Any:
    options: dict[str, Any] = {"operand_output_aliases": {0: 0} if in_place else None}
    if batch_rank and compat.is_partitioned(context):
        avals: list[Any] = [*context.avals_in, *results]
        rule = _sharding_rule([aval.shape for aval in avals], batch_rank, len(operands))
        options["extra_attributes"] = compat.batch_attributes(batch_rank, rule)
    values = {k: np.array(v, np.int64) if isinstance(v, tuple) else v for k, v in attributes}
    return jax.ffi.ffi_lowering(handler, **options)(context, *operands, **values)


_kernel_p = Primitive("jfft_kernel")
_kernel_p.multiple_results = True
_kernel_p.def_abstract_eval(lambda *operands, results, **params: results)
mlir.register_lowering(_kernel_p, _lower, platform="cpu")

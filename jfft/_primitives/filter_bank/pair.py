"""Analysis and synthesis, as two primitives that transpose into each other.

Both take real taps of shape (bands, taps) first, and are bilinear in those and in their other
operands together. The signal and the bands may be complex. The bank's axis is not sharded.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad

from jfft._core import compat
from jfft._kernels.call import call_kernel
from jfft._kernels.loader import Handler, declare_handler
from jfft._primitives.batches import align_batches, mapped_to_front
from jfft._primitives.define import Rule, Target, bind, define, nonzero
from jfft._primitives.filter_bank import portable
from jfft._primitives.filter_bank.shape import Bank

_ANALYSIS = declare_handler("jfft_bank_analysis_v1")
_SYNTHESIS = declare_handler("jfft_bank_synthesis_v1")


def analyse(taps: jax.Array, x: jax.Array, bank: Bank) -> list[jax.Array]:
    """Return a band for each row of taps."""
    return list(bind(analysis_p, taps, x, bank=bank))


def synthesise(taps: jax.Array, bands: dict[int, jax.Array], bank: Bank) -> jax.Array:
    """Apply the transpose of `analyse`. Each band's key is its row of taps; others are zero."""
    aligned = align_batches(*((band, 0) for band in bands.values()))
    return bind(synthesis_p, taps[min(bands) : max(bands) + 1], *aligned, bank=bank)


def _analysis_jvp(primals: Sequence[Any], tangents: Sequence[Any], *, bank: Bank) -> Any:
    (taps, x), moving = primals, nonzero(tangents)
    terms = [analyse(moving[0], x, bank)] if 0 in moving else []
    terms += [analyse(taps, moving[1], bank)] if 1 in moving else []
    return analyse(taps, x, bank), [_sum(parts) for parts in zip(*terms, strict=True)]


def _synthesis_jvp(primals: Sequence[Any], tangents: Sequence[Any], *, bank: Bank) -> Any:
    taps, bands, moving = primals[0], dict(enumerate(primals[1:])), nonzero(tangents[1:])
    terms = [synthesise(tangent, bands, bank) for tangent in nonzero(tangents[:1]).values()]
    terms += [synthesise(taps, moving, bank)] if moving else []
    return synthesise(taps, bands, bank), _sum(terms)


def _sum(terms: Sequence[jax.Array]) -> jax.Array:
    return functools.reduce(jnp.add, terms)


def _analysis_transpose(cotangents: Sequence[Any], taps: Any, x: Any, *, bank: Bank) -> list[Any]:
    if not (bands := nonzero(cotangents)):
        return [None, None]
    if ad.is_undefined_primal(x):
        return [None, synthesise(taps, bands, bank)]
    sums = portable.correlation(x, list(bands.values()), bank)
    return [jnp.pad(sums, [(min(bands), len(cotangents) - 1 - max(bands)), (0, 0)]), None]


def _synthesis_transpose(cotangent: Any, taps: Any, *bands: Any, bank: Bank) -> list[Any]:
    if isinstance(cotangent, ad.Zero):
        return [None] * (1 + len(bands))
    if ad.is_undefined_primal(taps):
        return [portable.correlation(cotangent, bands, bank), *[None] * len(bands)]
    pairs = zip(bands, analyse(taps, cotangent, bank), strict=True)
    return [None, *(pulled if ad.is_undefined_primal(band) else None for band, pulled in pairs)]


def _batch(primitive: Callable[[], Primitive], steps: Rule) -> Rule:
    """Make a batching rule. A kernel takes one set of taps, so mapped ones go by `steps`."""

    def batch(operands: Sequence[Any], axes: Sequence[Any], *, bank: Bank) -> tuple[Any, Any]:
        if axes[0] is None:
            leading = mapped_to_front(operands[1:], axes[1:])
            aligned = align_batches(*((x, 0) for x in leading))
            result = bind(primitive(), operands[0], *aligned, bank=bank)
        else:
            plain = functools.partial(steps, Target("other", is_partitioned=False), bank=bank)
            result = jax.vmap(plain, tuple(axes))(*operands)
        return result, [0] * len(result) if primitive().multiple_results else 0

    return batch


def _resized(x: Any, length: int, bank: Bank) -> compat.Aval:
    shape = list(x.shape)
    shape[bank.axis] = length
    return x.update(shape=tuple(shape), weak_type=False)


def _bands_of(taps: Any, x: Any, *, bank: Bank) -> list[compat.Aval]:
    return [_resized(x, bank.outputs, bank)] * taps.shape[0]


def _signal_of(taps: Any, *bands: Any, bank: Bank) -> compat.Aval:
    return _resized(bands[0], bank.length, bank)


def _native(
    handler: Handler, result: Rule, target: Target, taps: jax.Array, *arrays: jax.Array, bank: Bank
) -> Any:
    batch = arrays[0].shape[: bank.axis]
    terms = tuple(bank.terms.ravel().tolist())
    return call_kernel(
        handler,
        result(taps, *map(jax.typeof, arrays), bank=bank),
        jnp.broadcast_to(taps, (*batch, *taps.shape)) if target.is_partitioned else taps,
        *arrays,
        batch_rank=len(batch),
        attributes={"axis": len(batch), "step": bank.step, "lead": bank.lead, "terms": terms},
    )


analysis_p: Primitive = define(
    "jfft_bank_analysis",
    result=_bands_of,
    batch=_batch(lambda: analysis_p, portable.analysis),
    portable=portable.analysis,
    native=functools.partial(_native, _ANALYSIS, _bands_of),
    several=True,
)
ad.primitive_jvps[analysis_p] = _analysis_jvp
ad.primitive_transposes[analysis_p] = _analysis_transpose

synthesis_p: Primitive = define(
    "jfft_bank_synthesis",
    result=_signal_of,
    batch=_batch(lambda: synthesis_p, portable.synthesis),
    portable=portable.synthesis,
    native=functools.partial(_native, _SYNTHESIS, _signal_of),
)
ad.primitive_jvps[synthesis_p] = _synthesis_jvp
ad.primitive_transposes[synthesis_p] = _synthesis_transpose

"""Sorts out the buffers of a call that has an `out`, before anything is donated."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import jax

from jfft._core import compat
from jfft._core.arrays import is_ref
from jfft._core.errors import type_error, value_error, warn

Address = tuple[int, ...]


class Buffers(NamedTuple):
    """The buffers of a call, each listed once: JAX refuses a donated array or a Ref twice."""

    outs: list[Any]
    others: list[Any]
    sources: tuple[int, ...]  # Where each operand is, in `outs + others`.
    structure: Any  # Of `out`, as a pytree.
    has_refs: bool  # Whether `outs` are Refs, and not arrays.

    @classmethod
    def sort(cls, out: Any, operands: Sequence[Any]) -> Self:
        """Check `out`, and find the operands that are one of its buffers or a repeated Ref."""
        if hasattr(out, "transforms"):  # As `ref.at[...]` has.
            raise type_error("out is a part of a Ref. Pass a whole one, or assign to it.")
        outs, structure = jax.tree.flatten(out)
        refs = [_check_out(leaf) for leaf in outs]
        if len(outs) > 1:
            _check_several(outs, refs)

        check_not_consumed(operands)
        found, sources = list(outs), []
        for operand in operands:
            for source, buffer in enumerate(found if is_ref(operand) else outs):  # noqa: B007
                if _is_same(operand, buffer):
                    break
            else:
                source = len(found)
                is_entangled = any(_shares_a_shard(operand, buffer) for buffer in outs)
                found.append(operand.copy() if is_entangled else operand)
            sources.append(source)
        return cls(outs, found[len(outs) :], tuple(sources), structure, any(refs))


def check_not_consumed(operands: Sequence[Any]) -> None:
    for operand in operands:
        if compat.is_concrete(operand) and operand.is_deleted():
            raise _consumed("an argument") from None


def address_of(x: jax.Array) -> Address:
    if x.sharding.num_devices == 1:
        return (x.unsafe_buffer_pointer(),)
    return tuple(shard.data.unsafe_buffer_pointer() for shard in x.addressable_shards)


def warn_not_reused() -> None:
    warn(
        "the result is right, but it is in new memory, because out's is shared with a NumPy array "
        "or another library. Delete any view from np.asarray(out) first, and make out from NumPy "
        "data with jnp.array, which copies, and not with jnp.asarray or device_put."
    )


def _check_out(out: Any) -> bool:
    """Check one leaf of `out`, and return whether it is a Ref."""
    if isinstance(out, jax.Array):
        if compat.is_concrete(out) and out.is_deleted():
            raise _consumed("out")
        return False
    if is_ref(out):
        return True
    kind = f"{type(out).__module__}.{type(out).__name__}".removeprefix("builtins.")
    raise type_error(
        f"out has type {kind}, whose memory JAX cannot take over. "
        f"Pass a JAX array, such as jnp.array(out), or a jax.Ref."
    )


def _check_several(outs: list[Any], refs: list[bool]) -> None:
    if len(set(refs)) > 1:
        raise type_error("out holds both arrays and Refs. Pass only one kind.")
    if any(_is_same(a, b) for i, a in enumerate(outs) for b in outs[:i]):
        raise value_error("out holds one buffer twice. Pass one for each result.")


def _consumed(name: str) -> ValueError:
    return value_error(
        f"{name} has been consumed by an earlier out= or donation, or deleted. "
        f"Use what that call returned, as in x = jfft.fft(x, out=x)."
    )


def _is_same(a: Any, b: Any) -> bool:
    """Return whether both are one buffer. `device_put` can make a second object on it."""
    return a is b or (
        compat.is_concrete(a)
        and compat.is_concrete(b)
        and a.shape == b.shape
        and a.dtype == b.dtype
        and a.size > 0
        and address_of(a) == address_of(b)
        and a.sharding.is_equivalent_to(b.sharding, a.ndim)
    )


def _shares_a_shard(a: Any, b: Any) -> bool:
    """Return whether two arrays share memory on some device, which XLA cannot both read and reuse.

    That happens when one replicates the other, and so keeps its buffer as one of the shards.
    """
    return (
        compat.is_concrete(a)
        and compat.is_concrete(b)
        and a.sharding.num_devices + b.sharding.num_devices > 2
        and not set(address_of(a)).isdisjoint(address_of(b))
    )

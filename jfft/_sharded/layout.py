"""Which mesh axes split which axes of an array, and the exchange from one such layout to another.

One all-to-all can move any number of mesh axes at once, each from the minor end of one array axis
to the minor end of another, as long as no array axis both gives and takes. It is a transpose of
blocks: every device cuts the taking axes into a piece for each peer, and joins the pieces that it
receives along the giving axes.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import jax
from jax import lax

from jfft._primitives.arrays import resize

# For each axis of an array, the mesh axes that split it, from major to minor.
Layout: TypeAlias = tuple[tuple[str, ...], ...]


def layout_of(sharding: jax.NamedSharding, rank: int) -> Layout:
    parts = (*sharding.spec.partitions, *[None] * rank)[:rank]
    return tuple((part,) if isinstance(part, str) else tuple(part or ()) for part in parts)


def partition_spec(layout: Layout) -> jax.P:
    return jax.P(*(names or None for names in layout))


def names_in(layout: Layout) -> tuple[str, ...]:
    return tuple(itertools.chain(*layout))


def restricted(layout: Layout, kept: Sequence[str]) -> Layout:
    """Return the layout with only the mesh axes in `kept`."""
    return tuple(tuple(name for name in names if name in kept) for names in layout)


def count_parts(names: Sequence[str], sizes: Mapping[str, int]) -> int:
    """Return the number of parts into which those mesh axes split an array axis."""
    return math.prod(sizes[name] for name in names)


def placed(x: jax.Array, mesh: Any, layout: Layout) -> jax.Array:
    """Give x that layout, on a mesh whose axes are explicit, automatic or some of each."""
    if mesh.explicit_axes:
        wanted = jax.NamedSharding(mesh, partition_spec(restricted(layout, mesh.explicit_axes)))
        x = jax.reshard(x, wanted)
    if mesh.auto_axes:
        wanted = jax.NamedSharding(mesh, partition_spec(restricted(layout, mesh.auto_axes)))
        x = lax.with_sharding_constraint(x, wanted)
    return x


def placements(layout: Layout, names: Sequence[str], takers: Sequence[int]) -> Iterator[Layout]:
    """List the ways to append the mesh axes to the array axes `takers`, leading axes first."""
    found = (
        tuple(
            (*kept, *(name for name, taker in zip(order, chosen, strict=True) if taker == axis))
            for axis, kept in enumerate(layout)
        )
        for chosen in itertools.combinations_with_replacement(takers, len(names))
        for order in itertools.permutations(names)
    )
    return iter(dict.fromkeys(found))


def neighbours(layout: Layout) -> Iterator[Layout]:
    """Yield the layouts that are one exchange away."""
    for cuts in itertools.product(*(range(len(names), -1, -1) for names in layout)):
        kept = tuple(names[:cut] for names, cut in zip(layout, cuts, strict=True))
        if moved := [name for name in names_in(layout) if name not in names_in(kept)]:
            takers = [axis for axis, names in enumerate(layout) if names == kept[axis]]
            yield from placements(kept, moved, takers)


def exchange(x: jax.Array, shape: Sequence[int], source: Layout, target: Layout) -> jax.Array:
    """Move an array from one layout to another, inside `shard_map`.

    x and the result are this device's parts, and `shape` is that of the whole array.

    An axis that does not divide evenly is padded while it is split, and cropped when it is joined.
    """
    pairs = list(enumerate(zip(source, target, strict=True)))
    # What each axis of x stands for: the part that goes to or comes from a peer on a mesh axis, or
    # the rest of an array axis.
    sent = [label for axis, (old, new) in pairs for label in (*new[len(old) :], axis)]
    received = [label for axis, (old, new) in pairs for label in (*old[len(new) :], axis)]
    group = tuple(label for label in sent if isinstance(label, str))
    in_transit = [*group, *range(x.ndim)]

    for at, label in enumerate(sent):
        if isinstance(label, str):
            count = lax.axis_size(label)
            part = -(-x.shape[at] // count)
            x = resize(x, {at: count * part})
            x = x.reshape(*x.shape[:at], count, part, *x.shape[at + 1 :])
    x = x.transpose([sent.index(label) for label in in_transit])
    x = lax.all_to_all(lax.collapse(x, 0, len(group)), group, 0, 0).reshape(x.shape)
    x = x.transpose([in_transit.index(label) for label in received])
    for axis, (old, new) in reversed(pairs):
        for depth in reversed(range(len(new), len(old))):
            at = received.index(old[depth])
            x = resize(
                lax.collapse(x, at, at + 2), {at: -(-shape[axis] // group_size(old[:depth]))}
            )
    return x


def group_size(names: Sequence[str]) -> int:
    """Return the number of devices along those mesh axes, inside `shard_map`."""
    return math.prod(map(lax.axis_size, names))

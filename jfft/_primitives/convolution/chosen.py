"""A convolution whose method is chosen when it is lowered, for the platform that is compiled for.

The signal x, the kernel h and the output y are the three arrays of one trilinear form. The
primitive takes any two, in that order, and gives the third: the convolution or a transpose of it.
So transformations never trace a method, and only the one that is chosen is ever traced.

All three arrays have the same rank. On each batch axis, at most one of them is broadcast.
"""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core import compat
from jfft._primitives.convolution.roles import (
    ROLES,
    Product,
    apply_transpose,
    given_roles,
    mapped_by_role,
)
from jfft._primitives.define import Target, bind, define_bilinear, unify_varying_axes


class Choice(NamedTuple):
    """A method, as a function of x and h that compares by value."""

    method: Product
    has_loop: bool = False  # `jax.linear_transpose` refuses such a method.
    # A faster transpose in h, as a function of x and y that have the same batch axes.
    correlation: Product | None = None


@dataclasses.dataclass(frozen=True)
class Chosen:
    """A convolution with a method for each platform. Call it on x and h."""

    native: Choice  # For a CPU with the kernels.
    gpu: Choice
    portable: Choice
    shapes: tuple[tuple[int, ...], ...]  # The shapes of x, h and y on the convolved axes.
    dtypes: tuple[np.dtype, ...]  # The dtypes of x, h and y.

    @property
    def rank(self) -> int:
        return len(self.shapes[0])

    def __call__(self, x: jax.Array, h: jax.Array) -> jax.Array:
        if self.native == self.gpu == self.portable:
            return self.portable.method(x, h)
        return _bind(self, "y", (), x=x, h=h)

    def correlate(self, x: jax.Array, y: jax.Array, summed: Sequence[int]) -> jax.Array:
        """Return the transpose in h, summed over those batch axes, which keep length 1."""
        return _bind(self, "h", summed, x=x, y=y)


def _batch_of(a: Any, b: Any, rank: int) -> tuple[list[Any], list[Any]]:
    """Return the sizes and the partitions of the batch axes that two arrays broadcast to."""
    sizes = jnp.broadcast_shapes(a.shape[:-rank], b.shape[:-rank])
    pairs = zip(compat.partitions(a)[:-rank], compat.partitions(b)[:-rank], strict=True)
    return list(sizes), [first or second for first, second in pairs]


def _bind(form: Chosen, wanted: str, summed: Sequence[int], **arrays: jax.Array) -> jax.Array:
    """Compute the wanted array, and sum it over the batch axes `summed`, which keep length 1."""
    a, b = (arrays[role] for role in given_roles(wanted))
    _, parts = _batch_of(a, b, form.rank)

    def placed(x: jax.Array) -> jax.Array:
        spec = [None if size == 1 else part for size, part in zip(x.shape, parts, strict=False)]
        if spec == list(compat.partitions(x)[: -form.rank]):
            return x
        sharded = a if any(compat.partitions(a)) else b
        return jax.reshard(x, jax.NamedSharding(jax.typeof(sharded).sharding.mesh, jax.P(*spec)))

    # A lowering sees only one shard, so a sum over devices has to follow it.
    local = tuple(axis for axis in summed if parts[axis] is None)
    across = tuple(axis for axis in summed if axis not in local)
    result = bind(chosen_p, placed(a), placed(b), form=form, wanted=wanted, summed=local)
    return result.sum(across, keepdims=True) if across else result


def _result(
    a: compat.Aval, b: compat.Aval, *, form: Chosen, wanted: str, summed: tuple[int, ...]
) -> compat.Aval:
    (sizes, parts), index = _batch_of(a, b, form.rank), ROLES.index(wanted)
    batch = [1 if axis in summed else size for axis, size in enumerate(sizes)]
    like = b if a.sharding.mesh.empty else a
    return like.update(
        shape=(*batch, *form.shapes[index]),
        dtype=form.dtypes[index],
        sharding=compat.with_partitions(like.sharding, (*parts, *[None] * form.rank)),
        weak_type=False,
    )


def _transpose(
    position: int, cotangent: jax.Array, *operands: Any, form: Chosen, wanted: str, summed: Any
) -> jax.Array:
    roles, shape, other = given_roles(wanted), operands[position].aval.shape, operands[1 - position]
    sizes, _ = _batch_of(cotangent, other, form.rank)
    shared = [axis for axis, size in enumerate(sizes) if size != shape[axis]]
    return _bind(form, roles[position], shared, **{wanted: cotangent, roles[1 - position]: other})


def _batch(
    operands: Sequence[Any], axes: Sequence[Any], *, form: Chosen, wanted: str, summed: Any
) -> tuple[jax.Array, int]:
    arrays = mapped_by_role(operands, axes, wanted)
    return _bind(form, wanted, [axis + 1 for axis in summed], **arrays), 0


def _lower(
    field: str, target: Target, a: jax.Array, b: jax.Array, *, form: Chosen, **params: Any
) -> jax.Array:
    """Lower by the choice in that field of the form."""
    method, has_loop, correlation = getattr(form, field)
    wanted, summed = params["wanted"], params["summed"]
    if wanted == "y":
        y = method(a, b)
        return y.sum(summed, keepdims=True) if summed else y
    batch = _batch_of(a, b, form.rank)[0]
    y = jnp.broadcast_to(b, (*batch, *form.shapes[-1]))
    if wanted == "h" and correlation:
        h = correlation(jnp.broadcast_to(a, (*batch, *form.shapes[0])), y)
        return h.sum(summed, keepdims=True)
    result = _result(jax.typeof(a), jax.typeof(b), form=form, **params)
    zeros = unify_varying_axes(jnp.zeros(result.shape, result.dtype), a)[0]
    return apply_transpose(method, wanted, a, y, zeros, has_loop)


chosen_p: Any = define_bilinear(
    "jfft_chosen",
    result=_result,
    transposes=(functools.partial(_transpose, 0), functools.partial(_transpose, 1)),
    batch=_batch,
    portable=functools.partial(_lower, "portable"),
    gpu=functools.partial(_lower, "gpu"),
    native=functools.partial(_lower, "native"),
)

"""A convolution by FFTs that keeps damage as local as the direct sum does.

The lowering looks at the operands, and takes a slower route only if they have damage. That choice
comes after all transformations, so `vmap` does not run both routes, and tangents and cotangents get
a choice of their own. On an explicit mesh and inside `shard_map`, each device chooses for itself.

The signal x, the kernel h and the output y are the three arrays of one trilinear form. The
primitive takes any two, in that order, and gives the third: the convolution or a transpose of it.
"""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core import compat
from jfft._primitives.arrays import by_parts
from jfft._primitives.batches import align_batches, has_batch, with_core, zeros_core
from jfft._primitives.convolution import damage
from jfft._primitives.convolution.roles import (
    ROLES,
    Product,
    apply_transpose,
    given_roles,
    mapped_by_role,
)
from jfft._primitives.define import Target, bind, define_bilinear


@dataclasses.dataclass(frozen=True)
class Guarded:
    """A guarded convolution.

    Call it on x and h, which have the same rank and precision, and batch axes that broadcast.
    """

    fast: Product
    direct: Product | None  # Without it, damaged operands go through `fast` in layers.
    shapes: tuple[tuple[int, ...], ...]  # The shapes of x, h and y on the convolved axes.

    @property
    def rank(self) -> int:
        return len(self.shapes[0])

    def is_damaged(self, role: str, array: jax.Array) -> jax.Array:
        """Return whether the array of that role calls for the slower route.

        A short kernel has no outliers, however steeply it decays. Its largest tap is a term of most
        outputs, so it sets the scale of the result.
        """
        _, taps, outputs = map(math.prod, self.shapes)
        if role == "h" and 4 * taps <= outputs:
            return ~jnp.isfinite(array).all()
        return damage.is_damaged(array, self.rank)

    def __call__(self, x: jax.Array, h: jax.Array) -> jax.Array:
        if jnp.iscomplexobj(x) == jnp.iscomplexobj(h):
            return _bind(self, "y", x=x, h=h)
        return by_parts(lambda x: by_parts(lambda h: _bind(self, "y", x=x, h=h), h), x)


def _bind(form: Guarded, wanted: str, **arrays: jax.Array) -> jax.Array:
    """Give the operands the same batch axes, unless one is a kernel that all examples share."""
    roles, rank = given_roles(wanted), max(x.ndim for x in arrays.values())
    operands = [lax.broadcast_to_rank(arrays[role], rank) for role in roles]
    if "h" not in roles or has_batch(arrays["h"], form.rank):
        operands = align_batches(*((x, form.rank) for x in operands))
    return bind(guarded_p, *operands, form=form, wanted=wanted)


def _result(*operands: compat.Aval, form: Guarded, wanted: str) -> compat.Aval:
    batched = operands[wanted == "x"]  # This picks an operand other than the kernel.
    return with_core(batched, form.rank, form.shapes[ROLES.index(wanted)], batched.dtype)


def _transpose(
    position: int, cotangent: jax.Array, *operands: Any, form: Guarded, wanted: str
) -> jax.Array:
    roles, shape = given_roles(wanted), operands[position].aval.shape
    arrays = {wanted: cotangent, roles[1 - position]: operands[1 - position]}
    pulled = _bind(form, roles[position], **arrays)
    shared = tuple(axis for axis, size in enumerate(shape) if size != pulled.shape[axis])
    return pulled.sum(shared, keepdims=True) if shared else pulled


def _batch(
    operands: Sequence[jax.Array], axes: Sequence[Any], *, form: Guarded, wanted: str
) -> tuple[jax.Array, int]:
    arrays = mapped_by_role(operands, axes, wanted)
    return _bind(form, wanted, **arrays), 0


def _portable(
    target: Target, a: jax.Array, b: jax.Array, *, form: Guarded, wanted: str
) -> jax.Array:
    def zeros() -> jax.Array:
        return zeros_core((a, b)[wanted == "x"], form.rank, form.shapes[ROLES.index(wanted)])

    def by(method: Product, a: jax.Array, b: jax.Array) -> jax.Array:
        if wanted == "y":
            return method(a, b)
        return apply_transpose(method, wanted, a, b, zeros(), has_loop=method is form.direct)

    fast = functools.partial(by, form.fast)

    def careful(a: jax.Array, b: jax.Array) -> jax.Array:
        if form.direct:
            return by(form.direct, a, b)
        return damage.in_layers(fast, a, b, zeros(), form.rank, target.is_partitioned)

    # The devices of an automatic mesh could only agree on a branch by communicating.
    if target.is_partitioned and any(has_batch(x, form.rank) for x in (a, b)):
        return careful(a, b)
    is_damaged = jnp.logical_or(*map(form.is_damaged, given_roles(wanted), (a, b)))
    return lax.cond(is_damaged, careful, fast, a, b)


guarded_p: Any = define_bilinear(
    "jfft_guarded",
    result=_result,
    transposes=(functools.partial(_transpose, 0), functools.partial(_transpose, 1)),
    batch=_batch,
    portable=_portable,
)

"""The three arrays of a convolution: the signal x, the kernel h and the output y."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp

ROLES = "xhy"


def given_roles(wanted: str) -> str:
    """Return the roles of the two operands, given the role of the result."""
    return ROLES.replace(wanted, "")


def mapped_by_role(
    operands: Sequence[jax.Array], axes: Sequence[int | None], wanted: str
) -> dict[str, jax.Array]:
    """Name the operands, with the axis that `vmap` maps in front. One that is not gets size 1."""
    return {
        role: x[None] if axis is None else jnp.moveaxis(x, axis, 0)
        for role, x, axis in zip(given_roles(wanted), operands, axes, strict=True)
    }

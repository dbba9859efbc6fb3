"""The three arrays of a convolution: the signal x, the kernel h and the output y."""

from collections.abc import Sequence

import jax

from jfft._primitives.batches import mapped_to_front

ROLES = "xhy"


def given_roles(wanted: str) -> str:
    """Return the roles of the two operands, given the role of the result."""
    return ROLES.replace(wanted, "")


def mapped_by_role(
    operands: Sequence[jax.Array], axes: Sequence[int | None], wanted: str
) -> dict[str, jax.Array]:
    """Return the result of `mapped_to_front`, with each operand under the name of its role."""
    return dict(zip(given_roles(wanted), mapped_to_front(operands, axes), strict=True))

"""The three arrays of a convolution: the signal x, the kernel h and the output y."""

from collections.abc import Callable, Sequence

import jax

from jfft._primitives.batches import mapped_to_front

ROLES = "xhy"

# A bilinear function of two of those arrays.
Product = Callable[[jax.Array, jax.Array], jax.Array]


def given_roles(wanted: str) -> str:
    """Return the roles of the two operands, given the role of the result."""
    return ROLES.replace(wanted, "")


def mapped_by_role(
    operands: Sequence[jax.Array], axes: Sequence[int | None], wanted: str
) -> dict[str, jax.Array]:
    """Return the result of `mapped_to_front`, with each operand under the name of its role."""
    return dict(zip(given_roles(wanted), mapped_to_front(operands, axes), strict=True))


def apply_transpose(
    method: Product, wanted: str, given: jax.Array, y: jax.Array, zeros: jax.Array, has_loop: bool
) -> jax.Array:
    """Apply to y the transpose of `method(x, h)` in one of its operands.

    Args:
        method: the convolution.
        wanted: that operand's role, "x" or "h".
        given: the other operand.
        y: the cotangent of the output.
        zeros: zeros of the type of the wanted operand.
        has_loop: whether the method may have a loop, which `jax.linear_transpose` refuses.
    """
    linear = (lambda x: method(x, given)) if wanted == "x" else (lambda h: method(given, h))
    pull = jax.vjp(linear, zeros)[1] if has_loop else jax.linear_transpose(linear, zeros)
    return pull(y)[0]

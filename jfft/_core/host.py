"""Moves small values between the host and JAX."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core import compat
from jfft._core.arrays import is_ref


def are_concrete(*arrays: Any) -> bool:
    return not any(compat.is_traced(x) or is_ref(x) for x in arrays)


def concrete_or_none(value: Any) -> np.ndarray | None:
    """Return a copy of the value on the host, or None if it is traced or is a Ref."""
    if not are_concrete(value):
        return None
    if not isinstance(value, jax.Array):
        return np.array(value)
    with jax.transfer_guard_device_to_host("allow"):
        return np.array(value)


def as_constants(tree: Any) -> Any:
    """Convert NumPy arrays to JAX arrays that are concrete even under jit."""
    with jax.ensure_compile_time_eval():
        return jax.tree.map(_as_constant, tree)


def past_guard(tree: Any) -> Any:
    """Return operands that jfft made on the host, in a form that a transfer guard lets through."""
    config: Any = jax.config
    is_guarded = config.jax_transfer_guard_host_to_device not in (None, "allow")
    # With no guard they stay on the host, since a jitted call transfers its arguments faster.
    return as_constants(tree) if is_guarded else tree


def _as_constant(value: Any) -> jax.Array:
    if not are_concrete(value):
        return jnp.array(value)
    # `jnp.array` would keep a program for each shape for good, and `device_put` may share NumPy's
    # memory. The transfer is jfft's own, and so no business of a user's guard.
    with compat.outside_transformations(), jax.transfer_guard_host_to_device("allow"):
        return compat.apply_primitive(lax.copy_p, value)

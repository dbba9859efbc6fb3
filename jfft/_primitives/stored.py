"""An identity that makes XLA compute a table once, and not again for each use of an entry."""

import jax
from jax import lax

from jfft._primitives.define import Target, define


def stored(table: jax.Array) -> jax.Array:
    """Return the table, computed once and kept in memory. It cannot be differentiated."""
    return _stored_p.bind(table)


def _on_cpu(target: Target, x: jax.Array) -> jax.Array:
    # Before JAX 0.12, a CPU fuses through a barrier, though not into a branch.
    return lax.cond(lax.optimization_barrier(True), lambda: x, lambda: -x)


_stored_p = define(
    "jfft_stored",
    result=lambda x: x,
    batch=lambda operands, axes: (stored(*operands), axes[0]),
    portable=lambda target, x: lax.optimization_barrier(x),
    cpu=_on_cpu,
)

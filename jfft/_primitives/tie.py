"""An identity that JAX takes to depend on a second array, though nothing reads that array."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax.interpreters import ad, mlir

from jfft._core import compat


def tie(value: jax.typing.ArrayLike, anchor: jax.Array) -> jax.Array:
    """Return `value`. If `anchor` is a donated argument, JAX no longer drops it as unused."""
    return tie_p.bind(value, anchor)


def zero_tangent(aval: Any, beside: jax.Array) -> jax.Array:
    """Return zeros that seem to depend on the tangent `beside`, so that no residual holds them."""
    return compat.broadcast(tie(np.zeros((), aval.dtype), beside), aval.shape, aval.sharding)


def instantiate_tangents(*tangents: Any) -> list[jax.Array]:
    """Replace each symbolic zero with a `zero_tangent`. At least one tangent has to be an array."""
    given = next(tangent for tangent in tangents if not isinstance(tangent, ad.Zero))
    return [zero_tangent(t.aval, given) if isinstance(t, ad.Zero) else t for t in tangents]


def _jvp(primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, Any]:
    return tie(*primals), tangents[0]


def _transpose(cotangent: Any, value: Any, anchor: Any) -> list[Any]:
    return [cotangent if ad.is_undefined_primal(value) else None, None]


tie_p = compat.new_primitive("jfft_tie", lambda value, anchor: value)
ad.primitive_jvps[tie_p] = _jvp
ad.primitive_transposes[tie_p] = _transpose
compat.define_batch_rule(tie_p, lambda operands, axes: (tie(*operands), axes[0]))
compat.define_taylor_rule(tie_p, _jvp)
mlir.register_lowering(tie_p, lambda context, value, anchor: [value])

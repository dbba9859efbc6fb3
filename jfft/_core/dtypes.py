"""The dtype in which a function computes, and the one that it returns."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.errors import type_error


def check_numeric(name: str, dtype: Any) -> None:
    is_number = jnp.issubdtype(dtype, np.number) and not jnp.issubdtype(dtype, np.timedelta64)
    if not is_number and dtype != np.bool_:
        raise type_error(f"{name} has dtype {dtype}. Pass an array of numbers.")


def optional_dtype(dtype: Any, kind: type[np.generic]) -> np.dtype | None:
    if dtype is not None and not jnp.issubdtype(dtype, kind):
        wanted = "complex" if kind is np.complexfloating else "real floating-point"
        raise type_error(f"dtype is {np.dtype(dtype)}. Pass a {wanted} dtype.")
    return None if dtype is None else jax.dtypes.canonicalize_dtype(dtype)


def has_x64() -> bool:
    return jax.dtypes.canonicalize_dtype(float) == np.float64


def computing_dtype(dtype: np.dtype) -> np.dtype:
    """Return the dtype, widened to at least single precision. Integers give JAX's default float."""
    if not jnp.issubdtype(dtype, np.inexact):
        return jax.dtypes.canonicalize_dtype(float)
    return np.dtype(np.float32) if dtype.itemsize < 4 else dtype


def precision_of(array: Any) -> np.dtype:
    """Return the real dtype in which a result of `as_signal` will be processed."""
    return jnp.finfo(computing_dtype(jax.dtypes.result_type(array))).dtype


def to_inexact(name: str, x: jax.Array) -> jax.Array:
    check_numeric(name, x.dtype)
    return lax.convert_element_type(x, computing_dtype(x.dtype))


def to_real(name: str, x: jax.Array, like: jax.Array | None = None) -> jax.Array:
    """Convert to real floats, in the precision of `like` if that is given. Complex is an error."""
    x = to_inexact(name, x)
    if jnp.iscomplexobj(x):
        raise type_error(f"{name} has dtype {x.dtype}. Pass real values.")
    return x if like is None else x.astype(jnp.finfo(like.dtype).dtype)


def to_precision(x: jax.Array, like: jax.Array) -> jax.Array:
    """Convert to the precision of `like`. Real stays real, and complex stays complex."""
    real = jnp.finfo(like.dtype).dtype
    return x.astype(np.promote_types(real, np.complex64) if jnp.iscomplexobj(x) else real)


def to_complex(x: jax.Array) -> jax.Array:
    return x.astype(np.promote_types(x.dtype, np.complex64))


def to_coefficients(name: str, values: jax.Array, signal: jax.Array) -> jax.Array:
    """Convert numbers of any dtype to floats in the precision of a signal of floats."""
    return to_precision(to_inexact(name, values), signal)


def promote(*arrays: jax.Array) -> list[jax.Array]:
    """Give arrays of one precision the same rank, and make all complex if any is."""
    is_complex, rank = any(map(jnp.iscomplexobj, arrays)), max(x.ndim for x in arrays)
    ranked = (jax.lax.broadcast_to_rank(x, rank) for x in arrays)
    return [to_complex(x) if is_complex else x for x in ranked]


def cast_to_input_dtype(y: jax.Array, signal: jax.Array) -> jax.Array:
    """Round a real result back to float16 or bfloat16, if the signal came in that dtype."""
    is_narrow = jnp.issubdtype(signal.dtype, np.floating) and signal.dtype.itemsize < 4
    return y.astype(signal.dtype) if is_narrow and not jnp.iscomplexobj(y) else y


def like_signal(y: jax.Array, signal: jax.Array, axis: int = -1) -> jax.Array:
    """Move the last axis of a result back to `axis`, and round it to the signal's precision."""
    like: Any = np.zeros((), precision_of(signal))
    return cast_to_input_dtype(jnp.moveaxis(to_precision(y, like), -1, axis), signal)

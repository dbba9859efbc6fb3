"""Runs a Fourier transform on separate real and imaginary parts, as one program."""

from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.axes import broadcast_shapes
from jfft._core.dtypes import computing_dtype, to_inexact
from jfft._core.errors import PUBLIC_NAME, type_error
from jfft._dispatch.run import run
from jfft._ops.fourier import Fourier

Parts: TypeAlias = tuple[jax.Array, jax.Array]
OutParts: TypeAlias = Parts | tuple[jax.Ref, jax.Ref] | None


def run_on_parts(transform: Fourier, out: Any, **parts: ArrayLike) -> Any:
    """Transform `x`, or `real` and `imag`. A complex result comes back as its two parts."""
    arrays = [as_signal(name, part) for name, part in parts.items()]
    shapes = [shape_of(x) for x in arrays]
    # Only a part that has the shape of the whole input can show how that input is sharded.
    full = (x for x in arrays if all(_broadcasts_to(shape, shape_of(x)) for shape in shapes))
    for x in full:
        transform = transform.with_route_for(x)
    return run(_transform, *arrays, out=out, transform=transform)


def _broadcasts_to(shape: tuple[int, ...], full: tuple[int, ...]) -> bool:
    pairs = zip(reversed(shape), reversed(full), strict=False)
    return len(shape) <= len(full) and all(size in (1, wanted) for size, wanted in pairs)


def _transform(x: jax.Array, imag: jax.Array | None = None, *, transform: Fourier) -> Any:
    y = transform(x if imag is None else _join(x, imag))
    return (y.real, y.imag) if jnp.iscomplexobj(y) else y


def _join(real: jax.Array, imag: jax.Array) -> jax.Array:
    for name, part in (("real", real), ("imag", imag)):
        if jnp.iscomplexobj(to_inexact(name, part)):
            raise type_error(
                f"{name} has dtype {part.dtype}. Pass two real arrays, or use "
                f"{PUBLIC_NAME.get().replace('.planar', '')} for complex data."
            )
    rank = len(broadcast_shapes(real=real, imag=imag))
    # An integer or a Python scalar takes the other part's precision.
    floats = [x for x in (real, imag) if jnp.issubdtype(x.dtype, np.floating) and not x.weak_type]
    dtype = max(computing_dtype(x.dtype) for x in floats or (real, imag))
    parts = (lax.broadcast_to_rank(part.astype(dtype), rank) for part in (real, imag))
    return lax.complex(*parts)

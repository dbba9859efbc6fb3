"""Evaluates a design formula: in NumPy's double precision, or in JAX if a parameter is traced."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.dtypes import computing_dtype, to_precision
from jfft._core.host import as_constants
from jfft._core.parameters import all_concrete
from jfft._dispatch.run import run


def evaluate(formula: Callable[..., Any], *parameters: Any, **options: Any) -> Any:
    """Return `formula(numpy, *parameters, **options)` as JAX arrays. It gets NumPy or `jnp`."""
    if (values := all_concrete(*parameters)) is not None:
        return as_constants(formula(np, *values, **options))
    return run(_traced, *parameters, formula=formula, **options)


def _traced(*parameters: jax.Array, formula: Callable[..., Any], **options: Any) -> Any:
    strong = (x for x in parameters if not x.weak_type and jnp.issubdtype(x.dtype, np.inexact))
    precisions = [jnp.finfo(x.dtype).dtype for x in strong]
    widest = max(precisions, key=lambda dtype: dtype.itemsize, default=np.dtype(int))
    like: Any = np.zeros((), computing_dtype(widest))
    with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
        return formula(jnp, *(to_precision(x, like) for x in parameters), **options)

"""Design parameters, which go to NumPy in double precision if none of them is traced."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft import _arguments
from jfft._memory.run import run


def real_parameter(caller: str, name: str, value: Any) -> Any:
    array = _arguments.as_signal(caller, name, value)
    if jnp.issubdtype(jax.dtypes.result_type(array), np.complexfloating):
        raise TypeError(f"{caller}: {name} is complex. Pass real values.")
    return array


def check_frequencies(caller: str, name: str, frequencies: Any, fs: Any) -> None:
    """Between zero and Nyquist, as far as that can be known. `fs` is None for an analog filter."""
    known, rate = _arguments.known(frequencies), np.inf if fs is None else _arguments.known(fs)
    limit = np.inf if rate is None else rate / 2
    if known is not None and not np.all((known > 0) & (known < limit)):
        bound = f" and below the Nyquist frequency, {limit}" if limit < np.inf else ""
        raise ValueError(f"{caller}: {name} is {known}. Pass frequencies above 0{bound}.")


def check_rising(caller: str, name: str, frequencies: Any) -> None:
    known = _arguments.known(frequencies)
    if known is not None and (np.diff(known.ravel()) <= 0).any():
        raise ValueError(f"{caller}: {name} is {known}. Pass frequencies that increase.")


def all_known(*parameters: Any) -> list[np.ndarray] | None:
    values = [_arguments.known(parameter) for parameter in parameters]
    return None if any(v is None for v in values) else [np.asarray(v, float) for v in values]


def evaluate(caller: str, formula: Callable[..., Any], *parameters: Any, **options: Any) -> Any:
    """`formula(numpy, *parameters, **options)` as JAX arrays, with NumPy or with `jax.numpy`."""
    if (known := all_known(*parameters)) is not None:
        return _arguments.as_constants(formula(np, *known, **options))
    return run(caller, _traced, *parameters, formula=formula, **options)


def _traced(
    caller: str, *parameters: jax.Array, formula: Callable[..., Any], **options: Any
) -> Any:
    strong = [
        x.dtype for x in parameters if not x.weak_type and jnp.issubdtype(x.dtype, np.floating)
    ]
    dtype = _arguments.computing_dtype(max(strong, key=lambda d: d.itemsize, default=np.dtype(int)))
    with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
        return formula(jnp, *(x.astype(dtype) for x in parameters), **options)

"""Design parameters, which go to NumPy in double precision if none of them is traced."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arrays import as_signal
from jfft._core.errors import type_error, value_error
from jfft._core.host import concrete_or_none


def real_parameter(name: str, value: Any) -> Any:
    array = as_signal(name, value)
    if jnp.issubdtype(jax.dtypes.result_type(array), np.complexfloating):
        raise type_error(f"{name} is complex. Pass real values.")
    return array


def check_frequencies(name: str, frequencies: Any, fs: Any) -> None:
    """Between zero and Nyquist, as far as that can be known. `fs` is None for an analog filter."""
    known, rate = concrete_or_none(frequencies), np.inf if fs is None else concrete_or_none(fs)
    limit = np.inf if rate is None else rate / 2
    if known is not None and not np.all((known > 0) & (known < limit)):
        bound = f" and below the Nyquist frequency, {limit}" if limit < np.inf else ""
        raise value_error(f"{name} is {known}. Pass frequencies above 0{bound}.")


def check_rising(name: str, frequencies: Any) -> None:
    known = concrete_or_none(frequencies)
    if known is not None and (np.diff(known.ravel()) <= 0).any():
        raise value_error(f"{name} is {known}. Pass frequencies that increase.")


def all_concrete(*parameters: Any) -> list[np.ndarray] | None:
    values = [concrete_or_none(parameter) for parameter in parameters]
    return None if any(v is None for v in values) else [np.asarray(v, float) for v in values]

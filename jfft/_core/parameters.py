"""Checks of parameters that may be arrays, such as cut-offs, gains and weights.

Only concrete values are held to a range. A traced value passes.
"""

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
    """Check that frequencies lie between zero and Nyquist. `fs` is None for an analog filter."""
    values, rate = concrete_or_none(frequencies), np.inf if fs is None else concrete_or_none(fs)
    limit = np.inf if rate is None else rate / 2
    if values is not None and not np.all((values > 0) & (values < limit)):
        bound = f" and below the Nyquist frequency, {limit}" if limit < np.inf else ""
        raise value_error(f"{name} is {values}. Pass frequencies above 0{bound}.")


def check_rising(name: str, frequencies: Any) -> None:
    """Check that frequencies increase along the last axis."""
    values = concrete_or_none(frequencies)
    if values is not None and values.ndim and (values[..., 1:] <= values[..., :-1]).any():
        raise value_error(f"{name} is {values}. Pass frequencies that increase.")


def positive_parameter(name: str, value: Any) -> Any:
    array = real_parameter(name, value)
    if (values := concrete_or_none(array)) is not None and not (values > 0).all():
        raise value_error(f"{name} is {values}. Pass values above zero.")
    return array


def bounded_parameter(name: str, value: Any, least: float, most: float = np.inf) -> Any:
    array = real_parameter(name, value)
    values = concrete_or_none(array)
    if values is not None and not ((values >= least) & (values <= most)).all():
        bounds = f"from {least} to {most}" if most < np.inf else f"of at least {least}"
        raise value_error(f"{name} is {values}. Pass values {bounds}.")
    return array


def all_concrete(*parameters: Any) -> list[np.ndarray] | None:
    """Return the parameters as NumPy arrays in double precision, or None if any is traced."""
    values: list[Any] = [concrete_or_none(parameter) for parameter in parameters]
    if any(v is None for v in values):
        return None
    return [np.asarray(v, complex if np.iscomplexobj(v) else float) for v in values]

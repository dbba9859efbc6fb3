"""Checks of the floors, random keys and keyword options that several functions take."""

from collections.abc import Collection, Iterable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import positive_scalar
from jfft._core.arrays import ArrayLike
from jfft._core.dtypes import precision_of
from jfft._core.errors import type_error, warn
from jfft._core.host import concrete_or_none


def as_floor(name: str, value: ArrayLike, x: Any) -> Any:
    """Check the floor of a logarithm's argument. One that underflows in x's dtype is increased."""
    floor, limits = positive_scalar(name, value), jnp.finfo(precision_of(x))
    concrete = concrete_or_none(floor)
    if concrete is None or float(concrete) >= float(limits.tiny):
        return floor
    warn(
        f"{name} is {concrete}, which does not fit in {limits.dtype}. Using {limits.tiny:.2g}. "
        f"Rescale the input, or on a CPU or GPU set jax_enable_x64 and pass it as float64."
    )
    return float(limits.tiny)


def check_key(key: object) -> None:
    """Check an optional random key. One that was restored from a file may be a NumPy array."""
    if not isinstance(key, jax.Array | np.ndarray | None):
        raise type_error(f"key is {key!r}. Pass a JAX key, such as jax.random.key(seed).")


def check_keywords(given: Iterable[str], accepted: Collection[str]) -> None:
    """Check the names that a function collected with `**`."""
    for name in given:
        if name not in accepted:
            raise type_error(
                f"{name} is not an argument. The further keywords are {', '.join(accepted)}."
            )

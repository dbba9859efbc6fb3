"""SciPy's windows. Three of them are also written in JAX, for a parameter that is traced."""

import functools
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import check_static
from jfft._core.arrays import ArrayLike, as_array, as_signal
from jfft._core.dtypes import to_real
from jfft._core.errors import type_error, value_error
from jfft._core.host import concrete_or_none
from jfft._dispatch.run import run

WindowName: TypeAlias = str | tuple[Any, ...] | float
Window: TypeAlias = WindowName | ArrayLike


def checked_name(window: Any) -> Any:
    if not is_named(window):
        raise type_error(f"window is {window!r}. Pass a name, a tuple or a number.")
    return window


def is_named(window: Any) -> bool:
    if isinstance(window, tuple) and window:
        return isinstance(window[0], str)
    is_number = isinstance(window, int | float) or getattr(window, "shape", None) == ()
    return isinstance(window, str) or is_number


def as_window(window: Window, length: int, length_name: str) -> Any:
    """Return the periodic window of that name, or check a real array that was passed instead."""
    if is_named(window):
        return named_window(window, length)
    array = window_values(window)
    if array.shape[0] != length:
        raise value_error(
            f"window has length {array.shape[0]}, but {length_name} is {length}. Make them equal."
        )
    return array


def window_values(window: Any) -> Any:
    array = as_signal("window", window)
    if array.ndim != 1 or array.shape[0] == 0:
        raise value_error(
            f"window has shape {array.shape}. Pass a name, or an array with one axis; "
            f"jax.vmap maps over several windows."
        )
    if jnp.issubdtype(array.dtype, np.complexfloating):
        raise type_error(
            f"window has dtype {array.dtype}. Pass a real window, or use jfft.signal.ShortTimeFFT."
        )
    return array


def named_window(window: Any, length: int, is_periodic: bool = True) -> Any:
    """Return the window in JAX's default float: a NumPy array, unless its parameter is traced."""
    if not isinstance(window, tuple):
        window = (window,) if isinstance(window, str) else ("kaiser", window)
    name, *parameters = window
    if name.endswith(("_periodic", "_symmetric")):
        name, suffix = name.rsplit("_", 1)
        is_periodic = suffix == "periodic"

    if (
        name in _SHAPES
        and len(parameters) == 1
        and (concrete_or_none(parameters[0]) is None or np.ndim(parameters[0]))
    ):
        return run(
            _evaluate,
            as_signal("window", parameters[0]),
            name=name,
            n=length,
            is_periodic=is_periodic,
        )
    frozen = tuple(_frozen(name, parameter) for parameter in parameters)
    try:
        return _from_scipy(name, frozen, length, is_periodic, jax.dtypes.canonicalize_dtype(float))
    except (TypeError, ValueError) as error:
        raise value_error(f"window is {window!r}, which SciPy refuses: {error}") from None


def _frozen(name: str, parameter: Any) -> Any:
    check_static(f"a parameter of the {name} window", parameter)
    if np.ma.isMaskedArray(parameter):
        parameter = as_array(f"a parameter of the {name} window", parameter)
    value = np.asarray(parameter).tolist()
    return tuple(value) if isinstance(value, list) else value


@functools.lru_cache(maxsize=64)
def _from_scipy(
    name: str, parameters: tuple[Any, ...], length: int, is_periodic: bool, dtype: Any
) -> Any:
    import scipy.signal  # It takes longer to import than all of jfft.

    spec = (name, *parameters) if parameters else name
    window = np.asarray(scipy.signal.get_window(spec, length, is_periodic), dtype)
    window.flags.writeable = False
    return window


def _evaluate(parameter: jax.Array, *, name: str, n: int, is_periodic: bool) -> jax.Array:
    parameter = to_real(f"the parameter of the {name} window", parameter)
    if parameter.ndim:
        raise value_error(
            f"the parameter of the {name} window has shape {parameter.shape}. "
            f"Pass a scalar; jax.vmap maps over several."
        )
    if n == 1:
        return jnp.ones(1, parameter.dtype)
    half = (n - 1 + is_periodic) / 2
    return _SHAPES[name](parameter, jnp.abs(jnp.arange(n, dtype=parameter.dtype) - half), half)


# Each takes its parameter, the distance of each sample from the centre, and that of the ends.


def _kaiser(beta: jax.Array, distance: jax.Array, half: float) -> jax.Array:
    height = jnp.sqrt((half - distance) * (half + distance)) / half
    # I0 overflows from 90 in single precision, so its growth is divided out first.
    growth = jnp.exp(jnp.sign(beta) * beta * (height - 1))
    return lax.bessel_i0e(beta * height) / lax.bessel_i0e(beta) * growth


def _gaussian(std: jax.Array, distance: jax.Array, half: float) -> jax.Array:
    return jnp.exp(-((distance / std) ** 2) / 2)


def _tukey(alpha: jax.Array, distance: jax.Array, half: float) -> jax.Array:
    alpha, from_end = jnp.minimum(alpha, 1), (half - distance) / half
    is_flat = from_end >= alpha
    return jnp.where(is_flat, 1, jnp.sin(np.pi / 2 * from_end / jnp.where(is_flat, 1, alpha)) ** 2)


_SHAPES = {
    **dict.fromkeys(["kaiser", "ksr"], _kaiser),
    **dict.fromkeys(["gaussian", "gauss", "gss"], _gaussian),
    **dict.fromkeys(["tukey", "tuk"], _tukey),
}

"""Windows by name: SciPy's for concrete parameters, and a formula in JAX for traced ones."""

import functools
import inspect
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import check_static, static_flag, static_length
from jfft._core.arrays import ArrayLike, as_array, as_signal, shape_of
from jfft._core.dtypes import precision_of
from jfft._core.errors import type_error, value_error
from jfft._core.host import are_concrete
from jfft._core.parameters import real_parameter
from jfft._dispatch.run import run
from jfft._ops.window_formulas import FORMULAS

WindowName: TypeAlias = str | tuple[Any, ...] | float
Window: TypeAlias = WindowName | ArrayLike

# SciPy's other names for the windows in `FORMULAS`.
_ALIASES = {
    "chebwin": ["cheb"],
    "exponential": ["poisson"],
    "gaussian": ["gauss", "gss"],
    "general_cosine": ["general cosine"],
    "general_gaussian": ["general gaussian", "general gauss", "general_gauss", "ggs"],
    "general_hamming": ["general hamming"],
    "kaiser": ["ksr"],
    "kaiser_bessel_derived": ["kaiser bessel derived", "kbd"],
    "taylor": ["taylorwin"],
    "tukey": ["tuk"],
}
_FORMULA_NAMES = {alias: name for name in FORMULAS for alias in (name, *_ALIASES[name])}

# The parameters of formulas that are never traced, with their checks.
_STATIC = {"nbar": static_length, "norm": static_flag}


def checked_name(window: Any) -> Any:
    if not is_named(window):
        raise type_error(f"window is {window!r}. Pass a name, a tuple or a number.")
    return window


def is_named(window: Any) -> bool:
    """Return whether it is a name, a name with parameters or Kaiser's beta, and not samples."""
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
    """Return the window in JAX's default float: a NumPy array, unless a parameter is traced."""
    if not isinstance(window, tuple):
        window = (window,) if isinstance(window, str) else ("kaiser", window)
    name, *values = window
    if name.endswith(("_periodic", "_symmetric")):
        name, suffix = name.rsplit("_", 1)
        is_periodic = suffix == "periodic"

    formula = _FORMULA_NAMES.get(name)
    if formula and traced_among(values):
        parameters = checked_parameters(formula, _by_name(formula, values), length, is_periodic)
        return traced_window(formula, parameters, length, is_periodic)
    frozen = tuple(_frozen(name, value) for value in values)
    try:
        return _from_scipy(name, frozen, length, is_periodic, jax.dtypes.canonicalize_dtype(float))
    except (TypeError, ValueError) as error:
        refusal = value_error(f"window is {window!r}, which SciPy refuses: {error}")
    if formula and any(map(np.ndim, values)):  # SciPy does not say that a shape is the fault.
        checked_parameters(formula, _by_name(formula, values), length, is_periodic)
    raise refusal


def traced_among(parameters: Any) -> list[Any]:
    """Return the tracers and Refs in a pytree."""
    return [x for x in jax.tree.leaves(parameters) if not are_concrete(x)]


def traced_precision(parameters: Any) -> np.dtype:
    """Return the dtype of a design: the widest precision among its traced parameters."""
    return max(map(precision_of, traced_among(parameters)), default=precision_of(1.0))


def checked_parameters(
    name: str, parameters: dict[str, Any], length: int, is_periodic: bool
) -> dict[str, Any]:
    """Check and convert a window's parameters, which have the names that SciPy gives them."""
    if name == "kaiser_bessel_derived" and (is_periodic or length % 2):
        raise value_error(
            f"a {'periodic' if is_periodic else 'symmetric'} {name} window of length {length} does "
            f"not exist. Ask for a symmetric one of even length."
        )
    if parameters.get("center") is not None and not is_periodic:
        raise value_error(
            f"center is {parameters['center']}, but the {name} window is symmetric. "
            f"Pass center=None, or ask for a periodic window, as with sym=False."
        )
    return {key: _checked(name, key, value) for key, value in parameters.items()}


def traced_window(
    name: str, parameters: dict[str, Any], length: int, is_periodic: bool
) -> jax.Array:
    """Evaluate a formula on checked parameters, in the precision of those that are traced."""
    arrays = {key: value for key, value in parameters.items() if key not in _STATIC}
    return run(
        _evaluate,
        arrays,
        name=name,
        length=length,
        is_periodic=is_periodic,
        dtype=traced_precision(arrays),
        **{key: value for key, value in parameters.items() if key in _STATIC},
    )


def _evaluate(
    arrays: dict[str, Any], *, name: str, length: int, is_periodic: bool, dtype: Any, **static: Any
) -> jax.Array:
    if length <= 1:
        return jnp.ones(length, dtype)
    arrays = jax.tree.map(lambda x: x.astype(dtype), arrays)
    return FORMULAS[name](length + is_periodic, **arrays, **static)[:length]


def _by_name(name: str, values: list[Any]) -> dict[str, Any]:
    """Give the entries of a window's tuple the names of its formula's parameters."""
    signature = inspect.signature(FORMULAS[name])
    _, *keys = signature.parameters
    try:
        signature.bind("size", *values)
    except TypeError:
        raise value_error(
            f"window has {len(values)} parameters. Pass ({name!r}, {', '.join(keys)})."
        ) from None
    return dict(zip(keys, values, strict=False))


def _checked(name: str, key: str, value: Any) -> Any:
    label = f"{key} of the {name} window"
    if key in _STATIC:
        return _STATIC[key](label, value)
    if key == "center" and value is None:
        return None
    array = real_parameter(label, value)
    rank, wanted = (1, "a list of weights") if key == "a" else (0, "a scalar")
    if len(shape := shape_of(array)) != rank:
        raise value_error(f"{label} has shape {shape}. Pass {wanted}; jax.vmap maps over several.")
    return array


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

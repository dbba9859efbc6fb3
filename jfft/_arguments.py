"""Conversions and checks that public functions share.

Each takes the public name of the calling function first, and starts its errors with it.
"""

import inspect
import math
import operator
import warnings
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft import _compat

ArrayLike: TypeAlias = jax.typing.ArrayLike | jax.Ref | Sequence[Any]
Integers: TypeAlias = int | Sequence[int]
Out: TypeAlias = jax.Array | jax.Ref | None

_T = TypeVar("_T")

_SMALLEST_SINGLE = float(np.finfo(np.float32).tiny)  # XLA flushes smaller numbers to zero.
_LARGEST_SINGLE = float(np.finfo(np.float32).max)


def is_ref(value: object) -> bool:
    # The test for a Ref is slow, so the usual types are ruled out first.
    usual = (jax.Array, np.ndarray, int, float, complex)
    return not isinstance(value, usual) and isinstance(value, jax.Ref)


def shape_of(array: Any) -> tuple[int, ...]:
    """Of what `as_array` returns."""
    return tuple(getattr(array, "shape", ()))


def as_array(caller: str, name: str, value: ArrayLike) -> Any:
    """Something that a jitted function accepts. Nothing is sent to a device yet."""
    if isinstance(value, jax.Array | int | float | complex) or is_ref(value):
        return value
    if value is None:
        raise TypeError(f"{caller}: {name} is None. Pass an array of numbers.")
    if hasattr(value, "__jax_array__"):
        return jnp.asarray(value)
    try:
        array = np.asarray(value)
    except jax.errors.TracerArrayConversionError:
        return jnp.asarray(value)
    except ValueError as error:
        raise ValueError(f"{caller}: {name} is not a rectangular array. {error}") from None
    _check_numeric(caller, name, array.dtype)
    if _has_masked_sample(value, array.ndim):
        raise ValueError(
            f"{caller}: {name} has masked samples, whose hidden values would be used. Replace them "
            f"first, as with numpy.ma.filled, or leave them out."
        )
    narrowed: dict[type, type] = {np.longdouble: np.float64, np.clongdouble: np.complex128}
    return array.astype(narrowed.get(array.dtype.type, array.dtype.type), copy=False)


def _has_masked_sample(value: Any, rank: int) -> bool:
    """`np.asarray` drops a mask, also from the rows of a list. It makes a masked scalar NaN."""
    if isinstance(value, list | tuple):
        return rank > 1 and any(_has_masked_sample(row, rank - 1) for row in value)
    # Only a subclass can have a mask, and NumPy imports `np.ma` on first use.
    return type(value) is not np.ndarray and bool(np.ma.is_masked(value))


def is_array_like(value: object) -> bool:
    """Return whether it is an array of any library, as opposed to a scalar or a setting."""
    protocols = ("__array__", "__array_interface__", "__jax_array__")
    return not isinstance(value, np.generic) and any(hasattr(type(value), p) for p in protocols)


def as_arrays(caller: str, **values: ArrayLike) -> list[Any]:
    return [as_array(caller, name, value) for name, value in values.items()]


def as_signal(caller: str, name: str, value: ArrayLike) -> Any:
    """Like `as_array`, for data that is computed on as floats, in JAX's precision."""
    if isinstance(value, jax.Array):
        return value
    array = as_array(caller, name, value)
    # An integer that JAX's default type cannot hold would wrap, or be refused.
    if type(array) is int:
        array = float(array)
    elif _is_narrowed(array, "iu"):
        return array.astype(float)
    check_range(caller, name, array)
    return array


def as_operand(caller: str, name: str, value: ArrayLike) -> Any:
    """Like `as_signal`, but integers stay integers if int32 or uint32 can hold their values."""
    if isinstance(value, jax.Array):
        return value
    array = as_array(caller, name, value)
    check_range(caller, name, array)
    if not would_wrap(array):
        return array
    return array.astype(np.uint32) if fits(array, np.uint32) else to_floats(caller, name, array)


def to_floats(caller: str, name: str, integers: np.ndarray) -> np.ndarray:
    """Convert integers that are too wide for JAX, and warn if that changes a value."""
    floats = integers.astype(np.float32)
    with np.errstate(invalid="ignore"):  # The largest integers round up, out of their own range.
        if (floats.astype(integers.dtype) != integers).any():
            _warn_of_rounding(caller, name)
    return floats


def as_exact(caller: str, name: str, value: ArrayLike) -> Any:
    """Like `as_operand`, for a function that promises to keep the dtype. It warns if it cannot."""
    if isinstance(value, jax.Array):
        return value
    array = as_array(caller, name, value)
    if would_wrap(array):
        _warn_of_rounding(caller, name)
        return array.astype(float)
    check_range(caller, name, array)
    return array


def _warn_of_rounding(caller: str, name: str) -> None:
    warn(
        caller,
        f"{name} has integers that need more than 32 bits, so they are rounded to float32. "
        f"To keep them exact, set jax_enable_x64.",
    )


def is_wide_integer(array: Any) -> bool:
    """Return whether it is a NumPy array of 64-bit integers, which JAX takes in 32 bits."""
    return _is_narrowed(array, "iu")


def would_wrap(array: Any) -> bool:
    """Return whether NumPy integers change their values on the way into JAX."""
    return is_wide_integer(array) and not fits(array, array.dtype)


def fits(array: np.ndarray, dtype: Any) -> bool:
    """Return whether JAX's form of an integer dtype holds all of these values."""
    limits = jnp.iinfo(jax.dtypes.canonicalize_dtype(dtype))
    return not array.size or limits.min <= array.min().item() <= array.max().item() <= limits.max


def check_no_wrap(caller: str, unwrapped: np.ndarray, dtype: np.dtype) -> None:
    """Warn if a result that NumPy would hold in 64 bits does not fit in its integer dtype."""
    if not fits(unwrapped, dtype):
        warn(
            caller,
            f"the result has integers that {dtype} cannot hold, so they wrap. Pass floats, or set "
            f"jax_enable_x64.",
        )


def check_range(caller: str, name: str, array: Any) -> None:
    """Warn if doubles on the host overflow, or all underflow, on the way into JAX."""
    if isinstance(array, float | complex):
        if array == 0 or _SMALLEST_SINGLE <= abs(array) <= _LARGEST_SINGLE:
            return
        array = np.asarray(array)
    if not _is_narrowed(array, "fc") or not array.size:
        return
    peak = _finite_peak(array)
    if peak > _LARGEST_SINGLE or 0 < peak < _SMALLEST_SINGLE:
        warn(
            caller,
            f"the largest magnitude in {name} is {peak:.3g}, which "
            f"{'overflows' if peak > 1 else 'underflows'} in float32. Rescale it, or set "
            f"jax_enable_x64 to compute in double precision.",
        )


def _finite_peak(array: np.ndarray) -> float:
    """Return the largest finite magnitude of a real or an imaginary part."""
    if array.dtype.kind == "c":
        array = array.ravel("K").view(array.real.dtype)
    peak = max(array.max(), -array.min())  # Unlike `abs`, this needs no temporary.
    return float(peak if math.isfinite(peak) else abs(array[np.isfinite(array)]).max(initial=0))


def _is_narrowed(array: Any, kinds: str) -> bool:
    """Return whether it is a NumPy array of one of these kinds that JAX takes in fewer bits."""
    return (
        isinstance(array, np.ndarray)
        and array.dtype.kind in kinds
        and jax.dtypes.canonicalize_dtype(array.dtype) != array.dtype
    )


def _check_numeric(caller: str, name: str, dtype: Any) -> None:
    is_number = jnp.issubdtype(dtype, np.number) and not jnp.issubdtype(dtype, np.timedelta64)
    if not is_number and dtype != np.bool_:
        raise TypeError(f"{caller}: {name} has dtype {dtype}. Pass an array of numbers.")


def computing_dtype(dtype: np.dtype) -> np.dtype:
    """A signal's own precision, but at least single. Integers take JAX's default float."""
    if not jnp.issubdtype(dtype, np.inexact):
        return jax.dtypes.canonicalize_dtype(float)
    return np.dtype(np.float32) if dtype.itemsize < 4 else dtype


def precision_of(array: Any) -> np.dtype:
    """The real dtype in which a signal, from `as_signal`, will be computed on."""
    return jnp.finfo(computing_dtype(jax.dtypes.result_type(array))).dtype


def as_constants(tree: Any) -> Any:
    """NumPy arrays as JAX arrays, whose values are still known under jit."""
    with jax.ensure_compile_time_eval():
        return jax.tree.map(_as_constant, tree)


def past_guard(tree: Any) -> Any:
    """Return operands that jfft made on the host, in a form that a transfer guard lets through."""
    config: Any = jax.config
    is_guarded = config.jax_transfer_guard_host_to_device not in (None, "allow")
    return as_constants(tree) if is_guarded else tree  # A call's own transfer is the faster one.


def _as_constant(value: Any) -> jax.Array:
    if _compat.is_traced(value) or is_ref(value):
        return jnp.array(value)
    # `jnp.array` would keep a program for each shape for good, and `device_put` may share NumPy's
    # memory. The transfer is jfft's own, and so no business of a user's guard.
    with _compat.outside_transformations(), jax.transfer_guard_host_to_device("allow"):
        return _compat.apply_primitive(lax.copy_p, value)


def to_inexact(caller: str, name: str, x: jax.Array) -> jax.Array:
    _check_numeric(caller, name, x.dtype)
    return lax.convert_element_type(x, computing_dtype(x.dtype))


def to_real(caller: str, name: str, x: jax.Array, like: jax.Array | None = None) -> jax.Array:
    """As floats, in the precision of `like` if that is given."""
    x = to_inexact(caller, name, x)
    if jnp.iscomplexobj(x):
        raise TypeError(f"{caller}: {name} has dtype {x.dtype}. Pass real values.")
    return x if like is None else x.astype(jnp.finfo(like.dtype).dtype)


def to_precision(x: jax.Array, like: jax.Array) -> jax.Array:
    """Real or complex as it is, in the precision of a signal."""
    real = jnp.finfo(like.dtype).dtype
    return x.astype(np.promote_types(real, np.complex64) if jnp.iscomplexobj(x) else real)


def to_complex(x: jax.Array) -> jax.Array:
    return x.astype(np.promote_types(x.dtype, np.complex64))


def broadcast_shapes(caller: str, **arrays: Any) -> tuple[int, ...]:
    shapes = {name: shape_of(x) for name, x in arrays.items()}
    try:
        return jnp.broadcast_shapes(*shapes.values())
    except ValueError:
        given = " and ".join(f"{name} has shape {shape}" for name, shape in shapes.items())
        raise ValueError(f"{caller}: {given}. Pass shapes that broadcast together.") from None


def check_static(caller: str, name: str, value: object) -> None:
    if _compat.is_traced(value):
        raise TypeError(
            f"{caller}: {name} is traced, but it must be known at compile time. Mark it static, "
            f"as in jax.jit(f, static_argnames=...), or close over it. "
            f"In a plan, pass it by keyword."
        )


def static_int(caller: str, name: str, value: Any) -> int:
    if type(value) is int:
        return value
    check_static(caller, name, value)
    if jax.export.is_symbolic_dim(value):
        raise TypeError(
            f"{caller}: {name} is the symbolic size {value}. Only batch axes may be symbolic."
        )
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{caller}: {name} is {value!r}. Pass an integer.") from None


def whole(value: Any) -> Any:
    """An integer for a float that is one, as a count of samples from `seconds * rate` is."""
    return int(value) if isinstance(value, float | np.floating) and value.is_integer() else value


def static_length(caller: str, name: str, value: Any) -> int:
    length = static_int(caller, name, value)
    if length < 1:
        raise ValueError(f"{caller}: {name} is {length}. Pass a length of at least 1.")
    return length


def static_flag(caller: str, name: str, value: object) -> bool:
    check_static(caller, name, value)
    return bool(value)


def static_float(caller: str, name: str, value: Any) -> float:
    check_static(caller, name, value)
    if isinstance(value, str) or np.ndim(value) or not np.isrealobj(value) or value is None:
        raise TypeError(f"{caller}: {name} is {value!r}. Pass a real number.")
    return float(value)


def choice(caller: str, name: str, value: _T, choices: Collection[_T]) -> _T:
    if not isinstance(value, Hashable) or value not in choices:
        *others, last = map(repr, choices)
        raise ValueError(f"{caller}: {name} is {value!r}. Pass {', '.join(others)} or {last}.")
    return value


def known(value: Any) -> np.ndarray | None:
    """The value on the host, for a check, unless it is traced or is a Ref."""
    if _compat.is_traced(value) or is_ref(value):
        return None
    if not isinstance(value, jax.Array):
        return np.array(value)
    with jax.transfer_guard_device_to_host("allow"):
        return np.array(value)


def scalar(caller: str, name: str, value: ArrayLike) -> Any:
    """One real number, which may be traced."""
    number = as_signal(caller, name, value)
    if shape_of(number) or jnp.issubdtype(jax.dtypes.result_type(number), np.complexfloating):
        raise TypeError(f"{caller}: {name} is {value!r}. Pass one real number.")
    return number


def positive(caller: str, name: str, value: ArrayLike) -> Any:
    """A scalar that has to be above zero, unless it is traced."""
    number = scalar(caller, name, value)
    if (on_host := known(number)) is not None and not on_host > 0:
        raise ValueError(f"{caller}: {name} is {on_host}. Pass a number above zero.")
    return number


def optional_dtype(caller: str, dtype: Any, kind: type[np.generic]) -> np.dtype | None:
    if dtype is not None and not jnp.issubdtype(dtype, kind):
        wanted = "complex" if kind is np.complexfloating else "real floating-point"
        raise TypeError(f"{caller}: dtype is {np.dtype(dtype)}. Pass a {wanted} dtype.")
    return None if dtype is None else jax.dtypes.canonicalize_dtype(dtype)


def static_ints(caller: str, name: str, values: Integers) -> tuple[int, ...]:
    """A tuple from one integer or from several."""
    if not isinstance(values, Iterable) or getattr(values, "ndim", None) == 0:
        return (static_int(caller, name, values),)
    return tuple(static_int(caller, f"an entry of {name}", value) for value in values)


def resolve_axes(caller: str, axes: Sequence[int], shape: Sequence[int]) -> tuple[int, ...]:
    """The axes counted from the front, checked to be distinct and in range."""
    rank = len(shape)
    for axis in axes:
        if not -rank <= axis < rank:
            remedy = f"an axis from {-rank} to {rank - 1}" if rank else "an array, not a scalar"
            if rank and len(axes) > rank:
                remedy = f"an array with at least {len(axes)} axes"
            raise np.exceptions.AxisError(
                f"{caller}: axis {axis} is out of range for shape {tuple(shape)}. Pass {remedy}."
            )
    resolved = tuple(axis % rank for axis in axes)
    if len(set(resolved)) < len(resolved):
        raise ValueError(
            f"{caller}: axes is {tuple(axes)}, which repeats an axis of shape {tuple(shape)}. "
            f"Name each axis once."
        )
    return resolved


def resolve_axis(caller: str, axis: int, shape: Sequence[int]) -> int:
    return resolve_axes(caller, [axis], shape)[0]


def warn(caller: str, message: str) -> None:
    """A warning that points at the first frame outside jfft."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith("jfft."):
        level, frame = level + 1, frame.f_back
    warnings.warn(f"{caller}: {message}", stacklevel=level)

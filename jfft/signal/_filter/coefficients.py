"""Checks the coefficients of recursive filters, and brings them into the primitives' form."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core import compat
from jfft._core.arguments import static_int
from jfft._core.arrays import ArrayLike, shape_of
from jfft._core.axes import resolve_axis
from jfft._core.dtypes import precision_of, promote, to_coefficients
from jfft._core.errors import value_error, warn
from jfft._core.host import are_concrete, concrete_or_none
from jfft._kernels import loader
from jfft._ops.doubles import as_unrounded, in_single, narrowed_if_exact
from jfft._primitives.arrays import pad_last
from jfft._primitives.batches import align_batches
from jfft._primitives.quotient import divide_rows
from jfft._primitives.recurrence import lattice
from jfft._sharded.gather import gather_axes

SECTIONS_ADVICE = 'Use second-order sections: design with output="sos", and filter with sosfilt.'

# Poles on the unit circle are deliberate, as in an oscillator, and rounding moves them a little.
_UNSTABLE_RADIUS = 1 + 1e-4


def as_polynomials(b: Any, a: Any, signal: Any = None) -> list[Any]:
    """Check `b` and `a`, and warn if a filter is unstable and the signal is single precision."""
    b, a = as_pair(b, a, signal)
    check_not_empty(b=b, a=a)
    if b.shape[1:] == (1,) and b.shape[0] > 1 and a.size == 1:
        warn(f"b has shape {b.shape}, which is a bank of one-tap filters. For one, pass b.ravel().")
    if b.ndim > 1 and a.ndim > 1:
        check_batches(b=b.shape[:-1], a=a.shape[:-1])
    if (concrete := concrete_or_none(a)) is not None:
        check_leading_value("a", concrete)
        if is_single(signal):
            _warn_if_unstable(concrete)
    return [b, a]


def count_of(polynomial: Any) -> int:
    """Return the number of coefficients along the last axis. A scalar has one."""
    return (1, *shape_of(polynomial))[-1]


def check_not_empty(**polynomials: Any) -> None:
    for name, polynomial in polynomials.items():
        if count_of(polynomial) == 0:
            raise value_error(
                f"{name} has shape {polynomial.shape}. Pass at least one coefficient along its "
                f"last axis."
            )


def check_leading_value(name: str, denominator: np.ndarray) -> None:
    if not np.atleast_1d(denominator)[..., 0].all():
        fault = "[..., 0] holds a 0" if denominator.ndim > 1 else "[0] is 0"
        raise value_error(f"{name}{fault}. Pass a denominator that starts with another value.")


def check_batches(**batches: tuple[int, ...]) -> tuple[int, ...]:
    """Return the shape to which the named batch shapes broadcast."""
    try:
        return jnp.broadcast_shapes(*batches.values())
    except ValueError:
        shapes = " and ".join(f"{name} has {shape}" for name, shape in batches.items())
        raise value_error(f"as batch axes, {shapes}. Make them broadcast.") from None


def as_pair(b: ArrayLike, a: ArrayLike, signal: Any = None) -> list[Any]:
    """Convert both to arrays. A list such as [1] does not make a traced filter run in double."""
    arrays = [as_unrounded("b", b), as_unrounded("a", a)]
    if count_of(arrays[1]) == 1 and is_single(signal):  # Rounding does an FIR filter no harm.
        return [in_single(c) if isinstance(c, np.ndarray) else c for c in arrays]
    if is_single(1.0 if signal is None else signal) and not are_concrete(*arrays):
        return list(map(narrowed_if_exact, arrays))
    return arrays


def is_single(signal: Any) -> bool:
    return signal is not None and precision_of(signal) == np.float32


def _warn_if_unstable(a: np.ndarray) -> None:
    # Finding roots costs the cube of the order. Longer denominators are delay lines, not designs.
    is_design = 2 < count_of(a) - 1 <= lattice.HIGHEST_ORDER
    if is_design and (radius := _unstable_radius(a.astype(complex).tobytes(), count_of(a))):
        warn(
            f"in {a.dtype} the denominator has a pole at a radius of {radius:.4f}, so the filter "
            f"is unstable. Rounding does that to polynomials of high order. {SECTIONS_ADVICE}"
        )


@functools.lru_cache(maxsize=64)
def _unstable_radius(data: bytes, count: int) -> float | None:
    """Return the radius of the outermost pole of any filter, if it is clearly outside the circle.

    `data` holds denominators of `count` complex doubles each.
    """
    a = np.frombuffer(data, complex).reshape(-1, count)
    a = a[np.isfinite(a).all(-1)]
    a = a if a.imag.any() else a.real
    companions = np.tile(np.eye(count - 1, k=-1, dtype=a.dtype), (len(a), 1, 1))
    companions[:, 0] = -a[:, 1:] / a[:, :1]
    radii = abs(np.linalg.eigvals(companions)).max(-1)
    for suspect in np.argsort(-radii)[: np.count_nonzero(radii > _UNSTABLE_RADIUS)]:
        # Roots that cluster come out inexact, so an exact test of stability has the last word.
        shrunk = a[suspect] / _UNSTABLE_RADIUS ** np.arange(count)
        if shrunk.imag.any() or not lattice.is_stable(shrunk.real):
            return float(radii[suspect])
    return None


def as_sos(sos: ArrayLike, least_rank: int = 2) -> Any:
    """Check second-order sections. Those with a time axis have a `least_rank` of 3."""
    array = as_unrounded("sos", sos)
    array = array[None] if array.ndim == 1 and least_rank == 2 else array
    shape = array.shape
    if len(shape) < least_rank or shape[-1] != 6 or shape[-2] == 0:
        form = "(..., sections, 6)" if least_rank == 2 else "(..., time, sections, 6)"
        raise value_error(f"sos has shape {shape}. Pass an array of shape {form}.")
    if (concrete := concrete_or_none(array)) is not None and not concrete[..., 3].all():
        raise value_error("sos[..., 3], which is a[0], holds a 0. Pass other values.")
    return array


def check_has_steady_state(a: Any, columns: slice = slice(None)) -> None:
    """Raise if a concrete denominator, which is `a[..., columns]`, sums to 0."""
    concrete = concrete_or_none(a)
    if concrete is not None and concrete.ndim and not concrete[..., columns].sum(-1).all():
        raise value_error(
            f"the denominator sums to 0, so there is no steady state. Unless the filter "
            f"is meant to integrate, its cut-off is too low for coefficients in {concrete.dtype}: "
            f"pass sections in double precision, or lower the sampling rate."
        )


def concrete_sections(*coefficients: Any) -> np.ndarray | None:
    """Convert `sos`, or `b` and `a`, to NumPy doubles of shape (..., sections, 2, order + 1).

    Return None if any of them is traced.
    """
    if not are_concrete(*coefficients):
        return None
    concrete: list[Any] = list(map(concrete_or_none, coefficients))
    arrays = [np.atleast_1d(c) + np.float64(0) for c in concrete]
    if len(arrays) == 1:
        return arrays[0].reshape(*arrays[0].shape[:-1], 2, 3)
    batch = np.broadcast_shapes(*(c.shape[:-1] for c in arrays))
    section = np.zeros((*batch, 1, 2, max(map(count_of, arrays))), np.result_type(*arrays))
    for side, values in enumerate(arrays):
        section[..., 0, side, : count_of(values)] = values
    return section


def tables_for(signal: Any, axis: int, *coefficients: Any) -> tuple[Any, ...]:
    """Return tables for the portable lowering, if there is one real and concrete filter."""
    is_for_kernels = (
        not compat.is_transforming() and jax.default_backend() == "cpu" and loader.load().library
    )
    rank_of_one = 2 if len(coefficients) == 1 else 1
    if is_for_kernels or not is_single(signal) or any(c.ndim > rank_of_one for c in coefficients):
        return ()
    sections = concrete_sections(*coefficients)
    if sections is None or np.iscomplexobj(sections):
        return ()
    shape = shape_of(signal)
    length = shape[resolve_axis(axis, shape)]
    tables = lattice.lattice_tables(sections, static_int("x's length", length))
    # An explicit transfer is one that `jax.transfer_guard` allows.
    return tables if compat.is_transforming() else jax.device_put(tables)


def widest(signal: jax.Array, *arrays: jax.Array) -> jax.Array:
    """Return the array with the highest precision, which a recursive filter then computes in."""
    strong = (x for x in arrays if jnp.issubdtype(x.dtype, np.inexact) and not x.weak_type)
    return max([signal, *strong], key=lambda x: jnp.finfo(x.dtype).bits)


def normalized(b: jax.Array, a: jax.Array, signal: jax.Array) -> list[jax.Array]:
    """Divide both by a[..., 0], which gives b the batch axes of both.

    An FIR filter is also rounded to the signal's precision.
    """
    like = widest(signal, b, a) if count_of(a) > 1 else signal
    b, a = (gather_axes(c, [c.ndim - 1]) for c in jnp.atleast_1d(b, a))
    b, a = promote(to_coefficients("b", b, like), to_coefficients("a", a, like))
    lead = a[..., :1]
    a = jnp.concatenate([jnp.ones_like(lead), divide_rows(a[..., 1:], lead)], -1)
    return [divide_rows(*align_batches((b, 1), (lead, 1))), a]


def as_section(b: jax.Array, a: jax.Array) -> jax.Array:
    """Stack `b` and `a` as a cascade of one section, of shape (..., 1, 2, order + 1)."""
    size = max(count_of(b), count_of(a))
    sides = [pad_last(c, 0, size - count_of(c)) for c in align_batches((b, 1), (a, 1))]
    return jnp.stack(sides, -2)[..., None, :, :]


def as_sections(sos: jax.Array, signal: jax.Array) -> jax.Array:
    """Reshape (..., sections, 6) to (..., sections, 2, 3), and divide each section by its a[0]."""
    whole = gather_axes(sos, [sos.ndim - 2, sos.ndim - 1])
    sos = to_coefficients("sos", whole, widest(signal, sos))
    lead = sos[..., 3:4]
    a = jnp.concatenate([jnp.ones_like(lead), divide_rows(sos[..., 4:], lead)], -1)
    return jnp.stack([divide_rows(sos[..., :3], lead), a], -2)

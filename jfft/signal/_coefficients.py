"""Checks the coefficients of recursive filters, and brings them into the primitive's form."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft import _arguments
from jfft._arguments import ArrayLike
from jfft._primitives.arrays import pad_last
from jfft._sharded.gather import gather_axes
from jfft.signal._precision import alike, coefficients

_SECTIONS_ADVICE = 'Use second-order sections: design with output="sos", and filter with sosfilt.'

# Finding roots costs the cube of the order. Longer denominators are delay lines, not designs.
_HIGHEST_CHECKED_ORDER = 64


def as_polynomials(caller: str, b: ArrayLike, a: ArrayLike, signal: Any = None) -> list[Any]:
    """With a signal, this also checks that its precision can hold the filter."""
    arrays = [_arguments.as_signal(caller, name, c) for name, c in (("b", b), ("a", a))]
    for name, array in zip("ba", arrays, strict=True):
        if len(shape := _arguments.shape_of(array)) > 1 or 0 in shape:
            raise ValueError(
                f"{caller}: {name} has shape {shape}. Pass at least one coefficient, along one "
                f"axis; jax.vmap maps over several filters."
            )
    if (known := _arguments.known(arrays[1])) is None:
        return arrays
    if known.flat[0] == 0:
        raise ValueError(f"{caller}: a[0] is 0. Pass a denominator that starts with another value.")
    is_single = signal is not None and _arguments.precision_of(signal) == np.float32
    if is_single and 2 < known.size - 1 <= _HIGHEST_CHECKED_ORDER:
        radius, rounded = pole_radii(known)
        if radius <= 1 < rounded - 1e-6:
            raise ValueError(
                f"{caller}: rounding a to float32 moves a pole outside the unit circle, to a "
                f"radius of {rounded:.4f}. {_SECTIONS_ADVICE}"
            )
        if rounded > 1 + 1e-4:
            warn_unstable(caller, rounded)
            return arrays
    check_rounding(caller, known, signal)
    return arrays


def check_rounding(caller: str, a: Any, signal: Any) -> None:
    """Warn if the signal's precision changes the gain at zero frequency, which is b / sum(a)."""
    if signal is None or _arguments.precision_of(signal) != np.float32 or not np.ndim(a):
        return
    exact, rounded = a.sum(-1), _rounded(a).sum(-1)
    is_stable = abs(exact) > 1e-14 * abs(a).sum(-1)
    if (is_stable & (abs(rounded - exact) > abs(exact) / 100)).any():
        _arguments.warn(
            caller,
            "the poles are so near zero frequency that rounding the coefficients to float32 "
            "changes the response there by over 1%. Use double precision or a lower sampling rate."
            + " Second-order sections may be enough."
            * (a.shape[-1] > 3),
        )


def _rounded(a: Any) -> Any:
    return a.astype(np.complex64).astype(complex)


def pole_radii(a: np.ndarray) -> tuple[float, float]:
    """The largest, before and after rounding to single precision."""
    return _pole_radii(tuple(a.tolist())) if np.isfinite(a).all() else (0, 0)


@functools.lru_cache(maxsize=64)
def _pole_radii(a: tuple[complex, ...]) -> tuple[float, float]:
    exact = np.array(a, complex)
    before, after = (abs(np.roots(c)).max(initial=0) for c in (exact, _rounded(exact)))
    return float(before), float(after)


def warn_unstable(caller: str, radius: float) -> None:
    _arguments.warn(
        caller,
        f"in float32 the denominator has a pole at a radius of {radius:.4f}, so the filter is "
        f"unstable. Rounding does that to polynomials of high order. {_SECTIONS_ADVICE}",
    )


def as_sos(caller: str, sos: ArrayLike, signal: Any = None, least_rank: int = 2) -> Any:
    array = _arguments.as_signal(caller, "sos", sos)
    array = array[None] if len(_arguments.shape_of(array)) == 1 < least_rank == 2 else array
    shape = _arguments.shape_of(array)
    if len(shape) < least_rank or shape[-1] != 6 or shape[-2] == 0:
        form = "(..., sections, 6)" if least_rank == 2 else "(..., time, sections, 6)"
        raise ValueError(f"{caller}: sos has shape {shape}. Pass an array of shape {form}.")
    if (known := _arguments.known(array)) is not None and not known[..., 3].all():
        raise ValueError(f"{caller}: sos[..., 3], which is a[0], holds a 0. Pass other values.")
    if known is not None:
        check_rounding(caller, known[..., 3:], signal)
    return array


def normalized(caller: str, b: jax.Array, a: jax.Array, signal: jax.Array) -> list[jax.Array]:
    """Both in the signal's precision, and divided by a[0]."""
    b, a = (gather_axes(jnp.atleast_1d(c), [0]) for c in (b, a))
    b, a = alike(coefficients(caller, "b", b, signal), coefficients(caller, "a", a, signal))
    return [b / a[:1], jnp.concatenate([jnp.ones_like(a[:1]), a[1:] / a[:1]])]


def as_section(b: jax.Array, a: jax.Array) -> jax.Array:
    size = max(len(b), len(a))
    return jnp.stack([pad_last(c, 0, size - len(c)) for c in (b, a)])[None]


def as_sections(caller: str, sos: jax.Array, signal: jax.Array) -> jax.Array:
    """From (..., sections, 6) to (..., sections, 2, 3), divided by each a[0]."""
    sos = coefficients(caller, "sos", gather_axes(sos, [sos.ndim - 2, sos.ndim - 1]), signal)
    lead = sos[..., 3:4]
    a = jnp.concatenate([jnp.ones_like(lead), sos[..., 4:] / lead], -1)
    return jnp.stack([sos[..., :3] / lead, a], -2)


def steady_state(sections: jax.Array) -> jax.Array:
    """The state (..., sections, order) in which an input of 1 gives a constant output."""
    b, a = jnp.unstack(sections, axis=-2)
    # Summed in order, the first terms of a narrow filter's a cancel exactly.
    gains = b.sum(-1, keepdims=True) / functools.reduce(jnp.add, jnp.split(a, a.shape[-1], -1))
    levels = jnp.concatenate([jnp.ones_like(gains[..., :1, :]), gains[..., :-1, :]], -2)
    return jnp.cumsum((b - a * gains)[..., :0:-1], -1)[..., ::-1] * jnp.cumprod(levels, -2)


def check_steady(caller: str, a: Any, signal: Any, columns: slice = slice(None)) -> None:
    if (known := _arguments.known(a)) is None or not known.ndim:
        return
    known = _rounded(known) if _arguments.precision_of(signal) == np.float32 else known
    if not known[..., columns].sum(-1).all():
        raise ValueError(
            f"{caller}: the denominator sums to 0, so there is no steady state. Unless the filter "
            f"is meant to integrate, its cut-off is too low for this precision: use double "
            f"precision, or a lower sampling rate."
        )

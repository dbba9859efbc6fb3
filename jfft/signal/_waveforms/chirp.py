"""A cosine whose frequency sweeps."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import one_of, static_flag
from jfft._core.arrays import ArrayLike
from jfft._core.axes import broadcast_shapes
from jfft._core.errors import value_error
from jfft._core.host import concrete_or_none
from jfft._core.public import public
from jfft._ops.double_formulas import real_operand
from jfft.signal._waveforms.times import sample, turns_to_angle

_METHODS = {
    **dict.fromkeys(["linear", "lin", "li"], "linear"),
    **dict.fromkeys(["quadratic", "quad", "q"], "quadratic"),
    **dict.fromkeys(["logarithmic", "log", "lo"], "logarithmic"),
    **dict.fromkeys(["hyperbolic", "hyp"], "hyperbolic"),
}

# The Taylor coefficients of expm1(x) / x and log1p(x) / x, which are exact in double precision up
# to `_SERIES_LIMIT`. Near zero, the derivatives of those quotients would cancel.
_EXPM1_SERIES = [1 / math.factorial(k + 1) for k in range(6)]
_LOG1P_SERIES = [(-1) ** k / (k + 1) for k in range(6)]
_SERIES_LIMIT = 1e-3


@public
def chirp(
    t: ArrayLike,
    f0: ArrayLike,
    t1: ArrayLike,
    f1: ArrayLike,
    method: str = "linear",
    phi: ArrayLike = 0,
    vertex_zero: bool = True,
    *,
    complex: bool = False,
) -> jax.Array:
    """Sample a cosine whose frequency sweeps, as `scipy.signal.chirp`.

    The phase is computed in double precision, with x64 off too. So a long sweep is exact if the
    times are, as those of a float64 NumPy array. The numbers `t`, `f0`, `t1`, `f1` and `phi`
    broadcast together, and each is differentiable.

    Args:
        t: The times to sample at.
        f0: The frequency at time 0, in cycles per unit of `t`.
        t1: The time at which the frequency is `f1`. It is not 0.
        f1: The frequency at time `t1`.
        method: How the frequency depends on time: "linear", "quadratic", "logarithmic" (by equal
            ratios, so `f0` and `f1` have one sign) or "hyperbolic" (the period changes linearly).
            The last two take no frequency of 0. Traced values are not checked.
        phi: The phase at time 0, in degrees.
        vertex_zero: Whether a quadratic sweep has its vertex at time 0, instead of at `t1`.
        complex: Whether to return `exp(1j * phase)` instead of `cos(phase)`.

    Returns:
        The sweep, with the broadcast shape and in the precision of `t`.

    Examples:
        >>> import numpy as np
        >>> t = np.arange(480_000) / 48_000
        >>> jfft.signal.chirp(t, 20, 10, 20_000)[-2:].round(4)
        Array([ 0.5   , -0.866], dtype=float32)
    """
    given = {"t": t, "f0": f0, "t1": t1, "f1": f1, "phi": phi}
    operands = {name: real_operand(name, value) for name, value in given.items()}
    method = _METHODS[one_of("method", method, _METHODS)]
    broadcast_shapes(**operands)
    _check_sweep(method, *(concrete_or_none(operands[name]) for name in ("f0", "t1", "f1")))
    has_vertex_at_zero = static_flag("vertex_zero", vertex_zero)
    is_complex = static_flag("complex", complex)
    return sample(
        _chirp, operands, method=method, vertex_zero=has_vertex_at_zero, is_complex=is_complex
    )[0]


def _check_sweep(method: str, f0: Any, t1: Any, f1: Any) -> None:
    """Check the parameters that are concrete. The others are None."""
    if t1 is not None and (t1 == 0).any():
        raise value_error(f"t1 is {t1}. Pass a time other than 0, where the frequency is f0.")
    for name, f in {"f0": f0, "f1": f1}.items():
        if method in ("logarithmic", "hyperbolic") and f is not None and (f == 0).any():
            raise value_error(
                f"{name} is {f}. For a {method} sweep, pass a frequency other than 0."
            )
    if (
        method == "logarithmic"
        and f0 is not None
        and f1 is not None
        and ((f0 < 0) != (f1 < 0)).any()
    ):
        raise value_error(f"f0 is {f0} and f1 is {f1}. For a {method} sweep, give them one sign.")


def _chirp(
    *operands: jax.Array, method: str, vertex_zero: bool, is_complex: bool, dtype: np.dtype
) -> list[jax.Array]:
    t, f0, t1, f1, phi = operands
    turns = t * _mean_frequency(t / t1, f0, f1, method, vertex_zero) + phi / 360
    angle = turns_to_angle(turns, dtype)
    return [lax.complex(jnp.cos(angle), jnp.sin(angle)) if is_complex else jnp.cos(angle)]


def _mean_frequency(
    progress: jax.Array, f0: jax.Array, f1: jax.Array, method: str, vertex_zero: bool
) -> jax.Array:
    """Return the mean of the frequency from time 0 to time `progress * t1`."""
    if method == "linear":
        return f0 + (f1 - f0) * progress / 2
    if method == "quadratic":
        return f0 + (f1 - f0) * progress * (progress / 3 if vertex_zero else 1 - progress / 3)
    if method == "logarithmic":
        return f0 * _over_argument(jnp.expm1, _EXPM1_SERIES, progress * jnp.log(f1 / f0))
    return f0 * _over_argument(_log_abs_1p, _LOG1P_SERIES, progress * ((f0 - f1) / f1))


def _log_abs_1p(x: jax.Array) -> jax.Array:
    """Return log|1 + x|, which continues a hyperbolic sweep past its infinite frequency."""
    return jnp.log1p(jnp.where(x < -1, -2 - x, x))


def _over_argument(
    function: Callable[[jax.Array], jax.Array], series: list[float], x: jax.Array
) -> jax.Array:
    """Return `function(x) / x`, by its series near 0, where a sweep starts or is a steady tone."""
    is_small = abs(x) < _SERIES_LIMIT
    small, large = jnp.where(is_small, x, 0), jnp.where(is_small, 1, x)
    near_zero = sum(coefficient * small**k for k, coefficient in enumerate(series))
    return jnp.where(is_small, near_zero, function(large) / large)

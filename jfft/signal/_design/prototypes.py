"""The analog low-pass filters with a cut-off of 1 from which the classical designs start.

Each is computed in JAX, so that its ripples may be traced, and has its roots in SciPy's order.
"""

import dataclasses
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

# Each Landen step doubles the digits. Eight are enough even if `rs` is within 0.1% of `rp`.
_LANDEN_STEPS = 8
# This many factors give sn in double precision for any transition band that is wider than 1e-13.
_FACTORS = 128


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Prototype:
    zeros: jax.Array
    poles: jax.Array
    level: jax.Array  # The gain at zero frequency.
    is_real: tuple[bool, ...] = dataclasses.field(metadata={"static": True})  # For each pole.


def prototype(family: str, order: int, dtype: Any, *ripples: jax.Array) -> Prototype:
    """Return the family's prototype. `ripples` has those of `rp` and `rs` that it takes."""
    angles = np.pi * np.arange(1 - order, order, 2) / (2 * order)
    if family == "ellip" and order > 1:
        return _elliptic(angles, *ripples)
    if family in ("cheby1", "ellip"):  # At order 1 they are the same filter.
        spread = jnp.arcsinh(1 / _excess(ripples[0])) / order
        return _all_pole(_on_ellipse(angles, spread), _level(order, ripples[0]), angles == 0)
    one = jnp.ones((), dtype)
    if family == "cheby2":
        poles = 1 / _on_ellipse(angles, jnp.arcsinh(_excess(*ripples)) / order)
        zeros = jnp.asarray(1j / np.sin(angles[angles != 0]), poles.dtype)
        return Prototype(zeros, poles, one, tuple(angles == 0))
    if family == "butter":
        fixed = -np.exp(1j * angles)
    else:
        import scipy.signal  # It takes longer to import than all of jfft.

        _, fixed, _ = scipy.signal.besselap(order, family.removeprefix("bessel_"))
    poles = jnp.asarray(fixed, np.promote_types(dtype, np.complex64))
    return _all_pole(poles, one, fixed.imag == 0)


def _all_pole(poles: jax.Array, level: jax.Array, is_real: np.ndarray) -> Prototype:
    return Prototype(poles[:0], poles, level, tuple(is_real))


def _excess(decibels: jax.Array) -> jax.Array:
    """Return the epsilon for which a power gain of 1 / (1 + epsilon^2) is that many dB down."""
    return jnp.sqrt(jnp.expm1(decibels * (np.log(10) / 10).item()))


def _level(order: int, rp: jax.Array) -> jax.Array:
    """An odd order starts at the top of the passband's ripple, and an even one at the bottom."""
    return jnp.ones_like(rp) if order % 2 else 10 ** (-rp / 20)


def _on_ellipse(angles: np.ndarray, spread: jax.Array) -> jax.Array:
    """Return Chebyshev's poles, which are i sin(-angles + i spread)."""
    cos, sin = (jnp.asarray(f(angles), spread.dtype) for f in (np.cos, np.sin))
    return -lax.complex(jnp.sinh(spread) * cos, jnp.cosh(spread) * sin)


def _elliptic(angles: np.ndarray, rp: jax.Array, rs: jax.Array) -> Prototype:
    """Compute Chebyshev's poles with Jacobi's sn in place of the sine, and the zeros i / (k sn).

    The modulus k is the ratio of the passband's edge to the stopband's. It follows from the degree
    equation: its nome q is the order-th root of the nome of the ratio of the two excesses.
    """
    order, passband = len(angles), _excess(rp)
    log_nome, spread = (x / order for x in _landen(passband / _excess(rs), 1 / passband))
    upper, in_pairs = angles[angles >= 0], slice(order % 2, None)
    sn_of_sine, modulus = _jacobi_products(log_nome)
    zeros = 1j / (modulus * sn_of_sine(jnp.asarray(np.sin(upper[in_pairs]), rp.dtype)))
    poles = 1j * sn_of_sine(-1j * _on_ellipse(upper, spread))
    return Prototype(
        jnp.concatenate([zeros, zeros.conj()]),
        jnp.concatenate([poles, poles[in_pairs].conj()]),
        _level(order, rp),
        tuple(np.arange(order) < order % 2),
    )


def _landen(modulus: jax.Array, height: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Return the logarithm of a modulus's nome, and the y for which sn(2 K i y / pi) = i height.

    Each of Landen's descending steps squares the nome and keeps y. In the end the modulus k is so
    small that the nome is k^2 / 16 and sn is the sine. k would underflow, so its logarithm is kept.
    """

    def step(state: tuple[jax.Array, jax.Array], unused: None) -> tuple[Any, None]:
        log_k, height = state
        complement = jnp.sqrt(-jnp.expm1(2 * log_k))
        height *= (1 + complement) / (1 + jnp.hypot(1, jnp.exp(log_k) * height))
        return (2 * (log_k - jnp.log1p(complement)), height), None

    # Inside `shard_map`, both have to vary from the start if either ripple does.
    start = jnp.log(modulus), height * jnp.ones_like(modulus)
    (log_k, height), _ = lax.scan(step, start, length=_LANDEN_STEPS)
    return 2 * (log_k - np.log(4).item()) / 2**_LANDEN_STEPS, jnp.arcsinh(height)


def _jacobi_products(log_nome: jax.Array) -> tuple[Callable[[jax.Array], jax.Array], jax.Array]:
    """Return the function that maps sin x to sn(2 K x / pi), and the modulus, for a nome q.

    Each is a product over m from 1, which multiplies by the even factors and divides by the odd.
    For sn they are 1 + 4 q^m sin^2 x / (1 - q^m)^2, and for the modulus (1 + q^m)^4.
    """
    m = np.arange(1, _FACTORS + 1, dtype=log_nome.dtype)
    powers = jnp.exp(m * log_nome)
    weights = 4 * powers / jnp.expm1(m * log_nome) ** 2

    def log_product(excesses: jax.Array) -> jax.Array:
        return ((-1) ** m * jnp.log1p(excesses)).sum(-1)

    def sn_of_sine(sine: jax.Array) -> jax.Array:
        return sine * jnp.exp(log_product(weights * sine[..., None] ** 2) - log_product(weights))

    return sn_of_sine, 4 * jnp.exp(log_nome / 2 + 4 * log_product(powers))

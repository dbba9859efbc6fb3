"""The analog low-pass filters with a cut-off of 1 from which the classical designs start.

Each is computed in JAX, so that its ripples may be traced, and has its roots in SciPy's order.
"""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

# Each Landen step doubles the digits. Eight are enough even if `rs` is within 0.1% of `rp`.
_LANDEN_STEPS = 8
# This many factors give sn in double precision for any transition band that is wider than 1e-13.
_SN_FACTORS = 128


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
    upper = jnp.asarray(angles[angles >= 0], rp.dtype)
    in_pairs = slice(order % 2, None)

    peak = _unscaled_sn(jnp.full_like(rp, np.pi / 2), log_nome).real
    modulus = 4 * jnp.exp(log_nome / 2) * peak**2
    zeros = 1j * (peak / (modulus * _unscaled_sn(upper[in_pairs], log_nome).real))
    poles = 1j * _unscaled_sn(1j * spread - upper, log_nome) / peak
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


def _unscaled_sn(x: jax.Array, log_nome: jax.Array) -> jax.Array:
    """Return a multiple of sn(2 K x / pi), by Jacobi's product.

    That is sin x times (1 - q^m exp(2 i x)) (1 - q^m exp(-2 i x)) for each even m above 0, and
    divided by the same for each odd m.
    """
    m = np.arange(1, _SN_FACTORS + 1, dtype=log_nome.dtype)
    exponents = m * log_nome + x[..., None, None] * np.complex64([[2j], [-2j]])
    logarithms = jnp.log1p(-jnp.exp(exponents)).sum(-2)
    return jnp.sin(x) * jnp.exp((logarithms[..., 1::2] - logarithms[..., ::2]).sum(-1))

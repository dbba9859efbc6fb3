"""Classical filter design in JAX, for parameters that are traced.

A low-pass prototype with a cut-off of 1 is moved to its band, and then to the z-plane by the
bilinear transform s = (z - 1) / (z + 1). Roots that are real stay exactly so throughout.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def design(
    numpy: Any,
    edges: jax.Array,
    ripple: jax.Array,
    fs: jax.Array,
    *,
    family: str,
    order: int,
    band: str,
    is_analog: bool,
    output: str,
) -> Any:
    """Return the filter in the form `output`. `numpy` is unused, since this is always traced."""
    zeros, poles, level = _prototype(family, order, ripple)
    edges = edges.ravel() if is_analog else jnp.tan(np.pi * edges.ravel() / fs)
    is_band, is_inverted = len(edges) == 2, band in ("highpass", "bandstop")
    width, centre_squared = (edges[1] - edges[0], edges.prod()) if is_band else (edges[0], 0.0)

    def scaled(roots: jax.Array) -> jax.Array:
        return width / roots if is_inverted else width * roots

    def moved(roots: jax.Array, is_frozen: Any = False) -> jax.Array:
        roots = scaled(roots)
        if not is_band:
            return roots
        squares = roots**2 / 4 - centre_squared
        offsets = jnp.sqrt(jnp.where(is_frozen, 1, squares))
        offsets = jnp.where(is_frozen, jnp.sqrt(lax.stop_gradient(squares)), offsets)
        return jnp.concatenate([roots / 2 + offsets, roots / 2 - offsets])

    # In a band filter a real pole becomes two, which have no derivative where they meet. Their
    # quadratic does have a derivative there, so it is computed directly and not from the roots.
    is_real = (2 * np.arange(order) == order - 1) & is_band & (output != "zpk")
    r, c = scaled(poles)[order // 2].real, centre_squared
    quadratic = jnp.stack([1, -r, c] if is_analog else [1 - r + c, 2 * c - 2, 1 + r + c])
    quadratic, is_quadratic = quadratic / quadratic[0], np.tile(is_real, len(edges))

    # The prototype's zeros at infinity stay there, or move to the origin or to the notch.
    spare = jnp.zeros(order - len(zeros), poles.dtype)
    notch = 1j * jnp.sqrt(centre_squared) if band == "bandstop" else 0
    extra = {"lowpass": [], "bandstop": [spare + notch, spare - notch]}.get(band, [spare])
    z, p = jnp.concatenate([moved(zeros), *extra]), moved(poles, is_real)
    if is_analog:
        gain = (
            level
            if is_inverted
            else level * (jnp.prod(-poles * width) / jnp.prod(-zeros * width)).real
        )
        factors = gain[None]
    else:
        # The gain is the response at z = infinity, or s = 1, which maps to this s in the prototype.
        s = ((1 + centre_squared) / width) ** (-1 if is_inverted else 1)
        factors = jnp.abs(jnp.concatenate([1 - s / zeros, spare + 1]) / (1 - s / poles))
        factors = jnp.concatenate([level[None], factors])
        z = jnp.concatenate([(1 + z) / (1 - z), -jnp.ones(len(p) - len(z), p.dtype)])
        p = (1 + p) / (1 - p)

    if output == "zpk":
        return z, p, factors.prod()
    if output == "ba":
        a = _polynomial(p[~is_quadratic])
        a = jnp.convolve(a, quadratic, precision=lax.Precision.HIGHEST) if is_real.any() else a
        return factors.prod() * _polynomial(z), a
    sos, leaders = _sections(z, p)
    if is_real.any():
        sos = sos.at[:, 3:].set(
            jnp.where(jnp.asarray(is_quadratic)[leaders, None], quadratic, sos[:, 3:])
        )
    return _with_gain(sos, factors)


def _prototype(family: str, order: int, ripple: jax.Array) -> tuple[jax.Array, ...]:
    """Return the low-pass prototype's zeros, its poles and its gain at zero frequency."""
    angles = np.pi * np.arange(1 - order, order, 2) / (2 * order)
    cos, sin = (jnp.asarray(f(angles), ripple.dtype) for f in (np.cos, np.sin))
    level, excess = jnp.ones_like(ripple), jnp.sqrt(jnp.expm1(ripple * (np.log(10) / 10).item()))
    if family == "butter":
        poles = -lax.complex(cos, sin)
        return poles[:0], poles, level
    spread = jnp.arcsinh(1 / excess if family == "cheby1" else excess) / order
    poles = -lax.complex(jnp.sinh(spread) * cos, jnp.cosh(spread) * sin)
    if family == "cheby1":
        return poles[:0], poles, level if order % 2 else 10 ** (-ripple / 20)
    return jnp.asarray(1j / np.sin(angles[angles != 0]), poles.dtype), 1 / poles, level


def _polynomial(roots: jax.Array) -> jax.Array:
    """Return the real coefficients of the monic polynomial that has these roots."""

    def times_factor(coefficients: jax.Array, root: jax.Array) -> tuple[jax.Array, None]:
        return coefficients - root * jnp.roll(coefficients, 1), None

    one = jnp.concatenate([jnp.ones_like(roots, shape=1), jnp.zeros_like(roots)])
    return lax.scan(times_factor, one, roots)[0].real


def _sections(zeros: jax.Array, poles: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Pair the roots into sections, and also return the index of one pole of each section.

    As in SciPy, the sharpest poles take the zeros that are nearest to them, and go last.
    """
    zeros, poles = (jnp.pad(roots, (0, len(roots) % 2)) for roots in (zeros, poles))

    def take_pair(
        roots: jax.Array, is_free: jax.Array, distance: jax.Array
    ) -> tuple[jax.Array, ...]:
        """Take the nearest free root, with its conjugate or else with the next real root.

        Return its index, the pair's quadratic, and which roots are still free.
        """
        places, distance = jnp.arange(len(roots)), lax.stop_gradient(distance)
        first = jnp.where(is_free & (roots.imag >= 0), distance, np.inf).argmin()
        is_free &= places != first
        root = roots[first]
        to_mirror = jnp.where(roots.imag < 0, abs(lax.stop_gradient(roots - root.conj())), np.inf)
        to_partner = jnp.where(
            root.imag == 0, jnp.where(roots.imag == 0, distance, np.inf), to_mirror
        )
        second = jnp.where(is_free, to_partner, np.inf).argmin()
        row = jnp.stack([jnp.ones_like(root), -root - roots[second], root * roots[second]]).real
        return first, row, is_free & (places != second)

    def step(free: tuple[jax.Array, jax.Array], unused: None) -> tuple[Any, Any]:
        pole, a, free_poles = take_pair(poles, free[0], abs(1 - abs(lax.stop_gradient(poles))))
        _, b, free_zeros = take_pair(zeros, free[1], abs(lax.stop_gradient(zeros - poles[pole])))
        return (free_poles, free_zeros), (jnp.concatenate([b, a]), pole)

    free = jnp.ones_like(poles, bool), jnp.ones_like(zeros, bool)
    return lax.scan(step, free, length=len(poles) // 2, reverse=True)[1]


def _with_gain(sos: jax.Array, factors: jax.Array) -> jax.Array:
    """Put the gain into the first section, or share it if the signal would underflow there."""
    logarithm, sections = jnp.log(factors).sum(), len(sos)
    is_tiny = logarithm < np.log(jnp.finfo(sos.dtype).tiny) / 2
    first = jnp.where(jnp.arange(sections) == 0, jnp.where(is_tiny, 1, factors).prod(), 1)
    gains = jnp.where(is_tiny, jnp.exp(logarithm / sections), first)
    return jnp.concatenate([sos[:, :3] * gains[:, None], sos[:, 3:]], axis=1)

"""Classical filter design in JAX, for parameters that are traced.

A low-pass prototype with a cut-off of 1 is moved to its band, and then to the z-plane by the
bilinear transform s = (z - 1) / (z + 1). Roots that are real stay exactly so throughout.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core import compat
from jfft._sharded.gather import gather_axes
from jfft.signal._design.polynomials import from_roots
from jfft.signal._design.prototypes import Prototype, prototype


def design(
    numpy: Any,
    edges: jax.Array,
    fs: jax.Array,
    *ripples: jax.Array,
    family: str,
    order: int,
    band: str,
    is_analog: bool,
    output: str,
) -> Any:
    """Return the filters in the form `output`. `numpy` is unused, since this is always traced."""
    edges = by_filter(edges, band)
    edges = gather_axes(edges, [edges.ndim - 1])
    edges = edges if is_analog else jnp.tan(np.pi * edges / fs)
    low_pass = prototype(family, order, edges.dtype, *ripples)
    one = functools.partial(_one_filter, band=band, is_analog=is_analog, output=output)
    return _for_each_filter(one, edges, low_pass)


def by_filter(edges: Any, band: str) -> Any:
    """Reshape cut-offs to (..., edges of one filter). As in SciPy, a list of one is one filter."""
    return edges if "band" in band or edges.shape == (1,) else edges[..., None]


def _for_each_filter(function: Callable[..., Any], edges: jax.Array, low_pass: Prototype) -> Any:
    """Map a function over the leading axes of `edges`."""
    for _ in edges.shape[:-1]:
        function = jax.vmap(function, (0, None))
    if any(parts := compat.partitions(edges)[:-1]):
        # Under a `vmap` over an explicit mesh axis, JAX cannot join a mapped array to a constant.
        mesh, spec = jax.typeof(edges).sharding.mesh, jax.P(*parts)
        function = jax.shard_map(
            function,
            mesh=mesh,
            in_specs=(spec, jax.P()),
            out_specs=spec,
            axis_names=frozenset(mesh.explicit_axes),
        )
    return function(edges, low_pass)


def _one_filter(
    edges: jax.Array, low_pass: Prototype, *, band: str, is_analog: bool, output: str
) -> Any:
    zeros, poles, level = low_pass.zeros, low_pass.poles, low_pass.level
    order = len(poles)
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
    is_real = np.array(low_pass.is_real) & is_band & (output != "zpk")
    r, c = scaled(poles)[is_real.argmax()].real, centre_squared
    quadratic = jnp.stack([1, -r, c] if is_analog else [1 - r + c, 2 * c - 2, 1 + r + c])
    quadratic, is_quadratic = quadratic / quadratic[0], np.tile(is_real, len(edges))

    # The prototype's zeros at infinity stay there, or move to the origin or to the notch.
    spare = jnp.zeros(order - len(zeros), poles.dtype)
    notch = 1j * jnp.sqrt(centre_squared) if band == "bandstop" else 0
    extra = {"lowpass": [], "bandstop": [spare + notch, spare - notch]}.get(band, [spare])
    z, p = jnp.concatenate([moved(zeros), *extra]), moved(poles, is_real)
    if is_analog:
        # Each pole is divided by its zero first, since the product of the poles can overflow.
        ratios = jnp.abs(poles * jnp.concatenate([1 / zeros, spare + width]))
        factors = level[None] if is_inverted else jnp.concatenate([level[None], ratios])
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
        a = from_roots(jnp, p[~is_quadratic]).real
        a = jnp.convolve(a, quadratic, precision=lax.Precision.HIGHEST) if is_real.any() else a
        return factors.prod() * from_roots(jnp, z).real, a
    sos, leaders = _sections(z, p)
    if is_real.any():
        sos = sos.at[:, 3:].set(
            jnp.where(jnp.asarray(is_quadratic)[leaders, None], quadratic, sos[:, 3:])
        )
    return _with_gain(sos, factors)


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

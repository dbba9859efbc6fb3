"""One long transform along an axis that stays split: the four-step algorithm, in three exchanges.

Read the n points as rows of m, so that j = m r + c, and the bins as k = u + (n / m) v. Then

    y[u + (n / m) v] = sum_c w_m^(c v) w_n^(c u) sum_r w_(n / m)^(r u) x[m r + c]

with w_n an n-th root of unity. Devices start with whole rows. They exchange to transform the
columns (r to u), back to transform the rows (c to v), and once more, since v is the major part of
k. Padding or cropping the signal adds or drops whole rows, so it needs no exchange of its own.
"""

import fractions
import math

import jax
import jax.numpy as jnp
from jax import lax

from jfft._primitives import phases
from jfft._primitives.arrays import resize
from jfft._primitives.fourier.dft import Dft, Kind, free_scale
from jfft._sharded.layout import exchange, group_size

EXCHANGES = 3


def can_split(size: int, n: int, devices: int) -> bool:
    """Return whether this method suits an axis of that size, cropped or padded to n."""
    return size > 0 and math.gcd(size, n) % devices**2 == 0


def four_step(x: jax.Array, dft: Dft, names: tuple[str, ...]) -> jax.Array:
    """Compute a complex DFT along an axis that the mesh axes `names` split, inside `shard_map`."""
    (axis,), devices = dft.axes, group_size(names)
    width = math.gcd(x.shape[axis], dft.n // devices)
    rows = dft.n // width
    before, after = x.shape[:axis], x.shape[axis + 1 :]
    by_rows, by_columns = (
        tuple(names if i == split else () for i in range(x.ndim + 1)) for split in (axis, axis + 1)
    )
    shape = (*before, rows, width, *after)
    given = (*before, x.shape[axis] * devices // width, width, *after)

    x = x.reshape(*before, x.shape[axis] // width, width, *after)
    x = resize(exchange(x, given, by_rows, by_columns), {axis: rows})
    x = Dft(Kind.COMPLEX, (axis,), rows, dft.sign, dft.scale / free_scale(width, dft.sign))(x)
    x = _twiddled(exchange(x, shape, by_columns, by_rows), dft, lax.axis_index(names))
    x = Dft(Kind.COMPLEX, (axis + 1,), width, dft.sign, free_scale(width, dft.sign))(x)
    x = jnp.swapaxes(exchange(x, shape, by_rows, by_columns), axis, axis + 1)
    return lax.collapse(x, axis, axis + 2)


def _twiddled(x: jax.Array, dft: Dft, device: jax.Array) -> jax.Array:
    """Multiply by the twiddle factors w_n^(c u).

    Writing c as two digits makes them two small tables, where one would be as large as a shard.
    """
    (axis,) = dft.axes
    rows, width = x.shape[axis : axis + 2]
    base = next(d for d in range(math.isqrt(width), 0, -1) if width % d == 0)
    y = x.reshape(*x.shape[: axis + 1], width // base, base, *x.shape[axis + 2 :])
    u = device * rows + jnp.arange(rows, dtype=device.dtype)
    for digit, weight in ((axis + 1, base), (axis + 2, 1)):
        step = phases.constant(fractions.Fraction(dft.sign * weight, dft.n), x.real.dtype)
        turns = phases.multiple(phases.multiple(step, u[:, None]), jnp.arange(y.shape[digit])[None])
        others = [i for i in range(y.ndim) if i not in (axis, digit)]
        y *= jnp.expand_dims(phases.phasor(turns), others)
    return y.reshape(x.shape)

"""Extends a signal past its ends, along its last axis."""

from collections.abc import Collection, Sequence

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core.arguments import one_of
from jfft._primitives.arrays import resize

# SciPy's filters and spectra have these names for the modes of `extend`. Each accepts a few.
# Their "constant" repeats the end samples, where NumPy's pads with one value.
_SCIPY_NAMES = {
    "zeros": "constant",
    "constant": "edge",
    "edge": "edge",
    "even": "reflect",
    "odd": "antireflect",
}


def extension_mode(name: str, value: str | None, accepted: Collection[str | None]) -> str:
    """Check an argument such as `padtype`, and return the mode of `extend`. None means zeros."""
    return _SCIPY_NAMES[one_of(name, value, accepted) or "zeros"]


def extend(
    x: jax.Array, before: int, after: int, mode: str, value: jax.Array | None = None
) -> jax.Array:
    """Add samples to both ends of the last axis. They may be more than the signal has.

    Args:
        x: the signal, with at least one sample.
        before, after: how many samples to add.
        mode: a mode of `jnp.pad`, or one of these from `scipy.signal.upfirdn`: "antireflect" for a
            point reflection in the end sample, "antisymmetric" for a mirror image of the opposite
            sign, "smooth" for the line through the two end samples, and "line" for the line
            through the first and the last.
        value: the samples of the mode "constant", which by default are zeros.
    """
    n, others = x.shape[-1], [(0, 0)] * (x.ndim - 1)
    if mode == "constant":
        widths = [*others, (before, after)]
        return jnp.pad(x, widths) if value is None else pad_with(x, widths, value)
    if mode in ("smooth", "line"):
        return _along_lines(x, before, after, gap=n - 1 if mode == "line" else min(n - 1, 1))
    if mode == "antisymmetric":
        period = jnp.concatenate([x, -x[..., ::-1]], -1)
        return extend(period, before, max(after - n, 0), "wrap")[..., : before + n + after]
    if mode == "antireflect":
        return jnp.pad(x, [*others, (before, after)], "reflect", reflect_type="odd")
    if mode in ("reflect", "symmetric", "wrap") and max(before, after) >= n:
        return _tiled(x, before, after, mode)
    if mode in ("edge", "linear_ramp"):
        return _from_ends(x, before, after, fades=mode == "linear_ramp")
    return jnp.pad(x, [*others, (before, after)], mode)


def pad_with(x: jax.Array, widths: Sequence[tuple[int, int]], value: jax.Array) -> jax.Array:
    """Pad any axes with a scalar. JAX 0.10 cannot transpose `lax.pad` in that value alone."""
    for axis, pair in enumerate(widths):
        if any(pair):
            empty = lax.slice_in_dim(x, 0, 0, axis=axis)  # It gives the margins x's sharding.
            head, tail = (resize(empty, {axis: width}) + value.astype(x.dtype) for width in pair)
            x = jnp.concatenate([head, x, tail], axis)
    return x


def _tiled(x: jax.Array, before: int, after: int, mode: str) -> jax.Array:
    """Repeat one period, since the program of `jnp.pad` grows with each repeat of the signal."""
    n = x.shape[-1]
    rest = {"reflect": x[..., 1:-1], "symmetric": x, "wrap": x[..., :0]}[mode]
    period = jnp.concatenate([x, rest[..., ::-1]], -1)
    first = -before % period.shape[-1]
    stop = first + before + n + after
    return jnp.tile(period, -(-stop // period.shape[-1]))[..., first:stop]


def _from_ends(x: jax.Array, before: int, after: int, *, fades: bool) -> jax.Array:
    """Hold each end, or fade it to zero. `jnp.pad` would also slice the ends of a sharded batch."""

    def margin(end: jax.Array, count: int) -> jax.Array:
        if fades:
            return end * lax.broadcast_to_rank(jnp.arange(count).astype(x.dtype) / count, x.ndim)
        return jnp.broadcast_to(end, (*x.shape[:-1], count))

    head, tail = margin(x[..., :1], before), margin(x[..., -1:], after)
    return jnp.concatenate([head, x, tail[..., ::-1]], -1)


def _along_lines(x: jax.Array, before: int, after: int, gap: int) -> jax.Array:
    """Continue each end along the line through it and the sample that lies `gap` further in."""

    def ray(end: jax.Array, inner: jax.Array, count: int) -> jax.Array:
        steps = lax.broadcast_to_rank(jnp.arange(1, count + 1).astype(x.dtype), x.ndim)
        return end + (end - inner) * (steps / max(gap, 1))

    head = ray(x[..., :1], x[..., gap, None], before)[..., ::-1]
    return jnp.concatenate([head, x, ray(x[..., -1:], x[..., -1 - gap, None], after)], -1)

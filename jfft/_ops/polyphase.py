"""Changes of rate by a ratio of integers. No signal is ever stuffed with zeros."""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core.arguments import int_if_whole, real_scalar, static_int, static_length
from jfft._core.axes import length_along
from jfft._core.dtypes import cast_to_input_dtype
from jfft._dispatch.run import run
from jfft._ops.convolution import along_last
from jfft._ops.padding import extend
from jfft._ops.signals import signal_last, to_weights

# The modes of `upfirdn`, which are all modes of `extend`.
MODES = (
    "constant",
    "symmetric",
    "reflect",
    "edge",
    "wrap",
    "smooth",
    "antisymmetric",
    "antireflect",
    "line",
)

# The further modes of `resample_poly`: a statistic that is subtracted first, and added back after.
LEVELS: dict[str, Any] = {
    "mean": jnp.mean,
    "median": jnp.median,
    "minimum": jnp.min,
    "maximum": jnp.max,
}


def lowest_terms(**rates: Any) -> tuple[int, int]:
    """Check two rates, given under their arguments' names, and cancel their common factors."""
    first, second = (static_length(k, int_if_whole(v)) for k, v in rates.items())
    return first // math.gcd(first, second), second // math.gcd(first, second)


def resample_with(
    h: Any, x: Any, up: int, down: int, axis: int, mode: str = "constant", cval: Any = None
) -> jax.Array:
    """Compute `resample_poly` with the taps h, which have a gain of 1 and are centred."""
    axis = static_int("axis", axis)
    count = -(-length_along("x", x, axis) * up // down)
    options = {"up": up, "down": down, "offset": (h.shape[0] - 1) // 2, "count": count, "gain": up}
    return run_polyphase(h, x, 0 if cval is None else cval, mode, axis=axis, **options)


def run_polyphase(h: Any, x: Any, cval: Any, mode: str, **options: int) -> jax.Array:
    """Extend x by a mode of `MODES` or `LEVELS`, and filter it as one cached program.

    The options are `axis`, `up`, `down`, the `offset` of the first output at the raised rate, the
    `count` of outputs, and a `gain` for the taps.
    """
    cval = real_scalar("cval", cval)
    is_zero = mode == "constant" and isinstance(cval, float) and cval == 0
    return run(_filter, h, x, cval, mode=None if is_zero else mode, **options)


def _filter(
    h: jax.Array,
    signal: jax.Array,
    cval: jax.Array,
    *,
    mode: str | None,
    axis: int,
    up: int,
    down: int,
    offset: int,
    count: int,
    gain: int,
) -> jax.Array:
    x = signal_last("x", signal, axis)
    h = to_weights("h", h, x) * float(gain)
    level = _level(x, mode) if mode in LEVELS else None
    if level is not None:
        x = x - level
    elif mode is not None:
        margin = -(-len(h) // up)
        x, offset = extend(x, margin, margin, mode, cval), offset + margin * up
    y = along_last(x, h, offset, count, up, down)
    y = y if level is None else y + level.astype(y.dtype)
    return cast_to_input_dtype(jnp.moveaxis(y, -1, axis), signal)


def _level(x: jax.Array, name: str) -> jax.Array:
    """Return the statistic along the last axis. As in NumPy, real parts order complex numbers."""
    if name == "mean" or not jnp.iscomplexobj(x):
        return LEVELS[name](x, axis=-1, keepdims=True)
    n, ordered = x.shape[-1], lax.complex(*lax.sort((x.real, x.imag), num_keys=2))
    first = {"minimum": 0, "median": (n - 1) // 2, "maximum": n - 1}[name]
    last = n // 2 if name == "median" else first
    return ordered[..., first : last + 1].mean(-1, keepdims=True)

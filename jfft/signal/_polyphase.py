"""Changes of rate by a ratio of integers. No signal is ever stuffed with zeros."""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft import _arguments
from jfft._arguments import ArrayLike
from jfft._memory.run import run
from jfft._sharded.gather import gather_axes
from jfft._transforms.convolution import along_last
from jfft._transforms.signals import extend, length_along, signal_last
from jfft.signal._firwin import firwin
from jfft.signal._iir import sosfilt
from jfft.signal._precision import coefficients, restored
from jfft.signal._windows import Window, is_named
from jfft.signal._zero_phase import sosfiltfilt

_MODES = (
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
_LEVELS: dict[str, Any] = {
    "mean": jnp.mean,
    "median": jnp.median,
    "minimum": jnp.min,
    "maximum": jnp.max,
}


def upfirdn(
    h: ArrayLike,
    x: ArrayLike,
    up: int = 1,
    down: int = 1,
    axis: int = -1,
    mode: str = "constant",
    cval: ArrayLike = 0,
) -> jax.Array:
    """Upsample with zeros, convolve in full, and downsample, as `scipy.signal.upfirdn`.

    Args:
        h: the taps. Differentiable.
        x: the signal. Differentiable.
        up, down: the factors.
        axis: the time axis.
        mode: how `x` goes on past its ends: "constant", "symmetric", "reflect", "edge", "wrap",
            "smooth", "antisymmetric", "antireflect" or "line".
        cval: the value for "constant".

    Examples:
        >>> jfft.signal.upfirdn([0.5, 1, 0.5], jnp.array([2.0, 4.0]), up=2)
        Array([1., 2., 3., 4., 2.], dtype=float32)
    """
    caller = "jfft.signal.upfirdn"
    h, x = _as_taps(caller, "h", h), _arguments.as_signal(caller, "x", x)
    up, down = (
        _arguments.static_length(caller, "up", up),
        _arguments.static_length(caller, "down", down),
    )
    axis = _arguments.static_int(caller, "axis", axis)
    count = ((length_along(caller, "x", x, axis) - 1) * up + h.shape[0] - 1) // down + 1
    mode = _arguments.choice(caller, "mode", mode, _MODES)
    return _call(
        caller, h, x, cval, mode, axis=axis, up=up, down=down, offset=0, count=count, gain=1
    )


def resample_poly(
    x: ArrayLike,
    up: int,
    down: int,
    axis: int = 0,
    window: Window = ("kaiser", 5.0),
    padtype: str = "constant",
    cval: ArrayLike | None = None,
) -> jax.Array:
    """The signal at `up / down` times its rate, with no delay, as `scipy.signal.resample_poly`.

    Args:
        x: the signal. Differentiable. The result has `ceil(len(x) * up / down)` samples.
        up, down: the factors.
        axis: the time axis, which is by default the first.
        window: the window of the low-pass filter, as for `get_window`, or an array of its taps.
            Differentiable.
        padtype: a `mode` of `upfirdn`, or "mean", "median", "minimum" or "maximum".
        cval: the value for "constant"; by default 0.

    Examples:
        >>> jfft.signal.resample_poly(jnp.ones((8, 44100)), 160, 441, axis=-1).shape
        (8, 16000)
    """
    caller = "jfft.signal.resample_poly"
    up, down = lowest_terms(caller, up=up, down=down)
    padtype = _arguments.choice(caller, "padtype", padtype, (*_MODES, *_LEVELS))
    if cval is not None and padtype != "constant":
        raise ValueError(f'{caller}: cval is {cval}, but padtype is not "constant". Leave it out.')
    if up == down:  # Nothing is padded, and a level that is taken off and put back would round.
        padtype = "constant"
    return resample_with(
        caller, lowpass(caller, window, up, down), x, up, down, axis, padtype, cval
    )


def decimate(
    x: ArrayLike,
    q: int,
    n: int | None = None,
    ftype: str = "iir",
    axis: int = -1,
    zero_phase: bool = True,
) -> jax.Array:
    """Every `q`-th sample after a low-pass filter, as `scipy.signal.decimate`.

    Args:
        x: the signal. Differentiable.
        q: the factor.
        n: the order of the filter; by default 8 for "iir" and `20 * q` for "fir".
        ftype: "iir" for a Chebyshev filter, or "fir" for a Hamming window.
        axis: the time axis.
        zero_phase: whether to cancel the filter's delay.

    Examples:
        >>> jfft.signal.decimate(jnp.ones((2, 1001)), 4).shape
        (2, 251)
    """
    caller = "jfft.signal.decimate"
    x, axis = _arguments.as_signal(caller, "x", x), _arguments.static_int(caller, "axis", axis)
    q, is_fir = (
        _arguments.static_length(caller, "q", q),
        _arguments.choice(caller, "ftype", ftype, ("iir", "fir")) == "fir",
    )
    n = (20 * q if is_fir else 8) if n is None else _arguments.static_length(caller, "n", n)
    is_centred, length = (
        _arguments.static_flag(caller, "zero_phase", zero_phase),
        length_along(caller, "x", x, axis),
    )
    if not is_fir:
        if is_centred and length <= 3 * (n + 1):
            raise ValueError(
                f"{caller}: x has {length} samples, but the padding needs more than {3 * (n + 1)}. "
                f'Pass a longer signal, or ftype="fir".'
            )
        return run(caller, _decimate_iir, x, q=q, order=n, axis=axis, is_centred=is_centred)
    h = np.ones(1) if q == 1 else windowed_lowpass(n + 1, 1 / q, "hamming")
    offset = (len(h) - 1) // 2 if is_centred else 0
    return _call(
        caller,
        h,
        x,
        0,
        "constant",
        axis=axis,
        up=1,
        down=q,
        offset=offset,
        count=-(-length // q),
        gain=1,
    )


def _as_taps(caller: str, name: str, taps: Any) -> Any:
    array = _arguments.as_signal(caller, name, taps)
    if len(shape := _arguments.shape_of(array)) != 1 or 0 in shape:
        raise ValueError(f"{caller}: {name} has shape {shape}. Pass taps along one axis.")
    return array


def lowest_terms(caller: str, **rates: Any) -> tuple[int, int]:
    first, second = (
        _arguments.static_length(caller, k, _arguments.whole(v)) for k, v in rates.items()
    )
    return first // math.gcd(first, second), second // math.gcd(first, second)


def lowpass(caller: str, window: Any, up: int, down: int) -> Any:
    """The taps of `resample_poly`, with a gain of 1."""
    if up == down:
        return np.ones(1)
    if not is_named(window):
        return _as_taps(caller, "window", window)
    rate = max(up, down)
    if all(isinstance(part, str | int | float) for part in jax.tree.leaves(window)):
        return windowed_lowpass(20 * rate + 1, 1 / rate, _frozen(window))
    return firwin(20 * rate + 1, 1 / rate, window=window)


def _frozen(window: Any) -> Any:
    return tuple(map(_frozen, window)) if isinstance(window, list | tuple) else window


def windowed_lowpass(taps: int, cutoff: float, window: Any) -> np.ndarray:
    return _cached_lowpass(taps, cutoff, window, _arguments.precision_of(1.0))


@functools.lru_cache(maxsize=8)
def _cached_lowpass(taps: int, cutoff: float, window: Any, precision: Any) -> np.ndarray:
    values = np.array(firwin(taps, cutoff, window=window))
    values.flags.writeable = False
    return values


def resample_with(
    caller: str,
    h: Any,
    x: Any,
    up: int,
    down: int,
    axis: int,
    mode: str = "constant",
    cval: Any = None,
) -> jax.Array:
    x, axis = _arguments.as_signal(caller, "x", x), _arguments.static_int(caller, "axis", axis)
    count = -(-length_along(caller, "x", x, axis) * up // down)
    options = {"up": up, "down": down, "offset": (h.shape[0] - 1) // 2, "count": count, "gain": up}
    return _call(caller, h, x, 0 if cval is None else cval, mode, axis=axis, **options)


def _call(caller: str, h: Any, x: Any, cval: Any, mode: str, **options: int) -> jax.Array:
    cval = _arguments.scalar(caller, "cval", cval)
    is_zero = mode == "constant" and isinstance(cval, float) and cval == 0
    return run(caller, _filter, h, x, cval, mode=None if is_zero else mode, **options)


def _filter(
    caller: str,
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
    x = signal_last(caller, "x", signal, axis)
    h = coefficients(caller, "h", gather_axes(h, [0]), x) * float(gain)
    level = _level(x, mode) if mode in _LEVELS else None
    if level is not None:
        x = x - level
    elif mode is not None:
        margin = -(-len(h) // up)
        x, offset = _extended(x, margin, mode, cval), offset + margin * up
    y = along_last(x, h, offset, count, up, down)
    y = y if level is None else y + level.astype(y.dtype)
    return restored(jnp.moveaxis(y, -1, axis), signal)


def _level(x: jax.Array, name: str) -> jax.Array:
    """Return the statistic along the last axis. As in NumPy, real parts order complex numbers."""
    if name == "mean" or not jnp.iscomplexobj(x):
        return _LEVELS[name](x, axis=-1, keepdims=True)
    n, ordered = x.shape[-1], lax.complex(*lax.sort((x.real, x.imag), num_keys=2))
    first = {"minimum": 0, "median": (n - 1) // 2, "maximum": n - 1}[name]
    last = n // 2 if name == "median" else first
    return ordered[..., first : last + 1].mean(-1, keepdims=True)


def _extended(x: jax.Array, margin: int, mode: str, cval: jax.Array) -> jax.Array:
    n = x.shape[-1]
    if mode == "constant":
        return lax.pad(x, cval.astype(x.dtype), [(0, 0, 0)] * (x.ndim - 1) + [(margin, margin, 0)])
    if mode == "antisymmetric":
        return extend(jnp.concatenate([x, -x[..., ::-1]], -1), margin, max(margin - n, 0), "wrap")
    if mode not in ("smooth", "line"):
        return extend(x, margin, margin, "odd" if mode == "antireflect" else mode)
    first, last, gap = x[..., :1], x[..., -1:], n - 1 if mode == "line" else min(n - 1, 1)
    steps = lax.broadcast_to_rank(jnp.arange(1, margin + 1).astype(x.dtype), x.ndim) / max(gap, 1)
    before = first + (first - x[..., gap, None]) * steps[..., ::-1]
    return jnp.concatenate([before, x, last + (last - x[..., n - 1 - gap, None]) * steps], -1)


def _decimate_iir(
    caller: str, x: jax.Array, *, q: int, order: int, axis: int, is_centred: bool
) -> jax.Array:
    import scipy.signal  # It takes longer to import than all of jfft.

    sos = scipy.signal.cheby1(order, 0.05, 0.8 / q, output="sos")
    y = (sosfiltfilt if is_centred else sosfilt)(sos, x, axis)
    return lax.slice_in_dim(y, 0, None, q, axis)

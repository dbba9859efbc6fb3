"""Changes of rate by a ratio of integers, with a finite filter."""

from __future__ import annotations

import jax

from jfft._core.arguments import one_of, static_int, static_length
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import length_along
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._ops.lowpass import as_taps, lowpass
from jfft._ops.polyphase import LEVELS, MODES, lowest_terms, resample_with, run_polyphase
from jfft._ops.windows import Window


@public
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
    h, x = as_taps("h", h), as_signal("x", x)
    up, down = (
        static_length("up", up),
        static_length("down", down),
    )
    axis = static_int("axis", axis)
    count = ((length_along("x", x, axis) - 1) * up + h.shape[0] - 1) // down + 1
    mode = one_of("mode", mode, MODES)
    return run_polyphase(
        h, x, cval, mode, axis=axis, up=up, down=down, offset=0, count=count, gain=1
    )


@public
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
    up, down = lowest_terms(up=up, down=down)
    padtype = one_of("padtype", padtype, (*MODES, *LEVELS))
    if cval is not None and padtype != "constant":
        raise value_error(f'cval is {cval}, but padtype is not "constant". Leave it out.')
    if up == down:  # Nothing is padded, and a level that is taken off and put back would round.
        padtype = "constant"
    return resample_with(lowpass(window, up, down), x, up, down, axis, padtype, cval)

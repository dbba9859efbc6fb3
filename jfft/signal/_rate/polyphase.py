"""Changes of rate by a ratio of integers, with an FIR filter."""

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
    """Upsample with zeros, apply an FIR filter, and downsample, as `scipy.signal.upfirdn`.

    A NaN, an infinity or a huge outlier spoils only the outputs that depend on it.

    Args:
        h: The filter's taps, a 1-D array. Differentiable.
        x: The signal, a real or complex array. Differentiable.
        up: The upsampling factor, a positive integer.
        down: The downsampling factor, a positive integer.
        axis: The time axis.
        mode: How to extend `x` past its ends: "constant", "symmetric", "reflect", "edge" or "wrap",
            as in `numpy.pad`; "antisymmetric" for a mirror image of the opposite sign;
            "antireflect" for a point reflection in the end sample; "smooth" for the line through
            the two samples at each end; or "line" for the line through the first and the last
            sample.
        cval: The real value that the mode "constant" extends `x` with. Differentiable.

    Returns:
        Every `down`-th sample of the full convolution, with the precision of `x`. It has
        `((length - 1) * up + len(h) - 1) // down + 1` samples along `axis`, for the `length` of `x`
        there.

    Examples:
        >>> jfft.signal.upfirdn([0.5, 1, 0.5], jnp.array([2.0, 4.0]), up=2)
        Array([1., 2., 3., 4., 2.], dtype=float32)
    """
    h, x = as_taps("h", h), as_signal("x", x)
    up, down = static_length("up", up), static_length("down", down)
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
    """Resample to `up / down` times the rate, with no delay, as `scipy.signal.resample_poly`.

    It applies a polyphase low-pass filter. A NaN, an infinity or a huge outlier spoils only the
    outputs that depend on it.

    Args:
        x: The signal, a real or complex array. Differentiable.
        up: The upsampling factor, a positive integer.
        down: The downsampling factor, a positive integer.
        axis: The time axis. By default it is the first.
        window: The window to design the filter with: a name, a tuple of a name and its parameters,
            or a number for a Kaiser window with that beta. A 1-D array is taken as the filter's
            taps. Taps, and a shape parameter such as Kaiser's beta, are differentiable.
        padtype: How to extend `x` past its ends: "constant", "symmetric", "reflect", "edge" or
            "wrap", as in `numpy.pad`; "antisymmetric" for a mirror image of the opposite sign;
            "antireflect" for a point reflection in the end sample; "smooth" for the line through
            the two samples at each end; or "line" for the line through the first and the last
            sample. "mean", "median", "minimum" and "maximum" extend it with that statistic of the
            signal.
        cval: The real value that "constant" extends `x` with. None means 0, and any other `padtype`
            needs None. Differentiable.

    Returns:
        The resampled signal, with the precision of `x`. It has `ceil(length * up / down)` samples
        along `axis`, for the `length` of `x` there.

    Examples:
        >>> jfft.signal.resample_poly(jnp.ones((8, 44100)), 160, 441, axis=-1).shape
        (8, 16000)
    """
    up, down = lowest_terms(up=up, down=down)
    padtype = one_of("padtype", padtype, (*MODES, *LEVELS))
    if cval is not None and padtype != "constant":
        raise value_error(f'cval is {cval}, but padtype is not "constant". Leave it out.')
    if up == down:
        # No padding is needed, and subtracting a level and adding it back would round the signal.
        padtype = "constant"
    return resample_with(
        lowpass(window, up, down), as_signal("x", x), up, down, axis, padtype, cval
    )

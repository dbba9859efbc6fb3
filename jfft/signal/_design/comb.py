"""Comb filters: a first-order filter whose delay is stretched to one period of the fundamental."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import check_static, one_of, positive_scalar, static_flag
from jfft._core.arrays import ArrayLike
from jfft._core.axes import broadcast_shapes
from jfft._core.errors import value_error
from jfft._core.parameters import check_frequencies, positive_parameter, real_parameter
from jfft._core.public import public
from jfft.signal._design.precision import evaluate_design

# How far a fundamental in double precision may be from `fs / period`, as a fraction of `fs`.
_SLACK = 1e-14


@public
def iircomb(
    w0: ArrayLike, Q: ArrayLike, ftype: str = "notch", fs: float = 2.0, *, pass_zero: bool = False
) -> tuple[jax.Array, jax.Array]:
    """Design a filter that removes or keeps a frequency's harmonics, as `scipy.signal.iircomb`.

    `w0` and `Q` may be arrays, which broadcast and give a batch of filters. `w0` and `fs` set the
    length of the result, so they cannot be traced; a cascade of `iirnotch` filters can follow a
    fundamental that is learned. A traced `Q` is not checked.

    Args:
        w0: The fundamental frequency, which is the spacing of the comb's teeth. It is below
            `fs / 2`, and `fs / w0` is a whole number, the filter's order.
        Q: The quality factor, above 0. Each tooth is `w0 / Q` wide at -3 dB, so the filter is
            stable only above 1. Differentiable.
        ftype: "notch" to remove the teeth's frequencies, or "peak" to keep only those.
        fs: The sampling rate, in the unit of `w0`. The default makes `w0` a fraction of the Nyquist
            frequency.
        pass_zero: Whether the filter passes zero frequency and the multiples of `w0`. If not, it
            blocks them. So by default the notches are on the multiples, and the peaks are midway
            between them.

    Returns:
        The numerator and the denominator `(b, a)`, each of shape (..., order + 1), where the
        leading axes are those of the broadcast parameters. In a batch, the shorter filters end in
        zeros. They are JAX arrays, with one exception: if `jax_enable_x64` is off, `Q` is not
        traced, and float32 cannot hold every filter's response to 0.1%, they are NumPy arrays in
        double precision, with a warning.

    Examples:
        >>> b, a = jfft.signal.iircomb(50, 30, fs=1000)
        >>> abs(jfft.signal.freqz(b, a, [50.0, 75.0, 100.0], fs=1000)[1]).round()
        Array([0., 1., 0.], dtype=float32)
    """
    periods, quality = _periods(w0, fs), positive_parameter("Q", Q)
    broadcast_shapes(w0=periods, Q=quality)
    options: dict[str, Any] = {
        "order": int(periods.max(initial=0)),
        "is_notch": one_of("ftype", str(ftype).lower(), ("notch", "peak")) == "notch",
        "passes_zero": static_flag("pass_zero", pass_zero),
    }
    return evaluate_design(_comb, "comb", periods, quality, **options)


def _periods(w0: Any, fs: Any) -> np.ndarray:
    """Return `fs / w0`, after checking that it is whole to the precision of the arguments."""
    w0, fs = real_parameter("w0", w0), positive_scalar("fs", fs)
    check_static("w0", w0)
    check_static("fs", fs)
    check_frequencies("w0", w0, fs)
    is_single = any(getattr(x, "dtype", None) == np.float32 for x in (w0, fs))
    w0, fs = (np.asarray(x, float) for x in jax.device_get((w0, fs)))
    periods = np.round(fs / w0)
    slack = 2 * jnp.finfo(np.float32).eps * w0 if is_single else _SLACK * fs
    if (abs(w0 - fs / periods) > slack).any():
        raise value_error(
            f"w0 is {w0}, which does not divide fs, {fs}. Pass one that does, such as "
            f"{(fs / np.maximum(periods, 3)).tolist()}."
        )
    return np.asarray(periods, np.int32)


def _comb(
    numpy: Any, periods: Any, quality: Any, *, order: int, is_notch: bool, passes_zero: bool
) -> Any:
    # The first-order filter's band from 0 to pi stands for half the spacing of the teeth.
    width = numpy.tan(np.pi / 2 / quality)[..., None]
    lags = np.arange(order + 1)
    now, delayed = lags == 0, lags == periods[..., None]
    zero = -1 if passes_zero else 1
    pole = zero if is_notch else -zero
    gain = (1 if is_notch else width) / (1 + width)
    return (
        numpy.where(delayed, -zero * gain, now * gain),
        numpy.where(delayed, pole * (width - 1) / (width + 1), now),
    )

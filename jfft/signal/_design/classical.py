"""Butterworth and Chebyshev filters. SciPy designs those whose parameters are all known."""

from __future__ import annotations

from typing import Any

import numpy as np

from jfft._core.arguments import one_of, positive_scalar, static_flag, static_length
from jfft._core.arrays import ArrayLike, shape_of
from jfft._core.errors import value_error, with_name
from jfft._core.parameters import all_concrete, check_frequencies, check_rising, real_parameter
from jfft._core.public import public
from jfft._ops.doubles import has_x64
from jfft._ops.formulas import evaluate
from jfft.signal._design.zeros_and_poles import design
from jfft.signal._filter.rounding import as_design

_BANDS = {
    **dict.fromkeys(["lowpass", "low", "lp", "l"], "lowpass"),
    **dict.fromkeys(["highpass", "high", "hp", "h"], "highpass"),
    **dict.fromkeys(["bandpass", "band", "pass", "bp"], "bandpass"),
    **dict.fromkeys(["bandstop", "bands", "stop", "bs"], "bandstop"),
}


@public
def butter(
    N: int,
    Wn: ArrayLike,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    fs: ArrayLike | None = None,
) -> Any:
    """A Butterworth filter, as `scipy.signal.butter`.

    Args:
        N: the order, which a band filter has twice.
        Wn: the frequency of -3 dB, or the two of a band. Differentiable.
        btype: "lowpass", "highpass", "bandpass" or "bandstop".
        analog: whether to design in the s-plane, with `Wn` in radians per second.
        output: "ba", "zpk", or "sos", which is the one to filter with.
        fs: the sampling rate. Without it, `Wn` is a fraction of the Nyquist frequency.

    Returns:
        The filter as JAX arrays. With x64 off, if float32 cannot hold its response to 0.1% and no
        parameter is traced, it comes as float64 NumPy arrays, with a warning.

    Examples:
        >>> def energy(cutoff):
        ...     sos = jfft.signal.butter(4, cutoff, output="sos", fs=1000)
        ...     return (jfft.signal.sosfilt(sos, jnp.zeros(500).at[0].set(1)) ** 2).sum()
        >>> print(f"{jax.grad(energy)(100.0):.3f}")  # About 2 / fs.
        0.002
    """
    return _design("butter", N, 1.0, Wn, btype, analog, output, fs)


@public
def cheby1(
    N: int,
    rp: ArrayLike,
    Wn: ArrayLike,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    fs: ArrayLike | None = None,
) -> Any:
    """A filter that ripples by `rp` decibels in its passband, as `scipy.signal.cheby1`.

    That band ends at `Wn`. The other arguments are those of `butter`. Differentiable in `rp` too.

    Examples:
        >>> jfft.signal.cheby1(4, 1, [0.2, 0.4], "bandpass", output="sos").shape
        (4, 6)
    """
    ripple = positive_scalar("rp", rp)
    return _design("cheby1", N, ripple, Wn, btype, analog, output, fs)


@public
def cheby2(
    N: int,
    rs: ArrayLike,
    Wn: ArrayLike,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    fs: ArrayLike | None = None,
) -> Any:
    """A filter whose stopband is `rs` decibels down, as `scipy.signal.cheby2`.

    That band starts at `Wn`. The other arguments are those of `butter`. Differentiable in `rs` too.

    Examples:
        >>> sos = jfft.signal.cheby2(6, 40, 0.25, output="sos")
        >>> (20 * jnp.log10(abs(jfft.signal.freqz_sos(sos, [0.25], fs=2)[1]))).round()
        Array([-40.], dtype=float32)
    """
    ripple = positive_scalar("rs", rs)
    return _design("cheby2", N, ripple, Wn, btype, analog, output, fs)


def _design(
    family: str, order: int, ripple: Any, edges: Any, btype: str, analog: bool, output: str, fs: Any
) -> Any:
    order = static_length("N", order)
    band = _BANDS[one_of("btype", str(btype).lower(), _BANDS)]
    output = one_of("output", str(output).lower(), ("ba", "zpk", "sos"))
    is_analog = static_flag("analog", analog)
    if is_analog and fs is not None:
        raise value_error(f"fs is {fs}, but an analog filter has no rate. Leave it out.")
    fs = 2.0 if fs is None else positive_scalar("fs", fs)

    edges, count = real_parameter("Wn", edges), 2 if "band" in band else 1
    if (shape := shape_of(edges)) not in [(count,), *[()] * (count == 1)]:
        wanted = "two frequencies" if count == 2 else "one frequency"
        raise value_error(f"Wn has shape {shape}. For a {band} filter, pass {wanted}.")
    check_frequencies("Wn", edges, None if is_analog else fs)
    check_rising("Wn", edges)

    options = {
        "family": family,
        "order": order,
        "band": band,
        "is_analog": is_analog,
        "output": output,
    }
    if (known := all_concrete(edges, ripple, fs)) is not None:
        return _with_scipy(*known, **options)
    if is_analog and output == "sos":
        raise NotImplementedError(
            with_name('analog sections need parameters that are not traced. Pass output="zpk".')
        )
    return evaluate(design, edges, ripple, fs, **options)


def _with_scipy(edges: Any, ripple: Any, fs: Any, **options: Any) -> Any:
    import scipy.signal  # It takes longer to import than all of jfft.

    family, order, band, is_analog, output = options.values()
    edges = edges.ravel() if edges.size == 2 else edges.item()
    rate = None if is_analog else float(fs)
    result = scipy.signal.iirfilter(
        order, edges, float(ripple), float(ripple), band, is_analog, family, output, rate
    )
    if output == "sos" and not is_analog and not has_x64():
        result = _with_gain_spread(result)
    return as_design(result, output, is_analog=is_analog)


def _with_gain_spread(sos: np.ndarray) -> np.ndarray:
    """SciPy puts the whole gain into the first section, where it may underflow in float32."""
    sos, gain = sos.copy(), abs(sos[0, 0])
    if 0 < gain < np.finfo(np.float32).tiny ** 0.5:
        sos[:, :3] *= gain ** (1 / len(sos))
        sos[0, :3] /= gain
    return sos

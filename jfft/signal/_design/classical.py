"""Butterworth and Chebyshev filters. SciPy designs those whose parameters are all concrete."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias, overload

import jax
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

# Where float32 cannot hold a design, its arrays are NumPy's, which no type checker can foresee.
Polynomials: TypeAlias = tuple[jax.Array, jax.Array]
ZerosPolesGain: TypeAlias = tuple[jax.Array, jax.Array, jax.Array]

_BANDS = {
    **dict.fromkeys(["lowpass", "low", "lp", "l"], "lowpass"),
    **dict.fromkeys(["highpass", "high", "hp", "h"], "highpass"),
    **dict.fromkeys(["bandpass", "band", "pass", "bp"], "bandpass"),
    **dict.fromkeys(["bandstop", "bands", "stop", "bs"], "bandstop"),
}


@overload
def butter(
    N: int,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: Literal["ba"] = ...,
    fs: ArrayLike | None = ...,
) -> Polynomials: ...
@overload
def butter(
    N: int,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: Literal["zpk"] = ...,
    fs: ArrayLike | None = ...,
) -> ZerosPolesGain: ...
@overload
def butter(
    N: int,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: Literal["sos"] = ...,
    fs: ArrayLike | None = ...,
) -> jax.Array: ...
@overload
def butter(
    N: int,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: str = ...,
    fs: ArrayLike | None = ...,
) -> Any: ...
@public
def butter(
    N: int,
    Wn: ArrayLike,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    fs: ArrayLike | None = None,
) -> Polynomials | ZerosPolesGain | jax.Array:
    """Design a Butterworth filter, as `scipy.signal.butter`.

    Traced parameters are not checked, and one that is out of range can give an unstable filter. An
    analog filter with `output="sos"` needs concrete parameters. In single precision, a gain below
    1e-19 is shared between the sections, where SciPy puts it all in the first.

    Args:
        N: The filter order, at least 1. Band-pass and band-stop filters have order `2 * N`.
        Wn: The frequency at which the gain is -3 dB. A band-pass or band-stop filter takes two
            frequencies, in increasing order. For a digital filter, each is above 0 and below the
            Nyquist frequency. Differentiable.
        btype: The kind of filter: "lowpass", "highpass", "bandpass" or "bandstop". SciPy's short
            names, such as "low", work too.
        analog: Whether to design an analog filter, with `Wn` in radians per second.
        output: The form of the result: "ba", "zpk" or "sos". Use "sos" to filter with, since
            rounding harms it far less than "ba".
        fs: The sampling rate, in the unit of `Wn`. With None, `Wn` is a fraction of the Nyquist
            frequency. An analog filter takes only None. Differentiable.

    Returns:
        For "ba", the numerator and the denominator `(b, a)`, which for a digital filter have shape
        (order + 1,). For "zpk", the zeros, the poles and the scalar gain `(z, p, k)`. For "sos",
        second-order sections of shape `(ceil(order / 2), 6)`. All are JAX arrays, with one
        exception: if `jax_enable_x64` is off, no parameter is traced, and float32 cannot hold the
        filter's response to 0.1%, they are NumPy arrays in double precision, with a warning.

    Examples:
        >>> def energy(cutoff):
        ...     sos = jfft.signal.butter(4, cutoff, output="sos", fs=1000)
        ...     return (jfft.signal.sosfilt(sos, jnp.zeros(500).at[0].set(1)) ** 2).sum()
        >>> print(f"{jax.grad(energy)(100.0):.3f}")  # About 2 / fs.
        0.002
    """
    return _design("butter", N, 1.0, Wn, btype, analog, output, fs)


@overload
def cheby1(
    N: int,
    rp: ArrayLike,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: Literal["ba"] = ...,
    fs: ArrayLike | None = ...,
) -> Polynomials: ...
@overload
def cheby1(
    N: int,
    rp: ArrayLike,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: Literal["zpk"] = ...,
    fs: ArrayLike | None = ...,
) -> ZerosPolesGain: ...
@overload
def cheby1(
    N: int,
    rp: ArrayLike,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: Literal["sos"] = ...,
    fs: ArrayLike | None = ...,
) -> jax.Array: ...
@overload
def cheby1(
    N: int,
    rp: ArrayLike,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: str = ...,
    fs: ArrayLike | None = ...,
) -> Any: ...
@public
def cheby1(
    N: int,
    rp: ArrayLike,
    Wn: ArrayLike,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    fs: ArrayLike | None = None,
) -> Polynomials | ZerosPolesGain | jax.Array:
    """Design a Chebyshev type I filter, with ripple in its passband, as `scipy.signal.cheby1`.

    Traced parameters are not checked, and one that is out of range can give an unstable filter. An
    analog filter with `output="sos"` needs concrete parameters. In single precision, a gain below
    1e-19 is shared between the sections, where SciPy puts it all in the first.

    Args:
        N: The filter order, at least 1. Band-pass and band-stop filters have order `2 * N`.
        rp: The depth of the ripple in the passband, in decibels above 0. Differentiable.
        Wn: The frequency at which the passband ends, where the gain falls below `-rp` dB. A
            band-pass or band-stop filter takes two frequencies, in increasing order. For a digital
            filter, each is above 0 and below the Nyquist frequency. Differentiable.
        btype: The kind of filter: "lowpass", "highpass", "bandpass" or "bandstop". SciPy's short
            names, such as "low", work too.
        analog: Whether to design an analog filter, with `Wn` in radians per second.
        output: The form of the result: "ba", "zpk" or "sos". Use "sos" to filter with, since
            rounding harms it far less than "ba".
        fs: The sampling rate, in the unit of `Wn`. With None, `Wn` is a fraction of the Nyquist
            frequency. An analog filter takes only None. Differentiable.

    Returns:
        For "ba", the numerator and the denominator `(b, a)`, which for a digital filter have shape
        (order + 1,). For "zpk", the zeros, the poles and the scalar gain `(z, p, k)`. For "sos",
        second-order sections of shape `(ceil(order / 2), 6)`. All are JAX arrays, with one
        exception: if `jax_enable_x64` is off, no parameter is traced, and float32 cannot hold the
        filter's response to 0.1%, they are NumPy arrays in double precision, with a warning.

    Examples:
        >>> jfft.signal.cheby1(4, 1, [0.2, 0.4], "bandpass", output="sos").shape
        (4, 6)
    """
    ripple = positive_scalar("rp", rp)
    return _design("cheby1", N, ripple, Wn, btype, analog, output, fs)


@overload
def cheby2(
    N: int,
    rs: ArrayLike,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: Literal["ba"] = ...,
    fs: ArrayLike | None = ...,
) -> Polynomials: ...
@overload
def cheby2(
    N: int,
    rs: ArrayLike,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: Literal["zpk"] = ...,
    fs: ArrayLike | None = ...,
) -> ZerosPolesGain: ...
@overload
def cheby2(
    N: int,
    rs: ArrayLike,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: Literal["sos"] = ...,
    fs: ArrayLike | None = ...,
) -> jax.Array: ...
@overload
def cheby2(
    N: int,
    rs: ArrayLike,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: str = ...,
    fs: ArrayLike | None = ...,
) -> Any: ...
@public
def cheby2(
    N: int,
    rs: ArrayLike,
    Wn: ArrayLike,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    fs: ArrayLike | None = None,
) -> Polynomials | ZerosPolesGain | jax.Array:
    """Design a Chebyshev type II filter, with ripple in its stopband, as `scipy.signal.cheby2`.

    Traced parameters are not checked, and one that is out of range can give an unstable filter. An
    analog filter with `output="sos"` needs concrete parameters. In single precision, a gain below
    1e-19 is shared between the sections, where SciPy puts it all in the first.

    Args:
        N: The filter order, at least 1. Band-pass and band-stop filters have order `2 * N`.
        rs: The least attenuation in the stopband, in decibels above 0. Differentiable.
        Wn: The frequency at which the stopband starts, where the gain first reaches `-rs` dB. A
            band-pass or band-stop filter takes two frequencies, in increasing order. For a digital
            filter, each is above 0 and below the Nyquist frequency. Differentiable.
        btype: The kind of filter: "lowpass", "highpass", "bandpass" or "bandstop". SciPy's short
            names, such as "low", work too.
        analog: Whether to design an analog filter, with `Wn` in radians per second.
        output: The form of the result: "ba", "zpk" or "sos". Use "sos" to filter with, since
            rounding harms it far less than "ba".
        fs: The sampling rate, in the unit of `Wn`. With None, `Wn` is a fraction of the Nyquist
            frequency. An analog filter takes only None. Differentiable.

    Returns:
        For "ba", the numerator and the denominator `(b, a)`, which for a digital filter have shape
        (order + 1,). For "zpk", the zeros, the poles and the scalar gain `(z, p, k)`. For "sos",
        second-order sections of shape `(ceil(order / 2), 6)`. All are JAX arrays, with one
        exception: if `jax_enable_x64` is off, no parameter is traced, and float32 cannot hold the
        filter's response to 0.1%, they are NumPy arrays in double precision, with a warning.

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

    edges = real_parameter("Wn", edges)
    count = 2 if "band" in band else 1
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
    if (concrete := all_concrete(edges, ripple, fs)) is not None:
        return _design_with_scipy(*concrete, **options)
    if is_analog and output == "sos":
        raise NotImplementedError(
            with_name('analog sections need parameters that are not traced. Pass output="zpk".')
        )
    return evaluate(design, edges, ripple, fs, **options)


def _design_with_scipy(edges: Any, ripple: Any, fs: Any, **options: Any) -> Any:
    import scipy.signal  # It takes longer to import than all of jfft.

    family, order, band, is_analog, output = options.values()
    edges = edges.ravel() if edges.size == 2 else edges.item()
    rate = None if is_analog else float(fs)
    result = scipy.signal.iirfilter(
        order, edges, float(ripple), float(ripple), band, is_analog, family, output, rate
    )
    if output == "sos" and not is_analog and not has_x64():
        result = _spread_tiny_gain(result)
    return as_design(result, output, is_analog=is_analog)


def _spread_tiny_gain(sos: np.ndarray) -> np.ndarray:
    """Share a gain between the sections if it could underflow in float32.

    SciPy puts the whole gain into the first section.
    """
    sos, gain = sos.copy(), abs(sos[0, 0])
    if 0 < gain < np.finfo(np.float32).tiny ** 0.5:
        sos[:, :3] *= gain ** (1 / len(sos))
        sos[0, :3] /= gain
    return sos

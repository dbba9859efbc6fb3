"""The five classical families of recursive filters, each under its own name."""

from __future__ import annotations

from typing import Any, Literal, overload

import jax

from jfft._core.arguments import one_of
from jfft._core.arrays import ArrayLike
from jfft._core.public import public
from jfft.signal._design.iirfilter import DEFAULT_BAND, Polynomials, ZerosPolesGain, design_filters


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
    btype: str = DEFAULT_BAND,
    analog: bool = False,
    output: str = "ba",
    fs: ArrayLike | None = None,
) -> Polynomials | ZerosPolesGain | jax.Array:
    """Design a Butterworth filter, as `scipy.signal.butter`.

    An array of cut-offs gives a batch of filters, whose axes lead in every result. For band filters
    the last axis of `Wn` holds the two edges. For the others every axis is a batch axis, except
    that a list of one is one filter, and a last axis of length 2 needs `btype` to be passed.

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
        (..., order + 1). For "zpk", the zeros, the poles and the gain `(z, p, k)`. For "sos",
        second-order sections of shape `(..., ceil(order / 2), 6)`. All are JAX arrays, with one
        exception: if `jax_enable_x64` is off, no parameter is traced, and float32 cannot hold every
        filter's response to 0.1%, they are NumPy arrays in double precision, with a warning.

    Examples:
        >>> def energy(cutoff):
        ...     sos = jfft.signal.butter(4, cutoff, output="sos", fs=1000)
        ...     return (jfft.signal.sosfilt(sos, jnp.zeros(500).at[0].set(1)) ** 2).sum()
        >>> print(f"{jax.grad(energy)(100.0):.3f}")  # About 2 / fs.
        0.002
    """
    return design_filters("butter", N, Wn, btype, analog, output, fs)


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
    btype: str = DEFAULT_BAND,
    analog: bool = False,
    output: str = "ba",
    fs: ArrayLike | None = None,
) -> Polynomials | ZerosPolesGain | jax.Array:
    """Design a Chebyshev type I filter, with ripple in its passband, as `scipy.signal.cheby1`.

    An array of cut-offs gives a batch of filters, whose axes lead in every result. For band filters
    the last axis of `Wn` holds the two edges. For the others every axis is a batch axis, except
    that a list of one is one filter, and a last axis of length 2 needs `btype` to be passed.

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
        (..., order + 1). For "zpk", the zeros, the poles and the gain `(z, p, k)`. For "sos",
        second-order sections of shape `(..., ceil(order / 2), 6)`. All are JAX arrays, with one
        exception: if `jax_enable_x64` is off, no parameter is traced, and float32 cannot hold every
        filter's response to 0.1%, they are NumPy arrays in double precision, with a warning.

    Examples:
        >>> jfft.signal.cheby1(4, 1, [0.2, 0.4], "bandpass", output="sos").shape
        (4, 6)
        >>> jfft.signal.cheby1(4, 1, [0.1, 0.2, 0.3], "lowpass", output="sos").shape
        (3, 2, 6)
    """
    return design_filters("cheby1", N, Wn, btype, analog, output, fs, rp=rp)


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
    btype: str = DEFAULT_BAND,
    analog: bool = False,
    output: str = "ba",
    fs: ArrayLike | None = None,
) -> Polynomials | ZerosPolesGain | jax.Array:
    """Design a Chebyshev type II filter, with ripple in its stopband, as `scipy.signal.cheby2`.

    An array of cut-offs gives a batch of filters, whose axes lead in every result. For band filters
    the last axis of `Wn` holds the two edges. For the others every axis is a batch axis, except
    that a list of one is one filter, and a last axis of length 2 needs `btype` to be passed.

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
        (..., order + 1). For "zpk", the zeros, the poles and the gain `(z, p, k)`. For "sos",
        second-order sections of shape `(..., ceil(order / 2), 6)`. All are JAX arrays, with one
        exception: if `jax_enable_x64` is off, no parameter is traced, and float32 cannot hold every
        filter's response to 0.1%, they are NumPy arrays in double precision, with a warning.

    Examples:
        >>> sos = jfft.signal.cheby2(6, 40, 0.25, output="sos")
        >>> (20 * jnp.log10(abs(jfft.signal.freqz_sos(sos, [0.25], fs=2)[1]))).round()
        Array([-40.], dtype=float32)
    """
    return design_filters("cheby2", N, Wn, btype, analog, output, fs, rs=rs)


@overload
def ellip(
    N: int,
    rp: ArrayLike,
    rs: ArrayLike,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: Literal["ba"] = ...,
    fs: ArrayLike | None = ...,
) -> Polynomials: ...
@overload
def ellip(
    N: int,
    rp: ArrayLike,
    rs: ArrayLike,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: Literal["zpk"] = ...,
    fs: ArrayLike | None = ...,
) -> ZerosPolesGain: ...
@overload
def ellip(
    N: int,
    rp: ArrayLike,
    rs: ArrayLike,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: Literal["sos"] = ...,
    fs: ArrayLike | None = ...,
) -> jax.Array: ...
@overload
def ellip(
    N: int,
    rp: ArrayLike,
    rs: ArrayLike,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: str = ...,
    fs: ArrayLike | None = ...,
) -> Any: ...
@public
def ellip(
    N: int,
    rp: ArrayLike,
    rs: ArrayLike,
    Wn: ArrayLike,
    btype: str = DEFAULT_BAND,
    analog: bool = False,
    output: str = "ba",
    fs: ArrayLike | None = None,
) -> Polynomials | ZerosPolesGain | jax.Array:
    """Design an elliptic (Cauer) filter, with ripple in both bands, as `scipy.signal.ellip`.

    An array of cut-offs gives a batch of filters, whose axes lead in every result. For band filters
    the last axis of `Wn` holds the two edges. For the others every axis is a batch axis, except
    that a list of one is one filter, and a last axis of length 2 needs `btype` to be passed.

    Traced parameters are not checked, and one that is out of range can give an unstable filter. An
    analog filter with `output="sos"` needs concrete parameters. In single precision, a gain below
    1e-19 is shared between the sections, where SciPy puts it all in the first.

    Args:
        N: The filter order, at least 1. Band-pass and band-stop filters have order `2 * N`.
        rp: The depth of the ripple in the passband, in decibels above 0. Differentiable.
        rs: The least attenuation in the stopband, in decibels above `rp`. Differentiable.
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
        (..., order + 1). For "zpk", the zeros, the poles and the gain `(z, p, k)`. For "sos",
        second-order sections of shape `(..., ceil(order / 2), 6)`. All are JAX arrays, with one
        exception: if `jax_enable_x64` is off, no parameter is traced, and float32 cannot hold every
        filter's response to 0.1%, they are NumPy arrays in double precision, with a warning.

    Examples:
        >>> sos = jfft.signal.ellip(6, 3, 40, 0.25, output="sos")
        >>> (20 * jnp.log10(abs(jfft.signal.freqz_sos(sos, [0.25, 1.0], fs=2)[1]))).round()
        Array([ -3., -40.], dtype=float32)
    """
    return design_filters("ellip", N, Wn, btype, analog, output, fs, rp=rp, rs=rs)


@overload
def bessel(
    N: int,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: Literal["ba"] = ...,
    norm: str = ...,
    fs: ArrayLike | None = ...,
) -> Polynomials: ...
@overload
def bessel(
    N: int,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: Literal["zpk"] = ...,
    norm: str = ...,
    fs: ArrayLike | None = ...,
) -> ZerosPolesGain: ...
@overload
def bessel(
    N: int,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: Literal["sos"] = ...,
    norm: str = ...,
    fs: ArrayLike | None = ...,
) -> jax.Array: ...
@overload
def bessel(
    N: int,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: str = ...,
    norm: str = ...,
    fs: ArrayLike | None = ...,
) -> Any: ...
@public
def bessel(
    N: int,
    Wn: ArrayLike,
    btype: str = DEFAULT_BAND,
    analog: bool = False,
    output: str = "ba",
    norm: str = "phase",
    fs: ArrayLike | None = None,
) -> Polynomials | ZerosPolesGain | jax.Array:
    """Design a Bessel filter, whose analog form has the flattest delay, as `scipy.signal.bessel`.

    An array of cut-offs gives a batch of filters, whose axes lead in every result. For band filters
    the last axis of `Wn` holds the two edges. For the others every axis is a batch axis, except
    that a list of one is one filter, and a last axis of length 2 needs `btype` to be passed.

    Traced parameters are not checked, and one that is out of range can give an unstable filter. An
    analog filter with `output="sos"` needs concrete parameters. In single precision, a gain below
    1e-19 is shared between the sections, where SciPy puts it all in the first.

    Args:
        N: The filter order, at least 1. Band-pass and band-stop filters have order `2 * N`.
        Wn: The cut-off, whose meaning `norm` sets. A band-pass or band-stop filter takes two
            frequencies, in increasing order. For a digital filter, each is above 0 and below the
            Nyquist frequency. Differentiable.
        btype: The kind of filter: "lowpass", "highpass", "bandpass" or "bandstop". SciPy's short
            names, such as "low", work too.
        analog: Whether to design an analog filter, with `Wn` in radians per second.
        output: The form of the result: "ba", "zpk" or "sos". Use "sos" to filter with, since
            rounding harms it far less than "ba".
        norm: What the cut-off means. With "phase", the gain has the asymptotes of a Butterworth
            filter with that cut-off. With "mag", the gain is -3 dB there. With "delay", an analog
            low-pass filter delays its passband by `1 / Wn`.
        fs: The sampling rate, in the unit of `Wn`. With None, `Wn` is a fraction of the Nyquist
            frequency. An analog filter takes only None. Differentiable.

    Returns:
        For "ba", the numerator and the denominator `(b, a)`, which for a digital filter have shape
        (..., order + 1). For "zpk", the zeros, the poles and the gain `(z, p, k)`. For "sos",
        second-order sections of shape `(..., ceil(order / 2), 6)`. All are JAX arrays, with one
        exception: if `jax_enable_x64` is off, no parameter is traced, and float32 cannot hold every
        filter's response to 0.1%, they are NumPy arrays in double precision, with a warning.

    Examples:
        >>> sos = jfft.signal.bessel(4, 100, output="sos", norm="mag", fs=1000)
        >>> (20 * jnp.log10(abs(jfft.signal.freqz_sos(sos, [100.0], fs=1000)[1]))).round()
        Array([-3.], dtype=float32)
    """
    family = "bessel_" + one_of("norm", str(norm).lower(), ("phase", "delay", "mag"))
    return design_filters(family, N, Wn, btype, analog, output, fs)

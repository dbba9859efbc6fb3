"""Checks the arguments of a classical design, and passes it to SciPy unless one is traced."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias, overload

import jax
import numpy as np

from jfft._core.arguments import int_if_whole, one_of, positive_scalar, static_flag, static_length
from jfft._core.arrays import ArrayLike, shape_of
from jfft._core.dtypes import has_x64
from jfft._core.errors import value_error, with_name
from jfft._core.parameters import all_concrete, check_frequencies, check_rising, real_parameter
from jfft._core.public import public
from jfft._ops.formulas import evaluate
from jfft.signal._design.precision import as_design
from jfft.signal._design.zeros_and_poles import by_filter, design

# Where float32 cannot hold a design, its arrays are NumPy's, which no type checker can foresee.
Polynomials: TypeAlias = tuple[jax.Array, jax.Array]
ZerosPolesGain: TypeAlias = tuple[jax.Array, jax.Array, jax.Array]

_BANDS = {
    **dict.fromkeys(["lowpass", "low", "lp", "l"], "lowpass"),
    **dict.fromkeys(["highpass", "high", "hp", "h"], "highpass"),
    **dict.fromkeys(["bandpass", "band", "pass", "bp"], "bandpass"),
    **dict.fromkeys(["bandstop", "bands", "stop", "bs"], "bandstop"),
}
_FAMILIES = {
    **dict.fromkeys(["butter", "butterworth"], "butter"),
    **dict.fromkeys(["cheby1", "chebyshev1", "chebyshevi"], "cheby1"),
    **dict.fromkeys(["cheby2", "chebyshev2", "chebyshevii"], "cheby2"),
    **dict.fromkeys(["ellip", "elliptic", "cauer"], "ellip"),
    **dict.fromkeys(["bessel", "bessel_phase"], "bessel_phase"),
    "bessel_delay": "bessel_delay",
    "bessel_mag": "bessel_mag",
}
_RIPPLES = {"cheby1": ["rp"], "cheby2": ["rs"], "ellip": ["rp", "rs"]}


class _Default(str):
    """A string that the caller did not pass."""


# Two cut-offs are a batch if the caller asks for low-pass filters, and otherwise likely a mistake.
DEFAULT_BAND = _Default("low")


@overload
def iirfilter(
    N: int,
    Wn: ArrayLike,
    rp: ArrayLike | None = ...,
    rs: ArrayLike | None = ...,
    btype: str = ...,
    analog: bool = ...,
    ftype: str = ...,
    output: Literal["ba"] = ...,
    fs: ArrayLike | None = ...,
) -> Polynomials: ...
@overload
def iirfilter(
    N: int,
    Wn: ArrayLike,
    rp: ArrayLike | None = ...,
    rs: ArrayLike | None = ...,
    btype: str = ...,
    analog: bool = ...,
    ftype: str = ...,
    output: Literal["zpk"] = ...,
    fs: ArrayLike | None = ...,
) -> ZerosPolesGain: ...
@overload
def iirfilter(
    N: int,
    Wn: ArrayLike,
    rp: ArrayLike | None = ...,
    rs: ArrayLike | None = ...,
    btype: str = ...,
    analog: bool = ...,
    ftype: str = ...,
    output: Literal["sos"] = ...,
    fs: ArrayLike | None = ...,
) -> jax.Array: ...
@overload
def iirfilter(
    N: int,
    Wn: ArrayLike,
    rp: ArrayLike | None = ...,
    rs: ArrayLike | None = ...,
    btype: str = ...,
    analog: bool = ...,
    ftype: str = ...,
    output: str = ...,
    fs: ArrayLike | None = ...,
) -> Any: ...
@public
def iirfilter(
    N: int,
    Wn: ArrayLike,
    rp: ArrayLike | None = None,
    rs: ArrayLike | None = None,
    btype: str = "band",
    analog: bool = False,
    ftype: str = "butter",
    output: str = "ba",
    fs: ArrayLike | None = None,
) -> Polynomials | ZerosPolesGain | jax.Array:
    """Design a recursive filter of any classical family, as `scipy.signal.iirfilter`.

    An array of cut-offs gives a batch of filters, whose axes lead in every result. For band filters
    the last axis of `Wn` holds the two edges. For the others every axis is a batch axis, except
    that a list of one is one filter.

    Traced parameters are not checked, and one that is out of range can give an unstable filter. An
    analog filter with `output="sos"` needs concrete parameters. In single precision, a gain below
    1e-19 is shared between the sections, where SciPy puts it all in the first.

    Args:
        N: The filter order, at least 1. Band-pass and band-stop filters have order `2 * N`.
        Wn: The cut-off. The gain there is -3 dB for "butter" and "bessel_mag", `-rp` dB for
            "cheby1" and "ellip", and `-rs` dB for "cheby2". A band-pass or band-stop filter takes
            two frequencies, in increasing order. For a digital filter, each is above 0 and below
            the Nyquist frequency. Differentiable.
        rp: The depth of the ripple in the passband, in decibels above 0. "cheby1" and "ellip" need
            it, and the others ignore it. Differentiable.
        rs: The least attenuation in the stopband, in decibels above 0. "cheby2" and "ellip" need
            it, and the others ignore it. Differentiable.
        btype: The kind of filter: "lowpass", "highpass", "bandpass" or "bandstop". SciPy's short
            names, such as "band", work too.
        analog: Whether to design an analog filter, with `Wn` in radians per second.
        ftype: The family: "butter", "cheby1", "cheby2", "ellip" or "bessel". A Bessel filter has
            the asymptotes of a Butterworth filter with its cut-off; "bessel_mag" and "bessel_delay"
            scale it by its gain or its delay instead. SciPy's long names work too.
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
        >>> octaves = [[250, 500], [500, 1000], [1000, 2000]]
        >>> bank = jfft.signal.iirfilter(2, octaves, rp=1, ftype="cheby1", output="sos", fs=8000)
        >>> jfft.signal.sosfilt(bank, jnp.ones(100)).shape
        (3, 100)
    """
    family = _FAMILIES[one_of("ftype", str(ftype).lower(), _FAMILIES)]
    given = {"rp": rp, "rs": rs}
    ripples = {name: given[name] for name in _RIPPLES.get(family, [])}
    for name, value in ripples.items():
        if value is None:
            raise value_error(f"{name} is None, but ftype={ftype!r} needs it. Pass it in decibels.")
    return design_filters(family, N, Wn, btype, analog, output, fs, **ripples)


def design_filters(
    family: str,
    order: int,
    edges: Any,
    btype: str,
    analog: bool,
    output: str,
    fs: Any,
    **ripples: Any,
) -> Any:
    """Design one filter or a batch. `ripples` has those of `rp` and `rs` that the family takes."""
    ripples = {name: positive_scalar(name, value) for name, value in ripples.items()}
    order = static_length("N", int_if_whole(order))
    if family == "ellip" and order > 1:
        _check_stopband_is_lower(**ripples)
    band = _BANDS[one_of("btype", str(btype).lower(), _BANDS)]
    output = one_of("output", str(output).lower(), ("ba", "zpk", "sos"))
    is_analog = static_flag("analog", analog)
    if is_analog and fs is not None:
        raise value_error(f"fs is {fs}, but an analog filter has no rate. Leave it out.")
    fs = 2.0 if fs is None else positive_scalar("fs", fs)

    edges = real_parameter("Wn", edges)
    _check_edges(edges, band, is_default=isinstance(btype, _Default))
    check_frequencies("Wn", edges, None if is_analog else fs)

    options: dict[str, Any] = {
        "family": family,
        "order": order,
        "band": band,
        "is_analog": is_analog,
        "output": output,
    }
    if (concrete := all_concrete(edges, fs, *ripples.values())) is not None:
        return _design_with_scipy(*concrete, **options)
    if is_analog and output == "sos":
        raise NotImplementedError(
            with_name('analog sections need parameters that are not traced. Pass output="zpk".')
        )
    return evaluate(design, edges, fs, *ripples.values(), **options)


def _check_stopband_is_lower(rp: Any, rs: Any) -> None:
    if (values := all_concrete(rp, rs)) is not None and values[1] <= values[0]:
        raise value_error(
            f"rs is {values[1]}, and rp is {values[0]}. Pass a stopband attenuation rs above the "
            f"passband ripple rp."
        )


def _check_edges(edges: Any, band: str, *, is_default: bool) -> None:
    shape = shape_of(edges)
    has_pairs = shape[-1:] == (2,)
    if has_pairs and is_default:
        raise value_error(
            f"Wn has shape {shape}, but btype is left out. For a lowpass filter, pass one "
            f'frequency. For a band, pass btype="bandpass" or "bandstop", and for a batch of '
            f'lowpass filters, btype="lowpass".'
        )
    if "band" in band:
        if not has_pairs:
            raise value_error(
                f"Wn has shape {shape}. For a {band} filter, pass two frequencies, along the last "
                f"axis."
            )
        check_rising("Wn", edges)


def _design_with_scipy(
    edges: np.ndarray,
    fs: np.ndarray,
    *ripples: np.ndarray,
    family: str,
    order: int,
    band: str,
    is_analog: bool,
    output: str,
) -> Any:
    import scipy.signal  # It takes longer to import than all of jfft.

    keywords: dict[str, Any] = {"btype": band, "ftype": family, "output": output}
    keywords |= zip(_RIPPLES.get(family, []), map(float, ripples), strict=True)
    keywords |= {"analog": True} if is_analog else {"fs": float(fs)}

    def one(row: np.ndarray) -> Any:
        result = scipy.signal.iirfilter(order, row.squeeze(), **keywords)
        is_for_sosfilt = output == "sos" and not is_analog
        return _spread_tiny_gain(result) if is_for_sosfilt and not has_x64() else result

    def stacked(*parts: Any) -> Any:
        return np.stack(parts)[: len(rows)].reshape((*batch, *np.shape(parts[0])))[()]

    edges = by_filter(edges, band)
    *batch, count = edges.shape
    rows = edges.reshape(-1, count)
    # An empty batch takes its shapes from any one filter.
    filters = [one(row) for row in rows] or [one(fs * np.array([0.1, 0.2][:count]))]
    return as_design(jax.tree.map(stacked, *filters), output, is_analog=is_analog)


def _spread_tiny_gain(sos: np.ndarray) -> np.ndarray:
    """Share a gain between the sections if it could underflow in float32.

    SciPy puts the whole gain into the first section.
    """
    sos, gain = sos.copy(), abs(sos[0, 0])
    if 0 < gain < np.finfo(np.float32).tiny ** 0.5:
        sos[:, :3] *= gain ** (1 / len(sos))
        sos[0, :3] /= gain
    return sos

"""Finite filters by the window method."""

from typing import Any

import jax
import numpy as np

from jfft import _arguments, _parameters
from jfft._arguments import ArrayLike
from jfft.signal._windows import WindowName, checked_name, named_window

# Whether each band type passes zero frequency, and whether it has one cut-off.
_TYPES = {
    "lowpass": (True, True),
    "highpass": (False, True),
    "bandpass": (False, False),
    "bandstop": (True, False),
}


def firwin(
    numtaps: int,
    cutoff: ArrayLike,
    *,
    width: float | None = None,
    window: WindowName = "hamming",
    pass_zero: bool | str = True,
    scale: bool = True,
    fs: ArrayLike | None = None,
) -> jax.Array:
    """The taps of a linear-phase filter, as `scipy.signal.firwin`.

    Args:
        numtaps: the length. It must be odd if the filter passes the Nyquist frequency.
        cutoff: the band edges, at half amplitude, in increasing order. Differentiable.
        width: the width of a transition, which selects a Kaiser window in place of `window`.
        window: as for `get_window`.
        pass_zero: whether the first band passes; or "lowpass", "highpass", "bandpass", "bandstop".
        scale: whether the first passband gets a gain of exactly 1.
        fs: the sampling rate. Without it, frequencies are fractions of the Nyquist frequency.

    Examples:
        >>> jfft.signal.firwin(101, 1000, fs=8000).sum().round(4)
        Array(1., dtype=float32)
    """
    caller = "jfft.signal.firwin"
    taps = _arguments.static_length(caller, "numtaps", numtaps)
    fs = 2.0 if fs is None else _arguments.positive(caller, "fs", fs)
    cutoff = _parameters.real_parameter(caller, "cutoff", cutoff)
    shape = _arguments.shape_of(cutoff)
    if len(shape) > 1 or 0 in shape:
        raise ValueError(f"{caller}: cutoff has shape {shape}. Pass one frequency, or a list.")
    _parameters.check_frequencies(caller, "cutoff", cutoff, fs)
    _parameters.check_rising(caller, "cutoff", cutoff)

    edges = shape[0] if shape else 1
    _arguments.choice(caller, "pass_zero", pass_zero, (True, False, *_TYPES))
    passes_zero, has_one_edge = (
        _TYPES[pass_zero] if isinstance(pass_zero, str) else (pass_zero, edges == 1)
    )
    if has_one_edge != (edges == 1):
        wanted = "one" if has_one_edge else "at least two"
        raise ValueError(
            f"{caller}: cutoff has {edges} frequencies. For {pass_zero}, pass {wanted}."
        )
    if taps % 2 == 0 and passes_zero == (edges % 2 == 0):
        raise ValueError(
            f"{caller}: numtaps is {taps}, but an even filter cannot pass the Nyquist frequency. "
            f"Pass an odd length."
        )
    if width is not None:
        import scipy.signal  # It takes longer to import than all of jfft.

        fraction = _arguments.static_float(caller, "width", width) / _arguments.static_float(
            caller, "fs", fs
        )
        window = ("kaiser", scipy.signal.kaiser_beta(scipy.signal.kaiser_atten(taps, 2 * fraction)))
    values = named_window(caller, checked_name(caller, window), taps, is_periodic=False)
    options = {
        "passes_zero": bool(passes_zero),
        "is_scaled": _arguments.static_flag(caller, "scale", scale),
    }
    return _parameters.evaluate(caller, _windowed_sinc, cutoff, fs, values, **options)


def _windowed_sinc(
    numpy: Any, cutoff: Any, fs: Any, window: Any, *, passes_zero: bool, is_scaled: bool
) -> Any:
    edges = 2 * cutoff.ravel() / fs
    times = numpy.arange(len(window), dtype=window.dtype) - (len(window) - 1) / 2
    # Each edge adds the low-pass that ends there, or takes it away.
    signs = numpy.asarray((-1) ** (np.arange(len(edges)) + (not passes_zero)), window.dtype)
    taps = ((signs * edges)[:, None] * numpy.sinc(edges[:, None] * times)).sum(0)
    if passes_zero == (len(edges) % 2 == 0):
        taps = taps + (times == 0)
    taps = taps * window
    if not is_scaled:
        return taps
    middle = 0 if passes_zero else 1 if len(edges) == 1 else edges[:2].mean()
    return taps / (taps * numpy.cos(np.pi * middle * times)).sum()

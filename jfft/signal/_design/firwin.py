"""Design of FIR filters by the window method."""

from __future__ import annotations

import jax

from jfft._core.arguments import one_of, positive_scalar, static_flag, static_float, static_length
from jfft._core.arrays import ArrayLike, shape_of
from jfft._core.errors import value_error
from jfft._core.parameters import check_frequencies, check_rising, real_parameter
from jfft._core.public import public
from jfft._ops.formulas import evaluate
from jfft._ops.lowpass import windowed_sinc
from jfft._ops.windows import WindowName, checked_name, named_window

# Whether each band type passes zero frequency, and whether it has one cut-off.
_TYPES = {
    "lowpass": (True, True),
    "highpass": (False, True),
    "bandpass": (False, False),
    "bandstop": (True, False),
}


@public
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
    """Design a linear-phase FIR filter by the window method, as `scipy.signal.firwin`.

    Args:
        numtaps: The number of taps. It must be odd if the filter passes the Nyquist frequency.
        cutoff: One band edge, or several in increasing order, at which the amplitude is a half.
            Each is above 0 and below the Nyquist frequency, which is not checked if it is traced.
            A batch of filters has shape (..., edges), so n low-pass filters need (n, 1).
            Differentiable.
        width: The width of a transition, in the unit of `cutoff`. It selects a Kaiser window in
            place of `window`, and then neither it nor `fs` may be traced. None keeps `window`.
        window: A name such as "hamming", a tuple of a name and its parameters, or a number for a
            Kaiser window with that beta. Its shape parameters are differentiable, except for
            "dpss".
        pass_zero: Whether the band that starts at frequency 0 is a passband, or else the kind of
            filter: "lowpass", "highpass", "bandpass" or "bandstop".
        scale: Whether to scale the taps for a gain of exactly 1 in the first passband. That gain is
            at 0 or the Nyquist frequency if the band reaches there, and otherwise at its centre.
        fs: The sampling rate, in the unit of `cutoff`. With None, frequencies are fractions of the
            Nyquist frequency. Differentiable.

    Returns:
        The real taps, of shape (..., numtaps). With concrete parameters they have JAX's default
        float dtype.

    Examples:
        >>> jfft.signal.firwin(101, 1000, fs=8000).sum().round(4)
        Array(1., dtype=float32)
    """
    taps = static_length("numtaps", numtaps)
    fs = 2.0 if fs is None else positive_scalar("fs", fs)
    cutoff = real_parameter("cutoff", cutoff)
    shape = shape_of(cutoff)
    if shape[-1:] == (0,):
        raise value_error(f"cutoff has shape {shape}. Pass one frequency, or a list.")
    check_frequencies("cutoff", cutoff, fs)
    check_rising("cutoff", cutoff)

    edges = shape[-1] if shape else 1
    one_of("pass_zero", pass_zero, (True, False, *_TYPES))
    passes_zero, has_one_edge = (
        _TYPES[pass_zero] if isinstance(pass_zero, str) else (pass_zero, edges == 1)
    )
    if has_one_edge != (edges == 1):
        wanted = "one, or a batch of shape (n, 1)" if has_one_edge else "at least two"
        raise value_error(f"cutoff has {edges} frequencies. For {pass_zero}, pass {wanted}.")
    if taps % 2 == 0 and passes_zero == (edges % 2 == 0):
        raise value_error(
            f"numtaps is {taps}, but an even filter cannot pass the Nyquist frequency. "
            f"Pass an odd length."
        )
    if width is not None:
        import scipy.signal  # It takes longer to import than all of jfft.

        fraction = static_float("width", width) / static_float("fs", fs)
        window = ("kaiser", scipy.signal.kaiser_beta(scipy.signal.kaiser_atten(taps, 2 * fraction)))
    values = named_window(checked_name(window), taps, is_periodic=False)
    options = {"passes_zero": bool(passes_zero), "is_scaled": static_flag("scale", scale)}
    return evaluate(windowed_sinc, cutoff, fs, values, **options)

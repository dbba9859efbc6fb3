"""The envelope of a band of a signal, and what lies outside that band."""

from __future__ import annotations

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import one_of, static_flag, static_int, static_length
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import length_along
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.power_range import check_power
from jfft._ops.signals import signal_last
from jfft._primitives.arrays import pad_last
from jfft._transforms.complex import fft, ifft
from jfft._transforms.polar import magnitude
from jfft._transforms.real import irfft, rfft
from jfft.signal._rate.fourier import resample


@public
def envelope(
    z: ArrayLike,
    bp_in: tuple[int | None, int | None] = (1, None),
    *,
    n_out: int | None = None,
    squared: bool = False,
    residual: str | None = "lowpass",
    axis: int = -1,
) -> jax.Array:
    """Compute the envelope of a band of a periodic signal, as `scipy.signal.envelope`.

    The envelope is the magnitude of the signal after an ideal band-pass filter, and of the analytic
    signal if the input is real. Its gradient is zero where it is zero.

    Args:
        z: A real or complex array of n samples. Differentiable.
        bp_in: The first bin of the band and the one after its last, in cycles per n samples. They
            lie from `-(n // 2)` to `(n + 1) // 2`, and None stands for those limits. The default
            leaves out the mean and the negative frequencies. It cannot be traced.
        n_out: The number of samples to resample the result to. None means n. The envelope keeps at
            most that many bins of the band.
        squared: Whether to return the square of the envelope.
        residual: What else to return: "lowpass" for the part of the signal below the band, "all"
            for all that is outside the band, or None for nothing. As in SciPy, the residual is zero
            if the band starts at bin 0.
        axis: The time axis.

    Returns:
        The envelope and the residual, stacked along a new first axis, and complex if `z` is. If
        `residual` is None, the real envelope alone. Each has the precision of `z`, and its shape
        except for `n_out` samples along `axis`.

    Examples:
        >>> tone = 5 + 3 * jnp.cos(2 * jnp.pi * jnp.arange(4) / 4)
        >>> amplitude, baseline = jfft.signal.envelope(tone)
        >>> amplitude.round().tolist(), baseline.round().tolist()
        ([3.0, 3.0, 3.0, 3.0], [5.0, 5.0, 5.0, 5.0])
    """
    z, axis = as_signal("z", z), static_int("axis", axis)
    n = length_along("z", z, axis)
    result = run(
        _envelope,
        z,
        band=_checked_band(bp_in, n),
        n_out=n if n_out is None else static_length("n_out", n_out),
        exponent=2 if static_flag("squared", squared) else 1,
        residual=one_of("residual", residual, ("lowpass", "all", None)),
        axis=axis,
    )
    if squared:
        check_power(result if residual is None else result[0], (axis,), [z], axis)
    return result


def _checked_band(bp_in: Sequence[int | None], n: int) -> range:
    lowest, end = -(n // 2), (n + 1) // 2
    if not np.iterable(bp_in) or len(bp_in) != 2:
        raise value_error(f"bp_in is {bp_in!r}. Pass a pair, each an integer or None.")
    start, stop = (
        limit if edge is None else static_int("an entry of bp_in", edge)
        for edge, limit in zip(bp_in, (lowest, end), strict=True)
    )
    if not lowest <= start < stop <= end:
        raise value_error(
            f"bp_in is {bp_in}. For {n} samples, pass two bins that increase, from {lowest} to "
            f"{end}."
        )
    return range(start, stop)


def _envelope(
    z: jax.Array, *, band: range, n_out: int, exponent: int, residual: str | None, axis: int
) -> jax.Array:
    z = signal_last("z", z, axis)
    n, is_real = z.shape[-1], not jnp.iscomplexobj(z)
    spectrum = rfft(z, norm="forward") if is_real else fft(z, norm="forward")
    index = lax.broadcast_to_rank(jnp.arange(spectrum.shape[-1]), z.ndim)
    bins = jnp.where(2 * index < n, index, index - n)

    # A shift in frequency leaves the magnitude as it is, so the band moves to start at zero.
    analytic = jnp.where(bins > 0, 2 * spectrum, spectrum) if is_real else spectrum
    analytic = jnp.roll(pad_last(analytic, 0, n - analytic.shape[-1]), -band.start, -1)
    level = magnitude(ifft(analytic[..., : len(band)], n_out, norm="forward"), exponent)
    if residual is None:
        return jnp.moveaxis(level, -1, axis)

    is_kept = (bins < band.start) | ((bins >= band.stop) & (residual == "all"))
    kept = jnp.where(is_kept & (band.start != 0), spectrum, 0)
    if is_real:
        # The Nyquist bin of the shorter signal stands for two bins of the longer one.
        if n_out != n:
            kept = jnp.where(2 * index == min(n, n_out), kept * (2 if n_out < n else 0.5), kept)
        rest = irfft(kept, n_out, norm="forward")
    else:
        rest = resample(kept * n, n_out, axis=-1, domain="freq")
    return jnp.stack([jnp.moveaxis(part, -1, axis) for part in (level.astype(rest.dtype), rest)])

"""The continuous wavelet transform and its inverse, by FFTs of a few scales at a time."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import one_of, positive_scalar, static_count, static_int
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.axes import length_along, resolve_axis
from jfft._core.dtypes import to_complex, to_real
from jfft._core.errors import value_error, warn
from jfft._core.host import concrete_or_none
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.fourier import FFT, IFFT
from jfft._ops.signals import signal_last
from jfft._primitives.arrays import pad_last
from jfft._primitives.batches import zeros_last
from jfft._primitives.convolution.many_filters import filter_by_each
from jfft._primitives.define import unify_varying_axes
from jfft._sharded.gather import gather_axes
from jfft.wavelets._family import Family, over_groups, real_scales

# The inverse fades out a frequency whose power, over all scales, is below this part of one peak's.
# A lower or a sharper floor would ring, and carry the errors of the ends far into the signal.
_WEAKEST_POWER = 0.1


@public
def cwt(
    data: ArrayLike,
    scales: ArrayLike,
    wavelet: Any,
    sampling_period: ArrayLike = 1.0,
    *,
    method: str = "fft",
    axis: int = -1,
) -> tuple[jax.Array, jax.Array]:
    """Compute the continuous wavelet transform, with the scales and frequencies of `pywt.cwt`.

    Coefficient n at scale s is the sum over m of `data[m] * conj(psi((m - n) / s)) / sqrt(s)`.
    The wavelet psi is zero outside PyWavelets' bounds. PyWavelets approximates this from a table.

    A scale whose frequency is above half the sampling rate aliases, and gets a warning unless it is
    traced. The sums are taken by FFTs, so a NaN can spoil the whole of its signal.

    Args:
        data: A real or complex array, which is taken as zero past its ends. Differentiable.
        scales: The widths of the wavelet in samples, each above zero. Differentiable. Concrete
            ones are faster, since they show how far the wavelet reaches.
        wavelet: "mexh", "morl", "gaus1" to "gaus8", "cgau1" to "cgau8", "cmorB-C", "shanB-C" or
            "fbspM-B-C", with a bandwidth B, a centre frequency C and an order M, as in
            "cmor1.5-1.0". Or a `pywt.ContinuousWavelet`.
        sampling_period: The time between samples. It scales only the frequencies. Differentiable.
        method: "fft" or "conv", as in PyWavelets. Both give the same result, by FFTs.
        axis: The time axis.

    Returns:
        The coefficients, of shape `(len(scales), *data.shape)`, which are complex if the data or
        the wavelet is. Then the frequency of each scale.

    Examples:
        >>> tone = jnp.cos(2 * jnp.pi * 50 * jnp.arange(500) / 1000)
        >>> y, frequencies = jfft.wavelets.cwt(tone, [10, 20, 40], "cmor1.5-1.0", 1 / 1000)
        >>> frequencies[abs(y[:, 250]).argmax()].round()
        Array(50., dtype=float32)
    """
    x, axis = as_signal("data", data), static_int("axis", axis)
    one_of("method", method, ("fft", "conv"))
    scales, family = Family.from_arguments(scales, wavelet, length_along("data", x, axis))
    period = positive_scalar("sampling_period", sampling_period)
    _warn_of_aliases(scales, family)
    return run(_transform, x, scales, period, family=family, axis=axis)


@public
def icwt(
    coefficients: ArrayLike,
    scales: ArrayLike,
    wavelet: Any,
    *,
    iterations: int = 10,
    axis: int = -1,
) -> jax.Array:
    """Recover a signal from its continuous wavelet transform.

    It fits the coefficients by least squares, with each scale's squared errors divided by that
    scale, and recovers the frequencies that the scales cover. The ends of a signal hold every
    frequency, so they are exact only if the scales reach from half the sampling rate down to
    wavelets as long as the signal. Subtract the signal's mean before `cwt`, and add it back here.

    Args:
        coefficients: The first result of `cwt`, perhaps changed. Differentiable.
        scales: The scales of that transform. Differentiable.
        wavelet: Its wavelet.
        iterations: How many times to correct the ends, at the cost of one transform and one inverse
            each. The result is the best fit among them. "gaus1" needs about 60.
        axis: The time axis of the signal, as it was given to `cwt`.

    Returns:
        The signal, of shape `coefficients.shape[1:]`. It is real, unless the coefficients are
        complex and the wavelet is not. A complex wavelet sees only one sign of the frequencies, so
        with one, transform the two parts of a complex signal separately.

    Examples:
        >>> tone, scales = jnp.cos(jnp.arange(200) / 2), jnp.geomspace(1, 256, 20)
        >>> y, _ = jfft.wavelets.cwt(tone, scales, "mexh")
        >>> bool(abs(jfft.wavelets.icwt(y, scales, "mexh") - tone).max() < 0.01)
        True
    """
    y, count = as_signal("coefficients", coefficients), static_count("iterations", iterations)
    axis = 1 + resolve_axis(static_int("axis", axis), shape_of(y)[1:])
    scales, family = Family.from_arguments(scales, wavelet, length_along("coefficients", y, axis))
    if y.shape[0] != math.prod(shape_of(scales)):
        raise value_error(
            f"coefficients has shape {y.shape}, and scales has shape {shape_of(scales)}. Pass one "
            f"scale for each entry of the first axis."
        )
    return run(_invert, y, scales, family=family, iterations=count, axis=axis)


def _warn_of_aliases(scales: Any, family: Family) -> None:
    least, values = 2 * family.mother.frequency(), concrete_or_none(scales)
    # A scale that was computed from the Nyquist frequency may have been rounded down.
    if values is not None and values.min() < 0.999 * least:
        warn(
            f"scales goes down to {values.min():g}, and below {least:g} this wavelet's frequency "
            f"is above half the sampling rate. Those rows hold aliases. Pass larger scales."
        )


def _transform(
    data: jax.Array, scales: jax.Array, period: jax.Array, *, family: Family, axis: int
) -> tuple[jax.Array, jax.Array]:
    x = signal_last("data", data, axis)
    scales, axis = real_scales(scales, x), 1 + axis % x.ndim
    if axis == x.ndim and not jnp.iscomplexobj(x):
        y = filter_by_each(x, scales, family)
    else:
        y = family.steps(x, scales, axis)
    frequencies = family.mother.frequency() / (scales * to_real("sampling_period", period, x))
    return y, frequencies


def _invert(
    coefficients: jax.Array, scales: jax.Array, *, family: Family, iterations: int, axis: int
) -> jax.Array:
    """Solve the normal equations, with each scale weighted so that all filters have one peak.

    If the coefficients went on past the signal's ends, those equations would be diagonal in
    frequency. Solving them as if they were gives the first guess, and doing the same for the
    residual gives each correction. Nesterov's momentum speeds the corrections up. They can diverge
    where the scales leave frequencies uncovered, so a step that makes the fit worse is taken back,
    and the momentum starts again.
    """
    y = gather_axes(signal_last("coefficients", coefficients, axis), [0])
    scales, n, radius = real_scales(scales, y), family.span.fft_length, family.radius
    is_real = family.mother.is_complex or not jnp.iscomplexobj(y)
    fft, ifft = FFT.along(n, -1, None), IFFT.along(n, -1, None)

    def total(term: Callable[..., Any], zeros: Any) -> Any:
        """Add up `term(group, responses)`, where `group` takes the same scales from an array."""

        def add(sums: Any, first: jax.Array, size: int) -> Any:
            group = functools.partial(lax.dynamic_slice_in_dim, start_index=first, slice_size=size)
            # The last group may overlap the one before it, whose scales must not count twice.
            is_new = group(jnp.arange(len(scales), dtype=first.dtype)) >= first
            weights = lax.expand_dims(jnp.where(is_new, 1 / group(scales), 0), range(1, y.ndim))
            terms = term(group, fft(family.taps(group(scales), y.ndim)))
            return jax.tree.map(lambda a, b: a + (b * weights.astype(b.dtype)).sum(0), sums, terms)

        zeros = jax.tree.map(lambda a: unify_varying_axes(a, scales)[0], zeros)
        return over_groups(add, zeros, len(scales))

    power = total(
        lambda _, h: h.real**2 + h.imag**2, jnp.zeros((*[1] * (y.ndim - 2), n), scales.dtype)
    )
    if is_real:  # Each frequency of a real signal is seen at both of its signs.
        power = (power + jnp.roll(power[..., ::-1], 1, -1)) / 2
    power = to_complex(jnp.hypot(power, _WEAKEST_POWER * family.mother.peak_gain() ** 2))

    def correction(x: jax.Array | None) -> tuple[jax.Array, jax.Array]:
        """Return what to add to x, and the squared error of its fit."""

        def term(group: Callable[..., jax.Array], responses: jax.Array) -> Any:
            residual = to_complex(group(y))
            if x is not None:
                residual -= ifft(fft(x)[None] * responses)[..., radius : radius + family.length]
            error = (residual.real**2 + residual.imag**2).sum(-1, keepdims=True)
            return fft(pad_last(residual, radius, 0)) * responses.conj(), lax.stop_gradient(error)

        spectrum, error = total(term, (zeros_last(to_complex(y[0]), n), zeros_last(y[0].real, 1)))
        signal = ifft(spectrum / power)[..., : family.length]
        return signal.real if is_real else signal, error

    def correct(_: Any, state: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
        # `best` has the `least` error so far, `earlier` is x before its momentum was added, and
        # `count` is the number of steps since the momentum started.
        x, best, least, earlier, count = state
        step, error = correction(x)
        ahead = x + step + (count / (count + 3)).astype(x.dtype) * (x + step - earlier)
        onwards, back = (ahead, x, error, x + step, count + 1), (best, best, least, best, 0 * count)
        return tuple(jnp.where(error > least, *pair) for pair in zip(back, onwards, strict=True))

    x, error = correction(None)
    start = x, x, error + np.inf, x, jnp.zeros_like(error)
    _, x, *_ = lax.fori_loop(0, iterations + 1, correct, start)
    return jnp.moveaxis(x, -1, axis - 1)

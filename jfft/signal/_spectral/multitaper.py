"""Thomson's multitaper estimate of a power spectrum.

Taper k has the fraction c[k] of its energy inside the band, and gives the periodogram P[k]. The
estimate is a weighted mean of those. Its fixed weights are c[k]. Its adaptive weights are

    c[k] / (c[k] S + (1 - c[k]) variance)^2,

which depend on the estimate S itself, so S is found as a fixed point.
"""

from __future__ import annotations

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core.arguments import positive_scalar, static_flag, static_float, static_int
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import length_along
from jfft._core.dtypes import precision_of, to_real
from jfft._core.errors import value_error, warn
from jfft._core.host import past_guard
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.power_range import check_power
from jfft._ops.signals import peak_or_one, signal_last
from jfft._transforms.real import rfft
from jfft.signal._spectral.coordinates import bin_frequencies

_DEFAULT_WIDTH = 8.0  # In bins.
_LEAST_CONCENTRATION = 0.9  # Of a taper with low bias.
_FEWEST_ADAPTIVE_TAPERS = 3

# This is MNE's limit. With no test of convergence, the rows of a batch never wait for each other.
_ITERATIONS = 150
_MOST_UNROLLED_TAPERS = 32
_SAMPLES_PER_GROUP = 2**22


@public
def multitaper(
    x: ArrayLike,
    fs: ArrayLike = 1.0,
    *,
    bandwidth: float | None = None,
    adaptive: bool = False,
    low_bias: bool = True,
    axis: int = -1,
) -> tuple[jax.Array, jax.Array]:
    """Estimate the power spectral density with Slepian (DPSS) tapers, by Thomson's method.

    It matches `mne.time_frequency.psd_array_multitaper` with `normalization="full"`: the mean is
    removed, and the result is a one-sided density in the squared unit of `x` per unit of `fs`. A
    power that does not fit in its dtype comes back as zero or infinity, with a warning if the input
    is concrete.

    Args:
        x: A real array. Differentiable.
        fs: The sampling rate. The frequencies have its unit. It may be traced only if `bandwidth`
            is None. Differentiable.
        bandwidth: The full width of the band over which each value is smoothed, in the unit of
            `fs`. For n samples it is at least `fs / n` and below `fs`, and gives up to
            `bandwidth * n / fs` tapers. None means `8 * fs / n`. It cannot be traced.
        adaptive: Whether to weigh the tapers anew at each frequency, so that less power leaks from
            strong bands into weak ones. It needs three tapers, and is ignored with a warning if
            there are fewer.
        low_bias: Whether to use only the tapers that have over 90% of their energy in the band.
        axis: The time axis.

    Returns:
        The pair `(f, density)` of real arrays in the precision of `x`. `f` holds the `n // 2 + 1`
        frequencies of `rfftfreq`, and `density` has the shape of `x` with those along `axis`.

    Examples:
        >>> tone = 2 * jnp.sin(2 * jnp.pi * 10 * jnp.arange(1000) / 250)
        >>> f, density = jfft.signal.multitaper(tone, fs=250, bandwidth=2)
        >>> print(f"{density[abs(f - 10) <= 2].sum() * f[1]:.2f}")  # The power of the tone.
        2.00
    """
    x, axis, fs = as_signal("x", x), static_int("axis", axis), positive_scalar("fs", fs)
    n = length_along("x", x, axis)
    width = _width_in_bins(bandwidth, fs, n)
    low_bias, adaptive = static_flag("low_bias", low_bias), static_flag("adaptive", adaptive)
    tapers, concentrations, leaks = _tapers(n, width, low_bias, precision_of(x))
    if low_bias and concentrations[0] <= _LEAST_CONCENTRATION:
        warn("bandwidth is too narrow for a taper with low bias, so the best is used. Widen it.")
    if adaptive and len(tapers) < _FEWEST_ADAPTIVE_TAPERS:
        warn(
            f"adaptive weights need {_FEWEST_ADAPTIVE_TAPERS} tapers, but bandwidth gives "
            f"{len(tapers)}, so the weights are fixed. Pass a wider bandwidth."
        )
        adaptive = False
    tables = past_guard((bin_frequencies(n, fs, True), tapers, concentrations, leaks))
    frequencies, density = run(_estimate, x, fs, *tables, axis=axis, is_adaptive=adaptive)
    check_power(density, (axis,), [x], axis)
    return frequencies, density


def _width_in_bins(bandwidth: float | None, fs: Any, n: int) -> float:
    if bandwidth is None:
        if n <= _DEFAULT_WIDTH:
            raise value_error(
                f"x has {n} samples, but the default bandwidth needs more than "
                f"{_DEFAULT_WIDTH:.0f}. Pass a longer signal, or a bandwidth."
            )
        return _DEFAULT_WIDTH
    bandwidth, fs = static_float("bandwidth", bandwidth), static_float("fs", fs)
    if not 1 <= (width := bandwidth * n / fs) < n:
        raise value_error(
            f"bandwidth is {bandwidth}. For {n} samples at a rate of {fs}, pass at least "
            f"{fs / n} and less than {fs}."
        )
    return width


@functools.lru_cache(maxsize=8)
def _tapers(n: int, width: float, low_bias: bool, dtype: np.dtype) -> tuple[np.ndarray, ...]:
    """Return the tapers, best first, and the fractions of their energy in and out of the band."""
    import scipy.signal  # It takes longer to import than all of jfft.

    tapers, inside = scipy.signal.windows.dpss(
        n, width / 2, int(width), sym=False, return_ratios=True
    )
    count = max(np.count_nonzero(inside > _LEAST_CONCENTRATION), 1) if low_bias else len(tapers)
    # A concentration is known only to its rounding, which may even put it above 1.
    outside = np.maximum(1 - inside, np.finfo(float).epsneg)
    return tuple(table[:count].astype(dtype) for table in (tapers, inside, outside))


def _estimate(
    x: jax.Array,
    fs: jax.Array,
    frequencies: jax.Array,
    *tables: jax.Array,
    axis: int,
    is_adaptive: bool,
) -> tuple[jax.Array, jax.Array]:
    x = signal_last("x", to_real("x", x), axis)
    # The first mean is rounded at the size of any offset, and the second removes that error.
    x = x - x.mean(-1, keepdims=True)
    x = x - x.mean(-1, keepdims=True)
    peak = peak_or_one(x, (-1,))
    density = _adaptive(x / peak, *tables) if is_adaptive else _fixed(x / peak, *tables[:2])
    density = density * (peak / to_real("fs", fs, like=x)) * peak
    return frequencies.astype(x.dtype), jnp.moveaxis(density, -1, axis)


def _periodograms(x: jax.Array, tapers: jax.Array) -> jax.Array:
    """Return the one-sided power under each taper, with shape (..., tapers, bins)."""
    spectra = rfft(x[..., None, :] * lax.broadcast_to_rank(tapers, x.ndim + 1))
    bins = lax.broadcast_to_rank(jnp.arange(spectra.shape[-1]), spectra.ndim)
    powers = spectra.real**2 + spectra.imag**2
    return jnp.where((bins == 0) | (2 * bins == x.shape[-1]), powers, 2 * powers)


def _fixed(x: jax.Array, tapers: jax.Array, inside: jax.Array) -> jax.Array:
    """Add up a group of tapers at a time, since a long signal has hundreds of them."""
    count, n = tapers.shape
    samples = x.size if isinstance(x.size, int) else n  # An export's batch may be symbolic.
    groups = -(-count // max(_SAMPLES_PER_GROUP // max(samples, 1), 1))
    weighted = tapers * jnp.sqrt(inside / inside.sum())[:, None]
    weighted = jnp.pad(weighted, [(0, -count % groups), (0, 0)]).reshape(groups, -1, n)

    @jax.checkpoint
    def add(total: jax.Array, group: jax.Array) -> tuple[jax.Array, None]:
        return total + _periodograms(x, group).sum(-2), None

    return lax.scan(add, jnp.zeros_like(x[..., : n // 2 + 1]), weighted)[0]


def _adaptive(x: jax.Array, tapers: jax.Array, *fractions: jax.Array) -> jax.Array:
    powers = _periodograms(x, tapers)
    inside, outside = (lax.broadcast_to_rank(f[:, None], powers.ndim) for f in fractions)
    density = _mean_over_tapers(powers, inside)
    # The variance is the area under that estimate, by the trapezoid rule with MNE's step.
    area = density.sum(-1, keepdims=True) - (density[..., :1] + density[..., -1:]) / 2
    variance = area / (2 * density.shape[-1])
    relative = powers / jnp.where(area > 0, variance, 1)
    return (variance * _fixed_point(relative, inside, outside))[..., 0, :]


def _mean_over_tapers(values: jax.Array, weights: jax.Array) -> jax.Array:
    return (values * weights).sum(-2, keepdims=True) / weights.sum(-2, keepdims=True)


def _weights(
    density: jax.Array, inside: jax.Array, outside: jax.Array, unit: jax.Array
) -> jax.Array:
    """Return the adaptive weights, times the square of a `unit` that keeps them in range."""
    return inside * (unit / (inside * density + outside)) ** 2


@jax.custom_jvp
def _fixed_point(powers: jax.Array, inside: jax.Array, outside: jax.Array) -> jax.Array:
    """Return the adaptive estimate, from periodograms in units of the signal's variance."""
    # With its sums over the tapers written out, an iteration is one fused loop, 6 times as fast.
    count = powers.shape[-2] if powers.shape[-2] <= _MOST_UNROLLED_TAPERS else 1
    groups = list(zip(*(jnp.split(a, count, -2) for a in (powers, inside, outside)), strict=True))

    def improved(_: Any, density: jax.Array) -> Any:
        unit = density + outside[..., :1, :]
        terms = [(p, _weights(density, c, leak, unit)) for p, c, leak in groups]
        total = sum((p * w).sum(-2, keepdims=True) for p, w in terms)
        return total / sum(w.sum(-2, keepdims=True) for _, w in terms)

    first = _mean_over_tapers(powers[..., :2, :], inside[..., :2, :])
    return lax.fori_loop(0, _ITERATIONS, improved, first)


# At a fixed point S = F(S, P), dS = F(S, dP) / (1 - dF/dS), since F is linear in P. So the
# derivative stores none of the iterations.
@_fixed_point.defjvp
def _fixed_point_jvp(primals: Any, tangents: Any) -> tuple[jax.Array, jax.Array]:
    powers, inside, outside = primals
    density = _fixed_point(*primals)
    weights = _weights(density, inside, outside, density + outside[..., :1, :])
    slopes = 2 * inside * (density - powers) / (inside * density + outside)
    # Where the iteration stalls, each of its steps adds the change once.
    damping = jnp.maximum(1 - _mean_over_tapers(slopes, weights), 1 / _ITERATIONS)
    return density, _mean_over_tapers(tangents[0], weights) / damping

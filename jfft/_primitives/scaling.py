"""Gains that keep the squares of a signal within the range of its dtype.

The square of a float32 overflows above 2e19, and XLA flushes it to zero below 1e-19. Each gain is a
power of two, so applying it and undoing it change no digit. Derivatives treat it as a constant.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

# Values within this factor of 1 can be transformed, squared and summed with room to spare.
_SAFE_LEVEL = 2.0**24

# If a sum or mean of powers fits in the dtype, its terms are out of range by a factor far smaller
# than the square of this, so no larger gain is needed.
_POWER_GAIN_LIMIT = 2.0**16

# The gain can be rough, so the level of a signal is estimated from about this many samples.
_POWER_SAMPLES = 512


def finite_peak(x: jax.Array) -> jax.Array:
    """Return the largest finite magnitude along the last axis, which is kept with length 1."""
    magnitudes = jnp.abs(lax.stop_gradient(x))
    return jnp.where(magnitudes < np.inf, magnitudes, 0).max(-1, keepdims=True)


def spectral_bound(x: jax.Array, window: jax.Array) -> jax.Array:
    """Return, for each row of x, a bound on the magnitudes of its windowed spectra."""
    return finite_peak(x) * jnp.abs(lax.stop_gradient(window)).sum()


def safe_gain(level: jax.Array) -> jax.Array:
    """Return the gain nearest to 1 after which values of that level are safe to square."""
    return _gain_into(level, 1 / _SAFE_LEVEL, _SAFE_LEVEL)


def power_gain(x: jax.Array, window: jax.Array) -> jax.Array:
    """Return a gain for each row of x, for powers of its spectra that are then added up."""
    samples = x[..., :: max(x.shape[-1] // _POWER_SAMPLES, 1)]
    gain = safe_gain(spectral_bound(samples, window))
    return jnp.clip(gain, 1 / _POWER_GAIN_LIMIT, _POWER_GAIN_LIMIT)


def magnitude_gain(x: jax.Array, window: jax.Array) -> jax.Array:
    """Return a gain for each row of x, for magnitudes that are found as roots of powers.

    It puts the loudest possible bin just under overflow, which leaves most room for quiet frames.
    """
    root_of_max = 2.0 ** (jnp.finfo(x.dtype).maxexp // 2)
    top, limit = root_of_max / 16, root_of_max * 16  # Removing a trend can raise a frame's peak.
    return jnp.clip(_gain_into(spectral_bound(x, window), top, top), 1 / limit, limit)


def _gain_into(level: jax.Array, low: float, high: float) -> jax.Array:
    """Return the power of two that takes a level to between `low` and twice `high`, or 1 for 0."""
    bits = np.dtype(f"int{8 * level.dtype.itemsize}")
    exponent_mask = np.array(-1 << jnp.finfo(level.dtype).nmant, bits)
    exponent = lax.bitcast_convert_type(lax.stop_gradient(level), bits) & exponent_mask
    octave = lax.bitcast_convert_type(exponent, level.dtype)
    octave = jnp.where(octave > 0, octave, high)
    return jnp.clip(octave, low, high) / octave

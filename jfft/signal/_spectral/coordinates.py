"""The frequencies of a spectrogram's bins, and the times of its frames and samples.

Scripts compare these with round numbers, as in `f == 50` or `t >= 2`, so one unit in the last place
can select another bin. For a concrete sampling rate they are SciPy's doubles, rounded once.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.host import concrete_or_none
from jfft._core.twofloat import TwoFloat, exact_sum


def bin_frequencies(n: int, fs: Any, is_onesided: bool) -> Any:
    """Return the frequency of each bin of a transform of length n, in NumPy unless fs is traced."""
    numpy, rate = _namespace_and_rate(fs)
    cycles = numpy.arange(n // 2 + 1 if is_onesided else n, dtype=rate.dtype)
    if not is_onesided:
        cycles = numpy.where(cycles < (n + 1) // 2, cycles, cycles - n)
    # The reciprocals are those of `rfftfreq(n, 1 / fs)`, so that doubles agree to the last bit.
    return cycles * (1 / (n * (1 / rate)) if numpy is np else rate / n)


def frame_times(frames: int, size: int, hop: int, fs: Any, *, is_extended: bool) -> Any:
    """Return the time of each frame's centre, in NumPy unless fs is traced.

    The first frame of a signal that was extended is centred on its first sample.
    """
    numpy, rate = _namespace_and_rate(fs)
    times = (numpy.arange(frames, dtype=rate.dtype) * hop + size / 2) / rate
    return times - times[0] if is_extended else times


def sample_times(count: int, fs: jax.Array, fs_low: jax.Array) -> jax.Array:
    """Return `arange(count) / (fs + fs_low)` in JAX, since it is too long to make on the host."""
    index = jnp.arange(count, dtype=np.uint32)
    # A float32 cannot hold every index, but it holds each of these two parts exactly.
    coarse, fine = (part.astype(float) for part in (index >> 8 << 8, index & 255))
    return exact_sum(coarse, fine).over(TwoFloat(fs.astype(float), fs_low.astype(float))).high


def _namespace_and_rate(fs: Any) -> tuple[Any, Any]:
    """Return NumPy and fs as a double, or if fs is traced, `jax.numpy` and fs as a JAX float."""
    if (rate := concrete_or_none(fs)) is not None:
        return np, np.float64(rate)
    return jnp, fs[...].astype(float)

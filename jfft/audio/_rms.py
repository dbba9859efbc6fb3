"""The root-mean-square level of each frame."""

from __future__ import annotations

import jax
import numpy as np
from jax import lax
from jax.typing import DTypeLike

from jfft._core.arguments import static_length
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.axes import length_along
from jfft._core.dtypes import optional_dtype, to_inexact, to_real
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.short_time.grid import Grid
from jfft._ops.signals import signal_last
from jfft._primitives.roots import root
from jfft._primitives.scaling import finite_peak, safe_gain
from jfft._primitives.short_time.spectrogram import weigh_interior
from jfft.audio._source import check_has_input, whole_levels


@public
def rms(
    y: ArrayLike | None = None,
    *,
    S: ArrayLike | None = None,
    frame_length: int = 2048,
    hop_length: int = 512,
    center: bool = True,
    pad_mode: str = "constant",
    dtype: DTypeLike | None = None,
) -> jax.Array:
    """Compute the root-mean-square level of each frame, as `librosa.feature.rms`.

    The gradient is zero on silence.

    Args:
        y: A real signal, with time on the last axis, or None if `S` is given. Differentiable.
        S: Spectra or magnitudes of shape (..., bins, frames), which are used if `y` is None. They
            give the level of the windowed frames. Differentiable.
        frame_length: The number of samples in a frame.
        hop_length: The number of samples from one frame to the next.
        center: Whether frame t is centred on sample `t * hop_length`. Otherwise it starts there.
        pad_mode: The mode of `jnp.pad` that extends the signal if `center` is True.
        dtype: The real dtype of the result. None means the precision of `y` or `S`.

    Returns:
        The levels, of shape (..., 1, frames).

    Examples:
        >>> y = jnp.array([3.0, -3.0, 0.0, 0.0])
        >>> jfft.audio.rms(y, frame_length=2, hop_length=2, center=False)
        Array([[3., 0.]], dtype=float32)
    """
    check_has_input(y, S)
    size, dtype = static_length("frame_length", frame_length), optional_dtype(dtype, np.floating)
    if y is not None:
        y, grid = as_signal("y", y), Grid.of(size, hop_length, None, center, pad_mode)
        grid.check_signal("y", y, "frame_length")
        return run(_of_signal, y, grid=grid, dtype=dtype)
    S = as_signal("S", S)  # type: ignore[arg-type]
    if (bins := length_along("S", S, -2)) != size // 2 + 1:
        raise value_error(
            f"S has {bins} bins, but frame_length is {size}. Pass the length of its FFT, "
            f"{2 * bins - 2} or {2 * bins - 1}."
        )
    return run(_of_spectra, S, size=size, dtype=dtype)


def _of_signal(y: jax.Array, *, grid: Grid, dtype: np.dtype | None) -> jax.Array:
    y = signal_last("y", to_real("y", y), -1)
    gain = safe_gain(finite_peak(y))
    core, y = grid.stft(y.shape[-1]).padded(y * gain)
    levels = root(core.framing.cut(lax.square(y)).mean(-1)) / gain
    return levels[..., None, :].astype(dtype or levels.dtype)


def _of_spectra(spectra: jax.Array, *, size: int, dtype: np.dtype | None) -> jax.Array:
    spectra = to_inexact("S", spectra)
    powers = whole_levels("S", (spectra * spectra.conj()).real)
    levels = root(weigh_interior(powers, size, 2).sum(-2, keepdims=True)) / size
    return levels.astype(dtype or levels.dtype)

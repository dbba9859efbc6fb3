"""Phase recovery from a magnitude spectrogram."""

from __future__ import annotations

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.typing import DTypeLike

from jfft._core.arguments import one_of, real_scalar, static_count
from jfft._core.arrays import ArrayLike, as_signal
from jfft._core.dtypes import optional_dtype, to_complex, to_real
from jfft._core.errors import value_error, warn
from jfft._core.host import concrete_or_none
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.short_time.grid import WindowOrFunction, grid_of_spectra
from jfft._ops.short_time.inversion import invert
from jfft._ops.short_time.stft import Stft
from jfft._ops.signals import peak_or_one
from jfft._primitives.roots import inverse_root
from jfft._sharded.gather import gather_axes
from jfft.audio._arguments import check_key


@public
def griffinlim(
    S: ArrayLike,
    *,
    n_iter: int = 32,
    hop_length: int | None = None,
    win_length: int | None = None,
    n_fft: int | None = None,
    window: WindowOrFunction = "hann",
    center: bool = True,
    dtype: DTypeLike | None = None,
    length: int | None = None,
    pad_mode: str = "constant",
    momentum: ArrayLike = 0.99,
    init: str | None = "random",
    key: jax.Array | None = None,
) -> jax.Array:
    """Estimate a signal from the magnitudes of its `stft`, as `librosa.griffinlim`.

    This is the Griffin-Lim algorithm with momentum. Pass the settings that `S` was made with. It
    takes `key` where librosa takes `random_state`. Samples that no frame's window covers come back
    as zeros, with a warning unless the window is traced.

    Args:
        S: The magnitudes, a real array of shape (..., bins, frames). Differentiable.
        n_iter: The number of iterations.
        hop_length: The number of samples from one frame to the next. None means `win_length // 4`.
        win_length: The length of the window, which is centred in the frame and padded with zeros.
            None means `n_fft`.
        n_fft: The number of samples in a frame, which is the length of its FFT. None means
            `2 * (bins - 1)`.
        window: A window name such as "hann", a tuple of a name and its parameters such as
            `("kaiser", 8)`, a number for the beta of a Kaiser window, a real array of length
            `win_length`, or a function that makes such an array from its length. A named window is
            periodic unless its name ends in "_symmetric". An array, or a shape parameter such as
            Kaiser's beta, may be traced. Differentiable.
        center: Whether frame t is centred on sample `t * hop_length`. Otherwise it starts there.
        dtype: The real dtype of the result. None means the one with the precision of `S`.
        length: The number of samples in the result, which has to give as many frames as `S` has.
            None means the fewest that do.
        pad_mode: How to extend the signal past its ends if `center` is True. It is a mode of
            `jnp.pad`: "constant" for zeros, "reflect", "edge", "symmetric", "linear_ramp" or
            "wrap".
        momentum: How far each iteration extrapolates from the last, from 0 for the original
            algorithm up to 1. A larger value can be unstable, and gets a warning. Differentiable.
        init: "random" to start from random phases, or None to start from phases of zero.
        key: A JAX random key for those phases. None means the same phases on every call.

    Returns:
        A real array of shape (..., length), whose `stft` has nearly the magnitudes `S`.

    Examples:
        >>> magnitudes = abs(jfft.audio.stft(jnp.sin(jnp.arange(4000.0)), n_fft=256))
        >>> jfft.audio.griffinlim(magnitudes, length=4000, key=jax.random.key(1)).shape
        (4000,)
    """
    S = as_signal("S", S)
    grid, length = grid_of_spectra("S", S, n_fft, length, hop_length, win_length, center, pad_mode)
    implied = grid.n_fft // 2 + 1, grid.frames_in(length)
    if implied != S.shape[-2:] or length == 0:
        raise value_error(
            f"S has {S.shape[-2]} bins and {S.shape[-1]} frames, but {length} samples at "
            f"n_fft={grid.n_fft} and hop_length={grid.hop} give {implied[0]} and {implied[1]}. "
            f"Pass the settings and the length that S was made with."
        )
    steps = static_count("n_iter", n_iter)
    momentum = real_scalar("momentum", momentum)
    if (concrete := concrete_or_none(momentum)) is not None:
        if concrete < 0:
            raise value_error(f"momentum is {concrete}. Pass a number from 0 to 1.")
        if concrete > 1:
            warn(f"momentum is {concrete}, and above 1 it can be unstable.")
    check_key(key)

    window = grid.window(window)
    grid.check_invertible(window, S, length)
    return run(
        _recover,
        *(S, window, momentum, key),
        stft=grid.stft(length),
        steps=steps,
        is_random=one_of("init", init, ("random", None)) is not None,
        dtype=optional_dtype(dtype, np.floating),
    )


def _recover(
    magnitudes: jax.Array,
    window: jax.Array,
    momentum: jax.Array,
    key: jax.Array | None,
    *,
    stft: Stft,
    steps: int,
    is_random: bool,
    dtype: np.dtype | None,
) -> jax.Array:
    magnitudes = to_real("S", magnitudes)
    magnitudes = gather_axes(magnitudes, range(magnitudes.ndim)[-2:])
    # The result is proportional to the magnitudes, so a peak of 1 can keep the squares in range.
    peak = peak_or_one(magnitudes, (-2, -1))
    magnitudes = magnitudes / peak
    spectra = to_complex(magnitudes)
    if is_random:
        key = jax.random.key(0) if key is None else key
        angles = jax.random.uniform(key, magnitudes.shape, magnitudes.dtype, maxval=2 * np.pi)
        spectra *= lax.complex(jnp.cos(angles), jnp.sin(angles))
    previous_weight = (momentum / (1 + momentum)).astype(spectra.dtype)

    def step(
        carry: tuple[jax.Array, jax.Array], _: None
    ) -> tuple[tuple[jax.Array, jax.Array], None]:
        spectra, previous = carry
        consistent = stft.spectra(invert(stft, spectra, window), window)
        extrapolated = consistent - previous_weight * previous
        gain = magnitudes * inverse_root(extrapolated.real**2 + extrapolated.imag**2)
        return (lax.complex(extrapolated.real * gain, extrapolated.imag * gain), consistent), None

    (spectra, _), _ = lax.scan(step, (spectra, jnp.zeros_like(spectra)), length=steps)
    y = invert(stft, spectra, window) * peak[..., 0]
    return y.astype(dtype or y.dtype)

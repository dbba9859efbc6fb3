"""The work that is timed, with the same work in plain JAX."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import jax.scipy.fft
import jax.scipy.signal
import numpy as np
import scipy.signal

import jfft
from benchmarks import plain_jax
from benchmarks.peers import noise
from benchmarks.plain_jax import power

Function = Callable[..., Any]

N_FFT, HOP, RATE, MELS = 1024, 256, 16000, 80


class Job(NamedTuple):
    """One function of some arrays. Its name also finds the peers in `with_torch.py`."""

    name: str
    arrays: tuple[np.ndarray, ...]
    ours: Function
    plain: Function
    is_gradient: bool = False  # The functions are losses, to differentiate in the first array.
    largest_difference: float = 1e-4


def jobs(batch: int) -> Iterator[Job]:
    yield from _transforms(batch)
    yield from _spectra(noise((batch, 160_000), np.float32))
    yield from _finite_filters(noise((batch, 160_000), np.float32))
    yield from _nonuniform(batch * 2**14)
    yield from _recursive_filters(batch)


def _transforms(batch: int) -> Iterator[Job]:
    rows, images = noise((64 * batch, 1024), np.float32), noise((batch, 512, 512), np.float32)
    yield Job("fft", (noise(rows.shape, np.complex64),), jfft.fft, jnp.fft.fft)
    yield Job("rfft2", (images,), jfft.rfft2, jnp.fft.rfft2)
    yield Job("irfft2", (np.fft.rfft2(images),), jfft.irfft2, jnp.fft.irfft2)
    ours, plain = (lambda x, f=f: power(f(x)).sum() for f in (jfft.rfft2, jnp.fft.rfft2))
    yield Job("rfft2, gradient", (images,), ours, plain, is_gradient=True)
    yield Job("dct", (rows,), jfft.dct, jax.scipy.fft.dct)


def _spectra(x: np.ndarray) -> Iterator[Job]:
    stft = functools.partial(plain_jax.stft, n=N_FFT, hop=HOP)
    yield Job("stft", (x,), lambda x: jfft.audio.stft(x, n_fft=N_FFT, hop_length=HOP), stft)
    bank: dict[str, Any] = {"sr": RATE, "n_fft": N_FFT, "n_mels": MELS}
    yield Job(
        "mel",
        (x, np.asarray(jfft.audio.mel_filters(**bank))),
        lambda x, filters: jfft.audio.melspectrogram(x, hop_length=HOP, **bank),
        lambda x, filters: filters @ power(stft(x)),
    )
    yield Job(
        "STFT loss, gradient",
        (x, noise(x.shape, np.float32, seed=1)),
        lambda *signals: jfft.audio.multi_resolution_stft_loss(*signals).sum(),
        lambda *signals: plain_jax.stft_loss(*signals).sum(),
        is_gradient=True,
        largest_difference=3e-2,  # The logarithm of a bin near zero magnifies its rounding.
    )


def _finite_filters(x: np.ndarray) -> Iterator[Job]:
    ours = functools.partial(jfft.signal.convolve, axes=-1)
    by_fft = functools.partial(plain_jax.convolve_by_fft, jnp.fft)
    yield Job(
        "convolve, short",
        (x, noise((1, 31), np.float32, seed=1)),
        ours,
        lambda x, h: plain_jax.convolve(x, h[0]),
    )
    yield Job("convolve, long", (x, noise((1, 4097), np.float32, seed=1)), ours, by_fft)
    taps = np.float32(scipy.signal.firwin(41, 0.5, window=("kaiser", 5.0)))
    yield Job(
        "resample_poly by 1/2",
        (x, taps),
        lambda x, taps: jfft.signal.resample_poly(x, 1, 2, -1, taps),
        functools.partial(plain_jax.strided, down=2),
    )


def _nonuniform(count: int) -> Iterator[Job]:
    points = np.float32(np.random.default_rng(0).uniform(-np.pi, np.pi, (2, count)))
    values, modes = noise((count,), np.complex64), noise((256, 256), np.complex64)
    ours, plain = (functools.partial(module.nufft1, modes.shape) for module in (jfft, plain_jax))
    yield Job("nufft1", (values, *points), ours, plain)
    yield Job("nufft2", (modes, *points), jfft.nufft2, plain_jax.nufft2)


def _recursive_filters(batch: int) -> Iterator[Job]:
    x = noise((batch, 48_000), np.float32)
    sos = np.float32(scipy.signal.butter(8, 0.2, output="sos"))
    best = plain_jax.sosfilt_by_steps if jax.default_backend() == "cpu" else plain_jax.sosfilt
    yield Job("sosfilt, traced", (sos, x), jfft.signal.sosfilt, best)
    ours, plain = (lambda x, f=f: f(sos, x) for f in (jfft.signal.sosfilt, best))
    yield Job("sosfilt, concrete", (x,), ours, plain)
    ours, plain = (lambda sos, x, f=f: (f(sos, x) ** 2).sum() for f in (jfft.signal.sosfilt, best))
    yield Job("sosfilt, gradient", (sos, x), ours, plain, is_gradient=True, largest_difference=1e-3)
    feedback = np.tanh(noise((*x.shape, 16), np.float32, seed=1)) / 16
    yield Job("allpole", (feedback, x), jfft.signal.allpole, plain_jax.allpole)

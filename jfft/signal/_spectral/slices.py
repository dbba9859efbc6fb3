"""The geometry of a `ShortTimeFFT`, and the programs that it runs."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jfft._core.arguments import static_int
from jfft._core.axes import broadcast_shapes, resolve_axes
from jfft._core.errors import value_error
from jfft._ops.short_time import inversion
from jfft._ops.short_time.detrending import Detrender
from jfft._ops.short_time.stft import Stft
from jfft._ops.signals import signal_last, spectra_last, to_weights
from jfft._primitives.arrays import pad_last
from jfft._primitives.short_time.transform import Framing, ShortTime
from jfft._sharded.gather import gather_axes


class Slices(NamedTuple):
    """The static settings of a `ShortTimeFFT`, whose frames SciPy calls slices.

    Pickles hold the names of these fields.
    """

    size: int
    hop: int
    fs: float
    fft_mode: str
    mfft: int
    scaling: str | None
    phase_shift: int | None
    support: range  # It runs from the window's first nonzero value to its last.

    def check(self, is_complex: bool) -> None:
        if is_complex and self.is_onesided:
            raise value_error(
                f"the window is complex, but fft_mode is {self.fft_mode!r}. "
                f'Pass "twosided" or "centered".'
            )
        if self.fft_mode == "onesided2X" and self.scaling is None:
            raise value_error('"onesided2X" needs scale_to. Pass "magnitude" or "psd".')
        if abs(self.phase_shift or 0) >= self.mfft:
            raise value_error(
                f"phase_shift is {self.phase_shift}. Pass one between {-self.mfft} and "
                f"{self.mfft}, or None."
            )

    @property
    def is_onesided(self) -> bool:
        return self.fft_mode.startswith("onesided")

    @property
    def bins(self) -> int:
        return self.mfft // 2 + 1 if self.is_onesided else self.mfft

    @property
    def interior_power(self) -> int:
        """The factor that scales the power of each bin that stands for two frequencies."""
        return 1 if self.fft_mode != "onesided2X" else 2 if self.scaling == "psd" else 4

    @property
    def shortest_signal(self) -> int:
        return self.size - self.size // 2

    @property
    def first(self) -> int:
        """The number of the first frame, by SciPy's rule."""
        if self.support.stop <= self.shortest_signal - self.hop:
            return 0
        return 1 + -self.shortest_signal // self.hop

    def masked(self, window: jax.Array) -> jax.Array:
        """Set the window to zero outside `support`, on which the number of frames depends."""
        start, stop = self.support.start, max(self.support.stop, self.support.start)
        return pad_last(gather_axes(window, [0])[start:stop], start, self.size - stop)

    def start_of(self, frame: int) -> int:
        """Return the index of the first sample of a frame."""
        return frame * self.hop - self.size // 2

    def frames(self, n: int, p0: int | None = None, p1: int | None = None) -> range:
        """Check `p0` and `p1` for a signal of n samples, and return the frame numbers."""
        n = static_int("the length of the signal", n)
        if n < self.shortest_signal:
            raise value_error(
                f"the signal has {n} samples. Pass at least half a window, {self.shortest_signal}."
            )
        stop = max(n // self.hop + 1, -((self.start_of(0) + self.support.start - n) // self.hop))
        p0, p1 = self.first if p0 is None else p0, stop if p1 is None else p1
        if not self.first <= p0 < p1 <= stop:
            raise value_error(
                f"p0 is {p0} and p1 is {p1}. For {n} samples, pass "
                f"{self.first} <= p0 < p1 <= {stop}."
            )
        return range(p0, p1)

    def framing_of_spectra(self, bins: int, frames: int, k0: int, k1: int | None) -> Framing:
        """Check the arguments of `istft`, and return how its frames lie on samples k0 to k1."""
        if bins != self.bins:
            raise value_error(f"S has {bins} bins on f_axis. Pass {self.bins}.")
        fewest = len(self.frames(self.shortest_signal))
        if frames < fewest:
            raise value_error(f"S has {frames} frames on t_axis. Pass at least {fewest}.")
        start = self.start_of(self.first)
        end = start + (frames - 1) * self.hop + self.size
        k0 = static_int("k0", k0)
        k1 = end if k1 is None else static_int("k1", k1)
        if not start <= k0 < k1 <= end:
            raise value_error(
                f"k0 is {k0} and k1 is {k1}. For {frames} frames, pass {start} <= k0 < k1 <= {end}."
            )
        return Framing(k1 - k0, self.size, self.hop, frames, start - k0)

    def stft(self, framing: Framing, trend_terms: int = 0, **settings: Any) -> Stft:
        """Return the transform of the frames in `framing`. `settings` are fields of `Stft`."""
        origin = 0 if self.phase_shift is None else (self.phase_shift + self.size // 2) % self.size
        core = ShortTime(framing, self.mfft, -origin % self.mfft, trend_terms)
        return Stft(core, self.is_onesided, **settings)


def analyze(
    window: jax.Array,
    *signals: jax.Array,
    slices: Slices,
    bounds: tuple[int | None, int | None],
    offset: int,
    terms: int,
    detrender: Detrender | None,
    padding: str,
    axis: int,
    is_power: bool,
) -> jax.Array:
    """Return the spectra or the powers of one signal, or the cross spectra of two."""

    def transform(name: str, x: jax.Array, *, as_power: bool) -> jax.Array:
        x = signal_last(name, x, axis)
        if slices.is_onesided and jnp.iscomplexobj(x):
            raise value_error(
                f"{name} is complex, but fft_mode is {slices.fft_mode!r}. "
                f'Use "twosided" or "centered".'
            )
        frames = slices.frames(x.shape[-1], *bounds)
        start = slices.start_of(frames.start) + offset
        framing = Framing(x.shape[-1], slices.size, slices.hop, len(frames), start)
        stft = slices.stft(framing, terms, padding=padding, detrender=detrender)
        weights, gain = slices.masked(window).conj(), slices.interior_power
        if as_power:
            result = stft.levels(x, weights, exponent=2, gain=gain)
        else:
            result = stft.weigh_interior(stft.spectra(x, weights), gain**0.5)
        return jnp.moveaxis(_centre(result, slices, +1), -2, axis % x.ndim)

    if len(signals) == 1:
        return transform("x", *signals, as_power=is_power)
    first, second = (
        transform(name, x, as_power=False) for name, x in zip("xy", signals, strict=True)
    )
    shape = broadcast_shapes(Sx=first, Sy=second)
    dtype = max(first.dtype, second.dtype, key=lambda dtype: dtype.itemsize)
    first, second = (jnp.broadcast_to(x.astype(dtype), shape) for x in (first, second))
    return first * second.conj()


def synthesize(
    spectra: jax.Array,
    window: jax.Array,
    *,
    slices: Slices,
    framing: Framing,
    axes: tuple[int, int],
    is_dual: bool,
) -> jax.Array:
    """Invert the spectra. `is_dual` says whether `window` is already the dual window."""
    f_axis, t_axis = resolve_axes(axes, spectra.shape)
    spectra = _centre(spectra_last("S", spectra, axes), slices, -1)
    stft, window = slices.stft(framing), to_weights("win", window, spectra)
    dual = window if is_dual else inversion.dual_window(slices.masked(window), slices.hop)
    x = stft.synthesize(stft.weigh_interior(spectra, slices.interior_power**-0.5), dual)
    return jnp.moveaxis(x, -1, f_axis if f_axis < x.ndim else t_axis)


def _centre(spectra: jax.Array, slices: Slices, direction: int) -> jax.Array:
    """In the mode "centered", move bin 0 to the middle (direction +1) or back again (-1)."""
    is_centred = slices.fft_mode == "centered"
    return jnp.roll(spectra, direction * (slices.mfft // 2), -2) if is_centred else spectra

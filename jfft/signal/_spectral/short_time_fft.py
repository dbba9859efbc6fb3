"""SciPy's object-style short-time transform."""

from __future__ import annotations

from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import (
    check_static,
    one_of,
    positive_scalar,
    static_float,
    static_int,
    static_ints,
    static_length,
)
from jfft._core.arrays import ArrayLike, as_signal, is_ref, shape_of
from jfft._core.axes import length_along
from jfft._core.dtypes import computing_dtype, to_inexact
from jfft._core.errors import value_error
from jfft._core.host import as_constants, concrete_or_none
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.padding import extension_mode
from jfft._ops.power_range import check_power
from jfft._ops.short_time import inversion
from jfft._ops.short_time.detrending import Detrend, as_trend, run_with_detrender
from jfft._ops.windows import WindowName, checked_name, named_window
from jfft.signal._spectral.coordinates import bin_frequencies
from jfft.signal._spectral.segments import fft_length, hop_of
from jfft.signal._spectral.slices import Slices, analyze, synthesize

_FFT_MODES = ("twosided", "centered", "onesided", "onesided2X")


@jax.tree_util.register_pytree_with_keys_class
@public
class ShortTimeFFT:
    """A short-time Fourier transform and its inverse, as `scipy.signal.ShortTimeFFT`.

    It is an immutable pytree whose leaves are `win` and any `dual_win` that was given, so it can be
    passed through `jit` and its window learned. Frame p is centred on sample `p * hop`, and the
    frames run from the first that touches the signal to the last. Zeros at the ends of the window
    affect that count, so they are noted here and stay zero. A traced window is taken to have none.

    Args:
        win: a real or complex window. Differentiable.
        hop: the samples from one frame to the next.
        fs: the sampling rate.
        fft_mode: "onesided", "twosided", "centered", or "onesided2X", which needs `scale_to` and
            adds the power of the negative frequencies.
        mfft: the length that each frame is padded to; by default the window's.
        dual_win: the window of the inverse; by default the least-squares one for `win`.
        scale_to: "magnitude" or "psd" to scale `win` for those units, or None.
        phase_shift: where a frame's phase is zero, in samples from its centre; None for its start.

    `win`, `hop`, `fs`, `fft_mode`, `mfft` and `phase_shift` are attributes too.

    Attributes:
        scaling (str | None): the units that `win` is scaled for.
        onesided_fft (bool): whether the negative frequencies are left out.
        m_num (int): the length of the window.
        m_num_mid (int): the index of its centre.
        f_pts (int): the number of bins.
        p_min (int): the number of the first frame.
        k_min (int): that frame's first sample.
        T (float): the time between samples.
        delta_t (float): the time between frames.
        delta_f (float): the frequency between bins.

    Examples:
        >>> transform = jfft.signal.ShortTimeFFT.from_window("hann", 8000, 256, 192)
        >>> x = jnp.sin(jnp.arange(1000.0))
        >>> spectra = transform.stft(x)
        >>> spectra.shape, bool(jnp.allclose(transform.istft(spectra, k1=1000), x, atol=1e-5))
        ((129, 19), True)
    """

    __slots__ = ("_dual_win", "_slices", "win")
    win: jax.Array
    _dual_win: jax.Array | None
    _slices: Slices

    @public
    def __init__(
        self,
        win: ArrayLike,
        hop: int,
        fs: float,
        *,
        fft_mode: str = "onesided",
        mfft: int | None = None,
        dual_win: ArrayLike | None = None,
        scale_to: str | None = None,
        phase_shift: int | None = 0,
    ) -> None:
        window = _checked_window("win", win)
        dual = None if dual_win is None else _checked_window("dual_win", dual_win)
        size = window.shape[0]
        if dual is not None and dual.shape != window.shape:
            raise value_error(
                f"dual_win has shape {dual.shape}, but win has shape {window.shape}. "
                f"Make them equal."
            )
        nonzero = np.flatnonzero(window) if isinstance(window, np.ndarray) else range(size)
        slices = Slices(
            size,
            static_length("hop", hop),
            positive_scalar("fs", static_float("fs", fs)),
            one_of("fft_mode", fft_mode, _FFT_MODES),
            fft_length("mfft", mfft, size),
            one_of("scale_to", scale_to, ("magnitude", "psd", None)),
            None if phase_shift is None else static_int("phase_shift", phase_shift),
            range(nonzero[0], nonzero[-1] + 1) if len(nonzero) else range(size, 0),
        )
        slices.check(is_complex=any(map(jnp.iscomplexobj, jax.tree.leaves((window, dual)))))

        if scale_to:
            energy = (window.real**2 + window.imag**2).sum()
            level = (energy * slices.fs) ** 0.5 if scale_to == "psd" else abs(window.sum())
            level = level.astype(window.dtype)
            window, dual = window / level, None if dual is None else dual * level.astype(dual.dtype)
        self._fill(slices, *as_constants((window, dual)))

    @classmethod
    @public
    def from_window(
        cls,
        win_param: WindowName,
        fs: float,
        nperseg: int,
        noverlap: int,
        *,
        symmetric_win: bool = False,
        fft_mode: str = "onesided",
        mfft: int | None = None,
        scale_to: str | None = None,
        phase_shift: int | None = 0,
    ) -> Self:
        """With the window `get_window(win_param, nperseg)`, and a hop of `nperseg - noverlap`."""
        size = static_length("nperseg", nperseg)
        return cls(
            named_window(checked_name(win_param), size, is_periodic=not symmetric_win),
            hop_of(size, noverlap),
            fs,
            fft_mode=fft_mode,
            mfft=mfft,
            scale_to=scale_to,
            phase_shift=phase_shift,
        )

    @public
    def stft(
        self,
        x: ArrayLike,
        p0: int | None = None,
        p1: int | None = None,
        *,
        k_offset: int = 0,
        padding: str = "zeros",
        axis: int = -1,
    ) -> jax.Array:
        """The spectra of the frames from `p0` up to `p1`; by default all that touch `x`.

        Args:
            x: the signal. Differentiable.
            p0, p1: frame numbers, which are negative for a frame centred before the signal.
            k_offset: the sample on which frame 0 is centred.
            padding: how `x` goes on past its ends: "zeros", "edge", "even" or "odd".
            axis: the time axis. Frequency takes its place, and the frames go last.
        """
        return self._analyze("stft", [x], None, p0, p1, k_offset, padding, axis)

    @public
    def stft_detrend(
        self,
        x: ArrayLike,
        detr: Detrend,
        p0: int | None = None,
        p1: int | None = None,
        *,
        k_offset: int = 0,
        padding: str = "zeros",
        axis: int = -1,
    ) -> jax.Array:
        """`stft`, with each frame first detrended by "constant", "linear" or a function."""
        return self._analyze("stft_detrend", [x], detr, p0, p1, k_offset, padding, axis)

    @public
    def spectrogram(
        self,
        x: ArrayLike,
        y: ArrayLike | None = None,
        detr: Detrend = None,
        *,
        p0: int | None = None,
        p1: int | None = None,
        k_offset: int = 0,
        padding: str = "zeros",
        axis: int = -1,
    ) -> jax.Array:
        """The squared magnitude of `stft_detrend`, or with `y` the product `Sx * conj(Sy)`."""
        signals = [x] if y is None else [x, y]
        return self._analyze("spectrogram", signals, detr, p0, p1, k_offset, padding, axis)

    @public
    def istft(
        self,
        S: ArrayLike,
        k0: int = 0,
        k1: int | None = None,
        *,
        f_axis: int = -2,
        t_axis: int = -1,
    ) -> jax.Array:
        """The samples from `k0` up to `k1`, from spectra that start at frame `p_min`.

        By default the result runs to the end of the last frame; pass the signal's length as `k1`.
        Differentiable in `S`. A window that cannot be inverted gets a warning.
        """
        spectra = as_signal("S", S)
        axes = static_ints("(f_axis, t_axis)", (f_axis, t_axis))
        bins, frames = (length_along("S", spectra, axis) for axis in axes)
        framing = self._slices.framing_of_spectra(bins, frames, k0, k1)
        self._warn_unless_invertible()
        return run(
            synthesize,
            *(spectra, self.win if self._dual_win is None else self._dual_win),
            slices=self._slices,
            framing=framing,
            axes=axes,
            is_dual=self._dual_win is not None,
        )

    @property
    @public
    def dual_win(self) -> jax.Array:
        """The window of the inverse. Unless one was given, it follows `win` as that is learned."""
        if self._dual_win is not None:
            return self._dual_win
        self._warn_unless_invertible()
        return inversion.dual_window(self._slices.masked(self.win), self.hop)

    @property
    @public
    def invertible(self) -> bool:
        """Whether `istft` restores every sample. It needs a window that is not traced."""
        check_static("win", self.win)
        is_given = self._dual_win is not None
        return is_given or inversion.is_invertible(np.array(self.win), self.hop, self.win.dtype)

    @property
    def f(self) -> jax.Array:
        """The frequency of each bin."""
        f = bin_frequencies(self.mfft, self.fs, self.onesided_fft)
        return jnp.asarray(np.fft.fftshift(f) if self.fft_mode == "centered" else f)

    @public
    def t(
        self, n: int, p0: int | None = None, p1: int | None = None, k_offset: int = 0
    ) -> jax.Array:
        """The time of each frame's centre, for a signal of `n` samples."""
        frames = self._slices.frames(n, p0, p1)
        times = np.arange(frames.start, frames.stop) * self.delta_t + k_offset * self.T
        return as_constants(times)

    @public
    def extent(
        self, n: int, axes_seq: str = "tf", center_bins: bool = False
    ) -> tuple[float, float, float, float]:
        """The bounds in time and frequency for `n` samples, as Matplotlib's `imshow` takes them."""
        one_of("axes_seq", axes_seq, ("tf", "ft"))
        if self.fft_mode == "twosided":
            raise value_error('the bins of "twosided" are not in order. Use "centered".')
        frames, shift = self._slices.frames(n), center_bins / 2
        lowest = 0 if self.onesided_fft else -(self.mfft // 2)
        t0, t1 = ((p - shift) * self.delta_t for p in (frames.start, frames.stop))
        f0, f1 = ((q - shift) * self.delta_f for q in (lowest, lowest + self.f_pts))
        return (t0, t1, f0, f1) if axes_seq == "tf" else (f0, f1, t0, t1)

    @public
    def p_max(self, n: int) -> int:
        """The number after that of the last frame that touches `n` samples."""
        return self._slices.frames(n).stop

    @public
    def p_num(self, n: int) -> int:
        """How many frames touch `n` samples."""
        return self.p_max(n) - self.p_min

    @public
    def k_max(self, n: int) -> int:
        """The sample after the last of the last frame."""
        return self._slices.start_of(self.p_max(n) - 1) + self.m_num

    hop = property(lambda self: self._slices.hop)
    fs = property(lambda self: self._slices.fs)
    fft_mode = property(lambda self: self._slices.fft_mode)
    mfft = property(lambda self: self._slices.mfft)
    scaling = property(lambda self: self._slices.scaling)
    phase_shift = property(lambda self: self._slices.phase_shift)
    onesided_fft = property(lambda self: self._slices.is_onesided)
    m_num = property(lambda self: self._slices.size)
    m_num_mid = property(lambda self: self.m_num // 2)
    f_pts = property(lambda self: self._slices.bins)
    p_min = property(lambda self: self._slices.first)
    k_min = property(lambda self: self._slices.start_of(self.p_min))
    T = property(lambda self: 1 / self.fs)
    delta_t = property(lambda self: self.T * self.hop)
    delta_f = property(lambda self: 1 / (self.mfft * self.T))

    def __repr__(self) -> str:
        names = ("m_num", "hop", "fs", "fft_mode", "mfft", "scaling", "phase_shift")
        return f"ShortTimeFFT({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(
            f"jfft.signal.ShortTimeFFT is immutable. Make another with the new {name}."
        )

    def __getstate__(self) -> dict[str, Any]:
        # These are plain values, so that a pickle names no private module.
        return {**self._slices._asdict(), "win": self.win, "dual_win": self._dual_win}

    def __setstate__(self, state: dict[str, Any]) -> None:
        slices = Slices(**{field: state[field] for field in Slices._fields})
        self._fill(slices, state["win"], state["dual_win"])

    def tree_flatten_with_keys(self) -> tuple[list[tuple[Any, Any]], Slices]:
        key = jax.tree_util.GetAttrKey
        return [(key("win"), self.win), (key("dual_win"), self._dual_win)], self._slices

    @classmethod
    def tree_unflatten(cls, slices: Slices, windows: Any) -> Self:
        made = object.__new__(cls)
        made._fill(slices, *windows)
        return made

    def _fill(self, slices: Slices, window: Any, dual: Any) -> None:
        """Set the attributes, which `__setattr__` refuses to do."""
        for name, value in {"_slices": slices, "win": window, "_dual_win": dual}.items():
            object.__setattr__(self, name, value)

    def _warn_unless_invertible(self) -> None:
        if concrete_or_none(self.win) is not None and not self.invertible:
            inversion.warn_of_overlap(self.hop)

    def _analyze(
        self,
        method: str,
        signals: list[ArrayLike],
        detr: Detrend,
        p0: int | None,
        p1: int | None,
        k_offset: int,
        padding: str,
        axis: int,
    ) -> jax.Array:
        arrays = [as_signal(k, x) for k, x in zip("xy", signals, strict=False)]
        axis = static_int("axis", axis)
        terms, detrender = as_trend("detr", detr)
        result = run_with_detrender(
            analyze,
            *(self.win, *arrays),
            slices=self._slices,
            bounds=tuple(p if p is None else static_int("p0 or p1", p) for p in (p0, p1)),
            offset=static_int("k_offset", k_offset),
            terms=terms,
            detrender=detrender,
            padding=extension_mode("padding", padding, ("zeros", "edge", "even", "odd")),
            axis=axis,
            is_power=method == "spectrogram",
        )
        if method == "spectrogram":
            check_power(result, (axis % (result.ndim - 1), -1), arrays, axis)
        return result


def _checked_window(name: str, given: ArrayLike) -> Any:
    """Check a window and convert it to floats. It becomes a NumPy array unless it is traced."""
    window = as_signal(name, given)
    shape = shape_of(window)
    if len(shape) != 1 or shape == (0,):
        raise value_error(f"{name} has shape {shape}. Pass an array with one axis.")
    window = window[...] if is_ref(window) else window
    concrete = concrete_or_none(window)
    if concrete is None:
        return to_inexact(name, window)
    if not np.isfinite(concrete).all():
        raise value_error(f"{name} is not finite everywhere. Pass finite values.")
    return concrete.astype(computing_dtype(concrete.dtype))

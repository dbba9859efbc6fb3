"""SciPy's object-style short-time transform."""

from __future__ import annotations

from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import (
    check_static,
    one_of,
    static_int,
    static_ints,
    static_length,
    static_positive,
)
from jfft._core.arrays import ArrayLike, as_signal, read_if_ref, shape_of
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
    """Compute short-time Fourier transforms and their inverses, as `scipy.signal.ShortTimeFFT`.

    Unlike SciPy's, it is immutable and computes in the signal's precision. It is a pytree whose
    leaves are `win` and any `dual_win` that was given, so it can be passed through `jit` and its
    window can be learned.

    Frame p is centred on sample `p * hop`, and the frames run from the first that touches the
    signal to the last. Zeros at the ends of the window affect the number of frames, so they stay
    zero while the window is learned. A window that is already traced is taken to have none.

    Args:
        win: The window, a real or complex array with one axis. Differentiable.
        hop: The number of samples from one frame to the next.
        fs: The sampling rate, which cannot be traced. Frequencies have its unit, and times the
            inverse unit.
        fft_mode: Which bins to give. "onesided" leaves out the negative frequencies, and needs a
            real signal and window. "onesided2X" does too, but scales the other bins to make up for
            them, and needs `scale_to`. "twosided" gives all bins in the order of `fftfreq`, and
            "centered" in ascending order.
        mfft: The length that each frame is padded to with zeros. None means the window's length.
        dual_win: The window of the inverse, with the shape of `win`. None means the one that makes
            `istft` the least-squares inverse. Differentiable.
        scale_to: "magnitude" to scale the window so that the spectra are amplitudes, "psd" so that
            their squared magnitudes are a spectral density, or None to leave it as it is.
        phase_shift: The sample from which a frame's phase is measured, counted from the frame's
            centre. None means the frame's first sample.

    Attributes:
        win (jax.Array): The window, after any scaling by `scale_to`.
        hop (int): The number of samples from one frame to the next.
        fs (float): The sampling rate.
        fft_mode (str): Which bins the spectra have.
        mfft (int): The length of each frame's FFT.
        phase_shift (int | None): The sample from which a frame's phase is measured.
        scaling (str | None): The value of `scale_to`.
        onesided_fft (bool): Whether the negative frequencies are left out.
        m_num (int): The length of the window.
        m_num_mid (int): The index of the window's centre.
        f_pts (int): The number of bins.
        p_min (int): The number of the first frame, which is zero or negative.
        k_min (int): The index of the first frame's first sample.
        T (float): The time between samples.
        delta_t (float): The time between frames.
        delta_f (float): The spacing of the bins in frequency.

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
            static_positive("fs", fs),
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
        """Make a transform from the name of a window.

        Args:
            win_param: A window name such as "hann", a tuple of a name and its parameters such as
                `("kaiser", 8)`, or a number for the beta of a Kaiser window.
            fs: The sampling rate, which cannot be traced. Frequencies have its unit, and times the
                inverse unit.
            nperseg: The length of the window.
            noverlap: The number of samples that a frame shares with the next.
            symmetric_win: Whether the window is symmetric. Otherwise it is periodic. A name that
                ends in "_symmetric" or "_periodic" overrides this.
            fft_mode: Which bins to give. "onesided" leaves out the negative frequencies, and needs
                a real signal and window. "onesided2X" does too, but scales the other bins to make
                up for them, and needs `scale_to`. "twosided" gives all bins in the order of
                `fftfreq`, and "centered" in ascending order.
            mfft: The length that each frame is padded to with zeros. None means the window's
                length.
            scale_to: "magnitude" to scale the window so that the spectra are amplitudes, "psd" so
                that their squared magnitudes are a spectral density, or None to leave it as it is.
            phase_shift: The sample from which a frame's phase is measured, counted from the frame's
                centre. None means the frame's first sample.

        Returns:
            A `ShortTimeFFT` with that window, and a hop of `nperseg - noverlap`.
        """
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
        """Compute the spectrum of each frame of a signal.

        Args:
            x: The signal, at least half a window long. It has to be real if `fft_mode` is
                one-sided. Differentiable.
            p0: The number of the first frame, which may be negative. None means `p_min`, the first
                frame that touches the signal.
            p1: One more than the number of the last frame. None means `p_max(n)` for n samples,
                which includes the last frame that touches the signal.
            k_offset: The sample on which frame 0 is centred.
            padding: How to extend the signal past its ends: "zeros", "edge" for copies of the end
                sample, "even" for a mirror image, or "odd" for a point reflection.
            axis: The time axis.

        Returns:
            A complex array in the precision of `x`. It has the shape of `x`, with `f_pts` bins
            along `axis` and a new last axis of `p1 - p0` frames.
        """
        return self._analyze([x], None, p0, p1, k_offset, padding, axis)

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
        """Remove a trend from each frame of a signal, and compute the frame's spectrum.

        Args:
            x: The signal, at least half a window long. It has to be real if `fft_mode` is
                one-sided. Differentiable.
            detr: What to remove from each frame: "constant" for its mean, "linear" for its
                least-squares line, or None for nothing. It may also be a JAX function, which gets
                the frames with their samples on the last axis and has to keep their shape.
            p0: The number of the first frame, which may be negative. None means `p_min`, the first
                frame that touches the signal.
            p1: One more than the number of the last frame. None means `p_max(n)` for n samples,
                which includes the last frame that touches the signal.
            k_offset: The sample on which frame 0 is centred.
            padding: How to extend the signal past its ends: "zeros", "edge" for copies of the end
                sample, "even" for a mirror image, or "odd" for a point reflection.
            axis: The time axis.

        Returns:
            A complex array in the precision of `x`. It has the shape of `x`, with `f_pts` bins
            along `axis` and a new last axis of `p1 - p0` frames.
        """
        return self._analyze([x], detr, p0, p1, k_offset, padding, axis)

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
        """Compute the power spectrum of each frame of a signal, or the cross spectra of two.

        A power that does not fit in its dtype comes back as zero or infinity, with a warning if the
        input is concrete.

        Args:
            x: The signal, at least half a window long. It has to be real if `fft_mode` is
                one-sided. Differentiable.
            y: A second signal, whose spectra broadcast with those of `x`, or None for the power of
                `x` alone. Differentiable.
            detr: What to remove from each frame: "constant" for its mean, "linear" for its
                least-squares line, or None for nothing. It may also be a JAX function, which gets
                the frames with their samples on the last axis and has to keep their shape.
            p0: The number of the first frame, which may be negative. None means `p_min`, the first
                frame that touches the signal.
            p1: One more than the number of the last frame. None means `p_max(n)` for n samples,
                which includes the last frame that touches the signal.
            k_offset: The sample on which frame 0 is centred.
            padding: How to extend the signal past its ends: "zeros", "edge" for copies of the end
                sample, "even" for a mirror image, or "odd" for a point reflection.
            axis: The time axis.

        Returns:
            The real array `abs(Sx)**2`, or with `y` the complex array `Sx * conj(Sy)`, where Sx and
            Sy are the signals' spectra. Each has its signal's shape, with `f_pts` bins along `axis`
            and a new last axis of `p1 - p0` frames.
        """
        signals = [x] if y is None else [x, y]
        return self._analyze(signals, detr, p0, p1, k_offset, padding, axis, is_power=True)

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
        """Compute a signal from its spectra.

        If the window cannot be inverted, the lost samples come back as zeros, with a warning unless
        the window is traced. SciPy raises an error there.

        Args:
            S: The spectra, with `f_pts` bins. Their first frame is frame `p_min`. Differentiable.
            k0: The index of the first sample to return.
            k1: One more than the index of the last sample to return. None means the end of the last
                frame, so pass the signal's length to get the signal back.
            f_axis: The axis of `S` that counts the bins.
            t_axis: The axis of `S` that counts the frames.

        Returns:
            An array in the precision of `S`, which is real if `fft_mode` is one-sided. One axis of
            `k1 - k0` samples replaces the bins and the frames. It has the index of the bins' axis,
            or that of the frames' axis if the bins were last.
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
        """The window of the inverse. Unless one was given, it is computed from `win`."""
        if self._dual_win is not None:
            return self._dual_win
        self._warn_unless_invertible()
        return inversion.dual_window(self._slices.masked(self.win), self.hop)

    @property
    @public
    def invertible(self) -> bool:
        """Whether `istft` restores every sample. Reading it raises an error if `win` is traced.

        It is always True if a `dual_win` was given.
        """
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
        """Compute the time of each frame's centre.

        Args:
            n: The number of samples in the signal.
            p0: The number of the first frame, which may be negative. None means `p_min`, the first
                frame that touches the signal.
            p1: One more than the number of the last frame. None means `p_max(n)`, which includes
                the last frame that touches the signal.
            k_offset: The sample on which frame 0 is centred.

        Returns:
            An array of `p1 - p0` times, in JAX's default float.
        """
        frames = self._slices.frames(n, p0, p1)
        times = np.arange(frames.start, frames.stop) * self.delta_t + k_offset * self.T
        return as_constants(times)

    @public
    def extent(
        self, n: int, axes_seq: str = "tf", center_bins: bool = False
    ) -> tuple[float, float, float, float]:
        """Compute the bounds of a plot of the spectra, for the `extent` of Matplotlib's `imshow`.

        It raises an error if `fft_mode` is "twosided", whose bins are not in order.

        Args:
            n: The number of samples in the signal.
            axes_seq: "tf" for time on the horizontal axis, or "ft" for frequency.
            center_bins: Whether each pixel is centred on its time and frequency. Otherwise it
                starts there.

        Returns:
            The floats `(t0, t1, f0, f1)` for "tf", or `(f0, f1, t0, t1)` for "ft".
        """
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
        """Find where the frame numbers of a signal end.

        Args:
            n: The number of samples in the signal.

        Returns:
            One more than the number of the last frame that touches the signal.
        """
        return self._slices.frames(n).stop

    @public
    def p_num(self, n: int) -> int:
        """Count the frames that touch a signal.

        Args:
            n: The number of samples in the signal.

        Returns:
            The count `p_max(n) - p_min`, which is the number of frames that `stft` gives by
            default.
        """
        return self.p_max(n) - self.p_min

    @public
    def k_max(self, n: int) -> int:
        """Find where the last frame that touches a signal ends.

        Args:
            n: The number of samples in the signal.

        Returns:
            One more than the index of that frame's last sample.
        """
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
        if self._dual_win is not None or (window := concrete_or_none(self.win)) is None:
            return
        if not inversion.is_invertible(window, self.hop, window.dtype):
            inversion.warn_of_overlap(self.hop)

    def _analyze(
        self,
        signals: list[ArrayLike],
        detr: Detrend,
        p0: int | None,
        p1: int | None,
        k_offset: int,
        padding: str,
        axis: int,
        *,
        is_power: bool = False,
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
            is_power=is_power,
        )
        if is_power:
            check_power(result, (axis % (result.ndim - 1), -1), arrays, axis)
        return result


def _checked_window(name: str, given: ArrayLike) -> Any:
    """Check a window and convert it to floats. It becomes a NumPy array unless it is traced."""
    window = as_signal(name, given)
    shape = shape_of(window)
    if len(shape) != 1 or shape == (0,):
        raise value_error(f"{name} has shape {shape}. Pass an array with one axis.")
    window = read_if_ref(window)
    concrete = concrete_or_none(window)
    if concrete is None:
        return to_inexact(name, window)
    if not np.isfinite(concrete).all():
        raise value_error(f"{name} is not finite everywhere. Pass finite values.")
    return concrete.astype(computing_dtype(concrete.dtype))

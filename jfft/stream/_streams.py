"""The functions that make streams."""

from __future__ import annotations

from typing import Any

from jfft._core.arguments import static_positive
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.dtypes import precision_of
from jfft._core.errors import PUBLIC_NAME, value_error
from jfft._core.host import concrete_or_none
from jfft._core.public import public
from jfft._ops.lowpass import audio_lowpass, lowpass
from jfft._ops.mel import filter_bank
from jfft._ops.polyphase import lowest_terms
from jfft._ops.short_time.grid import Grid, WindowOrFunction
from jfft._ops.short_time.inversion import is_invertible, warn_of_overlap
from jfft._ops.windows import Window
from jfft.stream import _chunks
from jfft.stream._stream import Stream


@public
def convolve(h: ArrayLike) -> Stream:
    """Make a stream that convolves, as `jfft.signal.convolve(x, h, "causal", axes=-1)`.

    Args:
        h: The real or complex taps, along the last axis. The other axes broadcast with those of the
            chunks. Differentiable.

    Returns:
        A `Stream` with no latency. It takes chunks of any length along the last axis, and gives as
        many samples for each.

    Examples:
        >>> stream, chunk = jfft.stream.convolve(jnp.array([1.0, -1.0])), jnp.array([1.0, 3.0])
        >>> state, first = stream.step(stream.init(chunk), chunk)
        >>> state, second = stream.step(state, jnp.array([6.0, 10.0, 15.0]))
        >>> first.tolist(), second.tolist()
        ([1.0, 2.0], [3.0, 4.0, 5.0])
    """
    h = as_signal("h", h)
    if not (shape := shape_of(h)) or shape[-1] == 0:
        raise value_error(f"h has shape {shape}. Pass at least one tap, on the last axis.")
    rule = _chunks.Filter(history=shape[-1] - 1, offset=shape[-1] - 1)
    return Stream(PUBLIC_NAME.get(), rule, h, latency=0)


@public
def resample_poly(up: int, down: int, window: Window = ("kaiser", 5.0)) -> Stream:
    """Make a stream that resamples, as `jfft.signal.resample_poly(x, up, down, -1, window)`.

    SciPy's default filter lets aliases through just above the new Nyquist frequency. For audio, use
    `jfft.stream.resample`.

    Args:
        up: The factor by which the rate is multiplied, a positive integer.
        down: The factor by which the rate is divided, a positive integer.
        window: The window with which to design the low-pass filter: a name such as "hann", a tuple
            of a name and its parameters, or a number for the beta of a Kaiser window. An array
            gives the filter's taps themselves. Differentiable.

    Returns:
        A `Stream` whose latency counts output samples. It turns a chunk of n samples along the last
        axis into `n * up / down`, which has to be a whole number.

    Examples:
        >>> stream, chunk = jfft.stream.resample_poly(160, 441), jnp.zeros(882)
        >>> stream.step(stream.init(chunk), chunk)[1].shape, stream.latency
        ((320,), 10)
    """
    up, down = lowest_terms(up=up, down=down)
    return _resampler(lowpass(window, up, down), up, down)


@public
def resample(orig_sr: float, target_sr: float) -> Stream:
    """Make a stream that converts audio to another sampling rate, as `jfft.audio.resample`.

    Its filter rejects aliases by at least 100 dB, and delays the signal by about 70 samples of the
    lower rate.

    Args:
        orig_sr: The sampling rate of the chunks, a whole number.
        target_sr: The sampling rate of the outputs, a whole number.

    Returns:
        A `Stream` whose latency counts output samples. It turns a chunk of n samples along the last
        axis into `n * target_sr / orig_sr`, so n has to be a multiple of
        `orig_sr // gcd(orig_sr, target_sr)`.

    Examples:
        >>> stream, chunk = jfft.stream.resample(44100, 16000), jnp.zeros(882)
        >>> stream.chunk_multiple, stream.step(stream.init(chunk), chunk)[1].shape, stream.latency
        (441, (320,), 69)
    """
    up, down = lowest_terms(target_sr=target_sr, orig_sr=orig_sr)
    return _resampler(audio_lowpass(max(up, down)), up, down)


@public
def stft(
    n_fft: int,
    hop_length: int | None = None,
    *,
    win_length: int | None = None,
    window: WindowOrFunction = "hann",
    center: bool = True,
) -> Stream:
    """Make a stream of short-time spectra, as `jfft.audio.stft` with zeros as padding.

    Args:
        n_fft: The number of samples in a frame, which is the length of its FFT.
        hop_length: The number of samples from one frame to the next. None means `win_length // 4`.
        win_length: The length of the window, which is centred in the frame and padded with zeros.
            None means `n_fft`.
        window: A window name such as "hann", a tuple of a name and its parameters such as
            `("kaiser", 8)`, a number for the beta of a Kaiser window, a real array of length
            `win_length`, or a function that makes such an array from its length. A named window is
            periodic unless its name ends in "_symmetric". An array, or a shape parameter such as
            Kaiser's beta, may be traced. Differentiable.
        center: Whether frame t is centred on sample `t * hop_length`. Otherwise it starts there.

    Returns:
        A `Stream` whose latency counts frames. It turns a real chunk of shape
        (..., frames * hop_length) into complex spectra of shape (..., 1 + n_fft // 2, frames).

    Examples:
        >>> stream, chunk = jfft.stream.stft(512, 128), jnp.zeros(256)
        >>> stream.step(stream.init(chunk), chunk)[1].shape, stream.latency
        ((257, 2), 1)
    """
    grid = Grid.of(n_fft, hop_length, win_length, center)
    rule, latency = _analysis(grid)
    return Stream(PUBLIC_NAME.get(), rule, grid.window(window), latency)


@public
def melspectrogram(
    *,
    sr: ArrayLike = 22050,
    n_fft: int = 2048,
    hop_length: int | None = 512,
    win_length: int | None = None,
    window: WindowOrFunction = "hann",
    center: bool = True,
    power: float = 2.0,
    n_mels: int = 128,
    fmin: ArrayLike = 0.0,
    fmax: ArrayLike | None = None,
    htk: bool = False,
    norm: str | float | None = "slaney",
) -> Stream:
    """Make a stream of mel spectra, as `jfft.audio.melspectrogram` with zeros as padding.

    Args:
        sr: The sampling rate, in hertz. Differentiable.
        n_fft: The number of samples in a frame, which is the length of its FFT.
        hop_length: The number of samples from one frame to the next. None means `win_length // 4`.
        win_length: The length of the window, which is centred in the frame and padded with zeros.
            None means `n_fft`.
        window: A window name such as "hann", a tuple of a name and its parameters such as
            `("kaiser", 8)`, a number for the beta of a Kaiser window, a real array of length
            `win_length`, or a function that makes such an array from its length. A named window is
            periodic unless its name ends in "_symmetric". An array, or a shape parameter such as
            Kaiser's beta, may be traced. Differentiable.
        center: Whether frame t is centred on sample `t * hop_length`. Otherwise it starts there.
        power: The exponent of the magnitudes: 2 for power, 1 for magnitude, or any other positive
            number.
        n_mels: The number of mel bands.
        fmin: The frequency at which the first filter starts, in hertz. Differentiable.
        fmax: The frequency at which the last filter ends, in hertz. None means `sr / 2`.
            Differentiable.
        htk: Whether to use HTK's mel scale. Otherwise it is Slaney's.
        norm: How to scale each triangular filter: "slaney" for an area of 1 in hertz, a number p
            for a p-norm of 1, or None for a peak of 1.

    Returns:
        A `Stream` whose latency counts frames. It turns a real chunk of shape
        (..., frames * hop_length) into mel spectra of shape (..., n_mels, frames), so a chunk has
        to be a whole number of hops.

    Examples:
        >>> stream = jfft.stream.melspectrogram(sr=16000, n_fft=400, hop_length=160, n_mels=80)
        >>> chunk = jnp.zeros(2 * stream.chunk_multiple)
        >>> stream.step(stream.init(chunk), chunk)[1].shape, stream.latency
        ((80, 2), 1)
    """
    grid = Grid.of(n_fft, hop_length, win_length, center)
    analysis, latency = _analysis(grid)
    rule = _chunks.Mel(analysis, static_positive("power", power))
    filters = filter_bank(sr, n_fft, n_mels, fmin, fmax, htk, norm)
    return Stream(PUBLIC_NAME.get(), rule, (grid.window(window), filters), latency)


@public
def istft(
    n_fft: int,
    hop_length: int | None = None,
    *,
    win_length: int | None = None,
    window: WindowOrFunction = "hann",
    center: bool = True,
) -> Stream:
    """Make a stream that turns short-time spectra into a signal, as `jfft.audio.istft`.

    The samples that come before the signal fade in. With `center=False` there are none, and the
    first samples are divided by the tail of the window, as in `jfft.audio.istft`. Spectra that were
    modified then start with a click. A concrete window that loses samples at this hop gets a
    warning.

    Args:
        n_fft: The number of samples in a frame, which is the length of its FFT.
        hop_length: The number of samples from one frame to the next. None means `win_length // 4`.
        win_length: The length of the window, which is centred in the frame and padded with zeros.
            None means `n_fft`.
        window: A window name such as "hann", a tuple of a name and its parameters such as
            `("kaiser", 8)`, a number for the beta of a Kaiser window, a real array of length
            `win_length`, or a function that makes such an array from its length. A named window is
            periodic unless its name ends in "_symmetric". An array, or a shape parameter such as
            Kaiser's beta, may be traced. Differentiable.
        center: Whether frame t is centred on sample `t * hop_length`. Otherwise it starts there.

    Returns:
        A `Stream` whose latency counts samples. It turns a chunk of spectra of shape
        (..., 1 + n_fft // 2, frames) into a real signal of shape (..., frames * hop_length).

    Examples:
        >>> stream, chunk = jfft.stream.istft(512, 128), jnp.zeros((257, 2), complex)
        >>> stream.step(stream.init(chunk), chunk)[1].shape, stream.latency
        ((256,), 256)
    """
    grid = Grid.of(n_fft, hop_length, win_length, center)
    values = grid.window(window)
    on_host = concrete_or_none(values)
    if on_host is not None and not is_invertible(on_host, grid.hop, precision_of(on_host)):
        warn_of_overlap(grid.hop)
    rule = _chunks.Synthesis(grid._replace(is_centred=False), grid.margin)
    return Stream(PUBLIC_NAME.get(), rule, values, grid.margin)


def _resampler(h: Any, up: int, down: int) -> Stream:
    """Make the stream of a linear-phase filter, whose delay is rounded up to whole outputs."""
    # `centre` and `lag` count upsampled samples. Together they make a delay of `latency` outputs.
    centre = (h.shape[0] - 1) // 2
    latency = -(-centre // down)
    lag = latency * down - centre
    history = -(-(h.shape[0] - 1 + lag) // up)
    rule = _chunks.Filter(history, history * up - lag, up, down)
    return Stream(PUBLIC_NAME.get(), rule, h, latency)


def _analysis(grid: Grid) -> tuple[_chunks.Analysis, int]:
    """Return the rule that frames chunks as the grid does a whole signal, and its latency."""
    latency = (grid.n_fft - grid.margin - 1) // grid.hop
    history = grid.margin + latency * grid.hop
    return _chunks.Analysis(grid._replace(is_centred=False), history), latency

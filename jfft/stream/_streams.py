"""The functions that make streams."""

from __future__ import annotations

from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.dtypes import precision_of
from jfft._core.errors import PUBLIC_NAME, value_error
from jfft._core.host import concrete_or_none
from jfft._core.public import public
from jfft._ops.lowpass import lowpass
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
    h = lowpass(window, up, down)
    centre = (h.shape[0] - 1) // 2
    latency = -(-centre // down)
    lag = latency * down - centre
    history = -(-(h.shape[0] - 1 + lag) // up)
    rule = _chunks.Filter(history, history * up - lag, up, down)
    return Stream(PUBLIC_NAME.get(), rule, h, latency)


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
    latency = (grid.n_fft - grid.margin - 1) // grid.hop
    rule = _chunks.Analysis(grid._replace(is_centred=False), grid.margin + latency * grid.hop)
    return Stream(PUBLIC_NAME.get(), rule, grid.window(window), latency)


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

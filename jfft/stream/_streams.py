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
    """`jfft.signal.convolve(x, h, "causal", axes=-1)` on chunks of any length, with no latency.

    Args:
        h: taps along the last axis. Its other axes broadcast with those of the chunks.

    Examples:
        >>> jfft.stream.convolve(jnp.ones(64)).init(jnp.zeros((2, 16))).shape
        (2, 63)
    """
    h = as_signal("h", h)
    if not (shape := shape_of(h)) or shape[-1] == 0:
        raise value_error(f"h has shape {shape}. Pass at least one tap, on the last axis.")
    rule = _chunks.Filter(history=shape[-1] - 1, offset=shape[-1] - 1)
    return Stream(PUBLIC_NAME.get(), rule, h, latency=0)


@public
def resample_poly(up: int, down: int, window: Window = ("kaiser", 5.0)) -> Stream:
    """`jfft.signal.resample_poly(x, up, down, -1, window)`. The latency counts output samples.

    A chunk has to give a whole number of those.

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
    """`jfft.audio.stft` with zeros as padding. The latency counts frames.

    A chunk is a whole number of hops, and gives as many frames.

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
    """`jfft.audio.istft`. The latency counts samples.

    A chunk has shape (..., bins, frames), and gives a hop of samples for each frame. The samples
    before the signal fade in. With `center=False` there are none, and the first samples are divided
    by the tail of the window, as in `jfft.audio.istft`: spectra that were modified then click.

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

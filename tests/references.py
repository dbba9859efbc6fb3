"""Plain NumPy models of what no reference library has."""

import numpy as np
import scipy.integrate
import scipy.signal

from jfft.wavelets._mothers import as_mother


def overlap_add(frames, hop_length):
    *batch, size, count = frames.shape
    result = np.zeros((*batch, (count - 1) * hop_length + size), frames.dtype)
    for t in range(count):
        result[..., t * hop_length : t * hop_length + size] += frames[..., t]
    return result


def torch_stft(x, n_fft, hop_length, window, center=True, pad_mode="reflect", normalized=False):
    """The definition in PyTorch's documentation."""
    left = (n_fft - len(window)) // 2
    window = np.pad(window, (left, n_fft - len(window) - left))
    x = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(center * (n_fft // 2),) * 2], pad_mode)
    frames = np.lib.stride_tricks.sliding_window_view(x, n_fft, -1)[..., ::hop_length, :]
    return np.fft.rfft(frames * window, norm="ortho" if normalized else None).swapaxes(-1, -2)


def hann(length):
    return scipy.signal.get_window("hann", length)


def stft_loss(
    prediction,
    target,
    n_ffts=(1024, 2048, 512),
    hop_lengths=(120, 240, 50),
    win_lengths=(600, 1200, 240),
    convergence_weight=1,
    log_weight=1,
    linear_weight=0,
    convergence="example",
    window=hann,
    eps=1e-7,
):
    losses, axes = [], None if convergence == "batch" else (-2, -1)
    for n_fft, hop, size in zip(n_ffts, hop_lengths, win_lengths, strict=True):
        made, wanted = (
            np.sqrt(np.maximum(abs(torch_stft(x, n_fft, hop, window(size))) ** 2, eps))
            for x in (prediction, target)
        )
        ratio = np.sqrt(((wanted - made) ** 2).sum(axes) / (wanted**2).sum(axes))
        ratio = ratio / (1 + ratio) if convergence == "bounded" else ratio
        distances = log_weight * abs(np.log(wanted / made)) + linear_weight * abs(wanted - made)
        losses.append(convergence_weight * ratio + distances.mean((-2, -1)))
    return np.mean(losses, axis=0)


def multitaper(x, fs=1.0, bandwidth=None, adaptive=False, low_bias=True):
    """Thomson's estimate (Proc. IEEE 70, 1982), with MNE's choice of tapers and of the variance."""
    n = x.shape[-1]
    width = 8 if bandwidth is None else bandwidth * n / fs
    tapers, ratios = scipy.signal.windows.dpss(n, width / 2, int(width), False, return_ratios=True)
    is_kept = (ratios > 0.9 * low_bias) | (ratios == ratios.max())
    tapers, ratios = tapers[is_kept], ratios[is_kept, None]
    x = x - x.mean(-1, keepdims=True)
    powers = abs(np.fft.rfft(x[..., None, :] * tapers)) ** 2
    powers[..., 1 : (n + 1) // 2] *= 2

    def average(powers, weights):
        return np.average(powers, -2, np.broadcast_to(weights, powers.shape), keepdims=True)

    density = average(powers, ratios)
    if adaptive and x.size:
        variance = scipy.integrate.trapezoid(density)[..., None] / (2 * density.shape[-1])
        density = average(powers[..., :2, :], ratios[:2])
        for _ in range(150):
            gains = density / (ratios * density + (1 - ratios) * variance)
            density = average(powers, ratios * gains**2)
    return np.fft.rfftfreq(n, 1 / fs), density[..., 0, :] / fs


def allpole(a, x, zi=None):
    y = np.zeros(np.broadcast_shapes(a.shape[:-1], x.shape), np.result_type(a, x))
    past = np.zeros((*y.shape[:-1], a.shape[-1]), y.dtype) + (0 if zi is None else zi)
    for t in range(x.shape[-1]):
        y[..., t] = x[..., t] - (a[..., t, :] * past).sum(-1)
        past = np.concatenate([y[..., t, None], past[..., :-1]], -1)
    return y if zi is None else (y, past)


def sosfilt_varying(sos, x, zi=None):
    y = np.zeros(np.broadcast_shapes(sos.shape[:-2], x.shape), np.result_type(sos, x))
    z = np.zeros((sos.shape[-2], *y.shape[:-1], 2), y.dtype) + (0 if zi is None else zi)
    for t in range(x.shape[-1]):
        value = x[..., t]
        for s, state in enumerate(z):
            b0, b1, b2, _, a1, a2 = np.moveaxis(sos[..., t, s, :] / sos[..., t, s, 3:4], -1, 0)
            result = b0 * value + state[..., 0]
            state[..., 0] = b1 * value - a1 * result + state[..., 1]
            state[..., 1] = b2 * value - a2 * result
            value = result
        y[..., t] = value
    return y if zi is None else (y, z)


def waves(modes, points, isign, modeord=0):
    """For each axis of a NUFFT, exp(i isign k x) of shape (modes, points), from long doubles."""
    for n, x in zip(modes, points, strict=True):
        k = np.arange(n) - n // 2
        angle = np.outer(np.fft.ifftshift(k) if modeord else k, np.asarray(x, np.longdouble))
        yield np.exp(1j * isign * angle).astype(complex)


def nufft1(n_modes, c, *points, isign=1, modeord=0, eps=None):
    axes = "xyz"[: len(points)]
    factors = waves(n_modes, points, isign, modeord)
    return np.einsum(f"...j,{'j,'.join(axes)}j->...{axes}", c, *factors, optimize=True)


def nufft2(f, *points, isign=-1, modeord=0, eps=None):
    axes = "xyz"[: len(points)]
    factors = waves(f.shape[-len(points) :], points, isign, modeord)
    return np.einsum(f"...{axes},{'j,'.join(axes)}j->...j", f, *factors, optimize=True)


def nufft3(c, sources, targets, isign=1, eps=None, bounds=None):
    angles = np.longdouble(sources).T @ np.longdouble(targets)
    return c @ np.exp(1j * isign * angles).astype(complex)


def zero_phase(sections, x, edge):
    """`filtfilt` of a cascade of (b, a) pairs, in long double and with no steady state to round."""

    def settled(x):
        for b, a in np.asarray(sections, np.longdouble):
            x = scipy.signal.lfilter(b, a, x - x[..., :1]) + b.sum() / a.sum() * x[..., :1]
        return x[..., ::-1]

    widths = [(0, 0)] * (x.ndim - 1) + [(edge, edge)]
    padded = np.pad(x.astype(np.longdouble), widths, "reflect", reflect_type="odd")
    return settled(settled(padded))[..., edge:-edge]


def _filtered(forward, inverse, x, response, s, axes):
    """The three steps of a Fourier filter, in NumPy."""
    s = None if s is None else np.atleast_1d(s).tolist()
    axes = range(-(x.ndim if s is None else len(s)), 0) if axes is None else np.atleast_1d(axes)
    axes = [axis % x.ndim - x.ndim for axis in axes]
    s = s or [x.shape[axis] for axis in axes]
    y = inverse(forward(x, s, axes) * response, s, axes)
    return y[..., *(slice(n) if a in axes else slice(None) for a, n in enumerate(x.shape, -x.ndim))]


def fft_filter(x, response, s=None, axes=None):
    return _filtered(np.fft.fftn, np.fft.ifftn, x, response, s, axes)


def rfft_filter(x, response, s=None, axes=None):
    return _filtered(np.fft.rfftn, np.fft.irfftn, x, response, s, axes)


def wavelet_matrices(lags, scales, wavelet):
    """Sample a wavelet at each scale. tests/wavelets holds its formula to that of PyWavelets."""
    mother, scales = as_mother(wavelet), np.reshape(scales, (-1, 1, 1))
    is_inside = (mother.lower_bound * scales <= lags) & (lags <= mother.upper_bound * scales)
    return np.where(is_inside, mother.at(np, lags / scales), 0).conj() / np.sqrt(scales)


def cwt(data, scales, wavelet):
    places = np.arange(data.shape[-1])
    matrices = wavelet_matrices(places - places[:, None], scales, wavelet)
    return np.einsum("snm,...m->s...n", matrices, data)


def icwt(coefficients, scales, wavelet, iterations):
    """For a real wavelet: correct by the least-squares inverse on a circle of twice the length."""
    n = coefficients.shape[-1]
    lags = (np.arange(2 * n) - np.arange(2 * n)[:, None] + n) % (2 * n) - n
    circular = wavelet_matrices(lags, scales, wavelet) * (lags > -n)
    powers, modes = np.linalg.eigh(np.einsum("snm,snk,s->mk", circular, circular, 1 / scales))
    inverse = modes / np.hypot(powers, 0.1 * as_mother(wavelet).peak_gain() ** 2) @ modes.T
    x = np.zeros(coefficients.shape[1:])
    for _ in range(1 + iterations):
        missed = coefficients - cwt(x, scales, wavelet)
        x = x + np.einsum("snm,s...n,s->...m", circular[:, :n], missed, 1 / scales) @ inverse[:, :n]
    return x

"""Plain NumPy models of what no reference library has."""

import numpy as np
import scipy.signal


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
    eps=1e-7,
):
    losses = []
    for n_fft, hop, size in zip(n_ffts, hop_lengths, win_lengths, strict=True):
        made, wanted = (
            np.sqrt(np.maximum(abs(torch_stft(x, n_fft, hop, hann(size))) ** 2, eps))
            for x in (prediction, target)
        )
        error, norm = (np.linalg.norm(x, axis=(-2, -1)) for x in (wanted - made, wanted))
        distance = abs(np.log(wanted / made)).mean((-2, -1))
        losses.append(convergence_weight * error / norm + log_weight * distance)
    return np.mean(losses, axis=0)

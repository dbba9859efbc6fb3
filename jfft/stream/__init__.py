"""Signal processing chunk by chunk along the last axis, with a state that fits `lax.scan`."""

from jfft.stream._stream import Stream
from jfft.stream._streams import convolve, istft, melspectrogram, resample, resample_poly, stft

__all__ = ["Stream", "convolve", "istft", "melspectrogram", "resample", "resample_poly", "stft"]

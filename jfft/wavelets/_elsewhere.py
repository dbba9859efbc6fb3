"""The names of PyWavelets that jfft passes on, or points back to."""

import importlib

# These describe wavelets and sizes, and touch no signal.
FROM_PYWAVELETS = (
    *("Wavelet", "ContinuousWavelet", "DiscreteContinuousWavelet", "Modes", "wavelist", "families"),
    *("central_frequency", "scale2frequency", "frequency2scale", "qmf", "orthogonal_filter_bank"),
    *("dwt_coeff_len", "dwtn_max_level", "swt_max_level", "wavedecn_shapes", "wavedecn_size"),
)


def look_up(name: str) -> object:
    """Return a name of `FROM_PYWAVELETS`, or raise an `AttributeError` that says where to go."""
    if name in FROM_PYWAVELETS:
        return getattr(importlib.import_module("pywt"), name)
    raise AttributeError(
        f"module 'jfft.wavelets' has no attribute {name!r}. If PyWavelets has it, call "
        f"pywt.{name}, which takes NumPy arrays and has no gradients."
    )

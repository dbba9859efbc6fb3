"""Smoothing and shifting in any number of dimensions, as in `scipy.ndimage`.

No function takes SciPy's `output`, and the arguments that follow it there are keywords here.
"""

from jfft.ndimage._fourier import fourier_shift
from jfft.ndimage._gaussian import gaussian_filter, gaussian_filter1d
from jfft.ndimage._linear import convolve1d, correlate1d, uniform_filter, uniform_filter1d
from jfft.ndimage._median import median_filter

__all__ = [
    "convolve1d",
    "correlate1d",
    "fourier_shift",
    "gaussian_filter",
    "gaussian_filter1d",
    "median_filter",
    "uniform_filter",
    "uniform_filter1d",
]


def __getattr__(name: str) -> object:
    import scipy.ndimage

    advice = f". Call scipy.ndimage.{name}, which takes NumPy arrays and has no gradients."
    missing = f"module 'jfft.ndimage' has no attribute {name!r}"
    raise AttributeError(missing + advice if name in scipy.ndimage.__all__ else missing)

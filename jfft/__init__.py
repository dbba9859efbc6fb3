"""Differentiable signal processing for JAX."""

from jfft import planar
from jfft._config import __version__, show_config
from jfft._transforms.complex import fft, fft2, fftn, ifft, ifft2, ifftn
from jfft._transforms.frequencies import fftfreq, rfftfreq
from jfft._transforms.hermitian import hfft, hfft2, hfftn, ihfft, ihfft2, ihfftn
from jfft._transforms.lengths import next_fast_len, prev_fast_len
from jfft._transforms.ordering import fftshift, full_spectrum, ifftshift
from jfft._transforms.polar import magnitude, phase
from jfft._transforms.real import irfft, irfft2, irfftn, rfft, rfft2, rfftn

__all__ = [
    "__version__",
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "full_spectrum",
    "hfft",
    "hfft2",
    "hfftn",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "magnitude",
    "next_fast_len",
    "phase",
    "planar",
    "prev_fast_len",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
    "show_config",
]

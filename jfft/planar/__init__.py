"""FFTs for real and imaginary parts that are kept in separate arrays.

Each function is the one of the same name in `jfft`, with the same arguments after the data. Complex
input is two real arrays that broadcast together. Complex output is a tuple `(real, imag)`, and so
is its `out`. All are differentiable in both parts, and no gradient needs conjugating.
"""

from jfft.planar._complex import fft, fft2, fftn, ifft, ifft2, ifftn
from jfft.planar._real import irfft, irfft2, irfftn, rfft, rfft2, rfftn

__all__ = [
    "fft",
    "fft2",
    "fftn",
    "ifft",
    "ifft2",
    "ifftn",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftn",
]

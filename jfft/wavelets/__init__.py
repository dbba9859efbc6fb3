"""Wavelet transforms, with the arguments and results of PyWavelets.

A discrete wavelet that is given by name needs PyWavelets, which has the filters. Names that only
describe wavelets, such as `Wavelet` and `scale2frequency`, are PyWavelets' own objects.
"""

from jfft.wavelets import _elsewhere
from jfft.wavelets._continuous import cwt, icwt
from jfft.wavelets._multilevel import (
    dwt_max_level,
    wavedec,
    wavedec2,
    wavedecn,
    waverec,
    waverec2,
    waverecn,
)
from jfft.wavelets._single_level import dwt, dwt2, dwtn, idwt, idwt2, idwtn
from jfft.wavelets._stationary import iswt, iswt2, swt, swt2
from jfft.wavelets._threshold import threshold

__all__ = [
    "cwt",
    "dwt",
    "dwt2",
    "dwt_max_level",
    "dwtn",
    "icwt",
    "idwt",
    "idwt2",
    "idwtn",
    "iswt",
    "iswt2",
    "swt",
    "swt2",
    "threshold",
    "wavedec",
    "wavedec2",
    "wavedecn",
    "waverec",
    "waverec2",
    "waverecn",
]


def __getattr__(name: str) -> object:
    return _elsewhere.look_up(name)

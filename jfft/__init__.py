"""Differentiable signal processing for JAX."""

from jfft import (
    _old_pickles,  # noqa: F401
    audio,
    distributed,
    ndimage,
    plan_cache,
    planar,
    signal,
    stream,
    wavelets,
)
from jfft._accelerate import accelerate
from jfft._config import __version__, show_config
from jfft._memory.arithmetic import add, divide, multiply, subtract
from jfft._memory.into import into
from jfft._memory.plan import Plan
from jfft._memory.planner import plan
from jfft._memory.residuals import saved_for_backward
from jfft._transforms.complex import fft, fft2, fftn, ifft, ifft2, ifftn
from jfft._transforms.cosine import dct, dctn, dst, dstn, idct, idctn, idst, idstn
from jfft._transforms.filtering import fft_filter, rfft_filter
from jfft._transforms.frequencies import fftfreq, rfftfreq
from jfft._transforms.hankel import fht, fhtoffset, ifht
from jfft._transforms.hermitian import hfft, hfft2, hfftn, ihfft, ihfft2, ihfftn
from jfft._transforms.lengths import next_fast_len, prev_fast_len
from jfft._transforms.nonuniform.modes import nufft1, nufft2
from jfft._transforms.nonuniform.operator import Nufft
from jfft._transforms.nonuniform.type3 import nufft3
from jfft._transforms.ordering import fftshift, full_spectrum, ifftshift
from jfft._transforms.polar import magnitude, phase
from jfft._transforms.real import irfft, irfft2, irfftn, rfft, rfft2, rfftn
from jfft._views.scatters import diagonal_scatter, select_scatter, slice_scatter
from jfft._views.strided import as_strided, as_strided_scatter

__all__ = [
    "Nufft",
    "Plan",
    "__version__",
    "accelerate",
    "add",
    "as_strided",
    "as_strided_scatter",
    "audio",
    "dct",
    "dctn",
    "diagonal_scatter",
    "distributed",
    "divide",
    "dst",
    "dstn",
    "fft",
    "fft2",
    "fft_filter",
    "fftfreq",
    "fftn",
    "fftshift",
    "fht",
    "fhtoffset",
    "full_spectrum",
    "hfft",
    "hfft2",
    "hfftn",
    "idct",
    "idctn",
    "idst",
    "idstn",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ifht",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "into",
    "irfft",
    "irfft2",
    "irfftn",
    "magnitude",
    "multiply",
    "ndimage",
    "next_fast_len",
    "nufft1",
    "nufft2",
    "nufft3",
    "phase",
    "plan",
    "plan_cache",
    "planar",
    "prev_fast_len",
    "rfft",
    "rfft2",
    "rfft_filter",
    "rfftfreq",
    "rfftn",
    "saved_for_backward",
    "select_scatter",
    "show_config",
    "signal",
    "slice_scatter",
    "stream",
    "subtract",
    "wavelets",
]


def __getattr__(name: str) -> object:
    # Imported on demand, since `python -m jfft.demo` warns if the package has imported it already.
    if name == "demo":
        import jfft.demo

        return jfft.demo
    raise AttributeError(f"module 'jfft' has no attribute {name!r}")

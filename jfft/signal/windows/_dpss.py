"""Slepian's tapers, which are eigenvectors and so have no formula to trace."""

from __future__ import annotations

from typing import Literal

import jax
import numpy as np

from jfft._core.arguments import one_of, static_flag, static_float, static_int
from jfft._core.errors import value_error
from jfft._core.host import as_constants
from jfft._core.public import public
from jfft.signal.windows._sampling import checked_length


@public
def dpss(
    M: int,
    NW: float,
    Kmax: int | None = None,
    sym: bool = True,
    norm: Literal[2, "approximate", "subsample"] | None = None,
    return_ratios: bool = False,
) -> jax.Array | tuple[jax.Array, jax.Array]:
    """Make discrete prolate spheroidal sequences, as `scipy.signal.windows.dpss`.

    The first has the largest share of its energy in a band around zero frequency. Each later one
    has the largest share among the windows that are orthogonal to those before it. No argument may
    be traced.

    Args:
        M: The number of samples.
        NW: Half the width of the band, in bins of `1 / M` cycles per sample. It is above 0 and
            below `M / 2`.
        Kmax: The number of windows, from 1 to `M`. With None, the first is returned alone.
        sym: Whether to make symmetric windows, for filter design, instead of periodic ones, for
            spectral analysis.
        norm: With 2, each window has unit energy. "approximate" and "subsample" scale them for a
            peak of 1, which for an even length lies between two samples and is estimated by a
            formula or by an FFT. None means "approximate" if `Kmax` is None, and otherwise 2.
        return_ratios: Whether to return each window's share of energy in the band as well.

    Returns:
        The windows, of shape (Kmax, M), or (M,) if `Kmax` is None, in JAX's default float dtype.
        With `return_ratios`, a tuple of those and the shares, of shape (Kmax,) or ().

    Examples:
        >>> tapers, ratios = jfft.signal.windows.dpss(64, 2, 3, return_ratios=True)
        >>> tapers.shape, ratios.round(2)
        ((3, 64), Array([1.  , 1.  , 0.96], dtype=float32))
    """
    length, half_width = checked_length(M), static_float("NW", NW)
    count = None if Kmax is None else static_int("Kmax", Kmax)
    one_of("norm", norm, (2, "approximate", "subsample", None))
    if length > 1 and not 0 < half_width < length / 2:
        raise value_error(
            f"NW is {half_width}. Pass a number above 0 and below M / 2, {length / 2}."
        )
    if length > 1 and count is not None and not 1 <= count <= length:
        raise value_error(f"Kmax is {count}. Pass a count from 1 to M, {length}.")
    is_symmetric, has_ratios = static_flag("sym", sym), static_flag("return_ratios", return_ratios)

    import scipy.signal  # It takes longer to import than all of jfft.

    result = scipy.signal.windows.dpss(length, half_width, count, is_symmetric, norm, has_ratios)
    return as_constants(jax.tree.map(np.asarray, result))

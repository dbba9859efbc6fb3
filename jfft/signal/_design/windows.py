"""Windows by name."""

from __future__ import annotations

import jax
import numpy as np

from jfft._core.arguments import static_flag, static_length
from jfft._core.host import as_constants
from jfft._core.public import public
from jfft._ops.windows import WindowName, checked_name, named_window


@public
def get_window(window: WindowName, Nx: int, fftbins: bool = True) -> jax.Array:
    """A window in JAX's default float, as `scipy.signal.get_window`.

    Args:
        window: a name such as "hann", a tuple of a name and its parameters, or a number for a
            Kaiser window with that beta. The parameter of "kaiser", "gaussian" or "tukey" may be
            traced, and is differentiable.
        Nx: the length.
        fftbins: whether the window is periodic, for spectral analysis, and not symmetric. A name
            that ends in "_periodic" or "_symmetric" overrides this.

    Examples:
        >>> jfft.signal.get_window("hann", 4)
        Array([0. , 0.5, 1. , 0.5], dtype=float32)
        >>> width = jax.grad(lambda std: jfft.signal.get_window(("gaussian", std), 64).sum())
        >>> width(4.0)  # The root of 2 pi.
        Array(2.506..., dtype=float32...)
    """
    length = static_length("Nx", Nx)
    is_periodic = static_flag("fftbins", fftbins)
    values = named_window(checked_name(window), length, is_periodic)
    return as_constants(values) if isinstance(values, np.ndarray) else values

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
    """Make a window from its name, as `scipy.signal.get_window`.

    Args:
        window: A name such as "hann", a tuple of a name and its parameters, or a number for a
            Kaiser window with that beta. The shape parameters of every window but "dpss" may be
            traced, and are differentiable.
        Nx: The number of samples.
        fftbins: Whether to make a periodic window, for spectral analysis, instead of a symmetric
            one, for filter design. A name that ends in "_periodic" or "_symmetric" overrides this.

    Returns:
        The window, of shape (Nx,). It has JAX's default float dtype, or the precision of a traced
        parameter.

    Examples:
        >>> jfft.signal.get_window("hann", 4)
        Array([0. , 0.5, 1. , 0.5], dtype=float32)
        >>> width = jax.grad(lambda std: jfft.signal.get_window(("gaussian", std), 64).sum())
        >>> width(4.0)  # The square root of 2 pi.
        Array(2.506..., dtype=float32...)
    """
    length = static_length("Nx", Nx)
    is_periodic = static_flag("fftbins", fftbins)
    values = named_window(checked_name(window), length, is_periodic)
    return as_constants(values) if isinstance(values, np.ndarray) else values

"""The switch that sends `jnp.fft` to the CPU kernels."""

from __future__ import annotations

import threading
from contextlib import AbstractContextManager

from jfft._core import compat
from jfft._core.arguments import static_flag
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._memory import planner
from jfft._primitives.fourier.lax_fft import is_accelerated, set_accelerated

_lock = threading.Lock()


@public
def accelerate(enabled: bool = True) -> AbstractContextManager[None]:
    """Run `jnp.fft` and `lax.fft` on jfft's CPU kernels from now on, in all code and all threads.

    This speeds up libraries that never import jfft. Values and derivatives stay the same, up to
    rounding. Functions that are already jitted switch too, and compile once more. A program that
    was compiled ahead of time, such as a `jfft.Plan`, stays as it is.

    It changes nothing on a GPU or TPU, in `jax.export`, or without the kernels. It starts no
    backend, so it may come before JAX is configured. `python -m jfft script.py` turns it on for a
    script that you would rather not edit.

    Args:
        enabled: Whether to use the kernels. False goes back to XLA's FFT.

    Returns:
        A context manager that restores the earlier setting on exit. The call itself switches, so
        the result may be ignored.

    Examples:
        >>> with jfft.accelerate():
        ...     jnp.fft.rfft(jnp.ones(4)).real
        Array([4., 0., 0.], dtype=float32)
    """
    return _Restore(_switch_to(static_flag("enabled", enabled)))


class _Restore(AbstractContextManager[None]):
    def __init__(self, earlier: bool) -> None:
        self._earlier = earlier

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        _switch_to(self._earlier)

    def __repr__(self) -> str:  # A notebook shows this if the call ends a cell.
        return f"<jfft.accelerate is {'on' if is_accelerated() else 'off'}>"


def _switch_to(enabled: bool) -> bool:
    """Set the switch, and return its earlier position."""
    with _lock:
        earlier = is_accelerated()
        if enabled != earlier:
            if compat.is_transforming():
                raise value_error(
                    "it was called inside jit, grad or another transformation, but it applies to "
                    "whole programs, as they are compiled. Call it outside the transformation."
                )
            set_accelerated(enabled)
            planner.CACHE.clear()  # Its plans are compiled already, and so would not switch.
    return earlier

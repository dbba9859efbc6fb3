"""What the window functions share: their checks, and the choice between SciPy and a formula."""

from typing import Any

import jax

from jfft._core.arguments import int_if_whole, static_flag, static_int
from jfft._core.errors import value_error
from jfft._core.host import as_constants, concrete_or_none
from jfft._ops.windows import checked_parameters, traced_among, traced_window


def window(name: str, M: int, sym: bool, **parameters: Any) -> jax.Array:
    """Return the window that SciPy's function of that name makes. Parameters may be traced."""
    length, is_periodic = checked_length(M), not static_flag("sym", sym)
    parameters = checked_parameters(name, parameters, length, is_periodic)
    if traced_among(parameters):
        return traced_window(name, parameters, length, is_periodic)

    import scipy.signal  # It takes longer to import than all of jfft.

    numbers = jax.tree.map(_as_python, parameters)
    return as_constants(getattr(scipy.signal.windows, name)(length, sym=not is_periodic, **numbers))


def checked_length(M: int) -> int:
    length = int_if_whole(M)
    if isinstance(length, float) or (length := static_int("M", length)) < 0:
        raise value_error(f"M is {length}. Pass a whole number that is not negative.")
    return length


def _as_python(parameter: Any) -> Any:
    """Convert to Python numbers, with which SciPy computes in double precision."""
    values: Any = concrete_or_none(parameter)
    return values.tolist()

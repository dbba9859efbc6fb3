"""Checks of the wavelets and the boundary modes that the discrete transforms take."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import one_of
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.axes import for_each_axis
from jfft._core.dtypes import to_real
from jfft._core.errors import type_error, value_error, with_name
from jfft._primitives.arrays import resize


class HasFilterBank(Protocol):
    """An object such as a `pywt.Wavelet`."""

    @property
    def filter_bank(self) -> Any: ...


Wavelet: TypeAlias = str | HasFilterBank | ArrayLike
Mode: TypeAlias = str | int

# These are in the order of the numbers that `pywt.Modes` gives them.
MODES = (
    *("zero", "symmetric", "constant", "smooth", "periodic"),
    *("periodization", "reflect", "antisymmetric", "antireflect"),
)
_OTHER_NAMES: dict[Mode, str] = {
    **dict(zip(("zpd", "sym", "cpd", "sp1", "ppd", "per"), MODES, strict=False)),
    **dict(enumerate(MODES)),
}


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class FilterBank:
    """A wavelet's four filters, as an operand of a program."""

    filters: Any  # An array of shape (4, taps), or a list of its rows.
    is_orthogonal: bool | None = dataclasses.field(metadata={"static": True})  # None is unknown.

    @property
    def length(self) -> int:
        """The number of taps. As in PyWavelets, an odd number is made even with a last zero."""
        count = len(self.filters[0]) if isinstance(self.filters, list) else self.filters.shape[1]
        return count + count % 2

    def decomposition(self, like: jax.Array) -> jax.Array:
        """Return the taps for `analyse`, which correlates, in the precision of `like`."""
        return self._pair(0, like)[:, ::-1]

    def reconstruction(self, like: jax.Array) -> jax.Array:
        """Return the taps for `synthesise`, in the precision of `like`."""
        return self._pair(2, like)

    def _pair(self, first: int, like: jax.Array) -> jax.Array:
        rows = [to_real("wavelet", row, like) for row in self.filters[first : first + 2]]
        return resize(jnp.stack(rows), {1: self.length})


def filter_banks(wavelet: Wavelet | Sequence[Wavelet], axes: int) -> list[FilterBank]:
    """Check one wavelet for all the transformed axes, or one for each."""
    if _is_one_wavelet(wavelet):
        return [filter_bank("wavelet", wavelet)] * axes
    return for_each_axis("wavelet", _repeated_if_single(wavelet, axes), axes, filter_bank)


def _repeated_if_single(values: Any, axes: int) -> Any:
    """Repeat the entry of a sequence that has only one."""
    return values * axes if isinstance(values, list | tuple) and len(values) == 1 else values


def _is_one_wavelet(wavelet: Any) -> bool:
    """Tell four filters from a wavelet for each of four axes."""
    if isinstance(wavelet, str) or not isinstance(wavelet, Sequence) or not wavelet:
        return True
    first = wavelet[0]
    if isinstance(first, list | tuple):
        return not first or np.ndim(first[0]) == 0
    return not (isinstance(first, str) or hasattr(first, "filter_bank") or np.ndim(first) == 2)


def filter_bank(name: str, wavelet: Any) -> FilterBank:
    if isinstance(wavelet, str):
        wavelet = _named(wavelet)
    rows = getattr(wavelet, "filter_bank", wavelet)
    if isinstance(rows, list | tuple):
        rows = [as_signal(name, row) for row in rows]
        shapes = [shape_of(row) for row in rows]
    elif len(shape := shape_of(rows)) == 2:
        rows, shapes = as_signal(name, rows), [shape[1:]] * shape[0]
    else:
        raise type_error(
            f"{name} is {wavelet!r}. Pass the name of a discrete wavelet, a pywt.Wavelet, or the "
            f"four arrays (dec_lo, dec_hi, rec_lo, rec_hi)."
        )
    if len(shapes) != 4 or len(set(shapes)) > 1 or len(shapes[0]) != 1 or shapes[0] == (0,):
        raise value_error(
            f"{name} has filters of shapes {shapes}. Pass the four arrays (dec_lo, dec_hi, rec_lo, "
            f"rec_hi), each with one axis and the same number of taps."
        )
    return FilterBank(rows, getattr(wavelet, "orthogonal", None))


@functools.lru_cache(maxsize=32)
def _named(name: str) -> HasFilterBank:
    try:
        import pywt
    except ImportError:
        message = (
            f"wavelet is {name!r}, and named filter banks come from PyWavelets. Install that, as "
            f"with pip install PyWavelets, or pass the four filters as arrays."
        )
        raise ImportError(with_name(message)) from None
    if name.lower() not in pywt.wavelist(kind="discrete"):
        raise value_error(
            f'wavelet is {name!r}. Pass a name from pywt.wavelist(kind="discrete"), such as "db4". '
            f"A continuous wavelet goes with cwt."
        )
    return pywt.Wavelet(name)


def boundary_modes(mode: Mode | Sequence[Mode], axes: int) -> tuple[str, ...]:
    """Check one mode for all the transformed axes, or one for each."""

    def checked(name: str, value: Any) -> str:
        is_other_name = isinstance(value, str | int) and value in _OTHER_NAMES
        return _OTHER_NAMES[value] if is_other_name else one_of(name, value, MODES)

    return tuple(for_each_axis("mode", _repeated_if_single(mode, axes), axes, checked))

"""The discrete wavelet transform over any axes and levels, behind all its public forms."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
from jax import lax

from jfft._core.arguments import static_count, static_ints
from jfft._core.arrays import as_signal, shape_of
from jfft._core.axes import length_along, resolve_axes, resolve_axis
from jfft._core.errors import value_error, warn
from jfft._dispatch.run import run
from jfft._primitives.arrays import resize
from jfft._primitives.filter_bank.pair import analyse, synthesise
from jfft._primitives.filter_bank.shape import Bank
from jfft.wavelets._banks import FilterBank, boundary_modes, filter_banks
from jfft.wavelets._coefficients import checked_bands, common_shape
from jfft.wavelets._levels import Bands, merge, split, to_common_floats


def most_levels(samples: int, taps: int) -> int:
    """Return the last level at which some coefficient is free of the boundaries."""
    return max((samples // (taps - 1)).bit_length() - 1, 0)


def decompose(
    data: Any, wavelet: Any, mode: Any, level: Any, axes: Any, *, is_multilevel: bool = True
) -> tuple[jax.Array, list[Bands]]:
    """Return the last approximation, and the details of each level from the coarsest on."""
    x = as_signal("data", data)
    axes = _axes_from_back(axes, shape_of(x), is_multilevel)
    banks = filter_banks(wavelet, len(axes))
    modes = boundary_modes(mode, len(axes))
    most = min(
        most_levels(length_along("data", x, axis), bank.length)
        for axis, bank in zip(axes, banks, strict=True)
    )
    level = most if level is None else static_count("level", level)
    if is_multilevel and level > most:
        warn(f"level is {level}, and above level {most} the boundaries affect every coefficient.")
    return run(_decompose, x, banks, axes=axes, modes=modes, level=level)


def reconstruct(
    approximation: Any,
    details: Sequence[Any],
    wavelet: Any,
    mode: Any,
    axes: Any,
    *,
    is_multilevel: bool = True,
) -> jax.Array:
    """Undo `decompose`. Any band may be None or left out, which stands for zeros.

    With several levels, the approximation may be one longer than its details, as a result is.
    """
    if approximation is None:
        shape = common_shape(checked_bands(details[0]) if details else {})
    else:
        shape = shape_of(approximation := as_signal("coeffs", approximation))
    axes = _axes_from_back(axes, shape, is_multilevel)
    levels = [checked_bands(bands, len(axes)) for bands in details]
    banks = filter_banks(wavelet, len(axes))
    modes = boundary_modes(mode, len(axes))
    return run(
        _reconstruct, approximation, levels, banks, axes=axes, modes=modes, crops=is_multilevel
    )


def _axes_from_back(axes: Any, shape: tuple[int, ...], is_multilevel: bool) -> tuple[int, ...]:
    """Check the axes. In a single level, one that is named twice is transformed twice."""
    named = range(max(len(shape), 1)) if axes is None else static_ints("axes", axes)
    if not named:
        raise value_error("axes is empty. Pass at least one axis.")
    if is_multilevel:
        resolve_axes(named, shape)
    return tuple(resolve_axis(axis, shape) - len(shape) for axis in named)


def _decompose(
    x: jax.Array,
    banks: list[FilterBank],
    *,
    axes: tuple[int, ...],
    modes: tuple[str, ...],
    level: int,
) -> Any:
    x = to_common_floats("data", x, axes)
    along = [
        functools.partial(_halves, taps=bank.decomposition(x), axis=axis, mode=mode)
        for bank, axis, mode in zip(banks, axes, modes, strict=True)
    ]
    details: list[Bands] = []
    for _ in range(level):
        details.insert(0, split(x, along))
        x = details[0].pop("a" * len(axes))
    return x, details


def _halves(x: jax.Array, *, taps: jax.Array, axis: int, mode: str) -> list[jax.Array]:
    n, count = x.shape[axis], taps.shape[1]
    offset = count // 2 - 1 if mode == "periodization" else count - 2
    return analyse(taps, x, Bank(axis, n, _coefficients_in(n, count, mode), count, 2, offset, mode))


def _coefficients_in(samples: int, taps: int, mode: str) -> int:
    return (samples + 1) // 2 if mode == "periodization" else (samples + taps - 1) // 2


def _halved(
    shape: tuple[int, ...] | None,
    banks: list[FilterBank],
    axes: Sequence[int],
    modes: Sequence[str],
) -> tuple[int, ...] | None:
    """Return the shape of the bands into which an array of that shape is split."""
    if shape is None:
        return None
    sizes = list(shape)
    for bank, axis, mode in zip(banks, axes, modes, strict=True):
        sizes[axis] = _coefficients_in(sizes[axis], bank.length, mode)
    return tuple(sizes)


def _reconstruct(
    x: Any,
    levels: list[Bands],
    banks: list[FilterBank],
    *,
    axes: tuple[int, ...],
    modes: tuple[str, ...],
    crops: bool,
) -> jax.Array:
    x, levels = to_common_floats("coeffs", (x, levels), axes)
    like = jax.tree.leaves((x, levels))[0]
    taps = [bank.reconstruction(like) for bank in banks]
    # The finer levels show the shape that each level has, even if all its details are missing.
    shapes: list[tuple[int, ...] | None] = [None]
    for bands in reversed(levels):
        shapes.insert(0, common_shape(bands) if bands else _halved(shapes[0], banks, axes, modes))
    if crops and x is not None and (shape := shapes[0]) and len(shape) == x.ndim:
        x = resize(x, {a % x.ndim: shape[a] for a in axes if x.shape[a] == shape[a] + 1})
    for bands, wanted in zip(levels, shapes[1:], strict=True):
        bands = bands if x is None else {**bands, "a" * len(axes): x}
        common_shape(bands)
        along = [
            functools.partial(_whole, taps=each, axis=axis, mode=mode, wanted=wanted)
            for each, axis, mode in zip(taps, axes, modes, strict=True)
        ]
        x = merge(bands, along)
    return x


def _whole(
    halves: dict[int, jax.Array],
    *,
    taps: jax.Array,
    axis: int,
    mode: str,
    wanted: tuple[int, ...] | None,
) -> jax.Array:
    """Merge the halves of one axis. `wanted` is the shape of the next level's details."""
    shape, count = next(iter(halves.values())).shape, taps.shape[1]
    m = shape[axis]
    n = 2 * m if mode == "periodization" else 2 * m - count + 2
    if n < 1:
        raise value_error(
            f"coeffs has {m} coefficients on an axis, but a wavelet of {count} taps gives at least "
            f"{count // 2}. Pass the wavelet and the mode that made them."
        )
    # An approximation of odd length comes back one longer, unless the details show its length.
    kept = n - 1 if wanted and len(wanted) == len(shape) and wanted[axis] == n - 1 else n
    if mode != "periodization":
        return synthesise(taps, halves, Bank(axis, kept, m, count, 2, count - 2, "zero"))
    x = synthesise(taps, halves, Bank(axis, n, m, count, 2, count // 2 - 1, mode))
    return lax.slice_in_dim(x, 0, kept, axis=x.ndim + axis)

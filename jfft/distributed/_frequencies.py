"""The frequencies of a sharded spectrum, each sharded like its axis."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core import compat
from jfft._core.arguments import Integers
from jfft._core.arrays import as_array, as_signal, shape_of
from jfft._core.dtypes import precision_of
from jfft._core.errors import value_error
from jfft._dispatch.run import run
from jfft._dispatch.visibility import visible_sharding
from jfft._ops.fft_options import FftOptions
from jfft._primitives.tie import tie
from jfft._sharded.layout import layout_of, placed
from jfft._transforms.frequencies import bin_frequencies, spacing_or_extent


def frequency_grids(
    spectrum: Any, s: Integers, d: Any, axes: Integers | None
) -> tuple[jax.Array, ...]:
    if not isinstance(spectrum, jax.ShapeDtypeStruct):
        spectrum = as_signal("spectrum", spectrum)
    shape = shape_of(spectrum)
    axes, lengths = FftOptions.over(s, axes, None).resolve(shape)
    for axis, n in zip(axes, lengths, strict=True):
        if shape[axis] not in (n, n // 2 + 1 if axis == axes[-1] else n):
            raise value_error(
                f"s is {lengths}, but spectrum has shape {shape}, with {shape[axis]} "
                f"bins on axis {axis}. Pass the signal's lengths, with a half axis last."
            )
    d = as_array("d", d)
    if shape_of(d) not in ((), (len(axes),)):
        raise value_error(
            f"d has shape {d.shape}. Pass one spacing, or one for each of the {len(axes)} axes."
        )
    d, is_extent = spacing_or_extent(d, lengths)

    sharding = visible_sharding(spectrum)
    is_abstract = sharding is not None and not isinstance(sharding.mesh, jax.sharding.Mesh)
    if is_abstract and not compat.is_transforming() and compat.current_mesh().empty:
        raise value_error(
            "spectrum is on an abstract mesh, which has no devices. Call jax.set_mesh "
            "first, or pass an array."
        )
    # Some operand has to be on the mesh, or the program would not know its devices.
    anchors = [spectrum] if sharding and compat.is_traced(spectrum) else []
    if sharding and not (anchors or is_abstract):
        d = jax.device_put(d, jax.NamedSharding(sharding.mesh, jax.P()))
    return run(
        _grids,
        d,
        *anchors,
        shape=shape,
        lengths=tuple(zip(axes, lengths, strict=True)),
        dtype=precision_of(spectrum),
        sharding=sharding,
        is_extent=is_extent,
    )


def _grids(
    d: jax.Array,
    *anchors: jax.Array,
    shape: tuple[int, ...],
    lengths: tuple[tuple[int, int], ...],
    dtype: np.dtype,
    sharding: jax.NamedSharding | None,
    is_extent: bool,
) -> tuple[jax.Array, ...]:
    for anchor in anchors:
        d = tie(d, anchor)

    def along(axis: int, n: int, spacing: jax.Array) -> jax.Array:
        is_half = shape[axis] != n
        line = bin_frequencies(spacing, n=n, dtype=dtype, is_half=is_half, is_extent=is_extent)
        spread = jnp.expand_dims(line, [i for i in range(len(shape)) if i != axis])
        if sharding is None:
            return spread
        layout = layout_of(sharding, len(shape))
        own = tuple(names if i == axis else () for i, names in enumerate(layout))
        return placed(spread, sharding.mesh, own)

    return tuple(along(axis, n, d[i] if d.ndim else d) for i, (axis, n) in enumerate(lengths))

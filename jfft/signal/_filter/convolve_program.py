"""The cached program that all convolutions and correlations run."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core import compat
from jfft._core.dtypes import cast_to_input_dtype, promote, to_coefficients, to_complex, to_inexact
from jfft._core.errors import type_error, warn
from jfft._dispatch.run import run
from jfft._ops import convolution
from jfft._ops.padding import pad_with
from jfft._sharded.gather import gather_axes
from jfft.signal._filter.convolve_layout import Layout, span_of_mode
from jfft.signal._filter.convolve_overflow import has_wrapped, may_overflow

# For each value of `method`, these are the algorithms to choose from.
METHODS = {"auto": ("direct", "fft", "block"), "direct": ("direct",), "fft": ("fft", "block")}


def run_convolution(operands: list[Any], layout: Layout, **options: Any) -> jax.Array:
    """Convolve, in floats and with a warning if integers that JAX narrows would overflow."""
    if not (layout.is_exact and may_overflow(operands)):
        return run(_convolve, *operands, layout=layout, **options)
    integers = [np.asarray(x) for x in operands]
    floats = [x.astype(float) for x in integers]
    with compat.outside_transformations():
        exact = run(_convolve, *integers, layout=layout, **options)
        rounded = run(_convolve, *floats, layout=layout._replace(is_exact=False), **options)
    if not has_wrapped(exact, rounded):
        return exact
    warn(
        f"the result does not fit in {exact.dtype}, so it is rounded to {rounded.dtype}. Set "
        f"jax_enable_x64 for exact 64-bit integers, or pass floats."
    )
    return rounded


def arranged(x: jax.Array, h: jax.Array, layout: Layout) -> list[jax.Array]:
    """Convert both arrays to the dtype to compute in, with the convolved axes whole and last."""
    if layout.is_exact:
        dtype = _integer_dtype(x, h)
        x, h = (a.astype(np.int32 if dtype == np.bool_ else dtype) for a in (x, h))
    else:
        signal = to_inexact("in1", x if jnp.issubdtype(x.dtype, np.inexact) else h)
        x, h = to_coefficients("in1", x, signal), to_coefficients("in2", h, signal)
    x, h = (gather_axes(lax.broadcast_to_rank(a, layout.rank), layout.axes) for a in (x, h))
    h = jnp.flip(h, layout.axes).conj() if layout.is_correlation else h
    return [jnp.moveaxis(a, layout.axes, range(-len(layout.axes), 0)) for a in (x, h)]


def _integer_dtype(x: jax.Array, h: jax.Array) -> np.dtype:
    return jax.dtypes.canonicalize_dtype(np.promote_types(x.dtype, h.dtype))


def _convolve(
    in1: jax.Array,
    in2: jax.Array,
    fill: jax.Array | None = None,
    *,
    layout: Layout,
    methods: tuple[str, ...],
    is_local: bool,
    extension: str | None = None,
) -> jax.Array:
    x, h = arranged(in1, in2, layout)
    spans = layout.spans
    if extension and fill is not None:
        widths = [(s.taps - 1 - s.start, s.start + s.outputs - s.length) for s in spans]
        if jnp.iscomplexobj(fill) and not (jnp.iscomplexobj(x) or jnp.iscomplexobj(h)):
            raise type_error("fillvalue is complex, but the inputs are real. Pass a real one.")
        x = to_complex(x) if jnp.iscomplexobj(fill) else x
        is_filled = extension == "constant"
        x = pad_with(x, widths, fill.reshape(())) if is_filled else jnp.pad(x, widths, extension)
        spans = tuple(span_of_mode(s.outputs + s.taps - 1, s.taps, "valid") for s in spans)

    y = convolution.convolve(x, h, spans, methods, is_local) if spans else lax.mul(*promote(x, h))
    y = jnp.moveaxis(y, range(-len(spans), 0), layout.axes)
    return y.astype(_integer_dtype(in1, in2)) if layout.is_exact else cast_to_input_dtype(y, in1)

"""A continuous wavelet at many scales, as filters that are applied a few at a time."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._core import compat
from jfft._core.arrays import as_signal, shape_of
from jfft._core.dtypes import to_complex, to_real
from jfft._core.errors import value_error
from jfft._core.host import concrete_or_none
from jfft._ops.convolution import Span, convolve
from jfft._primitives.define import unify_varying_axes
from jfft._sharded.gather import gather_axes
from jfft.wavelets._mothers import Mother, as_mother

# The scales go in this many groups, so that one group's FFTs need less memory than the result.
_GROUPS = 16


class Family(NamedTuple):
    """A wavelet at any scale, as a filter for signals of one length."""

    mother: Mother
    length: int
    radius: int  # The number of taps to each side.

    @classmethod
    def from_arguments(cls, scales: Any, wavelet: Any, length: int) -> tuple[Any, Self]:
        scales, mother, radius = as_signal("scales", scales), as_mother(wavelet), length - 1
        if len(shape_of(scales)) > 1 or shape_of(scales) == (0,):
            raise value_error(
                f"scales has shape {shape_of(scales)}. Pass at least one scale, on one axis."
            )
        if (values := concrete_or_none(scales)) is not None:
            if np.iscomplexobj(values) or not np.all((values > 0) & np.isfinite(values)):
                raise value_error(f"scales is {values}. Pass finite numbers above zero.")
            reach = float(values.max()) * max(-mother.lower_bound, mother.upper_bound)
            # A power of two lets nearby scales share a program.
            radius = min(1 << int(reach).bit_length(), radius)
        return scales, cls(mother, length, radius)

    @property
    def span(self) -> Span:
        return Span(self.length, 2 * self.radius + 1, self.radius, self.length)

    def taps(self, scales: jax.Array, rank: int) -> jax.Array:
        """Return a filter for each scale, with the scales on the first of `rank` axes."""
        scales = lax.expand_dims(scales, range(1, rank))
        lags = lax.broadcast_to_rank(self.radius - jnp.arange(self.span.taps), rank)
        lags = lags.astype(scales.dtype)
        lower, upper = self.mother.lower_bound * scales, self.mother.upper_bound * scales
        is_inside = (lower <= lags) & (lags <= upper)
        values = self.mother.at(jnp, jnp.where(is_inside, lags, 0) / scales).conj()
        return values * jnp.where(is_inside, lax.rsqrt(scales), 0).astype(values.dtype)

    @property
    def is_complex(self) -> bool:
        return self.mother.is_complex

    def steps(self, x: jax.Array, scales: jax.Array, axis: int = -1) -> jax.Array:
        """Transform the last axis of x, and put it at `axis` of the result."""

        def write(y: jax.Array, first: jax.Array, size: int) -> jax.Array:
            with compat.on_mesh_of(y):
                taps = self.taps(lax.dynamic_slice_in_dim(scales, first, size), x.ndim + 1)
                rows = convolve(x[None], taps, (self.span,), ("fft", "block"), is_local=False)
                return lax.dynamic_update_slice_in_dim(y, jnp.moveaxis(rows, -1, axis), first, 0)

        row = jnp.moveaxis((to_complex(x) if self.is_complex else x)[None], -1, axis)
        shape, sharding = (len(scales), *row.shape[1:]), jax.typeof(row).sharding
        zeros = compat.broadcast(np.zeros((), row.dtype), shape, sharding)
        zeros, _, _ = unify_varying_axes(zeros, row, scales)
        return over_groups(write, zeros, len(scales))


def over_groups(step: Callable[[Any, jax.Array, int], Any], state: Any, scales: int) -> Any:
    """Fold `step(state, first, size)` over groups of scales. The last may overlap another."""
    size = -(-scales // _GROUPS)
    firsts = np.arange(0, scales, size, dtype=np.int32)
    # A gradient would otherwise keep the spectra of every group.
    once = jax.checkpoint(lambda state, first: (step(state, first, size), None), prevent_cse=False)
    return lax.scan(once, state, firsts)[0]


def real_scales(scales: jax.Array, like: jax.Array) -> jax.Array:
    return gather_axes(jnp.atleast_1d(to_real("scales", scales, like)), [0])

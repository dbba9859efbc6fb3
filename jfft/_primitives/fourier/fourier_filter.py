"""Transform, multiply by a response, and transform back, along the last axes.

With E the DFT of the given sign over axes of lengths N, and H the response on its diagonal,

    y = crop(E^-1 H E pad(x)).

A real signal takes H on the half spectrum, and its inverse is a real transform. E is symmetric, so
the transpose in x is the same filter with the other sign, and with padding and cropping swapped.

The derivative in H needs the spectrum of x, which a kernel never stores. So wherever H has a
tangent, the filter is differentiated as its three steps are, and takes four transforms and not six.
"""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.interpreters import ad

from jfft._core import compat
from jfft._kernels import loader
from jfft._kernels.call import call_kernel
from jfft._primitives.arrays import resize
from jfft._primitives.batches import mapped_to_front, with_core
from jfft._primitives.define import Target, bind, define_bilinear, jvp_in, nonzero
from jfft._primitives.fourier.dft import Dft, Kind, free_scale
from jfft._primitives.fourier.dft_routing import suits_filter_kernel

_HANDLER = loader.declare_handler("jfft_fourier_filter_v1")


@dataclasses.dataclass(frozen=True)
class FourierFilter:
    """A filter along as many last axes as it has lengths. None of those axes is sharded."""

    lengths: tuple[int, ...]  # Of the transform. The signal is no longer than these.
    outputs: tuple[int, ...]  # The result is cropped to these.
    sign: int = -1  # Of the forward transform.

    def __call__(self, x: jax.Array, response: jax.Array) -> jax.Array:
        """Filter x by a response in its precision, which broadcasts against its spectrum."""
        rank = len(self.lengths)
        x, response = (lax.broadcast_to_rank(a, max(x.ndim, response.ndim)) for a in (x, response))
        if not _follows_batch(response, x, rank):  # One transform of x serves several responses.
            return self.steps(x, response)
        *others, last = self.lengths
        bins = *others, last if jnp.iscomplexobj(x) else last // 2 + 1
        response = jnp.broadcast_to(response, (*response.shape[:-rank], *bins))
        return bind(fourier_filter_p, x, response, spec=self, in_place=False)

    def steps(self, x: jax.Array, response: jax.Array, in_place: bool = False) -> jax.Array:
        axes, size = tuple(range(x.ndim - len(self.lengths), x.ndim)), math.prod(self.lengths)
        forward, inverse = (
            Dft(Kind.COMPLEX, axes, self.lengths[-1], sign, free_scale(size, sign))
            for sign in (self.sign, -self.sign)
        )
        if not jnp.iscomplexobj(x):
            forward = dataclasses.replace(forward, kind=Kind.REAL_TO_HALF, scale=1.0)
            inverse = Dft(Kind.HALF_TO_REAL, axes, inverse.n, inverse.sign, 1 / size, 2)
        padded = resize(x, dict(zip(axes, self.lengths, strict=True)))
        spectrum = forward(padded, may_overwrite=in_place)
        y = inverse(spectrum * response.astype(spectrum.dtype), may_overwrite=in_place)
        return y[..., *map(slice, self.outputs)]


def _follows_batch(response: jax.Array, x: jax.Array, rank: int) -> bool:
    """Return whether each batch axis of the response is shared, or is sized and split as x's."""
    own, wanted = (
        zip(a.shape[:-rank], compat.partitions(a)[:-rank], strict=True) for a in (response, x)
    )
    return all(axis in ((1, None), other) for axis, other in zip(own, wanted, strict=True))


def _result(x: compat.Aval, response: compat.Aval, *, spec: FourierFilter, in_place: bool) -> Any:
    return with_core(x, len(spec.lengths), spec.outputs, x.dtype)


def _jvp(
    primals: Sequence[Any], tangents: Sequence[Any], *, spec: FourierFilter, in_place: bool
) -> tuple[jax.Array, jax.Array]:
    (x, response), (dx, d_response) = primals, tangents
    if isinstance(d_response, ad.Zero):
        return spec(x, response), spec(dx, response)
    return jvp_in(spec.steps, primals, nonzero(tangents))


def _transpose_signal(
    cotangent: jax.Array, x: Any, response: jax.Array, *, spec: FourierFilter, in_place: bool
) -> jax.Array:
    inputs = x.aval.shape[-len(spec.lengths) :]
    return FourierFilter(spec.lengths, inputs, -spec.sign)(cotangent, response)


def _transpose_response(
    cotangent: jax.Array, x: jax.Array, response: Any, *, spec: FourierFilter, in_place: bool
) -> jax.Array:
    like = ad.instantiate_zeros(ad.Zero(response.aval))
    return jax.linear_transpose(functools.partial(spec.steps, x), like)(cotangent)[0]


def _batch(
    operands: Sequence[jax.Array], axes: Sequence[Any], *, spec: FourierFilter, in_place: bool
) -> tuple[jax.Array, int]:
    return spec(*mapped_to_front(operands, axes)), 0


def _native(
    target: Target, x: jax.Array, response: jax.Array, *, spec: FourierFilter, in_place: bool
) -> jax.Array:
    # A shared response has no batch axis to declare to the partitioner.
    if target.is_partitioned or not suits_filter_kernel(x.shape, spec.lengths, in_place=in_place):
        return spec.steps(x, response, in_place)
    result = _result(jax.typeof(x), jax.typeof(response), spec=spec, in_place=in_place)
    attributes = {"lengths": spec.lengths, "sign": np.int64(spec.sign)}
    return call_kernel(_HANDLER, result, x, response, in_place=in_place, attributes=attributes)


fourier_filter_p: Any = define_bilinear(
    "jfft_fourier_filter",
    result=_result,
    transposes=(_transpose_signal, _transpose_response),
    batch=_batch,
    portable=lambda target, x, response, spec, in_place: spec.steps(x, response),
    native=_native,
)
ad.primitive_jvps[fourier_filter_p] = _jvp

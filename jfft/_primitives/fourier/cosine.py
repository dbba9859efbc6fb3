"""The primitive under the DCT and DST: y = scale D_out M D_in x along one axis, with M[k, j]

    type    cosine                                  sine
    1       cos(pi k j / (n - 1))                   sin(pi (k + 1) (j + 1) / (n + 1))
    2       cos(pi k (2j + 1) / 2n)                 sin(pi (k + 1) (2j + 1) / 2n)
    3       the transpose of type 2
    4       cos(pi (2k + 1) (2j + 1) / 4n)          the sine of that angle

The diagonal D are 1 except at the "edges": the entries that stand for a zero or Nyquist frequency.
Transposition swaps them, and types 2 and 3. `_kernels/src/cosine/recipe.h` derives the algorithms.
"""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jfft._kernels.call import call_kernel
from jfft._kernels.loader import declare_handler
from jfft._primitives.define import Target, define_linear
from jfft._primitives.fourier.dft import Dft, Kind

_HANDLER = declare_handler("jfft_cosine_v1")

_KERNEL_MAX_LENGTH = 2**28

# Longer tables of twiddles are computed on the device, so that compile time does not grow.
_LONGEST_CONSTANT = 2**15


@dataclasses.dataclass(frozen=True)
class Cosine:
    """One of the transforms that the module describes. Call it on a real array."""

    type: int
    is_sine: bool
    axis: int  # Not negative and not sharded.
    scale: float = 1.0
    input_edge: float = 1.0
    output_edge: float = 1.0

    def __call__(self, x: jax.Array) -> jax.Array:
        return cosine_p.bind(x, cosine=self, in_place=False)


def _transpose(cotangent: jax.Array, x: Any, *, cosine: Cosine, in_place: bool) -> list[jax.Array]:
    transposed = dataclasses.replace(
        cosine,
        type={2: 3, 3: 2}.get(cosine.type, cosine.type),
        input_edge=cosine.output_edge,
        output_edge=cosine.input_edge,
    )
    return [transposed(cotangent)]


def _batch(
    operands: Sequence[jax.Array], axes: Sequence[int], *, cosine: Cosine, in_place: bool
) -> tuple[jax.Array, int]:
    shifted = dataclasses.replace(cosine, axis=cosine.axis + (cosine.axis >= axes[0]))
    return cosine_p.bind(*operands, cosine=shifted, in_place=in_place), axes[0]


def _native(target: Target, x: jax.Array, *, cosine: Cosine, in_place: bool) -> jax.Array:
    if x.shape[cosine.axis] > _KERNEL_MAX_LENGTH:
        return _portable(target, x, cosine=cosine)
    # Only leading axes can be declared as batches to the partitioner.
    axis = x.ndim - 1 if target.is_partitioned else cosine.axis
    x = jnp.moveaxis(x, cosine.axis, axis)
    y = call_kernel(
        _HANDLER,
        jax.ShapeDtypeStruct(x.shape, x.dtype),
        x,
        batch_rank=axis,
        in_place=in_place,
        attributes={**dataclasses.asdict(cosine), "axis": axis},
    )
    return jnp.moveaxis(y, axis, cosine.axis)


def _portable(target: Target, x: jax.Array, *, cosine: Cosine, in_place: bool = False) -> jax.Array:
    x = jnp.moveaxis(x, cosine.axis, -1)
    if cosine.type == 1:
        y = _sine_1(x) if cosine.is_sine else _cosine_1(x, cosine.input_edge, cosine.output_edge)
    elif cosine.type == 3:
        y = _cosine_3(x[..., ::-1] if cosine.is_sine else x, cosine.input_edge)
        y = _alternate(y) if cosine.is_sine else y
    else:
        x = _alternate(x) if cosine.is_sine else x
        y = _cosine_2(x, cosine.output_edge) if cosine.type == 2 else _cosine_4(x)
        y = y[..., ::-1] if cosine.is_sine else y
    return jnp.moveaxis(y * cosine.scale, -1, cosine.axis)


def _cosine_1(x: jax.Array, input_edge: float, output_edge: float) -> jax.Array:
    edges = [0, x.shape[-1] - 1]
    x = _weigh_edges(x, edges, 2 * input_edge)
    return _weigh_edges(_rfft(_join(x, x[..., -2:0:-1])).real / 2, edges, output_edge)


def _sine_1(x: jax.Array) -> jax.Array:
    zero = jnp.zeros_like(x[..., :1])
    return _rfft(_join(zero, -x, zero, x[..., ::-1])).imag[..., 1:-1] / 2


def _cosine_2(x: jax.Array, edge: float) -> jax.Array:
    n = x.shape[-1]
    half = _twiddle(_rfft(_join(_every_other(x, 0), _every_other(x, 1)[..., ::-1])), 1, 0, 4 * n)
    return _join(_weigh_edges(half.real, [0], edge), -half.imag[..., 1 : (n + 1) // 2][..., ::-1])


def _cosine_3(x: jax.Array, edge: float) -> jax.Array:
    n = x.shape[-1]
    # The inverse real transform counts interior bins twice, so the other two are doubled as well:
    # the first by its weight, and the last by appearing in both parts.
    real = _weigh_edges(x[..., : n // 2 + 1], [0], 2 * edge)
    imag = _join(jnp.zeros_like(x[..., :1]), x[..., (n + 1) // 2 :][..., ::-1])
    half = _twiddle(lax.complex(real, -imag), -1, 0, 4 * n)
    line = Dft(Kind.HALF_TO_REAL, (x.ndim - 1,), n, +1, 1 / n, 2)(half) * (n / 2)
    return _interleave(line[..., : (n + 1) // 2], line[..., (n + 1) // 2 :][..., ::-1])


def _cosine_4(x: jax.Array) -> jax.Array:
    n = x.shape[-1]
    if n % 2:
        return _every_other(_cosine_2(_join(x, jnp.zeros_like(x)), 1), 1)
    z = _twiddle(lax.complex(_every_other(x, 0), _every_other(x, 1)[..., ::-1]), 4, 1, 8 * n)
    z = _twiddle(Dft(Kind.COMPLEX, (x.ndim - 1,), n // 2, -1)(z), 1, 0, 2 * n)
    return _interleave(z.real, -z.imag[..., ::-1])


def _rfft(x: jax.Array) -> jax.Array:
    return Dft(Kind.REAL_TO_HALF, (x.ndim - 1,), x.shape[-1], -1)(x)


def _twiddle(z: jax.Array, step: int, first: int, period: int) -> jax.Array:
    """Multiply z[k] by exp(-2 pi i (first + step k) / period), an angle within a quarter turn."""
    numpy: Any = np if z.shape[-1] <= _LONGEST_CONSTANT else jnp
    k = numpy.arange(z.shape[-1], dtype=float if numpy is np else z.real.dtype)
    angle = (first + step * k) * (-2 * np.pi / period)
    cos, sin = (jnp.asarray(f(angle), z.real.dtype) for f in (numpy.cos, numpy.sin))
    return z * lax.broadcast_to_rank(lax.complex(cos, sin), z.ndim)


def _positions(x: jax.Array) -> jax.Array:
    return lax.broadcast_to_rank(lax.iota(np.uint32, x.shape[-1]), x.ndim)


def _weigh_edges(x: jax.Array, edges: list[int], weight: float) -> jax.Array:
    """Multiply the entries at `edges` of the last axis by `weight`."""
    is_edge = functools.reduce(jnp.logical_or, (_positions(x) == edge for edge in edges))
    return x if weight == 1 else jnp.where(is_edge, x * weight, x)


def _alternate(x: jax.Array) -> jax.Array:
    """Negate the odd entries of the last axis."""
    return jnp.where(_positions(x) & 1, -x, x)


def _every_other(x: jax.Array, first: int) -> jax.Array:
    return lax.slice_in_dim(x, first, None, 2, axis=-1)


def _interleave(even: jax.Array, odd: jax.Array) -> jax.Array:
    n = even.shape[-1] + odd.shape[-1]
    odd = _join(odd, even[..., odd.shape[-1] :])
    return lax.collapse(jnp.stack([even, odd], -1), -2)[..., :n]


def _join(*parts: jax.Array) -> jax.Array:
    return jnp.concatenate(parts, axis=-1)


cosine_p = define_linear(
    "jfft_cosine",
    result=lambda x, **params: x.update(weak_type=False),
    transpose=_transpose,
    batch=_batch,
    portable=_portable,
    native=_native,
)

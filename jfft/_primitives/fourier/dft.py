"""The DFT primitive, on which every Fourier transform is built.

Over axes of lengths N, with E[k, j] = exp(sign 2 pi i sum(j k / N)), its three kinds are

    COMPLEX        y = scale E x
    REAL_TO_HALF   y = scale W E x        for the bins k <= n // 2 of the last axis
    HALF_TO_REAL   y = scale Re(E W x)    from those bins

where the diagonal W is 1 at the zero and Nyquist bins and `interior_weight` between them. A weight
of 2 counts each interior bin for its conjugate too, which is what an inverse real transform does.

The set is closed under transposition. JAX pairs a cotangent with a tangent as Re(c^T t), with no
conjugate, and E is symmetric, so the transpose only swaps the two real kinds: the VJP of a real
transform is one real transform, and needs no residual.
"""

import dataclasses
import enum
import functools
import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.lax import FftType

from jfft._core import compat
from jfft._kernels import loader
from jfft._kernels.call import call_kernel
from jfft._primitives.arrays import by_parts
from jfft._primitives.define import Target, define_linear
from jfft._primitives.fourier.dft_routing import xla_is_faster
from jfft._primitives.fourier.xla_fft import xla_fft

_HANDLER = loader.declare_handler("jfft_dft_v1")

XLA_MAX_RANK = 3
_KERNEL_MAX_LENGTH = 2**30

# On a GPU, some releases of XLA leave an inverse FFT unscaled if its result has more elements.
_MOST_SCALED_ON_GPU = 2**31 - 1


class Kind(enum.Enum):
    COMPLEX = "complex"
    REAL_TO_HALF = "real to half"
    HALF_TO_REAL = "half to real"

    def __repr__(self) -> str:
        return self.name


@dataclasses.dataclass(frozen=True)
class Dft:
    """One of the module's three maps. Call it on an array of exactly its shape and dtype."""

    kind: Kind
    axes: tuple[int, ...]  # Distinct, not negative and not sharded. The last is the real one.
    n: int  # The length of the last axis, as a whole signal.
    sign: int
    scale: float = 1.0
    interior_weight: int = 1

    def __call__(self, x: jax.Array, *, may_overwrite: bool = False) -> jax.Array:
        """Transform x. If `may_overwrite`, nothing else reads x, and it may be overwritten."""
        return dft_p.bind(x, dft=self, in_place=may_overwrite and self.kind is Kind.COMPLEX)


def free_scale(size: int, sign: int) -> float:
    """Return the scale that XLA's FFT always applies, so that any other one is extra work.

    On a GPU, XLA applies it to an inverse in a pass of its own, which cannot be left out.
    """
    return 1 / size if sign > 0 else 1.0


def negate_indices(x: jax.Array, axes: tuple[int, ...]) -> jax.Array:
    """Return x[-k] along each of the axes, with indices taken modulo the length."""
    return jnp.roll(jnp.flip(x, axes), (1,) * len(axes), axes) if axes else x


def _result(x: compat.Aval, *, dft: Dft, in_place: bool = False) -> compat.Aval:
    shape = list(x.shape)
    shape[dft.axes[-1]] = dft.n // 2 + 1 if dft.kind is Kind.REAL_TO_HALF else dft.n
    real = jnp.finfo(x.dtype).dtype
    dtype = real if dft.kind is Kind.HALF_TO_REAL else np.promote_types(real, np.complex64)
    return x.update(shape=tuple(shape), dtype=dtype, weak_type=False)


def _transpose(cotangent: jax.Array, x: Any, *, dft: Dft, in_place: bool) -> list[jax.Array]:
    swapped = {Kind.REAL_TO_HALF: Kind.HALF_TO_REAL, Kind.HALF_TO_REAL: Kind.REAL_TO_HALF}
    return [dataclasses.replace(dft, kind=swapped.get(dft.kind, dft.kind))(cotangent)]


def _batch(
    operands: Sequence[jax.Array], batch_axes: Sequence[int], *, dft: Dft, in_place: bool
) -> tuple[jax.Array, int]:
    (x,), (batch_axis,) = operands, batch_axes
    axes = tuple(axis + (axis >= batch_axis) for axis in dft.axes)
    return dft_p.bind(x, dft=dataclasses.replace(dft, axes=axes), in_place=in_place), batch_axis


def _native(target: Target, x: jax.Array, *, dft: Dft, in_place: bool) -> jax.Array:
    shape = tuple(dft.n if axis == dft.axes[-1] else size for axis, size in enumerate(x.shape))
    is_too_long = max(shape[axis] for axis in dft.axes) > _KERNEL_MAX_LENGTH
    # XLA's FFT cannot work in place, and may make the partitioner gather a batch.
    is_slower = not (in_place or target.is_partitioned) and xla_is_faster(
        loader.load().instruction_set, shape, dft.axes, is_real=dft.kind is not Kind.COMPLEX
    )
    if is_too_long or is_slower:
        return _portable(target, x, dft=dft)

    # Only leading axes can be declared as batches to the partitioner.
    batch_rank = x.ndim - len(dft.axes)
    if target.is_partitioned and min(dft.axes) < batch_rank:
        innermost = tuple(range(batch_rank, x.ndim))
        moved = jnp.moveaxis(x, dft.axes, innermost)
        y = _native(target, moved, dft=dataclasses.replace(dft, axes=innermost), in_place=in_place)
        return jnp.moveaxis(y, innermost, dft.axes)

    result = _result(jax.typeof(x), dft=dft)
    return call_kernel(
        _HANDLER,
        jax.ShapeDtypeStruct(result.shape, result.dtype),
        x,
        batch_rank=batch_rank,
        in_place=in_place,
        attributes={
            "axes": dft.axes,
            "sign": np.int64(dft.sign),
            "interior_weight": np.int64(dft.interior_weight),
            "scale": np.float64(dft.scale),
        },
    )


def _portable(target: Target, x: jax.Array, *, dft: Dft, in_place: bool = False) -> jax.Array:
    """Lower to XLA's FFT. It takes at most three innermost axes, so more go in groups."""
    if 0 in x.shape:
        result = _result(jax.typeof(x), dft=dft)
        return jnp.zeros_like(x, result.dtype, result.shape)

    axes = sorted(dft.axes) if dft.kind is Kind.COMPLEX else [*sorted(dft.axes[:-1]), dft.axes[-1]]
    outer, inner = tuple(axes[:-XLA_MAX_RANK]), tuple(axes[-XLA_MAX_RANK:])
    if outer:
        free = free_scale(math.prod(x.shape[axis] for axis in outer), dft.sign)
        steps = [
            dataclasses.replace(dft, axes=inner, scale=dft.scale / free),
            Dft(Kind.COMPLEX, outer, x.shape[outer[-1]], dft.sign, free),
        ]
        for step in reversed(steps) if dft.kind is Kind.HALF_TO_REAL else steps:
            x = _portable(target, x, dft=step)
        return x

    innermost = tuple(range(x.ndim - len(inner), x.ndim))
    x = jnp.moveaxis(x, inner, innermost)
    lengths = x.shape[innermost[0] :]
    x = _row_major(target, x)
    if dft.kind is Kind.COMPLEX:
        y = _complex(x, lengths, dft, target)
    elif dft.kind is Kind.REAL_TO_HALF:
        y = _real_to_half(x, lengths, dft, target)
    else:
        y = _half_to_real(x, (*lengths[:-1], dft.n), dft, target)
    return jnp.moveaxis(_row_major(target, y), innermost, inner)


def _row_major(target: Target, x: jax.Array) -> jax.Array:
    """Force a row-major layout on a CPU, by passing x through a flat array.

    Between two collectives, XLA may give their layout to its CPU FFT, which then fails to run.
    """
    has_collectives = target.is_manual or target.is_partitioned
    is_symbolic = any(map(jax.export.is_symbolic_dim, x.shape))  # A barrier would not refine it.
    if is_symbolic or not (target.platform == "cpu" and has_collectives):
        return x
    return lax.optimization_barrier(x.ravel()).reshape(x.shape)


def _may_go_unscaled(target: Target, shape: tuple[int, ...]) -> bool:
    """Return whether an inverse with a result of that shape has to be built from a forward FFT."""
    size = math.prod(n for n in shape if isinstance(n, int))
    return target.platform == "gpu" and size > _MOST_SCALED_ON_GPU


def _complex(x: jax.Array, lengths: tuple[int, ...], dft: Dft, target: Target) -> jax.Array:
    if dft.sign < 0:
        return _times(xla_fft(target, x, FftType.FFT, lengths), dft.scale)
    if _may_go_unscaled(target, x.shape):
        return _times(lax.conj(xla_fft(target, lax.conj(x), FftType.FFT, lengths)), dft.scale)
    return _times(xla_fft(target, x, FftType.IFFT, lengths), dft.scale * math.prod(lengths))


def _real_to_half(x: jax.Array, lengths: tuple[int, ...], dft: Dft, target: Target) -> jax.Array:
    y = xla_fft(target, x, FftType.RFFT, lengths)
    y = y if dft.sign < 0 else lax.conj(y)
    return _weigh(y, dft.n, dft.scale, dft.interior_weight)


def _half_to_real(x: jax.Array, lengths: tuple[int, ...], dft: Dft, target: Target) -> jax.Array:
    x = x if dft.sign > 0 else lax.conj(x)
    if target.platform != "cpu":
        x = _hermitian_part(x, lengths)
    if _may_go_unscaled(target, (*x.shape[:-1], dft.n)):
        # The Hartley transform is its own inverse, apart from the scale.
        spectrum = _hartley(_weigh(x, dft.n, dft.scale, dft.interior_weight / 2), lengths)
        return _hartley(xla_fft(target, spectrum, FftType.RFFT, lengths), lengths)
    # XLA's inverse divides by the size, and already counts interior bins twice.
    scale, weight = dft.scale * math.prod(lengths), dft.interior_weight / 2
    if target.platform == "cpu" and weight == 1:  # No earlier pass can absorb the scale.
        return _times(xla_fft(target, x, FftType.IRFFT, lengths), scale)
    return xla_fft(target, _weigh(x, dft.n, scale, weight), FftType.IRFFT, lengths)


def _hartley(half: jax.Array, lengths: tuple[int, ...]) -> jax.Array:
    """Return the real part minus the imaginary part of a whole spectrum, given its first half."""
    others = tuple(range(half.ndim - len(lengths), half.ndim - 1))
    interior = half[..., 1 : (lengths[-1] + 1) // 2]
    mirrored = negate_indices(interior.real + interior.imag, others)[..., ::-1]
    return jnp.concatenate([half.real - half.imag, mirrored], axis=-1)


def _hermitian_part(x: jax.Array, lengths: tuple[int, ...]) -> jax.Array:
    """Make the zero and Nyquist bins Hermitian. cuFFT's result is undefined if they are not."""
    others = tuple(range(x.ndim - len(lengths), x.ndim - 1))

    def symmetric(edge: jax.Array) -> jax.Array:
        if not others:
            return edge.real.astype(x.dtype)
        return _times(edge + lax.conj(negate_indices(edge, others)), 0.5)

    nyquist = (lengths[-1] + 1) // 2
    parts = [symmetric(x[..., :1]), x[..., 1:nyquist], symmetric(x[..., nyquist:])]
    return jnp.concatenate(parts, axis=-1)


def _weigh(half: jax.Array, n: int, scale: float, interior_weight: float) -> jax.Array:
    """Multiply a half spectrum by `scale`, and its interior bins also by `interior_weight`."""
    if interior_weight == 1:
        return _times(half, scale)
    bins = lax.broadcast_to_rank(lax.iota(np.uint32, half.shape[-1]), half.ndim)
    weight = functools.partial(jnp.asarray, dtype=half.real.dtype)
    is_interior = (bins > 0) & (bins < (n + 1) // 2)
    weights = jnp.where(is_interior, weight(scale * interior_weight), weight(scale))
    return lax.complex(half.real * weights, half.imag * weights)


def _times(z: jax.Array, factor: float) -> jax.Array:
    """Scale each part of z separately, since a complex product turns an infinity into NaN."""
    if math.isclose(factor, 1, rel_tol=1e-15):
        return z
    return by_parts(lambda part: part * factor, z)


dft_p = define_linear(
    "jfft_dft",
    result=_result,
    transpose=_transpose,
    batch=_batch,
    portable=_portable,
    native=_native,
)

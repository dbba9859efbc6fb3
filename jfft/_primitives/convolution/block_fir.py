"""The finite filter at rates of 1, by overlap-save.

Each block is convolved circularly, and its first outputs, which wrap around, are dropped. The
kernel may take shorter blocks than it is asked for, where those fit the rows better.
"""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jfft._primitives.arrays import pad_last
from jfft._primitives.convolution import fir as direct
from jfft._primitives.convolution.chosen import Choice, Chosen
from jfft._primitives.convolution.fir_shape import Fir
from jfft._primitives.define import Target, bind, define_bilinear
from jfft._primitives.fourier.dft import Dft, Kind
from jfft._primitives.short_time.transform import Framing

KERNEL_MAX_BLOCK = 2**18


def convolve_by_blocks(
    h: jax.Array, x: jax.Array, outputs: int, offset: int, block: int
) -> jax.Array:
    """Compute `apply_fir` for real arrays, by FFTs of length `block`, a multiple of 16."""
    fir = Fir(h.shape[-1], x.shape[-1], outputs, offset)
    return bind(block_fir_p, *direct.shared_or_aligned(h, x), fir=fir, block=block)


def framing_of(fir: Fir, block: int) -> Framing:
    """Return where the blocks of overlap-save lie in the signal."""
    hop = block - fir.taps + 1
    return Framing(fir.inputs, block, hop, -(-fir.outputs // hop), fir.offset - fir.taps + 1)


def _steps(h: jax.Array, x: jax.Array, *, fir: Fir, block: int) -> jax.Array:
    blocks = framing_of(fir, block).cut(x)
    taps = lax.broadcast_to_rank(pad_last(h, 0, block - fir.taps)[..., None, :], blocks.ndim)
    forward = Dft(Kind.REAL_TO_HALF, (x.ndim,), block, -1)
    inverse = Dft(Kind.HALF_TO_REAL, (x.ndim,), block, +1, 1 / block, 2)
    kept = inverse(forward(blocks) * forward(taps))[..., fir.taps - 1 :]
    return lax.collapse(kept, -2)[..., : fir.outputs]


@dataclasses.dataclass(frozen=True)
class _BySteps:
    """The filter in plain JAX, as a function of x and h that compares by value."""

    fir: Fir
    block: int

    def __call__(self, x: jax.Array, h: jax.Array) -> jax.Array:
        return _steps(h, x, fir=self.fir, block=self.block)


@dataclasses.dataclass(frozen=True)
class _LagsByKernel:
    """The filter's transpose in the taps for each row, as a function of x and y."""

    fir: Fir
    block: int

    def __call__(self, x: jax.Array, y: jax.Array) -> jax.Array:
        return direct.run_lags_kernel(y, x, fir=self.fir, block=self.block)


def _transpose_taps(
    cotangent: jax.Array, h: Any, x: jax.Array, *, fir: Fir, block: int
) -> jax.Array:
    plain = Choice(_BySteps(fir, block))
    lags = _LagsByKernel(fir, block) if block <= KERNEL_MAX_BLOCK else None
    shapes = (fir.inputs,), (fir.taps,), (fir.outputs,)
    form = Chosen(plain._replace(correlation=lags), plain, plain, shapes, (x.dtype,) * 3)
    shared = range(x.ndim - h.aval.ndim)
    return lax.squeeze(form.correlate(x, cotangent, shared), shared)


def _transpose_input(cotangent: jax.Array, h: jax.Array, x: Any, *, fir: Fir, block: int) -> Any:
    return bind(block_fir_p, jnp.flip(h, -1), cotangent, fir=fir.adjoint, block=block)


def _native(target: Target, h: jax.Array, x: jax.Array, *, fir: Fir, block: int) -> jax.Array:
    if block > KERNEL_MAX_BLOCK:
        return _steps(h, x, fir=fir, block=block)
    return direct.run_kernel(target, h, x, fir=fir, block=block)


block_fir_p: Any = define_bilinear(
    "jfft_block_fir",
    result=lambda h, x, *, fir, block: direct.result_of("outputs", h, x, fir=fir),
    transposes=(_transpose_taps, _transpose_input),
    batch=lambda operands, axes, **params: (
        bind(block_fir_p, *direct.mapped_first(operands, axes), **params),
        0,
    ),
    portable=lambda target, *operands, **params: _steps(*operands, **params),
    native=_native,
)

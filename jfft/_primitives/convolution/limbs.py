"""An exact convolution of integers by FFTs.

Each integer is cut into groups of bits, its limbs. They are so small that the convolution of two
limbs in double precision rounds to the right integers. Those add up, modulo the range of the dtype,
to what the direct sum gives.
"""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._primitives.batches import align_batches, has_batch, mapped_to_front, with_core
from jfft._primitives.convolution.roles import Product
from jfft._primitives.define import Target, bind, define

# An FFT's error is a few times 2^-53 of the product of the operands' norms. It has to be below 1/2.
_BITS_OF_NORMS = 44


@dataclasses.dataclass(frozen=True)
class ByLimbs:
    """An exact convolution. Call it on integers of one dtype and rank, whose batches broadcast."""

    direct: Product  # The same convolution, for where this method cannot run.
    lengths: tuple[int, ...]  # The lengths of the FFT on the convolved axes.
    starts: tuple[int, ...]
    outputs: tuple[int, ...]

    def __call__(self, x: jax.Array, h: jax.Array) -> jax.Array:
        rank = len(self.lengths)
        return bind(_limbs_p, *align_batches((x, rank), (h, rank)), form=self)


def shifts_of(dtype: np.dtype, samples: int, taps: int) -> range:
    """Return the position of each limb's lowest bit, for examples of those sizes."""
    width = int(_BITS_OF_NORMS - math.log2(samples * taps) / 2) // 2
    return range(0, 8 * dtype.itemsize, width)


def _by_fft(x: jax.Array, h: jax.Array, form: ByLimbs) -> jax.Array:
    rank = len(form.lengths)
    axes = range(-rank, 0)
    shifts = shifts_of(x.dtype, math.prod(x.shape[-rank:]), math.prod(h.shape[-rank:]))
    wanted = [slice(at, at + n) for at, n in zip(form.starts, form.outputs, strict=True)]

    def spectrum(a: jax.Array, shift: int) -> jax.Array:
        limb = (a.astype(np.int64) >> shift) & (2**shifts.step - 1)
        return jnp.fft.rfftn(limb.astype(np.float64), form.lengths, axes)

    # jfft's own FFT would be lowered later, after double precision has been turned off again.
    with jax.enable_x64(True):
        x_limbs, h_limbs = ([spectrum(a, shift) for shift in shifts] for a in (x, h))
        terms = []
        for n, shift in enumerate(shifts):
            products = sum(x_limbs[i] * h_limbs[n - i] for i in range(n + 1))
            sums = jnp.fft.irfftn(products, form.lengths, axes)[..., *wanted]
            terms.append(jnp.round(sums).astype(np.int64) << shift)
        return sum(terms[1:], terms[0]).astype(x.dtype)


def _portable(target: Target, x: jax.Array, h: jax.Array, *, form: ByLimbs) -> jax.Array:
    # XLA's FFT may gather a batch that is split over an automatic mesh.
    if target.is_partitioned and has_batch(x, len(form.lengths)):
        return form.direct(x, h)
    return _by_fft(x, h, form)


def _batch(operands: Sequence[Any], axes: Sequence[Any], *, form: ByLimbs) -> tuple[jax.Array, int]:
    return form(*mapped_to_front(operands, axes)), 0


_limbs_p = define(
    "jfft_limbs",
    result=lambda x, h, *, form: with_core(x, len(form.outputs), form.outputs, x.dtype),
    batch=_batch,
    portable=_portable,
    tpu=lambda target, x, h, *, form: form.direct(x, h),  # A TPU has no double-precision FFT.
    uses_doubles=True,
)

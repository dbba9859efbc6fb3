"""Lowers JAX's own FFT primitive to jfft's DFT on a CPU, while `jfft.accelerate` is on.

Only the lowering is replaced. Jaxprs stay as they are, and so do JAX's rules for derivatives and
for `vmap`. JAX cannot unregister a lowering, so this one stays, and calls JAX's when it is off.

The switch is part of the key of JAX's caches, as `jax_enable_x64` is. A jitted function therefore
has a program for each position of the switch, and no cache has to be cleared.
"""

import functools
import math
from typing import Any

import jax
from jax.extend.core.primitives import fft_p
from jax.interpreters import mlir
from jax.lax import FftType

from jfft._core import compat
from jfft._kernels import loader
from jfft._primitives.define import Rule
from jfft._primitives.fourier.dft import XLA_MAX_RANK, Dft, Kind, free_scale

_KINDS_AND_SIGNS = {
    FftType.FFT: (Kind.COMPLEX, -1),
    FftType.IFFT: (Kind.COMPLEX, +1),
    FftType.RFFT: (Kind.REAL_TO_HALF, -1),
    FftType.IRFFT: (Kind.HALF_TO_REAL, +1),
}

# Making the switch changes the key of every cached program, so that waits until it is first needed.
_switch: Any = None


def is_accelerated() -> bool:
    return _switch is not None and _switch.value


def set_accelerated(enabled: bool) -> None:
    """Set the switch for all threads. This starts no backend."""
    global _switch
    if _switch is None:
        lower = functools.partial(_lower, compat.cpu_lowering(fft_p))
        mlir.register_lowering(fft_p, lower, platform="cpu")
        _switch = jax.make_user_context(False)
    _switch.set_global(enabled)


def _lower(jax_rule: Rule, context: compat.LoweringContext, x: Any, **params: Any) -> Any:
    operand: Any = context.avals_in[0]
    if _wants_kernel(context) and (dft := _as_dft(operand, **params)):
        return mlir.lower_fun(dft, multiple_results=False)(context, x)
    return jax_rule(context, x, **params)


def _wants_kernel(context: compat.LoweringContext) -> bool:
    # An export has to load where jfft is not installed.
    is_local = compat.is_for_cpu_alone(context) and not compat.is_for_export(context)
    return is_accelerated() and is_local and loader.load().library is not None


def _as_dft(x: compat.Aval, fft_type: FftType, fft_lengths: tuple[int, ...]) -> Dft | None:
    """Return the DFT that equals this FFT, or None to leave the FFT to XLA."""
    kind, sign = _KINDS_AND_SIGNS[fft_type]
    axes = tuple(range(x.ndim - len(fft_lengths), x.ndim))
    sizes = (*x.shape, *fft_lengths)
    if any(map(jax.export.is_symbolic_dim, sizes)) or 0 in sizes:
        return None
    if any(compat.partitions(x)[axis] for axis in axes):
        return None
    # JAX leaves it to XLA to refuse these.
    has_wrong_bins = kind is Kind.HALF_TO_REAL and x.shape[-1] != fft_lengths[-1] // 2 + 1
    if has_wrong_bins or len(axes) > XLA_MAX_RANK:
        return None
    scale = free_scale(math.prod(fft_lengths), sign)
    interior_weight = 2 if kind is Kind.HALF_TO_REAL else 1
    return Dft(kind, axes, fft_lengths[-1], sign, scale, interior_weight)

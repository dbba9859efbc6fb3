"""XLA's own FFT, for the lowerings that have chosen it.

On a CPU, `jfft.accelerate` sends `lax.fft` to the DFT primitive, so that primitive cannot use
`lax.fft` in turn. The one here is the same operation, and is never sent elsewhere. It exists only
inside lowerings, after all transformations, and so needs no other rules.
"""

import jax
from jax import lax
from jax.extend.core.primitives import fft_p
from jax.interpreters import mlir

from jfft._core import compat
from jfft._primitives.define import Target


def xla_fft(
    target: Target, x: jax.Array, fft_type: lax.FftType, lengths: tuple[int, ...]
) -> jax.Array:
    """Return `lax.fft(x, fft_type, lengths)`, for an x that has the dtype of that transform."""
    if target.platform != "cpu":
        return lax.fft(x, fft_type, lengths)
    return _xla_fft_p.bind(x, fft_type=fft_type, fft_lengths=lengths)


_xla_fft_p = compat.new_primitive(
    "jfft_xla_fft", lambda x, **params: fft_p.abstract_eval(x, **params)[0]
)
mlir.register_lowering(_xla_fft_p, compat.lower_to_xla_fft)

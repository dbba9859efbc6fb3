"""A Gaussian pulse, and the unit impulse."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import Integers, static_flag, static_ints
from jfft._core.arrays import ArrayLike, as_array, shape_of
from jfft._core.axes import broadcast_shapes
from jfft._core.dtypes import check_numeric
from jfft._core.errors import type_error, value_error, with_name
from jfft._core.host import concrete_or_none, past_guard
from jfft._core.parameters import all_concrete
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.double_formulas import real_operand
from jfft._ops.formulas import evaluate
from jfft.signal._waveforms.times import sample, turns_to_angle

_NEPERS_PER_DECIBEL = float(np.log(10) / 20)

# The values that each parameter of a Gaussian pulse may not have, and what it needs instead.
_LIMITS = {
    "fc": (np.less, "a frequency that is not negative"),
    "bw": (np.less_equal, "a bandwidth above 0"),
    "bwr": (np.greater_equal, "a level below 0 dB"),
    "tpr": (np.greater_equal, "a level below 0 dB"),
}


@public
def gausspulse(
    t: ArrayLike | str,
    fc: ArrayLike = 1000,
    bw: ArrayLike = 0.5,
    bwr: ArrayLike = -6,
    tpr: ArrayLike = -60,
    retquad: bool = False,
    retenv: bool = False,
) -> jax.Array | tuple[jax.Array, ...] | float:
    """Sample a cosine under a Gaussian envelope, as `scipy.signal.gausspulse`.

    The phase is computed in double precision, with x64 off too. The numbers `t`, `fc`, `bw`, `bwr`
    and `tpr` broadcast together, and each is differentiable. Traced values are not checked.

    Args:
        t: The times to sample at, with the peak at 0. Or "cutoff", to get the time at which the
            envelope has fallen to `tpr`.
        fc: The centre frequency, in cycles per unit of `t`. It is not negative.
        bw: The width of the spectrum at the level `bwr`, as a fraction of `fc`. It is above 0.
        bwr: The level at which the width is measured, in decibels. It is below 0.
        tpr: The level that defines the cut-off time, in decibels. It is below 0.
        retquad: Whether to return the sine under the same envelope as well.
        retenv: Whether to return the envelope as well.

    Returns:
        The pulse, with the broadcast shape and in the precision of `t`. With `retquad` or `retenv`,
        a tuple of it and then the sine, the envelope or both. For "cutoff", the time: a Python
        float if the parameters are concrete scalars, and otherwise an array.

    Examples:
        >>> values = jfft.signal.gausspulse([0, 0.1, 0.2], fc=5)
        >>> [round(value, 2) for value in values.tolist()]
        [1.0, -0.8, 0.41]
        >>> jfft.signal.gausspulse("cutoff", fc=5)
        0.556...
    """
    if not isinstance(t, str):
        operands = {"t": real_operand("t", t), **_checked(fc=fc, bw=bw, bwr=bwr)}
        flags = static_flag("retquad", retquad), static_flag("retenv", retenv)
        results = sample(_gausspulse, operands, has_sine=flags[0], has_envelope=flags[1])
        return tuple(results) if any(flags) else results[0]
    if t != "cutoff":
        raise value_error(f"t is {t!r}. Pass an array of times, or 'cutoff'.")
    parameters = _checked(fc=fc, bw=bw, bwr=bwr, tpr=tpr).values()
    if (values := all_concrete(*parameters)) is not None and not any(x.ndim for x in values):
        return float(_cutoff(np, *values))  # It sets a range of times, which keep its digits.
    return evaluate(_cutoff, *parameters)


def _checked(**parameters: ArrayLike) -> dict[str, Any]:
    operands = {name: real_operand(name, value) for name, value in parameters.items()}
    for name, operand in operands.items():
        is_refused, wanted = _LIMITS[name]
        if (values := concrete_or_none(operand)) is not None and is_refused(values, 0).any():
            raise value_error(f"{name} is {values}. Pass {wanted}.")
    broadcast_shapes(**operands)
    return operands


# The envelope exp(-a t^2) has the spectrum exp(-(pi f)^2 / a), which is `bwr` at f = bw fc / 2.


def _gausspulse(
    *operands: jax.Array, has_sine: bool, has_envelope: bool, dtype: np.dtype
) -> list[jax.Array]:
    t, fc, bw, bwr = operands
    turns = fc * t
    envelope = jnp.exp((np.pi / 2 * bw * turns) ** 2 / (bwr * _NEPERS_PER_DECIBEL)).astype(dtype)
    angle = turns_to_angle(turns, dtype)
    sine = [envelope * jnp.sin(angle)] if has_sine else []
    return [envelope * jnp.cos(angle), *sine, *([envelope] if has_envelope else [])]


def _cutoff(numpy: Any, fc: Any, bw: Any, bwr: Any, tpr: Any) -> Any:
    return _NEPERS_PER_DECIBEL * numpy.sqrt(bwr * tpr) / (np.pi / 2 * bw * fc)


@public
def unit_impulse(
    shape: Integers, idx: ArrayLike | str | None = None, dtype: jax.typing.DTypeLike = float
) -> jax.Array:
    """Make an array of zeros with a 1 at an index, as `scipy.signal.unit_impulse`.

    Args:
        shape: The number of samples, or the shape of the array.
        idx: Where the 1 is: None for the first sample, "mid" for `shape // 2`, an integer for that
            position on every axis, or a tuple with one for each axis. A list or an array holds
            several positions on the first axis. Negative positions count from the end. They may be
            traced, and a traced one that is out of range gives no impulse.
        dtype: The dtype of the result. `float` means JAX's default float.

    Returns:
        The impulse, of that shape.

    Examples:
        >>> jfft.signal.unit_impulse(5, "mid")
        Array([0., 0., 1., 0., 0.], dtype=float32)
    """
    lengths = static_ints("shape", shape)
    if any(length < 0 for length in lengths):
        raise value_error(f"shape is {shape}. Pass lengths that are not negative.")
    dtype = jax.dtypes.canonicalize_dtype(np.dtype(dtype))
    check_numeric("the impulse", dtype)
    return run(_unit_impulse, *_indices(idx, lengths), shape=lengths, dtype=dtype)


def _indices(idx: Any, shape: tuple[int, ...]) -> list[Any]:
    """Return the checked positions on each of the first axes."""
    if isinstance(idx, str):
        if idx != "mid":
            raise value_error(f"idx is {idx!r}. Pass integers, None or 'mid'.")
        idx = tuple(length // 2 for length in shape)
    if not isinstance(idx, tuple):
        idx = as_array("idx", 0 if idx is None else idx)
        idx = (idx,) * (1 if shape_of(idx) else len(shape))
    if len(idx) > len(shape):
        raise IndexError(with_name(f"idx is {idx}. Pass one position for each axis of {shape}."))
    return [_checked_index(index, length) for index, length in zip(idx, shape, strict=False)]


def _checked_index(value: Any, length: int) -> Any:
    """Return integers. Concrete whole floats, such as `seconds * rate`, are converted."""
    index = as_array("idx", value)
    kind, values = jax.dtypes.result_type(index).kind, concrete_or_none(index)
    is_whole = kind == "f" and values is not None and (values == values.round()).all()
    if kind not in "iu" and not is_whole:
        raise type_error(f"idx has {value!r}. Pass integers.")
    if values is None:
        return index
    if ((values < -length) | (values >= length)).any():
        raise IndexError(with_name(f"idx has {values}. Pass a position on an axis of {length}."))
    return past_guard(values.astype(int))


def _unit_impulse(*indices: jax.Array, shape: tuple[int, ...], dtype: np.dtype) -> jax.Array:
    return jnp.zeros(shape, dtype).at[indices].set(np.ones((), dtype), mode="drop")

"""The first-order filter that tilts a spectrum towards its high end, and its inverse."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax

from jfft._core.arguments import real_scalar, static_flag
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.axes import check_time_last, length_along
from jfft._core.dtypes import like_signal
from jfft._core.errors import value_error
from jfft._core.parameters import real_parameter
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.signals import all_last
from jfft._primitives.arrays import pad_last
from jfft._primitives.recurrence.state_space import smooth

_Result = tuple[jax.Array, jax.Array]


@public
def preemphasis(
    y: ArrayLike, *, coef: ArrayLike = 0.97, zi: ArrayLike | None = None, return_zf: bool = False
) -> jax.Array | tuple[jax.Array, jax.Array]:
    """Compute `y[n] - coef * y[n - 1]`, as `librosa.effects.preemphasis`.

    Args:
        y: A real signal, with time on the last axis. Differentiable.
        coef: The weight of the sample before, usually from 0 to 1. Differentiable.
        zi: The state, a scalar or of shape (..., 1), which is added to the first output. None means
            `2 * y[0] - y[1]`, as in librosa. Zero starts from rest. Differentiable.
        return_zf: Whether to return the final state, which is the `zi` for the next chunk.

    Returns:
        An array with the shape and precision of `y`, or with `return_zf` that and the final state.

    Examples:
        >>> jfft.audio.preemphasis(jnp.ones(3), coef=0.75, zi=0)
        Array([1.  , 0.25, 0.25], dtype=float32)
    """
    return _run(_emphasize, y, coef, zi, return_zf)


@public
def deemphasis(
    y: ArrayLike, *, coef: ArrayLike = 0.97, zi: ArrayLike | None = None, return_zf: bool = False
) -> jax.Array | tuple[jax.Array, jax.Array]:
    """Undo `preemphasis`, by `x[n] = y[n] + coef * x[n - 1]`, as `librosa.effects.deemphasis`.

    Args:
        y: A real signal, with time on the last axis. Differentiable.
        coef: The weight of the output before, usually from 0 to 1. Differentiable.
        zi: The state, a scalar or of shape (..., 1), which is added to the first output. None
            undoes the default start of `preemphasis`. Zero starts from rest. Differentiable.
        return_zf: Whether to return the final state, which is the `zi` for the next chunk.

    Returns:
        An array with the shape and precision of `y`, or with `return_zf` that and the final state.

    Examples:
        >>> jfft.audio.deemphasis(jfft.audio.preemphasis(jnp.array([1.0, 4.0, 2.0]))).round(3)
        Array([1., 4., 2.], dtype=float32)
    """
    return _run(_deemphasize, y, coef, zi, return_zf)


def _run(step: Callable[..., _Result], y: Any, coef: Any, zi: Any, return_zf: bool) -> Any:
    y = as_signal("y", y)
    state = {} if zi is None else {"zi": real_parameter("zi", zi)}
    if zi is None:  # With a state, y is a chunk of a stream, and may well be short.
        check_time_last("y", y)
    if length_along("y", y, -1) < 2 and zi is None:
        raise value_error("y has one sample, and the default state needs two. Pass zi.")
    if (shape := shape_of(state.get("zi")))[-1:] not in [(), (1,)]:
        raise value_error(f"zi has shape {shape}. Pass a scalar, or a state of shape (..., 1).")
    result = run(_filter, y, real_scalar("coef", coef), state, step=step)
    return result if static_flag("return_zf", return_zf) else result[0]


def _filter(
    y: jax.Array, coef: jax.Array, state: dict[str, jax.Array], *, step: Callable[..., _Result]
) -> _Result:
    result, final = step(*all_last(-1, y=y, coef=coef, **state))
    return like_signal(result, y), final


def _emphasize(y: jax.Array, coef: jax.Array, zi: jax.Array | None = None) -> _Result:
    zi = 2 * y[..., :1] - y[..., 1:2] if zi is None else zi
    return y - coef * pad_last(y, 1, -1) + pad_last(zi, 0, y.shape[-1] - 1), -coef * y[..., -1:]


def _deemphasize(y: jax.Array, coef: jax.Array, zi: jax.Array | None = None) -> _Result:
    zi = (y[..., 1:2] - (2 - coef) * y[..., :1]) / (3 - coef) if zi is None else zi
    x = smooth(1 - coef, y + pad_last(zi, 0, y.shape[-1] - 1))
    return x, coef * x[..., -1:]

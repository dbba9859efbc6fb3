"""The `detrend` argument of the short-time transforms, which may be a user's function.

Such a function stays out of the cached programs. As part of their keys, it would go on giving the
results of its first call after something that it reads had changed, and each new lambda would
compile again. So one program cuts the frames, the function runs on them, and another does the rest.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeAlias

import jax

from jfft._core.arrays import as_signal, shape_of
from jfft._core.errors import value_error
from jfft._dispatch.run import run

Detrender: TypeAlias = Callable[[jax.Array], jax.Array]
Detrend: TypeAlias = str | bool | Detrender | None

TREND_TERMS = {"constant": 1, "c": 1, "linear": 2, "l": 2}

_Program: TypeAlias = Callable[..., Any]


def run_with_detrender(
    program: _Program, *operands: Any, detrender: Detrender | None, **options: Hashable
) -> Any:
    """Like `run`, for a program that calls its `detrender` option on the frames of each signal."""
    if detrender is None:
        return run(program, *operands, detrender=None, **options)
    frames = run(_cut, *operands, program=program, **options)
    detrended = [as_signal("the detrended signal", detrender(x)) for x in frames]
    for before, after in zip(frames, detrended, strict=True):
        if shape_of(after) != before.shape:
            raise value_error(
                f"the detrend function turned frames of shape {before.shape} into shape "
                f"{shape_of(after)}. Pass one that keeps the shape."
            )
    return run(_finish, detrended, *operands, program=program, **options)


def _cut(*operands: jax.Array, program: _Program, **options: Any) -> list[jax.Array]:
    """Return the frames that the program would detrend. The compiler drops the rest of it."""
    frames = []

    def record(x: jax.Array) -> jax.Array:
        frames.append(x)
        return x

    program(*operands, detrender=record, **options)
    return frames


def _finish(detrended: list[jax.Array], *operands: Any, program: _Program, **options: Any) -> Any:
    """Run the program, with these arrays as its detrended frames."""
    remaining = iter(detrended)
    return program(*operands, detrender=lambda _: next(remaining), **options)


def as_trend(name: str, detrend: Detrend) -> tuple[int, Detrender | None]:
    """Return how many terms of a polynomial to remove from each frame, and any function to use."""
    if callable(detrend):
        return 0, detrend
    if detrend is None or detrend is False:
        return 0, None
    if not isinstance(detrend, str) or detrend not in TREND_TERMS:
        raise value_error(f'{name} is {detrend!r}. Pass "constant", "linear", a function or False.')
    return TREND_TERMS[detrend], None

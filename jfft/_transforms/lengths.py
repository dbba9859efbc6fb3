"""Lengths that transform quickly."""

from __future__ import annotations

import scipy.fft

from jfft._core.arguments import static_flag, static_int
from jfft._core.errors import value_error
from jfft._core.public import public


@public
def next_fast_len(target: int, real: bool = False) -> int:
    """The smallest fast length that is at least `target`, as `scipy.fft.next_fast_len`.

    Args:
        target: a length, known at compile time.
        real: whether it is for a real transform. Its prime factors are then at most 5, not 11.

    Examples:
        >>> jfft.next_fast_len(1009), jfft.next_fast_len(1025, real=True)
        (1024, 1080)
    """
    return scipy.fft.next_fast_len(*_checked(target, real))


@public
def prev_fast_len(target: int, real: bool = False) -> int:
    """The largest fast length that is at most `target`, as `scipy.fft.prev_fast_len`.

    The arguments are those of `next_fast_len`.

    Examples:
        >>> jfft.prev_fast_len(1009), jfft.prev_fast_len(1009, real=True)
        (1008, 1000)
    """
    return scipy.fft.prev_fast_len(*_checked(target, real))


def _checked(target: int, real: bool) -> tuple[int, bool]:
    target = static_int("target", target)
    if target < 0:
        raise value_error(f"target is {target}. Pass a length that is not negative.")
    return target, static_flag("real", real)

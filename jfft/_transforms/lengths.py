"""Lengths that transform quickly."""

from __future__ import annotations

import scipy.fft

from jfft._core.arguments import static_count, static_flag
from jfft._core.public import public


@public
def next_fast_len(target: int, real: bool = False) -> int:
    """Find the smallest fast FFT length of at least `target`, as `scipy.fft.next_fast_len`.

    Args:
        target: A length that is not negative. It cannot be traced.
        real: Whether the length is for a real transform.

    Returns:
        A Python integer with no prime factor above 11, or above 5 if `real` is true.

    Examples:
        >>> jfft.next_fast_len(1009), jfft.next_fast_len(1025, real=True)
        (1024, 1080)
    """
    return scipy.fft.next_fast_len(*_checked(target, real))


@public
def prev_fast_len(target: int, real: bool = False) -> int:
    """Find the largest fast FFT length of at most `target`, as `scipy.fft.prev_fast_len`.

    Args:
        target: A length that is not negative. It cannot be traced.
        real: Whether the length is for a real transform.

    Returns:
        A Python integer with no prime factor above 11, or above 5 if `real` is true.

    Examples:
        >>> jfft.prev_fast_len(1009), jfft.prev_fast_len(1009, real=True)
        (1008, 1000)
    """
    return scipy.fft.prev_fast_len(*_checked(target, real))


def _checked(target: int, real: bool) -> tuple[int, bool]:
    return static_count("target", target), static_flag("real", real)

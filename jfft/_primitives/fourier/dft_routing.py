"""The shapes on which XLA's CPU FFT beats the kernel, and those that suit the filter's kernel.

XLA is close only where it needs no transpose and can fill its own vectors from a batch. The limits
are where the two cross in measurements; `make bench ARGS=sweep` looks for shapes that they miss.
"""

import math

_BATCH_FOR_XLA = 16

# The kernel takes the axes of a tiny plane one at a time, and so leaves most lanes empty.
_TINY_PLANE = 36

# It also leaves lanes empty in planes with few columns, unless the columns are long enough to be
# split among the lanes. On a small array it still wins, because XLA's overhead is larger.
_FEW_COLUMNS, _LONG_COLUMN, _SMALL_ARRAY = 7, 10_000, 100_000

# From these lengths XLA wins: on odd real lines, which the kernel transforms as complex ones, and
# on any line if the kernel has only 128-bit vectors.
_LONG_ODD_REAL = {"baseline": 200, "avx2": 1000, "avx512": 8000}
_LONG = {"baseline": 500}

# With a prime factor above this, the kernel wins even in those cases.
_LARGE_PRIME = 100

# The filter's kernel puts a line in each lane, or else splits one line into a matrix. It needs
# enough lines for the first, and a length that its butterflies divide for the second.
_LINES_FOR_LANES, _LONGEST_IN_CACHE, _LONGEST_IN_LANES = 8, 2**13, 2**16
_LARGEST_BUTTERFLY, _LONGEST_SPLIT = 16, 2**28


def xla_is_faster(
    instruction_set: str, shape: tuple[int, ...], axes: tuple[int, ...], *, is_real: bool
) -> bool:
    """Return whether to use XLA's FFT. `shape` is that of the signal, not of a half spectrum."""
    batch_rank = len(shape) - len(axes)
    if min(axes) < batch_rank or (is_real and axes[-1] != len(shape) - 1):
        return False
    n, rows = shape[-1], math.prod(shape[:-1])
    if rows < _BATCH_FOR_XLA:
        return False
    if len(axes) > 1 and math.prod(shape[batch_rank:]) <= _TINY_PLANE:
        return True
    is_narrow = len(axes) > 1 and (n // 2 + 1 if is_real else n) <= _FEW_COLUMNS
    if is_narrow and rows * n > _SMALL_ARRAY and shape[-2] < _LONG_COLUMN:
        return not _has_large_prime(shape[-2])
    is_odd_real = is_real and n % 2 == 1
    limit = (_LONG_ODD_REAL if is_odd_real and len(axes) == 1 else _LONG).get(instruction_set)
    return limit is not None and n >= limit and not _has_large_prime(n)


def suits_filter_kernel(shape: tuple[int, ...], lengths: tuple[int, ...], in_place: bool) -> bool:
    """Return whether to filter a signal of that shape in one kernel, and not in three steps."""
    longest = _LONGEST_IN_LANES if in_place else _LONGEST_IN_CACHE
    if len(lengths) > 1:
        return max(lengths) <= longest and min(shape[-2], lengths[-1] // 2) >= _LINES_FOR_LANES
    (n,) = lengths
    if math.prod(shape[:-1]) >= _LINES_FOR_LANES and n <= longest:
        return True
    return n <= _LONGEST_SPLIT and not _has_large_prime(n, _LARGEST_BUTTERFLY)


def _has_large_prime(n: int, large: int = _LARGE_PRIME) -> bool:
    for factor in range(2, large):
        while n % factor == 0:
            n //= factor
    return n > 1

"""The cache behind `jfft.plan`, which keeps the 64 most recently requested plans.

A plan that you hold goes on working after it has left the cache.
"""

from __future__ import annotations

from jfft._core.arguments import static_int
from jfft._core.errors import value_error
from jfft._core.program_cache import CacheInfo as _CacheInfo
from jfft._core.public import public
from jfft._kernels import loader
from jfft._memory.into import PROGRAMS as _PROGRAMS
from jfft._memory.planner import CACHE as _CACHE

__all__ = ["clear", "info", "resize"]


@public
def info() -> _CacheInfo:
    """The counts of `hits` and `misses`, and the sizes `maxsize` and `currsize`.

    Examples:
        >>> jfft.plan_cache.clear()
        >>> jfft.plan(jfft.rfft, jnp.ones(8)) is jfft.plan(jfft.rfft, jnp.zeros(8))
        True
        >>> jfft.plan_cache.info()
        CacheInfo(hits=1, misses=1, maxsize=64, currsize=1)
    """
    return _CACHE.info()


@public
def clear() -> None:
    """Release the plans, the programs of `into` and the CPU kernels' tables, and reset the counts.

    Examples:
        >>> jfft.plan_cache.clear()
        >>> jfft.plan_cache.info().currsize
        0
    """
    _CACHE.clear()
    _PROGRAMS.clear()
    loader.clear_tables()


@public
def resize(n: int) -> None:
    """Keep at most `n` plans, dropping the least recently requested. Zero turns the cache off.

    Examples:
        >>> jfft.plan_cache.resize(64)
    """
    n = static_int("n", n)
    if n < 0:
        raise value_error(f"n is {n}. Pass a number of plans that is not negative.")
    _CACHE.resize(n)

"""The cache behind `jfft.plan`, which keeps the 64 most recently requested plans.

A plan that you hold goes on working after it has left the cache.
"""

from __future__ import annotations

from jfft._core.arguments import static_count
from jfft._core.program_cache import CacheInfo as _CacheInfo
from jfft._core.public import public
from jfft._kernels import loader
from jfft._memory.into import PROGRAMS as _PROGRAMS
from jfft._memory.planner import CACHE as _CACHE

__all__ = ["clear", "info", "resize"]


@public
def info() -> _CacheInfo:
    """Report how full the cache of plans is, and how often it has been used.

    Returns:
        A named tuple of integers. `hits` counts the calls of `jfft.plan` that found their plan in
        the cache, and `misses` those that did not. `maxsize` is the most plans that the cache
        keeps, and `currsize` is the number that it holds now.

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
    """Empty the cache of plans, and reset its counts of hits and misses.

    This also releases the programs of `jfft.into` and the tables of the CPU kernels. A plan that
    you hold goes on working.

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
    """Set how many plans the cache keeps, and drop the least recently requested beyond that.

    Args:
        n: The most plans to keep, which is 64 at first. Zero turns the cache off.

    Examples:
        >>> jfft.plan_cache.resize(0)
        >>> jfft.plan(jfft.rfft, jnp.ones(8)) is jfft.plan(jfft.rfft, jnp.ones(8))
        False
        >>> jfft.plan_cache.resize(64)
    """
    _CACHE.resize(static_count("n", n))

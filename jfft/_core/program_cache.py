"""A bounded store for jitted functions, each of which serves one set of shapes.

A jitted function keeps a compiled program for every shape that it has seen, until it is collected.
A program takes megabytes and, on CPU, tens to hundreds of memory maps. Linux allows a process
65,530 maps by default, and XLA crashes when they run out. So jfft makes a jitted function for each
set of shapes and drops the old ones, which frees their programs and touches nobody else's.
"""

import dataclasses
import itertools
import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

_T = TypeVar("_T")

# Counting the maps takes milliseconds, so it is done only at every few misses.
_MISSES_BETWEEN_COUNTS = 8

# A shortage of maps leaves this many entries, since the user's own programs may be its cause.
_FEWEST_KEPT = 16


class CacheInfo(NamedTuple):
    """The counts and sizes of a cache, as `functools.lru_cache` reports them."""

    hits: int
    misses: int
    maxsize: int
    currsize: int


@dataclasses.dataclass(slots=True)
class _Entry(Generic[_T]):
    value: _T
    last_used: int


class ProgramCache(Generic[_T]):
    """Keeps the most recently used values, and fewer of them when memory maps run short."""

    def __init__(self, capacity: int) -> None:
        self._lock = threading.RLock()
        self._entries: dict[Hashable, _Entry[_T]] = {}
        self._clock = itertools.count()
        self._capacity, self._hits, self._misses = capacity, 0, 0

    def find_or_make(self, key: Hashable, make: Callable[..., _T], *args: object) -> _T:
        """Return the value for `key`, which is `make(*args)` if it is not there yet."""
        # Every eager call comes this way, so a hit hashes the key once and takes no lock.
        if (entry := self._entries.get(key)) is not None:
            entry.last_used = next(self._clock)
            self._hits += 1
            return entry.value
        with self._lock:
            self._misses += 1
            may_shrink = len(self._entries) > _FEWEST_KEPT
            if may_shrink and self._misses % _MISSES_BETWEEN_COUNTS == 0 and _maps_are_short():
                self._keep(max(len(self._entries) // 2, _FEWEST_KEPT))
        value = make(*args)  # With no lock held: this may be slow, and may use the cache itself.
        with self._lock:
            entry = self._entries.setdefault(key, _Entry(value, next(self._clock)))
            self._keep(self._capacity)
        return entry.value

    def info(self) -> CacheInfo:
        return CacheInfo(self._hits, self._misses, self._capacity, len(self._entries))

    def clear(self) -> None:
        with self._lock:
            self._entries = {}
            self._hits = self._misses = 0

    def resize(self, capacity: int) -> None:
        with self._lock:
            self._capacity = capacity
            self._keep(capacity)

    def _keep(self, count: int) -> None:
        if len(self._entries) > count:
            newest_first = sorted(self._entries.items(), key=lambda item: -item[1].last_used)
            for key, _ in newest_first[count:]:
                del self._entries[key]


def _maps_are_short() -> bool:
    """Return whether the process has used half of its memory maps. Only Linux limits them."""
    try:
        limit = int(Path("/proc/sys/vm/max_map_count").read_text())
        return Path("/proc/self/maps").read_bytes().count(b"\n") > limit // 2
    except (OSError, ValueError):
        return False

"""The tables of `by_blocks.py` for a stable filter whose coefficients are concrete.

The filter is rewritten on the host as a normalised lattice (Gray and Markel, 1975). Each stage of a
lattice is a rotation, so for white input its states are uncorrelated and of the input's size. They
cannot cancel, overflow or underflow, however ill-conditioned the coefficients were. Only the
rewriting is ill-conditioned, and it is done in decimal arithmetic with digits to spare.
"""

import decimal
import functools
from collections.abc import Iterator

import jax
import numpy as np

from jfft._primitives.recurrence.by_blocks import BLOCK, Tables

# The work on the host and on the device grows with the square of the order.
HIGHEST_ORDER = 64

# The matrices that carry the state have this many rows, or as near as the order allows.
_ROWS = 512
_LONGEST_SIGNAL = 2**32

_exact = np.vectorize(decimal.Decimal, otypes=[object])


def lattice_tables(sections: np.ndarray, length: int) -> tuple[np.ndarray, ...]:
    """Return single-precision tables for real `sections` of shape (sections, 2, order + 1).

    They are the leaves of `Tables`. There are none if the filter is not strictly stable, or if its
    order is too high. Nor are there any if the filter has hardly begun to respond within `length`
    samples, since its states do cancel until then.
    """
    order = len(sections) * (sections.shape[-1] - 1)
    if not 0 < order <= HIGHEST_ORDER or not np.isfinite(sections).all():
        return ()
    tables, rise = _cached_tables(sections.astype(float).tobytes(), sections.shape)
    if tables is None or BLOCK < length < rise:
        return ()
    return *tables[:-1], *tables.powers


def is_stable(a: np.ndarray) -> bool:
    """Return whether a real polynomial's roots are all inside the unit circle, free of rounding."""
    with _enough_digits(len(a)):
        return len(list(_lowered(_exact(a.astype(float))))) == len(a)


def _enough_digits(order: int) -> "decimal._ContextManager":
    """Return a decimal context with enough digits for a filter of that order.

    Each pole of a cluster can cancel twice as many digits as a double has.
    """
    return decimal.localcontext(decimal.Context(prec=32 * (order + 1)))


def _lowered(a: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the denominator of each stage, from the outermost, for as long as it is stable."""
    yield (a := a / a[0])
    while len(a) > 1 and abs(a[-1]) < 1:
        lower = (a - a[-1] * a[::-1])[:-1]
        yield (a := lower / lower[0])


@functools.lru_cache(maxsize=32)
def _cached_tables(data: bytes, shape: tuple[int, ...]) -> tuple[Tables | None, int]:
    n = shape[0] * (shape[-1] - 1)
    with _enough_digits(n):
        sections = _exact(np.frombuffer(data).reshape(shape))
        b, a = (functools.reduce(np.convolve, sections[:, side]) for side in (0, 1))
        if len(stages := list(_lowered(a))) <= n:
            return None, 0
        system, settled = _as_lattice(b / a[0], stages)
    with np.errstate(over="ignore", under="ignore"):
        return jax.tree.map(np.float32, _tables(system, settled)), _rise(system)


def _rise(system: np.ndarray) -> int:
    """Find a time by which the impulse response has given a thousandth of its energy."""
    time, power, c = 1, system[:-1, :-1], system[-1, :-1]
    while time < _LONGEST_SIGNAL and np.sum((c @ power) ** 2) > 0.999 * np.sum(system[-1] ** 2):
        time, power = 2 * time, power @ power
    return time


def _as_lattice(b: np.ndarray, stages: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return [[A, B], [C, D]], and the state followed by the output for a constant input of 1.

    Stage m gives out the signal reversed(a_m) / a, divided by its standard deviation. The state is
    the last output of each stage but the outermost, and the filter's output is a sum of them all.
    """
    n = len(b) - 1
    unit = _exact(np.eye(n + 1))  # Each signal is a row, with weights for the states and the input.
    forward, deviation = unit[n], decimal.Decimal(1)
    rows, output, settled = [], 0 * unit[n], []
    gain = b.sum() / stages[0].sum()
    for m, a in zip(range(n, -1, -1), stages, strict=True):
        sine = a[-1]
        cosine = (1 - sine**2).sqrt()
        rows.append(sine * forward + cosine * unit[m - 1])
        settled.append(a.sum() / stages[0].sum() / deviation)
        output += b[-1] * deviation * rows[-1]
        if m:
            b = (b - b[-1] * a[::-1])[:-1]
            forward, deviation = cosine * forward - sine * unit[m - 1], deviation / cosine
    return np.array([*rows[:0:-1], output], float), np.array([*settled[:0:-1], gain], float)


def _tables(system: np.ndarray, settled: np.ndarray) -> Tables:
    a, b, c, d = system[:-1, :-1], system[:-1, -1], system[-1, :-1], system[-1, -1]
    group = min(_ROWS // len(a), BLOCK)
    near = _powers(a, BLOCK)
    levels = [_powers(near[-1], group)]
    while BLOCK * group ** len(levels) < _LONGEST_SIGNAL:
        levels.append(_powers(levels[-1][-1], group))
    into_state, from_state = near[:-1] @ b, c @ near[:-1]
    response = np.concatenate([[d], from_state[:-1] @ b])
    powers = [level[1:].mT for level in levels]
    steady, gain = settled[:-1], settled[-1:]
    has_levels = abs(gain) < abs(from_state).max()
    return Tables(response, into_state[::-1], from_state.T, steady, gain, has_levels, powers)


def _powers(matrix: np.ndarray, highest: int) -> np.ndarray:
    """Stack the powers from 0 to `highest`."""
    powers = np.eye(len(matrix))[None]
    while len(powers) <= highest:
        powers = np.concatenate(
            [powers, powers[: highest + 1 - len(powers)] @ (powers[-1] @ matrix)]
        )
    return powers

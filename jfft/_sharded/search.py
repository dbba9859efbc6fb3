"""Finds the route with the fewest exchanges, and among those the one that sends the least.

This is Dijkstra's search, over the layout and the axes that are still to be transformed. An axis is
transformed as soon as it is whole, except that a real signal's half axis has to come first and a
half spectrum's last. Slabs, pencils and the use of a batch axis all come out of it.

Every host has to find the same route, so nothing here iterates over a set.
"""

import functools
import heapq
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from jfft._primitives.fourier.dft import Kind
from jfft._sharded import four_step
from jfft._sharded.layout import Layout, count_parts, names_in, neighbours, placements, restricted
from jfft._sharded.route import Exchange, FourStep, Problem, Route, Step

# An axis is split unevenly if padding makes it at most this many times as long. The second limit
# costs memory, and so is only for shapes that have no route within the first.
_MOST_PADDING = (Fraction(9, 8), Fraction(2))

_FOR_A_REAL_LINE = "Use the complex transform, or gather it with out_sharding=jax.P()"


class CannotSplit(ValueError):
    """The array cannot be transformed with this sharding. The message suggests sizes that can."""


class _State(NamedTuple):
    layout: Layout
    done: tuple[int, ...]


@functools.lru_cache(maxsize=256)
def find_route(problem: Problem, mesh: Any, source: Layout, target: Layout | None) -> Route:
    """Find the best route from `source` to `target`.

    Without a target, the result keeps the input's layout, as far as a half-spectrum axis allows.
    """
    if not all(isinstance(size, int) for size in problem.shape):
        raise CannotSplit(
            f"x has the symbolic shape {problem.shape}, which JAX cannot exchange. Export it with "
            f"fixed sizes."
        )
    sizes, result = mesh.shape, problem.shape_after(problem.axes)
    _check_even("x", problem.shape, source, sizes)
    ends = [target] if target else _like_the_input(problem, source, sizes)
    half = problem.axes[-1] if problem.kind is Kind.REAL_TO_HALF else None
    _check_even("the result", result, ends[0], sizes, half)

    # Mesh axes that the result drops are gathered first. Those that it adds split the input at no
    # cost if they can, and otherwise the result.
    kept = restricted(source, names_in(ends[0]))
    added = [name for name in names_in(ends[0]) if name not in names_in(source)]
    everywhere = placements(kept, added, range(len(kept)))
    for starts in ([each for each in everywhere if _is_even(problem.shape, each, sizes)], [kept]):
        for padding in _MOST_PADDING if starts else ():
            lasts = [restricted(end, names_in(starts[0])) for end in ends]
            if found := _search(problem, starts, lasts, sizes, padding):
                return Route(problem, mesh, *found, target or found[-1])
    raise _no_route(problem, kept, sizes)


def _search(
    problem: Problem,
    firsts: Sequence[Layout],
    lasts: Sequence[Layout],
    sizes: Mapping[str, int],
    padding: Fraction,
) -> tuple[Layout, tuple[Step, ...], Layout] | None:
    # A mesh axis of one device splits nothing, wherever it is named.
    splitting = [name for name, size in sizes.items() if size > 1]
    goals = {restricted(last, splitting): last for last in reversed(lasts)}
    order, seen = itertools.count(), set()
    queue: list[tuple[int, Fraction, int, _State, Layout, tuple[Step, ...]]] = [
        (0, Fraction(0), next(order), _State(restricted(first, splitting), ()), first, ())
        for first in firsts
    ]
    while queue:
        exchanges, sent, _, (layout, done), first, steps = heapq.heappop(queue)
        if ready := _ready(problem, layout, done):
            steps, done = (*steps, problem.over(ready)), tuple(sorted((*done, *ready)))
        if (state := _State(layout, done)) in seen:
            continue
        seen.add(state)
        if len(done) == len(problem.axes) and layout in goals:
            return first, steps, goals[layout]
        for count, volume, step, after in _moves(problem, state, sizes, padding):
            if after not in seen:
                costs = exchanges + count, sent + volume, next(order)
                heapq.heappush(queue, (*costs, after, first, (*steps, step)))
    return None


def _ready(problem: Problem, layout: Layout, done: tuple[int, ...]) -> tuple[int, ...]:
    """Return the axes that each device can now transform by itself."""
    pending = tuple(axis for axis in problem.axes if axis not in done)
    whole = tuple(axis for axis in pending if not layout[axis])
    if problem.kind is Kind.REAL_TO_HALF and not done and problem.axes[-1] not in whole:
        return ()
    if problem.kind is Kind.HALF_TO_REAL and whole != pending:
        return tuple(axis for axis in whole if axis != problem.axes[-1])
    return whole


def _moves(
    problem: Problem, state: _State, sizes: Mapping[str, int], padding: Fraction
) -> Iterator[tuple[int, Fraction, Step, _State]]:
    """Yield each possible next step.

    A tuple holds the number of exchanges, how many real numbers a device sends, the step, and the
    state after it.
    """
    layout, done = state
    shape = problem.shape_after(done)
    awaits_real = problem.kind is Kind.REAL_TO_HALF and not done
    is_real = awaits_real or (problem.kind is Kind.HALF_TO_REAL and problem.axes[-1] in done)

    def sent(*layouts: Layout, peers: int) -> Fraction:
        counts = (max(count_parts(each[i], sizes) for each in layouts) for i in range(len(shape)))
        pairs = zip(shape, counts, strict=True)
        piece = math.prod(-(-n // count) for n, count in pairs)
        return Fraction(piece * (peers - 1) * (1 if is_real else 2))

    for after in neighbours(layout):
        changes = zip(shape, layout, after, strict=True)
        gains = [(n, new, new[len(old) :]) for n, old, new in changes if len(new) > len(old)]
        if all(_can_take(n, count_parts(new, sizes), padding) for n, new, _ in gains):
            peers = math.prod(count_parts(gained, sizes) for *_, gained in gains)
            step = Exchange(shape, layout, after)
            yield 1, sent(layout, after, peers=peers), step, _State(after, done)

    for axis in () if awaits_real else problem.axes:
        factor, devices = problem.over((axis,)), count_parts(layout[axis], sizes)
        is_open = axis not in done and devices > 1 and factor.kind is Kind.COMPLEX
        if is_open and four_step.can_split(shape[axis], factor.lengths[0], devices):
            volume = four_step.EXCHANGES * sent(layout, peers=devices) / devices
            after_it = _State(layout, tuple(sorted((*done, axis))))
            yield four_step.EXCHANGES, volume, FourStep(factor.dft, layout[axis]), after_it


def _can_take(size: int, parts: int, padding: Fraction) -> bool:
    return size != 1 and -(-size // parts) * parts <= padding * size


def _like_the_input(problem: Problem, source: Layout, sizes: Mapping[str, int]) -> list[Layout]:
    """Return the input's layout, or the alternatives if it splits a half-spectrum axis unevenly."""
    shape = problem.shape_after(problem.axes)
    if problem.kind is not Kind.REAL_TO_HALF:
        return [source]
    half = problem.axes[-1]
    if shape[half] % (devices := count_parts(source[half], sizes)) == 0:
        return [source]
    rest = tuple(() if axis == half else names for axis, names in enumerate(source))
    others = [axis for axis in range(len(shape)) if axis != half]
    moved = placements(rest, source[half], others)
    if ends := [layout for layout in moved if _is_even(shape, layout, sizes)]:
        return ends
    remedy = _FOR_A_REAL_LINE
    if others:
        axis = max(others, key=shape.__getitem__)
        parts = devices * count_parts(rest[axis], sizes)
        remedy = f"Give axis {axis} {_suggest_length(shape[axis], parts)}"
    raise CannotSplit(
        f"the result has shape {shape}. Its {shape[half]} bins on axis {half} cannot be split "
        f"evenly over {devices} devices, and no other axis can take that split. {remedy}."
    )


def _is_even(shape: Sequence[int], layout: Layout, sizes: Mapping[str, int]) -> bool:
    return all(n % count_parts(names, sizes) == 0 for n, names in zip(shape, layout, strict=True))


def _check_even(
    name: str,
    shape: tuple[int, ...],
    layout: Layout,
    sizes: Mapping[str, int],
    half: int | None = None,
) -> None:
    for axis, (n, names) in enumerate(zip(shape, layout, strict=True)):
        if n % (devices := count_parts(names, sizes)):
            remedy = f"Give it {_suggest_length(n, devices)}"
            if axis == half and len(shape) == 1:
                remedy = _FOR_A_REAL_LINE
            elif axis == half:
                fitting = 2 * (-(-n // devices) * devices - 1)
                remedy = f"Split another axis, or give the signal a length such as {fitting}"
            raise CannotSplit(
                f"{name} has shape {shape}, whose axis {axis} cannot be split evenly over "
                f"{devices} devices. {remedy}."
            )


def _no_route(problem: Problem, layout: Layout, sizes: Mapping[str, int]) -> CannotSplit:
    """Make the error for a transform with no route. Another long axis would give it one."""
    split = [axis for axis in problem.axes if layout[axis]]
    if not split:
        return CannotSplit(
            f"x has shape {problem.shape}, which is too small to move its splits. Split the "
            f"result like x."
        )
    axis = split[-1]
    devices, everyone = count_parts(layout[axis], sizes), count_parts(names_in(layout), sizes)
    factor = problem.over((axis,))
    remedy = f"Give x another axis of at least {max(everyone // _MOST_PADDING[-1], 2)} entries"
    if factor.kind is not Kind.COMPLEX and len(layout) == 1:
        remedy = _FOR_A_REAL_LINE
    elif factor.kind is Kind.COMPLEX:
        both = "" if factor.lengths[0] == problem.shape[axis] else ", in x and in the result,"
        remedy += f", or give this one{both} {_suggest_length(factor.lengths[0], devices**2)}"
    return CannotSplit(
        f"x has shape {problem.shape}, and cannot be transformed along axis {axis} while it "
        f"is split over {devices} devices. {remedy}."
    )


def _suggest_length(near: int, unit: int) -> str:
    below = max(near // unit, 1) * unit
    return f"a length that is a multiple of {unit}, such as {below} or {below + unit}"

"""Partial admission: the largest size at which something works."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypeVar

from moorage_engine.shapes import Group, Shape, Size

Found = TypeVar("Found")

_SCALE = 1 << 40  # keeps the turns of any two groups apart


def turn_of(group: Group, count: int) -> int:
    """When a group of so many tasks gets one more. In this order, they share in proportion to what they could take."""
    return (2 * (count - group.min_count) + 1) * _SCALE // (group.count - group.min_count)


def largest(shape: Shape, floor: Size, works: Callable[[Size], Found | None]) -> Found | None:
    """What was found at the largest size above `floor`, if any. What fails at a size must fail at all above it."""
    counts, best = floor.counts, None
    if counts == shape.counts:
        return None
    order = _turns(shape, counts)
    while order:
        low, high = 0, len(order) + 1  # so many more tasks work, and so many do not
        while high - low > 1:
            # Mostly there is room for no task more, or for all.
            probe = 1 if not low else len(order) if high > len(order) else (low + high) // 2
            found = works(shape.size(_with(counts, order[:probe])))
            low, high, best = (low, probe, best) if found is None else (probe, high, found)
        counts = _with(counts, order[:low])
        order = [name for name in order[low:] if name != order[low]]
    return best


def downward(shape: Shape, floor: Size, allowed: Callable[[Size], bool]) -> Iterator[Size]:
    """The sizes above `floor`, from the largest that is allowed. What is not, must not be at any larger size."""
    order = _turns(shape, floor.counts)

    def size_with(more: int) -> Size:
        return shape.size(_with(floor.counts, order[:more]))

    most = bisect_left(range(1, len(order) + 1), True, key=lambda more: not allowed(size_with(more)))
    return map(size_with, range(most, 0, -1))


def _turns(shape: Shape, counts: dict[str, int]) -> list[str]:
    """The group that gets each further task."""
    turns = sorted(
        (turn_of(group, count), position, name)
        for position, (name, group) in enumerate(shape.groups.items())
        for count in range(counts[name], group.count)
    )
    return [name for _, _, name in turns]


def _with(counts: dict[str, int], more: list[str]) -> dict[str, int]:
    added = Counter(more)
    return {name: count + added[name] for name, count in counts.items()}

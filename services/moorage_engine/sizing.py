"""Partial admission: the largest size at which something works."""

from collections import Counter
from collections.abc import Callable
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
    turns = sorted(
        (turn_of(group, count), position, name)
        for position, (name, group) in enumerate(shape.groups.items())
        for count in range(counts[name], group.count)
    )
    order = [name for _, _, name in turns]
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


def _with(counts: dict[str, int], more: list[str]) -> dict[str, int]:
    added = Counter(more)
    return {name: count + added[name] for name, count in counts.items()}

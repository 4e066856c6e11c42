"""The arithmetic of the quota tree. It knows nothing of nodes or victims."""

from collections.abc import Callable
from functools import lru_cache

from moorage_engine.state import Queue, State
from moorage_engine.vectors import Ask, Vector, amounts_in, greatest, largest_part, least

# Shares are compared as integers. At this scale equal fractions stay equal, and unequal ones apart.
SHARE_BITS = 256
WHOLE_SHARE = 1 << SHARE_BITS
_WEIGHTLESS = 1000 * WHOLE_SHARE


class Usage:
    """The queues' committed usage, as it would be after some changes."""

    __slots__ = ("_more",)

    def __init__(self) -> None:
        self._more: dict[Queue, Vector] = {}

    def of(self, queue: Queue) -> Vector:
        return queue.committed + self._more.get(queue, 0) if self._more else queue.committed

    def add(self, leaf: Queue, vector: Vector) -> None:
        for queue in leaf.path:
            self._more[queue] = self._more.get(queue, 0) + vector


AS_IT_IS = Usage()  # shared, so never add to it


def entitles(queue: Queue, ask: Ask, usage: Vector) -> bool:
    """Whether a job that asks for these resources is entitled there. The usage includes the job."""
    return bool(ask.lanes & queue.named) and not ask.is_overdrawn(queue.owed - usage)


def borrows(leaf: Queue, side: Queue, ask: Ask, usage: Usage, more: Vector = 0) -> bool:
    """Whether such a job is entitled at no queue from its own up to its side."""
    for queue in leaf.path:
        if queue.named and entitles(queue, ask, usage.of(queue) + more):
            return False
        if queue is side:
            break
    return True


def sides(one: Queue, other: Queue) -> tuple[Queue, Queue]:
    """The children of their fork that two different leaves are under."""
    if one.parent is other.parent:
        return one, other
    path, others, depth = one.path, other.path, -1
    while path[depth] is others[depth]:
        depth -= 1
    return path[depth], others[depth]


def share(queue: Queue, usage: Vector, total: Vector) -> int:
    return _share(usage - queue.owed, total, queue.spec.weight)


def past_share(state: State, queue: Queue) -> int:
    """Under `usage_half_life`. What was borrowed is judged by today's cluster and weight."""
    return _share(queue.past.at(state.time, state.policy.usage_half_life), state.total, queue.spec.weight)


@lru_cache(maxsize=4096)
def _share(excess: Vector, total: Vector, weight: int) -> int:
    return largest_part(excess, _totals(total), _WEIGHTLESS) // weight


@lru_cache(maxsize=1)
def _totals(total: Vector) -> list[tuple[int, int]]:
    return [(lane, amount) for lane, amount in amounts_in(total) if lane]


def less_what_is_kept(top: Queue, leaf: Queue, room: Vector, usage_of: Callable[[Queue], Vector]) -> Vector:
    """The part of the room under `top`'s limit that a job of the leaf may have.

    What the queues above the job keep idle is its own, even where more is kept than the limit holds.
    """
    own = 0

    def idle_below(queue: Queue) -> Vector:
        nonlocal own
        total = 0
        for child in queue.keepers:
            below = idle_below(child)
            idle = greatest(below, child.keep - usage_of(child)) if child.keep else below
            own += idle - below if child in leaf.path else 0
            total += idle
        return total

    lent = greatest(room - idle_below(top), 0)
    return least(room, own + lent)

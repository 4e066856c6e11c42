"""Queue order: between siblings, from the top down, an entitled job goes first, then the lower share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from heapq import heapify, heappop, heapreplace
from typing import Protocol, TypeVar

from moorage_engine.quotas import Usage, entitles, past_share, share
from moorage_engine.state import Job, Queue, State
from moorage_engine.vectors import Ask, Vector


class Wish(Protocol):
    @property
    def job(self) -> Job: ...

    @property
    def options(self) -> Sequence[tuple[Ask, Vector]]:
        """On each flavor that it may have: what it asks for, and what that adds to its queue's usage."""


Next = TypeVar("Next", bound=Wish)
# Merges what a queue's children offer, and more. It is told whether it is alone, with no rival at any fork above.
Merge = Callable[[dict[Queue, Iterator[Next]], bool], Iterator[Next]]


def rank_at(state: State, side: Queue, job: Job, usage: Vector, ask: Ask, adds: Vector) -> tuple[bool, int, int, int]:
    """Lower goes first. With a history, the job's own size plays no part in the share: it will once it has run."""
    with_it = usage + adds
    borrows = not (side.named and entitles(side, ask, with_it))
    if state.policy.usage_half_life:
        its_share = share(side, usage - job.claimed, state.total) + past_share(state, side)
    else:
        its_share = share(side, with_it, state.total)
    return borrows, its_share, -job.priority, job.uid


def in_queue_order(
    leaves: dict[Queue, Iterator[Next]], state: State, usage: Usage, merges: Mapping[Queue | None, Merge[Next]]
) -> Iterator[Next]:
    """Merge what the leaves offer. The choice is made again after each, so the caller acts on one before the next."""
    if len(leaves) == 1 and not merges:
        return next(iter(leaves.values()))
    children: dict[Queue | None, dict[Queue, None]] = {parent: {} for parent in merges}
    for lowest in (*leaves, *merges):
        for queue in lowest.path if lowest else ():
            children.setdefault(queue.parent, {})[queue] = None
    streams = dict(leaves)
    for parent in sorted(children, key=lambda queue: -len(queue.path) if queue else 0):
        below = {child: streams[child] for child in children[parent]}
        if parent in merges:
            above = [queue.parent for queue in parent.path] if parent else []
            merged = merges[parent](below, all(len(children[fork]) == 1 and fork not in merges for fork in above))
        else:
            merged = next(iter(below.values())) if len(below) == 1 else _merged(below, state, usage)
        if parent:
            streams[parent] = merged
    return merged


def ranked(state: State, side: Queue, usage: Usage, wish: Next) -> tuple[bool, int, int, int, Next, Queue]:
    used, job, best = usage.of(side), wish.job, None
    for ask, adds in wish.options:
        rank = rank_at(state, side, job, used, ask, adds)
        best = rank if best is None or rank < best else best
    assert best
    return best + (wish, side)  # noqa: RUF005 - Unpacking makes a list.


def _merged(streams: dict[Queue, Iterator[Next]], state: State, usage: Usage) -> Iterator[Next]:
    heap = [ranked(state, queue, usage, wish) for queue, stream in streams.items() if (wish := next(stream, None))]
    heapify(heap)
    while heap:
        _, _, _, _, first, queue = heap[0]
        yield first
        if wish := next(streams[queue], None):
            heapreplace(heap, ranked(state, queue, usage, wish))
        else:
            heappop(heap)

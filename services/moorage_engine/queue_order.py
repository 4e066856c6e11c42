"""Queue order: between siblings, from the top down, an entitled job goes first, then the lower share."""

from collections.abc import Iterator, Sequence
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


def rank_at(state: State, side: Queue, job: Job, usage: Vector, ask: Ask, adds: Vector) -> tuple[bool, int, int, int]:
    """Lower goes first. With a history, the job's own size plays no part in the share: it will once it has run."""
    borrows = not entitles(side, ask, usage + adds)
    if state.policy.usage_half_life:
        its_share = share(side, usage - job.claimed, state.total) + past_share(state, side)
    else:
        its_share = share(side, usage + adds, state.total)
    return borrows, its_share, -job.priority, job.uid


def in_queue_order(leaves: dict[Queue, Iterator[Next]], state: State, usage: Usage) -> Iterator[Next]:
    """Merge what the leaves offer. The choice is made again after each, so the caller acts on one before the next."""
    if len(leaves) == 1:
        return next(iter(leaves.values()))
    children: dict[Queue | None, dict[Queue, None]] = {}
    for leaf in leaves:
        for queue in leaf.path:
            children.setdefault(queue.parent, {})[queue] = None

    def below(parent: Queue | None) -> Iterator[Next]:
        streams = {child: leaves[child] if child in leaves else below(child) for child in children[parent]}
        return next(iter(streams.values())) if len(streams) == 1 else _merged(streams, state, usage)

    return below(None)


def _merged(streams: dict[Queue, Iterator[Next]], state: State, usage: Usage) -> Iterator[Next]:
    def ranked(queue: Queue, wish: Next) -> tuple[bool, int, int, int, Next, Queue]:
        used, job, options = usage.of(queue), wish.job, wish.options
        if len(options) == 1:
            return *rank_at(state, queue, job, used, *options[0]), wish, queue
        return *min([rank_at(state, queue, job, used, ask, adds) for ask, adds in options]), wish, queue

    heap = [ranked(queue, wish) for queue, stream in streams.items() if (wish := next(stream, None))]
    heapify(heap)
    while heap:
        *_, first, queue = heap[0]
        yield first
        if wish := next(streams[queue], None):
            heapreplace(heap, ranked(queue, wish))
        else:
            heappop(heap)

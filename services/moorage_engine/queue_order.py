"""Queue order: between siblings, from the top down, an entitled job goes first, then the lower share with it added."""

from collections.abc import Iterator
from heapq import heapify, heappop, heapreplace
from typing import Protocol, TypeVar

from moorage_engine.quotas import Usage, entitles, share
from moorage_engine.state import Job, Queue
from moorage_engine.vectors import Vector


class Wish(Protocol):
    @property
    def job(self) -> Job: ...

    @property
    def adds(self) -> Vector: ...


Next = TypeVar("Next", bound=Wish)


def in_queue_order(leaves: dict[Queue, Iterator[Next]], total: Vector, usage: Usage) -> Iterator[Next]:
    """Merge what the leaves offer. The choice is made again after each, so the caller acts on one before the next."""
    if len(leaves) == 1:
        return next(iter(leaves.values()))
    children: dict[Queue | None, dict[Queue, None]] = {}
    for leaf in leaves:
        for queue in leaf.path:
            children.setdefault(queue.parent, {})[queue] = None

    def below(parent: Queue | None) -> Iterator[Next]:
        streams = {child: leaves[child] if child in leaves else below(child) for child in children[parent]}
        return next(iter(streams.values())) if len(streams) == 1 else _merged(streams, total, usage)

    return below(None)


def _merged(streams: dict[Queue, Iterator[Next]], total: Vector, usage: Usage) -> Iterator[Next]:
    def ranked(queue: Queue, wish: Next) -> tuple[bool, int, int, int, Next, Queue]:
        job, with_it = wish.job, usage.of(queue) + wish.adds
        borrows = not entitles(queue, job.shape.least.ask, with_it)
        return borrows, share(queue, with_it, total), -job.priority, job.uid, wish, queue

    heap = [ranked(queue, wish) for queue, stream in streams.items() if (wish := next(stream, None))]
    heapify(heap)
    while heap:
        *_, first, queue = heap[0]
        yield first
        if wish := next(streams[queue], None):
            heapreplace(heap, ranked(queue, wish))
        else:
            heappop(heap)

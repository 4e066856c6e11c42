"""Queue order: between siblings, from the top down, the lower share with the next job added goes first."""

from collections.abc import Iterator
from heapq import heapify, heappop, heapreplace

from moorage_engine.offers import Offer
from moorage_engine.state import Queue
from moorage_engine.vectors import Vector, amounts_in

# Shares are compared as integers. At this scale equal fractions stay equal, and unequal ones apart.
_SCALE = 1 << 256


def share(usage: Vector, totals: dict[int, int], weight: int) -> int:
    shares = [amount * _SCALE // (totals[lane] * weight) for lane, amount in amounts_in(usage) if lane in totals]
    return max(shares, default=0)


def in_queue_order(leaves: dict[Queue, Iterator[Offer]], total: Vector) -> Iterator[Offer]:
    """Merge the leaves' offers. The choice is made again after each, so the caller acts on one before the next."""
    if len(leaves) == 1:
        return next(iter(leaves.values()))
    children: dict[Queue | None, dict[Queue, None]] = {}
    for leaf in leaves:
        for queue in leaf.path:
            children.setdefault(queue.parent, {})[queue] = None
    totals = {lane: amount for lane, amount in amounts_in(total) if lane}

    def below(parent: Queue | None) -> Iterator[Offer]:
        streams = {child: leaves[child] if child in leaves else below(child) for child in children[parent]}
        return next(iter(streams.values())) if len(streams) == 1 else _merged(streams, totals)

    return below(None)


def _merged(streams: dict[Queue, Iterator[Offer]], totals: dict[int, int]) -> Iterator[Offer]:
    def ranked(queue: Queue, offer: Offer) -> tuple[int, int, int, Offer, Queue]:
        job = offer.job
        return (
            share(queue.used + job.shape.total.vector, totals, queue.spec.weight),
            -job.priority,
            job.uid,
            offer,
            queue,
        )

    heap = [ranked(queue, offer) for queue, stream in streams.items() if (offer := next(stream, None))]
    heapify(heap)
    while heap:
        *_, first, queue = heap[0]
        yield first
        if offer := next(streams[queue], None):
            heapreplace(heap, ranked(queue, offer))
        else:
            heappop(heap)

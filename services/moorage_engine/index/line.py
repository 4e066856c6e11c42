"""The waiting jobs of one kind in one queue. They fail together, so they are tried together."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from moorage_engine.accounting import NEVER, Ledger
from moorage_engine.shapes import Shape
from moorage_engine.state import Job
from moorage_schemas.reasons import Reason

if TYPE_CHECKING:
    from moorage_engine.index.backlog import Backlog
    from moorage_engine.index.demand import Choice, Demand
    from moorage_engine.index.leads import Leads
    from moorage_engine.index.sleep import Sleepers

_BLOCK = 256


class Kind(NamedTuple):
    """All that can make one job of a queue fare better than another, beside its priority and its time limit."""

    shape: Shape
    preemptible: bool
    elastic: bool
    displaced: bool
    user: str | None  # only under a user limit
    alone: Job | None  # a holder, or a job with a required node, is like no other
    barred: Reason | None = None  # the term of its queue that it breaks
    time_limit: int = 0  # only where the shortest go first


class Place(NamedTuple):
    """A job's place in a line, as it was when the job was filed."""

    order: int
    time_limit: int
    job: Job
    line: Line


class Line:
    """Its places are sorted, in blocks that know their shortest time limit, so that backfill can skip a block whole."""

    __slots__ = (
        *("_blocks", "_shortest", "backlog", "beds", "choices", "demand", "front", "kind", "last_failure", "leads"),
        *("parked", "users"),
    )

    def __init__(self, backlog: Backlog, demand: Demand, kind: Kind) -> None:
        self.backlog = backlog
        self.kind = kind
        self.front: Place | None = None
        self.users: tuple[Ledger, ...] = ()  # the user limits that can park it
        self.demand = demand
        self.choices: list[Choice] = []  # of the demand's, those on which it would not be parked, but for a user limit
        self.parked: Reason | None = None
        self.beds: list[Sleepers] = []
        # While it sleeps: a job after this order fails too, unless its time limit is at most this long.
        self.last_failure = (0, 0)
        self.leads: dict[Choice, Leads] = {}
        self._blocks: list[list[Place]] = []
        self._shortest: list[int | None] = []  # None: it has to be worked out

    def __iter__(self) -> Iterator[Place]:
        return (place for block in self._blocks for place in block)

    def add(self, place: Place) -> None:
        if not self._blocks:
            self._blocks.append([])
            self._shortest.append(None)
            number = 0
        elif place.order > self._blocks[-1][-1].order:
            number = len(self._blocks) - 1
        else:
            number = min(self._block_of(place.order), len(self._blocks) - 1)
        block = self._blocks[number]
        if block and place.order < block[-1].order:
            insort(block, place)
        else:
            block.append(place)
        self.front = self._blocks[0][0]
        if (shortest := self._shortest[number]) is not None and place.time_limit < shortest:
            self._shortest[number] = place.time_limit
        if len(block) > 2 * _BLOCK:
            self._blocks.insert(number + 1, block[_BLOCK:])
            self._shortest[number : number + 1] = None, None
            del block[_BLOCK:]

    def remove(self, place: Place) -> None:
        is_front = self.front is place
        number = 0 if is_front else self._block_of(place.order)
        block = self._blocks[number]
        del block[0 if is_front else bisect_left(block, place)]
        if self._shortest[number] == place.time_limit:
            self._shortest[number] = None
        if not block:
            del self._blocks[number], self._shortest[number]
        self.front = self._blocks[0][0] if self._blocks else None

    def first(self, from_order: int, longest: int = NEVER) -> Place | None:
        """The first place from this order on whose time limit is no longer than `longest`."""
        if (front := self.front) and front.order >= from_order and front.time_limit <= longest:
            return front
        for number in range(self._block_of(from_order), len(self._blocks)):
            block = self._blocks[number]
            if longest < NEVER and self._shortest_in(number) > longest:
                continue
            for position in range(bisect_left(block, (from_order,)), len(block)):
                if block[position].time_limit <= longest:
                    return block[position]
        return None

    def _block_of(self, order: int) -> int:
        return bisect_left(self._blocks, order, key=_last_order)

    def _shortest_in(self, number: int) -> int:
        shortest = self._shortest[number]
        if shortest is None:
            shortest = self._shortest[number] = min([place.time_limit for place in self._blocks[number]])
        return shortest


def _last_order(block: list[Place]) -> int:
    return block[-1].order
